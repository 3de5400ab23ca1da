"""Judging duties by the files of a git checkout, however they were changed.

Each method raises InstrouteError or OSError if git or the record cannot be used.
"""

import os
import time
from collections.abc import Collection, Sequence
from fnmatch import fnmatch

from instroute.index.acts import Duty
from instroute.index.reader import Index
from instroute.project.changes import Changes, Contents
from instroute.routing import DUTY, FAILED
from instroute.routing.checkout_record import CheckoutRecord, open_record
from instroute.routing.duty_calls import Step
from instroute.routing.state import Duties, Required
from instroute.storage.records import digest
from instroute.text.path_case import ignores_case
from instroute.text.paths import matches

Lacks = dict[Required, tuple[str, str]]  # each with its cause, and a digest of the changes that it is about

_MAX_GLOB_SECONDS = 1


class WorkingTree:
    """The project's folder in one checkout."""

    def __init__(self, index: Index, folder: str, duties: Duties) -> None:
        self._index = index
        self._folder = folder
        self._turn = duties.turn_starts.get(folder, "")
        self._hears_results = duties.hears_results
        self._changes = Changes(folder)

    def start_turn(self, name: str) -> None:
        with open_record(self._folder) as record:
            record.keep_snapshot(name, self._changes.uncommitted())
            record.heads[name] = self._changes.head()

    def start_call(self, name: str, commands: Collection[Required]) -> None:
        """Remember the contents that a call starts with, since those are what its `commands` check."""
        with open_record(self._folder) as record:
            record.keep_snapshot(name, self._all_changes(record))
            if not self._hears_results:
                record.unconfirmed[name] = list(commands)

    def end_call(self, name: str, results: dict[Required, bool], carried: Collection[Required]) -> bool:
        """Record whether each command passed, and return True. For the `carried` ones, cover the call's own changes."""
        with open_record(self._folder) as record:
            after = self._all_changes(record)
            before = record.snapshots.pop(name, after)
            record.unconfirmed.pop(name, None)
            for required, has_passed in results.items():
                record.note_run(required, before, has_failed=not has_passed)
            record.carry_over(carried, before, after)
        return True

    def waive(self, commands: Collection[Required]) -> None:
        """Ask no more for `commands` on the present contents, since the agent was told and went on."""
        with open_record(self._folder) as record:
            contents = self._all_changes(record)
            for required in commands:
                record.note_run(required, contents)

    def ignores(self, paths: Sequence[str]) -> bool:
        return self._changes.are_ignored(paths)

    def lacks_at_call(self, duty: Duty, steps: Sequence[Step]) -> Lacks:
        """Return what `duty` lacks for the changes that the last of a line's `steps` acts on."""
        contents = self._acted_on(steps)
        with open_record(self._folder) as record:
            return self._lacks(record, duty, contents)

    def lacks_at_turn_end(self, duty: Duty) -> Lacks:
        with open_record(self._folder) as record:
            if self._turn not in record.heads:
                raise FileNotFoundError("git gave no answer when the turn started")
            before = record.snapshots[self._turn]
            now = self._changes.uncommitted() | self._changes.committed_since(record.heads[self._turn])
            contents = {path: content for path, content in now.items() if before.get(path) != content}
            return self._lacks(record, duty, contents)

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

    def _lacks(self, record: CheckoutRecord, duty: Duty, contents: Contents) -> Lacks:
        if not self._hears_results:  # then a command that was started counts as run
            for name, commands in record.unconfirmed.items():
                for required in commands:
                    record.note_run(required, record.snapshots[name])
            record.unconfirmed.clear()
        if duty.has_paths:
            contents = {path: contents[path] for path in self._matching(duty, list(contents))}
        lacks = {}
        for required in duty.keys:
            if record.has_failed(required, contents):
                lacks[required] = FAILED, digest(sorted(contents.items()))
            elif unchecked := record.unchecked(required, contents):
                lacks[required] = DUTY, digest(sorted(unchecked.items()))
        return lacks

    def _matching(self, duty: Duty, paths: Sequence[str]) -> list[str]:
        rules = [rule for glob in self._index.acts.globs(duty.number) for rule in glob.rules]
        deadline = time.monotonic() + _MAX_GLOB_SECONDS
        any_case = ignores_case(self._folder)
        return [path for path in paths if matches(rules, path, deadline, any_case=any_case)]

    def _all_changes(self, record: CheckoutRecord) -> Contents:
        """Return every change that some duty may later ask about."""
        contents = dict(self._changes.uncommitted())
        if any(duty.is_due_after_commits for duty in self._index.acts.duties()):
            contents |= self._changes.unpushed() | self._changes.unmerged()
        if self._turn in record.heads:
            contents |= self._changes.committed_since(record.heads[self._turn])
        return contents


def _is_named(path: str, patterns: Collection[str]) -> bool:
    path = os.path.normpath(path)
    return any(f"{path}{os.sep}".startswith(os.path.join(one, "")) or fnmatch(path, one) for one in patterns)
