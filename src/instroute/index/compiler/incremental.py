"""Incremental compilation: computing tables again only for the files that changed since the last time."""

import marshal
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

from instroute.library.model import Instruction
from instroute.storage.memo import Shelf
from instroute.storage.records import digest
from instroute.storage.table_writer import EncodedMap

T = TypeVar("T")
Entry = TypeVar("Entry", bound=Hashable)

# By a file's identity: its keys, compressed, and its distinct entries, which are few.
_Files = dict[str, tuple[bytes, list[Any]]]
_NO_SHELF = Shelf()


class Derivations:
    """Computes tables from `instructions`, and reuses the last compilation's results for the unchanged files.

    A result must be plain values, and depend only on the arguments of the function that computes it.
    `announce` is called with the path of each file that is about to be indexed, and may raise to stop that.
    """

    def __init__(
        self,
        instructions: list[Instruction],
        shelf: Shelf = _NO_SHELF,
        announce: Callable[[str], object] = str,
    ) -> None:
        self._files = {_identity(file): file for file in instructions}
        self._shelf = shelf
        self._announce = announce

    def by_file(self, name: str, derive: Callable[[Instruction], T]) -> list[T]:
        """Return `derive` of each file."""
        old = self._shelf.load(name) or {}
        new = {identity: old[identity] if identity in old else derive(file) for identity, file in self._files.items()}
        if new.keys() != old.keys():
            self._shelf.save(name, new)
        return list(new.values())

    def by_key(
        self,
        name: str,
        entries_of: Callable[[Instruction], Mapping[str, Entry]],
        row_of: Callable[[str, list[int], list[Entry]], object],
        context: object = None,
    ) -> EncodedMap:
        """Return a row for each key that some file has an entry for.

        `row_of` is given the key, the numbers of those files in order, and their entries.
        `context` is whatever else the two functions depend on: when it changes, all is derived again.
        """
        stored = self._shelf.load(name) or {}
        # `holders` has, by key, pairs of a file's number and the position of its entry. They spare reading the files.
        old, holders, buckets, sieve = stored.get(repr(context), ({}, {}, [], b""))
        rows = EncodedMap(buckets, sieve, holders)
        if list(old) == list(self._files):
            return rows
        files, added = self._read_new_files(old, entries_of)
        kept = _new_numbers(old, files)
        entries = [distinct for _, distinct in files.values()]
        changes = dict.fromkeys([*_outdated_keys(old, kept, holders), *added])
        for key in changes:
            before = memoryview(holders.pop(key, b"")).cast("I")
            held = {kept[file]: position for file, position in _pairs(before) if file in kept}
            held.update(_pairs(added.pop(key, ())))
            if holding := sorted(held):
                pairs = holding * 2
                pairs[::2] = holding
                pairs[1::2] = map(held.__getitem__, holding)
                holders[key] = array("I", pairs).tobytes()
                changes[key] = row_of(key, holding, [entries[file][held[file]] for file in holding])
        rows.update(changes)
        self._shelf.save(name, {repr(context): (files, holders, rows.buckets, rows.sieve)})
        return rows

    def _read_new_files(
        self, old: _Files, entries_of: Callable[[Instruction], Mapping[str, Any]]
    ) -> "tuple[_Files, dict[str, array[int]]]":
        """Return today's files, and the holders of each key among those that are not `old`."""
        for identity, file in self._files.items():
            if identity not in old:
                self._announce(file.path)
        files = {}
        added: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for number, (identity, file) in enumerate(self._files.items()):
            if identity in old:
                files[identity] = old[identity]
                continue
            entries = entries_of(file)
            positions: dict[Any, int] = {}
            for key, entry in entries.items():
                added[key].extend((number, positions.setdefault(entry, len(positions))))
            files[identity] = (zlib.compress(marshal.dumps(list(entries)), 1), list(positions))
        return files, added


def _new_numbers(old: _Files, files: _Files) -> dict[int, int]:
    """Return the number that each unchanged file has now, by the one that it had."""
    numbers = {identity: number for number, identity in enumerate(files)}
    return {was: numbers[identity] for was, identity in enumerate(old) if identity in numbers}


def _outdated_keys(old: _Files, kept: dict[int, int], all_keys: Iterable[str]) -> Iterable[str]:
    """Return the keys whose rows must be rebuilt. Rows contain file numbers, so renumbering outdates them all."""
    if any(was != now for was, now in kept.items()):
        return all_keys
    gone = [keys for number, (keys, _) in enumerate(old.values()) if number not in kept]
    return {key for keys in gone for key in marshal.loads(zlib.decompress(keys))}


def _pairs(numbers: Iterable[int]) -> Iterable[tuple[int, int]]:
    remaining = iter(numbers)
    return zip(remaining, remaining, strict=True)


def _identity(file: Instruction) -> str:
    """Return a text that changes with anything in a file, except the lines on which its triggers are written."""
    triggers = [(key, [value for value, _, _ in given]) for key, given in file.fields.items()]
    text = (file.document.digest, file.document.sections.record[:4])  # a record starts with its checksum
    origin = (file.path, file.library, file.source, file.is_skill, file.fault and file.fault.row())
    return f"{file.name} {digest(triggers, text, origin)}"
