"""Parsing one Markdown file into its triggers, its sections and its terms."""

import marshal
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from instroute.errors import Fault, InstrouteError
from instroute.library.fields import read_fields
from instroute.library.foreign_keys import FOREIGN_KEYS
from instroute.library.lenient_yaml import OUR_KEY_AND_COLON
from instroute.library.mistakes import misplaced_frontmatter, misspelt_keys
from instroute.library.model import Document, Sections
from instroute.library.schema import TRIGGER_KEYS, Fields
from instroute.library.yamltree import items, line_of, parse_yaml
from instroute.storage.records import digest
from instroute.text import markdown
from instroute.text.english import starts_with_order
from instroute.text.frontmatter import (
    CONFLICT_MARKER,
    PREAMBLE,
    Frontmatter,
    find_frontmatter,
    unclosed_frontmatter_line,
)
from instroute.text.markdown import sections, without_comments
from instroute.text.paragraphs import fingerprints
from instroute.text.prompts import escape_closing_tags
from instroute.text.tokens import count_tokens
from instroute.text.words import terms
from instroute.values import SECTION_GAP, Section

# After an opening rule, a one-word key shows that frontmatter was meant. "Take care: ..." may be prose.
_RULE_THEN_PLAIN_KEY = re.compile(
    rf"{PREAMBLE}.*+\n"
    r"(?:[ \t]*+(?:(?:#|<{7} |={7}).*+)?\n)*+"  # blank lines, comments and conflict markers
    rf"[ \t]*+(?:[\"']?[\w.-]++[\"']?[ \t]*+:(?!//)|{OUR_KEY_AND_COLON})"
)
_LEADING_BLANK_LINES = re.compile(r"\A\s*\n")
_STEP_WORDS = "step|phase|stage|étape|etapa|schritt|paso|passo|fase|stap|krok|шаг|第|步骤|步驟|ステップ|手順|단계"
# "Step 2" or "2. Build", but not "Example 2" or "2.1".
_NUMBERED = re.compile(rf"\W*+(?P<label>{_STEP_WORDS}|)\s*+(?P<number>\d{{1,2}})(?!\d|\.\d)", re.IGNORECASE)
# Numbers alone may just count topics, unless they stand under such a heading or the first gives an order.
_PROCEDURE = re.compile(rf"{_STEP_WORDS}|procedure|process|workflow|checklist|how to|install|setup", re.IGNORECASE)


class Passage(NamedTuple):
    """Text that can be sent on its own: a section with any bare headings above it, or a whole procedure."""

    text: str
    parents: tuple[str, ...]  # the titles above its first heading
    heading_digest: str
    heading_terms: list[str]
    body_terms: list[str]


def parse_document(text: str, file: str) -> Document:
    faults: list[Fault] = []
    node, body = read_frontmatter(text, file, faults)
    fields: Fields = {}
    warnings = list(misplaced_frontmatter(text, file, has_frontmatter=bool(node or faults)))
    if node:
        fields = read_fields(node, TRIGGER_KEYS, file, faults, other_keys_allowed=True)
        # A bad value for another tool's key is not ours to report.
        fields |= read_fields(node, FOREIGN_KEYS, file, [], other_keys_allowed=True)
        warnings += misspelt_keys([(key, line) for key, line, _ in items(node)], file)

    sections = []
    heading_terms: Counter[str] = Counter()
    body_terms: Counter[str] = Counter()
    occurrences: Counter[str] = Counter()
    body = escape_closing_tags(without_comments(body))
    for passage in _passages_of(body):
        heading_terms.update(passage.heading_terms)
        body_terms.update(passage.body_terms)
        occurrences[passage.text] += 1
        sections.append(_index_section(passage, occurrences[passage.text]))
    return Document(
        fields=fields,
        sections=Sections.of(sections),
        packed_terms=marshal.dumps((dict(heading_terms), dict(body_terms))),
        faults=[fault.row() for fault in faults],
        fingerprints=fingerprints(body),
        warnings=tuple(warning.row() for warning in warnings),
        digest=digest(text),
    )


