"""Bringing an index up to date: in this process, or where that is too much for a hook, in the background."""

import io
import os
from collections.abc import Callable

from instroute.index.compiler.background import BackgroundCompiler
from instroute.index.reader import Index
from instroute.storage.folders import expire
from instroute.storage.locks import open_locked

_WAIT_FOR_COMPILER = 20  # seconds; hosts give a hook 30
_COMPILING = "is large, so it is being compiled in the background. Its new or changed rules apply once that is done."
_NOT_COMPILED = (
    "is large, and could not be compiled in the background, so its new or changed rules do not apply. "
    "`instroute doctor` and `instroute list` may show why. It is tried again within an hour."
)


def updated_index(
    libraries: list[tuple[str, str]],
    host: str,
    start: str,
    path: str | None,
    wait: bool,
    open_if_current: Callable[[str], Index | None] | None,
) -> Index | str:
    """Return the index, or without `wait`, perhaps what to tell the user of why there is none yet."""
    if path is None:
        return _compile(libraries, host, start, None, wait) or _NOT_COMPILED
    background = BackgroundCompiler(path)

    def is_left_to_background() -> bool:
        return not wait and background.is_running()

    if is_left_to_background():
        return _COMPILING
    with _compiler_lock(path, is_left_to_background):
        if is_left_to_background():
            return _COMPILING  # by the hook that held the lock
        if open_if_current and (index := open_if_current(path)):
            return index  # another process compiled it while this one waited
        expire(os.path.dirname(path))
        if index := _compile(libraries, host, start, path, wait):
            return index
        return _COMPILING if background.start(libraries, host, start) else _NOT_COMPILED


def _compiler_lock(path: str, gives_up: Callable[[], bool]) -> io.IOBase:
    try:
        return open_locked(path + ".lock", _WAIT_FOR_COMPILER, gives_up)
    except OSError:
        return io.BytesIO()


def _compile(libraries: list[tuple[str, str]], host: str, start: str, path: str | None, wait: bool) -> Index | None:
    try:
        from instroute.index.compiler.build import build_index

        stream = build_index(libraries, host, start, path, limited=not wait)
    except Exception as error:
        from instroute.index.compiler.fallback_index import build_fallback_index

        stream = io.BytesIO(build_fallback_index(libraries, error))
    return Index(stream) if stream else None
