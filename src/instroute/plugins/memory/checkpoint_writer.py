"""Writing a conversation's checkpoint: its requests, changed files, open to-dos and summary, from its transcript."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from instroute import Event
from instroute.hosts.claude.transcripts import Row, blocks_of, lines_backwards, live_branch, request_in, rows_of
from instroute.plugins.memory import checkpoints
from instroute.plugins.memory.location import MemoryLocation
from instroute.storage.atomic import replace_file
from instroute.storage.json_values import blocks_in, object_at, text_at
from instroute.storage.records import digest
from instroute.text.display import one_line, printable
from instroute.text.paths import from_root
from instroute.text.secrets import redacted_start
from instroute.toolkit.hosts import tool_kinds

_MAX_ITEMS = 30
_ITEM_CHARACTERS = 400
_SUMMARY_CHARACTERS = 12_000
_TODOS = "Open to-dos"
_SUMMARY_HEADING = "\n## Summary\n"
_ANALYSIS_AND_TAGS = re.compile(r"\A\s*<analysis>.*?</analysis>|</?summary>", re.DOTALL)
_MAX_SECONDS = 0.5  # of the 1.5 that Claude Code gives all hooks at a session's end


class Checkpoint(NamedTuple):
    lists: dict[str, list[str]]  # the lines under each heading
    summary: str


class Activity:
    """What happened in a conversation. The transcript is read from its end, so each list has its latest item first."""

    def __init__(self, transcript: str) -> None:
        self.requests: list[str] = []
        self.edited_files: list[str] = []
        self.open_tasks: list[str] = []
        self.open_todos: list[str] | None = None  # from the last TodoWrite, in its own order
        self.summary = ""  # of the latest compaction
        self.timed_out = False  # before the transcript's first row was reached
        self._tool_kinds = tool_kinds("claude")
        self._failed_calls: set[str] = set()
        self._task_statuses: dict[str, str] = {}
        for row in _live_rows(self._scan(transcript)):
            if request := request_in(row):
                self.requests.append(request)
            elif row.get("isCompactSummary") and not self.summary:
                self.summary = "\n".join(text_at(block, "text") for block in blocks_of(row))

    def _scan(self, transcript: str) -> Iterator[Row]:
        """Yield rows from the end, and record the calls in all of them: parallel calls are not on the live branch."""
        deadline = time.monotonic() + _MAX_SECONDS
        for line in lines_backwards(transcript):
            if time.monotonic() > deadline:
                self.timed_out = True
                return
            if b'"parentUuid"' not in line:
                continue
            for row in rows_of([line]):
                if not row.get("isSidechain"):
                    self._record_new_task(row)
                    self._record_calls(row)
                    yield row

    def _record_new_task(self, row: Row) -> None:
        task = object_at(object_at(row, "toolUseResult"), "task")
        subject = text_at(task, "subject")
        status = self._task_statuses.get(text_at(task, "id"))
        if subject and status not in ("completed", "deleted"):
            self.open_tasks.append(subject)

    def _record_calls(self, row: Row) -> None:
        for block in reversed(blocks_of(row)):
            if block.get("is_error"):
                self._failed_calls.add(text_at(block, "tool_use_id"))
            elif block.get("type") == "tool_use" and text_at(block, "id") not in self._failed_calls:
                self._record_call(text_at(block, "name"), object_at(block, "input"))

    def _record_call(self, tool: str, arguments: dict[str, Any]) -> None:
        if self._tool_kinds.get(tool) in ("write", "edit"):
            self.edited_files.append(text_at(arguments, "file_path") or text_at(arguments, "notebook_path"))
        elif tool == "TaskUpdate" and text_at(arguments, "status"):
            self._task_statuses.setdefault(text_at(arguments, "taskId"), arguments["status"])
        elif tool == "TodoWrite" and self.open_todos is None:
            self._record_todos(arguments.get("todos"))

    def _record_todos(self, todos: object) -> None:
        if isinstance(todos, list):
            self.open_todos = [
                text_at(todo, "content") for todo in blocks_in(todos) if todo.get("status") != "completed"
            ]


def _live_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield the rows that were not rewound, latest first, through every compaction."""
    while True:
        row: Row = {}
        for row in live_branch(rows):
            yield row
        if row.get("subtype") != "compact_boundary":
            return


def save_checkpoint(location: MemoryLocation, event: Event) -> None:
    conversation = digest(event.host, event.session_id)[:8]
    path = location.checkpoints / f"{checkpoints.TYPE}-{conversation}.md"
    activity = Activity(event.transcript)
    earlier = _read_checkpoint(path)
    checkpoint = Checkpoint(
        lists=_updated_lists(earlier, activity, location.root),
        summary=_updated_summary(earlier, activity, event),
    )
    if checkpoint.lists or checkpoint.summary:
        location.make_private(location.checkpoints)
        replace_file(path, _render(checkpoint).encode(), private=True)
    checkpoints.delete_expired(location)


def _read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        return Checkpoint({}, "")
    text = path.read_text(encoding="utf-8", errors="replace")
    head, _, summary = text.partition(_SUMMARY_HEADING)
    lists = {}
    for section in head.split("\n## ")[1:]:
        heading, *lines = section.strip().split("\n")
        lists[heading] = lines
    return Checkpoint(lists, summary.strip())


def _render(checkpoint: Checkpoint) -> str:
    text = "# Checkpoint\n"
    for heading, lines in checkpoint.lists.items():
        text += f"\n## {heading}\n"
        text += "\n".join(lines) + "\n"
    if checkpoint.summary:
        text += f"{_SUMMARY_HEADING}{checkpoint.summary}\n"
    return text


def _updated_lists(earlier: Checkpoint, activity: Activity, root: Path) -> dict[str, list[str]]:
    """List the activity, oldest first. If the transcript was not read in full, the earlier lines stay before it."""
    files = [from_root(file, str(root)) for file in filter(None, dict.fromkeys(activity.edited_files))]
    items_by_heading = {
        _TODOS: (activity.open_todos or []) + activity.open_tasks[::-1],
        "Requests": activity.requests[::-1],
        "Files changed": files[::-1],
    }
    is_partial = activity.timed_out or not activity.requests
    lists = {}
    for heading, items in items_by_heading.items():
        lines = list(map(_list_item, _first_and_latest(items)))
        if is_partial and (heading != _TODOS or not lines):  # new to-dos replace the earlier ones
            lines = _first_and_latest(earlier.lists.get(heading, []) + lines)
        if lines:
            lists[heading] = lines
    return lists


def _updated_summary(earlier: Checkpoint, activity: Activity, event: Event) -> str:
    from_host = _ANALYSIS_AND_TAGS.sub("", event.summary).strip()
    # The transcript's copy comes last, because it may lag behind.
    summary = from_host or earlier.summary or activity.summary
    return printable(redacted_start(summary, _SUMMARY_CHARACTERS))


def _first_and_latest(items: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(items))
    if len(distinct) <= _MAX_ITEMS:
        return distinct
    latest = distinct[-(_MAX_ITEMS - 1) :]
    return [distinct[0], *latest]


def _list_item(text: str) -> str:
    return "- " + one_line(redacted_start(text, _ITEM_CHARACTERS))
