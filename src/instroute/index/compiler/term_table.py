"""Gathering the files' features into a row for each term. The formula is in `weights`."""

from collections.abc import Mapping
from typing import NamedTuple

from instroute.index.compiler.incremental import Derivations
from instroute.index.compiler.terms import terms_of
from instroute.index.compiler.weights import TERM_WEIGHTS, distinctive_terms, features_of, statistics_of, term_row
from instroute.library.model import Instruction
from instroute.storage.table_writer import EncodedMap


class TermTable(NamedTuple):
    rows: EncodedMap
    distinctive: dict[int, list[str]]  # by file


def term_table(files: Derivations, weights: Mapping[str, float] = TERM_WEIGHTS) -> TermTable:
    outlines = files.by_file("lengths", _lengths_and_distinctive_terms)
    statistics = statistics_of([lengths for lengths, _ in outlines])
    rows = files.by_key(
        "terms",
        lambda instruction: features_of(instruction, terms_of(instruction), statistics),
        lambda term, numbers, features: term_row(term, numbers, features, statistics, weights),
        (statistics, weights),
    )
    return TermTable(rows, {number: found for number, (_, found) in enumerate(outlines) if found})


def _lengths_and_distinctive_terms(instruction: Instruction) -> tuple[dict[str, int], list[str]]:
    file = terms_of(instruction)
    return file.lengths, distinctive_terms(instruction, file)
