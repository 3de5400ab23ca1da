"""Telling by size, since time varies with the load, whether a hook can do a compilation at once."""

import os

from instroute.library.folder import YAML, LibraryFolder
from instroute.library.loader import load_libraries
from instroute.library.model import EMPTY, Document, Instruction
from instroute.storage.stamps import Watch

MAX_FILES_AT_ONCE = 2_000
MAX_BYTES_AT_ONCE = 10_000_000
_FEW_FILES = 50  # so many changed files, or bytes of them, are compiled at once in a library of any size
_FEW_BYTES = 500_000
_PARSED_SPEEDUP = 3  # files that are parsed already compile so many times as fast
_YAML_COST = 10  # a byte of a keymap takes about as long as this many of Markdown


class TooMuchWorkError(Exception):
    """Much of a huge library is to be compiled."""


class Workload(Watch):
    """Watches a compilation's sources. If it is `limited`, it stops one that has much to do in a huge library."""

    def __init__(self, libraries: list[tuple[str, str]], *, limited: bool) -> None:
        super().__init__()
        self._libraries = libraries
        self._folders = tuple(folder for _, folder in libraries)
        self._limited = limited
        self._keymap_bytes = 0
        self._parsed_files = 0
        self._parsed_bytes = 0

    def add(self, path: str) -> int:
        is_keymap = path.lower().endswith(YAML) and path.startswith(self._folders)
        if is_keymap and path not in self.stamps:  # each compilation reads them all
            self._keymap_bytes += _size(path)
            self._check(self._keymap_bytes * _YAML_COST > MAX_BYTES_AT_ONCE)
        return super().add(path)

    def before_parsing(self, path: str) -> None:
        self._parsed_files += 1
        self._parsed_bytes += _size(path)
        self._check(self._parsed_files > _FEW_FILES or self._parsed_bytes > _FEW_BYTES)

    def before_deriving(self, files: list[Instruction]) -> None:
        characters = sum(file.document.sections.characters for file in files)
        share = max(len(files) / MAX_FILES_AT_ONCE, characters / MAX_BYTES_AT_ONCE)
        self._check(share > _PARSED_SPEEDUP)

    def _check(self, is_much: bool) -> None:
        if self._limited and is_much:
            load_libraries(self._libraries, _Tally(), _count_only)
            self._limited = False  # the whole library is within the limits


class _Tally(Watch):
    """Adds up the files that a library's loader is about to read, and stops it at the limit."""

    def __init__(self) -> None:
        super().__init__()
        self._files = 0
        self._bytes = 0

    def add(self, path: str) -> int:
        if path not in self.stamps and os.path.isfile(path):
            self._files += 1
            self._bytes += _size(path) * (_YAML_COST if path.lower().endswith(YAML) else 1)
            if self._files > MAX_FILES_AT_ONCE or self._bytes > MAX_BYTES_AT_ONCE:
                raise TooMuchWorkError
        return super().add(path)


def _count_only(place: LibraryFolder, path: str) -> Document:
    place.watch.add(path)
    return EMPTY


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
