"""Writes a map at any size, from its heading alone to every part with its detail.

Each part gets its own line, except in maps of code, where the parts are run together to save tokens.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from instroute import Part
from instroute.text.display import shortened

TokenCounter = Callable[[str], int]

# Code maps give a length and not a last line, because a read takes a length and it has fewer digits.
_COMPACT_LEGEND = "name:first line+number of lines {nested}"
_COMPACT_WIDTH = 500
_LONGEST_LABEL = 300


class NestedPart(NamedTuple):
    """A part, with its depth in the outline."""

    part: Part
    depth: int


def flatten(parts: list[Part]) -> list[NestedPart]:
    """Return every part, each before its children."""
    flat = []
    stack = [NestedPart(part, 0) for part in reversed(parts)]
    while stack:
        nested = stack.pop()
        flat.append(nested)
        stack += [NestedPart(child, nested.depth + 1) for child in reversed(nested.part.children)]
    return flat


@dataclass(frozen=True)
class GrowingMap:
    """A map grows in steps. Each adds one part's label, shallow parts first, and after that one detail."""

    heading: str
    kind: str
    parts: list[NestedPart]

    @property
    def total_steps(self) -> int:
        return len(self.parts) + len(self._detail_order)

    def show(self, steps: int) -> str:
        """Return the map after so many steps. Its last line says what is left out."""
        label_count = len(self.parts)
        labelled = sorted(self._label_order[:steps])
        detailed = set(self._detail_order[: max(steps - label_count, 0)])
        if self.kind == "code" and labelled and not detailed:
            lines = [f"{self.heading}. {_COMPACT_LEGEND}"]
            lines += _compact_lines([self.parts[index] for index in labelled])
        else:
            lines = [self.heading]
            for index in labelled:
                lines.append(_part_line(self.parts[index], with_detail=index in detailed))

        if steps < label_count:
            lines.append(f"[{label_count - steps:,} of {label_count:,} parts left out]")
        elif steps < self.total_steps:
            lines.append(f"[{self.total_steps - steps:,} details left out]")
        return "\n".join(lines)

    @cached_property
    def _label_order(self) -> list[int]:
        indexes_by_depth: dict[int, list[int]] = {}
        for index, nested in enumerate(self.parts):
            indexes_by_depth.setdefault(nested.depth, []).append(index)
        return [index for indexes in indexes_by_depth.values() for index in _spread_out(indexes)]

    @cached_property
    def _detail_order(self) -> list[int]:
        return [index for index in self._label_order if self.parts[index].part.detail]


def _spread_out(items: list[int]) -> list[int]:
    """Order `items` so that the first few are an even sample: the two ends, and then the middle of each gap."""
    if len(items) <= 2:
        return items
    order = [items[0], items[-1]]
    gaps = deque([(0, len(items) - 1)])
    while gaps:
        low, high = gaps.popleft()
        if high - low > 1:
            middle = (low + high) // 2
            order.append(items[middle])
            gaps += [(low, middle), (middle, high)]
    return order


def line_range(start: int, end: int) -> str:
    if end > start:
        return f"{start}-{end}"
    return str(start)


def _part_line(nested: NestedPart, with_detail: bool) -> str:
    """Return a part on a line of its own, such as ` 12-40 Install: Run make.`"""
    part = nested.part
    indent = " " * nested.depth
    line = indent
    if part.start:
        line += line_range(part.start, part.end) + " "
    line += _label(part)
    if with_detail:
        line += ": " + part.detail.replace("\n", f"\n{indent}  | ")
    return line


def _compact_lines(parts: list[NestedPart]) -> list[str]:
    """Return the parts run together, such as `Stack:3+20 {push:5+4 pop:10+6}`. Overloads share one name."""
    lines = [""]
    previous = None
    next_depths = [nested.depth for nested in parts[1:]] + [0]
    for (part, depth), next_depth in zip(parts, next_depths, strict=True):
        has_children = next_depth > depth
        is_overload = (part.label, depth) == previous and not has_children
        if is_overload:
            lines[-1] += _start_and_length(",", part)
        else:
            if _needs_new_line(lines[-1], depth, has_children):
                lines.append("")
            lines[-1] += _separator(lines[-1]) + _label(part) + _start_and_length(":", part)
        lines[-1] += _braces(next_depth - depth)
        previous = (part.label, depth)
    return lines


def _needs_new_line(line: str, depth: int, has_children: bool) -> bool:
    if not line:
        return False
    if len(line) > _COMPACT_WIDTH:
        return True
    # A top-level part with children gets a line to itself.
    return depth == 0 and (has_children or line.endswith("}"))


def _separator(line: str) -> str:
    if not line or line.endswith("{"):
        return ""
    return " "


def _braces(depth_change: int) -> str:
    if depth_change > 0:
        return " {"
    return "}" * -depth_change


def _start_and_length(prefix: str, part: Part) -> str:
    if not part.start:
        return ""
    length = part.end - part.start + 1
    if length > 1:
        return f"{prefix}{part.start}+{length}"
    return f"{prefix}{part.start}"


def _label(part: Part) -> str:
    return shortened(" ".join(part.label.split()), _LONGEST_LABEL)
