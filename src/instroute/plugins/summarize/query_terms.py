"""Finds the words of a query in a text.

Words match by their stems, and `parseArgs`, `parse_args` and "parse args" all match each other.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise, repeat

from instroute.text.words import BREAK, STOP_WORDS, plain, stems, words

NEAR = "~"  # before a term, marks a word that only resembles it

_OTHER = "_"  # stands for any word that is not in the query
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SPACE_FOR_PUNCTUATION = re.sub(rb"[^\0a-zA-Z0-9\x80-\xff]", b" ", bytes(range(256)))
_ESCAPE = re.compile(r"\\(?:u(?!0000)([0-9a-fA-F]{4})|[nt])")
_QUANTITY = re.compile(r"\b\d+[a-z]+\b|(?<!\S)\d{1,3}(?: [a-z]+){1,2}(?<![aisu])s\b")  # "50ms", "5 slow requests"
_ID = re.compile(r"(?:[a-zA-Z]*+\d[a-zA-Z\d]*+[-.:/]?)+")  # W1502, 17 or 2024-03-05
_SHORTEST_ABBREVIATION = 3
_SHARED_START = 5  # letters


class Query:
    """A query's terms are the stems of its words. If it has only stop words, they are the terms."""

    def __init__(self, text: str) -> None:
        self._stop_words = STOP_WORDS
        if not stems(_split_words(text)):
            self._stop_words = frozenset()
        sequence = self._stems(text)
        self.terms = set(sequence)
        self._terms_by_form = {term: term for term in sequence}
        for name in filter(_CAMEL_CASE_BOUNDARY.search, re.findall(r"[^\W_]+", text)):
            # "github" in a text counts for both terms of "GitHub".
            self._terms_by_form.update(dict.fromkeys(stems(words(name)), " ".join(self._stems(name))))
        # The pieces of `2024-03-05`, `parse_args` or "room 12" mean little apart, so their pairs count as terms.
        self.compounds = {" ".join(pair) for word in text.split() for pair in pairwise(self._stems(word))}
        for first, second in pairwise(sequence):
            if second.isdigit():
                self.compounds.add(f"{first} {second}")
            elif first.isdigit():
                self.compounds.add(f"{second} {first}")  # data has "5 doors" as `doors: 5`
        self._phrases = {*self.compounds, *map(" ".join, pairwise(sequence))}
        self.ids = self._ids_in(text)
        self._prefixes = set(map(_prefix, self._terms_by_form))
        # A token that is not ASCII has to be folded before a prefix can be seen in it.
        self._may_match = re.compile("|".join([*self._prefixes, "[^ -~]"]).encode(), re.IGNORECASE).search
        self._reduced_tokens = {b"\0": "\0"}
        for word in self._stop_words - {BREAK}:
            self._reduced_tokens.update(dict.fromkeys(f"{word} {word.title()} {word.upper()}".encode().split(), ""))
        self.count_in = lru_cache(self._count_in)

    def reduce(self, texts: list[str]) -> list[str]:
        """Reduce each text to its terms, with "_" for any other word, as in "status _ _ w1502".

        Most rows of a large file then come out the same. They are reduced together, with no Python code run for each.
        """
        joined = " \0 ".join(texts)
        if joined.count("\0") >= len(texts):
            return self.reduce([text.replace("\0", " ") for text in texts])
        joined = _ESCAPE.sub(lambda escape: chr(int(escape[1] or "20", 16)), joined)
        if joined.isascii() and not any(map(joined.lower().__contains__, self._prefixes)):
            return [""] * len(texts)
        tokens = joined.encode(errors="replace").translate(_SPACE_FOR_PUNCTUATION).split()
        for token in filter(self._may_match, set(tokens).difference(self._reduced_tokens)):
            self._reduced_tokens[token] = self._reduce_token(token.decode())
        return " ".join(map(self._reduced_tokens.get, tokens, repeat(_OTHER))).split("\0")

    def count(self, reduced: str) -> Counter[str]:
        """Return how often each term and each phrase is in a reduced text."""
        sequence = reduced.split()
        counts = Counter(sequence)
        del counts[_OTHER]
        if counts:
            counts.update(filter(self._phrases.__contains__, map(" ".join, pairwise(sequence))))
        return counts

    def share_of(self, name: str) -> float:
        """Return the share of the words of a name, or of the end of a path, that are in the query."""
        last_segment = name.rstrip("/").rpartition("/")[2]
        sequence = self.reduce([last_segment])[0].split()
        return sum(map(self.terms.__contains__, sequence)) / max(len(sequence), 1)

    def _ids_in(self, text: str) -> list[set[str]]:
        """Return the terms of each word that names one thing."""
        ids = _ID.findall(_QUANTITY.sub(" ", text))
        codes = [word for word in ids if word[0].isalpha()]  # a number beside W1502 only describes it
        return [{*pieces, *map(" ".join, pairwise(pieces))} for pieces in map(self._stems, codes or ids)]

    def _count_in(self, text: str) -> Counter[str]:
        return self.count(self.reduce([text])[0])

    def _reduce_token(self, token: str) -> str:
        if not any(map(plain(token).__contains__, self._prefixes)):
            return _OTHER
        whole = " ".join(stems(words(token)))
        return self._terms_by_form.get(whole) or " ".join(map(self._reduce_stem, self._stems(token)))

    def _reduce_stem(self, stem: str) -> str:
        if stem in self._terms_by_form:
            return self._terms_by_form[stem]
        return " ".join(NEAR + term for term in sorted(self.terms) if _resembles(stem, term)) or _OTHER

    def _stems(self, text: str) -> list[str]:
        if self._stop_words:
            return stems(_split_words(text))
        return _split_words(text)


def _split_words(text: str) -> list[str]:
    """Return the words of `text`, with camelCase taken apart."""
    spaced = _CAMEL_CASE_BOUNDARY.sub(" ", text)
    return [word for word in words(spaced) if word != BREAK]


def _resembles(stem: str, term: str) -> bool:
    """Return whether a word is to a term as "max" is to "maximum", "license" to "licence" or "maxline" to "line"."""
    if not (stem + term).isalpha() or min(len(stem), len(term)) < _SHORTEST_ABBREVIATION:
        return False
    return term.startswith(stem[:_SHARED_START]) or (len(term) > _SHORTEST_ABBREVIATION and term in stem)


def _prefix(stem: str) -> str:
    """Return what every word that matches or resembles a stem has in it. A text without it is passed over."""
    if not stem.isalpha():
        return stem
    return re.sub(r"(?<=..)[ie]$", "", stem)[:_SHORTEST_ABBREVIATION]  # the stem of "try" is "tri"
