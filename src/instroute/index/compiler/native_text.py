"""Taking out of an instruction what the host puts in the context by itself."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from instroute.library import SECTION_GAP, Section
from instroute.library.model import Instruction
from instroute.library.packed import Sections
from instroute.storage.records import digest
from instroute.text.paragraphs import fingerprints, headings, paragraphs
from instroute.text.prompts import escape_closing_tags

_MIN_PARAGRAPH = 60  # characters
_DEPENDS_ON_NEIGHBOURS = re.compile(r"^\s*(?:#|```|~~~|\d+[.)]\s|[-*+]\s|\|)|:\**\s*\Z", re.MULTILINE)
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)


class KnownText(NamedTuple):
    fingerprints: set[str]
    headings: set[str]

    def has_section(self, section: Section) -> bool:
        """The same list means something else under "Allowed" than under "Forbidden", so the headings count too."""
        has_headings = self.headings.issuperset(headings(section.text))
        return has_headings and self.fingerprints.issuperset(fingerprints(section.text))

    def has_all_of(self, instruction: Instruction) -> bool:
        if self.fingerprints.isdisjoint(instruction.document.fingerprints):
            return False
        return all(map(self.has_section, instruction.sections))


def known_text(texts: Iterable[str]) -> KnownText:
    known = KnownText(set(), set())
    for text in texts:
        from instroute.text.markdown import without_comments  # the fallback index has no texts, and no parser

        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        text = escape_closing_tags(without_comments(text))  # as an instruction's text is
        known.fingerprints.update(fingerprints(text))
        known.headings.update(headings(text))
    return known


def without_known_text(instruction: Instruction, known: KnownText, count: Callable[[str], int]) -> Instruction:
    """Return `instruction` without the sections, and the paragraphs that can stand alone, that are `known`."""
    if known.fingerprints.isdisjoint(instruction.document.fingerprints):
        return instruction
    kept = []
    for section in instruction.sections:
        if known.has_section(section):
            continue
        text = _without_known_paragraphs(section.text, known)
        if text:
            changed_digest = section.digest + digest(text)
            section = section.replace(text=text, tokens=count(text + SECTION_GAP), digest=changed_digest)
        kept.append(section)
    return replace(instruction, document=instruction.document._replace(sections=Sections.of(kept)))


def _without_known_paragraphs(text: str, known: KnownText) -> str:
    """Return the shortened text, or "" if nothing can go."""
    found = paragraphs(text)
    kept = []
    is_in_fence = False
    follows_lead_in = False
    for paragraph in found:
        stands_alone = not (is_in_fence or follows_lead_in or _DEPENDS_ON_NEIGHBOURS.search(paragraph))
        is_known = len(paragraph) >= _MIN_PARAGRAPH and known.fingerprints.issuperset(fingerprints(paragraph))
        if not (stands_alone and is_known):
            kept.append(paragraph)
        if len(_FENCE.findall(paragraph)) % 2:
            is_in_fence = not is_in_fence
        follows_lead_in = paragraph.rstrip("* ").endswith(":")
    return SECTION_GAP.join(kept) if len(kept) < len(found) else ""
