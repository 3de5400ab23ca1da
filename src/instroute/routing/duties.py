"""`requires`: which commands must run after an edit, and the call or turn's end at which they are due."""

from __future__ import annotations

from instroute.events import TURN_END
from instroute.routing import tool_rules
from instroute.routing.plan import BATCH, DUTY, Objection
from instroute.routing.state import DutyChanges
from instroute.shell.programs import may_touch_files, may_write_folders, searchable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.events import Event, Tool
    from instroute.index import Duty, Requirement
    from instroute.index.reader import Entry, Index
    from instroute.routing.plan import Plan
    from instroute.routing.state import Context, Duties, Owed
    from instroute.shell.line import ShellLine


def review_duties(index: Index, event: Event, duties: Duties) -> DutyChanges:
    """Return what `event` does to the duties, if it is not held."""
    review = _Review(index, event, duties.owed)
    if event.tool:
        review.follow_call(event.tool)
    else:
        review.end_turn()
    changes = DutyChanges(owed=review.owed, renewed=review.renewed)
    if event.kind not in ("before_tool", TURN_END):
        return changes
    return changes.replace(checked={name: review.due.get(name, ()) for name in sorted(review.checked)})


def with_duty_hold(
    plan: Plan, index: Index, event: Event, changes: DutyChanges, context: Context, duties: Duties
) -> Plan:
    """Hold the call or the turn if a required command has not run, and the agent has not been told in this turn."""
    due = {name: commands for name, commands in changes.checked.items() if commands and name not in duties.told}
    if due:
        objections = [Objection(cause=DUTY, name=name, details=commands) for name, commands in due.items()]
        hold = plan.hold.plus(objections).replace(at_turn_end=event.kind == TURN_END)
        return _with_texts_first(plan, index, due).replace(hold=hold)
    waiting = [Objection(cause=BATCH, name=name) for name in changes.checked if name in context.unseen_duties]
    if waiting and not plan.hold:
        return plan.replace(hold=plan.hold.plus(waiting), reminders=())
    return plan


def _with_texts_first(plan: Plan, index: Index, missing: Owed) -> Plan:
    """Put the duties' own instructions first. `pack` leaves out those that the model has been sent."""
    numbers = {duty.number for duty in index.duties() if duty.name in missing}
    left_to_host = index.view.native.union(index.view.skills)
    own = [entry for entry in map(index.entry, sorted(numbers - left_to_host)) if not entry.fault]

    def others(entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.number not in numbers]

    return plan.replace(
        selected=own + others(plan.selected),
        reminders=(),
        pointers=others(plan.pointers),
        overflow=others(plan.overflow),
    )


class _Review:
    """Goes through what one event does, in its order.

    `checked` names the duties that it is an occasion for, and `due` has what those lack at that moment.
    `renewed` names those for which it is an edit.
    """

    def __init__(self, index: Index, event: Event, owed: Owed) -> None:
        self._index = index
        self._event = event
        self._duties = index.duties()
        self.checked: set[str] = set()
        self.renewed: set[str] = set()
        self.due: dict[str, Sequence[str]] = {}
        self.owed = dict(owed)
        # An edit counts once it has succeeded. Until then it bears only on the rest of its own shell line.
        self._owed_in_line = self.owed if event.kind == "after_tool" else dict(owed)

    def end_turn(self) -> None:
        for duty in self._duties:
            if duty.is_due_at_end:
                self._check(duty)

    def follow_call(self, tool: Tool) -> None:
        called = tool_rules.match_tool_names(self._index, tool)
        for duty in self._duties:
            if duty.number in called:
                self._check(duty)
        if tool.kind == "shell" and self._may_matter(searchable(tool)):
            from instroute.shell.line import ShellLine  # its grammar is slow to load

            for pipeline in ShellLine(tool.command, self._event.cwd, tool.shell).pipelines():
                self._follow_pipeline(pipeline)
        if self._event.kind == "after_tool":
            self._note_edits(tool_rules.edited_by(tool), [])

    def _may_matter(self, command: str) -> bool:
        required = [rule for duty in self._duties if duty.name in self.owed for rule in duty.requires]
        if any(requirement.may_run(command) for requirement in required):
            return True
        if self._event.kind == "before_tool":
            return any(tool_rules.may_run(command, rule) for duty in self._duties for rule in duty.commands)
        return may_touch_files(command) or may_write_folders(command)

    def _follow_pipeline(self, pipeline: ShellLine) -> None:
        """What a pipeline writes, such as a log, neither holds up its own commands nor undoes them."""
        attempted = {}
        for duty in self._duties:
            ran = [requirement.written for requirement in duty.requires if _meets(pipeline, requirement)]
            if ran:
                attempted[duty.name] = ran
            elif any(pipeline.runs(tool_rules.words_to_find(rule)) for rule in duty.commands):
                self._check(duty)
        self._note_edits(pipeline.written, pipeline.replaced)
        for name, commands in attempted.items():
            _settle(self.owed, name, commands)
            _settle(self._owed_in_line, name, commands)

    def _check(self, duty: Duty) -> None:
        self.checked.add(duty.name)
        owed = self._owed_in_line.get(duty.name, ())
        missing = [rule.written for rule in duty.requires if rule.written in owed]
        if missing:
            self.due.setdefault(duty.name, missing)

    def _note_edits(self, written: list[str], replaced: list[str]) -> None:
        inside = tool_rules.paths_in_project(self._index, self._event, written)
        if all(".git" in path.split("/") for path in inside):
            return
        matched = tool_rules.match_edits(self._index, self._event, written, replaced)
        for duty in self._duties:
            if duty.number in matched or not duty.has_paths:
                self.renewed.add(duty.name)
                self._owed_in_line[duty.name] = [rule.written for rule in duty.requires]


def _meets(pipeline: ShellLine, requirement: Requirement) -> bool:
    from instroute.shell.equivalents import attempts  # it imports `re`

    commands = pipeline.commands + pipeline.spellings
    return any(attempts(commands, tool_rules.words_to_find(rule)) for rule in requirement.commands)


def _settle(owed: dict[str, Sequence[str]], name: str, commands: list[str]) -> None:
    left = [command for command in owed.pop(name, ()) if command not in commands]
    if left:
        owed[name] = left
