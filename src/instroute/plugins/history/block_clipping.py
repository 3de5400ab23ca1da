"""Shortening blocks, and the texts and JSON values in them.

A block that cannot be shortened stays whole, or is replaced by a line that names it.
"""

import json
from itertools import islice
from typing import Any, NamedTuple

from instroute.plugins.history.counting import CHARACTERS_PER_TOKEN, is_media, media_tokens, source_of
from instroute.plugins.history.message_formats import (
    COMPACTION,
    TEXT_TYPES,
    Block,
    Message,
    as_dict,
    blocks_of,
    text_block,
    to_json,
)
from instroute.plugins.history.pairing import is_server_call, is_server_result, without_keys

_PAIRED_TYPES = ("tool_use", "tool_result", COMPACTION)  # these stay however many blocks there are
_MIN_SAVING = 40  # characters; the notice of a cut takes about as many
_MAX_JSON_DEPTH = 8
_CHARACTERS_PER_ITEM = 20
_MIN_ITEMS = 3


class Limits(NamedTuple):
    """How many characters stay of each tool result, and of each other text."""

    results: int
    texts: int
    keep_compaction: bool = True

    def inside_result(self) -> "Limits":
        return self._replace(texts=self.results)


def clip_content(parent: Message, limits: Limits, key: str = "content") -> Message:
    """Clip the content of a message, or of a block or item that contains a result."""
    content = parent.get(key)
    if isinstance(content, str):
        return parent | {key: clip_text(content, limits.texts)}
    blocks = blocks_of({"content": content})
    is_reply = parent.get("role") == "assistant"
    kept = [_clip_block(block, limits, is_reply) for block in _first_and_last(blocks, limits.texts)]
    if kept == blocks:
        return parent
    return parent | {key: kept}


def is_too_long(value: object, limit: int) -> bool:
    return len(to_json(value)) > limit + _MIN_SAVING


