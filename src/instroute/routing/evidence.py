"""Reading a prompt or a call, weighing its words for and against each file, and deciding which files it matches."""

from __future__ import annotations

from instroute.routing.keywords import AS_TYPED, Reading, find_keywords
from instroute.routing.ranking import rank
from instroute.text.prompts import own_words
from instroute.text.words import ENGLISH, STOP_WORDS
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence, Set

    from instroute.errors import Fault
    from instroute.events import Event
    from instroute.index.reader import Index
    from instroute.routing.keywords import ByFile
    from instroute.routing.ranking import Ranking

    Rescore = Callable[[Event, dict[str, float]], dict[str, float]]

# The scores from which a file is selected by its text, or pointed to.
SELECT_SCORE = 1.0
THRESHOLD_WITH_KEYWORD = 0.95  # a keyword has shown that the prompt is on the library's topics
THRESHOLD_FOR_SHORT_FILE = 0.8  # which costs little to send by mistake, and has few words by which to score
MARGIN = 0.38  # how far below the best a score may be
POINT_SCORE = 0.65
LIKELY_SCORE = 0.33  # a file under this is not considered
CLEAR_LEAD = 0.25  # in evidence over every other file, which earns a likely file a pointer
POINT_EVIDENCE = 0.3  # for a pointer to a file that no word singles out

_EDGE_CHARACTERS = 600  # the request is at the start or the end of a long prompt
_TYPO_LENGTHS = range(3, 25)
# A sentence in Spanish, Portuguese, French, Italian, German or Dutch is likely to have one of these.
_FOREIGN_SMALL_WORDS = """
el la los las un una de del en que por para con y es um uma da na com os le les des du une et est pour dans il di che
per della der die das den dem ein eine einen und ist nicht mit bitte ich zu von auf het een van voor
"""
_FOREIGN_MARKERS = frozenset(_FOREIGN_SMALL_WORDS.split())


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
    if index.has("patterns") and text:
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


def weigh_prompt(index: Index, event: Event, rescore: Rescore | None) -> tuple[Evidence, set[int]]:
    """Return the evidence in the user's own words, and the skills that they call."""
    globs = {}
    if index.has_tool_rules and index.acts.files_with_globs_for(event.prompt):
        from instroute.routing.tool_rules import match_paths_in_prompt

        globs = match_paths_in_prompt(index, event, own_words(event.prompt, addresses=True))
    # A path in the prompt is about to be read, which is when the host adds its own rule.
    globs = {number: glob for number, glob in globs.items() if number not in index.view.host_rules}
    text = own_words(event.prompt)
    evidence = gather_evidence(index, text, globs, read_prompt(index, text))
    if rescore:
        evidence = _rescored(index, event, evidence, rescore)
    return evidence, _skills_called_in(index, text)


def read_prompt(index: Index, text: str) -> Reading:
    """Return how `text` reads in the library's own words. Plain English that is spelt right loads nothing more."""
    parts = _head_middle_tail(text)
    edges = f"{parts[0]}\n{parts[2]}"
    is_english = index.header.languages == [ENGLISH] and _FOREIGN_MARKERS.isdisjoint(edges.lower().split())
    if not (is_english and edges.isascii()):
        from instroute.routing.foreign import read_foreign

        reading = read_foreign(index, parts)
        if reading:
            return reading
    suspects = _suspects(index, _plain_words(edges))
    if not suspects:
        return AS_TYPED
    from instroute.routing.typos import correct_typos

    return correct_typos(index, parts, suspects)


def _head_middle_tail(text: str) -> tuple[str, str, str]:
    if len(text) <= 2 * _EDGE_CHARACTERS:
        return text, "", ""
    # At spaces, since half a word would look like a typo.
    head = text[:_EDGE_CHARACTERS].rsplit(" ", 1)[0]
    tail = text[-_EDGE_CHARACTERS:].split(" ", 1)[-1]
    return head, text[len(head) : len(text) - len(tail)], tail


def _plain_words(text: str) -> dict[str, bool]:
    """Return the words that could be typos, each with whether it could also be a name or a part of one.

    Nothing counts that is quoted, indented or part of an identifier.
    """
    for quote in '`"':
        text = " _ ".join(text.split(quote)[::2])
    found: dict[str, bool] = {}
    for line in text.split("\n"):
        if line.startswith(("    ", "\t")):
            continue
        before = "."
        for chunk in line.split():
            pieces = chunk.lstrip("(").rstrip(".,;:?!)").split("-")
            if all(map(_is_plain_word, pieces)):
                is_name = _may_be_name(pieces, before)
                found.update({piece: is_name or found.get(piece, False) for piece in pieces})
            before = chunk
    return found


def _is_plain_word(word: str) -> bool:
    return word.isalpha() and (word.islower() or word.istitle() or word.isupper())


def _may_be_name(pieces: list[str], before: str) -> bool:
    starts_sentence = pieces[0].istitle() and before[-1] in ".?!"
    return len(pieces) > 1 or not (pieces[0].islower() or starts_sentence)


def _suspects(index: Index, found: dict[str, bool]) -> dict[str, bool]:
    """Keep the words that are neither real nor the library's."""
    lowered = {word.lower(): word for word in found if word.isascii() and len(word) in _TYPO_LENGTHS}
    unreal = [word for word in lowered if word not in STOP_WORDS and not index.is_real_word(word)]
    if not unreal:
        return {}
    own = index.postings(unreal).keys() | index.keyword_words(unreal).keys()
    return {lowered[word]: found[lowered[word]] for word in unreal if word not in own}


def _skills_called_in(index: Index, text: str) -> set[int]:
    """Return the skills that a prompt calls as /name or $name, which the host answers by itself."""
    if not index.view.skills:
        return set()
    called = {chunk[1:].rstrip(".,;:!?") for chunk in text.split() if chunk.startswith(("/", "$"))}
    return {number for number, name in index.view.skills.items() if name and name in called}


def _rescored(index: Index, event: Event, evidence: Evidence, rescore: Rescore) -> Evidence:
    scores = dict(evidence.scores)
    candidates = {index.entry(number).name: score for number, score in scores.items()}
    for name, score in rescore(event, candidates).items():
        number = index.number(name)
        if number is not None:
            scores[number] = score
    return evidence.replace(scores=scores)
