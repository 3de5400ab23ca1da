"""Ranks the units of a file for a query, by BM25, so that a word counts for more the fewer units have it.

Words match by their stems, and `parseArgs`, `parse_args` and "parse args" all match each other.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from instroute.plugins.summarize.units import Unit
from instroute.text.words import BREAK, STOP_WORDS, plain, stems, words

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TOKEN = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")  # ends at any ASCII character that is no letter or digit
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nt])")
_DIGITS = re.compile(r"\d+")

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.6  # BM25's b
_PHRASE_WEIGHT = 0.4  # of two words that stand together as they do in the query
_REPEAT_WEIGHT = 0.7  # of a unit that differs from a better one only in its numbers
_COMPARED_FOR_REPEATS = 20_000
# A match has at least this share of the weight of the words in the best one.
_LEAST_SHARE = 0.25
_LEAST_SHARE_OF_A_RECORD = 0.5

Counts = tuple[tuple[str, int], ...]


class Query:
    """A query's terms are the stems of its words. If it has only stop words, they are the terms."""

    def __init__(self, text: str) -> None:
        self._keeps_stop_words = not stems(_split_words(text))
        sequence = self._stems(text)
        self.terms = set(sequence)
        self._terms_by_form = {term: (term,) for term in sequence}
        for name in filter(_CAMEL_CASE_BOUNDARY.search, _TOKEN.findall(text)):
            # "github" in a text counts for both terms of "GitHub".
            self._terms_by_form.update(dict.fromkeys(stems(words(name)), tuple(self._stems(name))))
        self.phrases = set(map(" ".join, pairwise(sequence)))
        # The pieces of `2024-03-05` or `parse_args` mean little apart, so their pairs count as terms.
        self.compounds = {" ".join(pair) for word in text.split() for pair in pairwise(self._stems(word))}
        self._prefixes = re.compile("|".join(re.escape(_prefix(form)) for form in self._terms_by_form))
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
        """Return the share of the words of `name` that are in the query."""
        sequence = list(chain.from_iterable(map(self._terms_of_token, _TOKEN.findall(name))))
        return 1 - sequence.count("") / max(len(sequence), 1)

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
        return tuple(term for stem in self._stems(token) for term in self._terms_by_form.get(stem, [""]))

    def _stems(self, text: str) -> list[str]:
        if self._keeps_stop_words:
            return _split_words(text)
        return stems(_split_words(text))


def _split_words(text: str) -> list[str]:
    """Return the words of `text`, with camelCase taken apart."""
    spaced = _CAMEL_CASE_BOUNDARY.sub(" ", text)
    return [word for word in words(spaced) if word != BREAK]


def _prefix(stem: str) -> str:
    """Return what the forms of a word start with: "entr" for "entries", whose stem is "entri"."""
    return re.sub(r"(?<=..)[ie]$", "", stem)


class _Evidence(NamedTuple):
    """What a unit has of a query. Many units have the same, and share one of these."""

    counts: Counts
    around: frozenset[str]  # the terms in its path and context
    in_name: Counts
    share_of_name: float
    collection: tuple[str, ...] | None  # the path of a record


