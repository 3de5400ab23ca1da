"""Why each file was selected, pointed to or dropped."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from instroute.index.reader import Index
from instroute.routing import Matches, Plan
from instroute.routing.evidence import SELECT_SCORE, Evidence
from instroute.routing.ranking import Ranking
from instroute.text.words import stems, words
from instroute.values import EMPTY

_MAX_TERMS = 6


class Candidate(NamedTuple):
    name: str
    score: float
    keywords: list[str]  # and patterns, that fired
    terms: list[str]  # the prompt's words that count most in the score
    verdict: str  # "selected", "pointed" or "dropped"
    why: str
    respelt: Mapping[str, str] = EMPTY  # the correction of each typo that counts for it


def explain(index: Index, matches: Matches, plan: Plan) -> list[Candidate]:
    """Describe every file that the prompt says anything for, best first."""
    evidence = matches.evidence
    if evidence is None:
        return []
    terms = _best_terms(evidence.ranking)
    verdicts = {entry.number: "selected" for entry in plan.chosen}
    for entry in plan.pointers:
        verdicts.setdefault(entry.number, "pointed")
    for number in sorted({*terms, *evidence.scores, *evidence.vetoed}, key=evidence.order):
        verdicts.setdefault(number, "dropped")

    matched = {*matches.numbers, *matches.skills}
    candidates = []
    for number, verdict in verdicts.items():
        if verdict == "selected":
            why = _why_selected(evidence, number, number in matched, plan.reason)
        else:
            why = _why_left_to_host(index, number, number in matched) or _why_not_selected(
                index, evidence, number, number in matched
            )
        score = round(max(evidence.score(number), 0), 2)
        keywords = evidence.fired.get(number, [])
        name = index.entry(number).name
        respelt = _typos_for(evidence, number)
        candidates.append(Candidate(name, score, keywords, terms.get(number, []), verdict, why, respelt))
    return candidates


def _typos_for(evidence: Evidence, number: int) -> dict[str, str]:
    """Return the corrections that are in one of the file's triggers that fired, or among its terms."""
    triggers = " ".join(evidence.fired.get(number, []) + evidence.vetoed.get(number, []))
    trigger_words = set(words(triggers))
    found = {}
    for typo, correction in evidence.reading.typos.items():
        postings = [evidence.ranking.postings.get(stem) for stem in stems([correction])]
        is_term = any(number in row[1::2] for row in postings if row)
        if is_term or trigger_words.intersection(evidence.reading.meant.get(typo, ())):
            found[typo] = correction
    return found


def _best_terms(ranking: Ranking) -> dict[int, list[str]]:
    """Return, by file number, the words that count most for the file, as the prompt spells them."""
    spellings: dict[str, str] = {}
    for word in ranking.words:
        for stem in stems([word]):
            spellings.setdefault(stem, word)
    weighted: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for term, postings in ranking.postings.items():
        for number, weight in zip(postings[1::2], postings[2::2], strict=True):
            weighted[number].append((-weight, term))
    best = {}
    for number, terms in weighted.items():
        spelled = [_as_written(term, spellings) for _, term in sorted(terms)[:_MAX_TERMS]]
        best[number] = list(dict.fromkeys(spelled))
    return best


def _as_written(term: str, spellings: dict[str, str]) -> str:
    return " ".join(spellings.get(stem, stem) for stem in term.split())


def _why_selected(evidence: Evidence, number: int, matched: bool, reason: str) -> str:
    if matched and number in evidence.fired:
        return "a keyword or pattern fired"
    if matched:
        return "its text matches"
    if reason == "default":
        return "it is a default, and nothing matched"
    return "it is part of the full prompt"


def _why_left_to_host(index: Index, number: int, matched: bool) -> str:
    if number in index.view.native:
        return "the host loads it by itself"
    if number in index.view.host_rules and not matched:
        return "the host adds it by itself, once the agent uses a matching file"
    if number in index.view.skills and matched:
        return "the prompt calls this skill, so the host sends it"
    return ""


def _why_not_selected(index: Index, evidence: Evidence, number: int, matched: bool) -> str:
    if number in evidence.vetoed:
        return f'"{evidence.vetoed[number][0]}" excludes it'
    if matched:
        return f"it matches, but a prompt brings only {index.config.max_files} (max_files)"
    if not index.config.text_match or number in evidence.ranking.keywords_only:
        return "no keyword fired, and text_match is off"
    if evidence.score(number) >= SELECT_SCORE:
        return "another file scores much higher"
    if evidence.is_near(number):
        return f"its text resembles the prompt, but not enough (it needs a score of {SELECT_SCORE})"
    return "the prompt has too little in common with it"
