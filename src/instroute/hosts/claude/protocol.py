"""Claude Code's payloads and replies."""

from __future__ import annotations

import os

from instroute.events import BATCH_END, TURN_END, SizeCap, Tool
from instroute.hosts import (
    Host,
    Trigger,
    attached_to,
    context_and_decision,
    load_host,
    nested_reply,
    number_after,
    project_in,
)
from instroute.project.root import stored_path
from instroute.storage.json_values import blocks_in, object_at, read_object, text_at, write_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Event, Reply
    from instroute.hosts import Payload

_TOOL_KINDS = {
    "Read": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "write",
    "Bash": "shell",
    "PowerShell": "shell",
    "Monitor": "shell",
    "Agent": "agent",
    "Task": "agent",
}


class ClaudeCode(Host):
    name = "claude"
    cap = SizeCap(10_000, "utf-16")  # past it, the model gets only a preview and a file's path
    tool_kinds = _TOOL_KINDS
    native_variables = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_DISABLE_CLAUDE_MDS")
    triggers = (
        Trigger(event="UserPromptSubmit", kind="prompt"),
        Trigger(event="SessionStart", kind="start"),
        Trigger(event="SubagentStart", kind="start"),
        Trigger(event="PreToolUse", kind="before_tool"),
        Trigger(event="PostToolUse", kind="after_tool"),
        Trigger(event="PostToolUseFailure", kind="tool_failed"),
        Trigger(event="PostToolBatch", kind=BATCH_END),
        Trigger(event="Stop", kind=TURN_END),
        Trigger(event="PostCompact", kind="compacted"),
        Trigger(event="SessionEnd", kind="end"),
    )
    drops_blocked_replies = True
    look_back_bytes = 64 << 10  # once a hook blocks, it records that without waiting for the others

    def actual_host(self, stdin: str) -> Host:
        # Copilot runs these hooks too. A Claude Code that it started inherits the variable, but sends no timestamp.
        if "COPILOT_CLI" in os.environ and "timestamp" in read_object(stdin):
            return load_host("copilot")
        return self

    def parse(self, stdin: str) -> Event | None:
        event = super().parse(stdin)
        if event is None:
            return None
        event.project = project_in("CLAUDE_PROJECT_DIR", event)
        event.takes_text = event.kind in ("start", "prompt", "before_tool")
        event.attached = attached_to(event)
        event.running = list(map(_background_task, blocks_in(event.payload.get("background_tasks"))))
        event.turn_id = text_at(event.payload, "prompt_id")
        event.summary = text_at(event.payload, "compact_summary")
        if event.agent_id:
            event.task_id = _task_id(event.transcript, event.agent_id)
        if event.tool and event.tool.command.startswith(("cat ", "head ", "tail ", "sed -n ", "nl ", "echo ")):
            from instroute.hosts.claude.viewers import viewed_files

            # The variable is like "claude-code_2-1-358_harness".
            version = os.environ.get("AI_AGENT", "").removeprefix("claude-code_").removesuffix("_harness")
            event.tool.viewed = viewed_files(event.tool, event.cwd, version.replace("-", "."))
        return event

    def read_tool(self, payload: Payload, cwd: str) -> Tool:
        tool = super().read_tool(payload, cwd)
        if tool.kind == "agent":
            tool.task = text_at(tool.input, "prompt")
            tool.forks = tool.input.get("subagent_type") == "fork"
        elif tool.kind == "read":
            _describe_read(tool, payload)
        elif tool.kind == "shell":
            tool.changed = [stored_path(path, cwd) for path in _changed_by_shell(payload)]
        return tool

    def read_outcome(self, tool: Tool, payload: Payload) -> None:
        tool.in_background = "backgroundTaskId" in object_at(payload, "tool_response") or tool.name == "Monitor"
        if not payload.get("is_interrupt"):
            tool.exit_code = number_after("Exit code ", text_at(payload, "error").partition("\n")[0])

    def output_in(self, payload: Payload) -> str:
        response = object_at(payload, "tool_response")
        if "persistedOutputPath" in response:  # the model gets only a preview
            return ""
        return (
            text_at(response, "stdout") or text_at(object_at(response, "file"), "content") or super().output_in(payload)
        )

    def runs_powershell(self, tool_name: str, cwd: str) -> bool:
        return tool_name == "PowerShell"  # on Windows, its Bash is Git Bash

    def render(self, event: Event, reply: Reply) -> str:
        fields = context_and_decision(reply)
        tool = event.tool
        if tool and reply.task:  # with no permission decision, so the call is checked as usual
            fields["updatedInput"] = tool.input | {"prompt": reply.task}
        if tool and reply.result and tool.kind == "read" and tool.paths:
            fields["updatedToolOutput"] = _read_result(tool.paths[0], reply.result)
        return write_object(nested_reply(event, reply, fields))

    def has_dropped_reply(self, event: Event, gained: bytes) -> bool:
        _, block, later = gained.rpartition(b'"preventContinuation":true')
        return bool(block) and not any(map(_is_reply_to_prompt, later.splitlines()))

    def reports_batch_end(self, event: Event) -> bool:
        from instroute.hosts.claude.batches import is_registered

        return is_registered(event.project)

    def batch_results(self, event: Event) -> dict[str, str]:
        calls = blocks_in(event.payload.get("tool_calls"))
        return {text_at(call, "tool_use_id"): text_at(call, "tool_response") for call in calls}

    def loads_own_files(self, event: Event) -> bool:
        return not event.agent_id or event.payload.get("agent_type") not in ("Explore", "Plan")

    def added_texts(self, event: Event) -> list[str]:
        from instroute.hosts.claude.transcripts import added_instructions, transcript_of

        return added_instructions(transcript_of(event))

    def is_fork(self, event: Event) -> bool:
        return event.source == "subagent" and event.payload.get("agent_type") == "fork"

    def unannounced_task(self, event: Event) -> str:
        if event.payload.get("agent_type") != "workflow-subagent":
            return ""
        from instroute.hosts.claude.transcripts import task_of

        return task_of(event.transcript, event.agent_id)


