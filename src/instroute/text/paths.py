"""Matching a file, or the files below a folder, against the rules that `text.globs` compiled."""

import os
import re
import time

from instroute.text.path_case import ignores_case, names_in

_MAX_EXPANSIONS = 200
_MAX_FILES_BELOW = 5000
_NOT_THE_PROJECTS_OWN = (".git", "node_modules", ".venv", "__pycache__")


def from_root(path: str, root: str) -> str:
    """Return `path` relative to `root`, with "/" between its parts. A path outside `root` stays absolute."""
    relative = _below(path, root)
    if relative is None:
        relative = _below(os.path.realpath(path), os.path.realpath(root))
    if relative is None:
        relative = path
    return relative.replace(os.sep, "/")


def matches(rules: list[tuple[str, bool]], path: str, deadline: float | None = None, *, any_case: bool = False) -> bool:
    """Return whether `rules` include `path`. The last rule that matches decides.

    After `deadline`, which is on the monotonic clock, the answer is False.
    """
    path = composed(path)
    for expression, include in reversed(rules):
        if deadline is not None and time.monotonic() > deadline:
            break
        if re.search(expression, path, re.IGNORECASE if any_case else 0):
            return include
    return False


def expand_wildcards(words: list[str], cwd: str, deadline: float) -> list[str]:
    """Return the absolute paths that a shell makes of `words`. Only a wildcard in the last part is expanded."""
    import fnmatch

    paths = []
    for word in words:
        path = os.path.normpath(os.path.join(cwd, word))
        folder, name = os.path.split(path)
        if "*" not in name:
            paths.append(path)
        elif time.monotonic() < deadline:
            names = [found for found in names_in(folder) if found.startswith(".") == name.startswith(".")]
            paths += [os.path.join(folder, found) for found in fnmatch.filter(names, name)]
    return paths[:_MAX_EXPANSIONS]


def files_below(top: str, deadline: float) -> list[str]:
    """Return the files below `top`, relative to it and nearest first, as many as are found before `deadline`."""
    files: list[str] = []
    pending = [""]
    for folder in pending:
        path = os.path.normpath(os.path.join(top, folder))
        if len(files) >= _MAX_FILES_BELOW or time.monotonic() > deadline:
            break
        if os.path.basename(path) in _NOT_THE_PROJECTS_OWN or os.path.islink(path):
            continue
        for name in names_in(path)[:_MAX_FILES_BELOW]:
            if os.path.isdir(os.path.join(path, name)):
                pending.append(f"{folder}{name}/")
            else:
                files.append(folder + name)
    return files


def starts_below(glob: str, folders: list[str], *, any_case: bool = False) -> bool:
    """Return whether `glob` starts with one of `folders`, each of which ends with a slash. The root is ""."""
    if any_case:
        glob, folders = glob.lower(), [folder.lower() for folder in folders]
    glob = composed(glob).removeprefix("./").lstrip("/")
    return any(glob.startswith(composed(folder)) for folder in folders if folder)


def composed(path: str) -> str:
    """Return `path` with each accent joined to its letter (NFC). macOS may store them apart."""
    if path.isascii():
        return path
    import unicodedata

    return unicodedata.normalize("NFC", path)


def _below(path: str, folder: str) -> str | None:
    prefix = os.path.join(folder, "")
    if os.path.normcase(path).startswith(os.path.normcase(prefix)):
        return path[len(prefix) :]
    if path[: len(prefix)].lower() == prefix.lower() and ignores_case(folder):
        return path[len(prefix) :]
    return None
