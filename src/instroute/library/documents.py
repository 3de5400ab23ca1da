"""Parsing one Markdown file into its triggers, its sections and its terms."""

import re
from collections import Counter

import yaml

from instroute.errors import Fault, InstrouteError
from instroute.library import SECTION_GAP, Section
from instroute.library.fields import read_fields
from instroute.library.foreign_keys import FOREIGN_KEYS
from instroute.library.lenient_yaml import OUR_KEY_AND_COLON
from instroute.library.mistakes import misplaced_frontmatter, misspelt_keys
from instroute.library.model import Document
from instroute.library.packed import Sections
from instroute.library.passages import Passage, passages_of
from instroute.library.schema import TRIGGER_KEYS, Fields
from instroute.library.yamltree import items, line_of, parse_yaml
from instroute.storage.records import digest
from instroute.text.frontmatter import (
    CONFLICT_MARKER,
    PREAMBLE,
    Frontmatter,
    find_frontmatter,
    unclosed_frontmatter_line,
)
from instroute.text.markdown import without_comments
from instroute.text.paragraphs import fingerprints
from instroute.text.prompts import escape_closing_tags
from instroute.text.tokens import count_tokens

# After an opening rule, a one-word key shows that frontmatter was meant. "Take care: ..." may be prose.
_RULE_THEN_PLAIN_KEY = re.compile(
    rf"{PREAMBLE}.*+\n"
    r"(?:[ \t]*+(?:(?:#|<{7} |={7}).*+)?\n)*+"  # blank lines, comments and conflict markers
    rf"[ \t]*+(?:[\"']?[\w.-]++[\"']?[ \t]*+:(?!//)|{OUR_KEY_AND_COLON})"
)
_LEADING_BLANK_LINES = re.compile(r"\A\s*\n")


def parse_document(text: str, file: str) -> Document:
    faults: list[Fault] = []
    node, body = read_frontmatter(text, file, faults)
    fields = _read_triggers(node, file, faults)
    warnings = list(misplaced_frontmatter(text, file, has_frontmatter=bool(node or faults)))
    if node:
        warnings += misspelt_keys([(key, line) for key, line, _ in items(node)], file)

    sections = []
    heading_terms: Counter[str] = Counter()
    body_terms: Counter[str] = Counter()
    occurrences: Counter[str] = Counter()
    body = escape_closing_tags(without_comments(body))
    for passage in passages_of(body):
        heading_terms.update(passage.heading_terms)
        body_terms.update(passage.body_terms)
        occurrences[passage.text] += 1
        sections.append(_index_section(passage, occurrences[passage.text]))
    return Document(
        fields=fields,
        sections=Sections.of(sections),
        heading_terms=dict(heading_terms),
        body_terms=dict(body_terms),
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
    source = CONFLICT_MARKER.sub("", frontmatter.source)  # the triggers of both sides hold until it is resolved
    node = parse_yaml(source, file, frontmatter.opening_line, frontmatter=True)
    if node is None:
        return None
    try:
        items(node)
    except ValueError as error:
        raise InstrouteError(f"the frontmatter {error}.", file, line_of(node)) from error
    return node


def _read_triggers(node: yaml.Node | None, file: str, faults: list[Fault]) -> Fields:
    if node is None:
        return {}
    ours = read_fields(node, TRIGGER_KEYS, file, faults, other_keys_allowed=True)
    # What another tool would make of a bad value for one of its keys is not ours to report.
    theirs = read_fields(node, FOREIGN_KEYS, file, [], other_keys_allowed=True)
    return ours | theirs


def _index_section(passage: Passage, occurrence: int) -> Section:
    """`occurrence` tells apart sections with the same text."""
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
