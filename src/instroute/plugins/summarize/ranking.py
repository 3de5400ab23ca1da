"""Ranks the units of a file for a query, by BM25, so that a word counts for more the fewer units have it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from instroute.plugins.summarize.query_terms import NEAR, Counts, Query
from instroute.plugins.summarize.units import Unit

_DIGITS = re.compile(r"\d+")
_IDENTIFIER = re.compile(r"[a-z]+\d\w*")

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.75  # BM25's b
_WEAK_WEIGHT = 0.4  # of a word that only resembles a term, and of two terms for standing together as in the query
_IDENTIFIER_WEIGHT = 2  # of a word such as W1502
_REPEAT_WEIGHT = 0.7  # of a passage that differs from a better one only in its numbers
_MOST_WITH_ONE_NAME = 3  # a name that more units share does not pick one out
_MOST_KEPT_ALIKE = 10_000  # of the units with the same evidence, later ones are only counted
# A match has at least this share of the weight of the words in the best one.
_LEAST_SHARE = 0.15
_LEAST_SHARE_OF_A_RECORD = 0.4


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
        self._totals: Counter[_Evidence] = Counter()
        self._record_count = 0
        self.records = range(len(text), 0)  # the offsets from the start of the first record to the end of the last
        for unit in units:
            self._add(unit)

        self._terms = {found: {*dict(found.counts), *dict(found.in_name), *found.around} for found in self._units}
        self._frequency: Counter[str] = Counter()
        for found, terms in self._terms.items():
            self._frequency.update(dict.fromkeys(terms, self._totals[found]))
        self.missing = (query.terms | query.compounds) - set(self._frequency)
        self._weights = {term: self._weight(term) for term in self._frequency}

        kept = self._without_lesser_records(self._strong_enough())
        self.match_count = sum(self._totals[found] for found in kept)
        self.matches = self._best_first(kept)
        weaker = [found for found in self._units.keys() - kept if query.terms.intersection(dict(found.counts))]
        self.weaker = sum(self._totals[found] for found in weaker)
        self.passes_over_records = any(found.collection is not None for found in weaker)

    def weight_in(self, text: str) -> float:
        """Return the weight of the query's words in a piece of a unit."""
        return math.fsum(self._weights.get(term, 0) for term, _ in self._query.count_in(text))

    def _add(self, unit: Unit) -> None:
        self._unit_count += 1
        collection = None
        if unit.is_record:
            self._record_count += 1
            self.records = range(min(self.records.start, unit.start), unit.end)
            collection = unit.path
        counts = self._query.count_in(self._text[unit.start : unit.end])
        around = self._query.terms_around(unit.path, unit.context)
        in_name: Counts = ()
        share = 0.0
        if unit.name and (in_name := self._query.count_in(unit.name)):
            share = self._query.share_of(unit.name)
        if counts or around or in_name:
            found = _Evidence(counts, around, in_name, share, collection)
            self._totals[found] += 1
            if self._totals[found] <= _MOST_KEPT_ALIKE:
                self._units[found].append(unit)

    def _weight(self, term: str) -> float:
        word = term.removeprefix(NEAR)
        frequency = min(sum(self._frequency[form] for form in {term, word}), self._unit_count)
        rarity = math.log(1 + (self._unit_count - frequency + 0.5) / (frequency + 0.5))
        if term not in self._query.terms:
            return rarity * _WEAK_WEIGHT
        if _IDENTIFIER.fullmatch(term):
            return rarity * _IDENTIFIER_WEIGHT
        return rarity

    def _is_named(self, found: _Evidence) -> bool:
        return found.share_of_name == 1 and self._totals[found] <= _MOST_WITH_ONE_NAME

    def _words_of(self, found: _Evidence) -> set[str]:
        """Return the terms that make a unit a match. For a record, a resemblance is not enough."""
        if found.collection is None:
            return self._terms[found]
        return self._terms[found] & (self._query.terms | self._query.compounds)

    def _strong_enough(self) -> list[_Evidence]:
        totals = {}
        for found in self._units:
            if found.collection is None or self._tells_record_apart(found):
                totals[found] = math.fsum(map(self._weights.__getitem__, self._words_of(found)))
        best = max(totals.values(), default=0)
        kept = []
        for found, total in totals.items():
            is_enough_for_a_passage = found.collection is None and total >= best * _LEAST_SHARE
            if self._is_named(found) or is_enough_for_a_passage or total >= best * _LEAST_SHARE_OF_A_RECORD:
                kept.append(found)
        return kept

    def _tells_record_apart(self, found: _Evidence) -> bool:
        """Every order has "status", so that word is no match if the order that is asked for is not in the file."""
        terms = self._words_of(found)
        if terms.intersection(dict(found.counts)) and not self.missing:
            return True
        return any(self._frequency[term] < self._record_count for term in terms)

    def _without_lesser_records(self, candidates: list[_Evidence]) -> list[_Evidence]:
        """Where some records have all the words, drop those beside them that have fewer, unless they are named."""
        all_words: dict[tuple[str, ...] | None, set[str]] = defaultdict(set)
        for found in candidates:
            all_words[found.collection] |= self._words_of(found)
        complete = {found for found in candidates if self._words_of(found) == all_words[found.collection]}
        answered = {found.collection for found in complete} - {None}
        return [
            found
            for found in candidates
            if found in complete or self._is_named(found) or found.collection not in answered
        ]

    def _best_first(self, kept: list[_Evidence]) -> list[Unit]:
        scored = [(self._score(found, unit), unit) for found in kept for unit in self._units[found]]
        scored.sort(key=_by_score)
        repeats: Counter[str] = Counter()
        for position, (score, unit) in enumerate(scored):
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
        return score + self._is_named(found) * math.log(self._unit_count) / 2


def _by_score(scored: tuple[float, Unit]) -> tuple[float, int]:
    score, unit = scored
    return -score, unit.start
