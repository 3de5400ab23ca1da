"""`instroute doctor` prints what `setup.doctor` finds."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from instroute.terminal import examples, json_option, say_json, say_labelled, say_lines, say_next, say_result
from instroute.text.display import counted, one_line

if TYPE_CHECKING:
    from instroute.setup.doctor import Diagnosis

_INDENT = " " * 18
_COLOURS = {"ok": "green", "fault": "red"}


@click.command("doctor", epilog=examples("doctor"))
@json_option
def command(as_json: bool) -> None:
    """Test the hook, and say how to mend each fault.

    Exits with status 1 if there is a fault.
    """
    # Imported late, since `instroute --help` loads every command.
    from instroute.setup.doctor import run_checks

    findings = run_checks(Path.cwd())
    healthy = all(finding.status != "fault" for finding in findings)
    if as_json:
        say_json({"ok": healthy, "findings": [finding._asdict() for finding in findings]})
    else:
        _report(findings)
    if not healthy:
        raise click.exceptions.Exit(1)


def _report(findings: list[Diagnosis]) -> None:
    statuses = [finding.status for finding in findings]
    if "fault" in statuses:
        say_result(f"Found {counted(statuses.count('fault'), 'fault')}.", "red")
    elif "warning" in statuses:
        say_result("The hook works, but see the warnings.", "yellow")
    else:
        say_result("Nothing is broken.", "green")
    for finding in findings:
        _say_finding(finding)


def _say_finding(finding: Diagnosis) -> None:
    colour = _COLOURS.get(finding.status, "yellow")
    say_labelled(f"{finding.status:<8} {finding.host:<8}", finding.message, colour, hanging=_INDENT)
    remedy = one_line(finding.remedy)
    if remedy.endswith("."):  # a sentence, and not a command
        say_lines(f"{_INDENT}To mend: {remedy}")
    elif remedy:
        say_next("To mend:", remedy, _INDENT)
