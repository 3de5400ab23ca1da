"""Telling the user what `instroute init` did, what other tools' rules cost, and what to try next."""

from contextlib import suppress

from instroute.cli.adoption_cost import AdoptionCost, adoption_cost
from instroute.errors import InstrouteError
from instroute.project.root import PROJECT_LIBRARY, VAULT_INSTRUCTIONS
from instroute.setup.initialize import Initialized
from instroute.setup.starters import SAMPLE_PROMPTS


def report_json(done: Initialized) -> dict[str, object]:
    return {
        "root": str(done.root),
        "starter": done.starter.name,
        "instructions": done.library.added,
        "adopted": done.library.adopted,
        "not_adopted": done.library.not_adopted,
        "costs": {name: cost._asdict() for name, cost in _costs(done).items() if cost},
        "hooks": [hook.as_json() for hook in done.hooks],
        **done.from_plugins.json,
        "written": [str(path) for path in done.written],
        "notes": done.notes,
    }


def report_text(done: Initialized) -> str:
    lines = [_library_line(done)]
    for hook in done.hooks:
        lines.append(hook.sentence(done.root))
    lines += done.from_plugins.lines
    lines += done.notes
    lines += _adoption_lines(done)
    lines += ["", *_things_to_try(done)]
    titles = " or ".join(hook.host.title for hook in done.hooks if hook.outcome != "plugin")
    if titles:
        lines.append(f"To use the hook, start {titles} in {done.root}")
    lines.append("Your agent can review your instructions, and have the hook enforce some of them. Tell it:")
    lines.append("  Run `instroute brief` and follow it.")
    return "\n".join(lines)


def _adoption_lines(done: Initialized) -> list[str]:
    adopted, not_adopted = done.library.adopted, done.library.not_adopted
    costs = _costs(done)
    lines = []
    if adopted:
        lines += [
            "",
            f"The files in {'/, '.join(adopted)}/ stay where they are, and are sent when they apply.",
        ]
    if cost := costs.get("adopted"):
        lines.append(cost.sentence())
    if not_adopted:
        lines += ["", f"Found {'/, '.join(not_adopted)}/, whose rules instroute does not send."]
        lines.append("To have them sent when they apply: instroute init --adopt")
    if cost := costs.get("not_adopted"):
        lines.append(cost.sentence())
    return lines


def _costs(done: Initialized) -> dict[str, AdoptionCost | None]:
    """Return the cost of the folders that were adopted, and the further cost of those that were not."""
    library, config = done.library, done.library.config
    # A vault's folder takes the place of a starter, so it is part of what the others are compared with.
    vault = [folder for folder in library.adopted if folder == VAULT_INSTRUCTIONS]
    costs = {}
    with suppress(InstrouteError, OSError):  # the project is set up all the same
        if library.adopted != vault:
            costs["adopted"] = adoption_cost(done.root, config.name, config.with_sources(vault), is_adopted=True)
        if library.not_adopted:
            with_all = config.with_sources(library.adopted + library.not_adopted)
            costs["not_adopted"] = adoption_cost(done.root, config.name, with_all, is_adopted=False)
    return costs


def _library_line(done: Initialized) -> str:
    because = ""
    if done.starter.reason:
        because = f", as {done.starter.reason}"
    if done.library.added:
        names = ", ".join(done.library.added)
        return f"Put the starter rules for {done.starter.name} in {PROJECT_LIBRARY}/{because}: {names}."
    if done.library.config.exists and done.library.adopted:
        return f"Added the folders of rules to `sources` in {done.library.config.name}."
    if done.library.files:
        return f"Set up {PROJECT_LIBRARY}/ with no starter files{because}."
    return f"Kept {PROJECT_LIBRARY}/ as it is."


def _things_to_try(done: Initialized) -> list[str]:
    if done.starter.name in SAMPLE_PROMPTS:
        return [f'Try: instroute route "{SAMPLE_PROMPTS[done.starter.name]}"']
    if done.library.adopted:
        return ["Try: instroute list"]
    return []
