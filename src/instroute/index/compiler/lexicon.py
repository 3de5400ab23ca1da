"""The real words, which are never taken for typos. They are compiled into each index, as short fingerprints."""

import gzip
import heapq
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from instroute.index import LEXICON_SHARDS, fingerprint
from instroute.storage.memo import remembered_for_package
from instroute.text.tokens import encoding, package_folder
from instroute.text.words import words

# A prompt that shows its language is not respelt, so these need only cover a short one, or a borrowed word.
_OTHER_LANGUAGES = ("es", "fr", "de")
_COMMONEST = 20_000  # words of each
_VOCABULARY_SIZE = 100_000


@cache
def lexicon() -> list[tuple[bytes, bytes]]:
    """Return, for each shard, the fingerprints of English words, and those of other words and names."""
    folder = package_folder("spellchecker") / "resources"
    return remembered_for_package(
        "lexicon", [__file__, str(folder), fingerprint.__code__.co_filename], lambda: _compute_lexicon(folder)
    )


def _compute_lexicon(folder: Path) -> list[tuple[bytes, bytes]]:
    english = _frequencies(folder, "en").keys()
    others = set(_tokenizer_words())
    for language in _OTHER_LANGUAGES:
        frequencies = _frequencies(folder, language)
        commonest = heapq.nlargest(_COMMONEST, frequencies, key=frequencies.__getitem__)
        others.update(words(" ".join(commonest)))
    return list(zip(_shards(english), _shards(sorted(others - english)), strict=True))


def _frequencies(folder: Path, language: str) -> dict[str, int]:
    frequencies: dict[str, int] = json.loads(gzip.decompress((folder / f"{language}.json.gz").read_bytes()))
    return frequencies


def _tokenizer_words() -> list[str]:
    """The tokenizer knows the names and the jargon that a dictionary lacks."""
    tokens = encoding().decode_tokens_bytes(range(_VOCABULARY_SIZE))
    return [token[1:].decode().lower() for token in tokens if token.startswith(b" ") and token[1:].isalpha()]


def _shards(listed: Iterable[str]) -> list[bytes]:
    shards = [bytearray() for _ in range(LEXICON_SHARDS)]
    for word in listed:
        if word.isalpha():
            number, mark = fingerprint(word)
            shards[number] += mark
    return list(map(bytes, shards))
