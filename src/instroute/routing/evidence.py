"""Weighing a text for and against each file, and deciding which files it matches."""

from __future__ import annotations

from instroute.routing.keywords import AS_TYPED, Reading, find_keywords
from instroute.routing.ranking import rank
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence, Set

    from instroute.errors import Fault
    from instroute.index.reader import Index
    from instroute.routing.keywords import ByFile
    from instroute.routing.ranking import Ranking

# The scores from which a file is selected by its text, or pointed to.
SELECT_SCORE = 1.0
THRESHOLD_WITH_KEYWORD = 0.95  # a keyword has shown that the prompt is on the library's topics
THRESHOLD_FOR_SHORT_FILE = 0.8  # which costs little to send by mistake, and has few words by which to score
MARGIN = 0.38  # how far below the best a score may be
POINT_SCORE = 0.65
LIKELY_SCORE = 0.33  # a file under this is not considered
CLEAR_LEAD = 0.25  # in evidence over every other file, which earns a likely file a pointer
POINT_EVIDENCE = 0.3  # for a pointer to a file that no word singles out


class Evidence(Value):
    """What a text says for and against each file, by file number."""

    fired: ByFile  # keywords, patterns and globs
    vetoed: ByFile
    ranking: Ranking
    scores: dict[int, float]  # of the likely files
    priorities: dict[int, int]
    users: Set[int]
    faults: Sequence[Fault]
    reading: Reading

    def score(self, number: int) -> float:
        if number in self.scores:
            return self.scores[number]
        return self.ranking.score(number)

    def order(self, number: int) -> tuple[bool, bool, int, float, int]:
        """A sort key: a fired trigger before a text match, the user's first, and then priority, score and name."""
        has_fired = number in self.fired
        is_users = has_fired and number in self.users
        return not has_fired, not is_users, -self.priorities.get(number, 0), -self.score(number), number

    def is_near(self, number: int) -> bool:
        """Return whether a file is a near miss. That needs evidence of its own, since part of a score is shared."""
        score = self.score(number)
        own = self.ranking.evidence[number]
        is_singled_out = number in self.ranking.singled_out
        if score >= POINT_SCORE:
            return is_singled_out or own >= POINT_EVIDENCE
        has_clear_lead = own - self.ranking.signals["runner_up"] >= CLEAR_LEAD
        return score >= LIKELY_SCORE and is_singled_out and has_clear_lead


def gather_evidence(index: Index, text: str, found: Mapping[int, str] = EMPTY, reading: Reading = AS_TYPED) -> Evidence:
    """Weigh `text`. `found` has the triggers that have fired already, such as a glob, by file number."""
    fired, vetoed = find_keywords(index, text, reading)
    for number, trigger in found.items():
        fired.setdefault(number, []).append(trigger)
    faults: list[Fault] = []
    if index.header.has_patterns and text:
        from instroute.routing.patterns import find_patterns

        patterns, faults = find_patterns(index, text)
        for pattern in patterns:
            fired.setdefault(pattern.number, []).append(pattern.expression)
    ranking = rank(index, reading.ranked or text)
    scores = ranking.scores_from(LIKELY_SCORE) if index.config.text_match else {}
    for number in fired:
        scores[number] = ranking.score(number)
    return Evidence(
        fired=fired,
        vetoed=vetoed,
        ranking=ranking,
        scores=scores,
        priorities=index.header.priorities,
        users=index.view.users,
        faults=faults,
        reading=reading,
    )


def decide(index: Index, evidence: Evidence) -> tuple[list[int], list[int], list[int]]:
    """Divide the likely files into matches, near misses and skills, each best first."""
    view = index.view
    # The host's own rule is left to the host, unless a trigger that only instroute knows has fired.
    barred = view.native.union(evidence.vetoed, view.host_rules.keys() - evidence.fired.keys())
    likely = {number: score for number, score in evidence.scores.items() if number not in barred}
    scores = {number: score for number, score in likely.items() if number not in view.skills}
    threshold = _threshold(index, evidence, scores)
    matched = []
    near = []
    for number, score in scores.items():
        if number in evidence.fired or score >= threshold:
            matched.append(number)
        elif evidence.is_near(number):
            near.append(number)
    matched.sort(key=evidence.order)
    near.sort(key=lambda number: (-scores[number], number))
    skills = _matching_skills(index, evidence, likely)
    return matched, near, skills


def _matching_skills(index: Index, evidence: Evidence, scores: dict[int, float]) -> list[int]:
    """Return the skills whose trigger fired, or else the one that the text clearly matches."""
    skills = sorted(scores.keys() & index.view.skills.keys(), key=evidence.order)
    fired = [number for number in skills if number in evidence.fired]
    if fired or not skills:
        return fired[: index.config.max_files]
    if scores[skills[0]] >= _threshold(index, evidence, scores):
        return skills[:1]
    return []


def _threshold(index: Index, evidence: Evidence, scores: dict[int, float]) -> float:
    """Return the score from which a file matches by its text."""
    if not scores:
        return SELECT_SCORE
    best = max(scores, key=scores.__getitem__)
    has_keyword = not scores.keys().isdisjoint(evidence.fired)
    on_topic_from = THRESHOLD_WITH_KEYWORD if has_keyword else SELECT_SCORE
    if scores[best] >= on_topic_from:
        return scores[best] - MARGIN
    if _passes_as_short_file(index, evidence, best):
        return scores[best]
    return SELECT_SCORE


def _passes_as_short_file(index: Index, evidence: Evidence, number: int) -> bool:
    """Return whether a short file may pass at the lower threshold.

    The prompt must have an uncommon word from the file's name, keywords or description.
    """
    ranking = evidence.ranking
    declares_every_word = ranking.declared.get(number) == len(ranking.stems)
    if evidence.score(number) < THRESHOLD_FOR_SHORT_FILE and not declares_every_word:
        return False
    return number in ranking.singled_out and not ranking.stems.isdisjoint(index.distinctive_terms(number))
