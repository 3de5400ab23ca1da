"""Listing the holds of one conversation, each with what shows whether it was right."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import takewhile

from instroute.events import Event, Tool
from instroute.hosts.recordings import Call, Recording, Request
from instroute.replay.player import Answered, files_written
from instroute.replay.report import HoldReport
from instroute.routing import BATCH, DENY, DENY_ONCE, DUTY, FAILED, PAUSE, Objection
from instroute.shell.arguments import program_name
from instroute.shell.line import ShellLine
from instroute.shell.programs import COPIERS, READERS, REMOVERS, WRITERS
from instroute.text.display import one_line
from instroute.text.secrets import redacted_start

_MAX_COMMAND = 120  # characters
_MAX_START = 32
_MAX_COMMANDS = 20
_MAX_FILES = 5
_MAX_WORDS = 4  # that name a command, as in `npx tsc --noEmit`
_MIN_TIMES = 3  # for a command to be counted with all its arguments
_LOOKS_AROUND = "cd ls pwd echo printf grep rg find wc diff which test [ true sleep mkdir read gh"
_NEVER_A_CHECK = frozenset([*READERS, *WRITERS, *REMOVERS, *COPIERS, *_LOOKS_AROUND.split()])
_REASONS = {
    DUTY: "no run was seen of {}",
    FAILED: "the last run failed: {}",
    PAUSE: "the rule must be read first",
    DENY: "the rule forbids the call",
    DENY_ONCE: "the call goes against the rule",
}


def holds_in(recording: Recording, answers: Sequence[Answered]) -> Iterator[HoldReport]:
    """Yield a report for each instruction that objects. A call that only waits for a parallel one is left out."""
    times = [0.0, *(step.time for step in recording.steps if isinstance(step, Request))]
    for count, answered in enumerate(answers, 1):
        for objection in answered.answer.hold.objections:
            if objection.cause != BATCH:
                yield _report(objection, recording, answers[:count], times[answered.request])


def _report(objection: Objection, recording: Recording, answers: Sequence[Answered], time: float) -> HoldReport:
    """The last of `answers` is the hold."""
    edits = _latest_edits(objection.name, answers)
    first_edit = min(edits, default=len(answers))
    last_edit = max(edits, default=len(answers))
    files = [file for at in reversed(edits) for file in _files_edited(answers[at].event)]
    steps = [recording.steps[one.position] for one in answers[last_edit:]]
    return HoldReport(
        instruction=objection.name,
        transcript=recording.path,
        time=f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}",
        why=why_held(objection),
        cause=objection.cause,
        conversation=recording.id,
        call=_held_call(answers[-1].event),
        quote=redacted_start(objection.quote, 2 * _MAX_COMMAND),
        edited=list(dict.fromkeys(files))[:_MAX_FILES],
        commands=_latest_commands(answers[last_edit:]),
        earlier_commands=_latest_commands(answers[first_edit:last_edit]),
        has_unread_subagent=any(isinstance(step, Call) and step.has_unread_subagent for step in steps),
        request=answers[-1].request,
    )


def _held_call(event: Event) -> str:
    """Of a long line, show the start of each command, since any of them may be the one that was held."""
    call = describe(event)
    if len(call) <= _MAX_COMMAND or event.tool is None or event.tool.kind != "shell":
        return redacted_start(call, _MAX_COMMAND)
    starts = [redacted_start(shlex.join(words), _MAX_START) for words in _first_commands(event.tool, event.cwd)]
    return one_line(f"{event.tool.name} {'; '.join(starts[:_MAX_COMMANDS])}")


def _first_commands(tool: Tool, cwd: str) -> list[list[str]]:
    pipelines = ShellLine(tool.command, cwd, tool.shell).pipelines()
    return [pipeline.commands[0] for pipeline in pipelines if pipeline.commands]


def describe(event: Event) -> str:
    """Return an event's prompt, or its call on one line. It may contain a secret."""
    if event.tool is None:
        return event.prompt
    paths = [path.removeprefix(os.path.join(event.project, "")) for path in event.tool.paths]
    subject = " ".join(paths or event.tool.command.split())
    return f"{event.tool.name or event.tool.kind} {subject}".strip()


def usual_commands(holds: Sequence[HoldReport]) -> Counter[str]:
    """Count the holds before which each command ran. Rare runs that differ only in their files count as one."""
    exact = Counter(command for hold in holds for command in hold.commands)
    rare = {command: _without_files(command) for command, times in exact.items() if times < _MIN_TIMES}
    counts: Counter[str] = Counter()
    for hold in holds:
        counts.update(sorted({rare.get(command, command) for command in hold.commands}))
    return counts


def _without_files(command: str) -> str:
    program, *arguments = command.split()
    kept = list(takewhile(lambda word: set(word).isdisjoint("/.'"), arguments[: _MAX_WORDS - 1]))
    if kept != arguments:
        kept.append("…")
    return " ".join([program, *kept])


def why_held(objection: Objection) -> str:
    reason = _REASONS.get(objection.cause, objection.cause + " {}")
    return redacted_start(reason.format("; ".join(objection.details)).strip(), 4 * _MAX_COMMAND)


def _latest_edits(name: str, answers: Sequence[Answered]) -> list[int]:
    """Return where in `answers` the last few edits are that made a duty due."""
    edits = [at for at, one in enumerate(answers) if one.answer.duties and name in one.answer.duties.renewed]
    return edits[-_MAX_FILES:]


def _latest_commands(answers: Sequence[Answered]) -> list[str]:
    commands = [command for one in answers for command in _commands_run(one.event)]
    return list(dict.fromkeys(reversed(commands)))[:_MAX_COMMANDS]


def _files_edited(event: Event) -> list[str]:
    root = os.path.join(event.project, "")
    inside = [path for path in files_written(event) if path.startswith(root)]
    return [redacted_start(path.removeprefix(root), _MAX_COMMAND) for path in inside]


def _commands_run(event: Event) -> list[str]:
    """Return the first command of each pipeline that a finished call ran, if it may be a check."""
    tool = event.tool
    if tool is None or tool.kind != "shell" or (event.kind != "after_tool" and tool.exit_code is None):
        return []
    commands = _first_commands(tool, event.cwd)
    return [
        redacted_start(" ".join(shlex.join(words).split()), _MAX_COMMAND) for words in commands if _may_check(words)
    ]


def _may_check(words: list[str]) -> bool:
    return program_name(words[0]) not in _NEVER_A_CHECK and "git" not in words[:2]  # which may follow a wrapper
