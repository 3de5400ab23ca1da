"""Cutting a file's text into the passages that can be sent on their own."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from instroute.storage.records import digest
from instroute.text import markdown
from instroute.text.english import starts_with_order
from instroute.text.markdown import sections
from instroute.text.words import terms

_STEP_WORDS = "step|phase|stage|étape|etapa|schritt|paso|passo|fase|stap|krok|шаг|第|步骤|步驟|ステップ|手順|단계"
# "Step 2" or "2. Build", but not "Example 2" or "2.1".
_NUMBERED = re.compile(rf"\W*+(?P<label>{_STEP_WORDS}|)\s*+(?P<number>\d{{1,2}})(?!\d|\.\d)", re.IGNORECASE)
# Numbers alone may just count topics, unless they stand under such a heading or the first gives an order.
_PROCEDURE = re.compile(rf"{_STEP_WORDS}|procedure|process|workflow|checklist|how to|install|setup", re.IGNORECASE)


class Passage(NamedTuple):
    """A section with text, together with any bare headings just above it, or all the steps of a procedure."""

    text: str
    parents: tuple[str, ...]  # the titles above its first heading
    heading_digest: str
    heading_terms: list[str]
    body_terms: list[str]


def passages_of(body: str) -> Iterator[Passage]:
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
