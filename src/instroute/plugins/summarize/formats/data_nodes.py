"""JSON, YAML and TOML are all read into a tree of `Node`s."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

_MAX_SEARCHED_KEYS = 1000


@dataclass(slots=True)
class Node:
    """A node is one value. `start` and `end` are the offsets of its text, including its key."""

    kind: str  # "object", "array", "string", "number" and so on
    start: int
    end: int
    text: str = ""  # of a scalar
    key: str | None = None  # None for an array's item
    members: Sequence[Node] = ()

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
    def spans(self) -> tuple[Sequence[int], Sequence[int]]:
        offsets = array("I", self._unread_offsets)  # a tenth of the memory of a list
        return offsets[::2], offsets[1::2]

    def __len__(self) -> int:
        return len(self.spans[0])

    def __getitem__(self, position: Any) -> Any:
        starts, ends = self.spans
        if isinstance(position, slice):
            return [self[inner] for inner in range(len(self))[position]]
        if position not in self._built:
            self._built[position] = self._build(starts[position], ends[position])
        return self._built[position]


def member_spans(node: Node) -> tuple[Sequence[int], Sequence[int]]:
    """Return where the members start and where they end, without building those that are lazy."""
    if isinstance(node.members, LazyMembers):
        return node.members.spans
    return [member.start for member in node.members], [member.end for member in node.members]
