"""Shaping a request as each provider's client takes it. The caller's messages are copied, never changed."""

from typing import Any, NamedTuple

from instroute import InstrouteError
from instroute.hosts.claude.transcripts import append_blocks
from instroute.plugins.history.cache_marks import add_marks, marks_left
from instroute.plugins.history.formats import ANTHROPIC, OPENAI, RESPONSES, as_responses_item
from instroute.plugins.history.messages import SYSTEM_ROLES, Block, Message, Placed, blocks_of, has_results, text_of
from instroute.plugins.history.placement import with_system_messages_in_slots
from instroute.plugins.history.sent_requests import with_valid_thinking

_FORMAT_NAMES = {ANTHROPIC: "Anthropic's blocks", OPENAI: "OpenAI's chat calls or media", RESPONSES: "Responses items"}


class Parts(NamedTuple):
    """A request in no provider's form."""

    format: str  # of the history, or "" if it suits any
    system: list[Message]
    earlier: list[Message]
    turn: list[Block]  # the files, the instructions and the prompt
    since: list[Message]  # the calls that have followed the prompt, and their results


def openai_request(parts: Parts) -> dict[str, Any]:
    _check_format(parts, OPENAI)
    return {"messages": _openai_messages(parts)}


def responses_request(parts: Parts) -> dict[str, Any]:
    _check_format(parts, RESPONSES)
    return {"input": list(map(as_responses_item, _openai_messages(parts)))}


def _check_format(parts: Parts, wanted: str) -> None:
    if parts.format not in ("", wanted):
        problem = f"The history holds {_FORMAT_NAMES[parts.format]}, which that API refuses."
        raise InstrouteError(f"{problem} Call for_{parts.format}().")


def _openai_messages(parts: Parts) -> list[Message]:
    system = [message | {"content": text_of(message)} if "content" in message else message for message in parts.system]
    content: str | list[Block] = parts.turn
    if all(block.keys() == {"type", "text"} for block in parts.turn):
        content = "\n\n".join(block["text"] for block in parts.turn)
    turn = [{"role": "user", "content": content}] if content else []
    return system + parts.earlier + turn + parts.since


def anthropic_request(parts: Parts, *, cache: bool, tools: list[Any]) -> dict[str, Any]:
    _check_format(parts, ANTHROPIC)
    turn: Message = {"role": "user", "content": parts.turn}
    given = [*parts.system, *parts.earlier, turn, *parts.since]
    system = [block for message in given if _joins_system_text(message) for block in _copy_blocks(message)]
    placed = [Placed(at, message) for at, message in enumerate(given) if not _joins_system_text(message)]
    placed = [Placed(at, message | {"content": _copy_blocks(message)}) for at, message in placed]
    placed = [one for one in placed if one.message["content"] or one.message["role"] == "system"]
    placed = with_system_messages_in_slots(placed, set(range(len(given))))
    messages = with_valid_thinking(tools + system, [message for _, message in placed])

    blocks = system + [block for message in messages for block in message["content"]]
    count = marks_left(tools + blocks)
    if cache:
        turn_position = len(parts.system) + len(parts.earlier)
        earlier = sum(position < turn_position for position, _ in placed)
        uses_tools = bool(tools) or any(map(has_results, messages))
        add_marks(blocks, _cache_ends(len(system), messages, earlier, uses_tools), count)
    request = {"system": system, "messages": _joined(messages), "tools": tools}
    return {key: value for key, value in request.items() if value}


def _joins_system_text(message: Message) -> bool:
    """Only the latest models take a system message in mid-conversation, so one stays there only if it must."""
    is_plain = all(block["type"] == "text" for block in blocks_of(message))
    return message["role"] in SYSTEM_ROLES and is_plain and not message.keys() & {"clear_at", "output_config"}


def _copy_blocks(message: Message) -> list[Block]:
    """Copy the message's blocks, except blank texts, which Anthropic refuses."""
    return [dict(block) for block in blocks_of(message) if block["type"] != "text" or block["text"].strip()]


def _cache_ends(system_blocks: int, messages: list[Message], earlier: int, uses_tools: bool) -> list[int]:
    """Return the numbers of blocks after which a mark would pay, best first. `earlier` messages precede the turn."""
    starts = [system_blocks]
    for message in messages:
        starts.append(starts[-1] + len(message["content"]))
    if not uses_tools:  # no later request will have this turn's files and instructions
        return [starts[earlier], system_blocks]
    # A mark finds an entry only 20 blocks back, and the last turn's mark may be further.
    requests = [at for at in range(earlier) if messages[at]["role"] == "user" and not has_results(messages[at])]
    last = len(messages)
    while last and messages[last - 1].get("clear_at"):  # which takes no mark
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
