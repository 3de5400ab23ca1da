"""Divides a table, or the tree of a JSON, YAML or TOML file, into the units that a query returns."""

import re
from collections.abc import Iterator

from instroute.plugins.summarize.formats.csv_rows import TableLayout
from instroute.plugins.summarize.formats.data_nodes import Node, each_member
from instroute.plugins.summarize.formats.folding import clip, spread
from instroute.plugins.summarize.units import MAX_NESTING, Unit, blocks, start_of_comments

_LONGEST_RECORD = 12_000  # characters; a longer one is divided into its members
_LONGEST_GROUP = 1500  # the same for any other object or array
_FEWEST_IN_A_TABLE = 20  # so many objects under keys are records, and not groups of settings
_MAX_MEMBERS = 200_000  # more are too small to be records
_NAME = re.compile(r"""\b(?:name|title|id)"?[ ]*[:=][ ]*["']?([^"'\n,{}]{1,80})""")
_NAME_REACH = 300
_INDENT = re.compile(r"\n[ \t-]*+\Z")
_REST_OF_LINE = re.compile(r"[ \t,]*+(?:(?:#|//).*)?$", re.MULTILINE)


def row_units(text: str, layout: TableLayout) -> Iterator[Unit]:
    """Yield the rows of a table, each with its header. A quoted cell may span lines."""
    delimiter = re.escape(layout.dialect.delimiter)
    quoted = rf'(?:(?<![^\n{delimiter}]) *+"(?:[^"]++|"")*+"(?![^\r\n{delimiter}]))'
    pattern = r".*\n?"
    if layout.dialect.has_quotes:
        pattern = rf'[^"\n]*+(?:\n|\Z)|(?:{quoted}|[^\n{delimiter}]++|{delimiter})*+\n?'
    header = None
    names = ""
    first_record = layout.rows_above + layout.has_header
    for position, row in enumerate(re.finditer(pattern, text)):
        unit = Unit(row.start(), row.end() - row[0].endswith("\n"), (), "", names, position >= first_record, header)
        if layout.has_header and position == layout.rows_above:
            names = row[0]
            header = unit
            unit = unit._replace(header=header)
        if row[0].strip():
            yield unit


def tree_units(text: str, root: Node) -> Iterator[Unit]:
    return _divide(text, root, Unit(0, len(text)))


def _divide(text: str, node: Node, unit: Unit) -> Iterator[Unit]:
    """Yield the objects and arrays in `node`, and the plain values between them."""
    position = unit.start
    path = (*unit.path, unit.name)
    has_records = _has_records(node)
    between = Unit(0, 0, unit.path, unit.name)
    if has_records:
        between = Unit(0, 0, path)  # the name is that of the records, and not of the bracket before them
    for member in _containers_in(node):
        start, end = _with_comments(text, member, position)
        yield from blocks(text, between._replace(start=position, end=start))
        inner = Unit(start, end, path, _name_of(text, member), is_record=has_records)
        if len(path) >= MAX_NESTING or _stays_whole(member, has_records):
            yield inner
        else:
            yield from _divide(text, member, inner)
        position = end
    yield from blocks(text, between._replace(start=position, end=unit.end))


def _containers_in(node: Node) -> Iterator[Node]:
    if node.members_have_lines and len(node.members) <= _MAX_MEMBERS:
        yield from (member for member in each_member(node) if member.is_container)


def _has_records(node: Node) -> bool:
    if node.kind == "object" and len(node.members) < _FEWEST_IN_A_TABLE:
        return False
    return len(node.members) > 1 and all(member.is_container for member in spread(node.members, _FEWEST_IN_A_TABLE))


def _stays_whole(node: Node, is_record: bool) -> bool:
    if is_record and node.kind == "object":
        return node.size <= _LONGEST_RECORD
    return node.size <= _LONGEST_GROUP and (is_record or not _has_records(node))


def _name_of(text: str, node: Node) -> str:
    if node.key is not None:
        return clip(node.key)
    found = _NAME.search(text, node.start, min(node.end, node.start + _NAME_REACH))
    if found is None:
        return ""
    return found[1]


def _with_comments(text: str, node: Node, earliest: int) -> tuple[int, int]:
    """Return the offsets of a node, with the comments above and after it if it has its lines to itself."""
    start = max(node.start, earliest)
    end = max(node.end, start)
    if indent := _INDENT.search(text, max(earliest, start - 200), start):
        start = indent.start() + 1
    if rest := _REST_OF_LINE.match(text, end):
        end = rest.end()
    return start_of_comments(text, start, earliest), end
