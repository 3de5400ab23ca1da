"""A block is a run of lines that is never cut: a heading, a paragraph, a list item, a fence, a table row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from instroute.text.markdown import replace_code_spans
from instroute.text.tokens import count_tokens

# "open" and "close" are XML tags on lines of their own, "table" is a table's head, and "link" is a link to a topic.
BlockKind = Literal[
    "heading", "open", "close", "paragraph", "item", "code", "table", "row", "frontmatter", "link", "other"
]


@dataclass(eq=False)
class Block:
    kind: BlockKind
    start: int  # lines count from 0, and `end` is not included
    end: int
    title: str = ""  # of a heading or tag
    level: int = 0  # of a heading
    text: str = ""
    why_fixed: str = ""  # what keeps it in the core, such as "the import @docs/style.md"
    is_managed: bool = False  # it is fixed because another tool maintains it
    list_start: int | None = None  # the first line of its list or table
    scope: Block | None = field(default=None, repr=False)  # the heading or opening tag above it
    lead: Block | None = field(default=None, repr=False)  # the lead-in or table head
    needs: list[Block] = field(default_factory=list, repr=False)  # its closing tag, or its links' definitions

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.text)

    @cached_property
    def words(self) -> set[str]:
        return set(self.text.split())

    @property
    def prose(self) -> str:
        """The text without its code. The word "code" stands for each code span."""
        if self.kind == "code":
            return ""
        return replace_code_spans(self.text, "code")

    @property
    def is_fixed(self) -> bool:
        """Whether the block works only where it is, so that no plan may move it."""
        return bool(self.why_fixed)

    @property
    def span(self) -> range:
        return range(self.start, self.end)

    @property
    def line_ends(self) -> str:
        """The newlines at the end of the block, including those of the blank lines below it."""
        return self.text[len(self.text.rstrip("\n")) :]

    @property
    def is_heading_or_tag(self) -> bool:
        return self.kind in ("heading", "open", "close")

    def is_in_same_list(self, other: Block) -> bool:
        return self.list_start is not None and self.list_start == other.list_start

    def scopes(self) -> list[Block]:
        """Return the headings and tags above the block, outermost first."""
        if not self.scope:
            return []
        return [*self.scope.scopes(), self.scope]

    def heading_above(self) -> Block | None:
        return next((scope for scope in reversed(self.scopes()) if scope.kind == "heading"), None)


def in_file_order(blocks: Iterable[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: block.start)


def total_tokens(blocks: Iterable[Block]) -> int:
    return sum(block.tokens for block in blocks)


def with_context(chosen: list[Block]) -> list[Block]:
    """Return `chosen` with the headings, tags, lead-ins and definitions that they need to make sense, in order."""
    found = set()
    pending = list(chosen)
    while pending:
        block = pending.pop()
        if block in found:
            continue
        found.add(block)
        pending += filter(None, [block.scope, block.lead, *block.needs])
    return in_file_order(found)


def topic_tokens(blocks: list[Block]) -> int:
    """Return the size of a topic that takes `blocks`."""
    return total_tokens(with_context(blocks))


def line_ranges(blocks: list[Block]) -> str:
    """Return the line numbers of `blocks` as in "10-24, 31", counting from 1."""
    runs: list[range] = []
    for block in blocks:
        if runs and runs[-1].stop == block.start:
            runs[-1] = range(runs[-1].start, block.end)
        else:
            runs.append(block.span)
    return ", ".join(map(_line_range, runs))


def _line_range(run: range) -> str:
    if len(run) > 1:
        return f"{run.start + 1}-{run.stop}"
    return str(run.start + 1)
