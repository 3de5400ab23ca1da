"""Outlines TOML. `tomllib` gives values and errors but no positions, so it is given one statement at a time."""

import re
import tomllib
from itertools import islice
from typing import NamedTuple

from instroute import Outline
from instroute.plugins.summarize.formats.data_nodes import Node
from instroute.plugins.summarize.formats.data_outline import outline_tree
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import MAX_DEPTH, TOO_DEEP, Stop, parsed_lines, with_stop

_MAX_WORDS_AND_MARKS = 400_000  # bounds the time in `tomllib` and the number of nodes
_WORD_OR_MARK = re.compile(r"\w+|\S")
_KINDS = {"{": "table", "[": "list", '"': "string", "'": "string", "t": "boolean", "f": "boolean"}  # by first mark
_DATE_OR_TIME = re.compile(r"\d+[-:]")
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_KEY_PART_OR_COMMENT = re.compile(rf"({_KEY_PART})|#.*")
_ASSIGNMENT = re.compile(rf"((?:{_KEY_PART}|[ \t.])++)=[ \t]*+([\s\S]+)")
_TOO_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_DEPTH}}}")
_STATEMENT_START = re.compile(r"^[^\S\n]*+[^\s#]", re.MULTILINE)
_BASIC_STRING = r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
_LITERAL_STRING = r"'{3}(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?"
# Strings and comments are matched only to pass over the brackets and line ends inside them.
_BRACKET_OR_LINE_END = re.compile(rf"{_BASIC_STRING}|{_LITERAL_STRING}|#.*|[\[\]{{}}\n]")
_ERROR_POSITION = re.compile(r"\(at line (?P<line>\d+), column (?P<column>\d+)")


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
        statement = parsed[start:end]
        stop = _find_break(statement, start)
        if is_cut and end == len(parsed) and (stop is None or stop.problem != TOO_DEEP):
            return Stop(start)  # the cut itself may be what breaks it
        if stop:
            return stop
        if found[0].endswith("["):
            _open_table(tables, statement.lstrip(), start)
        else:
            tables[-1].node.add(_assignment_node(statement, start))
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


def _find_break(statement: str, start: int) -> Stop | None:
    """Return where the statement at offset `start` breaks, if it does."""
    if _TOO_DEEP_KEY.search(statement):  # tomllib would take quadratic time
        return Stop(start, TOO_DEEP)
    try:
        tomllib.loads(statement + "\n")  # so that an error at its end gets a column
    except RecursionError:
        return Stop(start, TOO_DEEP)
    except ValueError as error:
        if position := _ERROR_POSITION.search(str(error)):
            lines_above = statement.split("\n")[: int(position["line"]) - 1]
            start += sum(len(line) + 1 for line in lines_above) + int(position["column"]) - 1
        return Stop(start, str(error).partition(" (at ")[0])
    return None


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


def _assignment_node(statement: str, start: int) -> Node:
    """Return a node that shows the value as it is written. Positions inside it are unknown, so it has no members."""
    key, value = _ASSIGNMENT.findall(statement)[0]
    kind = _KINDS.get(value[0], "number")
    if _DATE_OR_TIME.match(value):
        kind = "date"
    return Node(kind, start, start + len(statement), value, key.strip())
