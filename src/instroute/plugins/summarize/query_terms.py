"""Finds the words of a query in a text.

Words match by their stems, and `parseArgs`, `parse_args` and "parse args" all match each other.
"""

import re
from functools import lru_cache
from itertools import chain, pairwise

from instroute.text.words import BREAK, STOP_WORDS, plain, stems, words

NEAR = "~"  # before a term, marks a word that only resembles it

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TOKEN = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")  # ends at any ASCII character that is no letter or digit
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nt])")
_SHORTEST_ABBREVIATION = 3
_SHARED_START = 5  # letters

Counts = tuple[tuple[str, int], ...]


class Query:
    """A query's terms are the stems of its words. If it has only stop words, they are the terms."""

    def __init__(self, text: str) -> None:
        self._keeps_stop_words = not stems(_split_words(text))
        sequence = self._stems(text)
        self.terms = set(sequence)
        self._terms_by_form: dict[str, tuple[str, ...]] = {term: (term,) for term in sequence}
        for name in filter(_CAMEL_CASE_BOUNDARY.search, _TOKEN.findall(text)):
            # "github" in a text counts for both terms of "GitHub".
            self._terms_by_form.update(dict.fromkeys(stems(words(name)), tuple(self._stems(name))))
        self.phrases = set(map(" ".join, pairwise(sequence)))
        # The pieces of `2024-03-05`, `parse_args` or "room 12" mean little apart, so their pairs count as terms.
        self.compounds = {" ".join(pair) for word in text.split() for pair in pairwise(self._stems(word))}
        self.compounds.update(phrase for phrase in self.phrases if phrase.split()[1].isdigit())
        self._prefixes = re.compile("|".join(sorted({re.escape(_prefix(form)) for form in self._terms_by_form})))
        self._terms_of_token = lru_cache(1 << 15)(self._read_token)
        self.terms_around = lru_cache(1 << 8)(self._read_surroundings)

    def count_in(self, text: str) -> Counts:
        """Return how often each term and each phrase is in `text`."""
        if "\\" in text:
            text = _ESCAPE.sub(lambda escape: chr(int(escape[1] or "20", 16)), text)
        if not self._prefixes.search(plain(text)):
            return ()
        sequence = list(chain.from_iterable(map(self._terms_of_token, _TOKEN.findall(text))))
        found = list(filter(None, sequence))
        if len(found) > 1:
            found += filter(self.phrases.__contains__, map(" ".join, filter(all, pairwise(sequence))))
        return tuple((term, found.count(term)) for term in sorted(set(found)))

    def share_of(self, name: str) -> float:
        """Return the share of the words of a name, or of the end of a path, that are in the query."""
        last_segment = name.rstrip("/").rpartition("/")[2]
        sequence = list(chain.from_iterable(map(self._terms_of_token, _TOKEN.findall(last_segment))))
        return sum(map(self.terms.__contains__, sequence)) / max(len(sequence), 1)

    def _read_surroundings(self, path: tuple[str, ...], context: str) -> frozenset[str]:
        return frozenset(dict(self.count_in(" ".join([*path, context]))))

    def _read_token(self, token: str) -> tuple[str, ...]:
        """Return the terms in a token, with "" for any other word that is not a stop word."""
        folded = plain(token)
        if folded in STOP_WORDS and not self._keeps_stop_words:
            return ()
        if not self._prefixes.search(folded):
            return ("",)
        whole = " ".join(stems(words(token)))
        if whole in self._terms_by_form:
            return self._terms_by_form[whole]
        return tuple(chain.from_iterable(map(self._terms_of_stem, self._stems(token))))

    def _terms_of_stem(self, stem: str) -> tuple[str, ...]:
        if stem in self._terms_by_form:
            return self._terms_by_form[stem]
        return tuple(NEAR + term for term in sorted(self.terms) if _resembles(stem, term)) or ("",)

    def _stems(self, text: str) -> list[str]:
        if self._keeps_stop_words:
            return _split_words(text)
        return stems(_split_words(text))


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
