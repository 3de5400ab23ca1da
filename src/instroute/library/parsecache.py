"""Keeping the parsed files of the last compilation, so that one edit costs one file's parsing."""

import time
from collections.abc import Callable
from typing import Any

from instroute.library.documents import parse_document
from instroute.library.folder import INSTRUCTION_SUFFIXES, LibraryFolder
from instroute.library.model import Document
from instroute.storage.memo import Shelf
from instroute.storage.stamps import UNSETTLED

_SECONDS_BETWEEN_SAVES = 5  # a hook that its host kills for being slow leaves its work to the next

# For each file: its stamp, and its stored Document.
_Parsed = dict[str, tuple[int, tuple[Any, ...]]]


class ParseCache:
    """Parses files, or takes them from `shelf`. `announce` gets each path to be parsed, and may raise to stop that."""

    def __init__(self, shelf: Shelf, announce: Callable[[str], object] = str) -> None:
        self._shelf = shelf
        self._announce = announce
        self._saved: _Parsed = shelf.load("parsed") or {}
        self._used: _Parsed = {}
        self._saved_at = time.monotonic()

    def document(self, place: LibraryFolder, path: str) -> Document:
        """Return the parsed file, from the cache if it has not changed."""
        stamp = place.watch.add(path)
        place.confine(path)
        key = f"{place.kind}:{path}"
        old_stamp, row = self._saved.get(key, (UNSETTLED, ()))
        if stamp != old_stamp or stamp == UNSETTLED:
            self._announce(path)
            row = parse_document(place.read(path, INSTRUCTION_SUFFIXES), place.shown(path)).to_row()
        self._used[key] = (stamp, row)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self._write(self._saved | self._used)
        return Document.from_row(row)

    def save(self) -> None:
        """Store the files that were asked for, and forget the others."""
        self._write(self._used)

    def _write(self, files: _Parsed) -> None:
        if files != self._saved:
            self._shelf.save("parsed", files)
        self._saved = files
        self._saved_at = time.monotonic()
