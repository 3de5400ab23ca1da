"""Putting the kept messages and the note in an order and a form that the provider accepts."""

from collections.abc import Iterator, Set
from itertools import chain, pairwise
from typing import Any

from instroute.plugins.history.message_formats import (
    COMPACTION,
    SYSTEM_ROLES,
    Message,
    Placed,
    as_dict,
    blocks_of,
    blocks_of_type,
    has_results,
    role_of,
)
from instroute.plugins.history.steps import is_for_one_turn

NOTE_POSITION = -1  # the note was not in the input


def with_note(steps: list[list[Placed]], note: str, earliest: int) -> list[Placed]:
    """Return the steps' messages, with the note at the last gap between them, or else as early as it can go.

    If possible, the note comes after the position `earliest`. If there is no place for it, it is left out.
    """
    places = _places_for_note(steps)
    if not note or not places:
        return list(chain(*steps))
    places = [index for index in places if steps[index][0].position > earliest] or places[-1:]
    gaps = [index for index in places if index and steps[index][0].position > steps[index - 1][-1].position + 1]
    index = max(gaps, default=places[0])
    placed_note = Placed(NOTE_POSITION, {"role": "assistant", "content": note})
    return [*chain(*steps[:index]), placed_note, *chain(*steps[index:])]


def _places_for_note(steps: list[list[Placed]]) -> list[int]:
    """List the steps that the note may precede. It must follow a request, and as the last it would be a prefill."""
    roles = [role_of(step[0].message) for step in steps]
    first = sum(map(roles.count, SYSTEM_ROLES))
    if "user" in roles:
        first = roles.index("user") + 1
    end = max((index + 1 for index, role in enumerate(roles) if role not in SYSTEM_ROLES), default=0)
    return [index for index in range(first, end) if index or not _has_compaction(steps[0][0].message)]


def _has_compaction(message: Message) -> bool:
    return message.get("type") == COMPACTION or bool(blocks_of_type(message, COMPACTION))


def well_placed_system_messages(messages: list[Message]) -> set[int]:
    """Return the positions of the system messages that stand where Anthropic takes one."""
    return {at for before, after in _slots(messages) for at in range(before + 1, after)}


def with_system_messages_in_slots(placed: list[Placed], movable: Set[int]) -> list[Placed]:
    """Move each system message at a `movable` position on to the next place between the user and the assistant."""
    result: list[Placed] = []
    waiting: list[Placed] = []
    for current in placed:
        if current.position in movable and current.message.get("role") == "system":
            waiting.append(current)
            continue
        if waiting and result and _is_slot(result[-1].message, current.message):
            result += waiting
            waiting = []
        waiting = [one for one in waiting if not is_for_one_turn(one.message)]  # in a later turn it would apply again
        result.append(current)
    index = _end_of_last_slot([one.message for one in result])  # for those that found no later slot
    return result[:index] + waiting + result[index:]


def _end_of_last_slot(messages: list[Message]) -> int:
    return max((after for _, after in _slots(messages)), default=len(messages))


def _slots(messages: list[Message]) -> Iterator[tuple[int, int]]:
    """Yield the positions of the two messages around each slot: a place where Anthropic accepts system messages."""
    messages = [*messages, {"role": "assistant"}]  # the reply that is being asked for
    others = [at for at, message in enumerate(messages) if message.get("role") != "system"]
    for before, after in pairwise(others):
        if _is_slot(messages[before], messages[after]):
            yield before, after


def _is_slot(before: Message, after: Message) -> bool:
    follows_user = role_of(before) == "user" or has_results(before)
    return follows_user and role_of(after) == "assistant"


def alternate_turns(placed: list[Placed]) -> list[Placed]:
    """Merge the messages of one role that trimming brought together, since Anthropic's turns alternate."""
    turns: list[Placed] = []
    for current in placed:
        if turns and _must_merge(turns[-1], current):
            previous = turns.pop().message
            blocks = blocks_of(previous) + blocks_of(current.message)
            turns.append(Placed(current.position, previous | current.message | {"content": blocks}))
        else:
            turns.append(current)
    return turns


def _must_merge(previous: Placed, current: Placed) -> bool:
    role = current.message["role"]
    if role == "system" or role != previous.message["role"] or _has_compaction(current.message):
        return False
    # Neighbours in the input stay as they came.
    return previous.position == NOTE_POSITION or current.position != previous.position + 1


def restore_originals(placed: list[Placed], given: list[Any]) -> list[Any]:
    """Return the messages, with the caller's own object in place of each that is unchanged."""
    messages = []
    for position, message in placed:
        if position != NOTE_POSITION and message == as_dict(given[position]):
            message = given[position]
        messages.append(message)
    return messages
