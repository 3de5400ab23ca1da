"""The command `audit`. `instroute --help` loads this module, so it imports the others late."""

from pathlib import Path

import click

from instroute.project.files import one_writer
from instroute.terminal import SETTING_UP, examples, json_option, listed_under


@listed_under(SETTING_UP)
@click.command("audit", epilog=examples("audit", "audit --prune --write"))
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--requests", type=click.IntRange(1, 10**6), default=50, show_default=True, help="In a conversation.")
@click.option("--prune", is_flag=True, help="Plan to move old entries from MEMORY.md to an archive.")
@click.option("--write", is_flag=True, help="Carry out --prune.")
@json_option
def command(folder: Path, requests: int, prune: bool, write: bool, as_json: bool) -> None:
    """Find what is wrong, missing or unused in the instructions.

    It reads the instruction files, git's history and this project's past conversations, and changes nothing.
    It also shows what every conversation pays before its first prompt. FOLDER is where the agent starts.
    """
    if write and not prune:
        raise click.UsageError("--write goes with --prune.")
    if prune:
        _prune(folder, write, as_json)
    else:
        _audit(folder, requests, as_json)


def _audit(folder: Path, requests: int, as_json: bool) -> None:
    from instroute.plugins.audit import audit_output, report

    audit = report.audit_folder(folder)
    if as_json:
        audit_output.print_audit_json(audit, requests)
    else:
        audit_output.print_audit(audit, requests)


def _prune(folder: Path, write: bool, as_json: bool) -> None:
    from instroute.plugins.audit import audit_output, pruning

    if write:
        with one_writer():
            plan = pruning.plan_pruning(folder)
            pruning.write_pruning(plan)
    else:
        plan = pruning.plan_pruning(folder)
    if as_json:
        audit_output.print_pruning_json(plan, written=write)
    else:
        audit_output.print_pruning(plan, folder, written=write)
