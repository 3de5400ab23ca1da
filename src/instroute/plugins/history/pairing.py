"""Keeping together the parts of a conversation that a provider ties to one another.

Every provider refuses a tool call without its result, and a result without its call. Anthropic signs a thinking block
for all that came before it, and a citation counts the documents before it. OpenAI ties each item that has an id to the
reasoning item of its response.
"""

from collections.abc import Container, Iterable, Set

from instroute.plugins.history.message_formats import (
    COMPACTION,
    RESULT_ROLES,
    THINKING_TYPES,
    Block,
    Message,
    Placed,
    as_dict,
    blocks_of,
    item_type,
    openai_calls,
    reply_text,
    role_of,
    text_block,
    without_keys,
)

_LEGACY_ID = None  # OpenAI's older `function_call` and its result have no id
CLIENT_BLOCKS = ("tool_use", "tool_result")
_PROGRAM_ITEMS = ("program", "program_output")  # the provider runs these, like a server tool
# These items are valid without their ids.
CALL_ITEMS = ("function_call", "custom_tool_call", "shell_call", "apply_patch_call")
_NO_TEXT = "…"  # for a reply that only thought, since a message cannot be empty


def paired(placed: list[Placed]) -> list[Placed]:
    """Return a reply and its results, without any call or result that lacks its counterpart."""
    called = set(calls_in(message for _, message in placed))
    answered = {call_id for _, message in placed if role_of(message) != "assistant" for call_id in call_ids(message)}
    if called == answered:
        return placed
    return with_only_calls(placed, called & answered)


def with_only_calls(placed: list[Placed], ids: Set[object]) -> list[Placed]:
    """Return a reply with only the calls and results of `ids`, or nothing if no more than thinking is left."""
    remainders = [(position, _with_only(message, ids)) for position, message in placed]
    kept = detached([Placed(position, message) for position, message in remainders if message])
    if kept and role_of(kept[0].message) != "assistant":
        return []
    return kept


def calls_in(messages: Iterable[Message]) -> list[object]:
    """Return the ids of the calls that the caller must answer, in order."""
    return [call_id for message in messages if role_of(message) == "assistant" for call_id in call_ids(message)]


def call_ids(message: Message) -> list[object]:
    """Return the ids of the calls that a message makes or answers, other than those that the provider runs."""
    return [call_id for call_id, part in tool_parts(message) if not is_server_part(part)]


def tool_parts(message: Message) -> list[tuple[object, Block]]:
    """Return the calls and results in a message of any format, each as its call's id and a flat dict."""
    if item_type(message):
        return [(call_id, message) for call_id in _pairing_ids(message)]
    if message["role"] in RESULT_ROLES:
        return [(message.get("tool_call_id", _LEGACY_ID), message)]
    parts = [(call["id"], as_dict(call.get("custom") or call["function"])) for call in openai_calls(message)]
    if function := message.get("function_call"):
        parts.append((_LEGACY_ID, as_dict(function)))
    for block in blocks_of(message):
        if block["type"].endswith(CLIENT_BLOCKS):  # the blocks of server tools end alike
            parts.append((call_id_of(block), block))
    return parts


def call_id_of(block: Block) -> object:
    return block.get("tool_use_id", block.get("id"))


def is_server_part(part: Block) -> bool:
    """Return whether this is the call or the result of a tool that Anthropic runs."""
    return str(part.get("type")).endswith(("_tool_use", "_tool_result"))


def still_open(open_ids: Set[object], message: Message) -> Set[object]:
    """Update the ids of the calls that the provider is still running, for a step that gains `message`."""
    kind = item_type(message)
    if kind == "program":
        return {*open_ids, message["call_id"]}
    if kind == "program_output":
        return open_ids - {message["call_id"]}
    if kind or not isinstance(message.get("content"), list):
        return open_ids
    remaining = set(open_ids)
    for block in blocks_of(message):
        if block["type"].endswith("_tool_use"):
            remaining.add(block.get("id"))
        elif block["type"] == "tool_result" and block.get("status") == "running":
            remaining.add(block["tool_use_id"])
        elif block["type"].endswith("tool_result"):
            remaining.discard(block.get("tool_use_id"))
    return remaining


