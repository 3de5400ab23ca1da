"""The contents of a checkout on which each required command has run. All conversations share this record."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from instroute.project.changes import Contents
from instroute.routing.state import Required
from instroute.storage.folders import expire, open_locked, private_folder
from instroute.storage.records import Damaged, digest, dump_checked, load_checked

Covered = dict[tuple[str, str], None]  # paths with their digests, oldest first

_VERSION = 1
_WAIT_FOR_OTHER_HOOK = 2  # seconds
_MAX_COVERED = 10_000  # for each command, besides those of its last run
_MAX_SNAPSHOTS = 16


@dataclass
class CheckoutRecord:
    passed: dict[Required, Covered] = field(default_factory=dict)
    failed: dict[Required, Covered] = field(default_factory=dict)  # in the last run, if that failed
    # These are by the name of a snapshot, which is taken when a call or a turn starts.
    snapshots: dict[str, Contents] = field(default_factory=dict)
    heads: dict[str, str] = field(default_factory=dict)  # the commit at which a turn started
    unconfirmed: dict[str, list[Required]] = field(default_factory=dict)  # what a call runs, if no result may come

    def unchecked(self, required: Required, contents: Contents) -> Contents:
        """Return those of `contents` on which the command has not passed."""
        passed = self.passed.get(required, {})
        return {path: content for path, content in contents.items() if (path, content) not in passed}

    def has_failed(self, required: Required, contents: Contents) -> bool:
        return bool(contents) and contents.items() <= self.failed.get(required, {}).keys()

    def note_run(self, required: Required, contents: Contents, *, has_failed: bool = False) -> None:
        if has_failed:
            self.failed[required] = dict.fromkeys(contents.items())
            return
        self.failed.pop(required, None)
        passed = self.passed.setdefault(required, {})
        passed.update(dict.fromkeys(contents.items()))
        earlier = [pair for pair in passed if pair not in contents.items()]
        for oldest in earlier[:-_MAX_COVERED]:
            del passed[oldest]

    def carry_over(self, commands: Collection[Required], before: Contents, after: Contents) -> None:
        """Let each file that a formatter or git has changed stand as it stood before for each of `commands`."""
        for required in commands:
            for covered in (self.passed.setdefault(required, {}), self.failed.get(required, {})):
                for path, content in after.items():
                    if path not in before or (path, before[path]) in covered:
                        covered[path, content] = None

    def keep_snapshot(self, name: str, contents: Contents) -> None:
        self.snapshots.pop(name, None)
        self.snapshots[name] = contents
        for oldest in list(self.snapshots)[:-_MAX_SNAPSHOTS]:
            for table in (self.snapshots, self.heads, self.unconfirmed):
                table.pop(oldest, None)


@contextmanager
def open_record(project: str) -> Iterator[CheckoutRecord]:
    """Yield the locked record of a project's folder, and save it afterwards. Raises OSError."""
    folder = private_folder("state", "checkouts")
    if folder is None:
        raise PermissionError("no private folder can be written")
    expire(folder)
    with open_locked(os.path.join(folder, digest(_VERSION, os.path.realpath(project))), _WAIT_FOR_OTHER_HOOK) as file:
        record = CheckoutRecord()
        with suppress(Damaged, TypeError):
            record = CheckoutRecord(**load_checked(file.read()))
        yield record
        file.seek(0)
        file.write(dump_checked(vars(record)))
        file.truncate()
