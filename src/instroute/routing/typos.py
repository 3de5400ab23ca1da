"""Reading a typo as the library's word that is one slip away. Only a prompt with an unknown word loads this."""

from __future__ import annotations

from instroute.routing.keywords import AS_TYPED, Reading
from instroute.text.words import STOP_WORDS, stems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from instroute.index.reader import Index

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_MAX_TYPOS = 6
_LIKELY = 1.0  # a swap, or a letter that is missing or doubled
_UNLIKELY = 1 / len(_LETTERS)  # one particular wrong or extra letter
_SHORT = 4  # letters, at which every abbreviation is one slip from some word
_LONG = 8  # at which two different words hardly ever are
_START = 3  # letters, which a word shares with its stem
_SMALL_WORDS = " ".join(STOP_WORDS)
_ENDINGS = ("", "e", "s", "es", "ed", "ing", "er", "ers", "able")


def correct_typos(index: Index, parts: tuple[str, str, str], suspects: dict[str, bool]) -> Reading:
    """Correct the prompt's head and tail. `suspects` are as they were typed, each with whether it could be a name."""
    corrections = {}  # by the word as it was typed
    firing = {}
    for written, may_be_name in list(suspects.items())[:_MAX_TYPOS]:
        word = written.lower()
        correction, is_sure = _correction(index, word)
        is_name = may_be_name and not written.islower()
        if not correction or (is_name and not _may_mend_name(index, word, correction)):
            continue
        corrections[written] = correction
        if is_sure and not may_be_name:
            firing[word] = correction
    return _reading(index, parts, corrections, firing)


def _reading(index: Index, parts: tuple[str, str, str], corrections: dict[str, str], firing: dict[str, str]) -> Reading:
    """Return the corrected prompt. All `corrections` count for ranking, and those in `firing` for keywords too."""
    if not corrections:
        return AS_TYPED
    head, middle, tail = parts
    keyword_words = index.keyword_words(set(firing.values()))
    return Reading(
        ranked=_corrected(head, corrections) + middle + _corrected(tail, corrections),
        meant={word: keyword_words[right] for word, right in firing.items() if right in keyword_words},
        typos={written.lower(): right for written, right in corrections.items()},
    )


def _may_mend_name(index: Index, word: str, correction: str) -> bool:
    """Return False for a short name that only resembles an English word: "Deploi" may be a product."""
    has_same_letters = set(word) == set(correction) and len(word) >= len(correction)
    return has_same_letters or len(word) >= _LONG - 1 or not index.is_real_word(correction, in_english=True)


def _corrected(text: str, replacements: dict[str, str]) -> str:
    for written, correction in replacements.items():
        text, *rest = text.split(written)
        for after in rest:
            is_whole = not text[-1:].isalnum() and not after[:1].isalnum()
            text += (correction if is_whole else written) + after
    return text


def _correction(index: Index, word: str) -> tuple[str, bool]:
    """Return the likeliest word that was meant, or "", and whether that is sure enough to fire a keyword."""
    stem = stems([word])[0]
    if index.postings([stem]) or _is_regular_form(index, word, stem):
        return _with_mended_ending(index, word, stem), True
    slips = _slips(word, len(word) if _starts_like_a_word(index, word) else _START)
    candidates = _library_words(index, slips)
    best = _likeliest(index, candidates, slips)
    small = max(sorted(STOP_WORDS.intersection(slips)), key=slips.__getitem__, default="")
    if small and slips[small] >= slips.get(best, 0):
        return small, len(word) >= _SHORT
    if best and slips[best] == _LIKELY:
        return best, len(word) >= _SHORT
    if len(word) < _SHORT:
        return "", False
    return _unlikely_correction(index, word, best)


def _unlikely_correction(index: Index, word: str, best: str) -> tuple[str, bool]:
    """Try a missing first letter, then `best`, which needs a wrong or extra letter, and then a wrong first letter."""
    if longer := _with_first_letter(index, word):
        return longer, len(word) >= _LONG
    if best:
        return best, len(word) > _SHORT
    if len(word) > _SHORT:
        return _with_first_letter(index, word[1:]), len(word) >= _LONG
    return "", False


