"""What the readers of all hosts' transcripts share: reading the rows, counting their tokens, and building a recording.

A transcript may be huge, damaged or still being written, and a value in a row may be of any type.
"""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import zstandard

from instroute.events import Tool
from instroute.hosts import Host
from instroute.hosts.recordings import Call, Prompt, Request, Step
from instroute.project.boundary import real_path
from instroute.project.ignore import same_place_in_other_worktrees
from instroute.storage.json_values import blocks_in, text_at
from instroute.text.estimate import likely_tokens

Row = dict[str, Any]
MAX_BYTES = 500_000_000
MAX_LINE_BYTES = 20_000_000
_OPENING_ROWS = 100
_IMAGE_TOKENS = 1_500  # about the most that providers bill for one, after scaling it down
_IMAGE_TYPES = ("image", "input_image", "local_image", "document", "input_file")
_OWN_TAGS = ("<instroute>", "&lt;instroute&gt;")
_MAX_COUNT = 1_000_000_000
_LAST_TIME = 32_503_680_000  # the year 3000
_MAX_ARGUMENT_CHARACTERS = 500
_MAX_COMMAND_CHARACTERS = 20_000
_MAX_OUTPUT_CHARACTERS = 10_000


class TranscriptFile:
    """A file of JSON rows, read a line at a time. Lines that start with one of `unwanted` are not parsed."""

    def __init__(self, path: Path, unwanted: tuple[bytes, ...] = ()) -> None:
        self.path = path
        self.is_partial = False
        self._unwanted = unwanted

    def rows(self) -> Iterator[Row]:
        """Yield each row that can be read. Raises OSError."""
        if self.path.exists() and not self.path.is_file():  # a pipe would never end
            return
        with self._open() as stream:
            for line in self._lines(stream):
                if line.isspace() or line.startswith(self._unwanted):
                    continue
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    row = None
                if isinstance(row, dict):
                    yield row
                else:
                    self.is_partial = True

    def _open(self) -> BinaryIO:
        if self.path.suffix == ".zst":
            return io.BufferedReader(zstandard.open(self.path, "rb"))
        return self.path.open("rb")

    def _lines(self, stream: BinaryIO) -> Iterator[bytes]:
        """Yield the lines that are within the limits."""
        size = 0
        is_in_long_line = False
        with suppress(zstandard.ZstdError):
            while size <= MAX_BYTES:
                line = stream.readline(MAX_LINE_BYTES)
                if not line:
                    return
                size += len(line)
                is_cut = len(line) == MAX_LINE_BYTES and not line.endswith(b"\n")
                if is_cut or is_in_long_line or size > MAX_BYTES:
                    self.is_partial = True
                else:
                    yield line
                is_in_long_line = is_cut
        self.is_partial = True  # the file is damaged or too large


class Recorder:
    """Collects the steps of a recording. A request or a call is added when it starts, and updated by later rows."""

    def __init__(self, host: Host, with_texts: bool) -> None:
        self._host = host
        self.with_texts = with_texts  # keep all that the calls write
        self.steps: list[Step] = []
        self.request = Request()  # the latest
        self.request_index = -1  # its place in `steps`
        self.open_calls: dict[str, tuple[int, Call]] = {}  # those with no result yet, and their places, by id

    @property
    def has_conversation(self) -> bool:
        return any(isinstance(step, Prompt | Request) for step in self.steps)

    def start_request(self, request: Request) -> None:
        self.request = request
        self.request_index = len(self.steps)
        self.steps.append(request)

    def update_request(self, **changes: Any) -> None:
        self.request = self.request._replace(**changes)
        self.steps[self.request_index] = self.request

    def recorded_tool(self, call_id: str, name: str, arguments: Row, cwd: str, is_new: bool = False) -> Tool:
        """Return the tool as the hook would get it. A whole file counts as unchanged, unless it `is_new`."""
        tool = self._host.read_tool({"tool_use_id": call_id, "tool_name": name, "tool_input": arguments}, cwd)
        tool.content = None
        tool.task = tool.task[:_MAX_COMMAND_CHARACTERS]
        if not self.with_texts:
            _drop_texts(tool)
        for at, edit in enumerate(tool.edits):
            if edit.removed is None:
                tool.edits[at] = edit.replace(removed="" if is_new else edit.added)
        return tool

    def open_call(self, tool: Tool, cwd: str, input_tokens: int) -> None:
        call = Call(tool, cwd, input_tokens, failed=True)  # until its result says otherwise
        self.open_calls[tool.id] = (len(self.steps), call)
        self.steps.append(call)

    def close_call(self, call_id: str, result: object, *, failed: bool, **changes: Any) -> None:
        """Add the result to an open call. If instroute held the call, its reason is not counted."""
        index, call = self.open_calls.pop(call_id)
        tokens = 0 if failed and is_own_text(text_in(result)) else content_tokens(result)
        if call.tool.kind == "shell":
            changes["output"] = text_in(result)[:_MAX_OUTPUT_CHARACTERS]
        self.steps[index] = call._replace(result_tokens=tokens, failed=failed, **changes)


def opening_rows(path: Path) -> Iterator[Row]:
    """Yield the first rows, which say where a conversation took place. A file that cannot be read has none."""
    with suppress(OSError):
        yield from islice(TranscriptFile(path).rows(), _OPENING_ROWS)


def project_folders(root: Path) -> list[Path]:
    """Return the project's root, and the same place in each of its other worktrees."""
    real = real_path(root)
    return list(dict.fromkeys([root.absolute(), real, *same_place_in_other_worktrees(real, real)]))


def is_in_project(cwd: str, folders: list[Path]) -> bool:
    return any(map(Path(cwd).is_relative_to, folders))


def count_at(row: Row, key: str) -> int:
    value = row.get(key)
    if isinstance(value, int) and 0 <= value < _MAX_COUNT:
        return value
    return 0


def time_of(row: Row) -> float:
    with suppress(ValueError, OverflowError, OSError):
        seconds = datetime.fromisoformat(text_at(row, "timestamp")).timestamp()
        if 0 < seconds < _LAST_TIME:
            return seconds
    return 0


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


def _drop_texts(tool: Tool) -> None:
    """Remove the large contents that only `writes` looks at."""
    tool.input = {key: _shortened(value) for key, value in tool.input.items()}
    tool.edits = []
    if len(tool.command) > _MAX_COMMAND_CHARACTERS:
        first, *rest = tool.command.split("\n")
        if tool.kind == "edit":  # of a patch, only the lines that name files matter
            rest = [line for line in rest if line.startswith("*** ")]
        tool.command = "\n".join([first, *rest])[:_MAX_COMMAND_CHARACTERS]


def _shortened(value: object) -> object:
    if isinstance(value, str):
        return value[:_MAX_ARGUMENT_CHARACTERS]
    if isinstance(value, list | dict):
        return type(value)()
    return value
