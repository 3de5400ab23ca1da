"""Fitting a plan into one reply, inside `max_tokens` and the host's size cap."""

from __future__ import annotations

from instroute.routing import Delivery, PackedReply, messages
from instroute.routing.state import digests_of
from instroute.text.prompts import escape_closing_tags
from instroute.values import SECTION_GAP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence, Set
    from typing import TypeVar

    from instroute.events import SizeCap
    from instroute.index.reader import Entry
    from instroute.routing import Plan
    from instroute.routing.messages import Piece
    from instroute.routing.state import Context
    from instroute.values import Section

    T = TypeVar("T")

_SMALL_BUDGET = 500  # tokens, under which single lines may take most of a reply
_MIN_TOKENS_PER_NAME = 3
_TITLE_WEIGHT = 3


def pack(plan: Plan, additions: Mapping[str, str], context: Context, max_tokens: int, cap: SizeCap) -> PackedReply:
    """Fit as much of `plan` into a reply as there is room for. `additions` are the plugins' texts."""
    packer = _Packer(plan, additions, context, Budget(max_tokens, cap.limit, cap))
    # The budget is spent in the order of what matters most.
    packer.name_every_file()
    packer.add_always_files()
    packer.add_whole_selected_files()
    packer.add_single_lines()
    packer.add_sections_of_selected_files()
    packer.add_rest()
    return packer.reply(max_tokens)


class _Packer:
    """A reply that is being filled."""

    def __init__(self, plan: Plan, additions: Mapping[str, str], context: Context, budget: Budget) -> None:
        self._plan = plan
        self._additions = additions
        self._context = context
        self._budget = budget
        budget.take(messages.FRAME)
        self._headline = self._preface = []
        if plan.hold.is_by_instruction:
            from instroute.routing.holds import headline, preface

            self._headline = self._fitting([headline(plan.hold)])
            self._preface = self._fitting(preface(plan.hold))
        self._empty_reply = budget.share()

    def name_every_file(self) -> None:
        """Give each file one line before any gets more, so that none vanishes."""
        plan, budget = self._plan, self._budget
        always = {entry.number for entry in plan.always}
        others = [entry for entry in (*plan.selected, *plan.edited) if entry.number not in always]
        self._selected, crowded_out = _reserve_lines(others, self._context, budget)
        self._skills = self._fitting_lines({entry: messages.skill_line(entry, name) for entry, name in plan.skills})
        self._removals = self._fitting(map(messages.file_removed, plan.removed))
        _limit_to_edits(self._selected, plan, self._context)
        self._rest = crowded_out + self._lacking(plan.rest)
        self._names = _name_files([*self._rest, *plan.overflow], self._empty_reply.share(4), budget)
        budget.take(*self._names)

    def add_always_files(self) -> None:
        whole, left_out = _send_whole_files(self._lacking(self._plan.always), self._context, self._budget)
        in_part, crowded_out = _reserve_lines(left_out, self._context, self._budget)
        _grow_by_sections(in_part, self._budget, self._plan.stems)
        self._rest = crowded_out + self._rest
        self._drafts = [*whole, *in_part, *self._selected]

    def add_whole_selected_files(self) -> None:
        _leave_shared_sections_to_first(self._drafts)
        for draft in self._selected:
            draft.grow_whole(self._budget)

    def add_single_lines(self) -> None:
        self._reminders = self._fitting_lines({entry: messages.reminder(entry) for entry in self._plan.reminders})
        self._pointers = self._fitting_lines({entry: messages.pointer(entry) for entry in self._plan.pointers})
        self._plugin_texts = self._fitting_lines({name: messages.plugin_omitted(name) for name in self._additions})

    def add_sections_of_selected_files(self) -> None:
        _grow_by_sections(self._selected, self._budget, self._plan.stems)

    def add_rest(self) -> None:
        plan, budget = self._plan, self._budget
        drafts, left_out = _send_whole_files(self._rest, self._context, budget)
        self._drafts += drafts
        budget.take(instead_of=self._names)
        self._names = _name_files([*left_out, *plan.overflow], budget.share(), budget)
        budget.take(*self._names)
        self._plugin_texts = _grow_plugin_lines(self._plugin_texts, self._additions, budget)
        self._lookup = _if_it_fits(plan.lookup, budget)
        self._catalogue = _if_it_fits(plan.catalogue, budget)

    def reply(self, max_tokens: int) -> PackedReply:
        files = [piece for draft in self._drafts for piece in draft.pieces]
        lines = [*self._skills.values(), *self._reminders.values(), *self._pointers.values(), *self._lookup]
        plugin_texts = self._plugin_texts.values()
        pieces = [*self._preface, *files, *self._removals, *self._names, *lines, *plugin_texts, *self._catalogue]
        if not pieces and not self._headline:
            return PackedReply()
        reply = PackedReply(
            text="\n".join([*(line for line, _ in self._headline), messages.framed(pieces)]),
            tokens=max_tokens - self._budget.tokens,
            deliveries=[_delivery(draft, self._empty_reply) for draft in self._drafts],
            reminders=list(self._reminders),
            pointers=list(self._pointers),
            skills=list(self._skills),
            has_catalogue=bool(self._catalogue),
            has_lookup=bool(self._lookup),
            plugin_tokens={name: tokens for name, (_, tokens) in self._plugin_texts.items()},
            extra_tokens=sum(tokens for _, tokens in lines + self._catalogue),
        )
        if self._plan.has_paths:
            return reply
        return _without_paths(reply, self._drafts, list(plugin_texts))

    def _lacking(self, entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if not self._context.contains(entry)]

    def _fitting(self, pieces: Iterable[Piece]) -> list[Piece]:
        return [piece for piece in pieces if self._budget.take(piece)]

    def _fitting_lines(self, lines: Mapping[T, Piece]) -> dict[T, Piece]:
        return {key: line for key, line in lines.items() if self._budget.take(line)}


