"""Outlines JSON, which may have the comments and trailing commas that tsconfig.json allows, and JSON Lines.

The standard decoder checks the text and says where each value ends. Nodes are built only for what the outline shows.
"""

import json
import re
from array import array
from collections.abc import Iterator
from functools import partial

from instroute import Outline, Part
from instroute.plugins.summarize.formats.data_nodes import LazyMembers, Node
from instroute.plugins.summarize.formats.data_outline import outline_tree
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import (
    MAX_BROKEN_LINES,
    SHOWN_BROKEN_LINES,
    TOO_DEEP,
    Stop,
    with_stop,
)
from instroute.storage.json_comments import blank_comments, blank_trailing_commas
from instroute.text.display import counted

_MAX_LENGTH_WITH_COMMENTS = 2_000_000
_FILLED_LINE = re.compile(r"\S(?:.*\S)?")
# The decoded values are thrown away, so `len` replaces the work of building them. `int` would refuse long numbers.
_DECODER = json.JSONDecoder(object_hook=len, parse_int=len, parse_float=len, strict=False)

_KINDS = {"{": "object", "[": "array", '"': "string", "t": "boolean", "f": "boolean", "n": "null"}
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_KEY = re.compile(rf"({_STRING})\s*+:\s*+")
_MEMBER = re.compile(rf"[\s,]*+((?:{_KEY.pattern})?+)(?=[^\]}}])")  # up to its value
_DANGLING_AT = re.compile(r"(?: starting)? at$")


def outline(text: str) -> Outline:
    plain = text
    root, stop = parse_json(plain)
    is_plain_json = stop is None and _skip_space(text, root.end) == len(text)
    if not is_plain_json and len(text) <= _MAX_LENGTH_WITH_COMMENTS:
        plain = blank_trailing_commas(blank_comments(text))
        root, stop = parse_json(plain)

    lines = Lines(text)
    rest = _skip_space(plain, root.end)
    if stop is None and rest < len(text):
        if text[rest] in "{[" and lines.at(root.start) == lines.at(root.end) < lines.at(rest):
            return _outline_records(text)
        stop = Stop(rest, "more text follows the value")
    return with_stop(outline_tree("JSON", root, lines), lines, stop)


def outline_json_lines(text: str) -> Outline:
    """Outline a file that is named as JSON Lines. Some such files are really one indented JSON value."""
    first_line = text[:100].lstrip().partition("\n")[0]
    if first_line.rstrip() in ("[", "{"):
        return outline(text)
    return _outline_records(text)


def _outline_records(text: str) -> Outline:
    """Outline JSON Lines, which has one record on each line. A broken line is reported and skipped."""
    lines = Lines(text)
    offsets = array("I")
    breaks: list[Part] = []
    stop = None
    for line in _FILLED_LINE.finditer(text):
        if _is_one_value(line[0]):
            offsets.extend(line.span())
        elif len(breaks) < MAX_BROKEN_LINES:
            number = lines.at(line.start())
            breaks.append(Part("breaks: not one JSON value", number, number))
        else:
            stop = Stop(line.start())
            break

    records = Node("array", 0, len(text), members=LazyMembers(offsets, partial(_node, text)))
    tree = outline_tree("JSON Lines", records, lines, "record")
    if breaks:
        tree.title += f", {counted(len(breaks), 'broken line')}"
        tree.parts = breaks[:SHOWN_BROKEN_LINES] + tree.parts
    return with_stop(tree, lines, stop)


def _is_one_value(line: str) -> bool:
    try:
        _, end = _DECODER.raw_decode(line)
    except (ValueError, RecursionError):
        return False
    return end == len(line)


def parse_json(text: str) -> tuple[Node, Stop | None]:
    """Return the first value in `text`. If it is broken, return what precedes the break, and where that is."""
    start = _skip_space(text, 0)
    try:
        _, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        stop = Stop(error.pos, _describe_error(error))
    except RecursionError:
        stop = Stop(start, TOO_DEEP)
    else:
        return _node(text, start, end), None
    if text.startswith(("{", "["), start):
        return _node(text, start, stop.offset), stop
    return Node("array", start, start), stop


def _skip_space(text: str, offset: int) -> int:
    return len(text) - len(text[offset:].lstrip())


def _describe_error(error: json.JSONDecodeError) -> str:
    if error.pos >= len(error.doc):
        return "the file ends too soon"
    message = _DANGLING_AT.sub("", error.msg)
    return message[0].lower() + message[1:]


def _node(text: str, start: int, end: int) -> Node:
    """Return the node of the value between two offsets, after its key if it has one. `end` may be the file's break."""
    key = _KEY.match(text, start, end)
    opening = key.end() if key else start
    node = Node(_KINDS.get(text[opening], "number"), start, end)
    if key:
        node.key = decode_string(key[1])
    if node.is_container:
        node.members = LazyMembers(_member_offsets(text, opening, end), partial(_node, text))
    else:
        node.text = text[opening:end]
    return node


def _member_offsets(text: str, opening: int, end: int) -> Iterator[int]:
    position = opening + 1
    while member := _MEMBER.match(text, position, end):
        try:
            _, position = _DECODER.raw_decode(text, member.end())
        except (ValueError, RecursionError):
            if text[member.end()] not in "{[":
                return
            position = end  # the file breaks in this member, which keeps what it has before the break
        yield member.start(1)
        yield position


def decode_string(literal: str) -> str:
    """Decode a JSON string. An escape for half of a surrogate pair, which cannot be printed, becomes "?"."""
    value: str = _DECODER.decode(literal)
    return value.encode(errors="replace").decode()
