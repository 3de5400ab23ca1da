"""Codex's transcripts, which it calls rollouts, as recordings.

A "response_item" row is part of the model's context. An "event_msg" row is what the user's screen was told.
"""

import re
from pathlib import Path

from instroute.hosts.codex.protocol import HOST
from instroute.hosts.codex.recorded_calls import HookCall, direct_call, nested_call
from instroute.hosts.recordings import Call, Compaction, HostText, Prompt, Recording, Request, Step, Usage
from instroute.hosts.transcript_files import Row, TranscriptFile, is_held_in, opening_rows, project_folders
from instroute.hosts.transcript_steps import (
    content_tokens,
    count_at,
    is_own_text,
    recorded_tool,
    text_in,
    time_of,
    value_tokens,
)
from instroute.storage.json_values import blocks_in, object_at, text_at
from instroute.storage.records import digest

_FOLDERS = ("sessions", "archived_sessions")
_CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call")
_RESULT_TYPES = ("function_call_output", "custom_tool_call_output")
_INSTRUCTION_STARTS = ("# AGENTS.md instructions", "<user_instructions>")
_SCRIPT_TOOL = "exec"  # of code mode, in which the model writes a script that calls the other tools
# A command that ran has not failed, whatever its exit code: the hook cannot tell the difference.
_NOT_RUN = re.compile(r"[\w ]*(blocked by PreToolUse hook|rejected|aborted|verification failed)")


def find_transcripts(user_folder: Path, root: Path) -> list[Path]:
    folders = project_folders(root)
    found = []
    for name in _FOLDERS:
        for path in (user_folder / name).rglob("rollout-*"):
            if not path.name.endswith((".jsonl", ".jsonl.zst")):
                continue
            session = _session_in(next(opening_rows(path), {}))
            if is_held_in(text_at(session, "cwd"), folders):
                found.append(path)
    return sorted(found)


def _session_in(first_row: Row) -> Row:
    """Return what a transcript says of itself, or nothing for one that is not a main agent's."""
    session = object_at(first_row, "payload")
    is_subagent = "subagent" in object_at(session, "source") or session.get("thread_source") == "subagent"
    if first_row.get("type") != "session_meta" or is_subagent:
        return {}
    return session


def read_transcript(path: Path) -> Recording | None:
    file = TranscriptFile(path)
    rows = file.rows()
    first_row = next(rows, {})
    session = _session_in(first_row)
    if not session:
        return None
    cwd = text_at(session, "cwd")
    reader = _Reader(cwd)
    for row in rows:
        reader.add(row)
    if not any(isinstance(step, Prompt | Request) for step in reader.steps):
        return None
    name = text_at(session, "id") or path.stem
    return Recording(name, HOST.name, cwd, time_of(first_row), reader.steps, file.is_partial)


