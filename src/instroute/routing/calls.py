"""Which files a tool call matches, and which of them the host adds by itself."""

from __future__ import annotations

import os

from instroute.index import HostRule
from instroute.routing import Matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Event, Tool
    from instroute.index.reader import Index

_MAX_COMMAND_CHARACTERS = 500


def match_call(index: Index, event: Event, tool: Tool) -> Matches:
    matches = Matches(skills_in_use=_skills_called_by(index, tool), host_loads=_rules_loaded_by(index, event, tool))
    if not index.has_tool_rules or not event.matches_acts:
        return matches
    from instroute.routing.tool_rules import match_tool_rules

    fired, changing = match_tool_rules(index, event, tool)
    if not fired:
        return matches
    from instroute.routing.evidence import gather_evidence

    # The call's own words order the files, and choose among the sections of a long one.
    subject = [*map(os.path.basename, tool.paths), tool.command[:_MAX_COMMAND_CHARACTERS]]
    evidence = gather_evidence(index, " ".join(subject))
    skills = fired.keys() & index.view.skills
    return matches.replace(
        numbers=sorted(fired.keys() - skills, key=evidence.order),
        skills=sorted(skills, key=evidence.order),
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
    if not skills:
        return set()
    called = skills.keys() & index.numbers_at(tool.paths)
    if "skill" in tool.name.lower():
        called |= {number for number, name in skills.items() if name and name in tool.input.values()}
    return called
