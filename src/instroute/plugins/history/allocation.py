"""Measuring what a conversation's steps cost, and dividing the budget among those that are to be compressed."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import groupby, islice

from instroute.plugins.history.counting import CHARACTERS_PER_TOKEN, MESSAGE_TOKENS, Meter
from instroute.plugins.history.message_formats import COMPACTION, Placed, text_of
from instroute.plugins.history.pairing import detached, without_thinking
from instroute.plugins.history.steps import REPLY, REQUEST, SYSTEM, Step

EARLIER_LABEL = "[An earlier request, already begun. Do not start it again.]"
MIN_NOTE_TOKENS = 40
NO_STEP = -1
_TELLING = "telling"  # the requests after the first that are not empty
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
        self.cost = cache(self._cost)
        for number, step in enumerate(steps):
            self.numbers[step.kind].append(number)
            if COMPACTION in step.kinds:
                self.numbers[COMPACTION].append(number)
        self.numbers[_TELLING] = _telling_requests(steps, self.numbers[REQUEST][1:])

    def numbers_up_to(self, kind: str, last: int) -> list[int]:
        numbers = self.numbers[kind]
        return numbers[: bisect_right(numbers, last)]

    def compressible(self, number: int) -> list[Placed]:
        """Return a step's messages without the parts that are invalid once the history before them has changed."""
        step = self.steps[number]
        placed = [Placed(position, without_thinking(message)) for position, message in step.placed()]
        return detached(placed) if step.shares_reasoning else placed

    def _cost(self, number: int) -> int:
        """Return what a step costs as it is."""
        return self.meter.count_placed(self.steps[number].placed())

    def latest_compaction(self, last: int) -> list[int]:
        """Return the number of the latest step up to `last` with a provider's summary, as a list of one or none."""
        return self.numbers_up_to(COMPACTION, last)[-1:]

    def total_cost(self, numbers: Iterable[int]) -> int:
        """Add up the steps' costs, but stop once the sum is over the budget."""
        total = 0
        for number in numbers:
            total += self.cost(number)
            if total > self.budget:
                break
        return total


class Allocation:
    """The steps up to `last`, by the part that they play, and the tokens that they may take once they are compressed.

    Later steps do not affect it, so the cache stays valid.
    """

    def __init__(self, history: MeteredSteps, last: int) -> None:
        requests = history.numbers_up_to(REQUEST, last) or [NO_STEP]
        self.first_request = requests[0]
        self.latest_request = requests[-1]
        self.middle_requests = history.numbers_up_to(_TELLING, self.latest_request - 1)
        self.system = history.numbers_up_to(SYSTEM, last)
        self.compaction = history.latest_compaction(last)
        # The replies before the first request, or before the provider's summary, are never kept.
        replies = history.numbers_up_to(REPLY, last)
        passed_over = max([self.first_request, *(number - 1 for number in self.compaction)])
        self.replies = replies[bisect_right(replies, passed_over) :]
        self.exchange = self.replies[-1:]

        self.system_tokens = history.total_cost(self.system)
        free = history.budget - self.system_tokens
        self.note_tokens = max(min(int(free * _NOTE_SHARE), _MAX_NOTE_TOKENS), MIN_NOTE_TOKENS)
        self.label_tokens = 0  # for EARLIER_LABEL on the first request
        if len(requests) > 1:
            self.label_tokens = history.meter.count_text(EARLIER_LABEL) + 2

        essential = history.total_cost(self._pinned(history, free)) + self.label_tokens
        middle_tokens = history.total_cost(self.middle_requests)
        self.all_requests_fit = essential + middle_tokens + MIN_NOTE_TOKENS <= free
        if not self.all_requests_fit:
            middle_tokens = free // 5
        needed = essential + middle_tokens + self.note_tokens
        usual = int(free * (1 - _HEADROOM_SHARE))
        self.total_tokens = self.system_tokens + min(max(needed, usual), free)

    def _pinned(self, history: MeteredSteps, free: int) -> set[int]:
        # The answer to an earlier request is not pinned if it must be clipped anyway, so that this turn can grow.
        exchange = [number for number in self.exchange if number > self.latest_request or history.cost(number) <= free]
        return {self.first_request, self.latest_request, *exchange, *self.compaction} - {NO_STEP}


def _telling_requests(steps: list[Step], requests: list[int]) -> list[int]:
    """Return the requests without those that say nothing new, such as "continue"."""
    empty: set[int] = set()
    for text, run in groupby(requests, lambda number: _short_text(steps[number])):
        if text is not None:
            allowed = 0 if _EMPTY.fullmatch(text) else _MAX_REPEATS
            empty.update(islice(run, allowed, None))
    return [number for number in requests if number not in empty]


def _short_text(step: Step) -> str | None:
    if step.kinds or step.length > _MAX_EMPTY_CHARACTERS + CHARACTERS_PER_TOKEN * MESSAGE_TOKENS:
        return None
    return text_of(step.messages[0]).strip().lower()
