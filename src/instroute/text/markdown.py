"""Finding the sections, code spans and comments of Markdown text whose lines end in "\\n"."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# The groups are the backticks and the code. The limit on backticks keeps a search linear in the text's length.
CODE_SPAN = re.compile(r"(?<!`)(`{1,6}+)(?!`)((?s:.+?))(?<!`)\1(?!`)")
_CODE_SPAN_OR_COMMENT = re.compile(rf"{CODE_SPAN.pattern}|(?P<comment><!--.*?-->)", re.DOTALL)


class Section(NamedTuple):
    """A heading and the text up to the next one. The text before the first heading has level 0."""

    level: int
    title: str
    parents: tuple[str, ...]
    start: int  # lines count from 0, and `end` is not included
    body_start: int
    end: int


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("inline")


def blocks(text: str) -> list[Token]:
    """Return markdown-it's block tokens. Inline markup is left unparsed."""
    return _parser().parse(text)


def sections(text: str) -> list[Section]:
    """Split `text` at each heading that is not inside a list or a quotation."""
    line_count = text.removesuffix("\n").count("\n") + 1
    found = [Section(0, "", (), 0, 0, line_count)]
    parents: list[Section] = []
    for token, inline in pairwise(blocks(text)):
        if token.type != "heading_open" or token.level != 0 or not token.map:
            continue
        level = int(token.tag.removeprefix("h"))
        start, body_start = token.map
        parents = [parent for parent in parents if parent.level < level]
        titles = tuple(parent.title for parent in parents)
        section = Section(level, " ".join(inline.content.split()), titles, start, body_start, line_count)
        previous = found.pop()
        if start > 0:
            found.append(previous._replace(end=start))
        found.append(section)
        parents.append(section)
    return found


def code_spans(text: str) -> list[str]:
    """Return the code between each two equal runs of backticks."""
    return [code for _, code in CODE_SPAN.findall(text)]


def replace_code_spans(text: str, placeholder: str) -> str:
    """Return `text` with `placeholder` in the place of each code span and its backticks."""
    return CODE_SPAN.sub(lambda span: placeholder, text)


def without_comments(text: str) -> str:
    """Return `text` without its HTML comments. A comment inside code is an example, so it stays."""
    if "<!--" not in text:
        return text
    lines = text.split("\n")
    kept: list[str] = []
    position = 0
    for token in blocks(text):
        if token.type not in ("html_block", "inline") or not token.map or "<!--" not in token.content:
            continue
        start, end = token.map
        kept += lines[position:start]
        position = end
        block = _block_without_comments("\n".join(lines[start:end])).rstrip()
        if block:
            kept.append(block)
        elif kept[-1:] == [""] and lines[end : end + 1] == [""]:
            position += 1  # of the blank lines around the comment, one is enough
    return "\n".join(kept + lines[position:])


def _block_without_comments(block: str) -> str:
    # Past the last "-->" nothing can match, and searching there would take quadratic time.
    tail = block.rpartition("-->")[2]
    if tail.count("`") % 2:  # that "-->" is in a code span, which must be searched to its end
        tail = tail.partition("`")[2]
    head = block.removesuffix(tail)
    return _CODE_SPAN_OR_COMMENT.sub(lambda match: "" if match["comment"] else match[0], head) + tail
