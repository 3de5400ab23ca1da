"""Reading a conversation in any of the forms that `instroute trim` takes."""

import json
import re
from typing import IO, Any

from instroute import InstrouteError
from instroute.hosts.claude.transcripts import conversation_in
from instroute.text.files import check_size, decode

_MAX_BYTES = 500_000_000
_FORMATS = "Give a JSON list of messages, a whole request, one message a line, or a Claude Code transcript."
_NOT_SPACE = re.compile(r"\S")


def read_messages(stream: IO[bytes], name: str) -> list[Any]:
    """Read the messages in `stream`, which may be a pipe. Errors call it `name`."""
    text = _read_text(stream, name)
    parsed = _parse_values(text, name)
    values = list(parsed.values())
    if any(map(_is_transcript_row, values)):
        rows = [value for value in values if isinstance(value, dict)]
        return conversation_in(rows)

    match values:
        case []:
            raise InstrouteError(f"This is empty. {_FORMATS}", name)
        case [list(messages)] | [{"messages": list(messages)}] | [{"input": list(messages)}]:
            return messages
    for offset, value in parsed.items():
        if not isinstance(value, dict) or not value.keys() & {"role", "type"}:
            raise InstrouteError(f'This has no "role". {_FORMATS}', name, _line_at(text, offset))
    return values


def _read_text(stream: IO[bytes], name: str) -> str:
    content = stream.read(_MAX_BYTES + 1)
    try:
        check_size(len(content), name, _MAX_BYTES)
        text = decode(content, name)
    except InstrouteError as error:  # worded like this command's other refusals
        raise InstrouteError(f"This {error.fault.message}", name, error.fault.line) from None
    return text.removeprefix("\ufeff")


def _parse_values(text: str, name: str) -> dict[int, Any]:
    """Parse the JSON values that follow one another in `text`, and return them by their offsets."""
    decoder = json.JSONDecoder()
    parsed: dict[int, Any] = {}
    end = 0
    while next_value := _NOT_SPACE.search(text, end):
        start = next_value.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            is_last_line = "\n" not in text[start:]
            if is_last_line and any(map(_is_transcript_row, parsed.values())):
                break  # Claude Code is still writing this row
            cause = f"column {error.colno}: {error.msg.removesuffix(' at')}"
            raise InstrouteError(f"This is not valid JSON ({cause}). Mend it.", name, error.lineno) from None
        except (RecursionError, ValueError):
            problem = "This is nested too deeply, or has a number too long, to read. Mend it."
            raise InstrouteError(problem, name, _line_at(text, start)) from None
        parsed[start] = value
    return parsed


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _is_transcript_row(value: object) -> bool:
    return isinstance(value, dict) and "parentUuid" in value and "role" not in value
