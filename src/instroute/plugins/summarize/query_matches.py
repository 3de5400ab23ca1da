"""Shows the units of a file that match `--query`: as many as fit, each whole, under a line that counts them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from instroute import Outline, Part
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.growing_map import line_range
from instroute.plugins.summarize.query_terms import Query
from instroute.plugins.summarize.ranking import Ranking
from instroute.plugins.summarize.units import Unit, blocks, units_of
from instroute.text.display import counted, one_line, shortened

_MOST_CHARACTERS_PER_TOKEN = 20  # a longer text cannot fit, so it is not counted
_MAX_MISFITS = 20  # so many matches may be passed over for smaller ones
_CUT_MATCHES = 4  # of the best few, one that does not fit is shown in part
_SHARE_OF_A_CUT_MATCH = 0.6  # of the room, if other matches follow
_PIECE = 600  # characters
_MISSING_WORDS_LENGTH = 80
_LONGEST_HEADER = 2000  # characters
_LONGEST_QUERY = 200  # words; of a longer one, the start and the end are taken


class QueryMatches:
    """The units of `text` that match a query."""

    def __init__(self, query: str, outline: Outline, text: str) -> None:
        self._text = text
        self._lines = Lines(text)
        words = query.split()
        del words[_LONGEST_QUERY // 2 : -_LONGEST_QUERY // 2]
        self._query_words = words
        self._ranking = Ranking(Query(" ".join(words)), text, units_of(outline, text))
        self._matches = self._ranking.matches

    def parts_beside(self, parts: list[Part]) -> list[Part]:
        """Return what the map may show. If a record is asked for, another's values could pass for the answer."""
        hidden_lines = range(0)
        if any(unit.is_record for unit in self._matches):
            first, last = self._lines.between(self._ranking.records.start, self._ranking.records.stop)
            hidden_lines = range(first, last + 1)
        elif not self._ranking.passes_over_records:
            return parts

        def without_samples(siblings: list[Part]) -> list[Part]:
            kept = [part for part in siblings if max(part.start, 1) not in hidden_lines]
            return [replace(part, children=without_samples(part.children), detail="") for part in kept]

        return without_samples(parts)

    def show_best(self) -> str:
        return self._show([[unit] for unit in self._matches[:1]])

    def show(self, room: float, count: Callable[[str], int]) -> str:
        """Return the best matches that fit in `room` tokens, in the file's order, as text to follow the map."""
        first_without_text = [[unit._replace(end=unit.start)] for unit in self._matches[:1]]
        chosen = self._choose(room - count(self._show(first_without_text)), count)
        while chosen and count(self._show(chosen)) > room:
            chosen.pop()
        return self._show(chosen)

    def _choose(self, room: float, count: Callable[[str], int]) -> list[list[Unit]]:
        """Return the matches to show, best first. Each is a list of the unit itself, or of some pieces of it."""

        def cost(pieces: list[Unit]) -> float:
            length = sum(piece.end - piece.start for piece in pieces)
            if length > room * _MOST_CHARACTERS_PER_TOKEN:
                return length
            return count(self._show_pieces(pieces) + "\n")

        chosen: list[list[Unit]] = []
        for rank, unit in enumerate(self._matches):
            pieces = [unit]
            if cost(pieces) > room:
                pieces = []
            if not pieces and rank < _CUT_MATCHES and not (chosen and unit.is_record):
                is_last = rank == len(self._matches) - 1
                pieces = self._best_pieces(unit, room * max(_SHARE_OF_A_CUT_MATCH, is_last), cost)
            if pieces:
                room -= cost(pieces)
                chosen.append(pieces)
            elif rank - len(chosen) >= _MAX_MISFITS:
                break
        return chosen

    def _best_pieces(self, unit: Unit, room: float, cost: Callable[[list[Unit]], float]) -> list[Unit]:
        """Return the pieces of a unit that have most of the query's words, as far as they fit."""
        size = max(min(int(room), _PIECE), 80)
        pieces = list(blocks(self._text, unit, size))
        pieces.sort(key=lambda piece: -self._ranking.weight_in(self._text[piece.start : piece.end]))
        chosen: list[Unit] = []
        for piece in pieces:
            room -= cost([piece])
            if room < 0:
                break
            chosen.append(piece)
        return sorted(chosen)

    def _show(self, chosen: list[list[Unit]]) -> str:
        if not self._matches:
            return "\n\nNothing matches the query."
        shown = ["", "", self._count_line(chosen)]
        header_spans = {header[:2] for pieces in chosen if (header := pieces[0].header)}
        shown += [self._numbered(start, min(end, start + _LONGEST_HEADER)) for start, end in header_spans]
        shown += [self._show_pieces(pieces) for pieces in sorted(chosen) if pieces[0][:2] not in header_spans]
        return "\n".join(shown)

    def _count_line(self, chosen: list[list[Unit]]) -> str:
        line = f"Matches: {self._ranking.match_count:,}. Shown: {len(chosen):,}"
        if not chosen:
            return line + "."
        whole = set(self._matches[: len(chosen) + _MAX_MISFITS + 1])
        cut = sum(pieces[0] not in whole for pieces in chosen)
        if cut:
            line += f", {cut} of them only in part"
        line += "."
        if self._ranking.weaker:
            line += f" Left out: {counted(self._ranking.weaker, 'other')} with less of the query."
        if self._missing_words:
            line += f" Not in the file: {self._missing_words}."
        return line

    @cached_property
    def _missing_words(self) -> str:
        missing = []
        for word in dict.fromkeys(self._query_words):
            query = Query(word)
            if self._ranking.missing & (query.terms | query.compounds):
                missing.append(word.strip(".,;:?!"))
        return shortened(one_line(", ".join(missing)), _MISSING_WORDS_LENGTH)

    def _show_pieces(self, pieces: list[Unit]) -> str:
        """Return the numbered lines of a match. A heading says where it is, unless it is a row or a log's entry."""
        first = pieces[0]
        shown = []
        names = [*first.path]
        if not first.is_record:
            names.append(first.name)
        if any(names) or "\n" in self._text[first.start : first.end]:
            place = " > ".join(filter(None, names))
            lines = line_range(*self._lines.between(*self._trimmed(first.start, pieces[-1].end)))
            shown.append(f"\nMatch at {lines}: {shortened(one_line(place), 200)}".removesuffix(": "))
        runs = [[first.start, first.end]]
        for piece in pieces[1:]:
            if piece.start == runs[-1][1]:
                runs[-1][1] = piece.end
            else:
                runs.append([piece.start, piece.end])
        shown.append("\n…\n".join(self._numbered(start, end) for start, end in runs))
        return "\n".join(shown)

    def _numbered(self, start: int, end: int) -> str:
        """Return the lines between two offsets, with "…" where one is cut."""
        start, end = self._trimmed(start, end)
        text = self._text[start:end]
        if self._text[max(start - 1, 0) : start].strip("\n"):
            text = "…" + text
        if self._text[end : end + 1].strip("\r\n"):
            text += "…"
        lines = enumerate(text.split("\n"), self._lines.at(start))
        return "\n".join(f"{number}\t{line}".removesuffix("\r") for number, line in lines)

    def _trimmed(self, start: int, end: int) -> tuple[int, int]:
        text = self._text[start:end]
        start += len(text) - len(text.lstrip("\r\n"))
        return start, start + len(text.strip("\r\n"))
