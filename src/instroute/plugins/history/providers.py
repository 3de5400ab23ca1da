"""Shaping a request as each provider's client takes it. The caller's messages are copied, never changed.

Anthropic accepts a thinking block only after the very request that it answered. Its signature cannot be read, so this
process remembers a digest of each request that it has built, but no text.
"""

import hashlib
import json
from itertools import accumulate
from typing import Any, NamedTuple

from instroute import InstrouteError
from instroute.hosts.claude.transcripts import append_blocks
from instroute.plugins.history.message_formats import (
    ANTHROPIC,
    COMPACTION,
    OPENAI,
    RESPONSES,
    SYSTEM_ROLES,
    THINKING_TYPES,
    Block,
    Message,
    Placed,
    as_dict,
    blocks_of,
    has_results,
    text_of,
    without_keys,
)
from instroute.plugins.history.pairing import without_thinking
from instroute.plugins.history.placement import with_system_messages_in_slots

_FORMAT_NAMES = {ANTHROPIC: "Anthropic's blocks", OPENAI: "OpenAI's chat calls or media", RESPONSES: "Responses items"}
_MAX_MARKS = 4
_UNMARKABLE = (*THINKING_TYPES, COMPACTION, "fallback", "mcp_tool_listing")
_MAX_REMEMBERED = 100_000

_built: set[bytes] = set()


class Parts(NamedTuple):
    """The parts of a request, before they are shaped for a provider."""

    format: str  # of the history, or "" if it suits any
    system: list[Message]
    earlier: list[Message]
    turn: list[Block]  # the files, the instructions and the prompt
    since: list[Message]  # the calls that have followed the prompt, and their results


def _check_format(parts: Parts, wanted: str) -> None:
    if parts.format not in ("", wanted):
        problem = f"The history has {_FORMAT_NAMES[parts.format]}, which that API refuses."
        raise InstrouteError(f"{problem} Call for_{parts.format}().")


def openai_messages(parts: Parts, format: str) -> list[Message]:
    _check_format(parts, format)
    system = [message | {"content": text_of(message)} if "content" in message else message for message in parts.system]
    content: str | list[Block] = parts.turn
    if all(block.keys() == {"type", "text"} for block in parts.turn):
        content = "\n\n".join(block["text"] for block in parts.turn)
    messages = system + parts.earlier
    if content:
        messages.append({"role": "user", "content": content})
    return messages + parts.since


def anthropic_request(parts: Parts, *, cache: bool, tools: list[Any]) -> dict[str, Any]:
    _check_format(parts, ANTHROPIC)
    turn = {"role": "user", "content": parts.turn}
    system, placed = _split_off_system_text([*parts.system, *parts.earlier, turn, *parts.since])
    messages = _with_valid_thinking(tools + system, [message for _, message in placed])

    blocks = system + [block for message in messages for block in message["content"]]
    count = _MAX_MARKS - len(_marks_in(tools + blocks))
    if count < 0:
        raise InstrouteError(f"The input has over {_MAX_MARKS} cache_control marks. Remove {-count}, or all of them.")
    if cache:
        turn_position = len(parts.system) + len(parts.earlier)
        earlier = sum(position < turn_position for position, _ in placed)
        uses_tools = bool(tools) or any(map(has_results, messages))
        _add_marks(blocks, _cache_ends(len(system), messages, earlier, uses_tools), count)
    request = {"system": system, "messages": _joined(messages), "tools": tools}
    return {key: value for key, value in request.items() if value}


def _split_off_system_text(messages: list[Message]) -> tuple[list[Block], list[Placed]]:
    """Return the blocks for the request's `system`, and the other messages, with copies of their blocks."""
    system = []
    placed = []
    for position, message in enumerate(messages):
        # Anthropic refuses a blank text.
        blocks = [dict(block) for block in blocks_of(message) if block["type"] != "text" or block["text"].strip()]
        if _joins_system_text(message):
            system += blocks
        elif blocks or message["role"] == "system":
            placed.append(Placed(position, message | {"content": blocks}))
    return system, with_system_messages_in_slots(placed, set(range(len(messages))))


def _joins_system_text(message: Message) -> bool:
    """Return whether a message can move to `system`. Only the latest models accept one in mid-conversation."""
    is_plain = all(block["type"] == "text" for block in blocks_of(message))
    return message["role"] in SYSTEM_ROLES and is_plain and not message.keys() & {"clear_at", "output_config"}


def _cache_ends(system_blocks: int, messages: list[Message], earlier: int, uses_tools: bool) -> list[int]:
    """Return the numbers of blocks after which a mark would pay, best first. `earlier` messages precede the turn."""
    starts = list(accumulate((len(message["content"]) for message in messages), initial=system_blocks))
    if not uses_tools:  # no later request will have this turn's files and instructions
        return [starts[earlier], system_blocks]
    # A mark finds an entry only 20 blocks back, and the last turn's mark may be further.
    requests = [at for at in range(earlier) if messages[at]["role"] == "user" and not has_results(messages[at])]
    last = len(messages)
    while last and messages[last - 1].get("clear_at"):  # such a message cannot have a mark
        last -= 1
    return [starts[last], system_blocks, starts[earlier], *(starts[at] for at in requests[-1:])]


def _joined(messages: list[Message]) -> list[Message]:
    joined: list[Message] = []
    for message in messages:
        if message["role"] == "system":
            joined.append(message)
        else:
            append_blocks(joined, message["role"], list(message["content"]))
    return joined


def _add_marks(blocks: list[Block], ends: list[int], count: int) -> None:
    """Mark the last block before each of `ends`, in their order, until `count` marks have been added."""
    for end in ends:
        at = next((at for at in reversed(range(end)) if blocks[at]["type"] not in _UNMARKABLE), None)
        if at is None or not count or _marks_in([blocks[at]]):
            continue
        # A mark that lasts five minutes may not come before one that lasts an hour.
        blocks[at]["cache_control"] = {"type": "ephemeral"}
        if any(mark.get("ttl") == "1h" for mark in _marks_in(blocks[at:])):
            blocks[at]["cache_control"]["ttl"] = "1h"
        count -= 1


def _marks_in(blocks: list[Block]) -> list[dict[str, Any]]:
    marks = []
    for block in blocks:
        if mark := block.get("cache_control"):
            marks.append(mark)
        if isinstance(block.get("content"), list):
            marks += _marks_in(blocks_of(block))
    return marks


def _with_valid_thinking(preamble: list[Block], messages: list[Message]) -> list[Message]:
    """Return `messages` without stale thinking, and remember the result. `preamble` is the tools and system text."""
    digest = hashlib.sha256(_encoded("system", preamble))
    kept = []
    for message in messages:
        if message["role"] == "assistant" and digest.digest() not in _built:
            message = without_thinking(message)
        digest.update(_encoded(message["role"], blocks_of(message)))
        kept.append(message)
    if len(_built) > _MAX_REMEMBERED:  # forgetting is safe: the turns under way only lose their thinking
        _built.clear()
    _built.add(digest.digest())
    return kept


def _encoded(role: str, blocks: list[Block]) -> bytes:
    """Encode blocks for the digest, ignoring cache marks and the bounds between messages of one role."""
    return "".join(f"{role}{json.dumps(_unmarked(block), sort_keys=True, default=repr)}" for block in blocks).encode()


def _unmarked(block: Any) -> dict[str, object]:
    fields = without_keys(as_dict(block), "cache_control")
    if isinstance(fields.get("content"), list):
        fields["content"] = list(map(_unmarked, blocks_of(fields)))
    return fields
