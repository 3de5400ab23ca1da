"""Finds and shows the passages of a file that match `--query`.

Words match by their stems, and `parseArgs`, `parse_args` and "parse args" all match each other.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from instroute import Part
from instroute.plugins.summarize.growing_map import line_range
from instroute.text.words import BREAK, plain, stems, words

_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_LONGEST_LINE = 2000
_LONGEST_PART_SHOWN_FOR_A_MENTION = 150  # lines; of a longer part, only the mentions are shown
_CONTEXT_LINES = 2
_MOST_LINES_PER_WORD = 10_000


@dataclass(frozen=True)
class QueryMatches:
    """The lines of the passages that contain the most terms of a query."""

    query: _Query
    file_lines: list[str]
    line_numbers: list[int]  # the best passage's come first
    best_passage_length: int
    stopped_early: bool

    def show(self, count: int) -> str:
        """Return the best `count` lines in the file's order, as text to follow the map."""
        if not self.line_numbers:
            return "\n\nNothing matches the query."
        shown = [""]
        for run in _consecutive_runs(sorted(self.line_numbers[:count])):
            shown.append("")
            shown += self._show_run(run)
        left_out = len(self.line_numbers) - count
        if left_out > 0:
            shown.append(f"[{left_out:,} lines of matches left out]")
        if self.stopped_early:
            shown.append(f"[Each word was sought in its first {_MOST_LINES_PER_WORD:,} lines only]")
        return "\n".join(shown)

    def _show_run(self, numbers: list[int]) -> list[str]:
        unit = "line" if len(numbers) == 1 else "lines"
        shown = [f"Match, {unit} {line_range(numbers[0], numbers[-1])}:"]
        for number in numbers:
            line = _clip_line(self.file_lines[number - 1], self.query)
            shown.append(f"{number}\t{line}")
        return shown


def find_matches(query_text: str, text: str, parts: list[Part]) -> QueryMatches:
    """Search `text`. `parts` lists every part of its outline, each before its children."""
    query = _Query(query_text)
    file_lines = text.removesuffix("\n").split("\n")
    terms_by_line, stopped_early = _search_lines(query, text, file_lines)
    parts_with_lines = [part for part in parts if 0 < part.start <= part.end]
    passages = _best_passages(query, parts_with_lines, terms_by_line, len(file_lines))
    numbers_once_each = dict.fromkeys(chain.from_iterable(passages))
    return QueryMatches(
        query=query,
        file_lines=file_lines,
        line_numbers=list(numbers_once_each),
        best_passage_length=len(passages[0]) if passages else 0,
        stopped_early=stopped_early,
    )


def _search_lines(query: _Query, text: str, file_lines: list[str]) -> tuple[dict[int, set[str]], bool]:
    """Return the terms on each matching line, and whether some word was too common to search to the end."""
    # Splitting every line into words is slow, so a search for substrings picks the candidates.
    folded = plain(text)
    candidates: set[int] = set()
    stopped_early = False
    for prefix in query.prefixes:
        numbers = _lines_containing(prefix, folded)
        candidates.update(islice(numbers, _MOST_LINES_PER_WORD))
        if next(numbers, None) is not None:
            stopped_early = True

    terms_by_line = {}
    for number in sorted(candidates):
        terms = query.terms_in(_clip_line(file_lines[number - 1], query))
        if terms:
            terms_by_line[number] = terms
    return terms_by_line, stopped_early


def _lines_containing(substring: str, text: str) -> Iterator[int]:
    number = 1
    position = 0
    while position >= 0:
        found = text.find(substring, position)
        if found < 0:
            return
        number += text.count("\n", position, found)
        yield number
        position = text.find("\n", found)


def _best_passages(query: _Query, parts: list[Part], terms_by_line: dict[int, set[str]], last_line: int) -> list[range]:
    """Return the passages that contain the most terms. Parts with the terms in their label come first."""
    label_terms, named_exactly = _search_labels(query, parts, last_line)
    if named_exactly or not parts:
        # If the query names a part, other mentions get one line each. So do matches in a file without parts.
        passage_by_line = {number: range(number, number + 1) for number in terms_by_line}
    else:
        passage_by_line = _passages_around(list(terms_by_line), parts, last_line)

    terms_by_passage = {passage: set(terms) for passage, terms in label_terms.items()}
    for number, terms in terms_by_line.items():
        terms_by_passage.setdefault(passage_by_line[number], set()).update(terms)

    def rank(passage: range) -> tuple[bool, int, int]:
        return passage not in named_exactly, -len(label_terms.get(passage, ())), passage.start

    most_terms = max(map(len, terms_by_passage.values()), default=0)
    best = [passage for passage, terms in terms_by_passage.items() if len(terms) == most_terms]
    return sorted(best, key=rank)


