"""Turning the values in a transcript's rows, which may be of any type, into the steps of a recording."""

from datetime import datetime

from instroute.events import Tool
from instroute.hosts import Host
from instroute.hosts.transcript_files import Row
from instroute.storage.json_values import blocks_in, text_at
from instroute.text.estimate import likely_tokens

_IMAGE_TOKENS = 1_500  # about the most that providers bill for one, after scaling it down
_IMAGE_TYPES = ("image", "input_image", "local_image", "document", "input_file")
_OWN_TAGS = ("<instroute>", "&lt;instroute&gt;")
_MAX_COUNT = 1_000_000_000
_LAST_TIME = 32_503_680_000  # the year 3000
_MAX_ARGUMENT_CHARACTERS = 500
_MAX_COMMAND_CHARACTERS = 20_000


def count_at(row: Row, key: str) -> int:
    value = row.get(key)
    return value if isinstance(value, int) and 0 <= value < _MAX_COUNT else 0


def time_of(row: Row) -> float:
    try:
        seconds = datetime.fromisoformat(text_at(row, "timestamp")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return seconds if 0 < seconds < _LAST_TIME else 0


def text_in(content: object) -> str:
    texts = [text_at(block, "text") for block in blocks_in(content)]
    return "\n".join(filter(None, texts))


def content_tokens(content: object) -> int:
    """Estimate the tokens of a message's texts and images."""
    images = [block for block in blocks_in(content) if block.get("type") in _IMAGE_TYPES]
    return value_tokens(text_in(content)) + len(images) * _IMAGE_TOKENS


def value_tokens(value: object) -> int:
    """Estimate the tokens of all the texts in a JSON value."""
    tokens = 0
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str) and item:
            tokens += likely_tokens(item)
        elif isinstance(item, list):
            waiting += item
        elif isinstance(item, dict) and item.get("type") in _IMAGE_TYPES:
            tokens += _IMAGE_TOKENS
        elif isinstance(item, dict):
            waiting += item.values()
    return tokens


def is_own_text(text: str) -> bool:
    """Return whether instroute sent `text`. A replay works out for itself what would be sent."""
    return any(tag in text for tag in _OWN_TAGS)


def recorded_tool(host: Host, call_id: str, name: str, arguments: Row, cwd: str) -> Tool:
    """Return the tool as the hook would get it, without the large contents that routing does not look at."""
    tool = host.read_tool({"tool_use_id": call_id, "tool_name": name, "tool_input": arguments}, cwd)
    tool.input = {key: _shortened(value) for key, value in arguments.items()}
    tool.content = None
    tool.task = tool.task[:_MAX_COMMAND_CHARACTERS]
    if len(tool.command) > _MAX_COMMAND_CHARACTERS:
        first, *rest = tool.command.split("\n")
        kept = [line for line in rest if line.startswith("*** ")] if tool.kind == "edit" else rest
        tool.command = "\n".join([first, *kept])[:_MAX_COMMAND_CHARACTERS]
    return tool


def _shortened(value: object) -> object:
    if isinstance(value, str):
        return value[:_MAX_ARGUMENT_CHARACTERS]
    if isinstance(value, list | dict):
        return type(value)()
    return value
