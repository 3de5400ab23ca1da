"""Reading a project's files in order to change them, and writing them back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.project.boundary import real_path
from instroute.storage.atomic import DraftFolder, replace_file
from instroute.storage.folders import open_private, private_folder, wait_for_lock
from instroute.text import files

MAX_BYTES = 5_000_000
_LOCK_SECONDS = 120


@contextmanager
def one_writer() -> Iterator[None]:
    """Keep this user's other commands from changing files, so that none writes back what it read too early.

    A command enters this before it reads, and only once. The hook never waits for it.
    """
    folder = private_folder("state", "locks")
    if not folder:
        yield
        return
    with open_private(os.path.join(folder, "writer")) as lock:
        if not wait_for_lock(lock, _LOCK_SECONDS):
            raise InstrouteError("Another instroute command is changing files. Run this again when it has ended.")
        yield


def read_bytes(path: Path) -> bytes:
    """Read a file of at most MAX_BYTES. A missing file is empty."""
    if not path.exists():
        return b""
    return files.read_bytes(path, str(path), MAX_BYTES, if_too_large="Shorten it.")


def read_text(path: Path) -> str:
    """Read a file as `read_bytes` does, and decode it with its BOM and line ends kept."""
    return files.decode(read_bytes(path), str(path))


def write_all(contents: dict[Path, bytes], *, whole: Path | None = None) -> None:
    """Write each file, after checking that none is read-only. If the folder `whole` is new, it appears atomically."""
    for path in contents:
        _check_writable(real_path(path))
    pending = dict(contents)
    if whole and not os.path.lexists(whole):
        inside = {}
        for path in contents:
            if path.is_relative_to(whole):
                inside[path.relative_to(whole)] = pending.pop(path)
        _create_folder(whole, inside)
    for path, content in pending.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)


def write_new(path: Path, text: str) -> None:
    """Write a file that must not exist yet."""
    if os.path.lexists(path):
        raise InstrouteError("This exists already. Remove it, or choose another name.", path)
    write_all({path: text.encode()})


def _check_writable(path: Path) -> None:
    folder = next(parent for parent in path.parents if parent.exists())
    for needed in (folder, path):
        if needed.exists() and not os.access(needed, os.W_OK):
            raise InstrouteError("This is read-only. Make it writable; nothing was changed.", needed)


def _create_folder(folder: Path, contents: dict[Path, bytes]) -> None:
    with DraftFolder(folder) as drafts:
        draft = Path(drafts, folder.name)
        write_all({draft / name: content for name, content in contents.items()})
        os.rename(draft, folder)
