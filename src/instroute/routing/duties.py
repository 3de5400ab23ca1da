"""`requires`: whether the required commands have run on what has changed, at a call or at the end of a turn.

In a git checkout the files say what has changed. Elsewhere, in a replay, when git gives no answer, and within one
shell line, the edits that calls show stand in for them.
"""

from __future__ import annotations

import os

from instroute.errors import InstrouteError
from instroute.project.root import checkout_of
from instroute.routing import BATCH, DUTY, FAILED, Objection, Plan
from instroute.routing.duty_calls import could_write, covered_by, failed_run, keys_of, steps_of
from instroute.routing.state import call_digest
from instroute.storage.records import digest
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping, Sequence, Set
    from typing import TypeVar

    from instroute.events import Event, Tool
    from instroute.index.acts import Duty
    from instroute.index.reader import Index
    from instroute.routing.duty_calls import Step
    from instroute.routing.state import Context, Duties, Required
    from instroute.routing.working_tree import Lacks, WorkingTree

    T = TypeVar("T")


class Review(Value):
    """What one event means for the duties."""

    if_run: Duties  # the next state, if the call runs or the turn ends
    if_held: Duties
    due: Sequence[Objection] = ()
    skipped: Sequence[Objection] = ()  # a hold has asked for these already, so the agent may go on
    checked: Set[str] = frozenset()  # the duties that the event is an occasion for
    renewed: Set[str] = frozenset()  # the duties for which it shows an edit


def review_duties(index: Index, event: Event, duties: Duties) -> Review:
    reviewer = _Reviewer(index, event, duties)
    if event.tool is None:
        reviewer.end_turn()
    elif event.kind == "before_tool":
        reviewer.before_call(event.tool)
    else:
        reviewer.after_call(event.tool)
    return reviewer.review()


def with_duties(plan: Plan, index: Index, event: Event, review: Review, context: Context, may_hold: bool) -> Plan:
    """Hold the call or the turn for what is due, and send the duties' own instructions with that."""
    if review.due and (may_hold or event.takes_text):
        plan = plan.with_texts_of(index, review.due)
    if not may_hold:
        return plan
    if review.due or plan.hold:
        return plan.held(review.due)
    return plan.held([Objection(cause=BATCH, name=name) for name in context.unseen_duties.intersection(review.checked)])