def _pairing_ids(item: Message) -> list[object]:
    """Return the id that an item shares with its call or its result, if it has one."""
    kind = item_type(item)
    if kind in _PROGRAM_ITEMS:
        return []
    if kind == "mcp_approval_response":
        return [item["approval_request_id"]]
    if kind in ("mcp_approval_request", "local_shell_call_output"):
        return [item.get("call_id") or item["id"]]
    if call_id := item.get("call_id"):
        return [call_id]
    return []


def _with_only(message: Message, ids: Set[object]) -> Message | None:
    if item_type(message) or message["role"] in RESULT_ROLES:
        return message if ids >= set(call_ids(message)) else None

    kept = _with_only_openai_calls(message, ids)
    blocks = [block for block in blocks_of(message) if not _is_unpaired(block, ids)]
    if isinstance(kept.get("content"), list):
        kept["content"] = blocks
    only_thinks = all(block["type"] in THINKING_TYPES for block in blocks)
    if only_thinks and not call_ids(kept):
        return None
    return kept


def _with_only_openai_calls(message: Message, ids: Set[object]) -> Message:
    kept = without_keys(message, "tool_calls", "function_call")
    if calls := [call for call in openai_calls(message) if call["id"] in ids]:
        kept["tool_calls"] = calls
    if _LEGACY_ID in ids and "function_call" in message:
        kept["function_call"] = message["function_call"]
    return kept


def _is_unpaired(block: Block, ids: Set[object]) -> bool:
    return block["type"] in CLIENT_BLOCKS and call_id_of(block) not in ids


def without_thinking(message: Message) -> Message:
    """Return an Anthropic reply without its thinking and its citations, and any other message as it is."""
    if message.get("role") != "assistant" or isinstance(message.get("content"), str):
        return message
    blocks = blocks_of(message)
    kept = [_without_citations(block) for block in blocks if block["type"] not in THINKING_TYPES]
    if kept == blocks:
        return message
    return message | {"content": kept or [text_block(_NO_TEXT)]}


def _without_citations(block: Block) -> Block:
    if block["type"] == "text" and block.get("citations"):
        return without_keys(block, "citations")
    return block


def detached(placed: list[Placed], too_long: Container[int] = ()) -> list[Placed]:
    """Make the Responses items of one reply valid without its reasoning item. Other messages stay as they are.

    An item that needs that reasoning, or whose position is in `too_long`, goes together with its call or its result.
    """
    had_reasoning = "reasoning" in map(item_type, dict(placed).values())
    lost = {at: item for at, item in placed if at in too_long or (had_reasoning and _needs_its_id(item))}
    lost_ids = set().union(*map(_ids_of, lost.values()))
    kept = []
    for position, message in placed:
        if position not in lost and lost_ids.isdisjoint(_ids_of(message)):
            kept.append(Placed(position, _without_id(message)))
        elif role_of(message) == "assistant" and item_type(message) != "reasoning":
            kept.append(Placed(position, {"role": "assistant", "content": f"[{item_type(message)} left out]"}))
    return kept


def _needs_its_id(message: Message) -> bool:
    return role_of(message) == "assistant" and item_type(message) not in ("", *CALL_ITEMS, COMPACTION)


def _ids_of(item: Message) -> set[str]:
    return {str(item[key]) for key in ("id", "call_id", "approval_request_id") if item.get(key)}


def _without_id(message: Message) -> Message:
    if item_type(message) in CALL_ITEMS:
        return without_keys(message, "id")
    if message.get("role") == "assistant" and message.get("type") == "message" and "status" in message:
        return without_keys(message, "id", "status", "type") | {"content": reply_text(message) or _NO_TEXT}
    return message