def _search_labels(query: _Query, parts: list[Part], last_line: int) -> tuple[dict[range, set[str]], set[range]]:
    """Return the terms in each part's label, by the part's lines, and the parts whose label is the query itself."""
    label_terms = {}
    named_exactly = set()
    for part in parts:
        terms = query.terms_in(part.label)
        if not terms:
            continue
        passage = _lines_of(part, last_line)
        label_terms[passage] = terms
        if _split_words(part.label) == query.words:
            named_exactly.add(passage)
    return label_terms, named_exactly


def _passages_around(numbers: list[int], parts: list[Part], last_line: int) -> dict[int, range]:
    """Map each line to the innermost short part that contains it, or else to the few lines around it."""
    passage_by_line = {}
    for number in numbers:
        first = max(1, number - _CONTEXT_LINES)
        last = min(last_line, number + _CONTEXT_LINES)
        passage_by_line[number] = range(first, last + 1)

    for part in parts:  # children come later, so they win
        passage = _lines_of(part, last_line)
        if len(passage) > _LONGEST_PART_SHOWN_FOR_A_MENTION:
            continue
        for number in passage:
            if number in passage_by_line:
                passage_by_line[number] = passage
    return passage_by_line


def _lines_of(part: Part, last_line: int) -> range:
    return range(part.start, min(part.end, last_line) + 1)


def _clip_line(line: str, query: _Query) -> str:
    """Return the line. A very long one is cut down to the text around the match."""
    line = line.removesuffix("\r")
    if len(line) <= _LONGEST_LINE:
        return line
    folded = plain(line)
    match_position = max(map(folded.find, query.prefixes), default=0)
    start = max(0, match_position - _LONGEST_LINE // 4)
    end = min(start + _LONGEST_LINE, len(line))
    return f"{line[start:end]} [characters {start + 1:,}-{end:,} of {len(line):,}]"


def _consecutive_runs(numbers: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


class _Query:
    """A query's terms are the stems of its words. If it has only stop words, they are the terms."""

    def __init__(self, text: str) -> None:
        self.words = _split_words(text)
        terms = set(stems(self.words) or self.words)
        self.prefixes = _prefixes(self.words, terms)  # a text that has none of these cannot match
        self._terms_by_form = _terms_by_form(text, terms)

    def terms_in(self, text: str) -> set[str]:
        folded = plain(text)
        if not any(prefix in folded for prefix in self.prefixes):
            return set()
        text_words = words(text) + _split_words(text)
        terms: set[str] = set()
        for form in {*text_words, *stems(text_words)}:
            terms.update(self._terms_by_form.get(form, ()))
        return terms


def _split_words(text: str) -> list[str]:
    """Return the words of `text`, with camelCase taken apart."""
    spaced = _CAMEL_CASE_BOUNDARY.sub(" ", text)
    return [word for word in words(spaced) if word != BREAK]


def _terms_by_form(text: str, terms: set[str]) -> dict[str, set[str]]:
    """Map each word or stem that a text may contain to the terms that it counts for."""
    terms_by_form = {term: {term} for term in terms}
    for name in _LETTERS_AND_DIGITS.findall(text):
        if not _CAMEL_CASE_BOUNDARY.search(name):
            continue
        # "github" in a text counts for both terms of "GitHub".
        for form in stems(words(name)):
            terms_by_form[form] = terms.intersection(stems(_split_words(name)))
    return terms_by_form


def _prefixes(query_words: list[str], terms: set[str]) -> list[str]:
    prefixes = set()
    for word in query_words:
        forms = stems([word]) or [word]
        for term in terms.intersection(forms):
            prefixes.add(_prefix_of_all_forms(word, term))
    return sorted(prefixes)


def _prefix_of_all_forms(word: str, stem: str) -> str:
    """Return what the forms of a word start with: "entr" for "entries", whose stem is "entri"."""
    prefix = re.sub(r"(?<=...)[ie]$", "", stem)
    while not word.startswith(prefix):
        prefix = prefix[:-1]
    return prefix or word
