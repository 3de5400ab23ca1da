"""Checksummed records, and files of look-up tables made of them. The hook reads both on every prompt."""

from __future__ import annotations

import io
import marshal
import sys
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any, BinaryIO


_MANY_KEYS = 100
_MAX_HEADER = 64 << 20


class Damaged(Exception):
    """The bytes are not the record that was written."""


def dump_checked(value: Any) -> bytes:
    """Return `value`, which must be plain values, as bytes that start with their checksum."""
    body = marshal.dumps(value)
    return zlib.crc32(body).to_bytes(4) + body


def load_checked(record: bytes) -> Any:
    """Return the value that `dump_checked` wrote. Raises Damaged."""
    body = memoryview(record)[4:]
    if not body or zlib.crc32(body).to_bytes(4) != record[:4]:
        raise Damaged
    return marshal.loads(body)


def digest(*parts: object) -> str:
    """Return a short hash of `parts`. It tells texts apart, but is not cryptographic."""
    data = repr(parts).encode()
    forwards = zlib.crc32(data)
    backwards = zlib.crc32(data[::-1])
    return f"{forwards:08x}{backwards:08x}"


def key_hash(key: str) -> int:
    return zlib.crc32(key.encode("utf-8", "replace"))


def open_unheld(path: str) -> BinaryIO:
    """Open a file without keeping others from replacing it. On Windows, that takes reading it whole."""
    if sys.platform == "win32":
        with open(path, "rb") as stream:
            return io.BytesIO(stream.read())
    return open(path, "rb", buffering=0)


class Tables:
    """Reads a file that `table_writer.encode_tables` wrote, loading only the records that are asked for.

    The file has the header's length, the header, and for each table its records and then their offsets.
    A list has a record for each item, and a map one for each bucket of keys. Any method may raise `Damaged`.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        length = int.from_bytes(stream.read(4))
        if length > _MAX_HEADER:
            raise Damaged
        self.header: dict[str, Any]
        self.header, self._offsets = load_checked(stream.read(length))
        self.names = self._offsets.keys()
        self._start = 4 + length
        self._bounds: dict[str, memoryview] = {}
        self._loaded: dict[tuple[str, int], Any] = {}

    def _read(self, start: int, end: int) -> Any:
        self._stream.seek(self._start + start)
        return load_checked(self._stream.read(end - start))

    def _bounds_of(self, table: str) -> memoryview:
        if table not in self._bounds:
            self._bounds[table] = memoryview(self._read(*self._offsets[table])).cast("I")
        return self._bounds[table]

    def length(self, table: str) -> int:
        """Return the number of items in a list, which is 0 for one that is not stored."""
        if table not in self._offsets:
            return 0
        return len(self._bounds_of(table)) - 1

    def item(self, table: str, number: int) -> Any:
        """Return one item of a list."""
        place = (table, number)
        if place not in self._loaded:
            self._loaded[place] = self._read(*self._bounds_of(table)[number : number + 2])
        return self._loaded[place]

    def whole(self, table: str) -> Any:
        """Return a table that is stored as a single item, or [] if it is not stored."""
        if table not in self._offsets:
            return []
        return self.item(table, 0)

    def add_item(self, table: str, number: int, item: object) -> None:
        """Add `item` past the end of a list, in memory only."""
        self._loaded[table, number] = item

    def get(self, table: str, key: str) -> Any:
        """Return the value of `key` in a map, or None."""
        return self.get_all(table, [key]).get(key)

    def get_all(self, table: str, keys: Collection[str]) -> dict[str, Any]:
        """Return the values of those `keys` that a map has."""
        bucket_count = self.length(table)
        if not bucket_count:
            return {}
        if len(keys) > max(_MANY_KEYS, bucket_count // 8):  # the sieve spares a long prompt from loading every bucket
            sieve = self.whole(f"{table} sieve")
            keys = [key for key in keys if sieve[key_hash(key) % len(sieve)]]
        found = {}
        for key in keys:
            bucket = self.item(table, key_hash(key) % bucket_count)
            if key in bucket:
                found[key] = bucket[key]
        return found

    def close(self) -> None:
        self._stream.close()
