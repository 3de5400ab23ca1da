"""The terms of one instruction, by the field in which they stand."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from instroute.library.model import Instruction
from instroute.text.english import inflections
from instroute.text.words import STOP_WORDS, pairs, stems, terms, words

DECLARED_FIELDS = ("name", "keywords", "description", "examples")  # in which an author says what a file is for
TEXT_FIELDS = ("body", "headings")
_OPENING_CHARACTERS = 700
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
# A description often says what the file is not for, in words that would otherwise count for it.
_NOT_FOR = re.compile(
    r"\b(?:do not|don.t|never) (?:use|load|trigger|invoke|apply)\b.*"
    r"|\bnot (?:for|when)\b.*|^for [^,]{1,200}, (?:see|use) .*",
    re.IGNORECASE,
)


class FileTerms(NamedTuple):
    counts: dict[str, Mapping[str, int]]  # by field, and then by term
    lengths: dict[str, int]  # by field
    opening: list[str]  # the stems of its first prose, which stands in for a description where it has none


def terms_of(instruction: Instruction) -> FileTerms:
    document = instruction.document
    counts: dict[str, Mapping[str, int]] = {"headings": document.heading_terms, "body": document.body_terms}
    for field, texts in _declared_texts(instruction).items():
        found: Counter[str] = Counter()
        for phrase in map(words, texts):
            ordered = stems(phrase)
            found.update(ordered + pairs(ordered))
        counts[field] = found
    lengths = {field: sum(found.values()) for field, found in counts.items()}
    opening = [] if counts["description"] else _opening_of(instruction)
    return FileTerms(counts, lengths, opening)


def declared_forms(instruction: Instruction, wanted: set[str]) -> set[str]:
    """Return each inflection of the file's declared words whose stem is one of `wanted`."""
    found = set(words(" ".join(chain.from_iterable(_declared_texts(instruction).values()))))
    ordered = [word for word in found if word.isascii() and word not in STOP_WORDS]
    forms: set[str] = set()
    for word, stem in zip(ordered, stems(ordered), strict=True):
        if stem in wanted:
            forms.update(inflections(word))
    return forms


def is_pair(term: str) -> bool:
    return " " in term


def _opening_of(instruction: Instruction) -> list[str]:
    prose = ""
    for section in instruction.sections:
        prose += _CODE_BLOCK.sub("", section.text) + "\n\n"
        if len(prose) >= _OPENING_CHARACTERS:
            break
    return terms(prose[:_OPENING_CHARACTERS])


def _declared_texts(instruction: Instruction) -> dict[str, list[str]]:
    sentences = _SENTENCE_END.split(instruction.value("description"))
    return {
        "name": [instruction.name],
        "keywords": instruction.value("keywords") + instruction.value("tags"),
        "description": [_NOT_FOR.sub("", sentence) for sentence in sentences],
        "examples": instruction.value("examples"),
    }
