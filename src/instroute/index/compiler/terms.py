"""Weighing each term for each file, by BM25F and a few other signals. The hook only adds these weights up.

An edit recomputes only the rows of one file's terms. That relies on two rules:
a file's features depend only on that file and the `Statistics`,
and a term's row depends only on the `Statistics` and each file's features for that term.
"""

import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from instroute.index import AMBIGUOUS_ROW, FORM_ROW, SHORT_FILE_TOKENS, WEIGHT_SCALE
from instroute.index.compiler.incremental import Derivations
from instroute.library.model import Instruction
from instroute.storage.table_writer import EncodedMap
from instroute.text.english import inflections
from instroute.text.rarity import rarities
from instroute.text.words import STOP_WORDS, pairs, stems, terms, words

_DECLARED_FIELDS = ("name", "keywords", "description", "examples")  # in which an author says what a file is for
_TEXT_FIELDS = ("body", "headings")
_OPENING_CHARACTERS = 700
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
# A description often says what the file is not for, in words that would otherwise count for it.
_NOT_FOR = re.compile(
    r"\b(?:do not|don.t|never) (?:use|load|trigger|invoke|apply)\b.*"
    r"|\bnot (?:for|when)\b.*|^for [^,]{1,200}, (?:see|use) .*",
    re.IGNORECASE,
)
# What one of the prompt's terms says for a file. `benchmarks/topics/routing_fit.py` fits these weights.
TERM_WEIGHTS = {
    "bm25": 0.832,  # a word, by BM25F over all fields
    "word": 0.057,  # any word that the file has
    "density": 0.423,  # a word that is denser in the file than in the others and in everyday English
    "name": 0.347,  # a word's share of the file's name
    "brief": 0.926,  # a rare word in a brief text, which has no room for asides
    "bare": 0.938,  # a rare word in the text of a file that has no description
    "pair": 0.717,  # two words side by side
}

_FIELD_WEIGHTS = {"name": 16.0, "keywords": 8.0, "description": 2.0, "examples": 2.0, "headings": 0.3, "body": 0.25}
_LENGTH_NORMALISATION = 0.6
_SATURATION = 2.5
_OPENING_PAIR_FREQUENCY = 2.5  # about that of a pair in a description
# A file's card is its declared words, and its opening if it has no description.
_CARD_DENSITY = 2  # what a word's share of the card counts for, beside its share of the text
_NAME_DENSITY = 10
_COMMON_DENSITY = 0.1  # at which the commonest English word starts to stand out in a file
_RARE_DENSITY = 0.0001  # and the rarest
_BRIEF_TERMS = 300  # in a text of this length, a passing mention says half of what it can
_DISTINCTIVE_RARITY = 0.3  # in English: "commit" is over it, and "update" under
_AMBIGUOUS_RARITY = 0.4  # a commoner stem has several meanings: "access" is under it, and "deploy" over
_SIGNIFICANT_BITS = 5  # of a statistic, which so moves in steps of 3 to 6%

# What one file has of one term: frequency, density, on_card, of_name, brief and bare.
Features = tuple[float, ...]
_LISTED = (0.0,) * 6  # for a row that only lists files


class FileTerms(NamedTuple):
    counts: dict[str, dict[str, int]]  # by field, and then by term
    lengths: dict[str, int]  # by field
    opening: list[str]  # the stems of its first prose, which stands in for a description where it has none


class Statistics(NamedTuple):
    """Figures for the whole library. They are rounded, since every row is compiled again when one changes."""

    size: float  # no less than the number of files
    mean_lengths: dict[str, float]  # by field, over the files that have the field


def term_table(
    files: Derivations, weights: Mapping[str, float] = TERM_WEIGHTS
) -> tuple[EncodedMap, dict[str, list[str]]]:
    """Return the row of each term, and the distinctive terms of each short file, by its number as text."""
    outlines = files.by_file("lengths", _lengths_and_distinctive_terms)
    statistics = _statistics_of([lengths for lengths, _ in outlines])
    rows = files.by_key(
        "terms",
        lambda instruction: _features_of(instruction, statistics),
        lambda term, numbers, features: _term_row(term, numbers, features, statistics, weights),
        (statistics, weights),
    )
    return rows, {str(number): found for number, (_, found) in enumerate(outlines) if found}


def _lengths_and_distinctive_terms(instruction: Instruction) -> tuple[dict[str, int], list[str]]:
    file = _terms_of(instruction)
    return file.lengths, _distinctive_terms(instruction, file)


