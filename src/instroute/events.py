"""What hosts tell instroute and what it answers, in the same form for every host."""

from __future__ import annotations

import os

from instroute.values import EMPTY, Record, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence, Set
    from typing import Any

    from instroute.errors import Fault

OFF_VALUES = ("off", "0", "false")  # of the variable INSTROUTE, which then silences every event
SILENT_KINDS = ("compacted", "end")  # for plugins only: nothing is routed or printed
EVENT_KINDS = ("start", "prompt", "before_tool", "after_tool", "tool_failed", *SILENT_KINDS)
BATCH_END = "batch_end"  # the calls of one message are over; no plugin gets this kind
TURN_END = "turn_end"  # the main agent is about to stop; no plugin gets this kind
TOOL_KINDS = ("read", "write", "edit", "shell", "agent", "other")
POWERSHELL = "powershell"


class Edit(Value):
    """One change to a file, in the same form for every host's edit tools and patches."""

    path: str  # absolute
    added: str  # the new text; of a patch, the added lines
    removed: str | None = None  # the text that it replaces; None if that is the whole file

    def within(self, text: str) -> Edit:
        """Return the edit in whole lines, given the file's text before it."""
        if self.removed is None:
            return self.replace(removed=text)
        if not self.removed or self.removed not in text:
            return self
        before, found, after = text.partition(self.removed)
        start = before.rpartition("\n")[2]
        end = "" if found.endswith("\n") else after.partition("\n")[0]
        return self.replace(added=start + self.added + end, removed=start + found + end)


class Tool(Record):
    """One call of a tool.

    kind: one of TOOL_KINDS; "write" replaces a whole file. `name` and `input` are the host's own.
    paths: the files that it touches, absolute.
    command: a shell line, or the text of a patch.
    shell: "powershell" if `command` is in that language, and "" for a POSIX shell's.
    task: what a subagent is asked to do.
    forks: that subagent starts with a copy of its parent's context.
    ranged: a read that said how much it wants, as with an offset or a limit.
    content: what a write would put in the file, or what a finished read of a text file gave.
    lines: of a finished read: the first and last line of `content`, and the number in the file.
    withheld: the host answered the read with a stub, because it believes that the model has the text.
    truncated: the host cut `content` short, or refused the read for its size.
    viewed: the files of a shell line that the host is expected to treat as a read, and so to add their rules for.
    edits: the text that an edit, a write or a patch adds to each file.
    output: the text that the model gets from a finished call, or "" where that is not certain.
    exit_code: of a finished shell line, where the host reports it.
    in_background: the shell line goes on after the call has returned.
    in_script: a script of the model's made the call, so the model may see neither its result nor its error.
    changed: the files that a finished shell line changed, absolute, where the host reports them.
    """

    def __init__(
        self,
        kind: str,
        *,
        paths: list[str] | None = None,
        command: str = "",
        shell: str = "",
        task: str = "",
        forks: bool = False,
        ranged: bool = False,
        content: str | None = None,
        lines: tuple[int, int, int] | None = None,
        withheld: bool = False,
        truncated: bool = False,
        viewed: list[str] | None = None,
        id: str = "",
        name: str = "",
        input: dict[str, Any] | None = None,
        edits: list[Edit] | None = None,
    ) -> None:
        self.kind = kind
        self.paths = paths or []
        self.command = command
        self.shell = shell
        self.task = task
        self.forks = forks
        self.ranged = ranged
        self.content = content
        self.lines = lines
        self.withheld = withheld
        self.truncated = truncated
        self.viewed = viewed or []
        self.id = id
        self.name = name
        self.input = input or {}
        self.edits = edits or []
        self.output = ""
        self.changed: list[str] = []
        self.exit_code: int | None = None
        self.in_background = False
        self.in_script = False