def _first_and_last(blocks: list[Block], limit: int) -> list[Block]:
    """Leave out the middle ones of very many blocks."""
    spare = [at for at, block in enumerate(blocks) if not _is_paired(block)]
    count = max_items(limit // CHARACTERS_PER_TOKEN)
    if len(spare) <= count:
        return blocks
    middle = spare[count - 1 : -1]
    gone = set(middle)
    kept = [block for at, block in enumerate(blocks) if at not in gone]
    if blocks[middle[0]]["type"] != "search_result":  # a search result may not stand beside text
        kept.insert(middle[0], text_block(f"[{len(middle):,} more blocks left out]"))
    return kept


def _is_paired(block: Block) -> bool:
    return block["type"] in _PAIRED_TYPES or is_server_call(block) or is_server_result(block)


def _clip_block(block: Block, limits: Limits, in_reply: bool) -> Block:
    kind = block["type"]
    if kind in TEXT_TYPES:
        return block | {"text": clip_text(block["text"], limits.texts)}
    if kind in ("tool_result", "mcp_tool_result", "search_result"):
        return clip_content(block, limits.inside_result())
    if kind == "tool_use" or is_server_call(block):
        return block | {"input": _clip_input(block.get("input"), limits.texts)}
    if _may_stay_whole(block, limits):
        return block
    return _replacement(block, limits.texts, in_reply)


def _may_stay_whole(block: Block, limits: Limits) -> bool:
    if block["type"] == COMPACTION and (limits.keep_compaction or not block.get("content")):
        return True
    if is_media(block):
        return media_tokens(block) * CHARACTERS_PER_TOKEN <= limits.texts
    return is_server_result(block) or not is_too_long(block, limits.texts)


def _replacement(block: Block, limit: int, in_reply: bool) -> Block:
    """Return a short block in place of one that is too long."""
    kind = block["type"]
    if kind == "refusal":
        return block | {kind: clip_text(str(block.get(kind)), limit)}
    if kind == COMPACTION:
        return text_block(clip_text(str(block["content"]), limit))
    # An unknown block may contain a tool's words, which must never become the assistant's own text.
    if in_reply or is_media(block):
        return _named(block)
    text = kind == "document" and source_of(block).get("data")
    if not text:
        text = to_json(without_keys(block, "type", "cache_control"))
    return text_block(f"[{kind}, shortened] {clip_text(str(text), limit)}")


def _named(block: Block) -> Block:
    return text_block(f"[{block['type']} left out]")


def server_calls_to_drop(blocks: list[Block], limit: int) -> set[object]:
    """Return the ids of the server tool calls whose results are too long or too many, and of the calls that they made.

    Such a result is partly encrypted, so it cannot be shortened, unless it is from an MCP server.
    """
    results = list(filter(is_server_result, blocks))
    surplus = results[: -max_items(limit // CHARACTERS_PER_TOKEN)]
    too_long = [block for block in results if block["type"] != "mcp_tool_result" and is_too_long(block, limit)]
    ids = {block.get("tool_use_id") for block in surplus + too_long}
    return ids | {call.get("id") for call in filter(is_server_call, blocks) if _caller_of(call) in ids}


def _caller_of(block: Block) -> object:
    return as_dict(block.get("caller") or {}).get("tool_id", "")


def without_server_calls(message: Message, ids: set[object]) -> Message:
    """Return a reply without these server tool calls, and with a line in place of their results."""
    if not ids or message["role"] != "assistant":
        return message
    kept = []
    for block in blocks_of(message):
        if is_server_result(block) and block.get("tool_use_id") in ids:
            if _named(block) not in kept:
                kept.append(_named(block))
        elif not _is_dropped_call(block, ids):
            kept.append(without_keys(block, "caller") if _caller_of(block) in ids else block)
    return message | {"content": kept or [text_block("[server_tool_use left out]")]}


def _is_dropped_call(block: Block, ids: set[object]) -> bool:
    return is_server_call(block) and block.get("id") in ids


def max_items(limit: int) -> int:
    """Return how many members of a list or an object stay."""
    return limit // _CHARACTERS_PER_ITEM + _MIN_ITEMS


def clip_text(text: str, limit: int) -> str:
    """Keep the start and the end, where results and requests say most."""
    if len(text) <= limit + _MIN_SAVING:
        return text
    head_end = limit * 2 // 3
    tail_start = len(text) - limit // 3
    notice = f"[… {tail_start - head_end:,} characters left out …]"
    return f"{text[:head_end]}\n{notice}\n{text[tail_start:]}"


def clip_json(value: Any, limit: int, depth: int = 0) -> Any:
    """Clip each string in a JSON value, and cut its long lists and objects short."""
    if isinstance(value, str):
        return clip_text(value, limit)
    if not isinstance(value, dict | list):
        return value

    kept = max_items(limit) if depth < _MAX_JSON_DEPTH else 0
    left_out = len(value) - kept
    notice = f"{left_out:,} more left out"

    if isinstance(value, list):
        items = [clip_json(item, limit, depth + 1) for item in value[:kept]]
        if left_out > 0:
            items.append(notice)
        return items

    members = {key: clip_json(value[key], limit, depth + 1) for key in islice(value, kept)}
    if left_out > 0:
        members["…"] = notice
    return members


def _clip_input(value: Any, limit: int) -> Any:
    """Clip a call's input. If it is still long, because it is both deep and wide, its JSON is clipped as a text."""
    clipped = clip_json(value, limit)
    if isinstance(clipped, dict) and len(text := to_json(clipped)) > limit * max_items(limit) * 2:
        return {"…": clip_text(text, limit)}
    return clipped


def clip_arguments(arguments: str, limit: int) -> str:
    """Clip a call's arguments so that they stay JSON."""
    if len(arguments) <= limit:
        return arguments
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError):
        value = {"unparsed": arguments}
    clipped = _clip_input(value, limit)
    if clipped == value:
        return arguments
    return to_json(clipped)
