"""How much each term says for each file, by BM25F and a few signals beside it. The hook only adds these up.

So that an edit costs only the rows of one file's terms, two things must hold:
a file's features depend on nothing but that file and the `Statistics`,
and a term's row on nothing but the `Statistics` and each file's features for that term.
"""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from instroute.index import AMBIGUOUS_ROW, FORM_ROW, SHORT_FILE_TOKENS, WEIGHT_SCALE
from instroute.index.compiler.terms import DECLARED_FIELDS, TEXT_FIELDS, FileTerms, declared_forms, is_pair
from instroute.library.model import Instruction
from instroute.text.rarity import rarities
from instroute.text.words import pairs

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
_SMALL_VOCABULARY = 1000
_LARGE_VOCABULARY = 30_000
_SIGNIFICANT_BITS = 5  # of a statistic, which so moves in steps of 3 to 6%

# What one file has of one term. Each is stored as a 32-bit float.
FEATURES = ("frequency", "density", "on_card", "of_name", "brief", "bare")
Features = tuple[float, ...]
_LISTED = (0.0,) * len(FEATURES)  # for a row that only lists files


class Statistics(NamedTuple):
    """Of a whole library. They are coarse, since every row is compiled again when one changes."""

    size: float  # no less than the number of files
    mean_lengths: dict[str, float]


def statistics_of(lengths: Sequence[Mapping[str, int]]) -> Statistics:
    """`lengths` has the `FileTerms.lengths` of each file."""
    means = {field: _mean_length(lengths, field) for field in _FIELD_WEIGHTS}
    return Statistics(_coarse(len(lengths), math.ceil), {field: _coarse(mean, round) for field, mean in means.items()})


def features_of(instruction: Instruction, file: FileTerms, statistics: Statistics) -> dict[str, Features]:
    """Return the file's features for each row in which it stands."""
    declared = _frequencies(file, DECLARED_FIELDS, statistics)
    in_text = _frequencies(file, TEXT_FIELDS, statistics)
    of_name = _shares(_single_words(file, ("name",)))
    of_card = _shares(_single_words(file, DECLARED_FIELDS) + Counter(file.opening))
    of_text = _shares(_single_words(file, TEXT_FIELDS))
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


def term_row(
    term: str,
    numbers: Sequence[int],
    features: Sequence[Features],
    statistics: Statistics,
    weights: Mapping[str, float],
) -> bytes:
    """Return 16-bit numbers: how many files have `term` on their card, then pairs of file and weight, theirs first.

    `numbers` are the files that have the term, in order, and `features` what each has of it.
    """
    if is_file_row(term):
        return file_row(numbers)
    idf = _inverse_frequency(len(numbers), statistics)
    if is_pair(term):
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
        postings = declarers if on_card else others
        postings += (number, int(amount))
    return array("H", [len(declarers) // 2, *declarers, *others]).tobytes()


def is_file_row(term: str) -> bool:
    return term.startswith("+")


def file_row(numbers: Iterable[int]) -> bytes:
    """Return a row of the term table that only lists files."""
    return array("H", numbers).tobytes()


def distinctive_terms(instruction: Instruction, file: FileTerms) -> list[str]:
    """Return a short file's declared stems that are not everyday words or are its whole name."""
    if instruction.tokens > SHORT_FILE_TOKENS:
        return []
    in_english = rarities()
    declared = set().union(*(file.counts[field] for field in DECLARED_FIELDS))
    found = {term for term in declared if not is_pair(term) and in_english.get(term, 1) >= _DISTINCTIVE_RARITY}
    if len(file.counts["name"]) == 1:
        found.update(file.counts["name"])
    return sorted(found)


def vocabulary_weight(table: Mapping[str, bytes]) -> float:
    """Return how much it says that a word is in no file: nothing for a tiny library, which lacks most words."""
    size = len([term for term in table if "+" not in term])
    size = min(max(size, _SMALL_VOCABULARY), _LARGE_VOCABULARY)
    return math.log(size / _SMALL_VOCABULARY)


def _ambiguous_stem_rows(instruction: Instruction, file: FileTerms) -> list[str]:
    """Name a row for each everyday stem in the file's name or keywords, and for the words that it means by them."""
    in_english = rarities()
    topics = {*file.counts["name"], *file.counts["keywords"]}
    ambiguous = {stem for stem in topics if stem.isascii() and in_english.get(stem, 1) < _AMBIGUOUS_RARITY}
    forms = declared_forms(instruction, ambiguous)
    return [AMBIGUOUS_ROW + stem for stem in ambiguous] + [FORM_ROW + form for form in forms]


def _mean_length(lengths: Sequence[Mapping[str, int]], field: str) -> float:
    """Return the mean over the files that have the field."""
    present = [file[field] for file in lengths if file[field]]
    if not present:
        return 1
    return sum(present) / len(present)


def _coarse(value: float, rounded: Callable[[float], int]) -> float:
    """A mean goes to the nearest step: it is often a whole number, which one edit would tip over if rounded up."""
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
        counts.update({term: count for term, count in file.counts[field].items() if not is_pair(term)})
    return counts


def _shares(counts: Counter[str]) -> dict[str, float]:
    total = counts.total()
    return {term: count / total for term, count in counts.items()}


def _saturated(frequency: float) -> float:
    return frequency / (frequency + _SATURATION)


def _inverse_frequency(holders: float, statistics: Statistics) -> float:
    size = statistics.size + 1
    return WEIGHT_SCALE * math.log(size / (holders + 0.5)) / math.log(size)