class Event(Record):
    """Something that happened in a conversation.

    kind: one of EVENT_KINDS; "start" comes when a context starts or a conversation is resumed.
    agent_id: set inside a subagent, which has a context of its own.
    parent_session_id: in a subagent, if the host gives it a `session_id` of its own.
    task_id: in a subagent, the id of the call that started it.
    turn_id: the same for all the events of one turn, where the host says.
    takes_text: whether instructions can be sent with this event. They cannot if the host would drop them, if they
        go with another event of the same call, or at a turn's end.
    payload: what the host sent.
    source: for "start": "startup", "resume", "fork", "clear", "compact" or "subagent".
        For "prompt": "task" where it is a subagent's task.
    project: where the agent was launched, which `cwd` may have left since.
    summary: for "compacted": what the host put in place of the conversation.
    """

    def __init__(
        self,
        kind: str,
        *,
        prompt: str = "",
        source: str = "",
        cwd: str = "",
        project: str = "",
        host: str = "",
        session_id: str = "",
        agent_id: str = "",
        parent_session_id: str = "",
        task_id: str = "",
        turn_id: str = "",
        takes_text: bool = True,
        transcript: str = "",
        summary: str = "",
        tool: Tool | None = None,
        payload: dict[str, Any] | None = None,
    ) -> None:
        self.kind = kind
        self.prompt = prompt
        self.source = source
        self.cwd = cwd
        self.project = project or cwd
        self.host = host
        self.session_id = session_id
        self.agent_id = agent_id
        self.parent_session_id = parent_session_id
        self.task_id = task_id
        self.turn_id = turn_id
        self.takes_text = takes_text
        self.transcript = transcript
        self.summary = summary
        self.tool = tool
        self.payload = payload or {}
        # A host's protocol may set these.
        self.takes_late_text = False  # text that does not go before a call can still go after it
        self.takes_pointers = True  # the model can open an instruction's file by its path
        self.is_live = False  # it is happening now, so the project's files can be asked what has changed
        self.is_recorded = False  # it is replayed, so today's files say nothing about what it changed
        self.was_held = False  # at a turn's end: a hook has held this one already
        self.running: list[Tool] = []  # at a turn's end: the subagents and shell lines that go on in the background
        self.attached: list[str] = []  # the files that the host adds to a prompt which names them with "@"
        # instroute fills these in from the conversation's earlier events.
        self.forked = False
        self.prompted_at = 0.0

    @property
    def is_users_prompt(self) -> bool:
        """Whether this is a prompt, and not a subagent's task."""
        return self.kind == "prompt" and not self.source

    @property
    def matches_acts(self) -> bool:
        """Whether `paths`, `commands` and `tools` are matched. A call can be held even where it takes no text."""
        return self.takes_text or self.kind == "before_tool"


class On(Record):
    """Events that a plugin wants. For any other, the hook does not load the plugin.

    `tool` narrows it to one of TOOL_KINDS, and `min_bytes` to calls that touch a file so large.
    """

    def __init__(self, event: str, tool: str | None = None, min_bytes: int = 0) -> None:
        if event not in EVENT_KINDS or tool not in (None, *TOOL_KINDS):
            raise ValueError(f"On({event!r}, {tool!r}): the events are {EVENT_KINDS}, and the tools {TOOL_KINDS}")
        self.event = event
        self.tool = tool
        self.min_bytes = int(min_bytes)

    def matches(self, event: Event, watched: Set[str] = frozenset()) -> bool:
        """Return whether `event` is wanted. A call that touches one of the `watched` paths passes `min_bytes`."""
        if event.kind != self.event:
            return False
        if event.tool is None:
            return True
        if self.tool not in (None, event.tool.kind):
            return False
        if not self.min_bytes or not watched.isdisjoint(event.tool.paths):
            return True
        files = filter(os.path.isfile, event.tool.paths)
        return any(os.path.getsize(path) >= self.min_bytes for path in files)


class AddContext(Record):
    """Text for the model. It follows the instructions, inside the same budget."""

    def __init__(self, text: str) -> None:
        self.text = "" + text  # anything but a string fails here, in the plugin's own call


class Decline(Record):
    """Holds a tool call, for a "before_tool" event. The model gets `reason` in place of the result."""

    def __init__(self, reason: str) -> None:
        self.reason = "" + reason


class PluginResults(Value):
    """What the plugins made of one event. The mappings are by plugin name."""

    additions: Mapping[str, str] = EMPTY
    declines: Sequence[str] = ()
    result: str = ""  # replaces the result of a read
    notices: Sequence[str] = ()
    states: Mapping[str, bytes] = EMPTY  # each `session.state`, marshalled
    saved: Mapping[str, int] = EMPTY
    watched: Mapping[str, Set[str]] = EMPTY
    faults: Sequence[Fault] = ()


class Reply(Value):
    """What the hook answers, for a host to put in its own form."""

    context: str = ""  # for the model; at the end of a turn it makes the turn go on
    notice: str = ""  # for the user
    decline: str = ""  # the reason for holding a tool call
    result: str = ""  # replaces the result of a read
    task: str = ""  # replaces the task of a subagent


class SizeCap:
    """The most text that a host passes on whole, in code units of "utf-8" or "utf-16"."""

    def __init__(self, limit: int, encoding: str = "utf-8") -> None:
        self.limit = limit
        self.encoding = encoding

    def measure(self, text: str) -> int:
        if text.isascii():
            return len(text)
        if self.encoding == "utf-16":
            return len(text.encode("utf-16", "replace")) // 2 - 1  # less its byte order mark
        return len(text.encode("utf-8", "replace"))


NO_CAP = SizeCap(1 << 40)
