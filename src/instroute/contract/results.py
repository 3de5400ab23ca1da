"""The values that plugins return from their hooks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from instroute.errors import InstrouteError


@dataclass
class Part:
    """A definition, heading, key or run of lines. Lines count from 1, `end` is included, and 0 means unknown.

    `label` is what finds it, such as its name. `detail`, such as a sample, is the first thing that a budget drops.
    """

    label: str
    start: int
    end: int
    children: list[Part] = field(default_factory=list)
    detail: str = ""

    def __post_init__(self) -> None:
        self.children = self.children or []  # a plugin may pass None


@dataclass
class Outline:
    """The structure of a file.

    `kind` is "code", "data", "log" or "prose". `title` says what the file is: "Python", "CSV, 900 rows".
    """

    kind: str
    title: str
    parts: list[Part]


class BudgetError(InstrouteError, ValueError):
    """The system messages and a useful part of the latest request do not fit."""


@dataclass
class Trimmed:
    """A conversation that fits its budget.

    `dropped` and `clipped` are positions in the input. `note` is what the model is told about them.
    """

    messages: list[Any]
    _: KW_ONLY
    dropped: list[int] = field(default_factory=list)
    clipped: list[int] = field(default_factory=list)
    note: str = ""
    tokens: int = 0

    def __post_init__(self) -> None:
        # A plugin may pass any sequence, such as a range.
        self.dropped = list(self.dropped)
        self.clipped = list(self.clipped)

    @property
    def report(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "dropped": self.dropped, "clipped": self.clipped, "note": self.note}


@dataclass(frozen=True, kw_only=True)
class InitPlan:
    """A plugin's part of `instroute init`. If either this plan or init's own is refused, nothing is written."""

    files: Mapping[Path, bytes] = field(default_factory=dict)  # in the project; those that differ are replaced
    hosts: Sequence[str] = ()  # names of more hosts to register the hook with
    lines: Sequence[str] = ()  # printed after those on the hooks
    json: Mapping[str, object] = field(default_factory=dict)  # more keys for `--json`


@dataclass(frozen=True, kw_only=True)
class UninstallPlan:
    """A plugin's part of `instroute uninstall`."""

    deleted: Sequence[Path] = ()  # in the project, in order; a folder goes only if nothing else is left in it
    title: str = ""  # what those are, to follow "Removed"
    lines: Sequence[str] = ()  # printed with or without --dry-run
