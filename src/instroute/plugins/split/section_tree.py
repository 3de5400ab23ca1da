"""A file as a tree of sections. A proposed split moves only whole sections."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from instroute.plugins.split.blocks import Block, total_tokens

_MAX_TITLE = 200
_ASIDE_OR_NUMBER = re.compile(r"\([^()]*+\)|\*\*[A-Z]++\*\*|^\d++[.)] ")
_MARKUP = re.compile(r"[*`\[\]<>@#]|(?<!\w)_|_(?!\w)")
_DECORATION = re.compile(r"^[^\w.]++|[\s:]++$")


@dataclass(eq=False)
class Section:
    """A heading or tag with everything below it. The root stands for the file, and has no heading."""

    heading: Block | None
    parent: Section | None = field(default=None, repr=False)
    written_title: str = ""
    own: list[Block] = field(default_factory=list)  # the text before its first subsection
    children: list[Section] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.heading.start + 1 if self.heading else 1

    @property
    def title(self) -> str:
        """The title without markup, numbering, text in brackets and labels such as **IMPORTANT**."""
        title = _MARKUP.sub("", _ASIDE_OR_NUMBER.sub(" ", self.written_title))
        title = _DECORATION.sub("", " ".join(title.split()))
        if self.heading and self.heading.kind == "open":
            return title.replace("_", " ").replace("-", " ").capitalize()
        return title

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.walk() for block in section.own]

    @property
    def tokens(self) -> int:
        headings = [section.heading for section in self.walk() if section.heading]
        return total_tokens(self.blocks) + total_tokens(headings)

    def walk(self) -> list[Section]:
        return [self, *(section for child in self.children for section in child.walk())]

    def main_parts(self) -> list[Section]:
        """Return the opening text and the subsections. One that is most of the text is divided in turn."""
        parts = [replace(self, children=[])]
        for child in self.children:
            if 2 * child.tokens > self.tokens:
                parts += child.main_parts()
            else:
                parts.append(child)
        return [part for part in parts if part.blocks]

    def lineage(self) -> list[Section]:
        """Return this section and those above it, innermost first and without the root."""
        if self.parent is None:
            return []
        return [self, *self.parent.lineage()]


def blocks_in(sections: list[Section]) -> list[Block]:
    return [block for section in sections for block in section.blocks]


def section_tree(blocks: list[Block]) -> Section:
    """Return the root section. The file's title is merged into the root, since it says nothing of any one section."""
    root = Section(None)
    sections: dict[Block | None, Section] = {None: root}
    for block in blocks:
        parent = sections[block.scope]
        if block.kind in ("heading", "open"):
            sections[block] = Section(block, parent, block.title[:_MAX_TITLE])
            parent.children.append(sections[block])
        elif block.kind != "close":
            parent.own.append(block)
    if root.children and _is_file_title(root.children[0], root):
        title = root.children.pop(0)
        root.own += title.own
        root.children[:0] = title.children
        for child in title.children:
            child.parent = root
    return root


def _is_file_title(first: Section, root: Section) -> bool:
    is_top_heading = first.heading is not None and first.heading.level == 1
    return is_top_heading or (len(root.children) == 1 and bool(first.children))
