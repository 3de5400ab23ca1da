"""Listing the tool calls that were left out, so that the model knows what it has done already."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from instroute.plugins.history.counting import Meter
from instroute.plugins.history.message_formats import Message, as_dict, blocks_of, item_type, openai_calls

_FAILURE = re.compile(r'[\s{"<\[]*(?:tool_use_)?(?:error|failed|fatal)"?\s*[:>](?!\s*(?:null|false|""))', re.IGNORECASE)
_WORD = re.compile(r"[\w@~/\\:+.-]{1,120}", re.ASCII)
# Only these arguments may have spaces. Any other might be a sentence that was copied from a tool's output.
_COMMAND_OR_PATH = re.compile(r"command|cmd|\w*path|file\w*")
_PLAIN_START = re.compile(r"(?:cd \S+ && )?([\w@~/\\:+.,=*&| -]{0,80})")
_MAX_COMMAND_READ = 300  # characters
_MAX_ARGUMENTS = 3
_MAX_EXAMPLES = 6  # for each tool
_MAX_CALLS_READ = 48  # to find that many that differ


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
    """List the calls under each heading by tool and count, and then add arguments, in about `tokens`."""
    tokens -= sum(meter.count_text(f" {heading}:") for heading, calls in sections.items() if calls)
    entries: dict[tuple[str, str], str] = {}
    for entry, text in _texts_by_value(sections):
        is_title = text == entry[1]
        cost = meter.count_text(f" {text}" + "," * is_title)
        if cost <= tokens and (is_title or entry in entries):
            entries[entry] = f"{entries.get(entry, '')} {text}"
            tokens -= cost

    lists: defaultdict[str, list[str]] = defaultdict(list)
    for (heading, _), text in entries.items():
        lists[heading].append(text)
    return "".join(f" {heading}:{','.join(lists[heading])}." for heading in sections if heading in lists)


def _texts_by_value(sections: dict[str, list[Call]]) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield each tool's title, and then its arguments, together with the heading and title that they belong to.

    The rarest tools come first and all take turns, so that many reads cannot crowd out one mail.
    """
    groups: defaultdict[tuple[str, str, bool], list[Call]] = defaultdict(list)
    for heading, calls in sections.items():
        for call in calls:
            groups[heading, call.name, call.failed].append(call)
    rows = []
    for (heading, name, failed), calls in sorted(groups.items(), key=lambda group: len(group[1])):
        title = f"{name} x{len(calls)}"
        if failed:
            title += " failed"
        rows.append([((heading, title), text) for text in (title, *_examples(calls))])
    return filter(None, chain(*zip_longest(*rows)))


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
    examples: list[str] = []
    for call in calls[:-_MAX_CALLS_READ:-1]:
        values = _short_values(call.arguments)[:_MAX_ARGUMENTS]
        example = f"({' '.join(values)})"
        if values and example not in examples:
            examples.append(example)
        if len(examples) == _MAX_EXAMPLES:
            break
    return examples


def _short_values(arguments: Any) -> list[str]:
    values = []
    for key, text in _plain_arguments(arguments):
        if _WORD.fullmatch(text):
            values.append(text)
        elif _COMMAND_OR_PATH.fullmatch(key):
            values.append(f'"{_PLAIN_START.findall(text[:_MAX_COMMAND_READ])[0].strip()}"')
    return [value for value in values if not value.isdigit()] or values  # beside a name, a number is mostly a limit


def _plain_arguments(arguments: Any) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each argument that is a text or a whole number, and the first items of a list."""
    if isinstance(arguments, str):
        with suppress(RecursionError, ValueError):
            arguments = json.loads(arguments)
    if not isinstance(arguments, dict):
        return
    for key, value in arguments.items():
        items = [value]
        if isinstance(value, list):
            items = value[:_MAX_ARGUMENTS]
        yield from ((str(key), str(item)) for item in items if isinstance(item, str | int))