def _background_task(task: Payload) -> Tool:
    if task.get("status") == "running" and not task.get("command"):
        return Tool("agent")
    return Tool("shell", command=text_at(task, "command"))


def _is_reply_to_prompt(row: bytes) -> bool:
    return b'"hookEvent":"UserPromptSubmit"' in row and b"<instroute>" in row


def _task_id(transcript: str, agent_id: str) -> str:
    """Return the id of the call that started a subagent. No payload has it, but a file beside the transcript does."""
    path = f"{transcript.removesuffix('.jsonl')}/subagents/agent-{agent_id}.meta.json"
    try:
        with open(path, encoding="utf-8") as file:
            return text_at(read_object(file.read()), "toolUseId")
    except (OSError, ValueError):
        return ""


def _changed_by_shell(payload: Payload) -> list[str]:
    """Return the files in `bashEditDiff`, which only some permission modes report."""
    diff = object_at(object_at(payload, "tool_response"), "bashEditDiff")
    lists = [diff.get(key) for key in ("changedFiles", "createdFiles", "deletedFiles")]
    return [path for paths in lists if isinstance(paths, list) for path in paths if isinstance(path, str)]


def _describe_read(tool: Tool, payload: Payload) -> None:
    response = object_at(payload, "tool_response")
    file = object_at(response, "file")
    has_limit = any(tool.input.get(key) not in (None, False) for key in ("limit", "allow_large"))
    tool.ranged = has_limit or tool.input.get("offset") is not None
    tool.withheld = response.get("type") == "file_unchanged"
    tool.truncated = bool(file.get("truncatedByTokenCap")) or "exceeds maximum" in text_at(payload, "error")
    tool.lines = _line_range(file)
    if response.get("type") == "text":
        tool.content = text_at(file, "content")


def _line_range(file: Payload) -> tuple[int, int, int] | None:
    if not all(isinstance(file.get(key), int) for key in ("startLine", "numLines", "totalLines")):
        return None
    first = max(file["startLine"], 1)
    return first, first + file["numLines"] - 1, file["totalLines"]


def _read_result(path: str, text: str) -> Payload:
    lines = text.count("\n") + 1
    file = {"filePath": path, "startLine": 1, "numLines": lines, "totalLines": lines, "content": text}
    return {"type": "text", "file": file}


HOST = ClaudeCode()
