"""Measuring what a conversation's steps cost, and dividing the budget among those that are to be compressed."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from instroute.plugins.history.counting import CHARACTERS_PER_TOKEN, MESSAGE_TOKENS, Meter
from instroute.plugins.history.loss_note import name_lost_kinds
from instroute.plugins.history.message_formats import COMPACTION, Placed, text_of
from instroute.plugins.history.pairing import detached, without_thinking
from instroute.plugins.history.steps import REPLY, REQUEST, SYSTEM, Step

EARLIER_LABEL = "[An earlier request, already begun. Do not start it again.]"
MIN_NOTE_TOKENS = 40
NO_STEP = -1
_MAX_NOTE_TOKENS = 1000
# These are shares of what the system messages leave.
_NOTE_SHARE = 0.22
_HEADROOM_SHARE = 0.36  # room to grow before the cached prefix must change

_EMPTY = re.compile(r"(?:\W|please|continue|go on|keep going|carry on|proceed|next|thanks|thank you)*")
_MAX_EMPTY_CHARACTERS = 24
_MAX_REPEATS = 2  # in a row; after that, a short message counts as empty, in any language


class MeteredSteps:
    """The steps of a conversation, with their costs counted on demand. A step's number is its index in `steps`."""

    def __init__(self, steps: list[Step], budget: int, meter: Meter) -> None:
        self.steps = steps
        self.budget = budget
        self.meter = meter
        self.numbers: dict[str, list[int]] = {SYSTEM: [], REQUEST: [], REPLY: [], COMPACTION: []}
        self._first_step_by_kind: dict[str, int] = {}
        self._costs: dict[int, int] = {}
        for number, step in enumerate(steps):
            self.numbers[step.kind].append(number)
            if COMPACTION in step.kinds:
                self.numbers[COMPACTION].append(number)
            for kind in step.kinds:
                self._first_step_by_kind.setdefault(kind, number)
        self.empty_requests = _empty_requests(steps, self.numbers[REQUEST])

    def numbers_up_to(self, kind: str, last: int) -> list[int]:
        numbers = self.numbers[kind]
        return numbers[: bisect_right(numbers, last)]

    def compressible(self, number: int) -> list[Placed]:
        """Return a step's messages without the parts that are invalid once the history before them has changed."""
        step = self.steps[number]
        placed = [Placed(position, without_thinking(message)) for position, message in step.placed()]
        return detached(placed) if step.shares_reasoning else placed

    def cost(self, number: int) -> int:
        """Return what a step costs as it is."""
        if number not in self._costs:
            self._costs[number] = self.meter.count_placed(self.steps[number].placed())
        return self._costs[number]

    def latest_compaction(self, last: int) -> list[int]:
        """Return the number of the latest step up to `last` with a provider's summary, as a list of one or none."""
        return self.numbers_up_to(COMPACTION, last)[-1:]

    def tokens_to_name_kinds(self, last: int) -> int:
        """Return the tokens that the note needs to name every kind of block up to step `last` as left out."""
        kinds = [kind for kind, number in self._first_step_by_kind.items() if number <= last]
        return self.meter.count_text(name_lost_kinds(kinds))

    def total_cost(self, numbers: Iterable[int]) -> int:
        """Add up the steps' costs, but stop once the sum is over the budget."""
        total = 0
        for number in numbers:
            total += self.cost(number)
            if total > self.budget:
                break
        return total


@dataclass(frozen=True)
class StepGroups:
    """The numbers of the steps that are to be compressed, grouped by the part that they play."""

    system: list[int]
    first_request: int  # or NO_STEP
    latest_request: int  # or NO_STEP
    middle_requests: list[int]  # without the empty ones
    replies: list[int]  # those after the first request, and from the provider's summary on
    compaction: list[int]  # the step with that summary, if there is one


@dataclass(frozen=True)
class Allocation:
    """The tokens for the steps that are to be compressed. Later steps do not affect it, so the cache stays valid."""

    groups: StepGroups
    total_tokens: int
    system_tokens: int
    label_tokens: int  # for EARLIER_LABEL on the first request
    note_tokens: int
    min_note_tokens: int
    all_requests_fit: bool


def allocate(history: MeteredSteps, last: int) -> Allocation:
    """Decide how large the steps up to `last` may be once they are compressed."""
    groups = _sort_into_groups(history, last)
    system_tokens = history.total_cost(groups.system)
    free = history.budget - system_tokens

    label_tokens = 0
    if groups.first_request != groups.latest_request:
        label_tokens = history.meter.count_text(EARLIER_LABEL) + 2
    note_tokens = min(int(free * _NOTE_SHARE), _MAX_NOTE_TOKENS)
    min_note_tokens = MIN_NOTE_TOKENS + history.tokens_to_name_kinds(last)
    note_tokens = max(note_tokens, min_note_tokens)

    # The answer to an earlier request is not pinned if it must be clipped anyway, so that this turn has room to grow.
    exchange = [
        number for number in groups.replies[-1:] if number > groups.latest_request or history.cost(number) <= free
    ]
    pinned = {groups.first_request, groups.latest_request, *exchange, *groups.compaction} - {NO_STEP}
    essential = history.total_cost(pinned) + label_tokens
    middle_tokens = history.total_cost(groups.middle_requests)
    all_requests_fit = essential + middle_tokens + min_note_tokens <= free
    if not all_requests_fit:
        middle_tokens = free // 5

    needed = essential + middle_tokens + note_tokens
    usual = int(free * (1 - _HEADROOM_SHARE))
    granted = min(max(needed, usual), free)
    return Allocation(
        groups=groups,
        total_tokens=system_tokens + granted,
        system_tokens=system_tokens,
        label_tokens=label_tokens,
        note_tokens=note_tokens,
        min_note_tokens=min_note_tokens,
        all_requests_fit=all_requests_fit,
    )


def _empty_requests(steps: list[Step], requests: list[int]) -> set[int]:
    """Return the requests that say nothing new, such as "continue"."""
    empty = set()
    previous = ""
    repeats = 0
    for number in requests:
        step = steps[number]
        if step.kinds or step.length > _MAX_EMPTY_CHARACTERS + CHARACTERS_PER_TOKEN * MESSAGE_TOKENS:
            repeats = 0
            continue
        text = text_of(step.messages[0]).strip().lower()
        if text != previous:
            repeats = 0
        previous = text
        repeats += 1
        if repeats > _MAX_REPEATS or _EMPTY.fullmatch(text):
            empty.add(number)
    return empty


def _sort_into_groups(history: MeteredSteps, last: int) -> StepGroups:
    requests = history.numbers_up_to(REQUEST, last) or [NO_STEP]
    replies = history.numbers_up_to(REPLY, last)
    compaction = history.latest_compaction(last)
    passed_over = max([requests[0], *(number - 1 for number in compaction)])
    return StepGroups(
        system=history.numbers_up_to(SYSTEM, last),
        first_request=requests[0],
        latest_request=requests[-1],
        middle_requests=[number for number in requests[1:-1] if number not in history.empty_requests],
        replies=replies[bisect_right(replies, passed_over) :],
        compaction=compaction,
    )
