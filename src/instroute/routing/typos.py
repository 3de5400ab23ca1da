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


def respell(index: Index, parts: tuple[str, str, str], suspects: dict[str, bool]) -> Reading:
    """Correct the prompt's head and tail. `suspects` are as they were typed, each with whether it could be a name."""
    respelt = {}
    firing = {}
    for written in list(suspects)[:_MAX_TYPOS]:
        word = written.lower()
        correction, is_sure = _correction(index, word)
        is_name = suspects[written] and not written.islower()
        if not correction or (is_name and not _may_mend_name(index, word, correction)):
            continue
        respelt[word] = correction
        if is_sure and not suspects[written]:
            firing[word] = correction
    if not respelt:
        return AS_TYPED
    head, middle, tail = parts
    replacements = {written: respelt[written.lower()] for written in suspects if written.lower() in respelt}
    keyword_words = index.keyword_words(set(firing.values()))
    return Reading(
        ranked=_corrected(head, replacements) + middle + _corrected(tail, replacements),
        meant={word: keyword_words[right] for word, right in firing.items() if right in keyword_words},
        respelt=respelt,
    )


def _may_mend_name(index: Index, word: str, correction: str) -> bool:
    """A short name stays, if it is only like an English word: "Deploi" may be a product of its own."""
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
    if len(word) < _SHORT:
        return best if slips.get(best) == _LIKELY else "", False
    if best and slips[best] == _LIKELY:
        return best, True
    if longer := _with_first_letter(index, word):
        return longer, len(word) >= _LONG
    if best:
        return best, len(word) > _SHORT
    return _with_first_letter(index, word[1:]) if len(word) > _SHORT else "", len(word) >= _LONG


def _is_regular_form(index: Index, word: str, stem: str) -> bool:
    """No list has every form of a word, such as "linting"."""
    return word.removeprefix(stem) in ("s", "ed", "ing", "able") and index.is_real_word(stem, in_english=True)


def _starts_like_a_word(index: Index, word: str) -> bool:
    """If not, the slip must lie in its first letters, and few spellings need be tried."""
    start = f" {word[:_START]}"
    return any(start in f" {known}" for known in (*index.vocabulary(word[0]), _SMALL_WORDS))


def _with_mended_ending(index: Index, word: str, stem: str) -> str:
    """Ranking knows this stem already, but "commiting" is not yet a form of the keyword "commit"."""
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
    cuts = [(word[:position], word[position:]) for position in range(1, last + 1)]
    wrong = [start + letter + end[1:] for start, end in cuts if end for letter in _LETTERS]
    extra = [start + end[1:] for start, end in cuts]
    missing = [start + letter + end for start, end in cuts for letter in _LETTERS]
    doubled = [start + end[1:] for start, end in cuts if end[:1] == start[-1]]
    swapped = [start[:-1] + end[0] + start[-1] + end[1:] for start, end in cuts if end]
    slips = dict.fromkeys(wrong + extra, _UNLIKELY) | dict.fromkeys(missing + doubled + swapped, _LIKELY)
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
    # Stemming is the slow part, and a stem starts as its word does.
    starts = {stem[:4] for stem in known}
    likely = [word for word in spellings if word[:4] in starts or word[:3] in starts or word in forms]
    likely = [word for word in likely if word not in STOP_WORDS and len(word) >= _SHORT]
    found = {word: stem for word, stem in zip(likely, stems(likely), strict=True) if word in forms or stem in known}
    real = {word: stem for word, stem in found.items() if word in forms or index.is_real_word(word)}
    return real or {word: stem for word, stem in found.items() if word.removeprefix(stem) in _ENDINGS}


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
