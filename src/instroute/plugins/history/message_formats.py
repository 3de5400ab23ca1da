"""Reading Anthropic messages, OpenAI chat messages and items of OpenAI's Responses API, and telling them apart.

All three are called messages here. An item has a `type`, and unless it is text, no `role`.
"""

import json
from collections.abc import Mapping, Set
from typing import Any, NamedTuple

Message = dict[str, Any]
Block = dict[str, Any]

SYSTEM_ROLES = ("system", "developer")
RESULT_ROLES = ("tool", "function")  # OpenAI's; Anthropic puts results in a user's message
TEXT_TYPES = ("text", "input_text", "output_text")
THINKING_TYPES = ("thinking", "redacted_thinking")
COMPACTION = "compaction"  # a block or an item: the provider's summary of all before it
_SETTING_ITEMS = ("configuration_update", "mcp_list_tools")


class Placed(NamedTuple):
    """A message, and the position in the input of the one that it was made from."""

    position: int
    message: Message


def as_dict(value: Any) -> dict[str, Any]:
    """Return a message or block as a dict. It may be the caller's own, so it must not be changed."""
    if type(value) is dict:
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if not hasattr(value, "model_dump"):
        raise TypeError(f"a {type(value).__name__} stands where an object belongs")
    # This is an official client's object. Its `parse` methods add fields that the API refuses.
    client_only = getattr(value, "__api_exclude__", None)
    dumped: dict[str, Any] = value.model_dump(exclude_none=True, by_alias=True, exclude=client_only)
    if dumped.get("type") == "message" and "usage" in dumped:  # a whole response, with fields that no request takes
        return {"role": dumped["role"], "content": list(map(as_dict, value.content))}
    return dumped


to_json = json.JSONEncoder(ensure_ascii=False, default=as_dict).encode


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def item_type(message: Message) -> str:
    """Return the type of an item that is no text message, or "" for any other message."""
    if "role" in message and "tools" not in message:
        return ""
    if message.keys() == {"id"}:
        return "item_reference"
    kind = message.get("type")
    if not isinstance(kind, str) or not kind:
        raise ValueError('no "role" and no "type"')
    return kind


def role_of(message: Message) -> str:
    """Return a message's role. An item gets the one that a chat message would have in its place."""
    if "role" in message:
        role: str = message["role"]
        return role
    kind = item_type(message)
    if kind.endswith(("_output", "_response")):
        return "tool"
    if kind in _SETTING_ITEMS:
        return "system"
    return "assistant"


def blocks_of(message: Message) -> list[Block]:
    """Return the content of a message, or of a tool_result block, as a list of blocks."""
    content = message.get("content")
    if not content:
        return []
    if isinstance(content, str):
        return [text_block(content)]
    return [as_dict(block) for block in content]


def blocks_of_type(message: Message, *types: str) -> list[Block]:
    return [block for block in blocks_of(message) if block.get("type") in types]


def text_of(message: Message) -> str:
    content = message.get("content")
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in blocks_of_type(message, *TEXT_TYPES))


def reply_text(message: Message) -> str:
    """Return what a reply says, including any refusal."""
    return "\n".join(block.get("text") or block.get("refusal") or "" for block in blocks_of(message))


def openai_calls(message: Message) -> list[dict[str, Any]]:
    return list(map(as_dict, message.get("tool_calls") or ()))


def without_keys(fields: Block, *keys: str) -> Block:
    return {key: value for key, value in fields.items() if key not in keys}


def has_results(message: Message) -> bool:
    role = role_of(message)
    return role in RESULT_ROLES or (role == "user" and bool(blocks_of_type(message, "tool_result")))


ANTHROPIC = "anthropic"
OPENAI = "openai"  # chat completions
RESPONSES = "responses"

# The kinds in a message are the types of its blocks, and these two.
CHAT_CALL = "tool_calls"
ITEM = "item"
ITEMS_WITH_BLOCKS = ("function_call_output", "custom_tool_call_output")  # in their `output`

_KINDS = {
    RESPONSES: (ITEM, "input_text", "output_text", "input_image", "input_file"),
    ANTHROPIC: (
        *("tool_use", "server_tool_use", "mcp_tool_use", "tool_result", "tool_addition", "tool_removal"),
        *("image", "document", "search_result", "compaction", *THINKING_TYPES),
    ),
    OPENAI: (CHAT_CALL, "image_url", "input_audio", "file", "refusal"),
}


def format_of(kinds: Set[str]) -> str:
    """Return the format of messages that contain these kinds of block and item, or "" if they suit any format."""
    return next((name for name, own in _KINDS.items() if not kinds.isdisjoint(own)), "")


def as_responses_item(message: Message) -> Message:
    """Give plain text blocks the types that the Responses API has for them."""
    key = "output" if item_type(message) else "content"
    if not isinstance(message.get(key), list):
        return message
    blocks = list(map(as_dict, message[key]))
    if all(block.get("type") != "text" for block in blocks):
        return message
    if role_of(message) == "assistant":  # a reply given as a list would need an id
        return message | {key: reply_text(message)}
    return message | {key: [block | {"type": "input_text"} if block["type"] == "text" else block for block in blocks]}
