"""Completes the outline of a file that was parsed only in part, because it is broken or too large."""

import re
from dataclasses import replace
from typing import NamedTuple

from instroute import Outline, Part
from instroute.plugins.summarize.formats.folding import clip, part_budget
from instroute.plugins.summarize.formats.line_offsets import Lines, chunks, line_end

MAX_DEPTH = 100
TOO_DEEP = f"nests over {MAX_DEPTH} deep"
MAX_BROKEN_LINES = 1000  # JSON Lines and CSV continue after a broken line, up to this many
SHOWN_BROKEN_LINES = 5

_MAX_PARSED_CHARACTERS = 1_500_000
_MAX_PARSED_LINES = 50_000
_MIN_LANDMARK_STEP = 400
_MAX_LANDMARK_SEARCH = 8000
_WORD = re.compile(r"\w")


class Stop(NamedTuple):
    """Where parsing ended early. Without a `problem`, the file is only too large to parse in full."""

    offset: int
    problem: str = ""


def parsed_lines(text: str) -> list[str]:
    """Return the first lines of `text`, up to the size limits for Markdown and TOML."""
    lines = text[:_MAX_PARSED_CHARACTERS].split("\n", _MAX_PARSED_LINES)
    return lines[:_MAX_PARSED_LINES]


def with_stop(outline: Outline, lines: Lines, stop: Stop | None) -> Outline:
    """Return `outline` with where and why parsing stopped, and with landmarks in the rest of the file."""
    if stop is None:
        return outline
    line = min(lines.at(stop.offset), lines.last)
    line_start = lines.text.rfind("\n", 0, stop.offset) + 1
    parts = list(outline.parts)
    if stop.problem:
        title = f"{outline.title}, breaks at line {line}"
        parts.insert(0, _describe_break(lines.text, stop, line, line_start))
    else:
        percent = 100 * stop.offset // len(lines.text)
        title = f"{outline.title} in the first {percent}%, too large to parse further"
    if line < lines.last:
        landmarks = _landmarks(lines, line_start)
        parts.append(Part("not parsed", line, lines.last, landmarks))
    return replace(outline, title=title, parts=parts)


def _describe_break(text: str, stop: Stop, line: int, line_start: int) -> Part:
    column = stop.offset - line_start + 1
    excerpt_start = max(line_start, stop.offset - 40)
    excerpt_end = min(line_end(text, stop.offset), stop.offset + 40)
    label = f"breaks at column {column}: {clip(stop.problem, 120)}"
    return Part(label, line, line, detail=clip(text[excerpt_start:excerpt_end]))


def _landmarks(lines: Lines, start: int) -> list[Part]:
    """Divide the text from `start` on into even parts, each labelled with one of its least indented lines."""
    text = lines.text
    step = max((len(text) - start) * 4 // part_budget(text), _MIN_LANDMARK_STEP)
    parts = []
    for begin, end in chunks(text, step, start):
        nearby = text[begin : min(end, begin + _MAX_LANDMARK_SEARCH)].split("\n")
        landmark = min(filter(_WORD.search, nearby), key=lambda line: len(line) - len(line.lstrip()), default="")
        parts.append(Part(f"has {clip(landmark, 60)}", *lines.between(begin, end)))
    return parts
