"""Which files an event matches, and in which order. This does not depend on what was sent before."""

from __future__ import annotations

import os

from instroute.index import HostRule
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence, Set

    from instroute.errors import Fault
    from instroute.events import Event, Tool
    from instroute.index.reader import Index
    from instroute.routing.evidence import Evidence
    from instroute.routing.prompts import Rescore

_MAX_COMMAND_CHARACTERS = 500


class Matches(Value):
    """The files that an event matches. The lists of file numbers are best first."""

    numbers: Sequence[int] = ()
    near: Sequence[int] = ()  # near misses
    fired: Mapping[int, list[str]] = EMPTY  # the triggers that fired
    changing: Set[int] = frozenset()  # the files that matched an edit or a command, and not only a read
    skills: Sequence[int] = ()  # which are named, and are not among `numbers`
    skills_in_use: Set[int] = frozenset()  # those that the event itself calls
    host_loads: Set[int] = frozenset()  # the files that the host adds by itself after this call
    evidence: Evidence | None = None
    faults: Sequence[Fault] = ()  # patterns that took too long


def match(index: Index, event: Event, rescore: Rescore | None = None) -> Matches:
    if event.tool:
        return _match_tool_call(index, event, event.tool)
    if event.kind == "prompt":
        return _match_prompt(index, event, rescore)
    return Matches()


def _match_prompt(index: Index, event: Event, rescore: Rescore | None) -> Matches:
    # Most tool calls do without these, which bring the stemmer.
    from instroute.routing.evidence import decide
    from instroute.routing.prompts import weigh_prompt

    evidence, skills_in_use = weigh_prompt(index, event, rescore)
    numbers, near, skills = decide(index, evidence)
    return Matches(
        numbers=numbers,
        near=near,
        skills=skills,
        skills_in_use=skills_in_use,
        fired=evidence.fired,
        evidence=evidence,
        faults=evidence.faults,
    )


def _match_tool_call(index: Index, event: Event, tool: Tool) -> Matches:
    matches = _match_rules(index, event, tool)
    view = index.view
    if not view.host_rules and not view.skills:
        return matches
    return matches.replace(
        numbers=[number for number in matches.numbers if number not in view.skills],
        changing=matches.changing - view.skills.keys(),
        skills=[number for number in matches.numbers if number in view.skills],
        skills_in_use=_skills_called_by(index, tool),
        host_loads=_rules_loaded_by(index, event, tool),
    )


def _match_rules(index: Index, event: Event, tool: Tool) -> Matches:
    if not index.header.has_tool_rules or not event.matches_acts:
        return Matches()
    from instroute.routing.tool_rules import match_tool_rules

    fired, changing = match_tool_rules(index, event, tool)
    if not fired:
        return Matches()
    from instroute.routing.evidence import gather_evidence

    # The call's own words order the files, and choose among the sections of a long one.
    subject = [*map(os.path.basename, tool.paths), tool.command[:_MAX_COMMAND_CHARACTERS]]
    evidence = gather_evidence(index, " ".join(subject))
    return Matches(
        numbers=sorted(fired, key=evidence.order),
        fired=fired,
        changing=changing,
        evidence=evidence,
        faults=evidence.faults,
    )


def loading_paths(event: Event, tool: Tool) -> list[str]:
    """Return the paths of a call for which the host is counted on to add its own rules."""
    if event.kind == "after_tool" and event.transcript:  # which will show whether it did so for a shell line
        return tool.paths
    return tool.paths + tool.viewed


def _rules_loaded_by(index: Index, event: Event, tool: Tool) -> set[int]:
    """Return the files whose text the host itself adds once this call has succeeded."""
    paths = loading_paths(event, tool)
    rules = [(number, HostRule.from_row(row)) for number, rows in index.view.host_rules.items() for row in rows]
    return {number for number, rule in rules if is_loaded_by(rule, tool.kind, paths)}


def is_loaded_by(rule: HostRule, tool_kind: str, paths: list[str]) -> bool:
    if tool_kind not in rule.tools or not paths:
        return False
    from instroute.text.paths import from_root, matches

    relative = [from_root(path, rule.base) for path in paths]
    inside = [path for path in relative if not path.startswith("/") and path[1:2] != ":"]
    return any(matches(rule.rules, path) for path in inside)


def _skills_called_by(index: Index, tool: Tool) -> set[int]:
    """Return the skills whose file the call reads, or that a call of the host's skill tool names."""
    skills = index.view.skills
    called = skills.keys() & index.numbers_at(tool.paths)
    if "skill" in tool.name.lower():
        called |= {number for number, name in skills.items() if name and name in tool.input.values()}
    return called
