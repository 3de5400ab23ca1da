"""Finding the project, the library and the git checkout around a folder. The hook loads this on every event."""

from __future__ import annotations

import os
import sys

from instroute.storage.folders import user_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from instroute.text.files import FilePath

PROJECT_LIBRARY = ".instroute"
VAULT = ".obsidian"
VAULT_INSTRUCTIONS = ".claude/memory/instructions"
NESTED_NAMES = ("AGENTS.md", "CLAUDE.md")
_LIBRARY_PARTS = ("instructions", "keymaps", "config.yaml")
_ROOT_MARKS = (PROJECT_LIBRARY, ".git", VAULT, VAULT_INSTRUCTIONS)
_WORD_BREAKS = str.maketrans(dict.fromkeys("\"'`();&|<>=", " "))
_MAX_SCANNED = 2000  # characters; the rest is as good as always a here-document
_MAX_WORDS = 100


def absolute_path(path: str, cwd: str) -> str:
    """Return a path that an agent or a user wrote, as the system takes it."""
    if sys.platform == "win32":
        from instroute.text.path_case import windows_path

        path, cwd = windows_path(path), windows_path(cwd)
    return os.path.normpath(os.path.join(cwd, path))


def as_stored(path: str) -> str:
    """Return an absolute path in the case that it has on disk, so that two names of one file are equal."""
    if sys.platform == "linux" and not path.startswith("/mnt/"):  # where WSL has the drives of Windows
        return path
    from instroute.text.path_case import native_path, stored_spelling

    return stored_spelling(native_path(path))


def stored_path(path: str, cwd: str) -> str:
    return as_stored(absolute_path(path, cwd))


def folders_upwards(start: FilePath) -> Iterator[str]:
    """Yield `start` and then each folder above it."""
    folder = os.path.abspath(start)
    yield folder
    while os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
        yield folder


def find_project_library(start: FilePath) -> str | None:
    """Find the nearest `.instroute` at or above `start`. This is the library that the hook uses there."""
    for folder in folders_upwards(start):
        library = os.path.join(folder, PROJECT_LIBRARY)
        if os.path.isdir(library) and not _left_by_a_stranger(library, folder):
            return library
    return None


def find_libraries(named: str | None, start: str) -> list[tuple[str, str]]:
    """Return the kind and the folder of each library, the user's first. A `named` library is used alone."""
    named = named or os.environ.get("INSTROUTE_LIBRARY")
    if named:
        return [("named", as_stored(os.path.abspath(named)))]
    libraries = []
    user = user_folder("config")
    if _is_library(user):
        libraries.append(("user", as_stored(user)))
    project = find_project_library(start)
    if project:
        libraries.append(("project", as_stored(project)))
    return libraries


def _is_library(folder: str) -> bool:
    # On macOS instroute's state lives in the user's folder too, so the folder alone does not make a library.
    if not os.path.isdir(folder):
        return False
    return any(os.path.lexists(os.path.join(folder, part)) for part in _LIBRARY_PARTS)


def find_root(start: FilePath) -> str:
    """Find the folder that `init` sets up: the nearest with a library, a repository or a vault, or else `start`."""
    # A repository of dotfiles does not make one project of everything in the home folder.
    home = os.path.realpath(os.path.expanduser("~"))
    for folder in folders_upwards(start):
        if os.path.realpath(folder) == home:
            break
        if any(os.path.exists(os.path.join(folder, mark)) for mark in _ROOT_MARKS):
            return folder
    return os.path.abspath(start)


def checkouts_around(start: FilePath) -> Iterator[str]:
    """Yield each git checkout or worktree that holds `start`, nearest first."""
    for folder in folders_upwards(start):
        git = os.path.join(folder, ".git")
        if os.path.isdir(git) or os.path.isfile(git):
            yield folder


def nested_folders(root: str, paths: Iterable[str]) -> list[str]:
    """Return the folders below `root` that hold one of `paths` and have instructions of their own, outer ones first."""
    passed = {folder for path in paths for folder in _folders_down_to(path, root)}
    found = {as_stored(folder) for folder in passed if _has_instructions(folder)}
    return sorted(found)


def possible_paths(command: str, cwd: str) -> list[str]:
    """Return all that may be a path in a shell line or a patch. This spares most calls the shell's grammar."""
    command = command.replace("\0", "")
    patched = [line.partition(": ")[2] for line in command.splitlines() if line.startswith("*** ")]
    start = command[:_MAX_SCANNED]
    words = start.translate(_WORD_BREAKS).split()
    quoted = start.replace("'", '"').split('"')[1::2]
    entered = [absolute_path(words[at + 1], cwd) for at, word in enumerate(words[:-1]) if word == "cd"]
    names = list(dict.fromkeys([*patched, *words, *quoted]))[:_MAX_WORDS]
    return [absolute_path(name, base) for base in (cwd, *entered[:2]) for name in names]


def _folders_down_to(path: str, root: str) -> Iterator[str]:
    """Yield the folders that exist from below `root` to `path`, which may spell the root with or without symlinks."""
    prefix = os.path.join(root, "")
    if path == root:
        return
    if not path.startswith(prefix):
        path = as_stored(path)
    if not path.startswith(prefix):
        prefix = os.path.join(os.path.realpath(root), "")
        path = os.path.realpath(path)
    if not path.startswith(prefix):
        return
    folder = root
    for name in path.removeprefix(prefix).split(os.sep):
        folder = os.path.join(folder, name)
        if not name or not os.path.isdir(folder):
            return
        yield folder


def _has_instructions(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in NESTED_NAMES)


def _left_by_a_stranger(library: str, parent: str) -> bool:
    """Anyone can create /tmp/.instroute, above every project in /tmp."""
    if sys.platform == "win32":
        return False
    is_sticky = bool(os.stat(parent).st_mode & 0o1000)
    return is_sticky and os.lstat(library).st_uid != os.getuid()
