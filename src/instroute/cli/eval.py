"""`instroute eval` scores a library on a file of cases, and on its own examples."""

from collections.abc import Iterator
from functools import partial

import click

from instroute.cli.cases import Case, Outcome, Scores, example_cases, read_cases, run_cases, scores_of
from instroute.cli.compiled_library import CompiledLibrary, compile_in_memory
from instroute.cli.inputs import router_for
from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.terminal import examples, exit_on, json_option, library_option, say, say_json, say_lines, say_table
from instroute.text.display import one_line, shortened

_percent_option = partial(click.option, type=click.FloatRange(0, 100), metavar="PERCENT")
_MAX_PROMPT_CHARACTERS = 101  # with the ellipsis
_EXAMPLES_NOTE = "\nEach example is tried as if it were not saved, to test other wordings. For a miss, add a keyword."
_MEANINGS = {
    "hit": "prompts that select an expected instruction",
    "first": "prompts whose first choice is an expected one",
    "reach": "prompts that select it, or at least name it",
    "files": "instructions selected for a prompt, on average",
    "whole": "selected instructions that are sent in full",
    "false_fire": 'prompts marked "none" that select something',
    "rejected": 'prompts that select one listed in "reject"',
}


@click.command("eval", epilog=examples("eval", "eval cases.jsonl --min-hit 90"))
@click.argument("cases", required=False, type=click.Path(exists=True, dir_okay=False))
@_percent_option("--min-hit", help="Fail if fewer prompts select an expected instruction.")
@_percent_option("--min-first", help="Fail if fewer prompts select it as their first choice.")
@_percent_option("--min-reach", help="Fail if fewer prompts select it or at least name it.")
@_percent_option("--max-false-fire", help='Fail if more prompts marked "none" select something.')
@click.option("--misses", type=click.IntRange(0), default=10, show_default=True, help="How many misses to list.")
@library_option
@json_option
def command(cases: str | None, misses: int, library: str | None, as_json: bool, **limits: float | None) -> None:
    """Measure how often prompts get the right instructions.

    This tries the `examples` of your instructions, and the prompts in CASES, a file with one JSON object on each line:

    \b
      {"prompt": "commit this", "expect": ["git"], "reject": ["testing"]}
      {"prompt": "thanks", "none": true}
    """
    compiled = compile_in_memory(router_for(library).libraries)
    exit_on(compiled.index.faults)  # the scores of a broken library would mislead
    sets = _case_sets(compiled, cases)
    scores = {}
    failures = []
    for name, listed in sets.items():
        outcomes = run_cases(compiled, listed)
        scores[name] = scores_of(outcomes)
        failures += [outcome for outcome in outcomes if outcome.problem]
    failures.sort(key=_severity, reverse=True)

    if as_json:
        report = {name: {"prompts": len(sets[name]), **scores[name]._asdict()} for name in sets}
        say_json({**report, "misses": list(map(_failure_as_json, failures))})
    else:
        _say_scores(sets, scores)
        _say_failures(failures, misses)
        if "examples" in scores and scores["examples"].hit != 100:
            say_lines(_EXAMPLES_NOTE)
    exit_on([Fault("", 0, problem) for option in limits for problem in _check_limit(scores, option, limits[option])])


def _case_sets(library: CompiledLibrary, cases_path: str | None) -> dict[str, list[Case]]:
    sets = {}
    if cases_path:
        sets["cases"] = read_cases(cases_path)
        _require_known_names(sets["cases"], library)
    if saved_examples := example_cases(library):
        sets["examples"] = saved_examples
    if not sets:
        raise InstrouteError("There is nothing to score. Pass a file of cases, or give instructions `examples`.")
    return sets


def _require_known_names(cases: list[Case], library: CompiledLibrary) -> None:
    """Refuse a misspelt name, which would count as a miss, or as a successful rejection."""
    names = {instruction.name for instruction in library.instructions.values()}
    for case in cases:
        for name in case.expect + case.reject:
            if name not in names:
                remedy = did_you_mean(name, sorted(names), "`instroute list` shows the names.")
                raise InstrouteError(f'"{name}" names no instruction. {remedy}', case.file, case.line)


def _severity(failure: Outcome) -> tuple[bool, bool]:
    """Rank a file that is out of reach above one that is wrongly selected, and both above one only pointed to."""
    is_out_of_reach = bool(failure.case.expect) and not failure.is_reached
    return is_out_of_reach, bool(failure.unwanted)


def _check_limit(scores: dict[str, Scores], option: str, limit: float | None) -> Iterator[str]:
    """Yield a sentence for each set that fails a limit. The option, such as "min_hit", names the figure."""
    if limit is None:
        return
    bound, _, figure = option.partition("_")
    flag = "--" + option.replace("_", "-")
    values = {name: getattr(scored, figure) for name, scored in scores.items()}
    measured = {name: value for name, value in values.items() if value is not None}
    if not measured:
        yield f"None of the prompts counts for {flag}. Add some that do, or leave the option out."
    for name, value in measured.items():
        fails = {"min": value < limit, "max": value > limit}
        if fails[bound]:
            yield f"For the {name}, {figure.replace('_', ' ')} is {value:.1f}%, which fails {flag} {limit:g}."


def _failure_as_json(failure: Outcome) -> dict[str, object]:
    return {**failure.case._asdict(), "selected": failure.selected, "why": failure.problem}


def _say_scores(sets: dict[str, list[Case]], scores: dict[str, Scores]) -> None:
    rows = [["prompts", *(f"{len(cases):,}" for cases in sets.values()), ""]]
    for figure, meaning in _MEANINGS.items():
        cells = [_cell(figure, getattr(scored, figure)) for scored in scores.values()]
        rows.append([figure.replace("_", " "), *cells, meaning])
    say_table(["", *sets, "what it counts"], rows)


def _cell(figure: str, value: float | None) -> str:
    if value is None:
        return "-"
    if figure == "files":
        return f"{value:.2f}"
    return f"{value:.1f}%"


def _say_failures(failures: list[Outcome], limit: int) -> None:
    for failure in failures[:limit]:
        case = failure.case
        prompt = shortened(one_line(case.prompt), _MAX_PROMPT_CHARACTERS)
        say_lines(f"\n{case.file}:{case.line}: {prompt}\n  {failure.problem}.")
    if len(failures) > limit:
        say(f"\n{len(failures) - limit:,} more. --misses {len(failures)} lists them all.")