class _Reviewer:
    """Goes through what one event does, in its order."""

    def __init__(self, index: Index, event: Event, duties: Duties) -> None:
        self._index = index
        self._event = event
        self._root = index.header.root or event.project
        self._all = index.acts.duties()
        self._before = duties
        self._duties = duties
        self._call = digest(event.session_id, event.tool and call_digest(event.tool))  # names the call's snapshot
        self._lacks: Lacks = {}
        self._checked: set[str] = set()
        self._renewed: set[str] = set()
        self._trees: dict[str, WorkingTree] = {}

    def review(self) -> Review:
        before = self._before
        due = {
            required: changes
            for required, (_, changes) in self._lacks.items()
            if required not in before.asked_in_turn and before.asked.get(required) != changes
        }
        return Review(
            if_run=self._duties,
            if_held=before.replace(asked={**before.asked, **due}, asked_in_turn=before.asked_in_turn.union(due)),
            due=self._objections(due),
            skipped=self._objections(_without(self._lacks, due)),
            checked=self._checked,
            renewed=self._renewed,
        )

    def _objections(self, lacking: Collection[Required]) -> list[Objection]:
        commands: dict[tuple[str, str], list[str]] = {}
        for name, written in lacking:
            cause, _ = self._lacks[name, written]
            commands.setdefault((name, cause), []).append(written)
        return [Objection(cause=cause, name=name, details=details) for (name, cause), details in commands.items()]

    def before_call(self, tool: Tool) -> None:
        steps = steps_of(self._index, self._event, tool, self._all)
        if could_write(tool):
            self._duties = self._duties.replace(last_writer=call_digest(tool))
            self._start_turn(tool)
        for position, step in enumerate(steps):
            for duty in step.occasions:
                self._check_at_call(duty, steps[: position + 1])
        for folder, runs in self._runs_by_project(steps).items():
            self._ask(folder, lambda tree: tree.start_call(self._call, runs))  # noqa: B023

    def after_call(self, tool: Tool) -> None:
        has_succeeded = self._event.kind == "after_tool"
        if not has_succeeded and tool.exit_code is None:
            return  # it was refused or interrupted
        if tool.kind != "read":
            self._duties = self._duties.replace(hears_results=True)
        steps = steps_of(self._index, self._event, tool, self._all)
        failed = failed_run(steps) if tool.exit_code else None
        for step in steps:
            if has_succeeded:
                self._let_through(step)
                self._note_edits(step.edits)
            self._note_runs(step.runs, failed)
        for folder, runs in self._runs_by_project(steps).items():
            self._record_call(folder, tool, steps, runs, failed)

    def end_turn(self) -> None:
        duties = [duty for duty in self._all if duty.is_due_at_end]
        if not duties or any(map(self._may_yet_check, self._event.running)):
            return
        for duty in duties:
            self._check_at_turn_end(duty)
        self._forget_asked(keys_of(duties))
        self._duties = self._duties.replace(turn_starts={}, edited_in_turn=frozenset())

    def _start_turn(self, tool: Tool) -> None:
        """Take a snapshot before the turn's first write, so that a reminder is only about this turn's changes."""
        if not self._event.is_live or not any(duty.is_due_at_end for duty in self._all):
            return
        folder = self._project_at(os.path.dirname(tool.paths[0]) if tool.paths else self._event.cwd)
        if folder and folder not in self._duties.turn_starts:
            head = self._ask(folder, lambda tree: tree.start_turn())
            self._duties = self._duties.replace(turn_starts={**self._duties.turn_starts, folder: head})

    def _may_yet_check(self, running: Tool) -> bool:
        return running.kind == "agent" or any(
            step.runs for step in steps_of(self._index, self._event, running, self._all)
        )

    def _check_at_turn_end(self, duty: Duty) -> None:
        self._checked.add(duty.name)
        for folder in self._duties.turn_starts or [self._root]:
            found = None
            if folder in self._duties.turn_starts:
                found = self._ask(folder, lambda tree: tree.lacks_at_turn_end(duty))
            if found is not None or duty.name in self._duties.edited_in_turn:
                lacks = self._by_files_or_calls(duty, found)
                self._lacks |= {required: lack for required, lack in lacks.items() if lack[0] != FAILED}

    def _check_at_call(self, duty: Duty, steps: Sequence[Step]) -> None:
        """Check `duty` before the last of `steps`. The others come earlier in the same line."""
        folder = self._project_at(steps[-1].folder)
        if folder is None:
            return
        self._checked.add(duty.name)
        lacks = self._by_files_or_calls(duty, self._ask(folder, lambda tree: tree.lacks_at_call(duty, steps)))
        for step in steps[:-1]:
            if duty in step.edits and not self._is_ignored(step, folder):
                self._renewed.add(duty.name)
                lacks = dict.fromkeys(duty.keys, (DUTY, self._call))
            if self._project_at(step.folder) in (folder, None):
                lacks = _without(lacks, step.runs)
        self._lacks |= lacks

    def _is_ignored(self, step: Step, folder: str) -> bool:
        return bool(self._ask(folder, lambda tree: tree.ignores(step.written)))

    def _by_files_or_calls(self, duty: Duty, by_files: Lacks | None) -> Lacks:
        if by_files is not None:
            return _without(by_files, self._duties.unrecorded)
        owed = self._duties.owed
        return {required: (owed[required], "") for required in duty.keys if required in owed}

    def _let_through(self, step: Step) -> None:
        """Owe nothing more for the changes with which the agent went on after a hold."""
        skipped = self._duties.asked_in_turn.union(self._duties.asked).intersection(keys_of(step.occasions))
        if skipped and (folder := self._project_at(step.folder)):
            self._note_runs(skipped)
            self._ask(folder, lambda tree: tree.waive(skipped))

    def _note_edits(self, edited: Sequence[Duty]) -> None:
        keys = keys_of(edited)
        duties = self._duties
        self._renewed.update(duty.name for duty in edited)
        self._duties = duties.replace(
            owed={**duties.owed, **dict.fromkeys(keys, DUTY)},
            asked=_without(duties.asked, keys),
            unrecorded=duties.unrecorded.difference(keys),
            edited_in_turn=duties.edited_in_turn | self._renewed,
        )

    def _note_runs(self, runs: Collection[Required], failed: Required | None = None) -> None:
        self._forget_asked(runs)
        owed = _without(self._duties.owed, runs)
        if failed and failed in runs and failed in self._duties.owed:  # a failure with nothing changed holds nothing
            owed[failed] = FAILED
        self._duties = self._duties.replace(owed=owed)

    def _forget_asked(self, commands: Collection[Required]) -> None:
        duties = self._duties
        self._duties = duties.replace(
            asked=_without(duties.asked, commands), asked_in_turn=duties.asked_in_turn.difference(commands)
        )

    def _record_call(
        self, folder: str, tool: Tool, steps: Sequence[Step], runs: list[Required], failed: Required | None
    ) -> None:
        """Record the runs. What the call changed by itself is covered too, unless something else may have done it."""
        covered = covered_by(steps, self._all)
        if tool.in_background or self._duties.last_writer != call_digest(tool):
            covered.clear()
        unrecorded = self._duties.unrecorded.difference(runs)
        if not self._ask(folder, lambda tree: tree.end_call(self._call, runs, failed, covered)):
            unrecorded = unrecorded.union(runs)
        self._duties = self._duties.replace(unrecorded=unrecorded)

    def _runs_by_project(self, steps: Sequence[Step]) -> dict[str, list[Required]]:
        """Return the project's folder in each checkout where a check or an update runs, with the checks."""
        runs: dict[str, list[Required]] = {}
        for step in steps:
            if step.changes_by_itself:
                runs.setdefault(self._project_at(step.folder) or self._root, []).extend(step.runs)
        return runs

    def _project_at(self, folder: str | None) -> str | None:
        """Return the project's folder in the checkout of `folder`, or None if `folder` belongs to another."""
        if folder is None:
            return None
        if checkout_of(folder) != checkout_of(self._root) and self._is_in_git():
            from instroute.project.worktrees import project_around

            return project_around(folder, self._root)
        inside, root = os.path.join(folder, ""), os.path.join(self._root, "")
        if self._is_in_git() or inside.startswith(root) or root.startswith(inside):
            return self._root
        return None

    def _is_in_git(self) -> bool:
        return checkout_of(self._root) is not None

    def _ask(self, folder: str, question: Callable[[WorkingTree], T]) -> T | None:
        """Return the working tree's answer, or None where the files cannot be asked."""
        if not self._event.is_live or not self._is_in_git():
            return None
        from instroute.routing.working_tree import WorkingTree  # it brings `subprocess`

        if folder not in self._trees:
            self._trees[folder] = WorkingTree(self._index, self._event, folder, self._duties)
        try:
            return self._trees[folder].ask(question)
        except (InstrouteError, OSError):
            return None


def _without(table: Mapping[Required, T], commands: Collection[Required]) -> dict[Required, T]:
    return {required: value for required, value in table.items() if required not in commands}
