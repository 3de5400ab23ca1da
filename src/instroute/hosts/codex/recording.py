"""Finding Codex's transcripts, which it calls rollouts, and reading each as a recording.

A "response_item" row is part of the model's context. An "event_msg" row is what the user's screen was told.
"""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from instroute.events import Tool
from instroute.hosts.codex.protocol import HOST
from instroute.hosts.config_files import as_list
from instroute.hosts.recordings import Call, Compaction, HostText, Interruption, Prompt, Recording, Request, Usage
from instroute.hosts.transcripts import (
    Recorder,
    Row,
    TranscriptFile,
    content_tokens,
    count_at,
    is_in_project,
    is_own_text,
    opening_rows,
    project_folders,
    text_in,
    time_of,
    value_tokens,
)
from instroute.storage.json_values import blocks_in, object_at, read_object, text_at
from instroute.storage.records import digest

_FOLDERS = ("sessions", "archived_sessions")
_CALL_TYPES = ("function_call", "custom_tool_call", "local_shell_call")
_RESULT_TYPES = ("function_call_output", "custom_tool_call_output")
_INSTRUCTION_STARTS = ("# AGENTS.md instructions", "<user_instructions>")
_SCRIPT_TOOL = "exec"  # of code mode, in which the model writes a script that calls the other tools
# A command that ran has not failed, whatever its exit code: the hook cannot tell the difference.
_NOT_RUN = re.compile(r"[\w ]*(blocked by PreToolUse hook|rejected|aborted|verification failed)")
_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
_PATCH_START = "*** Begin Patch"
_PATCH_END = "*** End Patch"
_PATCH_VERBS = {"add": "Add", "delete": "Delete"}


def find_transcripts(user_folder: Path, root: Path) -> list[Path]:
    folders = project_folders(root)
    found = []
    for name in _FOLDERS:
        for path in (user_folder / name).rglob("rollout-*"):
            if not path.name.endswith((".jsonl", ".jsonl.zst")):
                continue
            session = _session_in(next(opening_rows(path), {}))
            if is_in_project(text_at(session, "cwd"), folders):
                found.append(path)
    return found


def _session_in(first_row: Row) -> Row:
    """Return what a transcript says of itself, or nothing for one that is not a main agent's."""
    session = object_at(first_row, "payload")
    is_subagent = "subagent" in object_at(session, "source") or session.get("thread_source") == "subagent"
    if first_row.get("type") != "session_meta" or is_subagent:
        return {}
    return session


def read_transcript(path: Path, with_texts: bool) -> Recording | None:
    file = TranscriptFile(path)
    rows = file.rows()
    first_row = next(rows, {})
    session = _session_in(first_row)
    if not session:
        return None
    cwd = text_at(session, "cwd")
    reader = _Reader(cwd, with_texts)
    for row in rows:
        reader.add(row)
    if not reader.has_conversation:
        return None
    name = text_at(session, "id") or path.stem
    return Recording(name, HOST.name, cwd, time_of(first_row), reader.steps, file.is_partial)


class _HookCall(NamedTuple):
    """A tool call of the transcript, under the name and with the input that Codex's hooks get."""

    name: str
    arguments: Row
    cwd: str


class _Reader(Recorder):
    def __init__(self, cwd: str, with_texts: bool) -> None:
        super().__init__(HOST, with_texts)
        self._cwd = cwd
        self._time = 0.0
        self._turn_id = ""
        self._turn_start: int | None = None  # the place in `steps` where a turn that still runs began
        self._is_replying = False  # if so, the model's next item belongs to the latest request
        self._total_usage: Row = {}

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
            seen = _direct_call(item, self._cwd)
            self.open_call(self._tool(text_at(item, "call_id"), seen), seen.cwd, size)
        elif kind == "reasoning" or item.get("role") == "assistant":
            self._add_to_reply(content_tokens(item.get("content")) + content_tokens(item.get("summary")))
        elif kind in _RESULT_TYPES:
            self._is_replying = False
            self._add_result(item)
        elif kind == "message":
            self._is_replying = False
            if tokens := content_tokens(_host_blocks(item)):
                self.steps.append(HostText(tokens))

    def _tool(self, call_id: str, seen: _HookCall) -> Tool:
        """A file that a patch adds is new, unless the patch may be rewriting it."""
        return self.recorded_tool(call_id, *seen, is_new="*** Delete File: " not in text_at(seen.arguments, "command"))

    def _add_event(self, event: Row) -> None:
        kind = event.get("type")
        if kind == "token_count":
            self._add_usage(object_at(event, "info"))
        elif kind in ("task_started", "turn_started"):
            self._turn_start = len(self.steps)
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            self._turn_start = None
            if kind == "turn_aborted" or event.get("error"):
                self.steps.append(Interruption())
        elif kind == "user_message":
            self._add_prompt(event.get("message"))
        elif kind == "item_completed":
            self._add_completed(object_at(event, "item"))

    def _add_completed(self, item: Row) -> None:
        if item.get("type") == "UserMessage":
            self._add_prompt(item.get("content"))
        elif text_at(item, "id").startswith(f"{_SCRIPT_TOOL}-"):
            self._add_nested_call(item)

    def _add_prompt(self, content: object) -> None:
        in_mid_turn = self._turn_start is not None and self.request_index >= self._turn_start
        self.steps.append(Prompt(text_in(content), content_tokens(content), in_mid_turn))

    def _add_to_reply(self, tokens: int) -> None:
        if not self._is_replying:
            self._start_reply()
        self.update_request(reply_tokens=self.request.reply_tokens + tokens)

    def _start_reply(self) -> None:
        self._is_replying = True
        self.start_request(Request(time=self._time))

    def _add_usage(self, info: Row) -> None:
        """Add a token count, unless it is a repeat. Older clients wrote it before the reply, newer ones after."""
        total = object_at(info, "total_token_usage")
        usage = _usage(object_at(info, "last_token_usage"))
        if total == self._total_usage or not usage.input:
            return
        self._total_usage = total
        if self.request_index < 0 or self.request.usage.input:
            self._start_reply()
        else:
            self._is_replying = False
        self.update_request(usage=usage, id=digest(self._turn_id, _usage(total)))

    def _add_nested_call(self, item: Row) -> None:
        """Add a call that a script made. Hooks never see the script, so its first call takes its place and sizes."""
        seen = _nested_call(item, self._cwd)
        if seen is None:
            return
        call = Call(self._tool(item["id"], seen), seen.cwd, failed=item.get("status") == "declined")
        for call_id, (place, script) in self.open_calls.items():
            if script.tool.name == _SCRIPT_TOOL:
                call = call._replace(input_tokens=script.input_tokens)
                self.steps[place] = call
                self.open_calls[call_id] = (place, call)
                return
        self.steps.append(call)

    def _add_result(self, item: Row) -> None:
        call_id = text_at(item, "call_id")
        output = item.get("output")
        if call_id in self.open_calls:
            self.close_call(call_id, output, failed=bool(_NOT_RUN.match(text_in(output)[:100])))
        else:
            self.steps.append(HostText(content_tokens(output)))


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
    """Return the blocks that Codex added. In a user's message, they are those that start with a tag."""
    blocks = _other_than_instructions(message)
    if message.get("role") != "user":
        return blocks
    return [block for block in blocks if text_at(block, "text").startswith("<")]


