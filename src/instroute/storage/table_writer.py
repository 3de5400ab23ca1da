"""Writing the file that `storage.records.Tables` reads."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from instroute.storage.records import dump_checked, key_hash, load_checked

_KEYS_PER_BUCKET = 10
_SIEVE_BYTES_PER_BUCKET = 81


class Encoded(NamedTuple):
    """A list item that is already a checksummed record, and is stored as it is."""

    record: bytes


class EncodedMap(Mapping[str, Any]):
    """A map in its stored form, so that a change encodes only the buckets that it touches. No value is None."""

    def __init__(self, buckets: list[bytes], sieve: bytes, keys: Iterable[str]) -> None:
        self.buckets = buckets
        self.sieve = sieve  # a one-hash Bloom filter: a key whose byte is 0 is not in the map
        self._keys = dict.fromkeys(keys)

    @classmethod
    def of(cls, table: Mapping[str, object]) -> Self:
        if isinstance(table, cls):
            return table
        count = len(table) // _KEYS_PER_BUCKET + 1
        empty = cls([dump_checked({})] * count, bytes(count * _SIEVE_BYTES_PER_BUCKET + 1), ())
        return empty._changed(table)

    def updated(self, changes: Mapping[str, object]) -> Self:
        """Return a copy with `changes`, in which None removes a key."""
        if len(self) + len(changes) <= 2 * _KEYS_PER_BUCKET * len(self.buckets):
            return self._changed(changes)
        table = {}
        for bucket in self.buckets:
            table.update(load_checked(bucket))
        table.update(changes)
        return self.of({key: value for key, value in table.items() if value is not None})

    def _changed(self, changes: Mapping[str, object]) -> Self:
        buckets = self.buckets.copy()
        sieve = bytearray(self.sieve)
        keys = self._keys.copy()
        by_bucket: dict[int, dict[str, object]] = {}
        for key, value in changes.items():
            code = key_hash(key)
            by_bucket.setdefault(code % len(buckets), {})[key] = value
            sieve[code % len(sieve)] = 1
            keys[key] = None
            if value is None:
                del keys[key]
        for number, changed in by_bucket.items():
            bucket = load_checked(buckets[number]) | changed
            buckets[number] = dump_checked({key: value for key, value in bucket.items() if value is not None})
        return type(self)(buckets, bytes(sieve), keys)

    def __getitem__(self, key: str) -> Any:
        return load_checked(self.buckets[key_hash(key) % len(self.buckets)])[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def encode_tables(
    header: Mapping[str, object],
    maps: Mapping[str, Mapping[str, object]],
    lists: Mapping[str, Iterable[object]],
) -> bytes:
    """Return the file for `Tables` to read. `maps` are looked up by key, and `lists` by number."""
    tables = {name: list(map(_record, values)) for name, values in lists.items()}
    for name, table in maps.items():
        encoded = EncodedMap.of(table)
        tables[name] = encoded.buckets
        tables[f"{name} sieve"] = [dump_checked(encoded.sieve)]

    records = []
    offsets = {}
    end = 0
    for name, items in tables.items():
        bounds = array("I", [end])
        for record in items:
            records.append(record)
            end += len(record)
            bounds.append(end)
        records.append(dump_checked(bounds.tobytes()))
        offsets[name] = (end, end + len(records[-1]))
        end += len(records[-1])
    head = dump_checked((header, offsets))
    return b"".join([len(head).to_bytes(4), head, *records])


def _record(value: object) -> bytes:
    if isinstance(value, Encoded):
        return value.record
    return dump_checked(value)
