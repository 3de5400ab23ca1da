"""What `search`, `timeline` and `get` answer, as data and as the text that the command line, Python and MCP share.

Texts are cut by an estimate of their tokens, so that the tokenizer need not load.
"""

from collections import Counter
from typing import Any, NamedTuple

from instroute.text.estimate import estimate_tokens
from instroute.text.words import terms

_MAX_LINKS = 5  # in both directions together
_TITLE_TOKENS = 60
_CHARACTERS_PER_TOKEN = 4
_MAX_LINES = 3
_LINE_TOKENS = 40
_LATE_MATCH = 12  # if the first match is this many words into a line, the line's start is dropped
_WORDS_BEFORE_MATCH = 4


class NoteInfo(NamedTuple):
    """What is known of a note without reading its file."""

    id: str
    date: str
    type: str
    title: str
    label: str  # the type and title, cut to fit one short line
    path: str
    status: str = ""  # "closed" or "replaced", unless the note is current
    ended_by: str = ""  # the id of the later note that says so

    @property
    def mark(self) -> str:
        """What is shown before the type of a note that is no longer current."""
        if self.ended_by:
            return f"({self.status} by {self.ended_by}) "
        if self.status:
            return f"({self.status}) "
        return ""

    @property
    def day(self) -> str:
        return self.date[:10]

    def line(self) -> str:
        """Return the note's line in a list."""
        return f"{self.id} {self.day} {self.mark}{self.label}"

    def heading(self) -> str:
        """Return the line above the note's text."""
        return f"[{self.id} {self.day} {self.mark}{self.type}] {shorten(self.title, _TITLE_TOKENS)}"


class Found(NamedTuple):
    """The answer of `search`."""

    hits: list[NoteInfo]
    lines: dict[str, list[str]]  # the matching lines by id, if they were asked for

    @property
    def text(self) -> str:
        if not self.hits:
            return "No note matches."
        shown = []
        for hit in self.hits:
            shown += [hit.line(), *(f"  {line}" for line in self.lines.get(hit.id, ()))]
        return "\n".join(shown)

    def as_json(self) -> dict[str, Any]:
        hits = _as_dicts(self.hits)
        if self.lines:
            for hit in hits:
                hit["lines"] = self.lines[hit["id"]]
        return {"hits": hits}


class Timeline(NamedTuple):
    """The answer of `timeline`."""

    note: NoteInfo
    before: list[NoteInfo]
    after: list[NoteInfo]
    links: list[NoteInfo]
    backlinks: list[NoteInfo]

    @property
    def text(self) -> str:
        # Each direction gets half of the links, and whatever the other one does not use.
        half = (_MAX_LINKS + 1) // 2
        max_links = max(half, _MAX_LINKS - len(self.backlinks))
        max_backlinks = _MAX_LINKS - min(max_links, len(self.links))

        lines = [*_as_lines(self.before), f"> {self.note.line()}", *_as_lines(self.after)]
        lines += _link_lines("Links to", self.links, max_links)
        lines += _link_lines("Linked from", self.backlinks, max_backlinks)
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "note": self.note._asdict(),
            "before": _as_dicts(self.before),
            "after": _as_dicts(self.after),
            "links": _as_dicts(self.links),
            "backlinks": _as_dicts(self.backlinks),
        }


class Excerpt(NamedTuple):
    """The part of a note that was asked for."""

    note: NoteInfo
    text: str


class NoteContent(NamedTuple):
    """The answer of `read`."""

    text: str
    tags: list[str]


class Fetched(NamedTuple):
    """The answer of `get`."""

    parts: list[Excerpt]

    @property
    def text(self) -> str:
        return "\n\n".join(f"{note.heading()}\n{text}" for note, text in self.parts)

    def as_json(self) -> dict[str, Any]:
        return {"notes": [dict(note._asdict(), text=text) for note, text in self.parts]}


def _link_lines(title: str, notes: list[NoteInfo], limit: int) -> list[str]:
    if not notes:
        return []
    if len(notes) > limit:
        title += f" ({limit} of {len(notes)})"
    return [f"{title}:", *_as_lines(notes[:limit])]


def _as_lines(notes: list[NoteInfo]) -> list[str]:
    return [note.line() for note in notes]


def _as_dicts(notes: list[NoteInfo]) -> list[dict[str, Any]]:
    return [note._asdict() for note in notes]


def shorten(text: str, tokens: int) -> str:
    """Cut `text` to about `tokens` tokens, with an ellipsis."""
    start = text[: tokens * _CHARACTERS_PER_TOKEN]
    if start == text and estimate_tokens(text) <= tokens:
        return text
    while start and estimate_tokens(start) >= tokens:
        start = start[:-1]
    return start.rstrip() + "…"


def matching_lines(body: str, query: str) -> list[str]:
    """Return the lines with the most of the query's terms, shortened and in their own order."""
    wanted = set(terms(query))
    lines = body.split("\n")
    matches = Counter(number for number, line in enumerate(lines) for _ in wanted.intersection(terms(line)))
    shown = sorted(number for number, _ in matches.most_common(_MAX_LINES))
    return [_snippet(lines[number], wanted) for number in shown]


def _snippet(line: str, wanted: set[str]) -> str:
    words = line.split()
    position = next((at for at, word in enumerate(words) if wanted.intersection(terms(word))), 0)
    if position >= _LATE_MATCH:
        words = ["…", *words[position - _WORDS_BEFORE_MATCH :]]
    return shorten(" ".join(words), _LINE_TOKENS)
