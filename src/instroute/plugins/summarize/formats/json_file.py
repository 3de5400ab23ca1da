"""Outlines JSON, which may have the comments and trailing commas that tsconfig.json allows, and JSON Lines.

The standard decoder checks the text and says where each value ends. Nodes are built only for what the outline shows.
"""

import json
import re
from array import array
from collections.abc import Iterator

from instroute import Outline, Part
from instroute.plugins.summarize.formats.data_nodes import MAX_TEXT, LazyMembers, Node
from instroute.plugins.summarize.formats.data_outline import outline_tree
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import (
    MAX_BROKEN_LINES,
    MAX_DEPTH,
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
_STRING_OR_BRACKET = re.compile(rf"{_STRING}?|[\[\]{{}}]")
_BEFORE_A_MEMBER = re.compile(r"[\s,]*+(?=[^\]}])")
_NOT_SPACE = re.compile(r"\S")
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
        if _is_json_lines(lines, root, rest):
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

    records = Node("array", 0, len(text), members=LazyMembers(offsets, _JsonReader(text).node))
    tree = outline_tree("JSON Lines", records, lines, "record")
    if breaks:
        tree.title += f", {counted(len(breaks), 'broken line')}"
        tree.parts = breaks[:SHOWN_BROKEN_LINES] + tree.parts
    return with_stop(tree, lines, stop)


def _is_json_lines(lines: Lines, first_value: Node, rest: int) -> bool:
    """Return whether the first value is on one line, and an object or array opens at `rest` on a later line."""
    if lines.text[rest] not in "{[":
        return False
    return lines.at(first_value.start) == lines.at(first_value.end) < lines.at(rest)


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
        stop = Stop(len(text), TOO_DEEP)
    else:
        return _JsonReader(text).node(start, end), None
    return _parse_until(text, start, stop)


def _skip_space(text: str, offset: int) -> int:
    found = _NOT_SPACE.search(text, offset)
    if found is None:
        return len(text)
    return found.start()


def _describe_error(error: json.JSONDecodeError) -> str:
    if error.pos >= len(error.doc):
        return "the file ends too soon"
    message = _DANGLING_AT.sub("", error.msg)
    return message[0].lower() + message[1:]


def _parse_until(text: str, start: int, stop: Stop) -> tuple[Node, Stop | None]:
    unclosed = _unclosed_brackets(text, stop.offset)
    if not unclosed:
        return Node("array", start, start), stop
    if len(unclosed) > MAX_DEPTH:
        stop = Stop(unclosed.pop(), TOO_DEEP)
    reader = _JsonReader(text, dict.fromkeys(unclosed, stop.offset))
    return reader.node(start, stop.offset), stop


def _unclosed_brackets(text: str, end: int) -> list[int]:
    """Return the offsets of the brackets that are open at `end`, or at the first that nests too deep."""
    offsets = []
    for token in _STRING_OR_BRACKET.finditer(text, 0, end):
        if token[0] in ("[", "{"):
            offsets.append(token.start())
            if len(offsets) > MAX_DEPTH:
                break
        elif token[0] in ("]", "}"):
            offsets.pop()
    return offsets


class _JsonReader:
    """Builds nodes for text that the decoder has accepted.

    In a broken file, `cut_short` maps the start of each object or array that is never closed to the break's offset.
    """

    def __init__(self, text: str, cut_short: dict[int, int] | None = None) -> None:
        self._text = text
        self._cut_short = cut_short or {}

    def node(self, start: int, end: int) -> Node:
        """Return the node of the value between two offsets."""
        node = Node(_KINDS.get(self._text[start], "number"), start, end)
        if node.kind == "object":
            node.members = LazyMembers(self._member_offsets(start, end), self._field)
        elif node.kind == "array":
            node.members = LazyMembers(self._member_offsets(start, end), self.node)
        else:
            node.text = self._text[start : min(end, start + MAX_TEXT)]
        return node

    def _member_offsets(self, opening: int, end: int) -> Iterator[int]:
        has_keys = self._text[opening] == "{"
        member_end = opening + 1
        while gap := _BEFORE_A_MEMBER.match(self._text, member_end, end):
            start = gap.end()
            try:
                value_start = self._match_key(start).end() if has_keys else start
                member_end = self._value_end(value_start)
            except (ValueError, RecursionError):
                return  # the file breaks in this member
            if member_end > end:
                return  # this member lies past the break
            yield start
            yield member_end

    def _match_key(self, start: int) -> re.Match[str]:
        key = _KEY.match(self._text, start)
        if key is None:
            raise ValueError("expected a key and a colon")
        return key

    def _value_end(self, start: int) -> int:
        if start in self._cut_short:
            return self._cut_short[start]
        _, end = _DECODER.raw_decode(self._text, start)
        return end

    def _field(self, start: int, end: int) -> Node:
        key = self._match_key(start)
        node = self.node(key.end(), end)
        node.start = start
        node.key = decode_string(key[1])
        return node


def decode_string(literal: str) -> str:
    """Decode a JSON string. An escape for half of a surrogate pair, which cannot be printed, becomes "?"."""
    value: str = _DECODER.decode(literal)
    return value.encode(errors="replace").decode()
