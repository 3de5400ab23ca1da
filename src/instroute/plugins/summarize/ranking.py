"""Ranks the units of a file for a query, by BM25, so that a word counts for more the fewer units have it."""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from instroute.plugins.summarize.query_terms import NEAR, Query
from instroute.plugins.summarize.units import Run, Unit

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.75  # BM25's b
_WEAK_WEIGHT = 0.4  # of a word that only resembles a term, and of two terms for standing together as in the query
_REPEAT_WEIGHT = 0.7  # of a log's entry that is like the one before
_MOST_WITH_ONE_NAME = 3  # a name that more units share does not pick one out
_MOST_RANKED = 10_000  # further matches are only counted
_BATCH = 250  # units that are reduced together; a batch without the query's words is passed over
# A match has at least this share of the weight of the words in the best one.
_LEAST_SHARE = 0.15
_LEAST_SHARE_OF_A_RECORD = 0.4


class _Group:
    """The units of a run that reduce to the same text. The first one is scored for all of them."""

    def __init__(self, query: Query, run: Run, reduced: str, positions: Sequence[int]) -> None:
        self.run = run
        self.positions = positions
        self.first = run.unit_at(positions[0])
        self.name = run.name_at(positions[0])
        self.counts = query.count(reduced)
        self.around = query.count_in(" ".join([*self.first.path, self.first.context]))
        self.in_name = query.count_in(self.name)
        self.share_of_name = query.share_of(self.name) if self.in_name else 0
        self.is_named = False  # its whole name is in the query, and few others have it
        self.terms = {*self.counts, *self.around, *self.in_name}
        self.words = self.terms  # those that make it a match
        if self.first.is_record:
            self.words = self.terms & (query.terms | query.compounds)  # a resemblance is not enough


class Ranking:
    """`matches` are the units that answer the query, best first. `weaker` counts the others with any of its words."""

    def __init__(self, query: Query, text: str, units: Iterable[Unit | Run]) -> None:
        self._query = query
        self._text = text
        runs = list(map(Run.of, units))
        self.records = [run for run in runs if run.model.is_record]
        self._record_count = sum(map(len, self.records))
        self._unit_count = sum(map(len, runs))
        groups = [group for run in runs for group in self._groups_in(run) if group.terms]

        self._frequency: Counter[str] = Counter()
        for group in groups:
            self._frequency.update(dict.fromkeys(group.terms, len(group.positions)))
        self.missing = (query.terms | query.compounds) - set(self._frequency)
        self._weights = {term: self._weight(term) for term in self._frequency}
        names = Counter(group.name for group in groups if group.share_of_name == 1 for _ in group.positions)
        for group in groups:
            group.is_named = 0 < names[group.name] <= _MOST_WITH_ONE_NAME

        kept = _without_lesser_records(self._strong_enough(groups))
        self.match_count = _unit_count(kept)
        self.matches = self._best_first(kept)
        weaker = [group for group in set(groups).difference(kept) if query.terms.intersection(group.counts)]
        self.weaker = _unit_count(weaker)
        self.passes_over_records = bool(query.ids and self.records) or any(group.first.is_record for group in weaker)

    def weight_in(self, piece: Unit) -> float:
        """Return the weight of the query's words in a piece of a unit."""
        terms = self._query.count_in(self._text[piece.start : piece.end])
        return math.fsum(self._weights.get(term, 0) for term in terms)

    def _groups_in(self, run: Run) -> list[_Group]:
        alike: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for first in range(0, len(run), _BATCH):
            texts = [self._text[start:end] for start, end in pairwise(run.bounds[first : first + _BATCH + 1])]
            for position, reduced in enumerate(self._query.reduce(texts), first):
                alike[reduced].append(position)
        return [_Group(self._query, run, reduced, positions) for reduced, positions in alike.items()]

    def _weight(self, term: str) -> float:
        word = term.removeprefix(NEAR)
        frequency = min(sum(self._frequency[form] for form in {term, word}), self._unit_count)
        rarity = math.log(1 + (self._unit_count - frequency + 0.5) / (frequency + 0.5))
        if term not in self._query.terms:
            return rarity * _WEAK_WEIGHT
        return rarity

    def _strong_enough(self, groups: list[_Group]) -> Iterator[_Group]:
        candidates = filter(self._stands_out, groups)
        totals = {group: math.fsum(map(self._weights.__getitem__, group.words)) for group in candidates}
        best = max(totals.values(), default=0)
        for group, total in totals.items():
            least_share = _LEAST_SHARE_OF_A_RECORD if group.first.is_record else _LEAST_SHARE
            if group.is_named or total >= best * least_share:
                yield group

    def _stands_out(self, group: _Group) -> bool:
        """Only an id picks its record or log entry. Every order has "status", so that word does not pick one."""
        if self._query.ids and len(group.run) > 1:
            return any(map(group.terms.issuperset, self._query.ids))
        if not group.first.is_record or (group.words.intersection(group.counts) and not self.missing):
            return True
        return any(self._frequency[term] < self._record_count for term in group.words)

    def _best_first(self, groups: list[_Group]) -> list[Unit]:
        """Put the best unit with the rarest word second at worst, however many have several commoner words."""
        ranked = [unit for _, unit in islice(heapq.merge(*map(self._scored_units, groups)), _MOST_RANKED)]
        terms = self._query.terms & {term for group in groups for term in group.counts}
        if terms:
            rarest = min(sorted(terms), key=self._frequency.__getitem__)
            best = max((group for group in groups if rarest in group.terms), key=self._score)
            ranked.insert(1, best.first)
        return list(dict.fromkeys(ranked))

    def _scored_units(self, group: _Group) -> Iterator[tuple[float, Unit]]:
        """Yield the units with their scores, which are negated so that the best sorts first."""
        score = self._score(group)
        for position in group.positions:
            yield -score, group.run.unit_at(position)
            if not group.first.is_record:
                score *= _REPEAT_WEIGHT

    def _score(self, group: _Group) -> float:
        relative_length = (group.first.end - group.first.start) * self._unit_count / len(self._text)
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
        score = math.fsum(self._weights[term] for term in group.around) / 2
        for term, count in group.counts.items():
            score += self._weights[term] * count * (_SATURATION + 1) / (count + damping)
        for term in group.in_name:
            score += self._weights[term] * (0.5 + group.share_of_name**2)
        return score + group.is_named * math.log(self._unit_count) / 2


def _unit_count(groups: list[_Group]) -> int:
    return sum(len(group.positions) for group in groups)


def _without_lesser_records(groups: Iterable[_Group]) -> list[_Group]:
    """Where some records have all the words, drop those beside them that have fewer, unless they are named."""
    kept = []
    collections = defaultdict(list)
    for group in groups:
        if group.first.is_record:
            collections[group.first.path].append(group)
        else:
            kept.append(group)
    for records in collections.values():
        all_words = {word for group in records for word in group.words}
        is_answered = any(group.words == all_words for group in records)
        kept += [group for group in records if group.words == all_words or group.is_named or not is_answered]
    return kept
