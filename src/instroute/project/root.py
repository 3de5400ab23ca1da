"""Finding the project, its libraries, its git checkout and its nested instructions, and normalising paths.

The hook loads this on every event, so it imports next to nothing.
"""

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
OVERRIDE_NAME = "AGENTS.override.md"  # only Codex reads it
NESTED_NAMES = (OVERRIDE_NAME, "AGENTS.md", "CLAUDE.md")
_LIBRARY_PARTS = ("instructions", "keymaps", "config.yaml")
_ROOT_MARKS = (PROJECT_LIBRARY, ".git", VAULT, VAULT_INSTRUCTIONS)
_WORD_BREAKS = str.maketrans(dict.fromkeys("\"'`();&|<>=", " "))
_MAX_SCANNED = 2000  # characters of a shell line; what follows is nearly always a here-document
_MAX_WORDS = 100


def absolute_path(path: str, cwd: str) -> str:
    """Return `path` as an absolute, normalised path. On Windows, it may be written as Git Bash writes it."""
    if sys.platform == "win32":
        from instroute.text.path_case import windows_path

        path, cwd = windows_path(path), windows_path(cwd)
    return os.path.normpath(os.path.join(cwd, path))


def as_stored(path: str) -> str:
    """Return an absolute path with the capitals that it has on disk, so that two spellings of it compare equal."""
    # Under WSL, /mnt/ has Windows's drives, which ignore case.
    if sys.platform == "linux" and not path.startswith("/mnt/"):
        return path
    from instroute.text.path_case import native_path, stored_spelling

    return stored_spelling(native_path(path))


def stored_path(path: str, cwd: str) -> str:
    """Return `path` as an absolute path, with the capitals that it has on disk."""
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
        if os.path.isdir(library) and not _is_another_users(library, folder):
            return library
    return None


def find_libraries(named: str | None, start: str) -> list[tuple[str, str]]:
    """Return the kind and the folder of each library in use, the user's first. A `named` library replaces both."""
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
    # On macOS this folder also has instroute's state, so it can exist without being a library.
    if not os.path.isdir(folder):
        return False
    return any(os.path.lexists(os.path.join(folder, part)) for part in _LIBRARY_PARTS)


def find_root(start: FilePath) -> str:
    """Find the folder that `init` sets up: the nearest with a library, a repository or a vault, or else `start`."""
    # The search stops below the home folder, where a repository of dotfiles would make everything one project.
    home = os.path.realpath(os.path.expanduser("~"))
    for folder in folders_upwards(start):
        if os.path.realpath(folder) == home:
            break
        if any(os.path.exists(os.path.join(folder, mark)) for mark in _ROOT_MARKS):
            return folder
    return os.path.abspath(start)


def checkouts_around(start: FilePath) -> Iterator[str]:
    """Yield each git checkout or worktree that contains `start`, nearest first."""
    for folder in folders_upwards(start):
        git = os.path.join(folder, ".git")
        if os.path.isdir(git) or os.path.isfile(git):
            yield folder


def checkout_of(start: FilePath) -> str | None:
    return next(checkouts_around(start), None)


def nested_folders(root: str, paths: Iterable[str]) -> list[str]:
    """Return the folders below `root` that contain one of `paths` and have one of NESTED_NAMES, outer first."""
    passed = {folder for path in paths for folder in _folders_down_to(path, root)}
    found = {as_stored(folder) for folder in passed if _has_instructions(folder)}
    return sorted(found)


def possible_paths(command: str, cwd: str) -> list[str]:
    """Return each word of a shell line or a patch that may be a path, made absolute.

    This is a quick guess that errs towards too many paths. With it, most calls need no shell parser.
    """
    command = command.replace("\0", "")
    patched = [line.partition(": ")[2] for line in command.splitlines() if line.startswith("*** ")]
    start = command[:_MAX_SCANNED]
    words = start.translate(_WORD_BREAKS).split()
    quoted = start.replace("'", '"').split('"')[1::2]
    entered = [absolute_path(words[at + 1], cwd) for at, word in enumerate(words[:-1]) if word == "cd"]
    names = list(dict.fromkeys([*patched, *words, *quoted]))[:_MAX_WORDS]
    return [absolute_path(name, base) for base in (cwd, *entered[:2]) for name in names]


def _folders_down_to(path: str, root: str) -> Iterator[str]:
    """Yield each existing folder on the way from `root` down to `path`, not counting `root`.

    `path` may reach the root through a symlink, or spell it with other capitals.
    """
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


def _is_another_users(library: str, parent: str) -> bool:
    """Return whether someone else put `library` in a shared folder, as anyone can create /tmp/.instroute."""
    if sys.platform == "win32":
        return False
    is_sticky = bool(os.stat(parent).st_mode & 0o1000)
    return is_sticky and os.lstat(library).st_uid != os.getuid()
