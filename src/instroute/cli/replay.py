"""`instroute replay` prints the report of `replay.run`, as text or as JSON."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from instroute.errors import InstrouteError
from instroute.project.boundary import real_path
from instroute.project.root import find_root
from instroute.project.walk import MARKDOWN
from instroute.routing import DENY, DENY_ONCE
from instroute.routing.plugin_access import Plugins
from instroute.terminal import (
    WIDTH,
    examples,
    exit_on,
    json_option,
    library_option,
    say,
    say_json,
    say_next,
    say_paragraph,
    say_result,
    say_table,
)
from instroute.text.display import counted, shortened
from instroute.text.prices import describe_prices, show_dollars
from instroute.text.tokens import ENCODING

if TYPE_CHECKING:
    from instroute.replay.report import HoldReport, InstructionReport, Report

_MAX_ROWS = 25
_MAX_NAME = 30
_MAX_HOLDS = 6  # shown in full, but at least one for each reason
_MAX_USUAL = 10
_MAX_COMMANDS = 4
_MAX_COMMAND = 70  # characters
_OTHER_COLUMNS = 28  # of the table of instructions: the numbers, and the gaps
_DERIVED = ("tokens_without", "tokens_with", "dollars_saved", "share_of_bill_saved")  # properties of Totals
_NOT_IN_JSON = ("timeline", "file_to_split")


@click.command("replay", epilog=examples("replay", "replay --plan CLAUDE.md"))
@click.argument("transcripts", metavar="[TRANSCRIPT]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--plan",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Try a split that is not written yet: a saved plan, or the file to split.",
)
@library_option
@json_option
def command(transcripts: tuple[Path, ...], plan: Path | None, library: str | None, as_json: bool) -> None:
    """Run past conversations through the library.

    It takes this project's Claude Code and Codex conversations, or the files and folders that you name.
    Without any, it takes the latest commits. Nothing is changed, and nothing in a transcript is run.
    """
    # Imported late, since `instroute --help` loads every command.
    from instroute.replay.run import replay

    root = Path(find_root(real_path(Path.cwd())))
    report = replay(root, transcripts, planned=_planned_files(plan), library=library)
    if transcripts and not report.conversations:
        raise InstrouteError("This has no conversation. Name a transcript of Claude Code or Codex.", transcripts[0])
    if as_json:
        never = [one.name for one in report.never_arrived]
        say_json(_as_json(report) | {"never_arrived": never, "encoding": ENCODING})
    else:
        _say_report(report, plan)
    exit_on(report.faults)


def _planned_files(plan: Path | None) -> dict[Path, str]:
    if not plan:
        return {}
    plugins = Plugins()
    files = plugins.first("instroute_planned_files", dict, plan=plan)
    if files is None:
        exit_on(plugins.faults)
        raise InstrouteError("No plugin can read this plan. See whether `instroute plugins` shows one as off.", plan)
    return files


def _as_json(value: Any) -> Any:
    """Return `value` with an object in the place of each named tuple."""
    if isinstance(value, list):
        return list(map(_as_json, value))
    if not hasattr(value, "_fields"):
        return value
    names = [name for name in (*value._fields, *_DERIVED) if hasattr(value, name) and name not in _NOT_IN_JSON]
    return {name: _as_json(getattr(value, name)) for name in names}


def _say_report(report: Report, plan: Path | None) -> None:
    say_result(report.verdict)
    _say_sources(report)
    if report.conversations:
        _say_findings(report)
    if plan and plan.suffix.lower() in MARKDOWN:
        say()
        say_next("To see what would move:", shlex.join(["instroute", "split", plan.as_posix()]))
    elif report.conversations:
        _say_next_step(report)


def _say_findings(report: Report) -> None:
    _say_money(report)
    _say_instructions(report)
    _say_missing(report)
    _say_lessons(report)
    _say_busy_triggers(report)
    _say_duties(report)
    _say_holds(report)
    _say_context(report)
    _say_read_savings(report)
    if report.totals.bill:
        _say_apart(describe_prices(report.prices))


def _say_next_step(report: Report) -> None:
    if report.file_to_split:
        file = os.path.relpath(report.file_to_split).replace(os.sep, "/")  # which every shell takes without quotes
        say()
        say_next("To see if a split would pay:", shlex.join(["instroute", "split", file]))
    elif not report.instructions:
        _say_apart("No instruction is routed here yet. Tell your agent to run `instroute brief` and follow it.")


def _say_sources(report: Report) -> None:
    if report.source == "git log" and report.conversations:
        _say_apart(
            "With no conversation to replay, each commit's subject stands for a prompt, and its files for edits. "
            "A real conversation reads more files, so more rules would be sent in it."
        )
    if report.skipped:
        _say_apart(f"{counted(report.skipped, 'transcript')} could not be read, and did not count.")
    if report.partial:
        _say_apart(f"{counted(report.partial, 'transcript')} could be read only in part.")


def _say_money(report: Report) -> None:
    totals = report.totals
    if not totals.bill:
        return
    if not totals.dollars_saved:
        say(f"The bill was {show_dollars(totals.bill)}.")
        return
    outcome = "less" if totals.dollars_saved >= 0 else "more"
    text = f"That is {show_dollars(abs(totals.dollars_saved))} {outcome}, on a bill of {show_dollars(totals.bill)}."
    if totals.extra_requests:
        text += f" It allows for {counted(totals.extra_requests, 'request')} that holds would add."
    dearer = sum(conversation.totals.dollars_saved < 0 for conversation in report.conversations)
    if dearer and outcome == "less":
        text += f" {counted(dearer, 'conversation')} would have cost more."
    say_paragraph(text)


def _say_instructions(report: Report) -> None:
    arrived = [one for one in report.instructions if one.conversations]
    if not arrived:
        return
    shown = arrived[:_MAX_ROWS]
    names = [shortened(one.name, _MAX_NAME) for one in shown]
    room = WIDTH - _OTHER_COLUMNS - max(map(len, [*names, "instruction"]))
    rows = [
        (name, one.tokens, one.conversations, one.median_request or 0, shortened(_triggers(one), room))
        for name, one in zip(names, shown, strict=True)
    ]
    say()
    say_table(["instruction", "tokens", "came in", "request", "first brought by"], rows)
    noun = "conversations" if report.source == "transcripts" else "commits"
    say_paragraph(f"came in: how many {noun}. request: the first that usually has it.")
    if len(arrived) > _MAX_ROWS:
        say(f"{len(arrived) - _MAX_ROWS:,} more arrive less often; --json lists them.")


def _triggers(instruction: InstructionReport) -> str:
    if len(instruction.triggers) == 1:
        return next(iter(instruction.triggers))
    return "; ".join(f"{trigger} {times}x" for trigger, times in instruction.triggers.items())


def _say_missing(report: Report) -> None:
    _say_names("Never arrived", report.never_arrived)
    if report.tokens_never_sent:
        tokens = counted(report.tokens_never_sent, "token")
        say_paragraph(f"That saves up to {tokens} a request, but is a loss if the work needed them.")
    _say_names("Only named, since they are skills or too long to send", report.only_named)
    untested = [one for one in report.instructions if one.is_untested]
    _say_names("Commits do not show the commands and tools that would bring", untested)
    missed = [one for one in report.instructions if one.read_by_agent]
    _say_names("The agent had to read these by itself, which is counted as loading them", missed)


def _say_busy_triggers(report: Report) -> None:
    if report.busy_triggers:
        say()
        say("These triggers fire nearly always. Narrow them, or keep the text always loaded:")
    for busy in report.busy_triggers[:_MAX_ROWS]:
        text = f'{busy.name}: "{busy.trigger}", in {busy.conversations:,} of {len(report.conversations):,}'
        say_paragraph(text, indent="  ", hanging="    ")


def _say_lessons(report: Report) -> None:
    if report.lessons:
        say("To have them sent next time, save the prompts that needed them:")
    for lesson in report.lessons:
        say(f"  {lesson.command}")  # on one line, so that it can be pasted


def _say_duties(report: Report) -> None:
    if report.duties:
        say()
        rows = [(duty.name, duty.occasions, duty.skipped, ", ".join(duty.requires)) for duty in report.duties]
        say_table(["duty", "due", "skipped", "requires"], rows)
        say_paragraph("A transcript seldom shows what a script edited, so the hook may hold more often than this.")


def _say_holds(report: Report) -> None:
    groups: dict[tuple[str, str], list[HoldReport]] = {}
    for hold in report.holds:
        groups.setdefault((hold.instruction, hold.why), []).append(hold)
    largest = sorted(groups.values(), key=len, reverse=True)[:_MAX_ROWS]
    shown = 0
    for holds in largest:
        _say_apart(f"{holds[0].instruction}, {counted(len(holds), 'hold')}: {holds[0].why}.")
        if holds[0].cause in (DENY, DENY_ONCE):
            shown += _say_denied_calls(holds)
            continue
        _say_usual_commands(holds)
        for hold in holds[: max(1, _MAX_HOLDS // len(largest))]:
            _say_hold(hold)
            shown += 1
    holding = {hold.instruction for hold in report.holds}
    quiet = [one for one in report.instructions if one.is_check and one.name not in holding]
    if report.source == "transcripts":
        _say_names("These checks would have held nothing", quiet)
    if any(hold.commands for hold in report.holds):
        _say_apart("If a command that ran is as good, add it as an alternative: `requires: [[make test, make ci]]`.")
    if shown < len(report.holds):
        say_paragraph(f"Not all are shown. With --json, `holds` lists all {len(report.holds):,}.")


def _say_denied_calls(holds: Sequence[HoldReport]) -> int:
    """Show the most frequent calls, each with the lines that were quoted. Return the number of holds that they had."""
    calls = Counter(hold.call for hold in holds).most_common(_MAX_USUAL)
    for call, times in calls:
        say_paragraph(f"{times}x {call}", indent="  ", hanging="     ")
        quotes = Counter(hold.quote for hold in holds if hold.call == call and hold.quote)
        for quote, _ in quotes.most_common(_MAX_COMMANDS):
            say_paragraph(quote, indent="     > ", hanging="       ")
    return sum(times for _, times in calls)


def _say_usual_commands(holds: Sequence[HoldReport]) -> None:
    from instroute.replay.holds import usual_commands

    usual = [f"{_commands([command])} {times}x" for command, times in usual_commands(holds).most_common(_MAX_USUAL)]
    if usual and len(holds) > 1:
        say_paragraph(f"Ran instead: {', '.join(usual)}.", indent="  ", hanging="    ")


def _say_hold(hold: HoldReport) -> None:
    say_paragraph(f"{hold.time[:16]} UTC, in {hold.conversation}", indent="  ")
    lines = {
        "held": hold.call or "the turn's end",
        "last edited": ", ".join(hold.edited),
        "ran since": _commands(hold.commands),
        "ran before that edit": _commands(hold.earlier_commands),
    }
    if hold.has_unread_subagent:
        lines["unknown"] = "what a subagent ran"
    for label, text in lines.items():
        if text:
            say_paragraph(f"{label}: {text}", indent="    ", hanging="      ")


def _commands(commands: Sequence[str]) -> str:
    return ", ".join(f"`{shortened(command, _MAX_COMMAND)}`" for command in commands[:_MAX_COMMANDS])


def _say_context(report: Report) -> None:
    size = sum(report.context.values())
    if size:
        say()
        rows = [(part, f"{tokens / size:5.0%}") for part, tokens in report.context.items()]
        say_table([f"what fills the mean request of {size:,} tokens", "share"], rows)


def _say_read_savings(report: Report) -> None:
    if not report.read_savings:
        return
    say()
    rows = []
    for saving in report.read_savings:
        share = saving.dollars / report.totals.bill
        rows.append((saving.label, saving.reads, f"{share:.1%} of the bill ({show_dollars(saving.dollars)})"))
    say_table(["cheaper reads", "reads", "would have saved at most"], rows)
    say_paragraph("An agent that then asks for the text undoes the saving, and adds a request.")


def _say_names(lead: str, instructions: Sequence[InstructionReport]) -> None:
    names = [one.name for one in instructions[:_MAX_ROWS]]
    if len(instructions) > _MAX_ROWS:
        names.append(f"and {len(instructions) - _MAX_ROWS:,} more")
    if names:
        _say_apart(f"{lead}: {', '.join(names)}.")


def _say_apart(text: str) -> None:
    say()
    say_paragraph(text)