def read_frontmatter(text: str, file: str, faults: list[Fault]) -> tuple[yaml.Node | None, str]:
    """Return the frontmatter, if it is a sound mapping, and the body. Prose between two rules is part of the body."""
    is_meant = _RULE_THEN_PLAIN_KEY.match(text)
    frontmatter = find_frontmatter(text)
    if frontmatter is None:
        line = unclosed_frontmatter_line(text)
        if line and is_meant:
            faults.append(Fault(file, line, 'the frontmatter never ends. Add a line of "---" after it.'))
        return None, text

    body = _LEADING_BLANK_LINES.sub("", text[frontmatter.body_start :])
    try:
        return _parse_mapping(frontmatter, file), body
    except InstrouteError as error:
        if not is_meant:
            return None, text
        faults.append(error.fault)
        return None, body


def _parse_mapping(frontmatter: Frontmatter, file: str) -> yaml.Node | None:
    source = CONFLICT_MARKER.sub("", frontmatter.source)  # both sides' triggers apply until it is resolved
    node = parse_yaml(source, file, frontmatter.opening_line, frontmatter=True)
    if node is None:
        return None
    try:
        items(node)
    except ValueError as error:
        raise InstrouteError(f"the frontmatter {error}.", file, line_of(node)) from error
    return node


def _index_section(passage: Passage, occurrence: int) -> Section:
    """Return a passage as the index stores it. `occurrence` tells apart sections with the same text."""
    breadcrumb = " > ".join(passage.parents)
    return Section(
        text=passage.text,
        tokens=count_tokens(passage.text + SECTION_GAP),
        digest=f"{passage.heading_digest}:{digest(passage.text, occurrence)}",
        under=breadcrumb,
        under_tokens=count_tokens(breadcrumb),
        terms=_searchable(passage.heading_terms + passage.body_terms),
        title_terms=_searchable(passage.heading_terms),
    )


def _searchable(stems: list[str]) -> str:
    """Join the distinct stems so that each has a space on either side."""
    joined = " ".join(dict.fromkeys(stems))
    return f" {joined} "


def _passages_of(body: str) -> Iterator[Passage]:
    lines = body.split("\n")
    found = sections(body)
    for group in _groups(found, _later_steps(found), lines):
        first = group[0]
        last = group[-1]
        text = "\n".join(lines[first.start : last.end]).strip("\n").rstrip()
        if not text:
            continue
        heading_terms = []
        body_terms = []
        for section in group:
            heading_terms += terms(" ".join(lines[section.start : section.body_start]))
            body_terms += terms("\n".join(lines[section.body_start : section.end]))
        named = next((section for section in group if _has_text(section, lines)), last)
        yield Passage(text, first.parents, digest(named.parents, named.title)[:8], heading_terms, body_terms)


def _groups(found: list[markdown.Section], later_steps: set[int], lines: list[str]) -> list[list[markdown.Section]]:
    """A heading with no text joins the next section, and a later step joins the one before it."""
    groups: list[list[markdown.Section]] = []
    joins_next = False
    for position, section in enumerate(found):
        if joins_next or position in later_steps:
            groups[-1].append(section)
        else:
            groups.append([section])
        joins_next = bool(section.level) and not _has_text(section, lines)
    return groups


def _has_text(section: markdown.Section, lines: list[str]) -> bool:
    return any(line.strip() for line in lines[section.body_start : section.end])


def _later_steps(found: list[markdown.Section]) -> set[int]:
    """Return the positions of the sections that continue a numbered procedure, which must not be sent in part."""
    later: set[int] = set()
    steps: dict[tuple[tuple[str, ...], str, int], int] = {}  # positions, by parents, label and number
    for position, section in enumerate(found):
        numbered = _NUMBERED.match(section.title)
        if not numbered:
            continue
        label = numbered["label"].casefold()
        is_step = label or starts_with_order(section.title) or _PROCEDURE.search(" ".join(section.parents))
        number = int(numbered["number"])
        previous = steps.pop((section.parents, label, number - 1), None)
        if previous is not None:
            later.update(range(previous + 1, _end_of(found, position)))
        if previous is not None or (number <= 1 and is_step):
            steps[section.parents, label, number] = position
    return later


def _end_of(found: list[markdown.Section], position: int) -> int:
    """Return the position after a section's last subsection."""
    end = position + 1
    while end < len(found) and found[end].level > found[position].level:
        end += 1
    return end
