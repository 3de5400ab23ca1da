"""Parsing a Markdown file into blocks, and finding which blocks depend on others and which may not move."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it.common.html_blocks import block_names
from markdown_it.tree import SyntaxTreeNode

from instroute.plugins.split.blocks import Block, BlockKind, in_file_order
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.files import newline_of
from instroute.text.frontmatter import find_frontmatter
from instroute.text.markdown import blocks as markdown_blocks

BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_TAG = re.compile(r"<(?P<slash>/?)(?P<name>[A-Za-z][\w.-]*+)(?: [^<>]*+)?>\s*+")
_HTML_TAGS = {*block_names, "pre", "script", "style", "textarea", "picture", "a"}
_INLINE_TAG = re.compile(r"(?i:example)|^[A-Z][a-z]")  # or a component of a documentation site, such as <Note>
_KINDS: dict[str, BlockKind] = {"paragraph": "paragraph", "fence": "code", "code_block": "code", "list_item": "item"}
_MAX_TAG_DEPTH = 20
_LEAD_IN = re.compile(r":[*_]*+\Z|\A\*\*[^\n]*+\Z")
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]++)\]:", re.MULTILINE)
_LABEL = re.compile(r"\[([^\[\]\n]++)\]")
# An import is "@" and then a relative path, a document, or a name such as README. `@Controller`, `@app.route`,
# `@types/node` and `@/lib/utils` are not imports.
_IMPORT = re.compile(
    r"(?<!\S)@(?:(?:~|\.{1,2})/[^\s,;)]*\w"
    r"|[\w./~-]*\.(?i:md|mdx|mdc|markdown|txt|rst|adoc|json|jsonc|ya?ml|toml)\b"
    r"|/?[\w.~-]++/[\w./~-]*\.\w++"
    r"|(?:README|AGENTS|CLAUDE|CONTRIBUTING|LICENSE|CHANGELOG|Makefile|Dockerfile)\b)"
)
_TOPIC_LINK = re.compile(rf"(?:\]\(<?|, read )[./]*{re.escape(PROJECT_LIBRARY)}/instructions/")
_COMMENT = re.compile(r"<!--[^<>]{1,500}+>")
_WORD = re.compile(r"[^\W_]++")
_OPENING_WORDS = {"begin", "start", "begins", "starts"}
_CLOSING_WORDS = {"end", "stop", "ends", "finish"}


class Source(NamedTuple):
    """A parsed file. Each of its lines is in exactly one block."""

    text: str  # with its BOM and line ends
    lines: list[str]  # each ends in "\n"
    blocks: list[Block]


def parse_source(text: str) -> Source:
    lines = [line.rstrip("\r\n") + "\n" for line in _LINE.findall(text.removeprefix(BOM))]
    blocks = _find_blocks(lines)
    _attach_text(blocks, lines)
    _pair_tags(blocks)
    _set_leads(blocks)
    _set_scopes(blocks)
    _add_link_definitions(blocks)
    for block in blocks:
        block.why_fixed = _why_fixed(block)
    _mark_managed_parts(blocks)
    return Source(text, lines, blocks)


def styled_like(model: str, text: str) -> str:
    """Give `text` the BOM and the line ends of `model`."""
    bom = BOM if model.startswith(BOM) else ""
    return bom + text.replace("\n", newline_of(model))


def _find_blocks(lines: list[str]) -> list[Block]:
    blocks = []
    # Hide frontmatter and tags from the parser, which would take all from a tag to the next blank line as HTML.
    masked = ["\n" if _xml_tag(line) else line for line in lines]
    frontmatter = find_frontmatter("".join(lines))
    if frontmatter:
        end = frontmatter.closing_line
        blocks.append(Block("frontmatter", 0, end))
        masked[:end] = ["\n"] * end
    tree = SyntaxTreeNode(markdown_blocks("".join(masked)))
    for node in tree.children:
        blocks += _blocks_of(node, masked)
    _add_uncovered_lines(blocks, lines)
    if not blocks:
        return [Block("other", 0, len(lines))]
    return in_file_order(blocks)


def _xml_tag(line: str) -> re.Match[str] | None:
    tag = _TAG.fullmatch(line)
    if tag and tag["name"].lower() not in _HTML_TAGS:
        return tag
    return None


def _add_uncovered_lines(blocks: list[Block], lines: list[str]) -> None:
    """Add the lines for which the parser gave no node: tags and link definitions."""
    covered = {index for block in blocks for index in block.span}
    for index, line in enumerate(lines):
        if index in covered or not line.strip():
            continue
        tag = _xml_tag(line)
        if tag:
            kind: BlockKind = "close" if tag["slash"] else "open"
            blocks.append(Block(kind, index, index + 1, title=tag["name"]))
        elif blocks and _continues(blocks[-1], index, line):
            blocks[-1].end += 1
        else:
            blocks.append(Block("other", index, index + 1))


def _continues(block: Block, index: int, line: str) -> bool:
    return block.kind == "other" and block.end == index and line.startswith((" ", "\t"))


def _attach_text(blocks: list[Block], lines: list[str]) -> None:
    """Extend each block over the blank lines below it, and set its text."""
    blocks[0].start = 0
    end = len(lines)
    for block in reversed(blocks):
        block.end = end
        block.text = "".join(lines[block.start : end])
        end = block.start


def _blocks_of(node: SyntaxTreeNode, lines: list[str]) -> list[Block]:
    start, end = node.map or (0, 0)
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    if node.type == "heading":
        title = " ".join(node.children[0].content.split())
        return [Block("heading", start, end, title, level=int(node.tag[1]))]
    if node.type.endswith("_list"):
        return _list_blocks(node, start, lines)
    if node.type == "paragraph" and _is_table(lines[start:end]):
        return _table_blocks(start, end)
    return [Block(_KINDS.get(node.type, "other"), start, end)]


def _list_blocks(node: SyntaxTreeNode, start: int, lines: list[str]) -> list[Block]:
    blocks = [block for item in node.children for block in _blocks_of(item, lines)]
    for block in blocks:
        block.list_start = start
    return blocks


def _is_table(paragraph: list[str]) -> bool:
    return len(paragraph) > 2 and set(paragraph[1]) - set(": \n") == {"|", "-"}


def _table_blocks(start: int, end: int) -> list[Block]:
    head = Block("table", start, start + 2, list_start=start)
    rows = [Block("row", index, index + 1, list_start=start, lead=head) for index in range(head.end, end)]
    return [head, *rows]


def _pair_tags(blocks: list[Block]) -> None:
    """Tie each opening tag to its closing one. A tag without a partner, or nested too deep, becomes ordinary text."""
    opened: list[Block] = []
    for block in blocks:
        if block.kind == "open":
            block.kind = "other"  # until it is closed
            if len(opened) < _MAX_TAG_DEPTH:
                opened.append(block)
        elif block.kind == "close":
            _close_tag(block, opened)


def _close_tag(closing: Block, opened: list[Block]) -> None:
    if not any(tag.title == closing.title for tag in opened):
        closing.kind = "other"
        return
    opening = opened.pop()
    while opening.title != closing.title:
        opening = opened.pop()
    opening.kind = "open"
    opening.needs = [closing]


def _set_leads(blocks: list[Block]) -> None:
    before = blocks[0]  # the block before this one, or before its list
    for previous, block in pairwise(blocks):
        if not block.is_in_same_list(previous):
            before = previous
        if not block.lead and _introduces(before, block):
            block.lead = before


def _introduces(before: Block, block: Block) -> bool:
    """Return whether `before` is a lead-in to `block`: a paragraph that ends in a colon, or a bold line."""
    if before.kind != "paragraph" or block.kind in ("heading", "close"):
        return False
    if not _LEAD_IN.search(before.text.strip()):
        return False
    if block.kind in ("item", "code", "table", "open"):
        return True
    return before.text.rstrip("*_ \n").endswith(":")


def _set_scopes(blocks: list[Block]) -> None:
    scope: Block | None = None
    interrupted: list[Block | None] = []  # for each open tag, the scope that resumes after it
    previous = None
    for block in blocks:
        block.scope = _scope_of(block, scope, previous)
        if block.kind == "heading":
            scope = block
        elif block.kind == "open":
            interrupted.append(scope)
            scope = block
        elif block.kind == "close":
            scope = interrupted.pop()
        previous = block


def _scope_of(block: Block, current: Block | None, previous: Block | None) -> Block | None:
    """Return the heading or tag that `block` is under, given the one that was `current` before it."""
    if block.kind == "heading":
        return _leave_headings(current, block.level)
    if block.kind == "close":
        return _leave_headings(current)
    if block.kind == "open":
        belongs_to_the_section = block.lead or previous is current or _INLINE_TAG.search(block.title)
        if not belongs_to_the_section:
            return _leave_headings(current)
    return current


def _leave_headings(scope: Block | None, level: int = 1) -> Block | None:
    """Go up from `scope` past the headings of `level` or deeper. A tag stops the search."""
    while scope and scope.level >= level:
        scope = scope.scope
    return scope


def _add_link_definitions(blocks: list[Block]) -> None:
    """Make each block that has a link such as [label] need the block that defines the label."""
    definitions = {}
    for block in blocks:
        if block.kind == "other":
            for label in _DEFINITION.findall(block.text):
                definitions[label.lower()] = block
    for block in blocks:
        for label in _LABEL.findall(block.text.lower()):
            if label in definitions:
                block.needs.append(definitions[label])


def _why_fixed(block: Block) -> str:
    if block.kind == "frontmatter":
        return "the frontmatter"
    prose = block.prose
    if _TOPIC_LINK.search(prose):
        return "a link to a topic"
    imported = _IMPORT.search(prose)
    if imported:
        return f"the import {imported[0]}"
    return ""


def _mark_managed_parts(blocks: list[Block]) -> None:
    """Fix the blocks between each pair of comments such as <!-- BEGIN X --> and <!-- END X -->."""
    unpaired: list[tuple[int, str]] = []  # comments, each with the position of its block
    for position, block in enumerate(blocks):
        for comment in _COMMENT.findall(block.prose):
            openings = _is_closing(comment) and _possible_openings(comment, unpaired)
            if not openings:
                unpaired.append((position, comment))
                continue
            unpaired.remove(openings[-1])
            first, opening = openings[-1]
            for managed in blocks[first : position + 1]:
                managed.is_managed = True
                managed.why_fixed = f"a part that another tool maintains, from {' '.join(opening.split())}"


def _is_closing(comment: str) -> bool:
    return bool(_words(comment) & _CLOSING_WORDS) or comment.removeprefix("<!--").lstrip().startswith("/")


def _possible_openings(closing: str, comments: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Return the comments that `closing` may end: those with its name, or else those that begin something."""
    name = _words(closing) - _CLOSING_WORDS
    named = [comment for comment in comments if name and name <= _words(comment[1])]
    begun = [comment for comment in comments if _words(comment[1]) & _OPENING_WORDS]
    return [comment for comment in named if comment in begun] or named or begun


def _words(comment: str) -> set[str]:
    return set(_WORD.findall(comment.lower()))