def _terms_of(instruction: Instruction) -> FileTerms:
    in_headings, in_body = instruction.document.term_counts()
    counts = {"headings": in_headings, "body": in_body}
    for field, texts in _declared_texts(instruction).items():
        found: Counter[str] = Counter()
        for phrase in map(words, texts):
            ordered = stems(phrase)
            found.update(ordered + pairs(ordered))
        counts[field] = found
    lengths = {field: sum(found.values()) for field, found in counts.items()}
    if counts["description"]:
        return FileTerms(counts, lengths, [])
    return FileTerms(counts, lengths, _opening_of(instruction))


def _declared_forms(instruction: Instruction, wanted: set[str]) -> set[str]:
    """Return each inflection of the file's declared words whose stem is one of `wanted`."""
    found = set(words(" ".join(chain.from_iterable(_declared_texts(instruction).values()))))
    ordered = [word for word in found if word.isascii() and word not in STOP_WORDS]
    forms: set[str] = set()
    for word, stem in zip(ordered, stems(ordered), strict=True):
        if stem in wanted:
            forms.update(inflections(word))
    return forms


def _is_pair(term: str) -> bool:
    return " " in term


def _opening_of(instruction: Instruction) -> list[str]:
    prose = ""
    for section in instruction.sections:
        prose += _CODE_BLOCK.sub("", section.text) + "\n\n"
        if len(prose) >= _OPENING_CHARACTERS:
            break
    return terms(prose[:_OPENING_CHARACTERS])


def _declared_texts(instruction: Instruction) -> dict[str, list[str]]:
    sentences = _SENTENCE_END.split(instruction.value("description"))
    return {
        "name": [instruction.name],
        "keywords": instruction.value("keywords") + instruction.value("tags"),
        "description": [_NOT_FOR.sub("", sentence) for sentence in sentences],
        "examples": instruction.value("examples"),
    }


def _statistics_of(lengths: Sequence[Mapping[str, int]]) -> Statistics:
    """Return the library's statistics, given the `FileTerms.lengths` of each file."""
    means = {}
    for field in _FIELD_WEIGHTS:
        present = [file[field] for file in lengths if file[field]] or [1]
        means[field] = _coarse(sum(present) / len(present), round)
    return Statistics(_coarse(len(lengths), math.ceil), means)


def _features_of(instruction: Instruction, statistics: Statistics) -> dict[str, Features]:
    """Return the file's features for each of its terms."""
    file = _terms_of(instruction)
    declared = _frequencies(file, _DECLARED_FIELDS, statistics)
    in_text = _frequencies(file, _TEXT_FIELDS, statistics)
    of_name = _shares(_single_words(file, ("name",)))
    of_card = _shares(_single_words(file, _DECLARED_FIELDS) + Counter(file.opening))
    of_text = _shares(_single_words(file, _TEXT_FIELDS))
    brevity = _BRIEF_TERMS / (_BRIEF_TERMS + file.lengths["body"])
    is_bare = bool(file.opening)

    features: dict[str, Features] = dict.fromkeys(pairs(file.opening), (_OPENING_PAIR_FREQUENCY, 0, 0, 0, 0, 0))
    for term in in_text | declared:
        mentions = in_text.get(term, 0)
        name = of_name.get(term, 0)
        card = of_card.get(term, 0)
        frequency = declared.get(term, 0) + mentions
        density = of_text.get(term, 0) + _CARD_DENSITY * card + _NAME_DENSITY * name
        brief = brevity if mentions else 0
        bare = is_bare * mentions / (mentions + 1)
        features[term] = (frequency, density, card > 0, name, brief, bare)
    return features | dict.fromkeys(_ambiguous_stem_rows(instruction, file), _LISTED)


def _term_row(
    term: str,
    numbers: Sequence[int],
    features: Sequence[Features],
    statistics: Statistics,
    weights: Mapping[str, float],
) -> bytes:
    """Return 16-bit numbers: how many files have `term` on their card, then pairs of file and weight, theirs first.

    `numbers` are the files that have the term, in order, and `features` what each has of it.
    """
    if term.startswith("+"):
        return file_row(numbers)
    idf = _inverse_frequency(len(numbers), statistics)
    if _is_pair(term):
        pair = idf * weights["pair"]
        return _weighted_row(numbers, features, [pair * _saturated(frequency) for frequency, *_ in features])
    return _weighted_row(numbers, features, _word_amounts(term, features, idf, statistics, weights))