def _without_paths(reply: PackedReply, drafts: list[Draft], plugin_texts: list[Piece]) -> PackedReply:
    """Return the reply for a model that cannot open files: only the texts, and no line that names one to read."""
    pieces = []
    for draft in drafts:
        if draft.sections:
            pieces += [messages.without_path(draft.pieces[0], draft.entry), *draft.pieces[1:]]
    pieces += plugin_texts
    if not pieces:
        return reply.replace(text="", tokens=0, extra_tokens=0)
    return reply.replace(text=messages.framed(pieces), tokens=reply.tokens - reply.extra_tokens, extra_tokens=0)


def _if_it_fits(piece: Piece | None, budget: Budget) -> list[Piece]:
    if piece and piece[0] and budget.take(piece):
        return [piece]
    return []


def _reserve_lines(entries: list[Entry], context: Context, budget: Budget) -> tuple[list[Draft], list[Entry]]:
    """Return a draft for each file that the model lacks, and the files for which not even a line fits."""
    allowance = budget.share(1.5 if budget.tokens < _SMALL_BUDGET else 4)
    drafts = []
    crowded_out = []
    for entry in {entry.number: entry for entry in entries}.values():
        if context.contains(entry) or not (entry.tokens or context.was_edited(entry)):
            continue
        draft = Draft(entry, context)
        if allowance.take(*draft.pieces) and budget.take(*draft.pieces):
            drafts.append(draft)
        else:
            crowded_out.append(entry)
    return drafts, crowded_out


def _limit_to_edits(drafts: list[Draft], plan: Plan, context: Context) -> None:
    """Where only an edit brings back a file that was sent in part, send only the edited sections."""
    asked_for = {entry.number for entry in plan.selected}
    for draft in drafts:
        if draft.entry.number not in asked_for and draft.entry.name not in context.complete:
            draft.keep_sent_headings()


def _leave_shared_sections_to_first(drafts: list[Draft]) -> None:
    """Send a section that is in two files only with the first."""
    claimed: set[str] = set()
    for draft in drafts:
        if not draft.sections:
            draft.leave_out(claimed)
        claimed.update(section.digest for section in draft.unsent)


def _grow_by_sections(drafts: list[Draft], budget: Budget, stems: Set[str]) -> None:
    """Give each incomplete draft an equal share, and then what they left to whichever can use it."""
    incomplete = [draft for draft in drafts if not draft.is_complete]
    for position, draft in enumerate(incomplete):
        draft.grow_by_sections(budget, budget.share(len(incomplete) - position), stems)
    for draft in incomplete[:-1]:
        draft.grow_by_sections(budget, budget.share(), stems)


def _send_whole_files(entries: list[Entry], context: Context, budget: Budget) -> tuple[list[Draft], list[Entry]]:
    """Return a draft for each file that fits whole, and the other files."""
    drafts = []
    left_out = []
    claimed: set[str] = set()
    for entry in entries:
        if entry.tokens < budget.tokens:
            draft = Draft(entry, context)
            if not claimed.issuperset(digests_of(draft.unsent)):
                draft.leave_out(claimed)
            draft.pieces = []  # no line was reserved for it
            draft.grow_whole(budget)
            if draft.sections:
                drafts.append(draft)
                claimed.update(digests_of(draft.sections))
                continue
        if entry.tokens or context.was_edited(entry):
            left_out.append(entry)
    return drafts, left_out


def _name_files(entries: list[Entry], allowance: Budget, budget: Budget) -> list[Piece]:
    """Name as many files as fit `allowance`. If none does, give their folders, where that fits `budget`."""
    if not entries:
        return []
    named = min(len(entries), allowance.tokens // _MIN_TOKENS_PER_NAME)
    while named > 0:
        piece = messages.not_included(entries, named)
        if allowance.take(piece):
            return [piece]
        named = named * 9 // 10
    return _if_it_fits(messages.not_included(entries, 0), budget.share())


def _grow_plugin_lines(lines: dict[str, Piece], additions: Mapping[str, str], budget: Budget) -> dict[str, Piece]:
    """Put each plugin's text in place of the line that says that it did not fit."""
    pieces = dict(lines)
    for name, text in additions.items():
        piece = messages.estimated(escape_closing_tags(text))
        reserved = [lines[name]] if name in lines else []
        if budget.take(piece, instead_of=reserved):
            pieces[name] = piece
    return pieces


def _delivery(draft: Draft, empty_reply: Budget) -> Delivery:
    if not draft.sections:
        form = "named"
    elif draft.is_complete and not draft.is_limited:
        form = "whole"
    else:
        form = "sections"
    return Delivery(
        entry=draft.entry,
        form=form,
        sent=digests_of(draft.sections),
        too_long=digests_of(draft.too_long_for(empty_reply)),
        current=digests_of(draft.entry.sections),
    )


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
        self.pieces = [messages.must_read(entry)]
        if not self.unsent:
            self.pieces = [messages.text_removed(entry)]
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
