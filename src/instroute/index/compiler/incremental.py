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
        self.instructions = instructions
        self._identities = list(map(_identity, instructions))
        self._shelf = shelf
        self._announce = announce

    def by_file(self, name: str, derive: Callable[[Instruction], T]) -> list[T]:
        """Return `derive` of each file."""
        old = self._shelf.load(name) or {}
        files = zip(self._identities, self.instructions, strict=True)
        new = {identity: old[identity] if identity in old else derive(file) for identity, file in files}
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
        inverted = _InvertedMap()
        stored = self._shelf.load(name)
        if stored and stored[0] == repr(context):
            inverted.restore(stored[1])
        if inverted.identities != self._identities:
            known = set(inverted.identities)
            for identity, file in zip(self._identities, self.instructions, strict=True):
                if identity not in known:
                    self._announce(file.path)
            inverted.update(self._identities, lambda number: entries_of(self.instructions[number]), row_of)
            self._shelf.save(name, (repr(context), inverted.stored()))
        return inverted.rows


class _InvertedMap:
    """A row for each key, with what is needed to rebuild one row without reading the files again."""

    def __init__(self) -> None:
        self.identities: list[str] = []
        self._keys: list[bytes] = []  # each file's keys, compressed
        self._entries: list[list[Any]] = []  # each file's distinct entries, which are few
        self._holders: dict[str, bytes] = {}  # by key: pairs of a file's number and the position of its entry
        self.rows = EncodedMap.of({})

    def stored(self) -> tuple[Any, ...]:
        return self.identities, self._keys, self._entries, self._holders, self.rows.buckets, self.rows.sieve

    def restore(self, stored: tuple[Any, ...]) -> None:
        self.identities, self._keys, self._entries, self._holders, buckets, sieve = stored
        self.rows = EncodedMap(buckets, sieve, self._holders)

    def update(
        self,
        identities: list[str],
        entries_of: Callable[[int], Mapping[str, Any]],
        row_of: Callable[[str, list[int], list[Any]], object],
    ) -> None:
        numbers = {identity: number for number, identity in enumerate(identities)}
        kept = {old: numbers[identity] for old, identity in enumerate(self.identities) if identity in numbers}
        outdated = self._outdated_keys(kept)
        added = self._replace_files(identities, kept, entries_of)
        entries = self._entries
        changes: dict[str, object] = {}
        for key in {*outdated, *added}:
            old = memoryview(self._holders.pop(key, b"")).cast("I")
            held = {kept[file]: position for file, position in _pairs(old) if file in kept}
            held.update(_pairs(added.pop(key, ())))
            if not held:
                changes[key] = None
                continue
            files = sorted(held)
            pairs = files * 2
            pairs[::2] = files
            pairs[1::2] = map(held.__getitem__, files)
            self._holders[key] = array("I", pairs).tobytes()
            changes[key] = row_of(key, files, [entries[file][held[file]] for file in files])
        self.rows = self.rows.updated(changes)

    def _outdated_keys(self, kept: dict[int, int]) -> Iterable[str]:
        """Return the keys whose rows must be rebuilt. Rows contain file numbers, so renumbering outdates them all."""
        if any(old != new for old, new in kept.items()):
            return list(self._holders)
        gone = [keys for number, keys in enumerate(self._keys) if number not in kept]
        return {key for keys in gone for key in marshal.loads(zlib.decompress(keys))}

    def _replace_files(
        self, identities: list[str], kept: dict[int, int], entries_of: Callable[[int], Mapping[str, Any]]
    ) -> "dict[str, array[int]]":
        """Make `identities` the list of files, and return the holders of each key among the new files."""
        files = {new: (self._keys[old], self._entries[old]) for old, new in kept.items()}
        added: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for number in range(len(identities)):
            if number in files:
                continue
            entries = entries_of(number)
            positions: dict[Any, int] = {}
            for key, entry in entries.items():
                added[key].extend((number, positions.setdefault(entry, len(positions))))
            files[number] = (zlib.compress(marshal.dumps(list(entries)), 1), list(positions))
        self.identities = identities
        self._keys = [files[number][0] for number in range(len(files))]
        self._entries = [files[number][1] for number in range(len(files))]
        return added


def _pairs(numbers: Iterable[int]) -> Iterable[tuple[int, int]]:
    remaining = iter(numbers)
    return zip(remaining, remaining, strict=True)


def _identity(file: Instruction) -> str:
    """Return a text that changes with anything in a file, except the lines on which its triggers are written."""
    triggers = [(key, [value for value, _, _ in given]) for key, given in file.fields.items()]
    text = (file.document.digest, file.document.sections.record[:4])  # a record starts with its checksum
    origin = (file.path, file.library, file.source, file.is_skill, file.fault and file.fault.row())
    return f"{file.name} {digest(triggers, text, origin)}"
