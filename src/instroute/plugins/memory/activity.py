"""What happened in a conversation, read from the end of its transcript."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from instroute.hosts.claude.transcripts import Row, blocks_of, lines_backwards, live_branch, request_in, rows_of
from instroute.storage.json_values import object_at, text_at
from instroute.toolkit.hosts import tool_kinds

_MAX_SECONDS = 0.5  # of the 1.5 that Claude Code gives all hooks at a session's end


class Activity(NamedTuple):
    """Each list starts with its oldest item."""

    requests: list[str]
    changed_files: list[str]
    open_todos: list[str]
    summary: str  # of the latest compaction
    timed_out: bool  # before the transcript's first row was reached


def read_activity(transcript: str) -> Activity:
    scan = _BackwardScan()
    requests = []
    summary = ""
    for row in _live_rows(scan.rows(transcript)):
        request = request_in(row)
        if request:
            requests.append(request)
        elif row.get("isCompactSummary") and not summary:
            summary = "\n".join(text_at(block, "text") for block in blocks_of(row))
    requests.reverse()
    return Activity(requests, scan.changed_files(), scan.open_todos(), summary, scan.timed_out)


def _live_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield the rows that were not rewound, latest first, through every compaction."""
    while True:
        row: Row = {}
        for row in live_branch(rows):
            yield row
        if row.get("subtype") != "compact_boundary":
            return


class _BackwardScan:
    """Reads rows from the end, and records their tool calls on the way: parallel ones lie beside the live branch."""

    def __init__(self) -> None:
        self.timed_out = False
        self._tool_kinds = tool_kinds("claude")
        self._failed_calls: set[str] = set()
        self._files: list[str] = []  # latest first
        self._open_tasks: list[str] = []  # latest first
        self._task_statuses: dict[str, str] = {}
        self._todo_list: list[str] | None = None  # from the last TodoWrite

    def rows(self, transcript: str) -> Iterator[Row]:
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

    def changed_files(self) -> list[str]:
        """List each file once, in the order of the last edits."""
        files = [file for file in dict.fromkeys(self._files) if file]
        files.reverse()
        return files

    def open_todos(self) -> list[str]:
        todos = list(self._todo_list or [])
        todos.extend(reversed(self._open_tasks))
        return todos

    def _record_new_task(self, row: Row) -> None:
        result = object_at(row, "toolUseResult")
        task = object_at(result, "task")
        subject = text_at(task, "subject")
        status = self._task_statuses.get(text_at(task, "id"))
        if subject and status not in ("completed", "deleted"):
            self._open_tasks.append(subject)

    def _record_calls(self, row: Row) -> None:
        for block in reversed(blocks_of(row)):
            if block.get("is_error"):
                self._failed_calls.add(text_at(block, "tool_use_id"))
            elif block.get("type") == "tool_use" and text_at(block, "id") not in self._failed_calls:
                self._record_call(text_at(block, "name"), object_at(block, "input"))

    def _record_call(self, tool: str, arguments: dict[str, Any]) -> None:
        if self._tool_kinds.get(tool) in ("write", "edit"):
            path = text_at(arguments, "file_path") or text_at(arguments, "notebook_path")
            self._files.append(path)
        elif tool == "TaskUpdate" and text_at(arguments, "status"):
            task_id = text_at(arguments, "taskId")
            self._task_statuses.setdefault(task_id, arguments["status"])
        elif tool == "TodoWrite" and self._todo_list is None:
            self._todo_list = _unfinished(arguments.get("todos"))


def _unfinished(todos: object) -> list[str] | None:
    if not isinstance(todos, list):
        return None
    texts = []
    for todo in todos:
        if isinstance(todo, dict) and todo.get("status") != "completed":
            texts.append(text_at(todo, "content"))
    return texts
