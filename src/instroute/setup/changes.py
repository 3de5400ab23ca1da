"""A planned change to one host's hook, and applying such changes.

A receipt records what an install found and created, so that uninstall can undo exactly that.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.hosts.setup import HostSetup
from instroute.project.boundary import check_destination, real_path
from instroute.project.files import read_bytes, read_text, write_all
from instroute.project.ignore import is_needed_elsewhere, plan_ignore, without_rule
from instroute.storage.atomic import remove_file, replace_file
from instroute.storage.folders import user_folder
from instroute.storage.records import digest

_SENTENCES = {
    "registered": "Registered the hook for {host} in {file}.",
    "repaired": "Repaired the hook for {host} in {file}.",
    "removed": "Removed the hook for {host} from {file}.",
    "unchanged": "The hook for {host} is already in {file}.",
    "plugin": "The hook for {host} comes with the instroute plugin, so none was registered.",
    "absent": "The hook for {host} is not in {file}.",
}
_DRY_RUN_SENTENCES = _SENTENCES | {
    "registered": "Would register the hook for {host} in {file}.",
    "repaired": "Would repair the hook for {host} in {file}.",
    "removed": "Would remove the hook for {host} from {file}.",
}


@dataclass
class Receipt:
    """The receipt for one file or folder. It is kept in the user's state folder, so a repository cannot forge one."""

    created: bool = False
    blank: str | None = None  # the text of a file that had no JSON yet
    empty: list[list[str]] = field(default_factory=list)  # the keys of the user's own empty containers
    ignore_file: str = ""
    ignore_text: str = ""  # what was appended to it


@dataclass
class HookChange:
    """The plan for one settings file. Nothing is written before `apply_changes`."""

    host: HostSetup
    scope: str
    path: Path  # of the settings file
    outcome: str  # a key of _SENTENCES
    command: str = ""
    as_read: str = ""  # the settings from which the plan was made
    receipt: Receipt = field(default_factory=Receipt)  # for the settings file, as it will be after the change
    files: dict[Path, bytes] = field(default_factory=dict)
    deleted: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    also_removed: list[str] = field(default_factory=list)  # titles for the paths that plugins added to `deleted`

    def add_ignore_rule(self, root: Path) -> None:
        """Plan the rule that keeps the settings file out of git, if it needs one."""
        for ignore_file, content in plan_ignore(real_path(self.path), root).items():
            self.files[ignore_file] = content
            self.receipt.ignore_file = str(ignore_file)
            self.receipt.ignore_text = os.fsdecode(content.removeprefix(read_bytes(ignore_file)))

    def remove_ignore_rule(self, root: Path) -> None:
        """Plan to take back the rule that the receipt records, unless another worktree needs it."""
        ignore_file = Path(self.receipt.ignore_file)
        if not ignore_file.is_file() or is_needed_elsewhere(ignore_file, real_path(self.path), root):
            return
        content = without_rule(ignore_file.read_bytes(), os.fsencode(self.receipt.ignore_text))
        self.receipt.ignore_file = self.receipt.ignore_text = ""
        if not content and load_receipt(ignore_file).created:
            self.deleted.append(ignore_file)
            return
        if ignore_file.is_symlink():
            # A worktree's info/exclude is outside the project.
            boundary = root if ignore_file.is_relative_to(root) else ignore_file.parent
            check_destination(ignore_file, boundary)
        self.files[ignore_file] = content

    def as_json(self) -> dict[str, object]:
        return {
            "host": self.host.name,
            "scope": self.scope,
            "file": str(self.path),
            "command": self.command,
            "outcome": self.outcome,
        }

    def sentence(self, root: Path, *, dry_run: bool = False) -> str:
        file = str(self.path)
        if self.scope != "user":
            file = self.path.relative_to(root).as_posix()
        sentences = _DRY_RUN_SENTENCES if dry_run else _SENTENCES
        return sentences[self.outcome].format(host=self.host.title, file=file)


def apply_changes(
    changes: list[HookChange], more_files: dict[Path, bytes] | None = None, *, whole: Path | None = None
) -> None:
    """Make `changes`, and write `more_files` with them. If the folder `whole` is new, it is created atomically."""
    files = _merged_files(changes)
    _check_not_outdated(changes)
    created = {step for path in files for step in (path, *path.parents) if not os.path.lexists(step)}
    write_all((more_files or {}) | files, whole=whole)
    for change in changes:
        for path in change.deleted:
            _delete(path)
        # The receipt is saved last, so that an interrupted uninstall still knows what is left.
        if change.files or change.deleted:
            _save_receipt(change.path, change.receipt)
    for path in created:
        _save_receipt(path, replace(load_receipt(path), created=True))


def _check_not_outdated(changes: list[HookChange]) -> None:
    """A running host writes to its settings too, as when the user allows a command."""
    for change in changes:
        if change.path in (*change.files, *change.deleted) and read_text(change.path) != change.as_read:
            raise InstrouteError("This changed meanwhile. Run the command again; nothing was changed.", change.path)


def _merged_files(changes: list[HookChange]) -> dict[Path, bytes]:
    files: dict[Path, bytes] = {}
    for change in changes:
        for path, content in change.files.items():
            if path in files:  # several hosts each append one line to the same ignore file
                last_line = content.splitlines(keepends=True)[-1]
                content = files[path] + last_line
            files[path] = content
    return files


def _delete(path: Path) -> None:
    """Delete a file or an empty folder, and the folders above it that an install created."""
    if path.is_dir():
        path.rmdir()
    else:
        remove_file(path)
    _delete_receipt(path)
    with suppress(OSError):  # the first folder that is not empty ends the loop
        for folder in path.parents:
            if not load_receipt(folder).created:
                return
            folder.rmdir()
            _delete_receipt(folder)


def load_receipt(path: Path) -> Receipt:
    try:
        fields = json.loads(_receipt_file(path).read_bytes())
        return Receipt(**fields)
    except (OSError, ValueError, TypeError):
        return Receipt()


def _save_receipt(path: Path, receipt: Receipt) -> None:
    if receipt == Receipt():
        _delete_receipt(path)
        return
    file = _receipt_file(path)
    content = json.dumps(asdict(receipt)).encode()
    with suppress(OSError):  # without its receipt, uninstall only leaves more behind
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(file, content, private=True)


def _delete_receipt(path: Path) -> None:
    with suppress(OSError):
        remove_file(_receipt_file(path))


def _receipt_file(path: Path) -> Path:
    return Path(user_folder("state"), "installs", digest(str(path)))
