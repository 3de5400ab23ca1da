"""The coding agents. Each is a folder here, with `protocol.py` for the hook and `setup.py` for everything else.

The defaults of `Host` are Claude Code's forms of payload and reply, which the others have adopted in part.
"""

from __future__ import annotations

import os

from instroute.events import BATCH_END, POWERSHELL, TURN_END, Event, Tool
from instroute.project.root import as_stored, stored_path
from instroute.storage.json_values import blocks_in, object_at, read_object, text_at, write_object
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from instroute.events import Reply, SizeCap

    Payload = dict[str, Any]

DEFAULT_HOST = "claude"  # for a user who names none, in a project that shows no sign of any
_MAX_SURE_OUTPUT = 30_000  # characters; a host may show the model less of a longer result than it shows the hook
_MAX_EXIT_DIGITS = 10
_EDITING_WORDS = ("edit", "write", "create", "replace", "insert", "append", "update", "delete")


class Trigger(Value):
    """An event that the hook is registered for."""

    event: str  # the host's name for it
    kind: str  # one of EVENT_KINDS, BATCH_END or TURN_END
    matcher: str | None = None  # the tools that it is for, as a regular expression


class Host:
    """What the hook needs to know of a host. Its `protocol.py` subclasses this, and names an instance HOST."""

    name: str  # of its folder, and the value of `--host`
    cap: SizeCap
    triggers: tuple[Trigger, ...]
    tool_kinds: Mapping[str, str]  # its tools' names, each with one of TOOL_KINDS
    native_variables: tuple[str, ...] = ()  # of the environment, which change what it loads by itself
    compaction_marks: tuple[bytes, ...] = ()  # what its transcript gains at a compaction, if no event tells of one
    drops_blocked_replies: bool = False  # the text for a prompt is lost if another hook blocks that prompt
    look_back_bytes: int = 0  # how much its transcript may gain about that block before the hook measures it

    @property
    def has_batch_end(self) -> bool:
        return BATCH_END in [trigger.kind for trigger in self.triggers]

    def parse(self, stdin: str) -> Event | None:
        """Return the event, or None for one that needs no answer. Raises ValueError on input that it cannot read."""
        payload = read_object(stdin)
        return self.read_event(payload, self.kind_of(text_at(payload, "hook_event_name")))

    def render(self, event: Event, reply: Reply) -> str:
        """Return what the hook prints."""
        return write_object(nested_reply(event, reply, context_and_decision(reply)))

    def actual_host(self, stdin: str) -> Host:
        """Return the host that sent `stdin`, which may be another that runs this one's hooks."""
        return self

    def identify(self, event: Event, stdin: str) -> str:
        """Return a text that is the same each time that this one event reaches the hook."""
        return stdin

    def switches_agent(self, event: Event) -> bool:
        """Return whether the events from this one on belong to another agent, although they will not say so."""
        return False

    def is_lost_on_resume(self, event: Event) -> bool:
        """Return whether text that is sent at `event` will be missing once the conversation is resumed."""
        return False

    def has_dropped_reply(self, event: Event, gained: bytes) -> bool:
        """Return whether the text for the last prompt was lost, from what the transcript has gained since."""
        return False

    def is_proof_of_reply(self, event: Event) -> bool:
        """Return whether `event` shows that the prompt which began its turn reached the model with our text."""
        return event.tool is not None

    def reports_batch_end(self, event: Event) -> bool:
        """Return whether the hook is registered for an event of the kind BATCH_END."""
        return False

    def batch_results(self, event: Event) -> dict[str, str]:
        """Return what the model gets from each call of the batch that `event` ends, by the call's id."""
        return {}

    def loads_own_files(self, event: Event) -> bool:
        """Return whether the agent that `event` belongs to was given the host's own instruction files."""
        return True

    def added_texts(self, event: Event) -> list[str]:
        """Return the rules and nested files that its transcript shows it to have added to the agent's context."""
        return []

    def is_fork(self, event: Event) -> bool:
        """Return whether `event` starts a subagent that has a copy of its parent's context."""
        return False

    def unannounced_task(self, event: Event) -> str:
        """Return the task of a subagent that no tool call started, or "" if there is none to be found."""
        return ""

    def runs_powershell(self, tool_name: str, cwd: str) -> bool:
        """Return whether a shell call is PowerShell. By default, any call in a Windows folder is."""
        return tool_name.lower() == POWERSHELL or cwd[1:2] == ":" or cwd.startswith("\\\\")

    def kinds_from(self, trigger: Trigger) -> tuple[str, ...]:
        """Return the kinds of event that `trigger` brings."""
        return (trigger.kind,)

    def kind_of(self, event_name: str) -> str | None:
        for trigger in self.triggers:
            if trigger.event == event_name:
                return trigger.kind
        return None

    def read_event(self, payload: Payload, kind: str | None) -> Event | None:
        if kind is None:
            return None
        if kind == "prompt" and not isinstance(payload.get("prompt"), str):
            return None
        if kind == TURN_END and payload.get("agent_id"):  # a subagent's duties pass to the main agent
            return None
        cwd = as_stored(text_at(payload, "cwd") or os.getcwd())
        event = Event(
            kind,
            prompt=text_at(payload, "prompt"),
            cwd=cwd,
            host=self.name,
            session_id=text_at(payload, "session_id"),
            agent_id=text_at(payload, "agent_id"),
            transcript=text_at(payload, "transcript_path"),
            takes_text=kind != TURN_END,
            payload=payload,
        )
        event.is_live = True
        event.was_held = bool(payload.get("stop_hook_active"))
        if kind == "start":
            event.source = _start_source(payload)
        elif "tool" in kind:
            event.tool = self.read_tool(payload, cwd)
            event.takes_late_text = True
            if event.tool.kind == "shell" and kind != "before_tool":
                self.read_outcome(event.tool, payload)
        return event

    def read_tool(self, payload: Payload, cwd: str) -> Tool:
        name = text_at(payload, "tool_name")
        arguments = object_at(payload, "tool_input")
        tool = Tool(self.tool_kinds.get(name, "other"), id=text_at(payload, "tool_use_id"), name=name, input=arguments)
        _add_path(tool, cwd)
        output = self.output_in(payload)
        if len(output) <= _MAX_SURE_OUTPUT:
            tool.output = output
        if tool.kind in ("shell", "edit"):
            tool.command = text_at(arguments, "command")
        elif tool.kind == "write":
            tool.content = text_at(arguments, "content") or text_at(arguments, "file_text")
        if tool.kind == "shell" and self.runs_powershell(name, cwd):
            tool.shell = POWERSHELL
        if tool.kind in ("edit", "write"):
            from instroute.hosts.edits import edits_in

            tool.edits = edits_in(tool, cwd)
        return tool

    def read_outcome(self, tool: Tool, payload: Payload) -> None:
        """Set `exit_code` and `in_background` of a shell call that has returned, if the payload leaves no doubt."""

    def output_in(self, payload: Payload) -> str:
        """Return the text that the model gets from a finished call."""
        return "\n".join(text_at(block, "text") for block in blocks_in(payload.get("tool_response")))


