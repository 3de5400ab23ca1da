"""Asking git about a checkout, without running any program that an untrusted repository configures."""

import os
from pathlib import Path

from instroute import InstrouteError
from instroute.project.git import run_git

_MAX_SECONDS = 1  # for each call
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=normal")
_SUBMODULE_MODE = "160000"
_STATUS_COLUMNS = 3  # before the path


def branch(checkout: Path) -> str:
    return _ask_git(checkout, "symbolic-ref", "--short", "HEAD").strip()


def last_commits(checkout: Path, count: int) -> list[str]:
    subjects = _ask_git(checkout, "log", f"-{count}", "-z", "--no-show-signature", "--format=%s", "HEAD", "--")
    return _records(subjects)


def origin_url(checkout: Path) -> str:
    if not os.path.lexists(checkout / ".git"):
        return ""
    return _ask_git(checkout, "config", "--local", "--get", "remote.origin.url")


def has_submodule(checkout: Path, folder: Path) -> bool:
    path = folder.relative_to(checkout).as_posix()
    entries = _records(_ask_git(checkout, "--literal-pathspecs", "ls-files", "--stage", "-z", "--", path))
    return any(entry.startswith(_SUBMODULE_MODE) and entry.endswith(f"\t{path}") for entry in entries)


def changed_files(checkout: Path) -> list[str]:
    options = _options_to_disable_filters(checkout)
    if options is None:
        return []
    status = _ask_git(checkout, *options, *_STATUS)
    return [record[_STATUS_COLUMNS:] for record in _records(status)]


def _options_to_disable_filters(checkout: Path) -> list[str] | None:
    """Return the options that turn every filter off, or None if that cannot be done.

    `status` passes a touched file through its filter, and git has no switch for all filters at once.
    """
    keys = _records(_ask_git(checkout, "config", "--list", "--name-only", "-z"))
    if not keys:
        return None
    options = []
    for key in keys:
        if not key.startswith("filter."):
            continue
        if "=" in key or "\ufffd" in key:  # -c cannot name it
            return None
        options += ["-c", f"{key}="]
    return options


def _ask_git(checkout: Path, *arguments: str) -> str:
    """Return what git prints, or nothing if it fails, is slow or is not installed."""
    try:
        printed = run_git(checkout, f"--work-tree={checkout}", *arguments, seconds=_MAX_SECONDS)
    except (OSError, InstrouteError):
        return ""
    return os.fsencode(printed).decode(errors="replace")


def _records(printed: str) -> list[str]:
    return [record for record in printed.split("\0") if record]
