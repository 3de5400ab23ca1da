"""Judging duties by the files of a git checkout, however they were changed.

A record, which all conversations share, has the contents on which each required command has run.
"""

import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from typing import TypeVar

from instroute.events import Event
from instroute.index.acts import Duty
from instroute.index.reader import Index
from instroute.project.changes import Changes, Contents
from instroute.routing import DUTY, FAILED
from instroute.routing.duty_calls import Step
from instroute.routing.state import Duties, Required
from instroute.storage.folders import expire, open_locked, private_folder
from instroute.storage.records import Damaged, digest, dump_checked, load_checked
from instroute.text.path_case import ignores_case
from instroute.text.paths import matches

T = TypeVar("T")
Lacks = dict[Required, tuple[str, str]]  # each with its cause, and a digest of the changes that it is about
Results = dict[tuple[str, str], str]  # of one command's last run on each path and digest, oldest first

_PASSED = "passed"
_STARTED = "started"  # where no result may ever come

_RECORD_VERSION = 2
_WAIT_FOR_OTHER_HOOK = 2  # seconds
_MAX_RESULTS = 10_000  # for each command, besides those of its last run
_MAX_SNAPSHOTS = 16
_MAX_GLOB_SECONDS = 1


class WorkingTree:
    """The project's folder in one checkout. Call its other methods through `ask`."""

    def __init__(self, index: Index, event: Event, folder: str, duties: Duties) -> None:
        self._index = index
        self._folder = folder
        self._changes = Changes(folder)
        self._turn = digest(event.parent_session_id or event.session_id)  # names the turn's snapshot
        self._turn_head = duties.turn_starts.get(folder)
        self._hears_results = duties.hears_results
        # These two are the record. A snapshot is taken when a call or a turn starts.
        self._results: dict[Required, Results] = {}
        self._snapshots: dict[str, Contents] = {}

    def ask(self, question: Callable[["WorkingTree"], T]) -> T:
        """Answer with the record locked, and then save it. Raises InstrouteError or OSError."""
        records = private_folder("state", "checkouts")
        if records is None:
            raise PermissionError("no private folder can be written")
        expire(records)
        path = os.path.join(records, digest(_RECORD_VERSION, os.path.realpath(self._folder)))
        with open_locked(path, _WAIT_FOR_OTHER_HOOK) as file:
            with suppress(Damaged):
                self._results, self._snapshots = load_checked(file.read())
            answer = question(self)
            file.seek(0)
            file.write(dump_checked((self._results, self._snapshots)))
            file.truncate()
        return answer

    def start_turn(self) -> str:
        """Remember the contents that a turn starts with, and return its commit."""
        self._keep_snapshot(self._turn, self._changes.uncommitted())
        self._turn_head = self._changes.head()
        return self._turn_head

    def start_call(self, name: str, commands: Collection[Required]) -> None:
        """Remember the contents that a call starts with, since those are what its `commands` check."""
        contents = self._all_changes()
        self._keep_snapshot(name, contents)
        if not self._hears_results:
            for required in commands:
                new = contents.items() - self._results.get(required, {})
                self._note_run(required, dict(new), _STARTED)

    def end_call(
        self, name: str, commands: Collection[Required], failed: Required | None, carried: Collection[Required]
    ) -> bool:
        """Record the results of `commands`, and return True. For the `carried` ones, cover the call's own changes."""
        after = self._all_changes()
        before = self._snapshots.pop(name, after)
        for required in commands:
            self._note_run(required, before, _PASSED)
        if failed and failed in commands:
            self._note_run(failed, before, FAILED)
        for required in carried:
            _carry_over(self._results.setdefault(required, {}), before, after)
        return True

    def waive(self, commands: Collection[Required]) -> None:
        """Ask no more for `commands` on the present contents, since the agent was told and went on."""
        contents = self._all_changes()
        for required in commands:
            self._note_run(required, contents, _PASSED)

    def ignores(self, paths: Sequence[str]) -> bool:
        return self._changes.are_ignored(paths)

    def lacks_at_call(self, duty: Duty, steps: Sequence[Step]) -> Lacks:
        """Return what `duty` lacks for the changes that the last of a line's `steps` acts on."""
        return self._lacks(duty, self._acted_on(steps))

    def lacks_at_turn_end(self, duty: Duty) -> Lacks | None:
        """Return what `duty` lacks for this turn's changes, or None if the turn's start is not known."""
        before = self._snapshots.get(self._turn)
        if before is None or self._turn_head is None:
            return None
        now = self._changes.uncommitted() | self._changes.committed_since(self._turn_head)
        return self._lacks(duty, dict(now.items() - before.items()))

    def _acted_on(self, steps: Sequence[Step]) -> Contents:
        uncommitted = self._changes.uncommitted()
        if steps[-1].git_command == "commit":
            return self._to_commit(steps)
        if steps[-1].git_command != "push":
            return self._changes.unmerged() | self._changes.unpushed() | uncommitted
        # A file that has changed since its commit shows nothing of what is pushed.
        pushed = {path: content for path, content in self._changes.unpushed().items() if path not in uncommitted}
        if any(step.git_command == "commit" for step in steps):
            return pushed | self._to_commit(steps)
        return pushed

    def _to_commit(self, steps: Sequence[Step]) -> Contents:
        """Return the changes that are staged, or that `steps` stage. If none is, something unseen may stage any."""
        uncommitted = self._changes.uncommitted()
        taken = self._changes.staged()
        if any(step.stages_tracked for step in steps):
            taken |= self._changes.tracked()
        patterns = {os.path.realpath(path) for step in steps for path in step.stages}
        folder = os.path.realpath(self._folder)
        taken.update(path for path in uncommitted if _is_named(os.path.join(folder, path), patterns))
        return {path: content for path, content in uncommitted.items() if path in taken} or uncommitted

    def _lacks(self, duty: Duty, contents: Contents) -> Lacks:
        changed = sorted(contents.items())
        if duty.has_paths:
            rules = [rule for glob in self._index.acts.globs(duty.number) for rule in glob.rules]
            deadline = time.monotonic() + _MAX_GLOB_SECONDS
            any_case = ignores_case(self._folder)
            changed = [
                (path, content) for path, content in changed if matches(rules, path, deadline, any_case=any_case)
            ]
        enough = [_PASSED]
        if not self._hears_results:
            enough.append(_STARTED)
        lacks = {}
        for required in duty.keys:
            results = self._results.get(required, {})
            unchecked = [change for change in changed if results.get(change) not in enough]
            if any(results.get(change) != FAILED for change in unchecked):
                lacks[required] = DUTY, digest(unchecked)
            elif unchecked:
                lacks[required] = FAILED, digest(unchecked)
        return lacks

    def _all_changes(self) -> Contents:
        """Return every change that some duty may later ask about."""
        contents = self._changes.uncommitted()
        if any(duty.is_due_after_commits for duty in self._index.acts.duties()):
            contents |= self._changes.unpushed() | self._changes.unmerged()
        if self._turn_head is not None:
            contents |= self._changes.committed_since(self._turn_head)
        return contents

    def _note_run(self, required: Required, contents: Contents, result: str) -> None:
        earlier = [item for item in self._results.get(required, {}).items() if item[0] not in contents.items()]
        self._results[required] = dict(earlier[-_MAX_RESULTS:]) | dict.fromkeys(contents.items(), result)

    def _keep_snapshot(self, name: str, contents: Contents) -> None:
        self._snapshots.pop(name, None)
        self._snapshots[name] = contents
        if len(self._snapshots) > _MAX_SNAPSHOTS:
            del self._snapshots[next(iter(self._snapshots))]


def _carry_over(results: Results, before: Contents, after: Contents) -> None:
    """Let each file that a formatter or git has changed keep the result that it had before."""
    for path, content in after.items():
        if path not in before:
            results[path, content] = _PASSED
        elif (path, before[path]) in results:
            results[path, content] = results[path, before[path]]


def _is_named(path: str, patterns: Collection[str]) -> bool:
    path = os.path.normpath(path)
    return any(f"{path}{os.sep}".startswith(os.path.join(one, "")) or fnmatch(path, one) for one in patterns)
