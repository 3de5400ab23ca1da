"""Copilot CLI's payloads and replies. It runs its own hooks and also Claude Code's, with another payload for each."""

from __future__ import annotations

import os

from instroute.events import TURN_END, Event, Reply, SizeCap
from instroute.hosts import Host, Trigger, context_and_decision, continued_turn, number_after, project_in
from instroute.storage.json_values import object_at, read_object, text_at, write_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Tool
    from instroute.hosts import Payload

_KINDS_BY_CLAUDES_NAME = {
    "SessionStart": "start",
    "PreCompact": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "tool_failed",
    "Stop": TURN_END,
    "SessionEnd": "end",
}
# Its own payloads do not name their event. The first of these keys that is present tells it.
_EVENTS_BY_KEY = {
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "prompt": "UserPromptSubmit",
    "source": "SessionStart",
    "trigger": "PreCompact",
    "stopReason": "Stop",
    "reason": "SessionEnd",
}
_CLAUDES_KEYS = {
    "sessionId": "session_id",
    "agentId": "agent_id",
    "parentAgentId": "parent_agent_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
}
_TOOL_KINDS = {
    "view": "read",
    "Read": "read",
    "create": "write",
    "Write": "write",
    "edit": "edit",
    "Edit": "edit",
    "apply_patch": "edit",
    "str_replace_editor": "edit",
    "bash": "shell",
    "Bash": "shell",
    "powershell": "shell",
    "PowerShell": "shell",
    "task": "agent",
    "Agent": "agent",
}


class CopilotCli(Host):
    name = "copilot"
    cap = SizeCap(50_000, "utf-16")  # the most that was tried
    tool_kinds = _TOOL_KINDS
    native_variables = ("COPILOT_HOME",)
    triggers = (
        Trigger(event="userPromptSubmitted", kind="prompt"),
        Trigger(event="sessionStart", kind="start"),
        Trigger(event="preToolUse", kind="before_tool"),
        Trigger(event="postToolUse", kind="after_tool"),
        Trigger(event="postToolUseFailure", kind="tool_failed"),
        Trigger(event="agentStop", kind=TURN_END),
        Trigger(event="preCompact", kind="start"),
        Trigger(event="sessionEnd", kind="end"),
    )
    # If only Claude Code's hooks are registered, Copilot runs none at a compaction.
    compaction_marks = (b'"session.compaction_complete"',)
    drops_blocked_replies = True

    def parse(self, stdin: str) -> Event | None:
        payload = _in_claudes_form(read_object(stdin))
        event_name = text_at(payload, "hook_event_name")
        event = self.read_event(payload, _KINDS_BY_CLAUDES_NAME.get(event_name))
        if event is None:
            return None
        if event_name == "PreCompact":
            event.source = "compact"
        elif event.source == "new":
            event.source = "startup"
        if event.tool and (event.tool.name, event.tool.command) == ("str_replace_editor", "view"):
            event.tool = event.tool.replace(kind="read", command="")
        event.takes_text = event.kind in ("prompt", "before_tool")  # text from sessionStart would not survive a resume
        event.parent_session_id = text_at(payload, "parent_agent_id")
        event.project = project_in("COPILOT_PROJECT_DIR", event)
        home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        event.transcript = os.path.join(home, "session-state", event.session_id, "events.jsonl")
        return event

    def read_outcome(self, tool: Tool, payload: Payload) -> None:
        ending = self.output_in(payload).rstrip().rpartition("\n")[2]
        tool.in_background = ending.startswith(("<command started in background", "<command with shellId"))
        if ending.startswith("<shellId: "):
            tool.exit_code = number_after("with exit code ", ending.removesuffix(">").partition(" completed ")[2])

    def output_in(self, payload: Payload) -> str:
        return text_at(object_at(payload, "toolResult"), "textResultForLlm")

    def render(self, event: Event, reply: Reply) -> str:
        if event.kind == TURN_END:
            return write_object(continued_turn(reply))
        return write_object(context_and_decision(reply))

    def identify(self, event: Event, stdin: str) -> str:
        # Both payloads of one event must agree, since a second answer to a prompt would replace the first.
        arguments = event.tool.input if event.tool else None
        seconds = _seconds_of(event.payload.get("timestamp"))
        return repr((event.kind, seconds, event.source, event.prompt, arguments))

    def is_lost_on_resume(self, event: Event) -> bool:
        return event.tool is not None

    def has_dropped_reply(self, event: Event, gained: bytes) -> bool:
        messages = [row for row in gained.splitlines() if b'"type":"user.message"' in row]
        if not messages:
            return event.kind == "prompt"  # a tool call shows that only the transcript is late
        return not any(b"<instroute>" in row for row in messages)

    def is_proof_of_reply(self, event: Event) -> bool:
        return False  # of several hooks that add text to a prompt, only the last one's arrives


def _in_claudes_form(payload: Payload) -> Payload:
    event_names = [name for key, name in _EVENTS_BY_KEY.items() if key in payload]
    translated: Payload = {"hook_event_name": next(iter(event_names), "")}
    for key, value in payload.items():
        translated[_CLAUDES_KEYS.get(key, key)] = value
    arguments = text_at(translated, "tool_input")
    if arguments.startswith("{"):
        translated["tool_input"] = read_object(arguments)
    elif arguments:  # a patch
        translated["tool_input"] = {"command": arguments}
    return translated


def _seconds_of(timestamp: object) -> str:
    """One form of payload counts milliseconds, and the other has ISO 8601."""
    if isinstance(timestamp, int):
        seconds, milliseconds = divmod(timestamp, 1000)
        return f"{seconds % 60:02}.{milliseconds:03}"
    return str(timestamp)[17:23]


HOST = CopilotCli()
