"""Planning the hook's removal from one host. Nothing is written here."""

import shlex
from pathlib import Path
from urllib.parse import unquote

from instroute.hosts.setup import HostSetup
from instroute.project.root import PROJECT_LIBRARY
from instroute.setup.changes import HookChange
from instroute.setup.ignore_rules import remove_ignore_rule
from instroute.setup.plugin_plans import plan_removals
from instroute.setup.receipts import Receipt, load_receipt
from instroute.setup.registered import settings_scopes
from instroute.setup.settings_file import SettingsFile, open_to_edit


def plan_uninstall(root: Path, host: HostSetup, scope: str = "local") -> HookChange:
    settings = open_to_edit(root, host, scope)
    receipt = load_receipt(settings.path)
    outcome = "absent"
    files = {}
    from_plugins = plan_removals(root, host.name, scope)
    deleted = [path for plan in from_plugins for path in plan.deleted]
    notes = [line for plan in from_plugins for line in plan.lines]
    if settings.entries():
        outcome = "removed"
        other_handlers = settings.other_handlers()
        settings.unregister(keep=receipt.empty)
        text = _restored_text(settings, receipt)
        if text is None:
            deleted.append(settings.path)
        else:
            files[settings.path] = text.encode()
        if host.approves_each_entry and settings.other_handlers() != other_handlers:
            notes.append(f"Your other hooks in this file have moved up. {host.approval}")
        if not host.has_plugin(root):
            notes += _notes_on_split_files(root)
    notes += _notes_on_other_scopes(root, host, settings.path)
    notes += _notes_on_host_plugins(root, host)

    ignore = remove_ignore_rule(settings.path, receipt, root)
    return HookChange(
        host=host,
        scope=scope,
        path=settings.path,
        outcome=outcome,
        files=files | ignore.files,
        deleted=deleted + ignore.deleted,
        notes=notes,
        also_removed=[plan.title for plan in from_plugins if plan.title and plan.deleted],
    )


def _notes_on_other_scopes(root: Path, host: HostSetup, emptied: Path) -> list[str]:
    notes = []
    for scope in settings_scopes(host, root):
        path = host.settings_path(scope, root)
        if path != emptied:
            option = "" if scope == "local" else f" --{scope}"
            notes.append(f"The hook is still in {path}. To remove it: instroute uninstall --host {host.name}{option}")
    return notes


def _notes_on_host_plugins(root: Path, host: HostSetup) -> list[str]:
    """The host keeps the records of its plugins, so it is the one to remove them."""
    notes = []
    for plugin in host.installed_plugins(root):
        state = "still brings the hook" if plugin.brings_hook else "is still installed"
        notes.append(f"The plugin {plugin.id} {state}. To remove it: {plugin.command(host.name, 'uninstall')}")
    return notes


def _notes_on_split_files(root: Path) -> list[str]:
    """Say how to join each file that `split` keeps a record of, under its quoted path and the number of the split."""
    records = (root / PROJECT_LIBRARY / "originals").glob("*.json")
    files = sorted({unquote(record.stem.partition("+")[0]) for record in records})
    return [f"{file} is still split. To make it whole: instroute join {shlex.quote(file)}" for file in files]


def _restored_text(settings: SettingsFile, receipt: Receipt) -> str | None:
    """Return what the file should hold once the entries are out, or None if it should be deleted."""
    if receipt.blank is None or settings.text != receipt.blank + settings.host.blank_settings:
        return settings.text
    # All that is left is what the install put into a blank or new file.
    if receipt.created and not settings.path.is_symlink():
        return None
    return receipt.blank
