"""Reading from the user's requests which part of an attached file is wanted."""

import re
from typing import NamedTuple

from instroute.text.words import terms

_WHOLE_TEXT = re.compile(
    r"\b(?:in full|in its entirety|verbatim|all of it|(?:read|show) it all|every line|all (?:the |its )?lines"
    r"|(?:whole|entire|full|complete) (?:file|note|text|document|page|script|content|thing)s?"
    r"|summari[sz]e|proofread|translate)\b",  # these tasks need every line
    re.IGNORECASE,
)
_RANGE = re.compile(r"(\d{1,9})(?: *(?:[-–]|to|through) *L?(\d{1,9}))?")
# "lines 11-79", "lines 5 to 8 and 60", "L11-L79" or "notes.md:11".
_LINES = re.compile(rf"(?:\b[Ll]ines? +|\bL(?=\d+-)|\.[a-z]+:)(?:{_RANGE.pattern}(?:,? and |, ?)?)+")
_EDGE = re.compile(r"\b(first|last) (\d{1,9}) lines\b", re.IGNORECASE)
_LINES_AROUND = 10  # one line alone says little
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
# These words carry a conversation on, or stand for the file itself, so they name no passage.
_FILLERS = frozenset(terms("ok yes thanks go continue tell say show see explain mean sure file note document line"))


class Wish(NamedTuple):
    queries: list[str]  # the requests that have words of the file, latest first
    lines: set[int]  # counted from 1; the one after the last stands for all beyond the end
    is_whole: bool


def wish_for(requests: list[str], vocabulary: set[str], line_count: int) -> Wish:
    """Gather what the requests want. A follow-up cannot be told from a new question, so it keeps earlier passages."""
    queries: list[str] = []
    lines: set[int] = set()
    for request in dict.fromkeys(requests):
        lines = lines or _lines_in(request, line_count)
        is_whole = not (queries or lines) and bool(_WHOLE_TEXT.search(request))
        query = _EDGE.sub(" ", _LINES.sub(" ", request))
        if not vocabulary.isdisjoint(vocabulary_of(query)):
            queries.append(query)
        if is_whole:
            break
    return Wish(queries, lines, is_whole)


def vocabulary_of(text: str) -> set[str]:
    """Return the stems in `text` that could name a passage. A name in camelCase counts whole and in its parts."""
    distinct = " ".join(dict.fromkeys(text.split()))
    return {*terms(distinct), *terms(_CAMEL_CASE_BOUNDARY.sub(" ", distinct))} - _FILLERS


def _lines_in(request: str, line_count: int) -> set[int]:
    bounds = []
    for first, last in _RANGE.findall(" ".join(found[0] for found in _LINES.finditer(request))):
        if last:
            bounds.append(sorted([int(first), int(last)]))
        else:
            bounds.append([int(first) - _LINES_AROUND, int(first) + _LINES_AROUND])
    for edge, count in _EDGE.findall(request):
        if edge.lower() == "first":
            bounds.append([1, int(count)])
        else:
            bounds.append([line_count - int(count) + 1, line_count])
    beyond = line_count + 1
    return {line for first, last in bounds for line in range(max(min(first, beyond), 1), min(last, beyond) + 1)}
