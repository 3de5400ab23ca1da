"""Planning the hook's registration with one host. Nothing is written here."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.setup import HostSetup
from instroute.project.boundary import real_path
from instroute.project.ignore import is_tracked
from instroute.setup.changes import HookChange
from instroute.setup.hook_command import HookCommand, command_in, find_script, hook_command, portable_command
from instroute.setup.ignore_rules import IgnoreEdit, add_ignore_rule, remove_ignore_rule
from instroute.setup.receipts import Receipt, load_receipt
from instroute.setup.settings_file import SettingsFile, open_to_edit


class _CommandChoice(NamedTuple):
    """The command to register, and what that means for git."""

    command: HookCommand
    ignore: IgnoreEdit
    notes: list[str]


def plan_install(root: Path, host: HostSetup, scope: str = "local") -> HookChange:
    settings = open_to_edit(root, host, scope)
    had_entries = bool(settings.entries())
    receipt = load_receipt(settings.path)
    if not had_entries:
        receipt = replace(receipt, blank=settings.blank, empty=settings.empty_containers())

    command, ignore, notes = _choose_command(settings, scope, receipt, root)
    if command.is_portable and not find_script():
        notes.append("This entry runs instroute-hook, which is not on your PATH. Until it is, it does nothing.")

    text_before = settings.text
    fields = command.fields(host)
    settings.register(fields)
    files = dict(ignore.files)
    outcome = "unchanged"
    if settings.text != text_before:
        files[settings.path] = settings.text.encode()
        outcome = "repaired" if had_entries else "registered"
        notes += _approval_notes(host, scope)
    return HookChange(
        host=host,
        scope=scope,
        path=settings.path,
        outcome=outcome,
        command=command_in(fields, host),
        receipt=ignore.receipt,
        files=files,
        deleted=ignore.deleted,
        notes=notes,
    )


def _choose_command(settings: SettingsFile, scope: str, receipt: Receipt, root: Path) -> _CommandChoice:
    """Choose a command with this machine's path in it only for a file that stays out of git."""
    host = settings.host
    if scope == "shared" or (scope == "local" and _must_stay_shared(settings)):
        ignore = remove_ignore_rule(settings.path, receipt, root)
        return _CommandChoice(portable_command(host.name, "shared"), ignore, [])

    real = real_path(settings.path)  # behind a symlink, this is the file that would hold the path
    if real.exists() and is_tracked(real, real.parent):
        note = _tracked_note(settings, scope, root)
        return _CommandChoice(portable_command(host.name, scope), IgnoreEdit(receipt), [note])

    command = hook_command(host.name, root, scope)
    if scope == "user":
        return _CommandChoice(command, IgnoreEdit(receipt), [])
    ignore = add_ignore_rule(settings.path, receipt, root)
    notes = []
    if ignore.files and not host.has_personal_file:
        notes.append(
            f"git now ignores {host.local_settings}, as it holds a local path. "
            f"To commit it: instroute install --host {host.name} --shared"
        )
    return _CommandChoice(command, ignore, notes)


def _must_stay_shared(settings: SettingsFile) -> bool:
    """Return whether the project's only settings file has the shared entry, which a personal one must not displace."""
    return settings.has_shared_entry() and not settings.host.has_personal_file


def _tracked_note(settings: SettingsFile, scope: str, root: Path) -> str:
    note = f"git tracks {settings.path.name}, so its entry holds no local path and finds instroute-hook on PATH."
    if scope == "user" or not settings.host.has_personal_file:
        return note
    name = real_path(settings.path).relative_to(root).as_posix()
    return f"{note} To keep the file personal: git rm --cached {shlex.quote(name)}"


def _approval_notes(host: HostSetup, scope: str) -> list[str]:
    if host.approval and (scope != "user" or host.approves_each_entry):
        return [host.approval]
    return []
