"""The word lists with which the hook tells typos and other languages from the library's own words."""

import gzip
import heapq
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from instroute.index import LEXICON_SHARDS, fingerprint
from instroute.library.model import Instruction
from instroute.storage.memo import remembered
from instroute.text.languages import language_of
from instroute.text.rarity import ranked_words
from instroute.text.tokens import package_folder
from instroute.text.words import ENGLISH, words

_SMALL_VOCABULARY = 1000
_LARGE_VOCABULARY = 30_000
_SAMPLED_FILES = 30
_SAMPLED_CHARACTERS = 600
_MIN_SHARE = 0.2  # of the files, for a language to be the library's
# A prompt that shows its language is not checked for typos, so these need only cover a short one, or a borrowed word.
_OTHER_LANGUAGES = ("es", "fr", "de")
_COMMONEST = 20_000  # words of each
_TOKENIZER_WORDS = 100_000


def vocabulary_rows(terms: Iterable[str], forms: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return, by first letter, the library's stems and the forms of its keywords' words."""
    stems = _by_first_letter(terms)
    inflected = _by_first_letter(forms)
    return {letter: (stems.get(letter, ""), inflected.get(letter, "")) for letter in sorted(stems | inflected)}


def _by_first_letter(listed: Iterable[str]) -> dict[str, str]:
    groups = defaultdict(list)
    for word in listed:
        if " " not in word and "+" not in word and len(word) > 2:
            groups[word[0]].append(word)
    return {letter: " ".join(sorted(group)) for letter, group in groups.items()}


def vocabulary_weight(terms: Iterable[str]) -> float:
    """Return how telling it is that a word is in no file. That is 0 for a tiny library, which lacks most words."""
    size = len([term for term in terms if "+" not in term])
    size = min(max(size, _SMALL_VOCABULARY), _LARGE_VOCABULARY)
    return math.log(size / _SMALL_VOCABULARY)


def languages_of(instructions: list[Instruction]) -> list[str]:
    """Return the languages in which a library is written, the commonest first."""
    sample = instructions[:: len(instructions) // _SAMPLED_FILES + 1]
    counts = Counter(filter(None, map(_language_of_file, sample)))
    return [language for language, count in counts.most_common() if count >= _MIN_SHARE * counts.total()] or [ENGLISH]


def _language_of_file(instruction: Instruction) -> str:
    sections = [section.text for section in instruction.sections[:3]]
    text = " ".join([instruction.value("description"), *sections])
    return language_of(words(text[:_SAMPLED_CHARACTERS]))


@cache
def lexicon() -> list[tuple[bytes, bytes]]:
    """Return the real words, which are never taken for typos: for each shard, English fingerprints and others."""
    folder = package_folder("spellchecker") / "resources"
    return remembered(
        "lexicon", [__file__, str(folder), fingerprint.__code__.co_filename], lambda: _compute_lexicon(folder)
    )


def _compute_lexicon(folder: Path) -> list[tuple[bytes, bytes]]:
    english = _frequencies(folder, "en").keys()
    # The tokenizer knows the names and the jargon that a dictionary lacks.
    others = {word for word, _ in ranked_words(0, _TOKENIZER_WORDS)}
    for language in _OTHER_LANGUAGES:
        frequencies = _frequencies(folder, language)
        commonest = heapq.nlargest(_COMMONEST, frequencies, key=frequencies.__getitem__)
        others.update(words(" ".join(commonest)))
    return list(zip(_shards(english), _shards(sorted(others - english)), strict=True))


def _frequencies(folder: Path, language: str) -> dict[str, int]:
    frequencies: dict[str, int] = json.loads(gzip.decompress((folder / f"{language}.json.gz").read_bytes()))
    return frequencies


def _shards(listed: Iterable[str]) -> list[bytes]:
    shards = [bytearray() for _ in range(LEXICON_SHARDS)]
    for word in listed:
        if word.isalpha():
            number, mark = fingerprint(word)
            shards[number] += mark
    return list(map(bytes, shards))
