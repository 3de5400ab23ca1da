"""Splitting text in any script into words, and reducing them to the terms by which files are ranked.

Every prompt loads this module, so it uses string methods and not `re`.
"""

from __future__ import annotations

import Stemmer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BREAK = "\0"  # marks the end of a clause; a phrase does not match across it
ENGLISH = "english"

_STOP_WORDS = """
a about above after again all also am an and any are aren as at be because been before being below between
both but by can could couldn d did didn do does doesn doing don down during each few for from further had has
hasn have haven having he her here hers him his how i if in into is isn it its itself just let ll m me more most
my myself no nor not now of off on once only or other our ours out over own please re s same she should
shouldn so some such t than that the their theirs them then there these they this those through to too under
until up us ve very was wasn we were what when where which while who whom why will with won would wouldn you
your yours
"""
STOP_WORDS = frozenset([BREAK, *_STOP_WORDS.split()])

# These scripts put no space between words, or attach particles to them, so each character counts as a word.
_UNSPACED = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0xA4CF),  # kana, Han, Yi
    (0xAC00, 0xD7FF),  # Hangul
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
_SLICE = 256
_CLAUSE_ENDS = (". ", ".\n", ", ", ",\n", "; ", ";\n", ": ", ":\n", "? ", "?\n", "! ", "!\n")


class _Table(dict[int, str]):
    """A table for `str.translate` that computes the replacement of a character when it is first looked up."""

    def __init__(self, replacement: Callable[[str], str]) -> None:
        self._replacement = replacement

    def __missing__(self, code: int) -> str:
        self[code] = self._replacement(chr(code))
        return self[code]


def _replacement(character: str) -> str:
    """Return a space for punctuation, the character between spaces if it is a word by itself, or else itself."""
    if character.isascii():
        return character if character.isalnum() else " "
    if character in "。、":
        return f" {BREAK} "
    if not character.isalnum() and not _is_combining_mark(character):
        return " "
    code = ord(character)
    for first, last in _UNSPACED:
        if first <= code <= last:
            return f" {character} "
    return character


def _is_combining_mark(character: str) -> bool:
    import unicodedata

    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character) in ("Mn", "Mc") and not is_variation_selector


def _unaccented(character: str) -> str:
    """Remove the accent from a Latin or Greek letter. In other scripts, as in й, a mark makes a different letter."""
    if character.isascii() or character >= "\u0400":
        return character
    import unicodedata

    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isalpha() else character


_SEPARATORS = _Table(_replacement)
_SEPARATORS[0] = BREAK
_UNACCENTED = _Table(_unaccented)
_UNACCENTED.update(zip(map(ord, "øłđıё"), "oldi\u0435", strict=True))


def fold(text: str) -> str:
    """Return `text` in lower case and in one Unicode form (NFKC), so that equal texts compare equal."""
    if text.isascii():
        return text.lower()
    return _normalize(text).casefold().replace("i\u0307", "i")


def plain(text: str) -> str:
    """Return `text` folded and without accents, which people often leave out."""
    text = fold(text)
    if text.isascii():
        return text
    return text.translate(_UNACCENTED)


def _normalize(text: str) -> str:
    import unicodedata

    if unicodedata.is_normalized("NFKC", text):
        return text
    from instroute.text.display import slice_text

    # Normalize in slices, because a long run of combining marks takes quadratic time.
    return "".join(unicodedata.normalize("NFKC", part) for part in slice_text(text, _SLICE, " "))


def words(text: str) -> list[str]:
    """Return the words of `text`, in lower case and without accents, and with BREAK between its clauses."""
    text = plain(text)
    for end in _CLAUSE_ENDS:
        text = text.replace(end, f" {BREAK} ")
    return text.translate(_SEPARATORS).split()


def stems(found: list[str]) -> list[str]:
    """Return the stem of each word that is not a stop word."""
    is_ascii = "".join(found).isascii()
    if not is_ascii:
        found = _pair_unspaced_characters(found)
    meaningful = [word for word in found if word not in STOP_WORDS]
    stemmer = Stemmer.Stemmer(ENGLISH, 0)  # one for each call, since a stemmer is not thread-safe
    result: list[str] = stemmer.stemWords(meaningful)
    if not is_ascii:
        result = Stemmer.Stemmer("russian", 0).stemWords(result)  # it changes only Cyrillic words
    return result


def _pair_unspaced_characters(found: list[str]) -> list[str]:
    """Join each character of a script such as Chinese to the next, since one character alone says little."""
    result: list[str] = []
    previous = ""  # the previous word, if it is such a character
    for word in found:
        if len(word) != 1 or _SEPARATORS[ord(word)] != f" {word} ":
            result.append(word)
            previous = ""
            continue
        if previous and result[-1] == previous:
            result.pop()  # the pair replaces that single character
        result.append(previous + word)
        previous = word
    return result


def terms(text: str) -> list[str]:
    """Return the stems by which `text` is ranked."""
    return stems(words(text))


def pairs(found: list[str]) -> list[str]:
    """Return each pair of neighbouring words, joined by a space."""
    return [f"{found[position - 1]} {found[position]}" for position in range(1, len(found))]


def example_key(found: list[str]) -> str:
    """Return the key under which the index stores an example with these words. Its "=" sets it apart from keywords."""
    return "= " + " ".join([word for word in found if word != BREAK])
