"""Outlines Markdown as its tree of headings, each with the first sentence of its section."""

import re

from instroute import Outline, Part
from instroute.plugins.summarize.formats.folding import clip, fold
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import Stop, parsed_lines, with_stop
from instroute.plugins.summarize.formats.plain_text import SENTENCE_END, key_sentences
from instroute.text.frontmatter import find_frontmatter
from instroute.text.markdown import Section, sections

_MAX_HEADINGS = 1000
_FIELD = re.compile(r"""^["']?([\w.-]++)["']?[ \t]*+[:=][ \t]*+(?:[>|][-+]?\s++)?(.*)""", re.MULTILINE)
_NOT_A_LEAD = re.compile(r"<!--.*?(?:-->|\Z)|^ *(```|~~~).*?(?:^ *\1|\Z)|!\[[^]\n]*+\]|</?\w[^<>]*+>", re.S | re.M)
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*+\)|\(https?://[^()\s]*+\)")


def outline(text: str) -> Outline:
    # To the parser, a stray carriage return would end a line.
    rows = parsed_lines(text.replace("\r", " "))
    parsed = "\n".join(rows)
    title = "Markdown"
    parts = []
    body_line = 1
    body_offset = 0
    frontmatter = find_frontmatter(parsed, toml=True)
    if frontmatter:
        fields = _fields(frontmatter.source)
        name = fields.get("title") or fields.get("name")
        if name:
            title += f', "{clip(name, 100)}"'
        parts.append(Part("frontmatter", 1, frontmatter.closing_line, detail=clip(", ".join(fields), 160)))
        rows[: frontmatter.closing_line] = [""] * frontmatter.closing_line
        body_line = frontmatter.closing_line + 1
        body_offset = frontmatter.body_start

    lines = Lines(text)
    all_sections = sections("\n".join(rows))
    headings = [section for section in all_sections if section.level > 0]
    if not headings:
        return Outline("prose", title, parts + key_sentences(lines, body_offset))
    opening = all_sections[0]
    if opening.level == 0 and (lead := _lead(opening, rows)):
        parts.append(Part("opening", body_line, opening.end, detail=lead))
    parts += _heading_tree(headings, rows)
    stop = None
    if len(parsed) + 1 < len(text):
        stop = Stop(len(parsed) + 1)
    return with_stop(Outline("prose", title, parts), lines, stop)


def _fields(frontmatter: str) -> dict[str, str]:
    """Read the top-level fields of YAML or TOML, valid or not."""
    fields = {}
    for key, value in _FIELD.findall(frontmatter):
        fields[key.lower()] = value.strip("\"' ")
    return fields


def _heading_tree(headings: list[Section], rows: list[str]) -> list[Part]:
    root = Part("", 0, 0)
    enclosing = [root]
    for section in headings:
        del enclosing[len(section.parents) + 1 :]
        label = clip(_LINK_TARGET.sub("", section.title), 120) or "(untitled)"
        part = Part(label, section.start + 1, section.end, detail=_lead(section, rows))
        for parent in enclosing:
            parent.end = section.end
        enclosing[-1].children.append(part)
        enclosing.append(part)
    _prune(root)
    return root.children


def _prune(root: Part) -> None:
    """Limit the number of headings: keep whole levels while they fit, and fold the first that does not."""
    budget = _MAX_HEADINGS
    parents = [root]
    while parents:
        if len(_children_of(parents)) > budget:
            _fold_children(parents, budget // len(parents))
        children = _children_of(parents)
        budget -= len(children)
        parents = [child for child in children if child.children]


def _fold_children(parents: list[Part], limit: int) -> None:
    for parent in parents:
        if limit > 1:
            parent.children = fold(parent.children, limit)
        else:
            parent.children = []


def _children_of(parents: list[Part]) -> list[Part]:
    children = []
    for parent in parents:
        children += parent.children
    return children


def _lead(section: Section, rows: list[str]) -> str:
    """Return the first sentence of the first paragraph that has words in it."""
    body = "\n".join(rows[section.body_start : section.end])
    opening = _NOT_A_LEAD.sub("", body.lstrip()[:3000])
    opening = _LINK_TARGET.sub("", opening)
    for paragraph in opening.split("\n\n"):
        if any(map(str.isalpha, paragraph)):
            sentences = SENTENCE_END.split(paragraph.strip(), maxsplit=1)
            return clip(sentences[0], 140)
    return ""