class Ranking:
    """`matches` are the units that answer the query, best first. `weaker` counts the others with any of its words."""

    def __init__(self, query: Query, text: str, units: Iterable[Unit]) -> None:
        self._query = query
        self._text = text
        self._units: dict[_Evidence, list[Unit]] = defaultdict(list)
        self._unit_count = 0
        self.record_starts: list[int] = []
        for unit in units:
            self._add(unit)

        self._terms = {found: {*dict(found.counts), *dict(found.in_name), *found.around} for found in self._units}
        self._frequency: Counter[str] = Counter()
        for found, terms in self._terms.items():
            self._frequency.update(dict.fromkeys(terms, len(self._units[found])))
        self.missing = query.terms - set(self._frequency)
        self._weights = {term: self._weight(term) for term in self._frequency}

        kept = self._without_lesser_records(self._strong_enough())
        self.matches = self._best_first(kept)
        self.weaker = sum(len(self._units[found]) for found in self._units.keys() - kept if found.counts)

    def weight_in(self, text: str) -> float:
        """Return the weight of the query's words in a piece of a unit."""
        return math.fsum(self._weights.get(term, 0) for term, _ in self._query.count_in(text))

    def _add(self, unit: Unit) -> None:
        self._unit_count += 1
        collection = None
        if unit.is_record:
            self.record_starts.append(unit.start)
            collection = unit.path
        counts = self._query.count_in(self._text[unit.start : unit.end])
        around = self._query.terms_around(unit.path, unit.context)
        in_name: Counts = ()
        share = 0.0
        if unit.name and (in_name := self._query.count_in(unit.name)):
            share = self._query.share_of(unit.name)
        if counts or around or in_name:
            self._units[_Evidence(counts, around, in_name, share, collection)].append(unit)

    def _weight(self, term: str) -> float:
        frequency = self._frequency[term]
        rarity = math.log(1 + (self._unit_count - frequency + 0.5) / (frequency + 0.5))
        if term in self._query.phrases:
            return rarity * _PHRASE_WEIGHT
        return rarity

    def _words_of(self, found: _Evidence) -> frozenset[str]:
        return frozenset(self._terms[found] - (self._query.phrases - self._query.compounds))

    def _strong_enough(self) -> list[_Evidence]:
        totals = {}
        for found in self._units:
            if found.collection is None or self._tells_record_apart(found):
                totals[found] = math.fsum(map(self._weights.__getitem__, self._words_of(found)))
        best = max(totals.values(), default=0)
        kept = []
        for found, total in totals.items():
            is_passage = found.collection is None
            if total >= best * _LEAST_SHARE_OF_A_RECORD or (is_passage and total >= best * _LEAST_SHARE):
                kept.append(found)
        return kept

    def _tells_record_apart(self, found: _Evidence) -> bool:
        """Every order has "status", so that word is no match if the order that is asked for is not in the file."""
        if found.counts and not self.missing:
            return True
        records = len(self.record_starts)
        return any(self._frequency[term] < records for term in self._terms[found])

    def _without_lesser_records(self, candidates: list[_Evidence]) -> list[_Evidence]:
        """Drop a record if one beside it has all of its words and more, unless the query names it."""
        word_sets = defaultdict(set)
        for found in candidates:
            if found.collection is not None:
                word_sets[found.collection].add(self._words_of(found))
        kept = []
        for found in candidates:
            is_lesser = found.collection is not None and any(
                map(self._words_of(found).__lt__, word_sets[found.collection])
            )
            if found.share_of_name == 1 or not is_lesser:
                kept.append(found)
        return kept

    def _best_first(self, kept: list[_Evidence]) -> list[Unit]:
        scored = [(self._score(found, unit), unit) for found in kept for unit in self._units[found]]
        scored.sort(key=_by_score)
        repeats: Counter[str] = Counter()
        for position, (score, unit) in enumerate(scored[:_COMPARED_FOR_REPEATS]):
            if not unit.is_record:
                form = _DIGITS.sub("", self._text[unit.start : unit.end])
                scored[position] = (score * _REPEAT_WEIGHT ** repeats[form], unit)
                repeats[form] += 1
        scored.sort(key=_by_score)
        return self._with_rarest_word_early([unit for _, unit in scored], kept)

    def _with_rarest_word_early(self, ranked: list[Unit], kept: list[_Evidence]) -> list[Unit]:
        """Put the best unit with the rarest word second at worst, however many have several commoner words."""
        terms = {term for found in kept for term, _ in found.counts} & self._query.terms
        rarest = min(sorted(terms), key=self._frequency.__getitem__, default="")
        starts = {unit.start for found in kept if rarest in self._terms[found] for unit in self._units[found]}
        position = next((position for position, unit in enumerate(ranked) if unit.start in starts), 0)
        if position > 1:
            ranked.insert(1, ranked.pop(position))
        return ranked

    def _score(self, found: _Evidence, unit: Unit) -> float:
        relative_length = (unit.end - unit.start) * self._unit_count / len(self._text)
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
        score = math.fsum(self._weights[term] for term in found.around) / 2
        for term, count in found.counts:
            score += self._weights[term] * count * (_SATURATION + 1) / (count + damping)
        for term, _ in found.in_name:
            score += self._weights[term] * (0.5 + found.share_of_name**2)
        return score


def _by_score(scored: tuple[float, Unit]) -> tuple[float, int]:
    score, unit = scored
    return -score, unit.start
