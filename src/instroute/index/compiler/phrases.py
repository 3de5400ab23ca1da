"""Compiling keywords for `routing.keywords`."""

import re
from collections import defaultdict

from instroute.index import Phrase
from instroute.library.model import Instruction
from instroute.text.english import inflections
from instroute.text.prompts import own_words
from instroute.text.words import BREAK, example_key, plain, words

EXAMPLE = "a saved example"  # the trigger that fires when a prompt is one of the `examples`

# A symbol at either end, or between digits, is part of the word: c++, .env, 3.10.
_SYMBOLIC = re.compile(r"^[-.#@$/~<!&%]+\w|\w[+#>%/]+$|\d[^\w\s]\d")
# A Japanese or Korean verb, without the ending that changes: 削除する is also 削除して.
_CONJUGATED = re.compile(
    r"(.*[\u30a0-\u9fff]{2}|.+[\u3041-\u309f][\u3400-\u9fff])(?:する|[うくぐすつぬぶむる])|(..+)하다"
)


def compile_phrases(instructions: list[Instruction]) -> dict[str, list[Phrase]]:
    """Return the phrases by their first word. Those without a letter are filed under ""."""
    by_first_word: dict[str, list[Phrase]] = defaultdict(list)
    for number, instruction in enumerate(instructions):
        phrases = []
        for written in instruction.value("keywords"):
            phrases += _readings(number, written, vetoes=False)
        for written in instruction.value("exclude"):
            phrases += _readings(number, written, vetoes=True)
        for phrase in phrases:
            by_first_word[next(iter(phrase.words), "")].append(phrase)
        for example in instruction.value("examples"):
            if key := key_of_example(example):
                by_first_word[key].append(Phrase(number=number, written=EXAMPLE, words=(), literal="", vetoes=False))
    return by_first_word


def key_of_example(example: str) -> str:
    """Return what a prompt must share with `example` to be the same one, or "" if it has no words."""
    found = words(own_words(example))
    return example_key(found) if set(found) - {BREAK} else ""


def word_forms(phrases_by_first_word: dict[str, list[Phrase]]) -> dict[str, list[str]]:
    """Return each inflection of a word in a phrase, with the words that it is an inflection of."""
    vocabulary: set[str] = set()
    for phrases in phrases_by_first_word.values():
        for phrase in phrases:
            vocabulary.update(phrase.words)
    forms: dict[str, list[str]] = defaultdict(list)
    for word in vocabulary:
        for form in inflections(word):
            forms[form].append(word)
    return forms


def _readings(number: int, written: str, *, vetoes: bool) -> list[Phrase]:
    text = " ".join(plain(written).split())
    text = text.strip("*?!,;:\"'").rstrip(".") or text
    found = tuple(words(text))
    if set(found) <= {BREAK}:
        return [Phrase(number=number, written=written, words=(), literal=text, vetoes=vetoes)]
    phrase = Phrase(number=number, written=written, words=found, literal=_literal_in(text), vetoes=vetoes)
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
