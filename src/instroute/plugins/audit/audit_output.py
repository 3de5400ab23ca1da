"""Printing an audit or a plan to prune, as text or as JSON."""

import json
from pathlib import Path

from instroute import Fault
from instroute.plugins.audit.findings import LONG_INDEX_LINES, Finding, short_path
from instroute.plugins.audit.pruning import STALE_DAYS, PrunePlan
from instroute.plugins.audit.report import Audit
from instroute.project.boundary import real_path
from instroute.terminal import say, say_faults, say_json, say_lines, say_next, say_paragraph, say_result, say_table
from instroute.text.display import counted, one_line
from instroute.text.prices import describe_prices, show_dollars
from instroute.text.tokens import ENCODING

_BAR_WIDTH = 30
_ENTRY_WIDTH = 80
_CONDITIONS = {
    "nested": "with a file in its folder",
    "paths": "with a file that matches its paths",
    "approval": "once you approve external imports",
}


def print_audit_json(audit: Audit, requests: int) -> None:
    prices = audit.prices
    report = {
        "always": [text._asdict() for text in audit.always],
        "on_demand": [text._asdict() for text in audit.on_demand],
        "tokens": audit.tokens,
        "encoding": ENCODING,
        "cost": audit.cost(requests)._asdict(),
        "cache_factors": {
            "write": round(prices.cache_write_1h / prices.input, 6),
            "read": round(prices.cache_read / prices.input, 6),
        },
        "prices": prices._asdict(),
        "dropped_memory_lines": audit.dropped_memory_lines,
        "conversations": audit.conversations,
        "findings": [_finding_as_json(finding, audit.start) for finding in audit.findings],
    }
    say_json(report)


def _finding_as_json(finding: Finding, start: Path) -> dict[str, object]:
    fields = finding._asdict()
    fields["file"] = short_path(fields.pop("path"), start)
    return fields


def print_audit(audit: Audit, requests: int) -> None:
    say_result(audit.verdict)
    _print_findings(audit)
    say()
    if audit.always:
        say(f"Every conversation starts with {counted(audit.tokens, 'token')} of instructions, skills and memory.")
        say()
        _print_chart(audit)
        say()
        _print_cost(audit, requests)
    else:
        say("No instructions, skills or memory are loaded before the first prompt.")
    if audit.on_demand:
        say()
        rows = [(one_line(text.name), text.tokens, _CONDITIONS[text.when]) for text in audit.on_demand]
        say_table(["on demand", "tokens", "loads"], rows)
    say()
    say_next("To have the instructions checked and mended, tell your agent:", "run `instroute brief` and follow it")


def _print_findings(audit: Audit) -> None:
    """Those from conversations stand apart. The others are one line each, and may share it."""
    faults = []
    for finding in audit.findings:
        fault = Fault(audit.file_of(finding), finding.line, finding.message)
        if not finding.dollars and not finding.settings:
            faults.append(fault)
            continue
        say()
        say_faults([fault], err=False)
        say_paragraph(finding.cost, indent="  ", hanging="  ")
        if finding.settings:
            say(f"  {json.dumps(finding.settings, ensure_ascii=False)}")  # on one line, so that it can be pasted
    if faults:
        say()
        say_faults(faults, err=False)


def _print_chart(audit: Audit) -> None:
    largest_first = sorted(audit.always, key=lambda text: text.tokens, reverse=True)
    largest = largest_first[0].tokens
    rows = []
    for text in largest_first:
        width = max(1, round(_BAR_WIDTH * text.tokens / largest))
        rows.append((one_line(text.name), text.tokens, "#" * width))
    rows.append(("total", audit.tokens, f"({ENCODING})"))
    say_table(["in every conversation", "tokens", ""], rows)


def _print_cost(audit: Audit, requests: int) -> None:
    cost = audit.cost(requests)
    prices = audit.prices
    say(f"Over {counted(cost.requests, 'request')}, in tokens at the input price:")
    say(f"  {cost.uncached:,} without prompt caching ({show_dollars(prices.dollars(uncached=cost.uncached))})")
    say(f"  {cost.cached:,} with it ({show_dollars(prices.dollars(uncached=cost.cached))}): one write, then reads")
    say_paragraph(describe_prices(prices))


def print_pruning_json(plan: PrunePlan, *, written: bool) -> None:
    moved = [{"line": entry.span.start + 1, "days": entry.days, "text": entry.first_line} for entry in plan.moved]
    report = {
        "index": str(plan.before.path),
        "archive": str(plan.archive),
        "lines_before": len(plan.before.lines),
        "lines_after": len(plan.after.lines),
        "moved": moved,
        "written": written and bool(moved),
    }
    say_json(report)


def print_pruning(plan: PrunePlan, folder: Path, *, written: bool) -> None:
    lines_before = len(plan.before.lines)
    lines_after = len(plan.after.lines)
    if plan.moved:
        _print_moved(plan, folder, written)
        say(f"The index goes from {lines_before:,} lines to {lines_after:,}.")
    else:
        say(f"Nothing to move. Lines in the index: {lines_before:,}.")
    if lines_after > LONG_INDEX_LINES:
        say_lines(f"The rest is feedback, preferences, under {STALE_DAYS} days old or not a list. Shorten it by hand.")
    if plan.moved and not written:
        say("Nothing was changed. Add --write to do it.")


def _print_moved(plan: PrunePlan, folder: Path, written: bool) -> None:
    rows = [(entry.span.start + 1, entry.days, one_line(entry.first_line[:_ENTRY_WIDTH])) for entry in plan.moved]
    say_table(["line", "days", "entry"], rows)
    verb = "Moved" if written else "Would move"
    entries = counted(len(plan.moved), "entry", "entries")
    archive = short_path(plan.archive, real_path(folder))
    say_lines(f"\n{verb} {entries} to {one_line(archive)}")
