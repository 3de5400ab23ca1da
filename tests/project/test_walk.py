import os
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from instroute.errors import InstrouteError
from instroute.project.walk import MARKDOWN, walk_files

FOLDERS = st.lists(st.sampled_from(["a", "b", ".hidden", "node_modules"]), max_size=3)
FILES = st.sampled_from(["x.md", "Y.MD", "z.txt", ".w.md"])
PATHS = st.builds(lambda folders, file: "/".join([*folders, file]), FOLDERS, FILES)


def walked(top, **options):
    return [Path(entry.path).relative_to(top).as_posix() for entry in walk_files(str(top), MARKDOWN, **options)]


@given(st.sets(PATHS, max_size=8))
def test_each_markdown_file_is_met_once(tmp_path, paths):
    top = write(Path(mkdtemp(dir=tmp_path)), dict.fromkeys(paths, ""))
    markdown = sorted(path for path in paths if not path.endswith(".txt"))
    visible = [path for path in markdown if "/." not in f"/{path}" and "node_modules" not in path]
    assert sorted(walked(top, skip_hidden=False)) == markdown
    assert sorted(walked(top)) == visible


@pytest.mark.symlinks
def test_a_file_is_met_under_its_own_name_and_loops_end(project, tmp_path):
    write(tmp_path, {"project/real/x.md": "", "outside/y.md": ""})
    for name, target in {"a": "real", "z": "real", "real/up": "..", "self": "self", "out": "../outside"}.items():
        (project / name).symlink_to(target)
    assert walked(project) == ["real/x.md", "out/y.md"]
    assert walked(project, follow_symlinks=False) == ["real/x.md"]


def test_the_caller_chooses_folders_and_hears_of_errors(project):
    write(project, {"a/x.md": "", "b/y.md": ""})
    assert walked(project, may_enter=lambda folder: os.path.basename(folder) != "a") == ["b/y.md"]
    failed = []
    assert walked(project / "gone", on_error=lambda folder, error: failed.append(folder)) == []
    assert failed == [str(project / "gone")]


def test_folders_and_other_files_count_towards_the_limit(project):
    write(project, {"a/x.md": "", "a/y.txt": ""})
    assert walked(project, max_entries=3) == ["a/x.md"]
    with pytest.raises(InstrouteError, match="has over 2 files"):
        walked(project, max_entries=2)
