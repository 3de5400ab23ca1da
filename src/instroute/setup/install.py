"""Planning the hook's registration with one host. Nothing is written here."""

import os
import shlex
from pathlib import Path

from instroute.hosts.setup import HostSetup
from instroute.project.boundary import real_path
from instroute.project.ignore import is_tracked
from instroute.setup.changes import HookChange, load_receipt
from instroute.setup.hook_command import HookCommand, command_in, find_script, hook_command, portable_command
from instroute.setup.settings_file import SettingsFile, open_to_edit


def plan_install(root: Path, host: HostSetup, scope: str = "local") -> HookChange:
    settings = open_to_edit(root, host, scope)
    change = HookChange(host, scope, settings.path, "unchanged", as_read=settings.as_read)
    change.receipt = load_receipt(settings.path)
    had_entries = bool(settings.entries())
    if not had_entries:
        change.receipt.blank = settings.blank
        change.receipt.empty = settings.empty_containers()

    command = _choose_command(change, settings, root)
    if command.is_portable and not find_script():
        change.notes.append("This entry runs instroute-hook, which is not on your PATH. Until it is, it does nothing.")
    fields = command.fields(host)
    change.command = command_in(fields, host)

    text_before = settings.text
    settings.register(fields)
    if settings.text != text_before:
        change.files[settings.path] = settings.text.encode()
        change.outcome = "repaired" if had_entries else "registered"
        if host.approval and (scope != "user" or host.approves_each_entry):
            change.notes.append(host.approval)
    return change


def _choose_command(change: HookChange, settings: SettingsFile, root: Path) -> HookCommand:
    """Return the command to register, and add what it means for git to `change`.

    A command with this machine's paths goes only into a file that stays out of git.
    """
    host, scope = change.host, change.scope
    if scope == "shared" or (scope == "local" and _must_stay_shared(settings)):
        change.remove_ignore_rule(root)
        return portable_command(host.name, "shared")

    real = real_path(settings.path)
    if real.exists() and is_tracked(real, real.parent):
        change.notes.append(_tracked_note(settings, scope, root))
        return portable_command(host.name, scope)

    if scope == "local":
        change.add_ignore_rule(root)
    if change.files:
        change.notes.append(_ignored_note(change, root))
    return hook_command(host.name, root, scope)


def _must_stay_shared(settings: SettingsFile) -> bool:
    """Return whether the project's only settings file has the shared entry, which a personal one must not displace."""
    return settings.has_shared_entry() and not settings.host.has_personal_file


def _ignored_note(change: HookChange, root: Path) -> str:
    host = change.host
    ignore_file = change.receipt.ignore_file.removeprefix(f"{root}{os.sep}")
    note = f"This adds {host.local_settings} to {ignore_file}, since the hook's command has a path on this machine."
    if host.has_personal_file:
        return note
    return f"{note} For a hook that you can commit: {host.cli_command('install', 'shared')}"


def _tracked_note(settings: SettingsFile, scope: str, root: Path) -> str:
    note = f"git tracks {settings.path.name}, so the hook is written without a path, and needs instroute-hook on PATH."
    if scope == "user" or not settings.host.has_personal_file:
        return note
    name = real_path(settings.path).relative_to(root).as_posix()
    return f"{note} To keep the file personal: git rm --cached {shlex.quote(name)}"
