"""Keeps an outline short: clips its labels, limits the number of its parts, and samples the rest."""

import math
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")

_CHARACTERS_PER_PART = 1500
_MIN_PARTS = 16
_MAX_PARTS = 200


def part_budget(text: str) -> int:
    """Return the number of parts that makes a map a few percent of the size of `text`."""
    parts = len(text) // _CHARACTERS_PER_PART
    return min(max(parts, _MIN_PARTS), _MAX_PARTS)


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """Return at most `limit` items at even steps, with the first and the last."""
    if len(items) <= limit:
        return list(items)
    last = len(items) - 1
    steps = max(limit - 1, 1)
    return [items[step * last // steps] for step in range(limit)]


def batches(items: Sequence[Item], limit: int) -> list[Sequence[Item]]:
    """Cut `items` into at most `limit` batches of neighbours."""
    size = max(math.ceil(len(items) / limit), 1)
    return [items[start : start + size] for start in range(0, len(items), size)]


def clip(text: str, limit: int = 80) -> str:
    """Return `text` on one line of at most `limit` characters."""
    reach = limit * 8  # leaves room for indentation, without splitting all of a huge text
    line = " ".join(text[:reach].split())
    if len(line) <= limit and len(text) <= reach:
        return line
    return line[: limit - 1] + "…"
