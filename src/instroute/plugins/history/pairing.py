"""Keeping together the parts of a conversation that a provider ties to one another.

Every provider refuses a tool call without its result, and a result without its call. Anthropic signs a thinking block
for all that came before it, and a citation counts the documents before it. OpenAI ties each item that has an id to the
reasoning item of its response.
"""

from collections.abc import Iterable, Set

from instroute.plugins.history.message_formats import (
    COMPACTION,
    RESULT_ROLES,
    THINKING_TYPES,
    Block,
    Message,
    Placed,
    blocks_of,
    blocks_of_type,
    item_type,
    openai_calls,
    role_of,
    text_block,
)

_LEGACY_ID = object()  # stands for the id that OpenAI's older `function_call` and its result lack
_PROGRAM_ITEMS = ("program", "program_output")  # the provider runs these, like a server tool
# These items are valid without their ids.
CALL_ITEMS = ("function_call", "custom_tool_call", "shell_call", "apply_patch_call")
_ITEM_FIELDS = ("id", "status", "type")
_NO_TEXT = "…"  # for a reply that only thought, since a message cannot be empty


def paired(placed: list[Placed]) -> list[Placed]:
    """Return a reply and its results, without any call or result that lacks its counterpart."""
    called = set(calls_in(message for _, message in placed))
    answered = {call_id for _, message in placed for call_id in _answered_ids(message)}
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
    ids: list[object] = []
    for message in messages:
        if role_of(message) != "assistant":
            continue
        if item_type(message):
            ids += _pairing_ids(message)
            continue
        ids += [call["id"] for call in openai_calls(message)]
        ids += [block["id"] for block in blocks_of_type(message, "tool_use")]
        if message.get("function_call"):
            ids.append(_LEGACY_ID)
    return ids


def _answered_ids(message: Message) -> list[object]:
    role = role_of(message)
    if item_type(message) and role == "tool":
        return _pairing_ids(message)
    if item_type(message):
        return []
    if role == "function":
        return [_LEGACY_ID]
    if role == "tool":
        return [message.get("tool_call_id")]
    return [block["tool_use_id"] for block in blocks_of_type(message, "tool_result")]


def call_ids(message: Message) -> list[object]:
    """Return the ids of the calls that a message makes or answers."""
    return calls_in([message]) + _answered_ids(message)


def is_server_call(block: Block) -> bool:
    return bool(block["type"].endswith("_tool_use"))


def is_server_result(block: Block) -> bool:
    return bool(block["type"].endswith("_tool_result"))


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
        if is_server_call(block):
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
    if item.get("call_id"):
        return [item["call_id"]]
    return []


def _with_only(message: Message, ids: Set[object]) -> Message | None:
    if item_type(message) or message["role"] in RESULT_ROLES:
        return message if ids >= set(call_ids(message)) else None

    kept = _with_only_openai_calls(message, ids)
    blocks = [block for block in blocks_of(message) if not _is_unpaired(block, ids)]
    if isinstance(kept.get("content"), list):
        kept["content"] = blocks
    only_thinks = all(block["type"] in THINKING_TYPES for block in blocks)
    if only_thinks and not calls_in([kept]):
        return None
    return kept


def _with_only_openai_calls(message: Message, ids: Set[object]) -> Message:
    kept = without_keys(message, "tool_calls", "function_call")
    calls = [call for call in openai_calls(message) if call["id"] in ids]
    if calls:
        kept["tool_calls"] = calls
    if _LEGACY_ID in ids and "function_call" in message:
        kept["function_call"] = message["function_call"]
    return kept


def _is_unpaired(block: Block, ids: Set[object]) -> bool:
    if block["type"] == "tool_use":
        return block["id"] not in ids
    if block["type"] == "tool_result":
        return block["tool_use_id"] not in ids
    return False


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


def detached(placed: list[Placed]) -> list[Placed]:
    """Make the Responses items of one reply valid without its reasoning item. Other messages stay as they are."""
    had_reasoning = any(item_type(message) == "reasoning" for _, message in placed)
    gone = set()
    kept = []
    for position, message in placed:
        kind = item_type(message)
        if kind == "reasoning" or (role_of(message) == "tool" and _call_of(message) in gone):
            continue
        if had_reasoning and _needs_its_id(message):
            gone.add(_call_of(message) or message.get("id") or kind)
            kept.append(Placed(position, left_out(message)))
        else:
            kept.append(Placed(position, _without_id(message)))
    return kept


def left_out(item: Message) -> Message:
    """Return the message that replaces an item which cannot be kept."""
    return {"role": "assistant", "content": f"[{item_type(item)} left out]"}


def without_keys(fields: Block, *keys: str) -> Block:
    return {key: value for key, value in fields.items() if key not in keys}


def _needs_its_id(message: Message) -> bool:
    kind = item_type(message)
    return bool(kind) and role_of(message) == "assistant" and kind not in (*CALL_ITEMS, COMPACTION)


def _call_of(item: Message) -> object:
    if item_type(item) == "local_shell_call_output":
        return item.get("id")
    return item.get("call_id") or item.get("approval_request_id")


def _without_id(message: Message) -> Message:
    if item_type(message) in CALL_ITEMS:
        return without_keys(message, "id")
    if message.get("role") == "assistant" and message.get("type") == "message" and "status" in message:
        texts = [block.get("text") or block.get("refusal") or "" for block in blocks_of(message)]
        return without_keys(message, *_ITEM_FIELDS) | {"content": "\n".join(texts) or _NO_TEXT}
    return message
