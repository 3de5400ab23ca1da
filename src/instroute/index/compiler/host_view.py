"""Fitting a library to one host, so that nothing is sent which that host loads, lists or has turned off."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instroute.errors import Fault
from instroute.events import NO_CAP, SizeCap
from instroute.hosts.native import NativeContext, OnDemandFile
from instroute.index import HostRule, HostView
from instroute.index.compiler.baseline import linking_lines, moved_tokens
from instroute.index.compiler.ceiling import apply_ceiling
from instroute.index.compiler.copies import merge_copies
from instroute.index.compiler.merge import MergedLibrary
from instroute.index.compiler.native_text import known_text, without_known_text
from instroute.library.model import Instruction, LeftOut
from instroute.storage.records import digest


class Audience(NamedTuple):
    """The host that an index is for."""

    cap: SizeCap = NO_CAP
    native: NativeContext = NativeContext()


class Tailored(NamedTuple):
    merged: MergedLibrary
    view: HostView
    left_out: list[LeftOut]
    warnings: list[Fault]
    linked: set[str]  # the paths of the project's files that the host's own files link to


def tailor(merged: MergedLibrary, audience: Audience, count: Callable[[str], int]) -> Tailored:
    native = audience.native
    turned_on, turned_off = _part_by_switch(merged.instructions, native)
    distinct = merge_copies(turned_on, count)

    from_anywhere = known_text(file.text for file in native.files)
    # A repository could quote the user's rule only to call it obsolete, so its files do not stand in for the user's.
    from_user = known_text(file.text for file in native.files if not _is_in_project(file.path, merged))
    instructions = []
    loaded = set()
    for number, instruction in enumerate(distinct.instructions):
        known = from_user if _is_users(instruction, merged) else from_anywhere
        if instruction.is_skill:
            instructions.append(instruction)
        elif known.has_all_of(instruction):
            loaded.add(number)
            instructions.append(instruction)
        else:
            instructions.append(without_known_text(instruction, known, count))

    routed = {number: file for number, file in enumerate(instructions) if number not in loaded and not file.is_skill}
    by_priority = dict(sorted(routed.items(), key=lambda item: -item[1].value("priority")))
    always = {number: file for number, file in by_priority.items() if file.value("always")}
    ceiling = apply_ceiling(always, merged.config.max_tokens, audience.cap, count)
    users = frozenset(number for number, file in routed.items() if _is_users(file, merged))
    root = merged.libraries[-1].root if merged.libraries else ""
    linked = set().union(*linking_lines(native, root).values()).intersection(file.path for file in instructions)
    moved = {number: file for number, file in routed.items() if file.path in linked}
    view = HostView(
        native=frozenset(loaded),
        native_digests={number: digest(instructions[number].document.sections.rows()) for number in loaded},
        users=users,
        host_rules=_host_rules({number: routed[number] for number in routed.keys() - users}, native),
        skills=_skills(instructions, native),
        always=ceiling.sent,
        named_always=ceiling.named,
        overflow_errors=[error.row() for error in ceiling.errors],
        defaults=[number for number, file in by_priority.items() if file.value("default") and number not in always],
        tokens=sum(file.tokens for file in routed.values()),
        moved=frozenset(moved),
        moved_tokens=moved_tokens(moved.values(), native, root, count),
    )
    return Tailored(
        merged._replace(instructions=instructions),
        view,
        turned_off + distinct.copies,
        ceiling.warnings,
        linked,
    )


def _is_users(instruction: Instruction, merged: MergedLibrary) -> bool:
    return len(merged.libraries) > 1 and instruction.library == 0


def _is_in_project(path: Path, merged: MergedLibrary) -> bool:
    return path.is_relative_to(merged.libraries[-1].root) if merged.libraries else False


def _part_by_switch(instructions: list[Instruction], native: NativeContext) -> tuple[list[Instruction], list[LeftOut]]:
    """Leave out the adopted files that the host's settings turn off, and other copies of such a skill."""
    if not native.turned_off:
        return instructions, []
    paths = set(map(os.path.realpath, native.turned_off))
    skills = {path.parent.name for path in native.turned_off if path.name.lower() == "skill.md"}
    skills -= {skill.path.parent.name for skill in native.skills}
    kept = []
    left_out = []
    for instruction in instructions:
        is_off = instruction.skill_name in skills or os.path.realpath(instruction.path) in paths
        if instruction.source and is_off:
            left_out.append(LeftOut(instruction.name, instruction.path, "turned off in the host's settings"))
        else:
            kept.append(instruction)
    return kept, left_out


def _skills(instructions: list[Instruction], native: NativeContext) -> dict[int, str]:
    listed = {skill.path.parent.name: skill.name for skill in native.skills}
    return {number: listed.get(file.skill_name, "") for number, file in enumerate(instructions) if file.is_skill}


def _host_rules(routed: dict[int, Instruction], native: NativeContext) -> dict[int, list[tuple[object, ...]]]:
    """Find the instructions whose whole text the host adds once the agent uses a matching file."""
    rules: dict[int, list[tuple[object, ...]]] = {}
    for file in native.on_demand:
        known = known_text([file.text])
        for number, instruction in routed.items():
            if known.has_all_of(instruction):
                rules.setdefault(number, []).append(host_rule(file).to_row())
    return rules


def host_rule(file: OnDemandFile) -> HostRule:
    from instroute.text.globs import glob_rules

    rules = []
    for glob in file.globs:
        with suppress(ValueError):
            rules += glob_rules(glob)
    return HostRule(tools=tuple(file.tools), base=str(file.base), rules=rules)
