"""The page's row for each instruction: its triggers, its mistakes, and what became of it in past conversations."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from instroute import Fault, InstrouteError, Router
from instroute.text.files import read_text
from instroute.toolkit.checks import Checked, check_library
from instroute.toolkit.library import SENDING_KEYS, ListedFile, item_text, items, parse_yaml, read_inventory
from instroute.toolkit.replay import HoldReport, InstructionReport, Report

_MAX_INSTRUCTIONS = 1000
_MAX_REASONS = 3
_MAX_KEYMAP_BYTES = 5_000_000
_CHECK_KEYS = ("requires", "deny", "writes")


class Row(NamedTuple):
    file: ListedFile
    flags: list[str]  # such as "always"
    triggers: dict[str, list[str]]  # the values of each key that has some
    faults: list[tuple[str, Fault]]  # each after "error" or "warning"
    arrivals: InstructionReport | None  # None if it is left to the host
    why_not: list[tuple[str, int]]  # with the number of conversations that it never came in, most frequent first
    holds: list[HoldReport]

    @property
    def is_check(self) -> bool:
        return bool(self.holds) or any(self.file.triggers.get(key) for key in _CHECK_KEYS)


class Library(NamedTuple):
    exists: bool
    checked: Checked
    rows: list[Row]  # most frequent first
    total: int  # of the rows, some of which may be left out
    tokens: int
    other_faults: list[tuple[str, Fault]]  # that belong to no row


def list_library(root: Path, report: Report) -> Library:
    router = Router(cwd=root)
    inventory = read_inventory(router)
    arrivals = {one.name: one for one in report.instructions}
    files = {file.name: file for file in inventory.files}
    for name, nested in arrivals.items():  # a subfolder's own file is in no library
        files.setdefault(name, ListedFile(name, str(root / name), "nested", nested.tokens, {}, ""))
    checked = check_library(router) if router.libraries else Checked(0, [], [])
    faults = _faults_by_name(checked, files, root)
    reasons = _reasons_by_name(report)

    frequency = {name: one.conversations for name, one in arrivals.items()}
    rows = []
    for name in sorted(files, key=lambda name: (name not in faults, -frequency.get(name, 0), name))[:_MAX_INSTRUCTIONS]:
        holds = [hold for hold in report.holds if hold.instruction == name]
        flags, triggers = _triggers(files[name])
        why_not = reasons[name].most_common(_MAX_REASONS)
        rows.append(Row(files[name], flags, triggers, faults[name], arrivals.get(name), why_not, holds))
    return Library(bool(router.libraries), checked, rows, len(files), inventory.tokens, faults[""])


def _triggers(file: ListedFile) -> tuple[list[str], dict[str, list[str]]]:
    flags = []
    triggers = {}
    for name, key in SENDING_KEYS.items():
        value = file.triggers.get(name)
        if value and key.is_list:
            triggers[name] = list(map(item_text, value))
        elif value:
            flags.append(name if value is True else f"{name} {value}")
    return flags, triggers


def _reasons_by_name(report: Report) -> defaultdict[str, Counter[str]]:
    """Count why each instruction's text did not come. A weak match matters only if the instruction never arrived."""
    arrived = {one.name for one in report.instructions if one.conversations}
    reasons: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for conversation in report.conversations:
        sent: set[str] = set()
        missed: set[tuple[str, str]] = set()
        for moment in conversation.timeline:
            sent.update(moment.sent)
            missed.update(moment.named.items())
            missed.update(pair for pair in moment.unsent.items() if pair[0] not in arrived)
        for name, why in sorted(missed):
            if name not in sent:
                reasons[name][why] += 1
    return reasons


def _faults_by_name(
    checked: Checked, files: dict[str, ListedFile], root: Path
) -> defaultdict[str, list[tuple[str, Fault]]]:
    """A fault is in an instruction's own file, or in its entry in a keymap. Any other comes under ""."""
    by_path = {Path(file.path): name for name, file in files.items()}
    by_key = {name.rpartition("/")[2]: name for name in files} | {name: name for name in files}
    entries_of = cache(_keymap_entries)
    faults = defaultdict(list)
    for label, listed in (("error", checked.errors), ("warning", checked.warnings)):
        for fault in listed:
            path = root / fault.file
            keys = ["", *(key for key, line in entries_of(path) if line <= fault.line)]
            faults[by_path.get(path) or by_key.get(keys[-1].removesuffix(".md"), "")].append((label, fault))
    return faults


def _keymap_entries(path: Path) -> list[tuple[str, int]]:
    """Return each entry's key and line. There are none if `path` is no keymap that can be read."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return []
    try:
        node = parse_yaml(read_text(path, str(path), _MAX_KEYMAP_BYTES), str(path))
        return [(key, line) for key, line, _ in items(node)] if node else []
    except (InstrouteError, ValueError):
        return []
