"""Labelled prompts: reading them from a JSON Lines file, routing them, and scoring the outcomes."""

import json
from collections.abc import Iterable, Sequence
from statistics import StatisticsError, fmean
from typing import Any, NamedTuple

from instroute.cli.compiled_library import DEFAULT_CAP, CompiledLibrary, normalize_prompt
from instroute.errors import InstrouteError
from instroute.library.folder import name_of
from instroute.routing.explain import Candidate
from instroute.routing.router import Routed, Router
from instroute.terminal import with_progress
from instroute.text.files import FilePath, read_text

_MAX_BYTES = 50_000_000
_SAMPLE = '{"prompt": "commit this", "expect": ["git"]}'
_FOLDS = 5
NO_WORD_MATCHES = "no word of the prompt matches it"


class Case(NamedTuple):
    """A prompt, and the names of the instructions that it should and should not select."""

    prompt: str
    expect: tuple[str, ...] = ()  # one of these should be selected
    reject: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()  # neither right nor wrong
    none: bool = False  # nothing should be selected
    file: str = ""
    line: int = 0


def read_cases(path: FilePath) -> list[Case]:
    file = str(path)
    lines = read_text(path, file, _MAX_BYTES).split("\n")
    cases = []
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            cases.append(_parse_case(text, file, line))
        except (ValueError, RecursionError) as error:
            raise InstrouteError(f"{error}. Write one case a line, such as {_SAMPLE}.", file, line) from error
    if not cases:
        raise InstrouteError(f"has no cases. Write one a line, such as {_SAMPLE}.", file)
    return cases


def _parse_case(text: str, file: str, line: int) -> Case:
    try:
        row = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"is not JSON ({error.msg})") from error
    if not isinstance(row, dict) or not isinstance(row.get("prompt"), str):
        raise ValueError('has no "prompt"')

    expect = _names_under(row, "expect")
    reject = _names_under(row, "reject")
    allow = _names_under(row, "allow")
    none = _expects_none(row, expect)
    if not (expect or reject or none):
        raise ValueError('needs "expect", "reject" or "none": true')
    return Case(row["prompt"], expect, reject, allow, none, file, line)


def _expects_none(row: dict[str, Any], expect: tuple[str, ...]) -> bool:
    none = row.get("none") or False
    if not isinstance(none, bool) or (none and expect):
        raise ValueError('"none" should be true or false, and false beside "expect"')
    return none


def _names_under(row: dict[str, Any], key: str) -> tuple[str, ...]:
    names = row.get(key) or []
    if not isinstance(names, list):
        names = [names]
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f'"{key}" should list names of instructions')
    return tuple(map(name_of, names))


class Outcome(NamedTuple):
    """What routing selected for one case."""

    case: Case
    selected: Sequence[str]
    pointers: Sequence[str] = ()
    sent_whole: Sequence[str] = ()
    problem: str = ""  # why the case failed, if `run_case` found that it did

    @property
    def is_hit(self) -> bool:
        return any(name in self.case.expect for name in self.selected)

    @property
    def is_first(self) -> bool:
        """Whether an expected file is selected first, not counting the allowed files."""
        for name in self.selected:
            if name in self.case.expect:
                return True
            if name not in self.case.allow:
                break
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
    return Scores(
        hit=_mean(100 * outcome.is_hit for outcome in expecting),
        first=_mean(100 * outcome.is_first for outcome in expecting),
        files=_mean(len(outcome.selected) for outcome in expecting),
        false_fire=_mean(100 * bool(outcome.unwanted) for outcome in expecting_none),
        reach=_mean(100 * outcome.is_reached for outcome in expecting),
        whole=_mean(100 * (name in outcome.sent_whole) for outcome in expecting for name in outcome.selected),
        rejected=_mean(100 * bool(outcome.unwanted) for outcome in rejecting),
    )


def _mean(values: Iterable[int]) -> float | None:
    try:
        return fmean(values)
    except StatisticsError:  # there are none
        return None


def example_cases(library: CompiledLibrary) -> list[Case]:
    """Return a case for each of the `examples`. An example that several files share may select any of them."""
    cases: dict[str, Case] = {}
    for instruction in library.instructions.values():
        for prompt, file, line in instruction.fields.get("examples", ()):
            key = normalize_prompt(prompt)
            case = cases.get(key, Case(prompt, file=file, line=line))
            cases[key] = case._replace(expect=(*case.expect, instruction.name))
    return list(cases.values())


def run_cases(library: CompiledLibrary, cases: Sequence[Case]) -> list[Outcome]:
    """Route each case. A prompt that is also an example is routed on an index without that example."""
    held_out = _held_out_routers(library, cases)
    outcomes = []
    for case in with_progress(cases, "Routing"):
        router = held_out.get(normalize_prompt(case.prompt), library.router)
        outcomes.append(run_case(router, case))
    return outcomes


def _held_out_routers(library: CompiledLibrary, cases: Sequence[Case]) -> dict[str, Router]:
    """Return, for each example among `cases`, a router that has not seen it."""
    asked = {normalize_prompt(case.prompt) for case in cases}
    examples = [normalize_prompt(case.prompt) for case in example_cases(library)]
    held_out = [prompt for prompt in examples if prompt in asked]
    routers: dict[str, Router] = {}
    for start in with_progress(range(min(_FOLDS, len(held_out))), "Holding out examples"):
        fold = set(held_out[start::_FOLDS])  # a file's examples are neighbours, so they go to different folds
        routers |= dict.fromkeys(fold, library.router_without_examples(fold))
    return routers


def run_case(router: Router, case: Case) -> Outcome:
    outcome = outcome_of(case, router.route(case.prompt, cap=DEFAULT_CAP))
    is_missed = bool(case.expect) and not outcome.is_hit
    if not is_missed and not outcome.unwanted:
        return outcome

    # Explaining is slower, so only a failure is routed with it.
    candidates = router.route(case.prompt, cap=DEFAULT_CAP, explain=True).candidates
    problems = []
    if is_missed:
        problems.append(_why_missed(outcome, candidates))
    for candidate in candidates:
        if candidate.name in outcome.unwanted:
            causes = ", ".join(candidate.keywords or candidate.terms)
            problems.append(f"{candidate.name} is wrongly selected, for {causes}: {candidate.why}")
    return outcome._replace(problem="; ".join(problems))


def _why_missed(outcome: Outcome, candidates: Sequence[Candidate]) -> str:
    expected = outcome.case.expect
    verdict = "only named" if outcome.is_reached else "missed"
    for candidate in candidates:
        if candidate.name in expected:
            return f"{candidate.name} is {verdict}: {candidate.why}"
    return f"{expected[0]} is {verdict}: {NO_WORD_MATCHES}"
