"""Listing the instructions of the libraries in use, with their sizes and triggers."""

from typing import Any, NamedTuple

from instroute.errors import Fault
from instroute.index.reader import Index
from instroute.library.model import LeftOut
from instroute.routing.router import Router


class ListedFile(NamedTuple):
    name: str
    path: str
    library: str  # "user", "project" or "named"
    tokens: int
    triggers: dict[str, Any]
    summary: str  # the start of its description


class Inventory(NamedTuple):
    files: list[ListedFile]
    tokens: int
    left_out: list[LeftOut]
    faults: list[Fault]
    warnings: list[Fault]


def read_inventory(router: Router) -> Inventory:
    """List the instructions of the router's libraries. With no library, there are none."""
    libraries = router.libraries
    if not libraries:
        return Inventory([], 0, [], [], [])
    return router.read(lambda index: _read_index(index, libraries))


def _read_index(index: Index, libraries: list[tuple[str, str]]) -> Inventory:
    files = []
    for entry in index.entries():
        if not entry.fault:
            kind, _ = libraries[entry.library]
            files.append(ListedFile(entry.name, entry.path, kind, entry.tokens, entry.triggers, entry.summary))
    tokens = sum(file.tokens for file in files)
    left_out = [LeftOut(*row) for row in index.header.left_out]
    return Inventory(files, tokens, left_out, index.faults, index.warnings)