def _word_amounts(
    stem: str, features: Sequence[Features], idf: float, statistics: Statistics, weights: Mapping[str, float]
) -> list[float]:
    """Return what a word says for each of the files that have it."""
    rarity = rarities().get(stem, 1)
    in_english = _COMMON_DENSITY * (_RARE_DENSITY / _COMMON_DENSITY) ** rarity
    usual_density = in_english + sum([file[1] for file in features]) / statistics.size
    for_word = WEIGHT_SCALE * weights["word"]
    for_bm25 = idf * weights["bm25"]
    for_density = WEIGHT_SCALE * weights["density"] / math.log(statistics.size + 1)
    for_name = WEIGHT_SCALE * weights["name"]
    for_brief = idf * rarity * weights["brief"]
    for_bare = idf * rarity * weights["bare"]
    return [
        for_word
        + for_bm25 * _saturated(frequency)
        + for_density * math.log1p(density / usual_density)
        + for_name * of_name
        + for_brief * brief
        + for_bare * bare
        for frequency, density, _, of_name, brief, bare in features
    ]


def _weighted_row(numbers: Sequence[int], features: Sequence[Features], amounts: list[float]) -> bytes:
    declarers: list[int] = []
    others: list[int] = []
    for number, (_, _, on_card, _, _, _), amount in zip(numbers, features, amounts, strict=True):
        if on_card:
            declarers += (number, int(amount))
        else:
            others += (number, int(amount))
    return array("H", [len(declarers) // 2, *declarers, *others]).tobytes()


def file_row(numbers: Iterable[int]) -> bytes:
    """Return a row of the term table that only lists files."""
    return array("H", numbers).tobytes()


def _distinctive_terms(instruction: Instruction, file: FileTerms) -> list[str]:
    """Return a short file's declared stems that are not everyday words or are its whole name."""
    if instruction.tokens > SHORT_FILE_TOKENS:
        return []
    in_english = rarities()
    declared = set().union(*(file.counts[field] for field in _DECLARED_FIELDS))
    found = {term for term in declared if not _is_pair(term) and in_english.get(term, 1) >= _DISTINCTIVE_RARITY}
    if len(file.counts["name"]) == 1:
        found.update(file.counts["name"])
    return sorted(found)


def _ambiguous_stem_rows(instruction: Instruction, file: FileTerms) -> list[str]:
    """Name a row for each everyday stem in the file's name or keywords, and for the words that it means by them."""
    in_english = rarities()
    topics = {*file.counts["name"], *file.counts["keywords"]}
    ambiguous = {stem for stem in topics if stem.isascii() and in_english.get(stem, 1) < _AMBIGUOUS_RARITY}
    forms = _declared_forms(instruction, ambiguous)
    return [AMBIGUOUS_ROW + stem for stem in ambiguous] + [FORM_ROW + form for form in forms]


def _coarse(value: float, rounded: Callable[[float], int]) -> float:
    """Round `value` to a few bits. Means round to nearest, as they are often whole and one edit would tip them up."""
    fraction, exponent = math.frexp(value)
    return math.ldexp(rounded(math.ldexp(fraction, _SIGNIFICANT_BITS)), exponent - _SIGNIFICANT_BITS)


def _frequencies(file: FileTerms, fields: tuple[str, ...], statistics: Statistics) -> dict[str, float]:
    """Return BM25F's weighted term frequencies over `fields`."""
    total: dict[str, float] = {}
    for field in fields:
        relative_length = file.lengths[field] / statistics.mean_lengths[field]
        weight = _FIELD_WEIGHTS[field] / (1 + _LENGTH_NORMALISATION * (relative_length - 1))
        for term, count in file.counts[field].items():
            total[term] = total.get(term, 0) + weight * count
    return total


def _single_words(file: FileTerms, fields: tuple[str, ...]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for field in fields:
        counts.update({term: count for term, count in file.counts[field].items() if not _is_pair(term)})
    return counts


def _shares(counts: Counter[str]) -> dict[str, float]:
    total = counts.total()
    return {term: count / total for term, count in counts.items()}


def _saturated(frequency: float) -> float:
    return frequency / (frequency + _SATURATION)


def _inverse_frequency(holders: float, statistics: Statistics) -> float:
    size = statistics.size + 1
    return WEIGHT_SCALE * math.log(size / (holders + 0.5)) / math.log(size)