def _is_regular_form(index: Index, word: str, stem: str) -> bool:
    """Return whether `word` is a real stem with a common ending. No word list has every form, such as "linting"."""
    return word.removeprefix(stem) in ("s", "ed", "ing", "able") and index.is_real_word(stem, in_english=True)


def _starts_like_a_word(index: Index, word: str) -> bool:
    """Return whether a known word starts as `word` does. If none does, the slip is in its first letters."""
    start = f" {word[:_START]}"
    return any(start in f" {known}" for known in (*index.vocabulary(word[0]), _SMALL_WORDS))


def _with_mended_ending(index: Index, word: str, stem: str) -> str:
    """Return the keyword's form for a word with the right stem and a wrong ending, such as "commiting"."""
    keyword_forms = index.vocabulary(stem[0])[1]
    if stem[:-1] not in keyword_forms:
        return ""
    slips = _slips(word, len(word))
    forms = sorted(slips.keys() & set(keyword_forms.split()) - STOP_WORDS)
    alike = [form for form, other in zip(forms, stems(forms), strict=True) if other == stem]
    return max(alike, key=slips.__getitem__, default="")


def _slips(word: str, last: int) -> dict[str, float]:
    """Return each spelling of which `word` is one slip away, with how likely that slip is.

    The slip comes after the first letter, and after no more than `last` letters.
    """
    unlikely = []
    likely = []
    for position in range(1, last + 1):
        start, end = word[:position], word[position:]
        likely += [start + letter + end for letter in _LETTERS]  # a letter is missing
        if not end:
            continue
        unlikely += [start + letter + end[1:] for letter in ("", *_LETTERS)]  # one is extra, or wrong
        likely.append(start[:-1] + end[0] + start[-1] + end[1:])  # two are swapped
        if end[0] == start[-1]:
            likely.append(start + end[1:])  # one is doubled
    slips = dict.fromkeys(unlikely, _UNLIKELY) | dict.fromkeys(likely, _LIKELY)
    slips.pop(word, None)
    return slips


def _library_words(index: Index, spellings: Collection[str]) -> dict[str, str]:
    """Return those of `spellings` that are a word of the library, each with its stem."""
    known: set[str] = set()
    forms: set[str] = set()
    for letter in {spelling[0] for spelling in spellings}:
        letter_stems, letter_forms = index.vocabulary(letter)
        known.update(letter_stems.split())
        forms.update(letter_forms.split())
    found = _with_known_stems(spellings, known, forms)
    real = {word: stem for word, stem in found.items() if word in forms or index.is_real_word(word)}
    return real or {word: stem for word, stem in found.items() if word.removeprefix(stem) in _ENDINGS}


def _with_known_stems(spellings: Collection[str], known: set[str], forms: set[str]) -> dict[str, str]:
    # Stemming is the slow part, and a stem starts as its word does.
    starts = {stem[:4] for stem in known}
    likely = [word for word in spellings if word[:4] in starts or word[:3] in starts or word in forms]
    likely = [word for word in likely if word not in STOP_WORDS and len(word) >= _SHORT]
    return {word: stem for word, stem in zip(likely, stems(likely), strict=True) if word in forms or stem in known}


def _likeliest(index: Index, candidates: dict[str, str], slips: dict[str, float]) -> str:
    if len(candidates) < 2:
        return next(iter(candidates), "")
    files = {stem: len(row) // 2 for stem, row in index.postings(set(candidates.values())).items()}
    # On a tie, "delete" goes before the bare stem "delet", and "enough" before a form that nobody writes.
    whole_first = sorted(
        candidates, key=lambda word: (not index.is_real_word(word, in_english=True), word == candidates[word], word)
    )
    return max(whole_first, key=lambda word: slips[word] * files.get(candidates[word], 1))


def _with_first_letter(index: Index, rest: str) -> str:
    """Return the library's word that is one letter and then `rest`, or "". So "preact" is never "react"."""
    spellings = [letter + rest for letter in _LETTERS]
    found = [spelling for spelling in spellings if index.is_real_word(spelling) and spelling not in STOP_WORDS]
    known = index.postings(stems(found))
    return next((spelling for spelling, stem in zip(found, stems(found), strict=True) if stem in known), "")
