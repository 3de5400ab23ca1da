"""Compiling a huge library in a process that outlives the hook. It compiles once, and ends."""

from __future__ import annotations

import os
import sys
import time

from instroute.storage.folders import package_folders
from instroute.storage.locks import is_locked, open_locked

_SECONDS_TO_START = 60  # until it must have taken the lock; one that was killed is started again after this
_SECONDS_AFTER_FAILURE = 3600
_MAX_SECONDS = 1800
_NEVER = float("inf")
_PROGRAM = """\
import json, sys
folders, *arguments = json.loads(sys.argv[1])
sys.path[:0] = [folder for folder in folders if folder not in sys.path]
from instroute.index.compiler.background import main
main(*arguments)
"""


class BackgroundCompiler:
    """The compilation of the index at `path`. A file beside it marks the attempt, and is not empty once that failed."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._attempt = path + ".attempt"

    def is_running(self) -> bool:
        age, has_failed = self._last_attempt()
        if has_failed or age == _NEVER:
            return False  # whoever holds the lock is compiling an ordinary library
        return age < _SECONDS_TO_START or is_locked(self._path + ".lock")

    def start(self, libraries: list[tuple[str, str]], host: str, start: str) -> bool:
        """Start it, unless it has failed lately. Return whether it is running now."""
        try:
            with open_locked(self._path + ".starting", patience=1):  # parallel hooks start one between them
                if self.is_running():
                    return True
                age, has_failed = self._last_attempt()
                if has_failed and age < _SECONDS_AFTER_FAILURE:
                    return False
                self._note_attempt(b"")
                _detach([libraries, host, start, self._path])
        except OSError:
            return False
        return True

    def run(self, libraries: list[tuple[str, str]], host: str, start: str) -> None:
        from instroute.storage.error_log import log_error
        from instroute.storage.stamps import stamp

        with open_locked(self._path + ".lock", _SECONDS_TO_START):
            before = stamp(self._path)
            try:
                from instroute.index.compiler.build import build_index

                if index := build_index(libraries, host, start, self._path):
                    index.close()
            except Exception as error:
                log_error(error)
            if stamp(self._path) == before:
                self._note_attempt(b"failed")
            else:
                os.unlink(self._attempt)

    def _last_attempt(self) -> tuple[float, bool]:
        """Return its age in seconds, and whether it failed."""
        try:
            status = os.stat(self._attempt)
        except OSError:
            return _NEVER, False
        return abs(time.time() - status.st_mtime), status.st_size > 0

    def _note_attempt(self, outcome: bytes) -> None:
        from instroute.storage.atomic import replace_file

        replace_file(self._attempt, outcome, private=True)


def main(libraries: list[list[str]], host: str, start: str, path: str) -> None:
    import faulthandler

    faulthandler.dump_traceback_later(_MAX_SECONDS, exit=True)  # a plugin that hangs must not keep the lock
    BackgroundCompiler(path).run([(kind, folder) for kind, folder in libraries], host, start)


def _detach(arguments: list[object]) -> None:
    """A host waits for the hook's output to close, and may end its process group, so the child shares neither."""
    import json
    import subprocess

    folders = list(filter(os.path.isabs, package_folders()))
    subprocess.Popen(
        [sys.executable, "-I", "-c", _PROGRAM, json.dumps([folders, *arguments])],
        cwd=os.path.abspath(os.sep),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
