"""Listing the tool calls that were left out, so that the model knows what it has done already."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from instroute.plugins.history.counting import Meter
from instroute.plugins.history.message_formats import Message, as_dict, blocks_of, item_type, openai_calls

_FAILURE = re.compile(r'[\s{"<\[]*(?:tool_use_)?(?:error|failed|fatal)"?\s*[:>](?!\s*(?:null|false|""))', re.IGNORECASE)
_WORD = re.compile(r"[\w@~/\\:+.-]{1,120}", re.ASCII)
# Only these arguments may have spaces. Any other might be a sentence that was copied from a tool's output.
_COMMAND_OR_PATH = re.compile(r"command|cmd|\w*path|file\w*")
_PLAIN_START = re.compile(r"(?:cd \S+ && )?([\w@~/\\:+.,=*&| -]{0,80})")
_MAX_ARGUMENTS = 3
_MAX_EXAMPLES = 6  # for each tool


class Call(NamedTuple):
    id: object
    name: str
    arguments: Any
    failed: bool


def calls_made(messages: list[Message]) -> list[Call]:
    """Return the calls in one reply that got a result. The others may never have run."""
    calls = []
    failed: dict[object, bool] = {}
    for message in messages:
        for part in _parts(message):
            if "arguments" in part or "input" in part or "action" in part or "operation" in part:
                calls.append(part)
            else:
                failed[_id_of(part)] = _has_failed(part)
    return [_call(part, failed[_id_of(part)]) for part in calls if _id_of(part) in failed]


def list_calls(sections: dict[str, list[Call]], tokens: int, meter: Meter) -> str:
    """List the calls under each heading by tool and count, and then add arguments, in about `tokens`.

    The rarest tools come first and all take turns, so that many reads cannot crowd out one mail.
    """
    groups: defaultdict[tuple[str, str, bool], list[Call]] = defaultdict(list)
    for heading, calls in sections.items():
        for call in calls:
            groups[heading, call.name, call.failed].append(call)

    entries: dict[tuple[str, str, bool], list[str]] = {}
    tokens -= sum(meter.count_text(f" {heading}:") for heading, calls in sections.items() if calls)
    for key in sorted(groups, key=lambda key: len(groups[key])):
        title = f"{key[1]} x{len(groups[key])}" + " failed" * key[2]
        cost = meter.count_text(f" {title},")
        if cost <= tokens:
            entries[key] = [title]
            tokens -= cost

    examples = [[(key, text) for text in _examples(groups[key])] for key in entries]
    for key, text in filter(None, chain(*zip_longest(*examples))):
        cost = meter.count_text(f" {text}")
        if cost <= tokens:
            entries[key].append(text)
            tokens -= cost

    listing = ""
    for heading in sections:
        if listed := [" ".join(entry) for key, entry in entries.items() if key[0] == heading]:
            listing += f" {heading}: {', '.join(listed)}."
    return listing


def _parts(message: Message) -> Iterator[dict[str, Any]]:
    """Yield the calls and results in a message of any format, each as one flat dict."""
    if item_type(message) or message["role"] in ("tool", "function"):
        yield message
        return
    for call in openai_calls(message):
        yield {"id": call["id"], **as_dict(call.get("custom") or call["function"])}
    if message.get("function_call"):
        yield as_dict(message["function_call"])
    if isinstance(message.get("content"), list):
        yield from (block for block in blocks_of(message) if block["type"].endswith(("tool_use", "tool_result")))


def _id_of(part: dict[str, Any]) -> str:
    return str(part.get("tool_call_id") or part.get("tool_use_id") or part.get("call_id") or part.get("id"))


def _has_failed(result: dict[str, Any]) -> bool:
    content = result.get("content") or result.get("output")
    if isinstance(content, list):
        content = as_dict(content[0]).get("text")
    return bool(result.get("is_error") or (isinstance(content, str) and _FAILURE.match(content)))


def _call(part: dict[str, Any], failed: bool) -> Call:
    name = str(part.get("name") or part.get("type"))
    if not _WORD.fullmatch(name):
        name = "tool"
    arguments = part.get("arguments") or part.get("input") or part.get("action") or part.get("operation")
    return Call(_id_of(part), name, arguments, failed)


def _examples(calls: list[Call]) -> list[str]:
    """Return the distinct short arguments of the latest calls, the latest first."""
    texts = [" ".join(_short_values(call.arguments)[:_MAX_ARGUMENTS]) for call in calls[: -8 * _MAX_EXAMPLES : -1]]
    return [f"({text})" for text in dict.fromkeys(texts) if text][:_MAX_EXAMPLES]


def _short_values(arguments: Any) -> list[str]:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (RecursionError, ValueError):
            return []
    if not isinstance(arguments, dict):
        return []
    values = []
    for key, value in arguments.items():
        items = [value]
        if isinstance(value, list):
            items = value[:_MAX_ARGUMENTS]
        for text in (str(item) for item in items if isinstance(item, str | int)):
            if _WORD.fullmatch(text):
                values.append(text)
            elif _COMMAND_OR_PATH.fullmatch(str(key)):
                values.append(f'"{_PLAIN_START.findall(text[:300])[0].strip()}"')
    return [value for value in values if not value.isdigit()] or values  # beside a name, a number is mostly a limit
