"""The room in a reply, and one file's part of it, while `pack` fills the reply."""

from __future__ import annotations

from instroute.library import SECTION_GAP
from instroute.routing import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence, Set

    from instroute.events import SizeCap
    from instroute.index.reader import Entry
    from instroute.library import Section
    from instroute.routing.messages import Piece
    from instroute.routing.state import Context

_TITLE_WEIGHT = 3


class Budget:
    """The room that is left, in tokens and in the host's units."""

    def __init__(self, tokens: int, size: int, cap: SizeCap) -> None:
        self.tokens = tokens
        self.size = size
        self._cap = cap

    def share(self, parts: float = 1) -> Budget:
        """Return a separate budget: one of `parts` equal shares of what is left."""
        return Budget(int(self.tokens / parts), int(self.size / parts), self._cap)

    def take(self, *pieces: Piece, instead_of: Sequence[Piece] = ()) -> bool:
        """Spend on `pieces` if they fit, and get back what `instead_of` cost."""
        tokens = self.tokens
        size = self.size
        for text, cost in instead_of:
            tokens += cost
            size += self._cap.measure(text) + len(SECTION_GAP)
        for text, cost in pieces:
            tokens -= cost
            size -= self._cap.measure(text) + len(SECTION_GAP)
        if tokens < 0 or size < 0:
            return False
        self.tokens = tokens
        self.size = size
        return True


class Draft:
    """One file's part of a reply. It starts as a line that says to read the file, and grows."""

    def __init__(self, entry: Entry, context: Context) -> None:
        self.entry = entry
        self.unsent = context.unsent(entry)
        self.sections: list[Section] = []
        self.pieces = [messages.must_read(entry) if self.unsent else messages.text_removed(entry)]
        self.is_limited = False  # to the sections that were edited
        self._context = context

    @property
    def is_complete(self) -> bool:
        return len(self.sections) == len(self.unsent)

    def keep_sent_headings(self) -> None:
        self.is_limited = True
        self.unsent = [section for section in self.unsent if self._context.has_heading_of(self.entry, section)]
        if not self.unsent:
            self.pieces = [messages.text_removed(self.entry)]

    def leave_out(self, digests: Set[str]) -> None:
        """Drop the sections that another file in the reply has."""
        remaining = [section for section in self.unsent if section.digest not in digests]
        if self.unsent and not remaining:
            self.pieces = [messages.same_as_above(self.entry)]
        self.unsent = remaining

    def grow_whole(self, budget: Budget) -> None:
        """Take all that the model lacks, if it fits."""
        continues = self._context.sent.get(self.entry.name)
        as_piece = messages.section_alone if continues else messages.section_in_place
        pieces = [messages.heading(self.entry, self._context, complete=True), *map(as_piece, self.unsent)]
        if self.unsent and budget.take(*pieces, instead_of=self.pieces):
            self.sections = self.unsent
            self.pieces = pieces

    def grow_by_sections(self, budget: Budget, allowance: Budget, stems: Set[str]) -> None:
        """Take the most relevant sections that fit both `budget` and this file's `allowance` of it."""
        heading = messages.heading(self.entry, self._context, complete=False)
        chosen = {section.digest for section in self.sections}
        for section in _by_relevance(self.unsent, stems):
            if section.digest in chosen:
                continue
            added = [messages.section_alone(section)]
            replaced = []
            if not chosen:
                added.append(heading)
                replaced = self.pieces
            if allowance.take(*added, instead_of=replaced) and budget.take(*added, instead_of=replaced):
                chosen.add(section.digest)
        if chosen:
            self.sections = [section for section in self.unsent if section.digest in chosen]
            self.pieces = [heading, *map(messages.section_alone, self.sections)]

    def too_long_for(self, empty_reply: Budget) -> list[Section]:
        """Return the sections that no reply could hold."""
        if self.is_complete:
            return []
        heading = messages.heading(self.entry, self._context, complete=False)
        too_long = []
        for section in self.unsent:
            if not empty_reply.share().take(heading, messages.section_alone(section)):
                too_long.append(section)
        return too_long


def _by_relevance(sections: list[Section], stems: Set[str]) -> list[Section]:
    """Sort the sections of one file, most relevant first. Ties keep the file's order."""
    holders: dict[str, list[Section]] = {}
    for section in sections:
        for stem in stems & set(section.terms.split()):
            holders.setdefault(stem, []).append(section)
    scores = {section.digest: 0.0 for section in sections}
    for stem in sorted(holders):
        for section in holders[stem]:
            weight = _TITLE_WEIGHT if f" {stem} " in section.title_terms else 1
            scores[section.digest] += weight / len(holders[stem])
    return sorted(sections, key=lambda section: -scores[section.digest])
