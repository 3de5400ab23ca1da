"""Telling whether files have changed without reading them."""

from __future__ import annotations

import os
import time

UNSETTLED = -1  # the stamp of a file that changed just now; hash() never gives -1, so it matches no later one
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


def stamp(path: str | bytes) -> int:
    """Return a number that changes when the file does. A missing file's is 0."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


class Watch:
    """Collects the stamps of the paths that a result depends on. Add each path before reading it."""

    def __init__(self) -> None:
        self.stamps: dict[str, int] = {}

    def add(self, path: str) -> int:
        """Watch `path`, and return the stamp that it had when it was first added."""
        if path not in self.stamps:
            self.stamps[path] = _settled_stamp(path)
        return self.stamps[path]

    def stored(self, paths: list[str] | None = None) -> tuple[bytes, list[int]]:
        """Return the arguments for a later call of `unchanged`, for `paths` or else for all that are watched."""
        if paths is None:
            paths = list(self.stamps)
        return b"\0".join(map(os.fsencode, paths)), [self.stamps[path] for path in paths]


def unchanged(paths: bytes, stamps: list[int]) -> bool:
    """Return whether each path that `Watch.stored` returned still has the same stamp."""
    return not stamps or list(map(stamp, paths.split(b"\0"))) == stamps


def _settled_stamp(path: str) -> int:
    # A second edit within one tick of the file system's clock would leave the stamp as it is.
    taken = stamp(path)
    if taken and _changed_this_tick(path):
        return UNSETTLED
    return taken


def _changed_this_tick(path: str) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return True
    has_coarse_clock = status.st_ctime_ns % 10_000_000 == 0
    tick = _COARSE_TICK_NS if has_coarse_clock else _TICK_NS
    now = time.time_ns()
    return abs(now - status.st_ctime_ns) < tick or abs(now - status.st_mtime_ns) < tick
