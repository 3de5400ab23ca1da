import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import NOTES, example_count, write
from windows.needs import reason_to_skip

import instroute
from instroute.storage.folders import user_folder

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=example_count(40),
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

HOST_VARIABLES = ("INSTROUTE", "CLAUDE", "CODEX", "GEMINI", "COPILOT", "XDG_", "GIT_")
FOLDER_VARIABLES = {"HOME": "home", "USERPROFILE": "home", "TMPDIR": "tmp"}
if os.name == "nt":
    FOLDER_VARIABLES |= {"APPDATA": "home/AppData/Roaming", "LOCALAPPDATA": "home/AppData/Local"}
    FOLDER_VARIABLES |= {"TEMP": "tmp", "TMP": "tmp"}
# Linux's defaults, so that a test can name the user's folders in one way for every system.
XDG_FOLDERS = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"}


def pytest_configure():
    """Run as installed, with bytecode, or each hook would compile its source again."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    compileall.compile_dir(instroute.__path__[0], quiet=1)


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := next(filter(None, map(reason_to_skip, item.iter_markers())), None):
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(scope="session")
def word_lists(tmp_path_factory):
    """The cached word lists, which would take every test a second to compute in its own HOME."""
    cache = tmp_path_factory.mktemp("cache")
    program = "from instroute.index.compiler.build import prepare_word_lists; prepare_word_lists()"
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"XDG_CACHE_HOME": str(cache)}, check=True)
    return list((cache / "instroute/indexes").iterdir())


@pytest.fixture(autouse=True)
def warm_cache(home, word_lists):
    """Copies, since some tests damage the cache in place. They are removed afterwards, to spare the disk."""
    folder = Path(user_folder("cache"), "indexes")
    folder.mkdir(mode=0o700, parents=True)
    copies = [Path(shutil.copy(file, folder)) for file in word_lists]
    yield folder
    for copy in filter(Path.is_file, copies):
        copy.unlink()


@pytest.fixture
def no_cache(warm_cache):
    """For a test that needs a HOME in which instroute has never run."""
    shutil.rmtree(warm_cache.parent)
    if warm_cache.parents[1].name == ".cache":
        warm_cache.parents[1].rmdir()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A throw-away HOME and temporary folder, so that no test meets the developer's own settings."""
    for name in [name for name in os.environ if name.startswith(HOST_VARIABLES)]:
        monkeypatch.delenv(name)
    for variable, folder in FOLDER_VARIABLES.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv(variable, str(tmp_path / folder))
    monkeypatch.setenv("INSTROUTE_SYSTEM_ROOT", str(tmp_path / "system"))
    if sys.platform != "linux":
        for kind, folder in XDG_FOLDERS.items():
            monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / "home" / folder))
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, which is also the working directory."""
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def library(project):
    """The project's library: five small files with keywords, of which `safety` is the default."""
    return write(project / ".instroute", NOTES)
