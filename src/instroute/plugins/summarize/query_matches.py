"""Shows the units of a file that match `--query`: as many as fit, each whole, under a line that counts them."""

from dataclasses import replace

from instroute import Outline, Part
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.growing_map import TokenCounter, line_range
from instroute.plugins.summarize.query_terms import Query
from instroute.plugins.summarize.ranking import Ranking
from instroute.plugins.summarize.units import Unit, blocks, units_of
from instroute.text.display import counted, one_line, shortened
from instroute.text.estimate import estimate_tokens

_BEST_MATCH_ALLOWANCE = 16_000  # estimated tokens, if there is no budget
_MATCHES_ALLOWANCE = 4000  # for the others
_MOST_CHARACTERS_PER_TOKEN = 20  # a longer text cannot fit, so it is not counted
_MAX_MISFITS = 20  # so many matches may be passed over for smaller ones
_CUT_MATCHES = 4  # of the best few, one that does not fit is shown in part
_SHARE_OF_A_CUT_MATCH = 0.6  # of the room, if other matches follow
_PIECE = 600  # characters
_LONGEST_QUERY = 200  # words; of a longer one, the start and the end are taken


class QueryMatches:
    """The units of `text` that match a query."""

    def __init__(self, query: str, outline: Outline, text: str) -> None:
        self._text = text
        self._lines = Lines(text)
        words = query.split()
        del words[_LONGEST_QUERY // 2 : -_LONGEST_QUERY // 2]
        self._ranking = Ranking(Query(" ".join(words)), text, units_of(outline, text))
        self._matches = self._ranking.matches
        missing = [word.strip(".,;:?!") for word in dict.fromkeys(words) if self._is_missing(Query(word))]
        self._missing_words = ""
        if missing:
            self._missing_words = f" Not in the file: {shortened(one_line(', '.join(missing)), 80)}."

    def _is_missing(self, word: Query) -> bool:
        return bool(self._ranking.missing & (word.terms | word.compounds))

    def parts_beside(self, parts: list[Part]) -> list[Part]:
        """Return what the map may show. If a record is asked for, another's values could pass for the answer."""
        hidden_lines = range(0)
        if any(unit.is_record for unit in self._matches):
            records = self._ranking.records
            first, last = self._lines.between(*self._trimmed(records[0].bounds[0], records[-1].bounds[-1]))
            hidden_lines = range(first, last + 1)
        elif not self._ranking.passes_over_records:
            return parts

        def without_samples(siblings: list[Part]) -> list[Part]:
            kept = [part for part in siblings if max(part.start, 1) not in hidden_lines]
            return [replace(part, children=without_samples(part.children), detail="") for part in kept]

        return without_samples(parts)

    def show_without_budget(self) -> str:
        """Return the best match whole, and the others as far as the allowance goes."""
        best = estimate_tokens("".join(map(self._show_unit, self._matches[:1])))
        return self.show(min(best, _BEST_MATCH_ALLOWANCE) + _MATCHES_ALLOWANCE, estimate_tokens)

    def show(self, room: float, count: TokenCounter) -> str:
        """Return the best matches that fit in `room` tokens, in the file's order, as text to follow the map."""
        if not self._matches:
            return "\n\nNothing matches the query." + self._missing_words
        best = self._matches[0]
        chosen = self._choose(room - count(self._show({best._replace(end=best.start): best})), count)
        while chosen and count(self._show(chosen)) > room:
            chosen.popitem()
        return self._show(chosen)

    def _choose(self, room: float, count: TokenCounter) -> dict[Unit, Unit]:
        """Return what to show, best first: whole matches or pieces of them, each with the match that it is from."""
        chosen: dict[Unit, Unit] = {}
        misfits = 0
        for rank, unit in enumerate(self._matches):
            pieces = [unit]
            allowed = room
            if self._cost(unit, room, count) > room:
                misfits += 1
                if misfits > _MAX_MISFITS:
                    break
                if rank >= _CUT_MATCHES or (chosen and unit.is_record):
                    continue
                if len(self._matches) > rank + 1:
                    allowed *= _SHARE_OF_A_CUT_MATCH
                size = max(min(int(allowed), _PIECE), 80)
                pieces = sorted(blocks(self._text, unit, size), key=self._ranking.weight_in, reverse=True)
            for piece in pieces:
                cost = self._cost(piece, room, count)
                allowed -= cost
                if allowed < 0:
                    break
                room -= cost
                chosen[piece] = unit
        return chosen

    def _cost(self, unit: Unit, room: float, count: TokenCounter) -> int:
        length = unit.end - unit.start
        if length > room * _MOST_CHARACTERS_PER_TOKEN:
            return length
        return count(self._show_unit(unit) + "\n")

    def _show(self, chosen: dict[Unit, Unit]) -> str:
        headers = {unit.header for unit in chosen if unit.header}
        return "\n".join(["", "", self._count_line(chosen), *map(self._show_unit, sorted({*headers, *chosen}))])

    def _count_line(self, chosen: dict[Unit, Unit]) -> str:
        shown = set(chosen.values())
        line = f"Matches: {self._ranking.match_count:,}. Shown: {len(shown):,}"
        if not chosen:
            return line + "."
        if cut := shown.difference(chosen):
            line += f", {len(cut)} of them only in part"
        line += "."
        if self._ranking.weaker:
            line += f" Left out: {counted(self._ranking.weaker, 'other')} with less of the query."
        return line + self._missing_words

    def _show_unit(self, unit: Unit) -> str:
        """Return the numbered lines of a match. A heading says where it is, unless it is a row or a log's entry."""
        start, end = self._trimmed(unit.start, unit.end)
        place = " > ".join(filter(None, [*unit.path, unit.name]))
        first, last = self._lines.between(start, end)
        if not place and first == last:
            return self._numbered(start, end)
        heading = f"Match at {line_range(first, last)}: {shortened(one_line(place), 200)}".removesuffix(": ")
        return f"\n{heading}\n{self._numbered(start, end)}"

    def _numbered(self, start: int, end: int) -> str:
        """Return the lines between two offsets, with "…" where one is cut."""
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
