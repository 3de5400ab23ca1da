"""How rare a word is in everyday English and code, judged by its rank in the tokenizer, which follows frequency."""

import math
from collections.abc import Iterator
from functools import cache

from instroute.storage.memo import remembered
from instroute.text.tokens import encoding
from instroute.text.words import STOP_WORDS, stems

_COMMONEST_RANK = 300
_RAREST_RANK = 60_000


@cache
def rarities() -> dict[str, float]:
    """Return the rarity of each stem, from 0 for the commonest to 1. A stem that is not listed counts as 1."""
    return remembered("rarities", [__file__], _compute_rarities)


def _compute_rarities() -> dict[str, float]:
    ranked = [(word, rank) for word, rank in ranked_words(_COMMONEST_RANK, _RAREST_RANK) if word not in STOP_WORDS]
    words, ranks = zip(*ranked, strict=True)
    frequencies: dict[str, float] = {}
    for stem, rank in zip(stems(list(words)), ranks, strict=True):
        frequencies[stem] = frequencies.get(stem, 0) + 1 / rank  # Zipf's law
    return {stem: _rarity(frequency) for stem, frequency in frequencies.items()}


def ranked_words(start: int, end: int) -> Iterator[tuple[str, int]]:
    """Yield each of the tokenizer's tokens from `start` to `end` that is a whole word, with its rank."""
    for rank, token in enumerate(encoding().decode_tokens_bytes(range(start, end)), start):
        if token.startswith(b" ") and token[1:].isalpha():
            yield token[1:].decode().lower(), rank


def _rarity(frequency: float) -> float:
    span = math.log(_RAREST_RANK / _COMMONEST_RANK)
    return max(0, -math.log(frequency * _COMMONEST_RANK) / span)
