"""Shortening the messages of one step so that they stay valid. The caller's own are never changed."""

from collections.abc import Callable, Iterator
from typing import Any

from instroute.plugins.history.block_clipping import (
    Limits,
    clip_arguments,
    clip_content,
    clip_json,
    clip_text,
    is_too_long,
    max_items,
    server_calls_to_drop,
    without_server_calls,
)
from instroute.plugins.history.counting import CHARACTERS_PER_TOKEN, Contents, Meter
from instroute.plugins.history.message_formats import (
    COMPACTION,
    ITEMS_WITH_BLOCKS,
    RESULT_ROLES,
    SYSTEM_ROLES,
    Message,
    Placed,
    as_dict,
    blocks_of,
    item_type,
    openai_calls,
    role_of,
)
from instroute.plugins.history.pairing import call_ids, calls_in, detached, left_out, with_only_calls

# These are in characters.
_MIN_TEXT = 60
_MIN_RESULT = 480  # below this, other texts are clipped too
_UNLIMITED = 1 << 40
_MAX_CHARACTERS_PER_TOKEN = 8
_TEXT_FIELDS = ("refusal", "reasoning_content")


_CALL_FIELDS = {"custom_tool_call": "input", "shell_call": "action", "apply_patch_call": "operation"}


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
    dropped = server_calls_to_drop(blocks, limits.results)
    return [Placed(at, _clip_message(without_server_calls(message, dropped), limits)) for at, message in placed]


def _clip_message(message: Message, limits: Limits) -> Message:
    if message["role"] in SYSTEM_ROLES:
        return message
    message = clip_content(message, limits.inside_result() if message["role"] in RESULT_ROLES else limits)

    calls = openai_calls(message)
    clipped_calls = [_clip_call(call, limits.texts) for call in calls]
    if clipped_calls != calls:
        message = message | {"tool_calls": clipped_calls}
    if message.get("function_call"):
        message = _clip_function(message, "function_call", limits.texts)
    texts = {field: clip_text(message[field], limits.texts) for field in _TEXT_FIELDS if message.get(field)}
    return message | texts


def _clip_call(call: dict[str, Any], limit: int) -> dict[str, Any]:
    if not call.get("custom"):
        return _clip_function(call, "function", limit)
    custom = as_dict(call["custom"])
    clipped = custom | {"input": clip_text(custom["input"], limit)}
    return call | {"custom": clipped}


def _clip_function(parent: dict[str, Any], key: str, limit: int) -> dict[str, Any]:
    """Return `parent` with the arguments of the function under `key` clipped."""
    function = as_dict(parent[key])
    arguments = function.get("arguments")
    if not isinstance(arguments, str):
        return parent
    clipped = clip_arguments(arguments, limit)
    if clipped == arguments:
        return parent
    return parent | {key: function | {"arguments": clipped}}


def _clip_items(placed: list[Placed], limits: Limits) -> list[Placed]:
    """Clip the Responses items of one reply."""
    if any(item_type(item) == "computer_call" for _, item in placed) and (whole := _with_whole_reply(placed, limits)):
        return whole
    clipped = [_clip_item(item, limits) for _, item in placed]
    if clipped == [item for _, item in placed]:
        return placed
    return detached(_without_long_items(placed, clipped))


def _without_long_items(placed: list[Placed], clipped: list[Message | None]) -> list[Placed]:
    """Return the clipped items. One that is None could not be shortened, so it goes, and so does its call or result."""
    gone = set()
    for (_, item), short in zip(placed, clipped, strict=True):
        if short is None:
            gone |= _ids_of(item)
    kept = []
    for (position, item), short in zip(placed, clipped, strict=True):
        if item_type(item) == "reasoning":
            kept.append(Placed(position, item))  # `detached` takes it out, along with the items that need it
        elif short is not None and gone.isdisjoint(_ids_of(item)):
            kept.append(Placed(position, short))
        elif role_of(item) == "assistant":
            kept.append(Placed(position, left_out(item)))
    return kept


def _ids_of(item: Message) -> set[object]:
    return {*call_ids(item), item.get("call_id")} - {None, ""}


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
        return clip_content(item, limits)
    if kind == "function_call":
        return item | {"arguments": clip_arguments(item["arguments"], limits.texts)}
    if kind in _CALL_FIELDS:
        return item | {_CALL_FIELDS[kind]: clip_json(item.get(_CALL_FIELDS[kind]), limits.texts)}
    if kind in ITEMS_WITH_BLOCKS:
        return clip_content(item, limits.inside_result(), "output")
    if isinstance(item.get("output"), str) and role_of(item) == "tool":
        return item | {"output": clip_text(item["output"], limits.results)}
    if kind == "shell_call_output":
        chunks = item["output"][: max_items(limits.results)]
        return item | {"output": [clip_json(as_dict(chunk), limits.results) for chunk in chunks]}
    if _may_stay_whole(item, limits):
        return item
    return None


def _may_stay_whole(item: Message, limits: Limits) -> bool:
    if item_type(item) == COMPACTION and limits.keep_compaction:
        return True
    contents = Contents(item)
    return not is_too_long(contents.texts, limits.results - CHARACTERS_PER_TOKEN * contents.fixed_tokens)
