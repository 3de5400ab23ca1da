"""A planned change to one host's hook, and carrying such changes out."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from instroute.hosts.setup import HostSetup
from instroute.project.files import write_all
from instroute.project.ignore import merge_rules
from instroute.setup.receipts import Receipt, delete_receipt, load_receipt, save_receipt
from instroute.storage.atomic import remove_file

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


@dataclass(frozen=True, kw_only=True)
class HookChange:
    host: HostSetup
    scope: str
    path: Path  # of the settings file
    outcome: str  # a key of _SENTENCES
    command: str = ""
    receipt: Receipt = field(default_factory=Receipt)  # the settings file's, once the change is made
    files: dict[Path, bytes]
    deleted: list[Path]
    notes: list[str]
    also_removed: list[str] = field(default_factory=list)  # the titles of what plugins put among `deleted`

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
    """Make `changes`, and write `more_files` with them. The folder `whole`, if new, appears in one step."""
    created = _missing_paths(changes)
    write_all((more_files or {}) | _merged_files(changes), whole=whole)
    for change in changes:
        for path in change.deleted:
            _delete(path)
        # Last, so that an uninstall that is cut short still knows what is left.
        if change.files or change.deleted:
            save_receipt(change.path, change.receipt)
    for path in created:
        save_receipt(path, replace(load_receipt(path), created=True))


def _merged_files(changes: list[HookChange]) -> dict[Path, bytes]:
    files: dict[Path, bytes] = {}
    for change in changes:
        for path, content in change.files.items():
            if path in files:  # several hosts' rules go into one ignore file
                content = merge_rules(files[path], content)
            files[path] = content
    return files


def _missing_paths(changes: list[HookChange]) -> list[Path]:
    """Return the files and folders that `changes` will create."""
    paths: set[Path] = set()
    for change in changes:
        for path in change.files:
            paths.add(path)
            paths.update(path.parents)
    return [path for path in paths if not os.path.lexists(path)]


def _delete(path: Path) -> None:
    """Delete a file or an empty folder, and the folders above it that an install created."""
    if path.is_dir():
        path.rmdir()
    else:
        remove_file(path)
    delete_receipt(path)
    with suppress(OSError):  # the first folder that holds something else ends it
        for folder in path.parents:
            if not load_receipt(folder).created:
                return
            folder.rmdir()
            delete_receipt(folder)
