"""Divides the tree of a JSON, YAML or TOML file into the units that a query returns."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import sub

from instroute.plugins.summarize.formats.data_nodes import Node, member_spans
from instroute.plugins.summarize.formats.folding import spread
from instroute.plugins.summarize.units import MAX_NESTING, Run, Unit, blocks, start_of_comments

_LONGEST_RECORD = 12_000  # characters; a longer one is divided into its members
_LONGEST_GROUP = 1500  # the same for any other object or array
_FEWEST_IN_A_TABLE = 20  # so many objects under keys are records, and not groups of settings
_MAX_MEMBERS = 200_000  # more are too small to be records
_NAME = re.compile(r"""\b(?:name|title|id)"?[ ]*[:=][ ]*["']?([^"'\n,{}]{1,80})""")
_NAME_REACH = 300
_INDENT = re.compile(r"\n[ \t-]*+\Z")
_REST_OF_LINE = re.compile(r"[ \t,]*+(?:(?:#|//).*)?")


def tree_units(text: str, node: Node, unit: Unit) -> Iterator[Unit | Run]:
    """Yield the objects and arrays in `node`, whose text is `unit`, and the plain values between them."""
    position = unit.start
    path = (*unit.path, unit.name)
    has_records = _has_records(node)
    between = Unit(0, 0, unit.path, unit.name)
    if has_records:
        between = Unit(0, 0, path)  # the name is that of the records, and not of the bracket before them
    for first, ends in _stretches(text, node, has_records):
        member = node.members[first]
        start = _start_with_comments(text, member, position)
        yield from blocks(text, between._replace(start=position, end=start))
        position = max(ends[-1], start)
        inner = Unit(start, position, path, _name_of(text, member))
        if has_records and member.size <= _LONGEST_RECORD:
            yield _records(text, node, first, [start, *ends], path)
        elif len(path) >= MAX_NESTING or (member.size <= _LONGEST_GROUP and not _has_records(member)):
            yield inner
        else:
            yield from tree_units(text, member, inner)
    yield from blocks(text, between._replace(start=position, end=unit.end))


def _stretches(text: str, node: Node, has_records: bool) -> Iterator[tuple[int, list[int]]]:
    """Yield each run of records, and each other object or array: its first member, and where each member ends."""
    if len(node.members) > _MAX_MEMBERS:
        return
    starts, ends = member_spans(node)
    line_ends = [rest.end() for end in ends if (rest := _REST_OF_LINE.match(text, end))]
    is_record = [has_records and size <= _LONGEST_RECORD for size in map(sub, ends, starts)]
    for are_records, group in groupby(range(len(ends)), is_record.__getitem__):
        positions = list(group)
        if are_records:
            yield positions[0], line_ends[positions[0] : positions[-1] + 1]
        else:
            yield from ((at, [line_ends[at]]) for at in positions if node.members[at].is_container)


def _records(text: str, node: Node, first: int, bounds: list[int], path: tuple[str, ...]) -> Run:
    return Run(Unit(0, 0, path, is_record=True), bounds, lambda at: _name_of(text, node.members[first + at]))


def _has_records(node: Node) -> bool:
    if node.kind == "object" and len(node.members) < _FEWEST_IN_A_TABLE:
        return False
    return len(node.members) > 1 and all(member.is_container for member in spread(node.members, _FEWEST_IN_A_TABLE))


def _name_of(text: str, node: Node) -> str:
    if node.key is not None:
        return node.key[:_NAME_REACH]
    found = _NAME.search(text, node.start, min(node.end, node.start + _NAME_REACH))
    if found is None:
        return ""
    return found[1]


def _start_with_comments(text: str, node: Node, earliest: int) -> int:
    start = max(node.start, earliest)
    if indent := _INDENT.search(text, max(earliest, start - 200), start):
        start = indent.start() + 1
    return start_of_comments(text, start, earliest)
