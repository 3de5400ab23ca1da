"""Reading a prompt for what it says about each file."""

from __future__ import annotations

from instroute.routing.evidence import gather_evidence
from instroute.routing.keywords import AS_TYPED
from instroute.text.prompts import own_words
from instroute.text.words import ENGLISH, STOP_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from instroute.events import Event
    from instroute.index.reader import Index
    from instroute.routing.evidence import Evidence
    from instroute.routing.keywords import Reading

    Rescore = Callable[[Event, dict[str, float]], dict[str, float]]

_EDGE_CHARACTERS = 600  # the request is at the start or the end of a long prompt
_TYPO_LENGTHS = range(3, 25)
# A sentence in Spanish, Portuguese, French, Italian, German or Dutch is likely to have one of these.
_FOREIGN_SMALL_WORDS = """
el la los las un una de del en que por para con y es um uma da na com os le les des du une et est pour dans il di che
per della der die das den dem ein eine einen und ist nicht mit bitte ich zu von auf het een van voor
"""
_FOREIGN_MARKERS = frozenset(_FOREIGN_SMALL_WORDS.split())


def weigh_prompt(index: Index, event: Event, rescore: Rescore | None) -> tuple[Evidence, set[int]]:
    """Return the evidence in the user's own words, and the skills that they call."""
    globs = {}
    if index.header.has_tool_rules and index.files_with_globs_for(event.prompt):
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