class _Reader:
    def __init__(self, cwd: str) -> None:
        self.steps: list[Step] = []
        self._cwd = cwd
        self._time = 0.0
        self._turn_id = ""
        self._turn_start: int | None = None  # the place in `steps` where a turn that still runs began
        self._request = (-1, Request())  # the latest, and its place in `steps`
        self._is_replying = False  # so the model's next item belongs to that request
        self._total_usage: Row = {}
        self._open_calls: dict[str, tuple[int, Call]] = {}

    def add(self, row: Row) -> None:
        kind = row.get("type")
        payload = object_at(row, "payload")
        self._time = time_of(row)
        if kind == "response_item":
            self._add_item(payload)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "turn_context":
            self._cwd = text_at(payload, "cwd") or self._cwd
            self._turn_id = text_at(payload, "turn_id")
        elif kind == "compacted":
            self._is_replying = False
            self.steps.append(Compaction(_kept_tokens(payload)))

    def _add_item(self, item: Row) -> None:
        kind = item.get("type")
        if kind in _CALL_TYPES:
            self._add_to_reply(0)
            size = value_tokens([item.get("arguments"), item.get("input"), item.get("action")])
            call = self._as_call(text_at(item, "call_id"), direct_call(item, self._cwd))
            call = call._replace(input_tokens=size, failed=True)  # until its result says otherwise
            self._open_calls[call.tool.id] = (len(self.steps), call)
            self.steps.append(call)
        elif kind == "reasoning" or item.get("role") == "assistant":
            self._add_to_reply(content_tokens(item.get("content")) + content_tokens(item.get("summary")))
        elif kind in _RESULT_TYPES:
            self._is_replying = False
            self._add_result(item)
        elif kind == "message":
            self._is_replying = False
            if tokens := content_tokens(_host_blocks(item)):
                self.steps.append(HostText(tokens))

    def _add_event(self, event: Row) -> None:
        kind = event.get("type")
        item = object_at(event, "item") if kind == "item_completed" else {}
        if kind == "token_count":
            self._add_usage(object_at(event, "info"))
        elif kind in ("task_started", "turn_started"):
            self._turn_start = len(self.steps)
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            self._turn_start = None
        elif kind == "user_message":
            self._add_prompt(event.get("message"))
        elif item.get("type") == "UserMessage":
            self._add_prompt(item.get("content"))
        elif text_at(item, "id").startswith(f"{_SCRIPT_TOOL}-"):
            self._add_nested_call(item)

    def _add_prompt(self, content: object) -> None:
        in_mid_turn = self._turn_start is not None and self._request[0] >= self._turn_start
        self.steps.append(Prompt(text_in(content), content_tokens(content), in_mid_turn))

    def _add_to_reply(self, tokens: int) -> None:
        if not self._is_replying:
            self._start_request()
        _, request = self._request
        self._change_request(request._replace(reply_tokens=request.reply_tokens + tokens))

    def _start_request(self) -> None:
        self._is_replying = True
        self._request = (len(self.steps), Request(time=self._time))
        self.steps.append(self._request[1])

    def _change_request(self, request: Request) -> None:
        place, _ = self._request
        self._request = (place, request)
        self.steps[place] = request

    def _add_usage(self, info: Row) -> None:
        """The count is repeated whenever the rate limits change. Older clients wrote it before the reply."""
        total = object_at(info, "total_token_usage")
        usage = _usage(object_at(info, "last_token_usage"))
        if total == self._total_usage or not usage.input:
            return
        self._total_usage = total
        place, request = self._request
        if place < 0 or request.usage.input:
            self._start_request()
        else:
            self._is_replying = False
        name = digest(self._turn_id, _usage(total))
        self._change_request(self._request[1]._replace(usage=usage, id=name))

    def _as_call(self, call_id: str, seen: HookCall) -> Call:
        return Call(recorded_tool(HOST, call_id, seen.name, seen.arguments, seen.cwd), seen.cwd)

    def _add_nested_call(self, item: Row) -> None:
        """Hooks get a script's calls and not the script. Its first call stands for it, with its sizes."""
        seen = nested_call(item, self._cwd)
        if seen is None:
            return
        call = self._as_call(item["id"], seen)._replace(failed=item.get("status") == "declined")
        for call_id, (place, script) in self._open_calls.items():
            if script.tool.name == _SCRIPT_TOOL:
                call = call._replace(input_tokens=script.input_tokens)
                self.steps[place] = call
                self._open_calls[call_id] = (place, call)
                return
        self.steps.append(call)

    def _add_result(self, item: Row) -> None:
        output = item.get("output")
        opened = self._open_calls.pop(text_at(item, "call_id"), None)
        if opened is None:
            self.steps.append(HostText(content_tokens(output)))
            return
        place, call = opened
        text = text_in(output)
        failed = bool(_NOT_RUN.match(text[:100]))
        tokens = 0 if failed and is_own_text(text) else content_tokens(output)
        self.steps[place] = call._replace(result_tokens=tokens, failed=failed)


def _usage(usage: Row) -> Usage:
    cache_read = count_at(usage, "cached_input_tokens")
    cache_write = count_at(usage, "cache_write_input_tokens")
    uncached = max(0, count_at(usage, "input_tokens") - cache_read - cache_write)
    return Usage(uncached, cache_write, cache_read, count_at(usage, "output_tokens"))


def _other_than_instructions(message: Row) -> list[Row]:
    blocks = []
    for block in blocks_in(message.get("content")):
        text = text_at(block, "text")
        if not text.startswith(_INSTRUCTION_STARTS) and not is_own_text(text):
            blocks.append(block)
    return blocks


def _host_blocks(message: Row) -> list[Row]:
    """What Codex adds in the user's name is in tags. The user's own words are taken from their event."""
    blocks = _other_than_instructions(message)
    if message.get("role") != "user":
        return blocks
    return [block for block in blocks if text_at(block, "text").startswith("<")]


def _kept_tokens(compaction: Row) -> int:
    """Return the size of the summary, and of the messages that were kept with it."""
    kept = blocks_in(compaction.get("replacement_history"))
    tokens = sum(content_tokens(_other_than_instructions(message)) for message in kept)
    return tokens or content_tokens(compaction.get("message"))
