"""Compressing the start of a conversation: choosing which steps to keep, and telling the model what is gone."""

import re
from typing import NamedTuple

from instroute import BudgetError
from instroute.plugins.history.allocation import EARLIER_LABEL, MIN_NOTE_TOKENS, NO_STEP, Allocation, MeteredSteps
from instroute.plugins.history.clipping import Limits, clip_step, clip_to_fit
from instroute.plugins.history.counting import MESSAGE_TOKENS
from instroute.plugins.history.loss_note import write_note
from instroute.plugins.history.lost_calls import calls_gone
from instroute.plugins.history.message_formats import COMPACTION, Placed, blocks_of, text_block, text_of
from instroute.plugins.history.pairing import calls_in
from instroute.plugins.history.steps import REPLY, REQUEST, Step

_MIN_REQUEST_TOKENS = 40  # less of the latest request would be of no use
_MIN_EXCHANGE_TOKENS = 200
_MIN_CALL_TOKENS = 150  # a call and its result, both clipped
_OLD_REQUEST_CHARACTERS = 300  # when not all of the user's messages fit
_OLD_RESULT_CHARACTERS = (8000, 2000, 600, 150)  # tried in turn
_MAX_SKIPPED_REQUESTS = 3
_NOTE_STRETCH = 1.5  # the note may outgrow its share in room that no message can use
_MAX_BARE_ANSWER = 40  # characters; a message this short depends on the reply before it, whatever that says
_QUESTION_CHARACTERS = 600
_MAX_ANSWERS = 200  # how many requests back to look for answers
_CHOICES_CHARACTERS = 4000  # choices can stand anywhere in a reply, so it stays longer if there is room
_CHOICES = re.compile(r"(?s)\b1[.)] .{0,2000}?\b2[.)] ")
_ASKS = re.compile(r"[?\uff1f]|\b2[.)] ")  # a question, or numbered choices
_CONSTRAINT = re.compile(r"\b(?:don.?t|do not|never|always|must|only|avoid|no need|make sure|remember|stop)\b")


class Compressed(NamedTuple):
    steps: list[list[Placed]]
    clipped: list[int]  # positions in the input
    note: str  # not yet among `steps`


def compress(history: MeteredSteps, last: int) -> Compressed:
    """Compress the steps up to `last`."""
    allocation = Allocation(history, last)
    selection = _Selection(history, allocation)
    compressed = _apply(history, last, selection)

    enough = history.meter.count_text(compressed.note) + MESSAGE_TOKENS + MIN_NOTE_TOKENS
    if enough > allocation.note_tokens * 2 // 3:
        return compressed
    # The note had little to list, so choose again and give its room to the messages.
    allocation.note_tokens = enough
    allocation.label_tokens = selection.label_tokens
    return _apply(history, last, _Selection(history, allocation))


