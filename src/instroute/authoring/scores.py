"""Scoring routing on labelled prompts."""

from collections.abc import Sequence
from typing import NamedTuple

from instroute.authoring.cases import Case
from instroute.routing.router import Routed


class Outcome(NamedTuple):
    """What routing made of one case."""

    case: Case
    selected: Sequence[str]
    pointers: Sequence[str] = ()
    sent_whole: Sequence[str] = ()

    @property
    def is_hit(self) -> bool:
        return any(name in self.case.expect for name in self.selected)

    @property
    def is_first(self) -> bool:
        """Whether an expected file leads the selection, the allowed files aside."""
        for name in self.selected:
            if name in self.case.expect:
                return True
            if name not in self.case.allow:
                return False
        return False

    @property
    def is_reached(self) -> bool:
        """Whether an expected file is selected or pointed to."""
        return self.is_hit or any(name in self.case.expect for name in self.pointers)

    @property
    def unwanted(self) -> list[str]:
        """The selected files that should not have been."""
        if self.case.none:
            return [name for name in self.selected if name not in self.case.allow]
        return [name for name in self.selected if name in self.case.reject]


class Scores(NamedTuple):
    """Percentages, except `files`, which is a mean. A figure is None where no case measures it."""

    hit: float | None
    first: float | None
    files: float | None
    false_fire: float | None
    reach: float | None
    whole: float | None
    rejected: float | None


def outcome_of(case: Case, routed: Routed) -> Outcome:
    if routed.reason != "match":  # defaults are no selection
        return Outcome(case, [], routed.pointers)
    sent_whole = [name for name in routed.names if routed.sent.get(name) == "whole"]
    return Outcome(case, routed.names, routed.pointers, sent_whole)


def scores_of(outcomes: Sequence[Outcome]) -> Scores:
    expecting = [outcome for outcome in outcomes if outcome.case.expect]
    expecting_none = [outcome for outcome in outcomes if outcome.case.none]
    rejecting = [outcome for outcome in outcomes if outcome.case.reject and not outcome.case.none]
    selected = sum(len(outcome.selected) for outcome in expecting)
    sent_whole = sum(len(outcome.sent_whole) for outcome in expecting)
    return Scores(
        hit=_percent_true([outcome.is_hit for outcome in expecting]),
        first=_percent_true([outcome.is_first for outcome in expecting]),
        files=_ratio(selected, len(expecting)),
        false_fire=_percent_true([bool(outcome.unwanted) for outcome in expecting_none]),
        reach=_percent_true([outcome.is_reached for outcome in expecting]),
        whole=_ratio(100 * sent_whole, selected),
        rejected=_percent_true([bool(outcome.unwanted) for outcome in rejecting]),
    )


def _percent_true(results: list[bool]) -> float | None:
    return _ratio(100 * results.count(True), len(results))


def _ratio(amount: int, total: int) -> float | None:
    if not total:
        return None
    return amount / total
