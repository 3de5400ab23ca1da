"""Caching the result of slow work in private files, which are ignored once damaged or out of date."""

from __future__ import annotations

import os
import sys

from instroute.storage.folders import private_folder
from instroute.storage.records import Damaged, digest, dump_checked, load_checked
from instroute.storage.stamps import Watch, unchanged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")


def remembered(name: str, depends_on: list[str], compute: Callable[[], T]) -> T:
    """Return the result of `compute`, which must be plain values. It is cached until a path in `depends_on` changes."""
    paths = list(map(os.path.realpath, depends_on))  # one installation may be reached through several links

    def watch_and_compute(watch: Watch) -> T:
        for path in paths:
            watch.add(path)
        return compute()

    return remembered_by_key(name, paths, watch_and_compute)


def remembered_by_key(name: str, key: object, compute: Callable[[Watch], T]) -> T:
    """Return the result of `compute`, cached under `key` until a path that `compute` added to its Watch changes."""
    shelf = cache_shelf(key)
    answer: T
    if stored := shelf.load(name):
        watched, answer = stored
        if unchanged(*watched):
            return answer
    watch = Watch()
    answer = compute(watch)
    shelf.save(name, (watch.stored(), answer))
    return answer


def cache_shelf(key: object, version: str = "") -> Shelf:
    """Return the shelf for `key` in the cache folder."""
    folder = private_folder("cache", "indexes")
    return Shelf(folder and os.path.join(folder, digest(sys.version, key)), version)


class Shelf:
    """Stores plain values by name, in files whose paths start with `prefix`. Without a prefix it stores nothing.

    A value that was saved under another `version` is ignored.
    """

    def __init__(self, prefix: str | None = None, version: str = "") -> None:
        self._prefix = prefix
        self._version = version

    def load(self, name: str) -> Any:
        """Return the value, or None if it is missing, damaged or of another version."""
        if not self._prefix:
            return None
        path = f"{self._prefix}.{name}"
        try:
            os.utime(path)  # so that a file which is in use does not expire
            with open(path, "rb") as stream:
                label, value = load_checked(stream.read())
        except (OSError, Damaged, TypeError, ValueError):
            return None
        if label != (name, self._version):
            return None
        return value

    def save(self, name: str, value: object) -> None:
        from contextlib import suppress  # the hook reads far more often than it writes

        from instroute.storage.atomic import replace_file

        if self._prefix:
            with suppress(OSError):
                replace_file(f"{self._prefix}.{name}", dump_checked(((name, self._version), value)), private=True)