class _Selection:
    """The steps to keep within an allocation, chosen from the most valuable down. `room` is the tokens left."""

    def __init__(self, history: MeteredSteps, plan: Allocation) -> None:
        self.history = history
        self.plan = plan
        self.kept: dict[int, list[Placed]] = {}  # by step number; some are clipped
        self.label_tokens = 0  # stays 0 if the first request cannot be labelled as earlier
        self.room = plan.total_tokens
        self.note_tokens = 0
        # Even long requests must leave this much room for the latest exchange.
        free = self.room - plan.system_tokens
        calls = sum(len(calls_in(history.steps[number].messages)) for number in plan.exchange)
        least = max(_MIN_EXCHANGE_TOKENS, calls * _MIN_CALL_TOKENS)
        self.exchange_floor = min(history.total_cost(plan.exchange), least, free // 2)
        # They must leave this much for the provider's summary, which would otherwise take it from that exchange.
        self.compaction = set(plan.compaction) - set(plan.exchange)
        self.compaction_floor = min(history.total_cost(self.compaction), _MIN_EXCHANGE_TOKENS, free // 8)
        self._choose()

    def _choose(self) -> None:
        plan = self.plan
        for number in plan.system:
            self.kept[number] = self.history.compressible(number)
        self.room -= plan.system_tokens
        self._keep_pinned_requests()
        if plan.first_request in self.kept:
            self.label_tokens = plan.label_tokens
            self.room -= self.label_tokens
        self._reserve_note(MIN_NOTE_TOKENS, at_most=self.room - self.exchange_floor - self.compaction_floor)
        self._keep_compaction()

        if self._keep_latest_exchange():
            self._keep_middle_requests()
            self._keep_recent_replies()
        self._drop_replies_before_first_request()
        self._reserve_note(int(plan.note_tokens * _NOTE_STRETCH), at_most=self.room)

    def _keep_pinned_requests(self) -> None:
        """Keep the latest request and the first, or raise BudgetError if the latest has no room."""
        latest = self.plan.latest_request
        first = self.plan.first_request
        if latest == NO_STEP:
            if self.room < 0:
                raise self._budget_error()
            return

        latest_cost = self.history.cost(latest)
        if self.room < min(latest_cost, _MIN_REQUEST_TOKENS):
            raise self._budget_error()
        first_cost = self.history.total_cost({first} - {latest})

        reserved = self.plan.label_tokens + self.exchange_floor + self.compaction_floor
        first_share, latest_share = _share_room(self.room - reserved, first_cost, latest_cost)
        if not (self._keep_within(latest, latest_share) or self._keep_within(latest, self.room)):
            raise self._budget_error()
        if first != latest:
            self._keep_within(first, min(first_share, self.room - reserved))

    def _reserve_note(self, total: int, *, at_most: int) -> None:
        """Bring the note's room up to `total` tokens, adding no more than `at_most`."""
        added = max(0, min(total - self.note_tokens, at_most))
        self.note_tokens += added
        self.room -= added

    def _keep_compaction(self) -> None:
        """Keep the provider's summary, which stands for all that came before it, whole if it can be."""
        for number in self.compaction - self.kept.keys():
            latest_cost = self.history.total_cost(self.plan.exchange)
            tokens = self.room - min(latest_cost, self.room // 2)
            shortest = clip_step(self.history.compressible(number), _limits_for_old(_OLD_RESULT_CHARACTERS[-2]))
            tokens = min(tokens, self.history.meter.count_placed(shortest))
            if not self._keep_within(number, min(tokens, self.room - self.exchange_floor)):
                self._keep_within(number, tokens)

    def _keep_latest_exchange(self) -> bool:
        """Keep the latest reply and its results, and return whether older steps may be kept too.

        They may not if results that the model is waiting for had to be clipped.
        """
        if not self.plan.replies:
            return True
        number = self.plan.replies[-1]
        if self._keep(number, self.history.compressible(number)):
            return True
        is_awaited = number > self.plan.latest_request
        # An answer that must be clipped anyway leaves room for the rest.
        if is_awaited or not self._keep_within(number, self.room * 3 // 5):
            self._keep_within(number, self.room)
        return not is_awaited

    def _keep_middle_requests(self) -> None:
        """Keep all the requests between the first and the latest if they fit, or else the starts of some."""
        if self.plan.all_requests_fit:
            for number in self.plan.middle_requests:
                self._keep(number, self.history.compressible(number))
            self._reserve_note(self.plan.note_tokens, at_most=self.room)
            self._keep_questions(self.room * 2 // 3)
            return

        self._reserve_note(self.plan.note_tokens, at_most=self.room * 2 // 3)
        self._keep_questions(self.room // 3)
        skipped = 0
        limits = Limits(results=0, texts=_OLD_REQUEST_CHARACTERS)
        # The constraints come first and then the others, each group latest first.
        for number in sorted(self.plan.middle_requests, key=self._is_constraint)[::-1]:
            if number not in self.kept and not self._keep_clipped(number, limits):
                skipped += 1
            if skipped > _MAX_SKIPPED_REQUESTS:
                break

    def _keep_questions(self, tokens: int) -> None:
        """Spend up to `tokens` on the user's answers together with the replies that they answer.

        The latest request comes first, and then the shortest answers, which say the least without their questions.
        """
        steps = self.history.steps
        middle = sorted(self.plan.middle_requests[-_MAX_ANSWERS:], key=lambda number: steps[number].length)
        replies = set(self.plan.replies)
        floor = self.room - tokens
        skipped = 0
        for number in [self.plan.latest_request, *middle]:
            if number - 1 not in replies or not _is_answer(steps[number], steps[number - 1]):
                continue
            has_choices = _CHOICES.search(text_of(steps[number - 1].messages[-1]))
            if has_choices and self._keep_with_question(number, _CHOICES_CHARACTERS, floor):
                continue
            if not self._keep_with_question(number, _QUESTION_CHARACTERS, floor):
                skipped += 1
            if skipped > _MAX_SKIPPED_REQUESTS:
                break

    def _keep_with_question(self, answer: int, characters: int, floor: int) -> bool:
        limits = Limits(results=0, texts=characters)
        missing = {answer - 1, answer} - self.kept.keys()
        pair = {number: clip_step(self.history.compressible(number), limits) for number in missing}
        fits = self.room - sum(map(self.history.meter.count_placed, pair.values())) >= floor
        return fits and all(map(self._keep, pair, pair.values()))

    def _keep_recent_replies(self) -> None:
        """Keep an unbroken run of the latest replies, clipping results ever shorter until all the replies fit."""
        room_before = self.room
        kept_before = self.kept
        for result_characters in _OLD_RESULT_CHARACTERS:
            self.room = room_before
            self.kept = dict(kept_before)
            if self._keep_replies_backwards(result_characters):
                return

    def _drop_replies_before_first_request(self) -> None:
        first = min((number for number in self.kept if self.history.steps[number].kind == REQUEST), default=NO_STEP)
        opening = self.kept.keys() & range(first + 1)
        if opening.isdisjoint(self.plan.compaction):
            for number in opening - {first, *self.plan.system}:
                del self.kept[number]

    def _is_constraint(self, request: int) -> bool:
        start = text_of(self.history.steps[request].messages[0])[:_OLD_REQUEST_CHARACTERS]
        return bool(_CONSTRAINT.search(start.lower()))

    def _keep_replies_backwards(self, result_characters: int) -> bool:
        """Keep replies, and the requests between them, from the latest back until one does not fit.

        Return whether all did.
        """
        replies = self.plan.replies
        if not replies:
            return True
        for number in reversed(range(replies[0], max(replies[-1], self.plan.latest_request))):
            is_settled = self.history.steps[number].kind != REPLY or number in self.plan.compaction
            if number in self.kept and (is_settled or number == replies[-1]):
                continue
            if not self._keep_clipped(number, _limits_for_old(result_characters)):
                return False
        return True

    def _keep_clipped(self, number: int, limits: Limits) -> bool:
        return self._keep(number, clip_step(self.history.compressible(number), limits))

    def _keep_within(self, number: int, tokens: int) -> bool:
        messages = clip_to_fit(self.history.compressible(number), min(tokens, self.room), self.history.meter)
        return messages is not None and self._keep(number, messages)

    def _keep(self, number: int, messages: list[Placed]) -> bool:
        """Keep `messages` for the step if there is room, in place of any kept before. Return whether there was."""
        cost = self.history.meter.count_placed(messages) - self.history.meter.count_placed(self.kept.get(number, ()))
        if cost > self.room:
            return False
        self.kept[number] = messages
        self.room -= cost
        return True

    def _budget_error(self) -> BudgetError:
        opening = f"A budget of {self.history.budget:,} tokens is too small for"
        request = "a useful part of the latest request"
        if not self.plan.system:
            return BudgetError(f"{opening} {request}. Raise it.")
        system = f"the system messages ({self.plan.system_tokens:,} or more)"
        return BudgetError(f"{opening} {system} and {request}. Raise it, or shorten them.")


def _share_room(room: int, first: int, latest: int) -> tuple[int, int]:
    """Divide `room` between the first and the latest request. If both do not fit, the longer one gets less."""
    if first + latest <= room:
        return first, latest
    if first > room // 2:
        first = max(room * 3 // 4 - latest, room * 3 // 8)
    if latest > room - first:
        latest = max((room - first) * 3 // 4, _MIN_REQUEST_TOKENS)
    return first, latest


def _is_answer(request: Step, reply: Step) -> bool:
    """Return whether `request` is likely to make no sense without the reply before it."""
    length = len(text_of(request.messages[0]))
    if reply.has_results or length > _OLD_REQUEST_CHARACTERS:
        return False
    return length <= _MAX_BARE_ANSWER or bool(_ASKS.search(text_of(reply.messages[-1])[-_QUESTION_CHARACTERS:]))


def _limits_for_old(result_characters: int) -> Limits:
    return Limits(results=result_characters, texts=4 * result_characters)


def _apply(history: MeteredSteps, last: int, selection: _Selection) -> Compressed:
    """Put the selected steps in order, label the first request if need be, and write the note."""
    steps = history.steps[: last + 1]
    kept = dict(sorted(selection.kept.items()))
    clipped = _clipped_positions(steps, kept)
    if selection.label_tokens:
        _label_first_request(history, kept)

    messages = [message for placed in kept.values() for _, message in placed]
    dropped = sum(len(step.messages) for step in steps) - len(messages)
    note = ""
    if dropped or clipped:
        calls = calls_gone(steps, kept, selection.plan.latest_request)
        note = write_note(steps, messages, dropped, calls, selection.note_tokens - MESSAGE_TOKENS, history.meter)
    return Compressed([placed for placed in kept.values() if placed], sorted(clipped), note)


def _clipped_positions(steps: list[Step], kept: dict[int, list[Placed]]) -> set[int]:
    clipped = set()
    for number, placed in kept.items():
        originals = dict(steps[number].placed())
        clipped |= {position for position, message in placed if message != originals[position]}
    return clipped


def _label_first_request(history: MeteredSteps, kept: dict[int, list[Placed]]) -> None:
    """Label the first request as earlier if some of its answer is gone, since the model might then start it again."""
    first, second = history.numbers[REQUEST][:2]
    if all(number in kept for number in history.numbers_up_to(REPLY, second) if number > first):
        return
    (position, request), *rest = kept[first]
    content = request["content"]
    if isinstance(content, str):
        content = f"{EARLIER_LABEL}\n{content}"
    else:
        content = [text_block(EARLIER_LABEL), *blocks_of(request)]
        content.sort(key=lambda block: block["type"] != COMPACTION)  # a provider's summary must stay first
    kept[first] = [Placed(position, request | {"content": content}), *rest]
