"""Outlines TOML. `tomllib` gives values and errors but no positions, so it is given one statement at a time."""

import re
import tomllib
from itertools import islice
from typing import NamedTuple

from instroute import Outline
from instroute.plugins.summarize.formats.data_nodes import MAX_TEXT, Node
from instroute.plugins.summarize.formats.data_outline import outline_tree
from instroute.plugins.summarize.formats.line_offsets import Lines, Span, line_end
from instroute.plugins.summarize.formats.parse_stops import MAX_DEPTH, TOO_DEEP, Stop, parsed_lines, with_stop

_MAX_WORDS_AND_MARKS = 400_000  # bounds the time in `tomllib` and the number of nodes
_WORD_OR_MARK = re.compile(r"\w+|\S")
_KINDS = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_KEY_PART_OR_COMMENT = re.compile(rf"({_KEY_PART})|#.*")
_TOO_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_DEPTH}}}")
_STATEMENT_START = re.compile(r"^[^\S\n]*+[^\s#]", re.MULTILINE)
_BASIC_STRING = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
_LITERAL_STRING = r"'{3}(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?"
# Strings and comments are matched only to pass over the brackets and line ends inside them.
_BRACKET_OR_LINE_END = re.compile(rf"{_BASIC_STRING}|{_LITERAL_STRING}|#.*|[\[\]{{}}\n]")
_ERROR_POSITION = re.compile(r" \(at (?:line (?P<line>\d+), column (?P<column>\d+)|end of document)\)")


class _OpenTable(NamedTuple):
    prefix: str  # of the names of the tables inside it, such as "tool."
    node: Node


def outline(text: str) -> Outline:
    root = Node("object", 0, len(text))
    stop = _add_statements(text, root)
    lines = Lines(text)
    return with_stop(outline_tree("TOML", root, lines), lines, stop)


def _add_statements(text: str, root: Node) -> Stop | None:
    """Add each header and assignment to `root`, and return a `Stop` if parsing ended early."""
    parsed = _within_limits(text)
    is_cut = len(parsed) + 1 < len(text)
    tables = [_OpenTable("", root)]  # outermost first, so assignments go into the last
    end = 0
    while found := _STATEMENT_START.search(parsed, end):
        start = found.start()
        end = _statement_end(parsed, start)
        statement = parsed[start : end + 1]  # with its line end, so that an error there gets a column
        values = _decode(statement, start)
        if is_cut and end == len(parsed):
            return _stop_at_cut(values, start, parsed.rfind("\n") + 1)
        if isinstance(values, Stop):
            return values
        if found[0].endswith("["):
            _open_table(tables, statement.lstrip(), start)
        else:
            tables[-1].node.add(_assignment_node(values, Span(start, end)))
        for table in tables:
            table.node.end = end
    if is_cut:
        return Stop(len(parsed) + 1)
    return None


def _within_limits(text: str) -> str:
    parsed = "\n".join(parsed_lines(text))
    excess = next(islice(_WORD_OR_MARK.finditer(parsed), _MAX_WORDS_AND_MARKS, None), None)
    if excess is None:
        return parsed
    return parsed[: excess.start()]


def _statement_end(text: str, start: int) -> int:
    """Return the offset of the first line end that is outside every string and bracket."""
    depth = 0
    for token in _BRACKET_OR_LINE_END.finditer(text, start):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth <= 0:
            return token.start()
    return len(text)


def _decode(statement: str, start: int) -> dict[str, object] | Stop:
    """Return the values of the statement at offset `start`, or where it breaks."""
    if _TOO_DEEP_KEY.search(statement):  # tomllib would take quadratic time
        return Stop(start, TOO_DEEP)
    try:
        return tomllib.loads(statement)
    except RecursionError:
        return Stop(start, TOO_DEEP)
    except ValueError as error:
        return _locate_error(str(error), statement, start)


def _locate_error(message: str, statement: str, start: int) -> Stop:
    problem = _ERROR_POSITION.sub("", message)
    position = _ERROR_POSITION.search(message)
    if position is None or position["line"] is None:
        return Stop(start, problem)
    offset = 0
    for _ in range(int(position["line"]) - 1):
        offset = line_end(statement, offset)
    return Stop(start + offset + int(position["column"]) - 1, problem)


def _stop_at_cut(values: dict[str, object] | Stop, start: int, last_line_start: int) -> Stop:
    """Return the stop for a statement that a size limit cuts. An error that the cut itself causes is not reported."""
    if isinstance(values, Stop):
        breaks_before_the_cut = start < values.offset < last_line_start
        if breaks_before_the_cut or values.problem == TOO_DEEP:
            return values
    return Stop(start)


def _open_table(tables: list[_OpenTable], header: str, start: int) -> None:
    """Start a table. Tables nest as they do in the text, and neighbours under one `[[name]]` form an array."""
    name = ".".join(filter(None, _KEY_PART_OR_COMMENT.findall(header)))
    while not name.startswith(tables[-1].prefix):
        tables.pop()
    parent = tables[-1].node
    table = Node("object", start, start)
    if header.startswith("[["):
        key = f"[[{name}]]"
        if not parent.members or parent.members[-1].key != key:
            parent.add(Node("array", start, start, key=key))
        parent = parent.members[-1]
        tables.append(_OpenTable(f"{name}.", parent))
    else:
        table.key = f"[{name}]"
    parent.add(table)
    tables.append(_OpenTable(f"{name}.", table))


def _assignment_node(values: dict[str, object], span: Span) -> Node:
    key, value = values.popitem()
    while isinstance(value, dict) and len(value) == 1:  # a dotted key
        inner_key, value = value.popitem()
        key += f".{inner_key}"
    return _value_node(key, value, span, depth=0)


def _value_node(key: str | None, value: object, span: Span, depth: int) -> Node:
    """Return the node of a value. Positions inside a statement are unknown, so it gets the statement's span."""
    kind = _KINDS.get(type(value), "date")
    node = Node(kind, span.start, span.end, key=key, members_have_lines=False)
    if depth > MAX_DEPTH:
        return node
    if isinstance(value, dict):
        node.members = [_value_node(name, member, span, depth + 1) for name, member in value.items()]
    elif isinstance(value, list):
        node.members = [_value_node(None, item, span, depth + 1) for item in value]
    else:
        node.text = _scalar_text(value)[:MAX_TEXT]
    return node


def _scalar_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value.bit_length() > 1000:
        return hex(value)  # `str` refuses a very long number
    return str(value)
