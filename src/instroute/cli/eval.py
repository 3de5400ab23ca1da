"""`instroute eval` scores a library on a file of cases, and on its own examples."""

from collections.abc import Iterator

import click

from instroute.cli.cases import Case, Outcome, Scores, example_cases, read_cases, run_cases, scores_of
from instroute.cli.compiled_library import CompiledLibrary, compile_in_memory
from instroute.cli.inputs import router_for
from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.terminal import examples, exit_on, json_option, library_option, say, say_json, say_lines, say_table
from instroute.text.display import one_line, shortened

_PERCENT = click.FloatRange(0, 100)
_MAX_PROMPT_CHARACTERS = 101  # with the ellipsis
_EXAMPLES_NOTE = "\nEach example is routed as if it were not saved, to test other wordings. Add a keyword for a miss."


@click.command("eval", epilog=examples("eval", "eval cases.jsonl --min-hit 90"))
@click.argument("cases", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("--min-hit", type=_PERCENT, help="Fail under this percentage of hits.")
@click.option("--min-first", type=_PERCENT, help="Fail under this percentage with the right file first.")
@click.option("--min-reach", type=_PERCENT, help="Fail under this percentage selected or pointed to.")
@click.option("--max-false-fire", type=_PERCENT, help="Fail over this percentage of false fires.")
@click.option("--misses", type=click.IntRange(0), default=10, show_default=True, help="How many misses to list.")
@library_option
@json_option
def command(cases: str | None, misses: int, library: str | None, as_json: bool, **limits: float | None) -> None:
    """Score routing on labelled prompts and on examples.

    CASES has one JSON object a line: {"prompt": "commit this", "expect": ["git"]}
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
        yield f"No case measures {flag}. Add some, or leave the option out."
    for name, value in measured.items():
        fails = {"min": value < limit, "max": value > limit}
        if fails[bound]:
            yield f"The {name} score {value:.1f}%, which fails {flag} {limit:g}."


def _failure_as_json(failure: Outcome) -> dict[str, object]:
    return {**failure.case._asdict(), "selected": failure.selected, "why": failure.problem}


def _say_scores(sets: dict[str, list[Case]], scores: dict[str, Scores]) -> None:
    figures = [figure.replace("_", " ") for figure in Scores._fields]
    say_table(["", "prompts", *figures], [[name, len(sets[name]), *_cells(scores[name])] for name in sets])


def _cells(scores: Scores) -> Iterator[str]:
    for figure, value in scores._asdict().items():
        if value is None:
            yield "-"
        elif figure == "files":
            yield f"{value:.2f}"
        else:
            yield f"{value:.1f}%"


def _say_failures(failures: list[Outcome], limit: int) -> None:
    for failure in failures[:limit]:
        case = failure.case
        prompt = shortened(one_line(case.prompt), _MAX_PROMPT_CHARACTERS)
        say_lines(f"\n{case.file}:{case.line}: {prompt}\n  {failure.problem}.")
    if len(failures) > limit:
        say(f"\n{len(failures) - limit:,} more. --misses {len(failures)} lists them all.")
