"""Gemini CLI's payloads and replies."""

from __future__ import annotations

from instroute.events import TURN_END, Event, Reply, SizeCap
from instroute.hosts import Host, Trigger, attached_to, nested_reply, number_after, project_in
from instroute.project.root import stored_path
from instroute.storage.json_values import object_at, text_at, write_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Tool
    from instroute.hosts import Payload

_MAX_RESULT_BYTES = 44_000  # a tool's result and the text after it are cut at 64 KiB together
_TOOL_KINDS = {
    "read_file": "read",
    "write_file": "write",
    "replace": "edit",
    "run_shell_command": "shell",
    "invoke_agent": "agent",
}
# What follows one of these lines is the text of the files that the prompt names with "@".
_EXPANSION_STARTS = ("\n--- Content from referenced files ---", "\n--- Content from referenced context ---")
_EXPANSION_END = "\n--- End of content ---"


class GeminiCli(Host):
    name = "gemini"
    cap = SizeCap(20_000)
    tool_kinds = _TOOL_KINDS
    native_variables = ("GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_TRUSTED_FOLDERS_PATH")
    # Not PreCompress, which fires before every request, whether or not anything is compressed.
    triggers = (
        Trigger(event="BeforeAgent", kind="prompt"),
        Trigger(event="SessionStart", kind="start"),
        Trigger(event="BeforeTool", kind="before_tool"),
        Trigger(event="AfterTool", kind="after_tool"),
        Trigger(event="AfterAgent", kind=TURN_END),
        Trigger(event="SessionEnd", kind="end"),
    )
    compaction_marks = (b"<state_snapshot>", b"Got it. Thanks for the additional context!", b"<tool_output_masked>")
    drops_blocked_replies = True

    def parse(self, stdin: str) -> Event | None:
        event = super().parse(stdin)
        if event is None:
            return None
        event.project = project_in("GEMINI_PROJECT_DIR", event)
        if any(start in event.prompt for start in _EXPANSION_STARTS):
            event.prompt = _without_expanded_files(event.prompt)
            event.attached = attached_to(event)
        response = object_at(event.payload, "tool_response")
        if response.get("error"):
            event.kind = "tool_failed"
        # BeforeTool takes no text, and the error of a failed call replaces it.
        # Text from SessionStart would cost the user their first message on resume.
        result = self.output_in(event.payload)
        event.takes_late_text = False
        event.takes_text = event.kind in ("prompt", "after_tool") and self.cap.measure(result) <= _MAX_RESULT_BYTES
        if event.tool and event.tool.kind == "shell":
            event.cwd = stored_path(text_at(event.tool.input, "dir_path"), event.cwd)
        return event

    def read_outcome(self, tool: Tool, payload: Payload) -> None:
        result = self.output_in(payload)
        tool.in_background = bool(tool.input.get("is_background")) or result.startswith("Command moved to background")
        # The status is the line before the last, after all of the command's own output.
        lines = result.removesuffix("\n</untrusted_context>").rsplit("\n", 2)
        if len(lines) > 1 and lines[-1].startswith("Process Group PGID: "):
            tool.exit_code = number_after("Exit Code: ", lines[-2])

    def output_in(self, payload: Payload) -> str:
        return text_at(object_at(payload, "tool_response"), "llmContent")

    def render(self, event: Event, reply: Reply) -> str:
        if event.kind == TURN_END:
            reply = Reply(decline=reply.context, notice=reply.notice)
        fields = {}
        if reply.context:
            fields["additionalContext"] = reply.context
        output = nested_reply(event, reply, fields)
        if reply.decline:
            output |= {"decision": "deny", "reason": reply.decline}
        return write_object(output)

    def switches_agent(self, event: Event) -> bool:
        # A subagent's calls look like its parent's, so what either was sent must not count for the other.
        return event.tool is not None and event.tool.kind == "agent"

    def is_lost_on_resume(self, event: Event) -> bool:
        return event.prompt.lstrip().startswith(("/", "?", "<hook_context>"))

    def has_dropped_reply(self, event: Event, gained: bytes) -> bool:
        messages = [row for row in gained.splitlines() if not row.startswith(b'{"$')]  # those amend earlier rows
        return not any(b"&lt;instroute&gt;" in row for row in messages)

    def kinds_from(self, trigger: Trigger) -> tuple[str, ...]:
        if trigger.kind == "after_tool":
            return ("after_tool", "tool_failed")
        return super().kinds_from(trigger)


def _without_expanded_files(prompt: str) -> str:
    """Cut from the first start marker to the last end marker, since a file may contain the markers too."""
    for start in _EXPANSION_STARTS:
        before, _, expansion = prompt.partition(start)
        _, end, after = expansion.rpartition(_EXPANSION_END)
        prompt = before + after if end else before
    return prompt


HOST = GeminiCli()
