"""JSON, also with the comments and trailing commas that tsconfig.json allows."""

from instroute import Outline
from instroute.plugins.summarize.formats import json_lines
from instroute.plugins.summarize.formats.json_nodes import parse_json, skip_space
from instroute.plugins.summarize.formats.lines import Lines
from instroute.plugins.summarize.formats.nodes import Node
from instroute.plugins.summarize.formats.stops import Stop, with_stop
from instroute.plugins.summarize.formats.tree import outline_tree
from instroute.storage.json_comments import blank_comments, blank_trailing_commas

_MAX_LENGTH_WITH_COMMENTS = 2_000_000


def outline(text: str) -> Outline:
    plain = text
    root, stop = parse_json(plain)
    is_plain_json = stop is None and skip_space(text, root.end) == len(text)
    if not is_plain_json and len(text) <= _MAX_LENGTH_WITH_COMMENTS:
        plain = blank_trailing_commas(blank_comments(text))
        root, stop = parse_json(plain)

    lines = Lines(text)
    rest = skip_space(plain, root.end)
    if stop is None and rest < len(text):
        if _is_json_lines(lines, root, rest):
            return json_lines.outline(text)
        stop = Stop(rest, "more text follows the value")
    return with_stop(outline_tree("JSON", root, lines), lines, stop)


def _is_json_lines(lines: Lines, first_value: Node, rest: int) -> bool:
    """Return whether the first value is on one line, and an object or array opens at `rest` on a later line."""
    if lines.text[rest] not in "{[":
        return False
    return lines.at(first_value.start) == lines.at(first_value.end) < lines.at(rest)
