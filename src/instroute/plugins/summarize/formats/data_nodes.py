"""JSON, YAML and TOML are all read into a tree of `Node`s."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import sub
from typing import Any

MAX_TEXT = 200
_MAX_SEARCHED_KEYS = 1000


@dataclass(slots=True)
class Node:
    """A node is one value. `start` and `end` are the offsets of its text, including its key."""

    kind: str  # "object", "array", "string", "number" and so on
    start: int
    end: int
    text: str = ""  # of a scalar, up to MAX_TEXT characters
    key: str | None = None  # None for an array's item
    members: Sequence[Node] = ()
    members_have_lines: bool = True

    @property
    def is_container(self) -> bool:
        return self.kind in ("object", "array")

    @property
    def size(self) -> int:
        return self.end - self.start

    def get(self, key: str) -> Node | None:
        """Return the member with this key, if it is among the first thousand."""
        for member in islice(self.members, _MAX_SEARCHED_KEYS):
            if member.key == key:
                return member
        return None

    def add(self, member: Node) -> None:
        if not isinstance(self.members, list):
            self.members = list(self.members)
        self.members.append(member)


class LazyMembers(Sequence[Node]):
    """Builds each member's node on first use. A file may have millions, of which an outline looks at few.

    `offsets` gives the start and then the end of each member in turn. `build` makes a node from such a pair.
    """

    def __init__(self, offsets: Iterable[int], build: Callable[[int, int], Node]) -> None:
        self._unread_offsets = offsets
        self._build = build
        self._built: dict[int, Node] = {}

    @cached_property
    def _offsets(self) -> array[int]:
        return array("I", self._unread_offsets)  # a tenth of the memory of a list

    @cached_property
    def sizes(self) -> Sequence[int]:
        return array("I", map(sub, self._offsets[1::2], self._offsets[::2]))

    def __len__(self) -> int:
        return len(self._offsets) // 2

    def __iter__(self) -> Iterator[Node]:
        return map(self._member, range(len(self)))

    def __getitem__(self, index: int | slice) -> Any:
        positions = range(len(self))
        if isinstance(index, slice):
            return list(map(self._member, positions[index]))
        return self._member(positions[index])

    def each_once(self) -> Iterator[Node]:
        """Build each member in turn, and keep none."""
        return map(self._build, self._offsets[::2], self._offsets[1::2])

    def _member(self, position: int) -> Node:
        if position not in self._built:
            self._built[position] = self._build(self._offsets[2 * position], self._offsets[2 * position + 1])
        return self._built[position]


def each_member(node: Node) -> Iterable[Node]:
    """Return the members, without keeping those that are lazy."""
    if isinstance(node.members, LazyMembers):
        return node.members.each_once()
    return node.members


def member_sizes(node: Node) -> Sequence[int]:
    """Return the size of each member, without building those that are lazy."""
    if isinstance(node.members, LazyMembers):
        return node.members.sizes
    return [member.size for member in node.members]
