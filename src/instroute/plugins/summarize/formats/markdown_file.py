"""Outlines Markdown as its tree of headings, each with the first sentence of its section."""

import re
from collections import Counter

from instroute import Outline, Part
from instroute.plugins.summarize.formats import plain_text
from instroute.plugins.summarize.formats.folding import clip
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import Stop, parsed_lines, with_stop
from instroute.text.frontmatter import find_frontmatter
from instroute.text.markdown import Section, sections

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
        # The top-level fields of YAML or TOML, valid or not.
        fields = {key.lower(): value.strip("\"' ") for key, value in _FIELD.findall(frontmatter.source)}
        name = fields.get("title") or fields.get("name")
        if name:
            title += f', "{clip(name, 100)}"'
        parts.append(Part("frontmatter", 1, frontmatter.closing_line, detail=clip(", ".join(fields), 160)))
        rows[: frontmatter.closing_line] = [""] * frontmatter.closing_line
        body_line = frontmatter.closing_line + 1
        body_offset = frontmatter.body_start

    all_sections = sections("\n".join(rows))
    headings = [section for section in all_sections if section.level > 0]
    if not headings:
        sentences = plain_text.outline(text, title, body_offset)
        sentences.parts[:0] = parts
        return sentences
    opening = all_sections[0]
    if opening.level == 0 and (lead := _lead(opening, rows)):
        parts.append(Part("opening", body_line, opening.end, detail=lead))
    parts += _heading_tree(headings, rows)
    stop = None
    if len(parsed) + 1 < len(text):
        stop = Stop(len(parsed) + 1)
    return with_stop(Outline("prose", title, parts), Lines(text), stop)


def _heading_tree(headings: list[Section], rows: list[str]) -> list[Part]:
    """Nest the headings by level.

    A changelog may give a release the same level as its "Fixes". So a heading that is used once, and has no text
    of its own, also takes the recurring headings that follow it.
    """
    uses = Counter(section.title for section in headings)
    root = Part("", 0, 0)
    enclosing = [(0, root)]
    bare_level = 0  # of such a heading, while the recurring ones follow
    for section in headings:
        level = section.level
        if uses[section.title] == 1:
            has_text = "".join(rows[section.body_start : section.end]).strip()
            bare_level = 0 if has_text else level
        elif level == bare_level:
            level += 1
        else:
            bare_level = 0
        while enclosing[-1][0] >= level:
            enclosing.pop()
        label = clip(_LINK_TARGET.sub("", section.title), 120) or "(untitled)"
        part = Part(label, section.start + 1, section.end, detail=_lead(section, rows))
        for _, parent in enclosing:
            parent.end = section.end
        enclosing[-1][1].children.append(part)
        enclosing.append((level, part))
    return root.children


def _lead(section: Section, rows: list[str]) -> str:
    """Return the first sentence of the first paragraph that has words in it."""
    body = "\n".join(rows[section.body_start : section.end])
    opening = _NOT_A_LEAD.sub("", body.lstrip()[:3000])
    opening = _LINK_TARGET.sub("", opening)
    for paragraph in opening.split("\n\n"):
        if any(map(str.isalpha, paragraph)):
            sentences = plain_text.SENTENCE_END.split(paragraph.strip(), maxsplit=1)
            return clip(sentences[0], 140)
    return ""
