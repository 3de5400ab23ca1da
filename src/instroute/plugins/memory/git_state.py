"""Asking git about a checkout, without running any program that an untrusted repository configures."""

import os
from pathlib import Path

from instroute import InstrouteError
from instroute.project.git import git_status, run_git

_MAX_SECONDS = 1  # for each call
_SUBMODULE_MODE = "160000"


def branch(checkout: Path) -> str:
    return _ask_git(checkout, "symbolic-ref", "--short", "HEAD").strip()


def last_commits(checkout: Path, count: int) -> list[str]:
    return _records(_ask_git(checkout, "log", f"-{count}", "-z", "--no-show-signature", "--format=%s", "HEAD", "--"))


def origin_url(checkout: Path) -> str:
    if not os.path.lexists(checkout / ".git"):
        return ""
    return _ask_git(checkout, "config", "--local", "--get", "remote.origin.url")


def has_submodule(checkout: Path, folder: Path) -> bool:
    path = folder.relative_to(checkout).as_posix()
    entries = _records(_ask_git(checkout, "--literal-pathspecs", "ls-files", "--stage", "-z", "--", path))
    return any(entry.startswith(_SUBMODULE_MODE) and entry.endswith(f"\t{path}") for entry in entries)


def changed_files(checkout: Path) -> list[str]:
    try:
        status = git_status(checkout, "--untracked-files=normal", seconds=_MAX_SECONDS)
    except (OSError, InstrouteError):
        return []
    return [os.fsencode(path).decode(errors="replace") for path in status]


def _ask_git(checkout: Path, *arguments: str) -> str:
    """Return what git prints, or nothing if it fails, is slow or is not installed."""
    try:
        printed = run_git(checkout, f"--work-tree={checkout}", *arguments, seconds=_MAX_SECONDS)
    except (OSError, InstrouteError):
        return ""
    return os.fsencode(printed).decode(errors="replace")


def _records(printed: str) -> list[str]:
    return list(filter(None, printed.split("\0")))
