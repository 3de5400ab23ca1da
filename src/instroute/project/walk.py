"""Listing the files of one kind below a folder."""

import os
from collections import deque
from collections.abc import Callable, Iterator

from instroute.errors import InstrouteError

MARKDOWN = (".md", ".markdown", ".mdc")


def walk_files(
    top: str,
    suffixes: tuple[str, ...],
    *,
    follow_symlinks: bool = True,
    skip_hidden: bool = True,
    may_enter: Callable[[str], bool] = lambda folder: True,
    on_error: Callable[[str, OSError], None] = lambda folder, error: None,
    max_entries: int | None = None,
) -> Iterator[os.DirEntry[str]]:
    """Yield the files below `top` whose names end in one of `suffixes`, in any case. A folder is read once.

    Hidden files and `node_modules` are skipped, unless `skip_hidden` is false. Symlinked folders come last,
    so that a file is first met under its own name. Raises InstrouteError past `max_entries` files and folders.
    """
    pending = deque([top])
    seen: set[str] = set()
    count = 0
    while pending:
        folder = pending.pop()
        if not may_enter(folder) or not _is_new(folder, seen):
            continue
        entries = _entries_of(folder, on_error)
        count += len(entries)
        if max_entries is not None and count > max_entries:
            raise InstrouteError(f"has over {max_entries:,} files. Use a smaller folder.", top)
        for entry in entries:
            if _is_skipped(entry, skip_hidden, follow_symlinks):
                continue
            if _is_folder(entry):
                _schedule(entry, pending)
            elif entry.name.lower().endswith(suffixes):
                yield entry


def _is_skipped(entry: os.DirEntry[str], skip_hidden: bool, follow_symlinks: bool) -> bool:
    is_hidden = entry.name.startswith(".") or entry.name == "node_modules"
    return (is_hidden and skip_hidden) or (entry.is_symlink() and not follow_symlinks)


def _is_new(folder: str, seen: set[str]) -> bool:
    real = os.path.realpath(folder)
    if real in seen:
        return False
    seen.add(real)
    return True


def _entries_of(folder: str, on_error: Callable[[str, OSError], None]) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        on_error(folder, error)
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink():
        return os.path.isdir(entry.path)  # `is_dir` raises on a loop of symlinks
    return entry.is_dir()


def _schedule(folder: os.DirEntry[str], pending: deque[str]) -> None:
    if folder.is_symlink():
        pending.appendleft(folder.path)
    else:
        pending.append(folder.path)
