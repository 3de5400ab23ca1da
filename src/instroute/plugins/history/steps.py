"""Grouping messages into steps, which are kept or dropped whole, so that no call loses its result."""

from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any

from instroute import InstrouteError
from instroute.plugins.history.counting import CHARACTERS_PER_TOKEN, Contents
from instroute.plugins.history.message_formats import (
    CHAT_CALL,
    COMPACTION,
    ITEM,
    RESULT_ROLES,
    SYSTEM_ROLES,
    Message,
    Placed,
    as_dict,
    blocks_of,
    blocks_of_type,
    item_type,
    role_of,
    text_of,
)
from instroute.plugins.history.pairing import CALL_ITEMS, paired, still_open
from instroute.text.prompts import is_from_machine

SYSTEM = "system"  # a system message
REQUEST = "request"  # something that the user said
REPLY = "reply"  # an assistant's message, with its tools' results

_OPENING_ITEMS = ("reasoning", "item_reference", "mcp_approval_request", COMPACTION)


@dataclass(slots=True)
class Step:
    kind: str  # SYSTEM, REQUEST or REPLY
    messages: list[Message] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)  # of each message, in the input
    length: int = 0  # roughly, in characters
    kinds: tuple[str, ...] = ()  # of its blocks and items, other than plain text
    has_results: bool = False
    open_calls: Set[object] = frozenset()  # while there are any, the next reply joins this step
    shares_reasoning: bool = False  # its call may be from the same response as the step before

    def add(self, position: int, message: Message) -> None:
        contents = Contents(message)  # first, because it also checks the message's shape
        self.messages.append(message)
        self.positions.append(position)
        self.length += sum(map(len, contents.texts)) + CHARACTERS_PER_TOKEN * contents.fixed_tokens
        if contents.kinds:
            self.kinds += tuple(contents.kinds)
            if contents.kinds[0] != CHAT_CALL:  # a chat message's blocks would come first
                self.open_calls = still_open(self.open_calls, message)

    def placed(self) -> list[Placed]:
        """Return its messages, without any call or result that lacks its counterpart."""
        placed = list(map(Placed, self.positions, self.messages))
        if self.kind == REPLY:
            return paired(placed)
        return placed


def group_into_steps(messages: list[Any]) -> list[Step]:
    """Check and group `messages`. This visits every message of a long history, so it counts no tokens."""
    steps: list[Step] = []
    for position, message in enumerate(messages):
        try:
            _add_message(steps, position, as_dict(message))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise InstrouteError(
                f"Message {position} is not an OpenAI or Anthropic message ({type(error).__name__}: {error}). "
                'Each needs a known "role" and "content" that is text or a list of blocks, or is a Responses item.'
            ) from error
    return steps


def kinds_in(steps: list[Step]) -> set[str]:
    return {kind for step in steps for kind in step.kinds}


def is_for_one_turn(message: Message) -> bool:
    """Return whether this is a system message that the provider hides once the user has spoken again."""
    return message.get("clear_at") == "next_user_message"


def _add_message(steps: list[Step], position: int, message: Message) -> None:
    role = role_of(message)
    if role == "assistant":
        _add_reply(steps, position, message)
    elif role in RESULT_ROLES:
        _add_results(steps, position, message)
    elif role in SYSTEM_ROLES and steps and is_for_one_turn(message):
        steps[-1].add(position, message)
    elif role in SYSTEM_ROLES:
        _new_step(steps, SYSTEM).add(position, message)
    elif role == "user":
        _add_user_message(steps, position, message)
    else:
        raise ValueError(f'the role "{role}"')


def _new_step(steps: list[Step], kind: str) -> Step:
    steps.append(Step(kind))
    return steps[-1]


def _add_reply(steps: list[Step], position: int, message: Message) -> None:
    last = steps[-1] if steps and steps[-1].kind == REPLY else None
    if last and _continues(last, message):
        last.add(position, message)
        return
    step = _new_step(steps, REPLY)
    step.add(position, message)
    if last and message.get("type") in CALL_ITEMS:
        step.shares_reasoning = last.shares_reasoning or "reasoning" in last.kinds


def _continues(step: Step, message: Message) -> bool:
    """Return whether `message` belongs to the reply in `step`.

    One response of the Responses API is several items, and a server tool may answer in a later message.
    """
    if step.open_calls:
        return True
    kind = item_type(message)
    if not kind:
        return not step.has_results and ITEM in step.kinds
    if not step.has_results or message.get("approval_request_id"):
        return True
    opens_a_reply = kind in _OPENING_ITEMS or kind.endswith("_call") or "call_id" in message
    return not opens_a_reply


def _add_user_message(steps: list[Step], position: int, message: Message) -> None:
    """Add a request, or tools' results, or both: Anthropic puts what the user typed meanwhile after the results."""
    if isinstance(message["content"], str) or not (results := blocks_of_type(message, "tool_result")):
        _new_step(steps, REQUEST).add(position, message)
        return
    others = [block for block in blocks_of(message) if block["type"] != "tool_result"]
    request = message | {"content": others}
    if not others or is_from_machine(text_of(request)):
        _add_results(steps, position, message)
    else:
        _add_results(steps, position, message | {"content": results})
        _new_step(steps, REQUEST).add(position, request)


def _add_results(steps: list[Step], position: int, message: Message) -> None:
    """Add tools' results to the latest reply. A result that follows no reply is checked and then dropped."""
    reply = steps[-1] if steps and steps[-1].kind == REPLY else Step(REPLY)
    reply.add(position, message)
    reply.has_results = True
