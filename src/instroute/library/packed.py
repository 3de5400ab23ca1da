"""The bulky parts of a parsed file, which stay encoded until they are read. Most compilations read few."""

import marshal
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import Any, NamedTuple, Self

from instroute.library import Section
from instroute.storage.records import dump_checked, load_checked


class Sections(NamedTuple):
    record: bytes  # as the index stores them
    tokens: int
    characters: int

    @classmethod
    def of(cls, sections: list[Section]) -> Self:
        record = dump_checked([section.to_row() for section in sections])
        return cls(record, sum(one.tokens for one in sections), sum(len(one.text) for one in sections))

    @property
    def checksum(self) -> bytes:
        return self.record[:4]

    def rows(self) -> list[tuple[Any, ...]]:
        """Return each as a stored `index.Section`."""
        rows: list[tuple[Any, ...]] = load_checked(self.record)
        return rows


class PackedCounts(Mapping[str, int]):
    """Counts by term, from the bytes that `pack_counts` returns."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def _counts(self) -> dict[str, int]:
        counts: dict[str, int] = marshal.loads(self._packed)
        return counts

    def __getitem__(self, term: str) -> int:
        return self._counts[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    # Mapping's own would call __getitem__ for each term.
    def items(self) -> ItemsView[str, int]:
        return self._counts.items()

    def values(self) -> ValuesView[int]:
        return self._counts.values()


def pack_counts(counts: Mapping[str, int]) -> bytes:
    return marshal.dumps(dict(counts))
