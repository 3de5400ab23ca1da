"""Listing the tool calls that were left out, so that the model knows what it has done already."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from instroute.plugins.history.counting import Meter
from instroute.plugins.history.message_formats import Message, Placed, as_dict, text_of
from instroute.plugins.history.pairing import tool_parts
from instroute.plugins.history.steps import REPLY, Step

_FAILURE = re.compile(r'[\s{"<\[]*(?:tool_use_)?(?:error|failed|fatal)"?\s*[:>](?!\s*(?:null|false|""))', re.IGNORECASE)
_WORD = re.compile(r"[\w@~/\\:+.-]{1,120}", re.ASCII)
# Only these arguments may have spaces. Any other might be a sentence that was copied from a tool's output.
_COMMAND_OR_PATH = re.compile(r"command|cmd|\w*path|file\w*")
# Of these, only addresses or a name of up to three short words are taken, in any script.
_ADDRESSEE = re.compile(r"(?i)to|b?cc|user|\w*(?:name|recipient|email|address)\w*")
_ADDRESS_OR_NAME = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,64}|^[\w.'-]{1,16}(?: [\w.'-]{1,16}){0,2}$")
_PLAIN_START = re.compile(r"(?:cd \S+ && )?([\w@~/\\:+.,=*&| -]{0,80})")
_ARGUMENT_FIELDS = ("arguments", "input", "action", "operation")
_EARLIER = "Calls made earlier"
_SINCE = "Calls made since the request above"
# These read a note back.
_NOTE = re.compile(r"Calls made (?:earlier|since the request above):[^\]]*")
_ENTRY = re.compile(r"[:,] ([\w@~/\\:+.-]+) x(\d{1,5})( failed)?((?: \([^()]*\))*)", re.ASCII)
_EXAMPLE = re.compile(r"\((.*?)\)")
_VALUE = re.compile(r'"[^"]*"|\S+')

_MAX_TRACED_STEPS = 1000  # how far back to look for calls
_MAX_READ = 300  # characters of an argument
_MAX_ITEMS = 10  # of a list
# Addresses are listed beyond these two limits.
_MAX_ARGUMENTS = 3
_MAX_EXAMPLES = 6  # for each tool
_MAX_CALLS_READ = 48  # to find that many that differ


class Call(NamedTuple):
    id: object
    name: str
    arguments: Any
    failed: bool
    is_earlier: bool = False  # than the latest request, wherever it stands


def calls_gone(steps: list[Step], kept: dict[int, list[Placed]], latest_request: int) -> dict[str, list[Call]]:
    """Return the calls that are not kept, by heading, so that older ones do not pass for work on the latest request."""
    gone: dict[str, list[Call]] = {_EARLIER: [], _SINCE: []}
    for number in range(len(steps))[-_MAX_TRACED_STEPS:]:
        if steps[number].kind != REPLY:
            continue
        made = _calls_made(steps[number].messages)
        if number in kept:
            remaining = {call.id for call in _calls_made(dict(kept[number]).values())}
            gone[_EARLIER] += [call for call in made if call.id not in remaining]
        else:
            for call in made:
                gone[_EARLIER if call.is_earlier or number < latest_request else _SINCE].append(call)
    return gone


def _calls_made(messages: Iterable[Message]) -> list[Call]:
    """Return the calls in one reply that got a result. The others may never have run."""
    made: list[Call] = []
    waiting = {}
    for message in messages:
        if message.get("role") == "assistant":
            for note in _NOTE.findall(text_of(message)):
                made += _calls_noted(note)
        for call_id, part in tool_parts(message):
            if not part.keys().isdisjoint(_ARGUMENT_FIELDS):
                waiting[call_id] = part
            elif call := waiting.pop(call_id, None):
                arguments = next(filter(None, map(call.get, _ARGUMENT_FIELDS)), None)
                made.append(Call(call_id, str(call.get("name") or call.get("type")), arguments, _has_failed(part)))
    return made


def _calls_noted(note: str) -> Iterator[Call]:
    """Yield the calls that an earlier note lists. After a compaction, that note is all that is left of them."""
    for entry in _ENTRY.finditer(note):
        name, count, failed, listed = entry.groups()
        examples = [[value.strip('"') for value in _VALUE.findall(one)] for one in _EXAMPLE.findall(listed)]
        examples += [[]] * (int(count) - len(examples))
        for values in reversed(examples):
            yield Call(entry[0], name, {"command": values}, bool(failed), _SINCE not in note[: entry.start()])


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
            name = call.name if _WORD.fullmatch(call.name) else "tool"
            groups[heading, name, call.failed].append(call)
    rows = []
    for (heading, name, failed), calls in sorted(groups.items(), key=lambda group: len(group[1])):
        title = f"{name} x{len(calls)}"
        if failed:
            title += " failed"
        rows.append([((heading, title), text) for text in (title, *_examples(calls))])
    return filter(None, chain(*zip_longest(*rows)))


def _has_failed(result: dict[str, Any]) -> bool:
    content = result.get("content") or result.get("output")
    if isinstance(content, list):
        content = as_dict(content[0]).get("text")
    is_flagged = result.get("is_error") or result.get("approve") is False
    return bool(is_flagged or (isinstance(content, str) and _FAILURE.match(content)))


def _examples(calls: list[Call]) -> list[str]:
    """Return the distinct short arguments of the latest calls, the latest first."""
    examples: list[str] = []
    for call in calls[:-_MAX_CALLS_READ:-1]:
        values = _short_values(call.arguments)
        values = [value for at, value in enumerate(values) if at < _MAX_ARGUMENTS or "@" in value]
        example = f"({' '.join(values)})"
        if len(examples) >= _MAX_EXAMPLES and "@" not in example:
            break
        if values and example not in examples:
            examples.append(example)
    return examples


def _short_values(arguments: Any) -> list[str]:
    values = []
    with suppress(RecursionError, ValueError):
        if isinstance(arguments, str):
            arguments = json.loads(arguments)
        for key, text in _plain_arguments("", arguments):
            if _WORD.fullmatch(text):
                values.append(text)
            elif _COMMAND_OR_PATH.fullmatch(key):
                values.append(f'"{_PLAIN_START.findall(text)[0].strip()}"')
            elif _ADDRESSEE.fullmatch(key):
                values += [f'"{found}"' for found in _ADDRESS_OR_NAME.findall(text)]
    return [value for value in values if not value.isdigit()] or values  # beside a name, a number is mostly a limit


def _plain_arguments(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each text and whole number in `value`, however deep, with the key that it stands under."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _plain_arguments(str(name), member)
    elif isinstance(value, list):
        for item in value[:_MAX_ITEMS]:
            yield from _plain_arguments(key, item)
    elif key and isinstance(value, str | int):
        yield key, str(value)[:_MAX_READ]
