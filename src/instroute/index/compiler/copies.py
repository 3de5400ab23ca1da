"""Merging the copies that sync tools make of one rule, in the folders of several agents."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from instroute.index.compiler.native_text import known_text, without_known_text
from instroute.library.model import Instruction, LeftOut
from instroute.library.schema import SENDING_KEYS, TRIGGER_KEYS

Counter = Callable[[str], int]

_MAX_TWINS = 3  # of a paragraph, which may be boilerplate that hundreds of files have
_MIN_SHARE = 0.7  # of the original's tokens, so that a short rule is not replaced by a handbook that quotes it


class Distinct(NamedTuple):
    instructions: list[Instruction]
    copies: list[LeftOut]


def merge_copies(instructions: list[Instruction], count: Counter) -> Distinct:
    """Drop each adopted file that says nothing more than another, which takes over its triggers."""
    if not any(instruction.source for instruction in instructions):
        return Distinct(instructions, [])
    kept: dict[str, Instruction] = {}
    holders: dict[str, list[str]] = defaultdict(list)  # names, by fingerprint
    copies = []
    for instruction in sorted(instructions, key=_originals_first):
        candidates = [kept[name] for name in _candidates(instruction, holders)]
        original = next((other for other in candidates if _is_copy(instruction, other)), None)
        if original:
            kept[original.name] = _with_triggers_of(original, instruction)
            copies.append(LeftOut(instruction.name, instruction.path, f"a copy of {original.name}"))
            continue
        sharing = {name for key in _keys_of(instruction) for name in holders.get(key, ())[:_MAX_TWINS]}
        kept[instruction.name] = _without_shared_text(instruction, [kept[name] for name in sorted(sharing)], count)
        for fingerprint in _keys_of(instruction):
            holders[fingerprint].append(instruction.name)
    return Distinct([kept[name] for name in sorted(kept)], copies)


def _originals_first(instruction: Instruction) -> tuple[bool, int, int, int]:
    """The library's own files come first, and then the fuller ones and those with a plain name."""
    heading_words = len(instruction.document.heading_terms)
    paragraphs = len(instruction.document.fingerprints)
    return bool(instruction.source), -paragraphs, -heading_words, instruction.name.count("/")


def _keys_of(instruction: Instruction) -> set[str]:
    if instruction.is_skill:  # a host knows a skill by its name, whatever its text
        return {f"skill {instruction.skill_name}"}
    return set(instruction.document.fingerprints)


def _candidates(instruction: Instruction, holders: dict[str, list[str]]) -> list[str]:
    if not instruction.source:
        return []
    return min((holders.get(key, []) for key in sorted(_keys_of(instruction))), key=len, default=[])


def _is_copy(copy: Instruction, original: Instruction) -> bool:
    if copy.library != original.library:  # a project's rule must not change the user's
        return False
    if copy.is_skill:
        return True
    has_all = known_text(section.text for section in original.sections).has_all_of(copy)
    return has_all and copy.tokens >= _MIN_SHARE * original.tokens


def _without_shared_text(instruction: Instruction, others: list[Instruction], count: Counter) -> Instruction:
    """Shorten a near copy to what it adds, if the same triggers always bring the other file with it."""
    triggers = _triggers_of(instruction)
    if not instruction.source or instruction.is_skill or not any(triggers):
        return instruction
    twins = [other for other in others if other.library == instruction.library and _triggers_of(other) == triggers]
    if instruction.value("always"):  # each folder's always-on rules stand or fall by themselves
        twins = [other for other in twins if other.source == instruction.source]
    texts = [section.text for twin in twins for section in twin.sections]
    return without_known_text(instruction, known_text(texts), count)


def _triggers_of(instruction: Instruction) -> list[object]:
    return [instruction.value(key) for key in SENDING_KEYS]


def _with_triggers_of(original: Instruction, copy: Instruction) -> Instruction:
    """The merged file is sent whenever either would have been."""
    fields = dict(original.fields)
    for name, values in copy.fields.items():
        adds_to_list = TRIGGER_KEYS[name].is_list and name != "exclude"
        sets_flag = name in SENDING_KEYS and copy.value(name) is True
        fills_gap = name == "description" and not original.value(name)
        if adds_to_list or sets_flag or fills_gap:
            fields[name] = fields.get(name, []) + values
    return replace(original, fields=fields, always_in=(*original.always_sources, *copy.always_sources))
