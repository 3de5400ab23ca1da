"""What the hook needs in order to read a prompt's typos and other languages as the library's own words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from instroute.library import Section
from instroute.library.model import Instruction
from instroute.text.languages import language_of
from instroute.text.words import ENGLISH, words

_SAMPLED_FILES = 30
_SAMPLED_CHARACTERS = 600
_MIN_SHARE = 0.2  # of the files, for a language to be the library's


def vocabulary_rows(terms: Iterable[str], forms: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return, by first letter, the library's stems and the forms of its keywords' words."""
    stems = _by_first_letter(terms)
    inflected = _by_first_letter(forms)
    return {letter: (stems.get(letter, ""), inflected.get(letter, "")) for letter in sorted(stems | inflected)}


def _by_first_letter(listed: Iterable[str]) -> dict[str, str]:
    groups = defaultdict(list)
    for word in listed:
        if " " not in word and "+" not in word and len(word) > 2:
            groups[word[0]].append(word)
    return {letter: " ".join(sorted(group)) for letter, group in groups.items()}


def languages_of(instructions: list[Instruction]) -> list[str]:
    """Return the languages in which a library is written, the commonest first."""
    sample = instructions[:: len(instructions) // _SAMPLED_FILES + 1]
    counts = Counter(filter(None, map(_language_of_file, sample)))
    return [language for language, count in counts.most_common() if count >= _MIN_SHARE * counts.total()] or [ENGLISH]


def _language_of_file(instruction: Instruction) -> str:
    sections = [Section.from_row(row).text for row in instruction.document.sections.rows()[:3]]
    text = " ".join([instruction.value("description"), *sections])
    return language_of(words(text[:_SAMPLED_CHARACTERS]))
