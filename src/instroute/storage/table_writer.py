"""Writing the file that `storage.records.Tables` reads."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from instroute.storage.records import dump_checked, key_hash, load_checked

_KEYS_PER_BUCKET = 10
_SIEVE_BYTES_PER_BUCKET = 81


class EncodedMap:
    """A map in its stored form, so that a change encodes only the buckets that it touches. It yields its keys."""

    def __init__(self, buckets: Iterable[bytes] = (), sieve: bytes = b"", keys: Iterable[str] = ()) -> None:
        self.buckets = list(buckets)
        self.sieve = bytearray(sieve)  # a one-hash Bloom filter: a key whose byte is 0 is not in the map
        self._keys = set(keys)

    def update(self, changes: Mapping[str, object]) -> None:
        """Set the values of some keys. None removes a key."""
        self._keys.update(changes)
        self._keys -= {key for key, value in changes.items() if value is None}
        if len(self) > 2 * _KEYS_PER_BUCKET * len(self.buckets):  # the buckets are too full, so start again
            table = {key: value for bucket in self.buckets for key, value in load_checked(bucket).items()}
            changes = {**table, **changes}
            count = len(self) // _KEYS_PER_BUCKET + 1
            self.buckets = [dump_checked({})] * count
            self.sieve = bytearray(count * _SIEVE_BYTES_PER_BUCKET + 1)
        self._write(changes)

    def _write(self, changes: Mapping[str, object]) -> None:
        by_bucket: dict[int, dict[str, object]] = {}
        for key, value in changes.items():
            code = key_hash(key)
            by_bucket.setdefault(code % len(self.buckets), {})[key] = value
            self.sieve[code % len(self.sieve)] = 1
        for number, changed in by_bucket.items():
            bucket = load_checked(self.buckets[number]) | changed
            self.buckets[number] = dump_checked({key: value for key, value in bucket.items() if value is not None})

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def encode_tables(header: Mapping[str, object], tables: Mapping[str, Any]) -> bytes:
    """Return the file for `Tables` to read. An empty table is left out.

    A dict or an `EncodedMap` is looked up by key, and a list by number.
    """
    records: list[bytes] = []
    offsets = {}
    end = 0
    for name, items in _records_by_table(tables):
        bounds = array("I", accumulate(map(len, items), initial=end))
        records += [*items, dump_checked(bounds.tobytes())]
        end = bounds[-1] + len(records[-1])
        offsets[name] = (bounds[-1], end)
    head = dump_checked((header, offsets))
    return b"".join([len(head).to_bytes(4), head, *records])


def _records_by_table(tables: Mapping[str, Any]) -> Iterator[tuple[str, list[bytes]]]:
    for name, table in tables.items():
        if not table:
            continue
        if isinstance(table, list):
            yield name, list(map(_record, table))
            continue
        encoded = table
        if isinstance(table, dict):
            encoded = EncodedMap()
            encoded.update(table)
        yield name, encoded.buckets
        yield f"{name} sieve", [dump_checked(encoded.sieve)]


def _record(item: object) -> bytes:
    """An item that is bytes must be a checksummed record already."""
    if isinstance(item, bytes):
        return item
    return dump_checked(item)