def _kept_tokens(compaction: Row) -> int:
    """Return the size of the summary, and of the messages that were kept with it."""
    kept = blocks_in(compaction.get("replacement_history"))
    tokens = sum(content_tokens(_other_than_instructions(message)) for message in kept)
    return tokens or content_tokens(compaction.get("message"))


def _direct_call(item: Row, cwd: str) -> _HookCall:
    """Return the call that the model made with the response item `item`."""
    name = text_at(item, "name")
    arguments = _arguments(item)
    if name in _SHELL_TOOLS or item.get("type") == "local_shell_call":
        folder = text_at(arguments, "workdir") or text_at(arguments, "working_directory")
        command = arguments.get("cmd") or arguments.get("command")
        return _shell_call(_command_line(command), os.path.normpath(os.path.join(cwd, folder)))
    if name == "apply_patch":
        return _HookCall(name, {"command": text_at(item, "input") or text_at(arguments, "input")}, cwd)
    namespace = text_at(item, "namespace")
    if namespace.startswith("mcp__"):
        name = f"{namespace.removesuffix('__')}__{name.removeprefix('__')}"
    return _HookCall(name, arguments, cwd)


def _nested_call(item: Row, cwd: str) -> _HookCall | None:
    """Return the call that a script made in code mode, from the record of its completion."""
    kind = item.get("type")
    if kind == "CommandExecution":
        folder = unquote(text_at(item, "cwd").removeprefix("file://"))
        return _shell_call(_command_line(item.get("command")), folder or cwd)
    if kind == "FileChange":
        return _HookCall("apply_patch", {"command": _patch_of(object_at(item, "changes"))}, cwd)
    if kind == "McpToolCall":
        return _HookCall(f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}", object_at(item, "arguments"), cwd)
    return None


def _arguments(item: Row) -> Row:
    try:
        return read_object(text_at(item, "arguments"))
    except ValueError:
        return object_at(item, "action") or object_at(item, "arguments")


def _command_line(command: object) -> str:
    if isinstance(command, str):
        return command
    words = [word for word in as_list(command) if isinstance(word, str)]
    if words[:1] == ["apply_patch"]:
        return " ".join(words)
    if words[-2:-1] in (["-lc"], ["-c"], ["-Command"]):
        return words[-1]
    return shlex.join(words)


def _shell_call(line: str, cwd: str) -> _HookCall:
    """Return the call for a shell line. Codex treats a patch that is given to the shell as `apply_patch`."""
    if line.lstrip().startswith("apply_patch") and _PATCH_START in line:
        body = line.partition(_PATCH_START)[2].rpartition(_PATCH_END)[0]
        return _HookCall("apply_patch", {"command": f"{_PATCH_START}{body}{_PATCH_END}"}, cwd)
    return _HookCall("Bash", {"command": line}, cwd)


def _patch_of(changes: Row) -> str:
    """Return a patch that makes the same changes."""
    lines = [_PATCH_START]
    for path in changes:
        change = object_at(changes, path)
        lines.append(f"*** {_PATCH_VERBS.get(text_at(change, 'type'), 'Update')} File: {path}")
        if text_at(change, "move_path"):
            lines.append(f"*** Move to: {change['move_path']}")
        if change.get("type") != "delete":
            lines += [f"+{line}" for line in text_at(change, "content").splitlines()]
            lines += text_at(change, "unified_diff").splitlines()
    return "\n".join([*lines, _PATCH_END])
