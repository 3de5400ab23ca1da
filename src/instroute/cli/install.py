"""`instroute install`, and the options and output that `uninstall` shares with it."""

from collections.abc import Callable
from pathlib import Path

import click

from instroute.hosts.setup import HostSetup, host_setup, host_setups
from instroute.project.files import one_writer
from instroute.project.root import find_root
from instroute.setup.changes import HookChange, apply_changes
from instroute.setup.install import plan_install
from instroute.setup.settings_file import hook_scopes
from instroute.terminal import examples, json_option, say, say_json, say_lines

Planner = Callable[[Path, HostSetup, str], HookChange]


def make_command(name: str, plan: Planner, summary: str, *, needs_host: bool = True) -> click.Command:
    """Make `install` or `uninstall`. Without `needs_host`, the default is every host that has the hook."""
    host_help = "The coding agent."
    if not needs_host:
        host_help += " By default, each one that has the hook."

    @click.command(
        name, help=summary, epilog=examples(f"{name} --host codex", f"{name} --host claude --user --dry-run")
    )
    @click.option("--host", required=needs_host, type=click.Choice(list(host_setups())), help=host_help)
    @click.option("--user", is_flag=True, help="Change your own settings, which apply to every project.")
    @click.option("--shared", is_flag=True, help="Change the settings that the project commits for the team.")
    @click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
    @json_option
    def command(host: str | None, user: bool, shared: bool, dry_run: bool, as_json: bool) -> None:
        scope = _scope(user, shared)
        root = Path(find_root(Path.cwd()))
        for each in _hosts(host, root, as_json):
            if dry_run:
                change = plan(root, host_setup(each), scope)
            else:
                with one_writer():
                    change = plan(root, host_setup(each), scope)
                    apply_changes([change])
            if as_json:
                say_json(_report_json(change, dry_run))
            else:
                _say_report(change, root, dry_run)

    return command


def _hosts(given: str | None, root: Path, as_json: bool) -> list[str]:
    """Return the host that was given, or else each that has the hook."""
    if given:
        return [given]
    if as_json:
        raise click.UsageError("--json reports on one agent, so give --host too.")
    hosts = [name for name, scopes in hook_scopes(root).items() if scopes]
    if not hosts:
        say_lines(f"No coding agent has the hook in {root}.")
    return hosts


def _scope(user: bool, shared: bool) -> str:
    if user and shared:
        raise click.UsageError("Give --user or --shared, not both.")
    if user:
        return "user"
    if shared:
        return "shared"
    return "local"


def _report_json(change: HookChange, dry_run: bool) -> dict[str, object]:
    return {
        **change.as_json(),
        "dry_run": dry_run,
        "written": [str(path) for path in change.files],
        "deleted": [str(path) for path in change.deleted],
        "notes": change.notes,
    }


def _say_report(change: HookChange, root: Path, dry_run: bool) -> None:
    say_lines(change.sentence(root, dry_run=dry_run))
    for title in change.also_removed:
        say_lines(f"Would remove {title}." if dry_run else f"Removed {title}.")
    if dry_run:
        if change.command:
            say(f"  command: {change.command}")
        for path in change.files:
            say(f"  write: {path}")
        for path in change.deleted:
            say(f"  delete: {path}")
    for note in change.notes:
        say_lines(note)


command = make_command("install", plan_install, "Register the hook with a coding agent.")
