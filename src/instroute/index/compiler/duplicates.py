"""Removing text that would arrive twice: copies of one rule in several tools' folders, and what the host loads."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from instroute.library.model import Instruction, LeftOut, Sections
from instroute.library.schema import SENDING_KEYS, TRIGGER_KEYS
from instroute.storage.records import digest
from instroute.text.files import with_plain_lines
from instroute.text.paragraphs import fingerprints, headings, paragraphs
from instroute.text.prompts import escape_closing_tags
from instroute.text.tokens import count_tokens
from instroute.values import SECTION_GAP, Section

_MAX_TWINS = 3  # files compared for each paragraph, which may be boilerplate that hundreds of files have
_MIN_SHARE = 0.7  # of the original's tokens, so that a short rule is not replaced by a handbook that quotes it
_MIN_PARAGRAPH = 60  # characters
_DEPENDS_ON_NEIGHBOURS = re.compile(r"^\s*(?:#|```|~~~|\d+[.)]\s|[-*+]\s|\|)|:\**\s*\Z", re.MULTILINE)
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)


class KnownText(NamedTuple):
    """The paragraphs and headings of text that the model has anyway."""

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


def merge_copies(instructions: list[Instruction]) -> tuple[list[Instruction], list[LeftOut]]:
    """Drop each adopted file that only repeats another, which takes over its triggers. Return the kept and dropped."""
    if not any(instruction.source for instruction in instructions):
        return instructions, []
    kept: dict[str, Instruction] = {}
    holders: dict[str, list[str]] = defaultdict(list)  # the names of the kept files, by paragraph fingerprint
    copies = []
    for instruction in sorted(instructions, key=_originals_first):
        if original := _original_of(instruction, kept, holders):
            kept[original.name] = _with_triggers_of(original, instruction)
            copies.append(LeftOut(instruction.name, instruction.path, f"a copy of {original.name}"))
            continue
        sharing = set()
        for fingerprint in _keys_of(instruction):
            sharing.update(holders[fingerprint][:_MAX_TWINS])
            holders[fingerprint].append(instruction.name)
        kept[instruction.name] = _without_shared_text(instruction, [kept[name] for name in sorted(sharing)])
    return [kept[name] for name in sorted(kept)], copies


def _originals_first(instruction: Instruction) -> tuple[bool, int, int, int]:
    """The library's own files come first, and then the fuller ones and those with a plain name."""
    heading_words = len(instruction.document.term_counts()[0])
    paragraphs = len(instruction.document.fingerprints)
    return bool(instruction.source), -paragraphs, -heading_words, instruction.name.count("/")


def _keys_of(instruction: Instruction) -> set[str]:
    if instruction.is_skill:  # a host knows a skill by its name, whatever its text
        return {f"skill {instruction.skill_name}"}
    return set(instruction.document.fingerprints)


def _original_of(copy: Instruction, kept: dict[str, Instruction], holders: dict[str, list[str]]) -> Instruction | None:
    if not copy.source:
        return None
    # An original has all of the copy's paragraphs, so it is among the files that have the rarest of them.
    for name in min((holders[key] for key in sorted(_keys_of(copy))), key=len, default=[]):
        if _is_copy(copy, kept[name]):
            return kept[name]
    return None


def _is_copy(copy: Instruction, original: Instruction) -> bool:
    if copy.library != original.library:  # a project's rule must not change the user's
        return False
    if copy.is_skill:
        return True
    has_all = known_text(section.text for section in original.sections).has_all_of(copy)
    return has_all and copy.tokens >= _MIN_SHARE * original.tokens


def _without_shared_text(instruction: Instruction, others: list[Instruction]) -> Instruction:
    """Shorten a near copy to what it adds, if the same triggers always bring the other file with it."""
    triggers = _triggers_of(instruction)
    if not instruction.source or instruction.is_skill or not any(triggers):
        return instruction
    texts = []
    for other in others:
        # One folder's always-on rules may fit the reply while another's do not.
        may_be_unsent = instruction.value("always") and other.source != instruction.source
        if other.library == instruction.library and _triggers_of(other) == triggers and not may_be_unsent:
            texts += [section.text for section in other.sections]
    return without_known_text(instruction, known_text(texts))


def _triggers_of(instruction: Instruction) -> list[object]:
    return [instruction.value(key) for key in SENDING_KEYS]


def _with_triggers_of(original: Instruction, copy: Instruction) -> Instruction:
    """Return `original` with the triggers of `copy` too, so that it is sent whenever either would have been."""
    fields = dict(original.fields)
    for name, values in copy.fields.items():
        adds_to_list = TRIGGER_KEYS[name].is_list and name != "exclude"
        sets_flag = name in SENDING_KEYS and copy.value(name) is True
        fills_gap = name == "description" and not original.value(name)
        if adds_to_list or sets_flag or fills_gap:
            fields[name] = fields.get(name, []) + values
    return replace(original, fields=fields, always_in=(*original.always_sources, *copy.always_sources))


def known_text(texts: Iterable[str]) -> KnownText:
    known = KnownText(set(), set())
    for text in texts:
        from instroute.text.markdown import without_comments  # the fallback index has no texts, and no parser

        text = escape_closing_tags(without_comments(with_plain_lines(text)))  # as an instruction's text is
        known.fingerprints.update(fingerprints(text))
        known.headings.update(headings(text))
    return known


def without_known_text(instruction: Instruction, known: KnownText) -> Instruction:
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
            section = section.replace(text=text, tokens=count_tokens(text + SECTION_GAP), digest=changed_digest)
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
    if kept == found:
        return ""
    return SECTION_GAP.join(kept)
