"""Divides a file into the units that a query returns whole: records, rows, log entries, functions and sections.

What lies between them, and text without any structure, is divided into runs of paragraphs.
"""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

from instroute import Outline, Part

MAX_NESTING = 20  # a unit at this depth is not divided further

_BLOCK = 1000  # characters
_LOOSE_BLOCK = 500
_LONGEST_OPENING = 6000
_LONGEST_GROUP = 2000
_BLOCK_ENDS = ("\n\n", "\n", ". ", ";", ",", " ")  # the best first
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_COMMENT = re.compile(r"[ \t]*+(?:#|//|/?\*)")
_LOG_ENTRY = r"(?m)\n*+.+(?:\n(?:[ \t]|Traceback |Caused by|(?=[a-zA-Z])[\w.$]*(?:Error|Exception)(?::|$)).*)*+|\n+"


class Unit(NamedTuple):
    """A stretch of a file, by its offsets. `end` is not included."""

    start: int
    end: int
    path: tuple[str, ...] = ()  # the names of what it is inside
    name: str = ""
    context: str = ""  # other text that says what it is about, such as the header of a row
    is_record: bool = False  # it is one of many alike, so a neighbour could be taken for it
    header: "Unit | None" = None  # shown above it


@dataclass
class Run:
    """Many units in a row, such as the rows of a table. One is only made a `Unit` if it is ranked."""

    model: Unit  # what they have in common
    bounds: Sequence[int]  # where the first starts, and where each ends
    name_at: Callable[[int], str] = lambda position: ""

    @staticmethod
    def of(unit: "Unit | Run") -> "Run":
        if isinstance(unit, Run):
            return unit
        return Run(unit, [unit.start, unit.end], lambda position: unit.name)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def unit_at(self, position: int) -> Unit:
        return self.model._replace(start=self.bounds[position], end=self.bounds[position + 1])


@dataclass
class DividedOutline(Outline):
    """The outline of a format whose parts are only samples and ranges, and which therefore gives its own units."""

    units: Callable[[], Iterable[Unit | Run]]


def units_of(outline: Outline, text: str) -> Iterable[Unit | Run]:
    """Return the units of `text` in their order."""
    if isinstance(outline, DividedOutline):
        return outline.units()
    if outline.kind == "log":
        return [Run(Unit(0, 0), bounds_of(_LOG_ENTRY, text))]
    whole_file = Part("", 1, text.count("\n") + 1, outline.parts)
    return _units_of_parts(text, whole_file, outline.kind == "prose")


def bounds_of(pattern: str, text: str) -> Sequence[int]:
    """Return the bounds of a run, whose units each match `pattern`."""
    return array("I", chain([0], map(re.Match.end, re.finditer(pattern, text))))


def _units_of_parts(text: str, whole_file: Part, is_prose: bool) -> Iterator[Unit]:
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def divide(part: Part, unit: Unit) -> Iterator[Unit]:
        position = unit.start
        starts = Counter(child.start for child in part.children)
        for child in sorted(part.children, key=lambda child: child.start):
            last_line = min(child.end, whole_file.end)
            if not 0 < child.start <= last_line or starts[child.start] > 1:  # lines cannot divide minified code
                continue
            start = max(line_starts[child.start - 1], position)
            if not is_prose:
                start = start_of_comments(text, start, position)
            yield from _between_parts(text, unit._replace(start=position, end=start))
            inner = Unit(start, line_starts[last_line] - 1, (*unit.path, unit.name), child.label)
            is_divided = _is_mostly_children(child)
            if is_prose:  # a heading with no text of its own, such as a release, needs its subsections
                is_divided = bool(child.children) and (bool(child.detail) or inner.end - start > _LONGEST_GROUP)
            if is_divided and len(inner.path) < MAX_NESTING:
                yield from divide(child, inner)
            elif inner.start < inner.end:
                yield inner
            position = max(position, inner.end)
        yield from _between_parts(text, unit._replace(start=position))

    return divide(whole_file, Unit(0, len(text)))


def _between_parts(text: str, unit: Unit) -> Iterator[Unit]:
    """Keep the opening of a section or a class together. What is outside them all, such as constants, is cut up."""
    if unit.name:
        return blocks(text, unit, _LONGEST_OPENING)
    return blocks(text, unit, _LOOSE_BLOCK)


def _is_mostly_children(part: Part) -> bool:
    """Tell a class, which is divided into its methods, from a function with a small one inside."""
    lines_of_children = sum(child.end - child.start + 1 for child in part.children)
    return lines_of_children > (part.end - part.start + 1) / 2


def start_of_comments(text: str, start: int, earliest: int) -> int:
    """Return where the comments right above the line at `start` begin, or else `start`."""
    while start > earliest and text[start - 1] == "\n":
        above = text.rfind("\n", 0, start - 1) + 1
        if above < earliest or not _COMMENT.match(text, above):
            break
        start = above
    return start


def blocks(text: str, unit: Unit, size: int = _BLOCK) -> Iterator[Unit]:
    """Cut a unit into pieces of at most `size` characters, between paragraphs if possible. Each has a word."""
    start = unit.start
    while start < unit.end:
        end = _block_end(text, start, unit.end, size)
        if _LETTER_OR_DIGIT.search(text, start, end):
            yield unit._replace(start=start, end=end)
        start = end


def _block_end(text: str, start: int, end: int, size: int) -> int:
    if end - start <= size:
        return end
    for mark in _BLOCK_ENDS:
        found = text.rfind(mark, start + size // 8, start + size)
        if found >= 0:
            return found + len(mark)
    return start + size
