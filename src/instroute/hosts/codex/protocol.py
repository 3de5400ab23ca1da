"""Codex's payloads. It reads files through its shell, and edits them with patches.

Codex fails a hook whose reply has a key that it does not know.
"""

from __future__ import annotations

import os

from instroute.events import TURN_END, Event, Reply, SizeCap
from instroute.hosts import Host, Trigger, continued_turn
from instroute.project.root import as_stored, folders_upwards
from instroute.storage.json_values import write_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Tool
    from instroute.hosts import Payload

_FROM_SCRIPT = "exec-"  # starts the id of a call that a script of the model's makes
_TOOL_KINDS = {"Bash": "shell", "apply_patch": "edit", "spawn_agent": "agent"}


class Codex(Host):
    name = "codex"
    cap = SizeCap(10_000)  # 2,500 tokens of four bytes; past it, the middle is cut
    tool_kinds = _TOOL_KINDS
    native_variables = ("CODEX_HOME",)
    triggers = (
        Trigger(event="UserPromptSubmit", kind="prompt"),
        Trigger(event="SessionStart", kind="start"),
        Trigger(event="SubagentStart", kind="start"),
        Trigger(event="PreToolUse", kind="before_tool"),
        Trigger(event="PostToolUse", kind="after_tool"),  # after a failed command too, and it does not say which
        Trigger(event="Stop", kind=TURN_END),
        Trigger(event="PostCompact", kind="compacted"),
        Trigger(event="SessionEnd", kind="end"),
    )

    def parse(self, stdin: str) -> Event | None:
        event = super().parse(stdin)
        if event and event.tool:
            if event.tool.command.lstrip().startswith("apply_patch"):
                return None  # Codex reports it again, as a call of apply_patch
            event.takes_text = event.kind == "before_tool"
            event.project = _launch_folder(event.cwd)
        return event

    def read_tool(self, payload: Payload, cwd: str) -> Tool:
        tool = super().read_tool(payload, cwd)
        if tool.id.startswith(_FROM_SCRIPT):
            return tool.replace(in_script=True, output="")
        return tool

    def render(self, event: Event, reply: Reply) -> str:
        if event.kind == TURN_END:
            return write_object(continued_turn(reply) | {"systemMessage": reply.notice})
        return super().render(event, reply)


def _launch_folder(cwd: str) -> str:
    """Return the folder in which Codex runs its hooks. A call's `cwd` is its own `workdir`, which may be anywhere."""
    here = os.getcwd()
    spellings = (folder for folder in folders_upwards(cwd) if os.path.realpath(folder) == here)
    return next(spellings, as_stored(here))  # through the same symlinks as `cwd`, if it can be


HOST = Codex()
