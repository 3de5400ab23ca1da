"""Shortening the messages of one step so that they stay valid. The caller's own are never changed."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from instroute.plugins.history.counting import CHARACTERS_PER_TOKEN, Contents, Meter, is_media, media_tokens, source_of
from instroute.plugins.history.message_formats import (
    COMPACTION,
    ITEMS_WITH_BLOCKS,
    RESULT_ROLES,
    SYSTEM_ROLES,
    TEXT_TYPES,
    Block,
    Message,
    Placed,
    as_dict,
    blocks_of,
    item_type,
    role_of,
    text_block,
    to_json,
    without_keys,
)
from instroute.plugins.history.pairing import (
    CALL_ITEMS,
    CLIENT_BLOCKS,
    call_id_of,
    calls_in,
    detached,
    is_server_part,
    with_only_calls,
)

# These are in characters.
_MIN_TEXT = 60
_MIN_RESULT = 480  # below this, other texts are clipped too
_MIN_SAVING = 40  # the notice of a cut takes about as many
_UNLIMITED = 1 << 40
_MAX_CHARACTERS_PER_TOKEN = 8
_CHARACTERS_PER_ITEM = 20

_MIN_ITEMS = 3
_MAX_JSON_DEPTH = 8
# The fields, other than content, that may be long.
_MESSAGE_FIELDS = ("tool_calls", "function_call", "refusal", "reasoning_content")
_CALL_FIELDS = ("function", "custom", "arguments", "input", "action", "operation")


class Limits(NamedTuple):
    """How many characters stay of each tool result, and of each other text."""

    results: int
    texts: int
    keep_compaction: bool = True

    def inside_result(self) -> "Limits":
        return self._replace(texts=self.results)


# The messages to clip, the limits that follow from one number, and the lowest such number.
_Attempt = tuple[list[Placed], Callable[[int], Limits], int]


def clip_to_fit(placed: list[Placed], tokens: int, meter: Meter) -> list[Placed] | None:
    """Clip a step to `tokens`, or return None if that cannot be done."""
    if meter.count_placed(placed) <= tokens:
        return placed
    for attempt in _attempts(placed):
        if clipped := _longest_that_fits(attempt, tokens, meter):
            return clipped
    return None


def _attempts(placed: list[Placed]) -> Iterator[_Attempt]:
    """Yield ever harsher ways to clip: results, then all texts, then the provider's summary, then earlier calls."""
    yield placed, lambda limit: Limits(limit, _UNLIMITED), _MIN_RESULT
    yield placed, lambda limit: Limits(limit, limit), _MIN_TEXT
    calls = calls_in(message for _, message in placed)
    while True:
        yield placed, lambda limit: Limits(limit, limit, keep_compaction=False), _MIN_TEXT
        if len(calls) <= 1:
            return
        calls = calls[len(calls) // 2 :]
        placed = with_only_calls(placed, set(calls))


def _longest_that_fits(attempt: _Attempt, tokens: int, meter: Meter) -> list[Placed]:
    """Bisect, to within a twentieth, for the highest limit at which the messages fit. Return nothing if none does."""
    placed, limits_at, low = attempt
    best = clip_step(placed, limits_at(low))
    if meter.count_placed(best) > tokens:
        return []
    high = tokens * _MAX_CHARACTERS_PER_TOKEN
    while high - low > low // 20:
        middle = (low + high) // 2
        clipped = clip_step(placed, limits_at(middle))
        if meter.count_placed(clipped) <= tokens:
            low = middle
            best = clipped
        else:
            high = middle
    return best


def clip_step(placed: list[Placed], limits: Limits) -> list[Placed]:
    """Clip copies of a step's messages. A field that needs no clipping stays the caller's own object."""
    if any("role" not in message or ("status" in message and "id" in message) for _, message in placed):
        return _clip_items(placed, limits)
    blocks = [block for _, message in placed if message["role"] == "assistant" for block in blocks_of(message)]
    dropped = _server_calls_to_drop(blocks, limits.results)
    return [Placed(at, _clip_message(_without_server_calls(message, dropped), limits)) for at, message in placed]


def _clip_message(message: Message, limits: Limits) -> Message:
    if message["role"] in SYSTEM_ROLES:
        return message
    if message["role"] in RESULT_ROLES:
        limits = limits.inside_result()
    return _clip_fields(_clip_content(message, limits), limits.texts, _MESSAGE_FIELDS)


def _clip_fields(given: Block, limit: int, keys: tuple[str, ...] = _CALL_FIELDS) -> Block:
    """Clip the texts and arguments in a message, a block, an item or a call."""
    fields = as_dict(given)
    clipped = fields | {key: _clip_field(key, fields[key], limit) for key in keys if fields.get(key)}
    if clipped == fields:
        return given
    return clipped


def _clip_field(key: str, value: Any, limit: int) -> Any:
    if key == "tool_calls":
        return [_clip_fields(call, limit) for call in value]
    if key in ("function_call", "function", "custom"):
        return _clip_fields(value, limit)
    if key == "arguments" and isinstance(value, str):
        return _clip_arguments(value, limit)
    if key == "input":
        return _clip_input(value, limit)
    return _clip_json(value, limit)


def _clip_items(placed: list[Placed], limits: Limits) -> list[Placed]:
    """Clip the Responses items of one reply. One that cannot be shortened goes."""
    if any(item_type(item) == "computer_call" for _, item in placed) and (whole := _with_whole_reply(placed, limits)):
        return whole
    clipped = {position: _clip_item(item, limits) for position, item in placed}
    if clipped == dict(placed):
        return placed
    too_long = {position for position in clipped if not clipped[position]}
    return detached([Placed(position, clipped[position] or item) for position, item in placed], too_long)


def _with_whole_reply(placed: list[Placed], limits: Limits) -> list[Placed]:
    """Clip only the results of other tools, or return nothing if that is not enough.

    A computer call is valid only with its whole reasoning and its whole screenshot.
    """
    like_texts = limits._replace(results=limits.texts)
    kept = []
    for position, item in placed:
        may_shrink = role_of(item) == "tool" and item_type(item) != "computer_call_output"
        short = _clip_item(item, limits if may_shrink else like_texts)
        if short is None or (short != item and not may_shrink):
            return []
        kept.append(Placed(position, short))
    return kept


def _clip_item(item: Message, limits: Limits) -> Message | None:
    """Clip one item. Return None if it is too long and cannot be shortened."""
    kind = item_type(item)
    if not kind:
        return _clip_content(item, limits)
    if kind in CALL_ITEMS:
        return _clip_fields(item, limits.texts)
    if kind in ITEMS_WITH_BLOCKS:
        return _clip_content(item, limits.inside_result(), "output")
    if isinstance(item.get("output"), str) and role_of(item) == "tool":
        return item | {"output": _clip_text(item["output"], limits.results)}
    if kind == "shell_call_output":
        chunks = item["output"][: _max_items(limits.results)]
        return item | {"output": [_clip_json(as_dict(chunk), limits.results) for chunk in chunks]}
    if _item_may_stay_whole(item, limits):
        return item
    return None


def _item_may_stay_whole(item: Message, limits: Limits) -> bool:
    if item_type(item) == COMPACTION and limits.keep_compaction:
        return True
    contents = Contents(item)
    return not _is_too_long(contents.texts, limits.results - CHARACTERS_PER_TOKEN * contents.fixed_tokens)


def _clip_content(parent: Message, limits: Limits, key: str = "content") -> Message:
    """Clip the content of a message, or of a block or item that contains a result."""
    content = parent.get(key)
    if isinstance(content, str):
        return parent | {key: _clip_text(content, limits.texts)}
    blocks = blocks_of({"content": content})
    is_reply = parent.get("role") == "assistant"
    kept = [_clip_block(block, limits, is_reply) for block in _first_and_last(blocks, limits.texts)]
    if kept == blocks:
        return parent
    return parent | {key: kept}


def _is_too_long(value: object, limit: int) -> bool:
    return len(to_json(value)) > limit + _MIN_SAVING


def _first_and_last(blocks: list[Block], limit: int) -> list[Block]:
    """Leave out the middle ones of very many blocks. Calls, results and a summary stay."""
    spare = [at for at, block in enumerate(blocks) if not block["type"].endswith((*CLIENT_BLOCKS, COMPACTION))]
    count = _max_items(limit // CHARACTERS_PER_TOKEN)
    if len(spare) <= count:
        return blocks
    middle = spare[count - 1 : -1]
    gone = set(middle)
    kept = [block for at, block in enumerate(blocks) if at not in gone]
    if blocks[middle[0]]["type"] != "search_result":  # a search result may not stand beside text
        kept.insert(middle[0], text_block(f"[{len(middle):,} more blocks left out]"))
    return kept


def _clip_block(block: Block, limits: Limits, in_reply: bool) -> Block:
    """Clip a block. One that cannot be shortened stays whole, or is replaced by a line that names it."""
    kind = block["type"]
    if kind in (*TEXT_TYPES, "refusal") or kind.endswith("tool_use"):
        return _clip_fields(block, limits.texts, ("text", "refusal", "input"))
    if kind in ("tool_result", "mcp_tool_result", "search_result"):
        return _clip_content(block, limits.inside_result())
    if _may_stay_whole(block, limits):
        return block
    if kind == COMPACTION:
        return text_block(_clip_text(str(block["content"]), limits.texts))
    # An unknown block may contain a tool's words, which must never become the assistant's own text.
    if in_reply or is_media(block):
        return _named(block)
    text = kind == "document" and source_of(block).get("data")
    if not text:
        text = to_json(without_keys(block, "type", "cache_control"))
    return text_block(f"[{kind}, shortened] {_clip_text(str(text), limits.texts)}")


def _may_stay_whole(block: Block, limits: Limits) -> bool:
    if block["type"] == COMPACTION and (limits.keep_compaction or not block.get("content")):
        return True
    if is_media(block):
        return media_tokens(block) * CHARACTERS_PER_TOKEN <= limits.texts
    return is_server_part(block) or not _is_too_long(block, limits.texts)


def _named(block: Block) -> Block:
    return text_block(f"[{block['type']} left out]")


def _server_calls_to_drop(blocks: list[Block], limit: int) -> set[object]:
    """Return the ids of the server tool calls whose results are too long or too many, and of the calls that they made.

    Such a result is partly encrypted, so it cannot be shortened, unless it is from an MCP server.
    """
    parts = list(filter(is_server_part, blocks))
    results = [block for block in parts if "tool_use_id" in block]
    surplus = results[: -_max_items(limit // CHARACTERS_PER_TOKEN)]
    too_long = [block for block in results if block["type"] != "mcp_tool_result" and _is_too_long(block, limit)]
    ids = set(map(call_id_of, surplus + too_long))
    return ids | {call_id_of(block) for block in parts if _caller_of(block) in ids}


def _caller_of(block: Block) -> object:
    return as_dict(block.get("caller") or {}).get("tool_id", "")


def _without_server_calls(message: Message, ids: set[object]) -> Message:
    """Return a reply without these server tool calls, and with a line in place of their results."""
    if not ids or message["role"] != "assistant":
        return message
    kept = []
    for block in blocks_of(message):
        if not is_server_part(block) or call_id_of(block) not in ids:
            kept.append(without_keys(block, "caller") if _caller_of(block) in ids else block)
        elif "tool_use_id" in block and _named(block) not in kept:
            kept.append(_named(block))
    return message | {"content": kept or [text_block("[server_tool_use left out]")]}


def _max_items(limit: int) -> int:
    """Return how many members of a list or an object stay."""
    return limit // _CHARACTERS_PER_ITEM + _MIN_ITEMS


def _clip_text(text: str, limit: int) -> str:
    """Keep the start and the end, where results and requests say most."""
    if len(text) <= limit + _MIN_SAVING:
        return text
    head_end = limit * 2 // 3
    tail_start = len(text) - limit // 3
    notice = f"[… {tail_start - head_end:,} characters left out …]"
    return f"{text[:head_end]}\n{notice}\n{text[tail_start:]}"


def _clip_json(value: Any, limit: int, depth: int = 0) -> Any:
    """Clip each string in a JSON value, and cut its long lists and objects short."""
    if isinstance(value, str):
        return _clip_text(value, limit)
    if not isinstance(value, dict | list):
        return value

    kept = _max_items(limit) if depth < _MAX_JSON_DEPTH else 0
    left_out = len(value) - kept
    notice = f"{left_out:,} more left out"

    if isinstance(value, list):
        items = [_clip_json(item, limit, depth + 1) for item in value[:kept]]
        if left_out > 0:
            items.append(notice)
        return items

    members = {key: _clip_json(value[key], limit, depth + 1) for key in islice(value, kept)}
    if left_out > 0:
        members["…"] = notice
    return members


def _clip_input(value: Any, limit: int) -> Any:
    """Clip a call's input. If it is still long, because it is both deep and wide, its JSON is clipped as a text."""
    clipped = _clip_json(value, limit)
    if isinstance(clipped, dict) and len(text := to_json(clipped)) > limit * _max_items(limit) * 2:
        return {"…": _clip_text(text, limit)}
    return clipped


def _clip_arguments(arguments: str, limit: int) -> str:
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
