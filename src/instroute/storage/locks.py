"""File locks that the system releases when their process dies."""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO


def open_locked(path: str, patience: float) -> FileIO:
    """Open or create a private file, and lock it until it is closed.

    After `patience` seconds it is returned without the lock, since doing work twice is better than delaying a prompt.
    """
    stream = open_private(path)
    wait_for_lock(stream, patience)
    return stream


def open_private(path: str) -> FileIO:
    return open(path, "r+b", buffering=0, opener=_create_private)


def wait_for_lock(stream: FileIO, patience: float) -> bool:
    """Lock the file until it is closed. Return False if another process still has it after `patience` seconds."""
    deadline = time.monotonic() + patience
    while _is_taken(stream.fileno()):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def _create_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def _is_taken(descriptor: int) -> bool:
    """Try to take the lock, and say whether another process has it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(descriptor, os.F_TLOCK, 0)
    except OSError as error:  # any other error means a file system without locks
        return isinstance(error, (BlockingIOError, PermissionError))
    return False
