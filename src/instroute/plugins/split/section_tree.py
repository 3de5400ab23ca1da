"""The file as a tree of whole sections, which is all that a proposal moves."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from instroute.plugins.split.blocks import Block, total_tokens

_MAX_TITLE = 200
_ASIDE_OR_NUMBER = re.compile(r"\([^()]*+\)|\*\*[A-Z]++\*\*|^\d++[.)] ")
_MARKUP = re.compile(r"[*`\[\]<>@#]|(?<!\w)_|_(?!\w)")
_DECORATION = re.compile(r"^[^\w.]++|[\s:]++$")


@dataclass(eq=False)
class Node:
    """A heading or tag with everything below it. The root has neither."""

    heading: Block | None
    parent: Node | None = field(default=None, repr=False)
    own: list[Block] = field(default_factory=list)  # the text before its first subsection
    children: list[Node] = field(default_factory=list)

    @property
    def written_title(self) -> str:
        return self.heading.title[:_MAX_TITLE] if self.heading else ""

    @property
    def title(self) -> str:
        """The title without markup, numbering, asides and shouting."""
        title = _MARKUP.sub("", _ASIDE_OR_NUMBER.sub(" ", self.written_title))
        title = _DECORATION.sub("", " ".join(title.split()))
        if self.heading and self.heading.kind == "open":
            return title.replace("_", " ").replace("-", " ").capitalize()
        return title

    @property
    def blocks(self) -> list[Block]:
        return [block for node in self.walk() for block in node.own]

    @property
    def tokens(self) -> int:
        headings = [node.heading for node in self.walk() if node.heading]
        return total_tokens(self.blocks) + total_tokens(headings)

    def walk(self) -> list[Node]:
        return [self, *(node for child in self.children for node in child.walk())]

    def lineage(self) -> list[Node]:
        """Return this section and those above it, without the file's title."""
        if self.parent is None:
            return []
        return [self, *self.parent.lineage()]


def section_tree(blocks: list[Block]) -> Node:
    """Return the root. A title that stands over the whole file is part of it, and decides nothing."""
    root = Node(None)
    nodes: dict[Block | None, Node] = {None: root}
    for block in blocks:
        parent = nodes[block.scope]
        if block.kind in ("heading", "open"):
            nodes[block] = Node(block, parent)
            parent.children.append(nodes[block])
        elif block.kind != "close":
            parent.own.append(block)
    if root.children and _is_file_title(root.children[0], root):
        title = root.children.pop(0)
        root.own += title.own
        root.children[:0] = title.children
        for child in title.children:
            child.parent = root
    return root


def _is_file_title(first: Node, root: Node) -> bool:
    is_top_heading = first.heading is not None and first.heading.level == 1
    return is_top_heading or (len(root.children) == 1 and bool(first.children))
