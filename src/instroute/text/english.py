"""What instroute knows of English: the inflections of a word, orders, and everyday prompts."""

import re
from functools import lru_cache
from pathlib import Path

from instroute.text.words import STOP_WORDS

_VERBS = """
act add adhere apply ask assume await bump call check choose clean clear close commit compare compile configure confirm
connect consider consult copy create declare define delegate delete deploy describe disable document edit enable ensure
escape explain export extract favor favour fetch fill find fix flag follow format generate get give go group handle
implement import include increment initialize inspect install invoke keep launch leave let limit lint list load log look
maintain make mark match mention merge migrate mirror mock modify move name notify omit open pass pick pin place prefer
prefix prepare present preserve print propose provide publish pull push put read rebase rebuild record refactor refer
reference regenerate register remember remove rename replace reply report request rerun resolve respect respond restart
return reuse review run save scope search see select send separate set show sign skip sort specify spawn split squash
start stay stick stop store submit summarize switch sync tag take tell test throw treat try update use validate verify
wait work wrap write
"""
_IMPERATIVES = frozenset(_VERBS.split())
# Past any list mark or emphasis, a word and then a space: "Run it", but neither "Test:" nor "run_all".
_FIRST_WORD = re.compile(r"[\W\d]*+([A-Za-z]++)[*_]*+(?: (?![-–—:(=])|$)")

_IRREGULAR_FAMILIES = """
begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
choose chose chosen, draw drew drawn, find found, forget forgot forgotten, freeze froze frozen, give gave given,
hide hid hidden, index indices, keep kept, lose lost, make made, matrix matrices, override overrode overridden,
overwrite overwrote overwritten, pay paid, person people, rebuild rebuilt, rerun reran, rewrite rewrote rewritten,
run ran, schema schemata, sell sold, send sent, show shown, spend spent, take took taken, throw threw thrown,
undo undid undone, vertex vertices, write wrote written, analysis analyses
"""
_FAMILIES = [family.split() for family in _IRREGULAR_FAMILIES.split(",")]
_IRREGULAR_FORMS = {base: forms for base, *forms in _FAMILIES}
_IRREGULAR_BASE = {form: base for base, *forms in _FAMILIES for form in forms}
# These only look like an inflection of another word.
_UNINFLECTED = frozenset(["news", "https", "ios", "canvas", "evening", "lens"])
# British and American spellings.
_SPELLINGS = [
    (re.compile(r"(?<=\w{3}[iy])s(?=(?:e|es|ed|ing|er|ers|ation|ations)$)"), "z"),
    (re.compile(r"(?<=\w{3}[iy])z(?=(?:e|es|ed|ing|er|ers|ation|ations)$)"), "s"),
    (re.compile(r"(?<=\w{3})our(?=(?:s|ed|ing)?$)"), "or"),
    (re.compile(r"(?<=\w{3})or(?=(?:s|ed|ing)?$)"), "our"),
]
_SHORT_ENDING = re.compile(r"(?:^|[^aeiou]|qu)[aeiou][^aeiouwxy]$")
_SYLLABLE = re.compile(r"[aeiouy]+")


def everyday_prompts() -> list[str]:
    """Return ordinary prompts that no particular instruction is for. A keyword that fires on them is too broad."""
    return Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").splitlines()


def starts_with_order(sentence: str) -> bool:
    """Return whether `sentence` starts with a verb in the imperative."""
    first = _FIRST_WORD.match(sentence)
    return first is not None and first[1].lower() in _IMPERATIVES


@lru_cache(maxsize=1 << 16)
def inflections(word: str) -> frozenset[str]:
    """Return every form of the folded `word`: delete, deletes, deleted and deleting, but not deletion.

    The word may itself be inflected. Some of the forms are not real words, which does no harm.
    """
    if word in STOP_WORDS or len(word) < 2 or not (word.isascii() and word.isalpha()):
        return frozenset([word])
    forms: set[str] = set()
    other_spellings = [pattern.sub(replacement, word) for pattern, replacement in _SPELLINGS]
    for spelling in {word, *other_spellings}:
        for base in _bases(spelling):
            forms.update(_forms(base))
    return frozenset(forms - STOP_WORDS - _UNINFLECTED) | {word}


def _bases(word: str) -> list[str]:
    """Return `word`, and each word of which it is a form."""
    if word in _UNINFLECTED:
        return [word]
    guesses = [_IRREGULAR_BASE.get(word, "")]
    for suffix in ("s", "es", "ed", "ing"):
        if word.endswith(suffix):
            stem = word.removesuffix(suffix)
            guesses += [stem, stem + "e", stem[:-1], stem[:-1] + "y"]
    bases = [word]
    for guess in guesses:
        if len(guess) > 1 and guess not in STOP_WORDS and word in _forms(guess):
            bases.append(guess)
    return bases


def _forms(base: str) -> list[str]:
    return [base, *_IRREGULAR_FORMS.get(base, ()), *_regular_forms(base)]


def _regular_forms(base: str) -> list[str]:
    if len(base) < 3 or not _SYLLABLE.search(base):
        return [base + "s"]  # an abbreviation, or a word like "go" whose other forms are everywhere
    if base[-1] == "y" and base[-2] not in "aeiou":
        return [base[:-1] + "ies", base[:-1] + "ied", base + "ing"]
    forms = _plurals(base)
    if base.endswith("ee"):
        forms.append(base + "ing")
        if len(base) > 3:  # "seed" and "feed" are not the past tense of "see" and "fee"
            forms.append(base + "d")
        return forms
    for stem in _verb_stems(base):
        forms += [stem + "ed", stem + "ing"]
    return forms


def _plurals(base: str) -> list[str]:
    if base.endswith(("o", "ch")):
        return [base + "es", base + "s"]
    if base.endswith(("s", "x", "z", "sh")):
        return [base + "es"]
    return [base + "s"]


def _verb_stems(base: str) -> list[str]:
    """Return the spellings to which "ed" and "ing" are added."""
    if base.endswith("e"):
        stem = base[:-1]
        return [stem] if _SYLLABLE.search(stem) else []
    if not _SHORT_ENDING.search(base):
        return [base]
    doubled = base + base[-1]
    if len(_SYLLABLE.findall(base)) == 1:
        return [doubled]  # "planned"; "planed" belongs to "plane"
    return [base, doubled]  # stress decides: "edited", "committed"