def _add_path(tool: Tool, cwd: str) -> None:
    path = _path_in(tool)
    if not path:
        return
    tool.paths = [stored_path(path, cwd)]
    if tool.kind == "other" and os.path.isabs(path) and _name_has(tool, _EDITING_WORDS):
        tool.kind = "edit"  # a relative path may be in another repository, as for a forge's tools


def _path_in(tool: Tool) -> str:
    """Return the file that a call is about. A search tool's `path` is only where it looks."""
    path = text_at(tool.input, "file_path") or text_at(tool.input, "notebook_path")
    if path or (tool.kind == "other" and not _name_has(tool, ("read", *_EDITING_WORDS))):
        return path
    return text_at(tool.input, "path") or text_at(tool.input, "relative_path")


def _name_has(tool: Tool, words: tuple[str, ...]) -> bool:
    """Return whether one of `words` is in the name of a tool, such as `mcp__files__edit_file`."""
    return not set(words).isdisjoint(tool.name.lower().replace("-", "_").split("_"))


def number_after(lead: str, line: str) -> int | None:
    """Return the number in a line such as "Exit code 3", or None if the line is not `lead` and a number."""
    number = line.removeprefix(lead)
    if line.startswith(lead) and number.isdecimal() and len(number) <= _MAX_EXIT_DIGITS:
        return int(number)
    return None


def attached_to(event: Event) -> list[str]:
    """Return the Markdown files that a prompt names with "@"."""
    if "@" not in event.prompt:
        return []
    named = [word[1:] for word in event.prompt.split() if word.startswith("@") and word.endswith(".md")]
    return [stored_path(path, event.cwd) for path in named if "\0" not in path]


def project_in(variable: str, event: Event) -> str:
    """Return the folder in which the host was launched, which it names in a variable of the environment."""
    project = os.environ.get(variable)
    return as_stored(project) if project else event.cwd


def host_names() -> list[str]:
    names = []
    for folder in __path__:
        names += [name for name in os.listdir(folder) if _is_host(name)]
    return sorted(names)


def load_host(name: str) -> Host:
    """Return the host called `name`. Raises ValueError if there is none."""
    if not _is_host(name):
        raise ValueError(f'"{name}" is not a host. The hosts are: {", ".join(host_names())}.')
    host: Host = __import__(f"{__name__}.{name}.protocol", fromlist=["HOST"]).HOST
    return host


def _is_host(name: str) -> bool:
    protocols = [os.path.join(folder, name, "protocol.py") for folder in __path__]
    return name.isidentifier() and any(map(os.path.isfile, protocols))


def _start_source(payload: Payload) -> str:
    source = text_at(payload, "source")
    if not source and text_at(payload, "agent_id"):
        return "subagent"
    return source


def context_and_decision(reply: Reply) -> Payload:
    fields = {}
    if reply.context:
        fields["additionalContext"] = reply.context
    if reply.decline:
        fields["permissionDecision"] = "deny"
        fields["permissionDecisionReason"] = reply.decline
    return fields


def continued_turn(reply: Reply) -> Payload:
    """Hold the end of a turn. The model gets the reason as a message from the user."""
    return {"decision": "block", "reason": reply.context} if reply.context else {}


def nested_reply(event: Event, reply: Reply, fields: Payload) -> Payload:
    """Return the JSON object of a reply, with `fields` under "hookSpecificOutput"."""
    if fields:
        fields = fields | {"hookEventName": event.payload["hook_event_name"]}
    return {"hookSpecificOutput": fields, "systemMessage": reply.notice}
