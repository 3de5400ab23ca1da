"""The built-in trimming strategy, which changes the start of a conversation rarely, so that a prompt cache works.

The conversation up to some step is compressed with room to spare, and later steps follow unchanged. When that room is
used up, the epoch ends and a later step is chosen. The step is found by replaying the conversation, without any state.
"""

from itertools import takewhile
from typing import Any

from instroute import Trimmed
from instroute.plugins.history.allocation import NO_STEP, Allocation, MeteredSteps
from instroute.plugins.history.compression import compress
from instroute.plugins.history.counting import Meter, TokenCounter, count_messages
from instroute.plugins.history.message_formats import (
    ANTHROPIC,
    RESPONSES,
    Placed,
    as_dict,
    as_responses_item,
    format_of,
    role_of,
)
from instroute.plugins.history.pairing import detached
from instroute.plugins.history.placement import (
    NOTE_POSITION,
    alternate_turns,
    restore_originals,
    well_placed_system_messages,
    with_note,
    with_system_messages_in_slots,
)
from instroute.plugins.history.steps import REQUEST, Step, group_into_steps, kinds_in

# The replay starts afresh after this many characters for each token of the budget, so that it counts few tokens.
_ANCHOR_SPACING = 24


def trim_in_epochs(messages: list[Any], budget: int, count: TokenCounter) -> Trimmed:
    steps = group_into_steps(messages)
    meter = Meter(count, budget)
    tokens = _cost_if_within(messages, budget, meter)
    if tokens is not None:
        return Trimmed(list(messages), tokens=tokens)

    history = MeteredSteps(steps, budget, meter)
    last = _last_compressed_step(history)
    compressed = compress(history, last)
    # The provider does not read what stands before its summary.
    earliest = max((steps[number].positions[0] for number in history.latest_compaction(last)), default=-1)
    placed = with_note(compressed.steps, compressed.note, earliest) + _unchanged_steps(steps[last + 1 :])
    placed = _in_valid_order(placed, messages)

    present = {position for position, _ in placed}
    dropped = [position for position in range(len(messages)) if position not in present]
    kept = restore_originals(_in_format(placed, format_of(kinds_in(steps))), messages)
    note = compressed.note if NOTE_POSITION in present else ""
    tokens = count_messages(kept, meter.count_text)
    return Trimmed(kept, dropped=dropped, clipped=compressed.clipped, note=note, tokens=tokens)


def _unchanged_steps(steps: list[Step]) -> list[Placed]:
    """Return the steps' messages. A call whose reasoning is in the compressed part loses its id."""
    orphans = list(takewhile(lambda step: step.shares_reasoning, steps))
    placed = []
    for step in orphans:
        placed += detached(step.placed())
    for step in steps[len(orphans) :]:
        placed += step.placed()
    return placed


def _in_valid_order(placed: list[Placed], messages: list[Any]) -> list[Placed]:
    """Move each system message that stood where Anthropic accepts one to such a place again."""
    positions = [position for position, message in placed if role_of(message) == "system"]
    if positions == list(range(len(positions))):  # they all open the conversation
        return placed
    return with_system_messages_in_slots(placed, well_placed_system_messages(list(map(as_dict, messages))))


def _in_format(placed: list[Placed], format: str) -> list[Placed]:
    if format == ANTHROPIC:
        return alternate_turns(placed)
    if format == RESPONSES:
        return [Placed(position, as_responses_item(message)) for position, message in placed]
    return placed


def _cost_if_within(messages: list[Any], budget: int, meter: Meter) -> int | None:
    tokens = 0
    for message in reversed(messages):  # the latest will have to be counted anyway
        tokens += count_messages([message], meter.count_text)
        if tokens > budget:
            return None
    return tokens


def _last_compressed_step(history: MeteredSteps) -> int:
    """Replay the conversation from its last anchor, and compress it anew whenever it outgrows the budget."""
    last = _last_anchor(history.steps, history.budget)
    tokens = 0
    if last != NO_STEP:
        tokens = Allocation(history, last).total_tokens

    second_request = history.numbers[REQUEST][1:2]
    for number in range(last + 1, len(history.steps)):
        tokens += history.cost(number)
        # From the second request on, a first one that was compressed may need its label.
        may_need_label = last != NO_STEP and number in second_request
        if tokens > history.budget or may_need_label or _should_compress_early(history, last, number, tokens):
            last = number
            tokens = Allocation(history, last).total_tokens
    return last


def _should_compress_early(history: MeteredSteps, last: int, number: int, tokens: int) -> bool:
    """Return whether to compress at this request already, because a turn like the last one would not fit.

    Compressing in mid-turn would lose more.
    """
    if last == NO_STEP or history.steps[number].kind != REQUEST:
        return False
    previous = history.numbers_up_to(REQUEST, number - 1)[-1:]
    calls = [earlier for earlier in range(max(previous, default=number), number) if history.steps[earlier].has_results]
    return bool(calls) and tokens + min(history.total_cost(calls), history.budget // 4) > history.budget


def _last_anchor(steps: list[Step], budget: int) -> int:
    """Return the last of the evenly spaced steps at which the conversation is always compressed, or NO_STEP."""
    spacing = _ANCHOR_SPACING * max(budget, 1)
    anchor = NO_STEP
    length = 0
    for number, step in enumerate(steps):
        length += step.length
        if length > spacing:
            anchor = number
            length = 0
    return anchor
