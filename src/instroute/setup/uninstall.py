"""Planning the hook's removal from one host. Nothing is written here."""

import shlex
from pathlib import Path
from urllib.parse import unquote

from instroute.hosts.setup import HostSetup
from instroute.project.root import PROJECT_LIBRARY
from instroute.setup.changes import HookChange, Receipt, load_receipt
from instroute.setup.plugin_plans import plan_removals
from instroute.setup.settings_file import SettingsFile, open_to_edit, settings_scopes


def plan_uninstall(root: Path, host: HostSetup, scope: str = "local") -> HookChange:
    settings = open_to_edit(root, host, scope)
    change = HookChange(host, scope, settings.path, "absent", as_read=settings.as_read)
    change.receipt = load_receipt(settings.path)
    for plan in plan_removals(root, host.name, scope):
        change.deleted += plan.deleted
        change.notes += plan.lines
        if plan.title and plan.deleted:
            change.also_removed.append(plan.title)
    if settings.entries():
        _remove_entries(change, settings)
        if not host.has_plugin(root):
            change.notes += _notes_on_split_files(root)
    change.notes += _notes_on_remaining_hooks(root, host, settings.path)
    change.remove_ignore_rule(root)
    change.receipt = Receipt()
    return change


def _remove_entries(change: HookChange, settings: SettingsFile) -> None:
    host, receipt = change.host, change.receipt
    change.outcome = "removed"
    other_handlers = settings.other_handlers()
    settings.unregister(keep=receipt.empty)
    if receipt.blank is None or settings.text != receipt.blank + host.blank_settings:
        change.files[settings.path] = settings.text.encode()
    # Otherwise all that is left is what the install put into a blank or new file.
    elif receipt.created and not settings.path.is_symlink():
        change.deleted.append(settings.path)
    else:
        change.files[settings.path] = receipt.blank.encode()
    if host.approves_each_entry and settings.other_handlers() != other_handlers:
        change.notes.append(f"Your other hooks in this file have moved up. {host.approval}")


def _notes_on_remaining_hooks(root: Path, host: HostSetup, emptied: Path) -> list[str]:
    """Say how to remove the hook from the other settings files, and how to have the host remove its plugin."""
    notes = []
    for scope in settings_scopes(host, root):
        path = host.settings_path(scope, root)
        if path != emptied:
            notes.append(f"The hook is still in {path}. To remove it: {host.cli_command('uninstall', scope)}")
    for plugin in host.installed_plugins(root):
        state = "still brings the hook" if plugin.brings_hook else "is still installed"
        notes.append(f"The plugin {plugin.id} {state}. To remove it: {plugin.command(host.name, 'uninstall')}")
    return notes


def _notes_on_split_files(root: Path) -> list[str]:
    """Say how to join each file that is still split. Its record is named "QUOTED-PATH+NUMBER.json"."""
    records = (root / PROJECT_LIBRARY / "originals").glob("*.json")
    files = sorted({unquote(record.stem.partition("+")[0]) for record in records})
    return [f"{file} is still split. To make it whole: instroute join {shlex.quote(file)}" for file in files]
