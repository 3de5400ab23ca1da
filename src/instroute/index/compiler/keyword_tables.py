"""Gathering the files' keywords into the tables that `routing.keywords` looks a prompt's words up in."""

from typing import Any

from instroute.index import Phrase
from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.phrases import compile_phrases, word_forms
from instroute.library.model import Instruction
from instroute.storage.table_writer import EncodedMap

_Rows = tuple[tuple[Any, ...], ...]  # each a stored Phrase


def phrase_table(files: Derivations) -> EncodedMap:
    """Return the stored phrases by their first word."""
    return files.by_key("phrases", _phrases_of, _numbered)


def form_table(files: Derivations) -> EncodedMap:
    """Return each form of a word, and the keyword words that it is of."""
    return files.by_key("forms", _forms_of, _joined)


def _phrases_of(instruction: Instruction) -> dict[str, _Rows]:
    return {word: tuple(map(Phrase.to_row, phrases)) for word, phrases in compile_phrases([instruction]).items()}


def _numbered(_: str, numbers: list[int], entries: list[_Rows]) -> list[tuple[Any, ...]]:
    files = zip(numbers, entries, strict=True)
    return [Phrase.from_row(row).replace(number=number).to_row() for number, rows in files for row in rows]


def _forms_of(instruction: Instruction) -> dict[str, tuple[str, ...]]:
    return {form: tuple(words) for form, words in word_forms(compile_phrases([instruction])).items()}


def _joined(_form: str, _numbers: list[int], entries: list[tuple[str, ...]]) -> str:
    """A long prompt loads all of these, and lists load slowly."""
    return " ".join(sorted({word for words in entries for word in words}))
