"""Running git in a checkout that may be a stranger's, so that it takes no lock and runs no program from there."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from instroute.errors import InstrouteError

# Settings through which a repository could have even a query run a program.
_NO_PROGRAMS = (
    "core.fsmonitor=",
    "safe.bareRepository=explicit",
    "protocol.allow=never",
    f"core.hooksPath={os.devnull}",
)
# The last two keep a partial clone from fetching a missing object, which could run a program of its choice.
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none/"}
_STATUS = ("status", "--porcelain", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=all")
TIMEOUT = 20.0  # seconds
MAX_COMMITS = 300
_MAX_PATHS_IN_COMMIT = 100  # a larger one is an import or a reformatting, and says nothing of ordinary work
_COMMIT_MARK = "\x01"


def run_git(root: Path, *arguments: str, stdin: str = "", seconds: float | None = None) -> str:
    """Return what git prints, or "" if it fails or is not installed. Raises InstrouteError if it hangs."""
    program = find_program("git")
    if program is None:
        return ""
    command = [str(program), "--no-pager"]
    for setting in _NO_PROGRAMS:
        command += ["-c", setting]
    command += arguments
    environment = os.environ | _ENVIRONMENT
    environment.pop("GIT_CONFIG", None)  # only `git config` obeys it, and would then disagree with other commands
    timeout = seconds or TIMEOUT
    try:
        done = subprocess.run(
            command, cwd=root, env=environment, input=os.fsencode(stdin), capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise InstrouteError(f"git gave no answer in {timeout:g} seconds. See why `git status` hangs.", root) from None
    if done.returncode != 0:
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n")


def git_status(checkout: Path, *options: str, seconds: float) -> dict[str, str]:
    """Return the two status letters of each changed file, by its path from `checkout`. Raises InstrouteError."""
    settings = _without_filters(run_git(checkout, "config", "--list", "--name-only", "-z", seconds=seconds))
    printed = ""
    if settings is not None:
        printed = run_git(checkout, *settings, f"--work-tree={checkout}", *_STATUS, *options, seconds=seconds)
    if not printed:
        raise InstrouteError("git could not say what has changed. See why `git status` fails.", checkout)
    _branch, *records = filter(None, printed.split("\0"))
    return {record[3:]: record[:2] for record in records}


def _without_filters(config_keys: str) -> list[str] | None:
    """Return the options that turn every filter off, or None if that cannot be done.

    `status` passes a touched file through its filter, and git has no switch for all filters at once.
    """
    filters = [key for key in config_keys.split("\0") if key.startswith("filter.")]
    if not config_keys or any("=" in key or not key.isprintable() for key in filters):  # -c cannot name such a key
        return None
    return [word for key in filters for word in ("-c", f"{key}=")]


def find_program(name: str) -> Path | None:
    """Find a program in the absolute folders on PATH. A relative one may lead into a stranger's project."""
    if os.name == "nt":
        name += ".exe"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = Path(folder, name)
        if shutil.which(str(path)):  # given a bare name, `which` tries the working directory first on Windows
            return path
    return None


class Commit(NamedTuple):
    subject: str
    paths: list[str]  # from the project's root
    id: str = ""
    time: int = 0


def recent_commits(root: Path) -> list[Commit]:
    """Return the commits that changed something below `root`, latest first. Outside a repository there are none."""
    # A first commit, or the oldest of a shallow clone, adds every file.
    ordinary = ["--min-parents=1", "--no-merges"]
    options = [*ordinary, "--no-renames", "--no-show-signature", "--relative", "--name-only", "-z"]
    log = run_git(root, "log", f"--max-count={MAX_COMMITS}", "--format=%x00%x01%h %ct %s", *options, "--", ".")
    commits = []
    for record in log.split(f"\0{_COMMIT_MARK}")[1:]:
        head, *names = record.split("\0")
        short_hash, time, subject = head.split(" ", 2)
        paths = [name.lstrip("\n") for name in names if name.strip()]
        if len(paths) <= _MAX_PATHS_IN_COMMIT:
            commits.append(Commit(subject, paths, short_hash, int(time or 0)))
    return commits
