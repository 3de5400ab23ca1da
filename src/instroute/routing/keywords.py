"""Finding the keywords, and the words that exclude a file, in a prompt."""

from __future__ import annotations

from instroute.text.words import example_key, plain, words
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from instroute.index.reader import Index

    ByFile = dict[int, list[str]]  # triggers as they were written, by file number

# These may stand inside a phrase: "move this note", "back it up".
_FILLERS = """
a an the this that these those my your our his her its their all some any each every both it them of
el la los las un una este esta mi mis de del le les l d une ce cet cette ces mon ma mes du des il lo um uma da
der die das den dem ein eine einen einem diese diesen dieses meine meinen этот эту это эти мой мою все
的 了 这 那 个 一 下 を の が は
"""
FILLERS = frozenset(_FILLERS.split())
_MAX_FILLERS = 3


class Reading(Value):
    """How a prompt reads in the library's own words."""

    ranked: str = ""  # the text to rank, where that is not the one typed
    meant: Mapping[str, list[str]] = EMPTY  # the words of keywords for which a typo or a foreign inflection stands
    typos: Mapping[str, str] = EMPTY  # the correction of each typo
    is_foreign: bool = False  # it asks for something, in a language that is not the library's


AS_TYPED = Reading()


def find_keywords(index: Index, text: str, reading: Reading = AS_TYPED) -> tuple[ByFile, ByFile]:
    """Return the keywords in `text`, and the `exclude` words in it."""
    found = words(text)
    forms = _forms_in(index, found, reading)
    search = _PhraseSearch(found, forms)
    folded = plain(text)
    fired: ByFile = {}
    vetoed: ByFile = {}
    for first_word in ["", *sorted(forms), example_key(found)]:  # phrases without a letter are filed under ""
        for phrase in index.phrases_starting_with(first_word):
            if search.finds(phrase.words) and _has_literal(folded, phrase.literal):
                _note_trigger(vetoed if phrase.vetoes else fired, phrase.number, phrase.written)
    return fired, vetoed


def _note_trigger(by_file: ByFile, number: int, written: str) -> None:
    triggers = by_file.setdefault(number, [])
    if written not in triggers:
        triggers.append(written)


def _forms_in(index: Index, found: list[str], reading: Reading) -> dict[str, set[str]]:
    """Return, for each word of a keyword, the forms of it that the prompt has."""
    forms: dict[str, set[str]] = {}
    distinct = set(found)
    meant = [(form, keyword_words) for form, keyword_words in reading.meant.items() if form in distinct]
    for form, keyword_words in [*index.keyword_words(distinct).items(), *meant]:
        for keyword_word in keyword_words:
            forms.setdefault(keyword_word, set()).add(form)
    return forms


class _PhraseSearch:
    def __init__(self, found: list[str], forms: dict[str, set[str]]) -> None:
        self._found = found
        self._forms = forms
        self._positions: dict[str, list[int]] = {}

    def finds(self, phrase: tuple[str, ...]) -> bool:
        """Return whether the prompt has `phrase`, whose first word it is known to have."""
        if len(phrase) < 2:
            return True
        if not all(word in self._forms for word in phrase):
            return False
        for form in self._forms[phrase[0]]:
            if any(self._continues(start + 1, phrase[1:]) for start in self._positions_of(form)):
                return True
        return False

    def _positions_of(self, form: str) -> list[int]:
        if not self._positions:
            wanted = set().union(*self._forms.values())
            for position, word in enumerate(self._found):
                if word in wanted:
                    self._positions.setdefault(word, []).append(position)
        return self._positions[form]

    def _continues(self, position: int, rest: tuple[str, ...]) -> bool:
        for wanted in rest:
            for word in self._found[position : position + _MAX_FILLERS + 1]:
                position += 1
                if word in self._forms[wanted]:
                    break
                if word not in FILLERS:
                    return False
            else:
                return False
        return True


def _has_literal(text: str, literal: str) -> bool:
    """Return whether `literal`, if there is one, stands in `text` and not as a part of something longer."""
    if not literal:
        return True
    start = text.find(literal)
    while start >= 0:
        end = start + len(literal)
        before = text[start - 1 : start]
        after = text[end : end + 1]
        joined_before = literal[0].isalnum() and _joins(before)
        joined_after = literal[-1].isalnum() and (_joins(after) or after in ("+", "#"))
        if not joined_before and not joined_after:
            return True
        start = text.find(literal, start + 1)
    return False


def _joins(character: str) -> bool:
    return character.isascii() and character.isalnum()
