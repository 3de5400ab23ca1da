"""Judging duties by the files of a git checkout, however they were changed.

Each method raises InstrouteError or OSError if git or the record cannot be used.
"""

import time
from collections.abc import Collection, Sequence

from instroute.index import Duty
from instroute.index.reader import Index
from instroute.project.changes import Changes, Contents
from instroute.routing.checkout_record import CheckoutRecord, Required, open_record
from instroute.routing.plan import DUTY, FAILED
from instroute.routing.state import Duties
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
            before = record.snapshots.get(name, after)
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

    def lacks_at_call(self, duty: Duty, *, uncommitted: bool, unpushed: bool) -> Lacks:
        """Return what `duty` lacks for the changes of the kinds that the call acts on."""
        contents: Contents = {}
        if unpushed:
            contents |= self._changes.unpushed()
        if uncommitted:
            contents |= self._changes.uncommitted()
        else:  # the file on disk is not what was committed, so it shows nothing
            contents = {path: content for path, content in contents.items() if path not in self._changes.uncommitted()}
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
        rules = [rule for glob in self._index.globs(duty.number) for rule in glob.rules]
        deadline = time.monotonic() + _MAX_GLOB_SECONDS
        any_case = ignores_case(self._folder)
        return [path for path in paths if matches(rules, path, deadline, any_case=any_case)]

    def _all_changes(self, record: CheckoutRecord) -> Contents:
        """Return every change that some duty may later ask about."""
        contents = dict(self._changes.uncommitted())
        if any(duty.is_due_after_commits for duty in self._index.duties()):
            contents |= self._changes.unpushed()
        if self._turn in record.heads:
            contents |= self._changes.committed_since(record.heads[self._turn])
        return contents
