"""Running cases against a library, and saying why one failed."""

from collections.abc import Sequence
from typing import NamedTuple

from instroute.authoring.cases import Case
from instroute.authoring.compiled_library import DEFAULT_CAP, CompiledLibrary, normalize_prompt
from instroute.authoring.scores import Outcome, outcome_of
from instroute.routing.explain import Candidate
from instroute.routing.router import Router
from instroute.terminal import with_progress

_FOLDS = 5


class Trial(NamedTuple):
    outcome: Outcome
    problem: str  # empty if the case passed


def example_cases(library: CompiledLibrary) -> list[Case]:
    """Return a case for each of the `examples`. An example that several files share may select any of them."""
    cases: dict[str, Case] = {}
    for instruction in library.instructions.values():
        for prompt, file, line in instruction.fields.get("examples", ()):
            key = normalize_prompt(prompt)
            case = cases.get(key, Case(prompt, file=file, line=line))
            cases[key] = case._replace(expect=(*case.expect, instruction.name))
    return list(cases.values())


def run_cases(library: CompiledLibrary, cases: Sequence[Case]) -> list[Trial]:
    """Route each case. A prompt that is also an example is routed on an index without that example."""
    held_out = _held_out_routers(library, cases)
    trials = []
    for case in with_progress(cases, "Routing"):
        router = held_out.get(normalize_prompt(case.prompt), library.router)
        trials.append(run_case(router, case))
    return trials


def failures_worst_first(trials: Sequence[Trial]) -> list[Trial]:
    """Return the failures: files out of reach, then files wrongly selected, then files only pointed to."""
    failures = [trial for trial in trials if trial.problem]
    return sorted(failures, key=_severity, reverse=True)


def _severity(trial: Trial) -> tuple[bool, bool]:
    outcome = trial.outcome
    is_out_of_reach = bool(outcome.case.expect) and not outcome.is_reached
    return is_out_of_reach, bool(outcome.unwanted)


def _held_out_routers(library: CompiledLibrary, cases: Sequence[Case]) -> dict[str, Router]:
    """Return, for each example among `cases`, a router that has not seen it."""
    asked = {normalize_prompt(case.prompt) for case in cases}
    examples = [normalize_prompt(case.prompt) for case in example_cases(library)]
    held_out = [prompt for prompt in examples if prompt in asked]
    fold_count = min(_FOLDS, len(held_out))
    routers = {}
    for start in with_progress(range(fold_count), "Holding out examples"):
        fold = set(held_out[start::_FOLDS])  # a file's examples are neighbours, so they go to different folds
        router = library.router_without_examples(fold)
        for prompt in fold:
            routers[prompt] = router
    return routers


def run_case(router: Router, case: Case) -> Trial:
    outcome = outcome_of(case, router.route(case.prompt, cap=DEFAULT_CAP))
    is_missed = bool(case.expect) and not outcome.is_hit
    if not is_missed and not outcome.unwanted:
        return Trial(outcome, "")

    # Explaining is slower, so only a failure is routed with it.
    candidates = router.route(case.prompt, cap=DEFAULT_CAP, explain=True).candidates
    problems = []
    if is_missed:
        problems.append(_why_missed(outcome, candidates))
    for candidate in candidates:
        if candidate.name in outcome.unwanted:
            causes = ", ".join(candidate.keywords or candidate.terms)
            problems.append(f"{candidate.name} is selected on {causes}: {candidate.why}")
    return Trial(outcome, "; ".join(problems))


def _why_missed(outcome: Outcome, candidates: Sequence[Candidate]) -> str:
    expected = outcome.case.expect
    verdict = "only pointed to" if outcome.is_reached else "missed"
    for candidate in candidates:
        if candidate.name in expected:
            return f"{candidate.name} is {verdict}: {candidate.why}"
    return f"{expected[0]} is {verdict}: no word of the prompt speaks for it"
