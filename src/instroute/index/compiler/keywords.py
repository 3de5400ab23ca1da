"""Compiling keywords, `exclude` words and examples into the tables that a prompt's words are looked up in."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from instroute.index import Phrase
from instroute.index.compiler.incremental import Derivations
from instroute.library.model import Instruction
from instroute.storage.table_writer import EncodedMap
from instroute.text.english import inflections
from instroute.text.prompts import own_words
from instroute.text.words import BREAK, example_key, plain, words

_Rows = tuple[tuple[Any, ...], ...]  # each a stored Phrase
EXAMPLE = "a saved example"  # the trigger that fires when a prompt is one of the `examples`

# A symbol at either end, or between digits, is part of the word: c++, .env, 3.10.
_SYMBOLIC = re.compile(r"^[-.#@$/~<!&%]+\w|\w[+#>%/]+$|\d[^\w\s]\d")
# A Japanese or Korean verb, without the ending that changes: 削除する is also 削除して.
_CONJUGATED = re.compile(
    r"(.*[\u30a0-\u9fff]{2}|.+[\u3041-\u309f][\u3400-\u9fff])(?:する|[うくぐすつぬぶむる])|(..+)하다"
)


def phrase_table(files: Derivations) -> EncodedMap:
    """Return the stored phrases by their first word."""
    return files.by_key("phrases", _phrases_of, _numbered)


def form_table(files: Derivations) -> EncodedMap:
    """Return the words of all keywords, by each of their inflections."""
    return files.by_key("forms", _forms_of, _joined)


def key_of_example(example: str) -> str:
    """Return what a prompt must share with `example` to be the same one, or "" if it has no words."""
    found = words(own_words(example))
    if set(found) <= {BREAK}:
        return ""
    return example_key(found)


def _phrases_of(instruction: Instruction) -> dict[str, _Rows]:
    """Return one file's stored phrases by their first word, which is "" for those without a letter."""
    rows: dict[str, _Rows] = defaultdict(tuple)
    for phrase in _keyword_phrases(instruction):
        rows[next(iter(phrase.words), "")] += (phrase.to_row(),)
    for example in instruction.value("examples"):
        if key := key_of_example(example):
            rows[key] += (Phrase(written=EXAMPLE).to_row(),)
    return rows


def _numbered(_: str, numbers: list[int], entries: list[_Rows]) -> list[tuple[Any, ...]]:
    files = zip(numbers, entries, strict=True)
    return [Phrase.from_row(row).replace(number=number).to_row() for number, rows in files for row in rows]


def _forms_of(instruction: Instruction) -> dict[str, tuple[str, ...]]:
    forms: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for word in {word for phrase in _keyword_phrases(instruction) for word in phrase.words}:
        for form in inflections(word):
            forms[form] += (word,)
    return forms


def _joined(_form: str, _numbers: list[int], entries: list[tuple[str, ...]]) -> str:
    """Join the words into one text, which loads faster than a list. A long prompt loads many of them."""
    return " ".join(sorted({word for words in entries for word in words}))


def _keyword_phrases(instruction: Instruction) -> Iterator[Phrase]:
    for key in ("keywords", "exclude"):
        for written in instruction.value(key):
            yield from _readings(written, vetoes=key == "exclude")


def _readings(written: str, *, vetoes: bool) -> list[Phrase]:
    """Return the ways to match one keyword. `_numbered` fills in the file's number later."""
    text = " ".join(plain(written).split())
    text = text.strip("*?!,;:\"'").rstrip(".") or text
    found = tuple(words(text))
    if set(found) <= {BREAK}:
        return [Phrase(written=written, literal=text, vetoes=vetoes)]
    phrase = Phrase(written=written, words=found, literal=_literal_in(text), vetoes=vetoes)
    if verb := _CONJUGATED.fullmatch(text):
        return [phrase.replace(words=tuple(words(verb[1] or verb[2])))]
    is_compound = len(found) > 1 and " " not in text and text.isascii()
    if is_compound and not phrase.literal:
        return [phrase, phrase.replace(words=("".join(found),))]  # node.js is also written nodejs
    return [phrase]


def _literal_in(text: str) -> str:
    """Return the part of a keyword that must be found with its symbols, if there is one."""
    if len(text) == 1 and text.isascii():
        return text  # a lone letter must not be found in "c++" or "c#"
    for chunk in text.split():
        if _SYMBOLIC.search(chunk):
            return chunk.rstrip(".,;:?!")
    return ""
