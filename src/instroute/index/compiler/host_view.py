"""Fitting a library to one host, so that nothing is sent which that host loads, lists or has turned off."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from instroute.errors import Fault
from instroute.events import NO_CAP, SizeCap
from instroute.hosts.native import NativeContext, OnDemandFile
from instroute.index import HostRule, HostView
from instroute.index.compiler.ceiling import apply_ceiling
from instroute.index.compiler.duplicates import known_text, merge_copies, without_known_text
from instroute.index.compiler.merge import MergedLibrary, merge_libraries
from instroute.library.model import Instruction, LeftOut, Library
from instroute.project.root import PROJECT_LIBRARY
from instroute.storage.records import digest
from instroute.text.tokens import count_tokens

_LINK_INTO_LIBRARY = re.compile(rf"{re.escape(PROJECT_LIBRARY)}/instructions/[^\s()<>`]+?\.md")


class Audience(NamedTuple):
    """The host that an index is for."""

    cap: SizeCap = NO_CAP
    native: NativeContext = NativeContext()


class Tailored(NamedTuple):
    merged: MergedLibrary
    view: HostView
    linked: set[str]  # the paths of the project's files that the host's own files link to


def tailor(libraries: list[Library], audience: Audience) -> Tailored:
    merged = merge_libraries(libraries)
    native = audience.native
    turned_on, turned_off = _without_turned_off(merged.instructions, native)
    distinct, copies = merge_copies(turned_on)
    instructions, loaded = _without_native_text(distinct, merged, native)

    skills = _skills(instructions, native)
    not_routed = loaded | skills
    routed = {number: file for number, file in enumerate(instructions) if number not in not_routed}
    always, defaults = _standing_files(routed)
    ceiling = apply_ceiling(always, merged.config.max_tokens, audience.cap)
    users = frozenset(number for number in routed if _is_users(routed[number], merged))
    links = _linking_lines(native, merged.root)
    linked = set().union(*links.values()).intersection(file.path for file in instructions)
    moved = {number: file for number, file in routed.items() if file.path in linked}
    view = HostView(
        native=frozenset(loaded),
        native_digests=loaded,
        users=users,
        host_rules=_host_rules(routed, users, native),
        skills=skills,
        always=ceiling.sent,
        named_always=ceiling.named,
        overflow_errors=list(map(Fault.row, ceiling.errors)),
        defaults=defaults,
        tokens=sum(file.tokens for file in routed.values()),
        moved=frozenset(moved),
        moved_tokens=_moved_tokens(moved.values(), links, native),
    )
    merged.left_out.extend(turned_off + copies)
    merged.warnings.extend(ceiling.warnings)
    return Tailored(merged._replace(instructions=instructions), view, linked)


def _without_native_text(
    instructions: list[Instruction], merged: MergedLibrary, native: NativeContext
) -> tuple[list[Instruction], dict[int, str]]:
    """Cut the text that the host loads by itself. A file that it loads whole is kept, and its digest returned."""
    from_anywhere = known_text(file.text for file in native.files)
    # A repository could quote the user's rule only to call it obsolete, so its files do not stand in for the user's.
    from_user = known_text(file.text for file in native.files if not file.path.is_relative_to(merged.root))
    shortened = list(instructions)
    loaded = {}
    for number, instruction in enumerate(instructions):
        if instruction.is_skill:
            continue
        known = from_user if _is_users(instruction, merged) else from_anywhere
        if known.has_all_of(instruction):
            loaded[number] = digest(instruction.document.sections.rows())
        else:
            shortened[number] = without_known_text(instruction, known)
    return shortened, loaded


def _standing_files(routed: dict[int, Instruction]) -> tuple[dict[int, Instruction], list[int]]:
    """Return the `always` files and the numbers of the other `default` files, the highest priority first."""
    by_priority = sorted(routed.items(), key=lambda item: -item[1].value("priority"))
    always = {number: file for number, file in by_priority if file.value("always")}
    return always, [number for number, file in by_priority if file.value("default") and number not in always]


def _is_users(instruction: Instruction, merged: MergedLibrary) -> bool:
    return len(merged.libraries) > 1 and instruction.library == 0


def _without_turned_off(
    instructions: list[Instruction], native: NativeContext
) -> tuple[list[Instruction], list[LeftOut]]:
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


def _host_rules(
    routed: dict[int, Instruction], users: frozenset[int], native: NativeContext
) -> dict[int, list[tuple[object, ...]]]:
    """Find the project's instructions whose whole text the host adds once the agent uses a matching file."""
    rules: dict[int, list[tuple[object, ...]]] = {}
    for file in native.on_demand:
        known = known_text([file.text])
        for number, instruction in routed.items():
            if number not in users and known.has_all_of(instruction):
                rules.setdefault(number, []).append(host_rule(file).to_row())
    return rules


def host_rule(file: OnDemandFile) -> HostRule:
    from instroute.text.globs import glob_rules

    rules = []
    for glob in file.globs:
        with suppress(ValueError):
            rules += glob_rules(glob)
    return HostRule(tools=tuple(file.tools), base=str(file.base), rules=rules)


def _linking_lines(native: NativeContext, root: str) -> dict[str, set[str]]:
    """Return the lines of the host's own files that link into the project's library, each with its targets."""
    lines = {}
    for file in native.files:
        for line in file.text.splitlines():
            targets = _LINK_INTO_LIBRARY.findall(unquote(line))
            if targets:
                lines[line] = {os.path.normpath(os.path.join(root, target)) for target in targets}
    return lines


def _moved_tokens(topics: Collection[Instruction], links: dict[str, set[str]], native: NativeContext) -> int:
    """Return how much longer the host's files would be with `topics` in the place of their links, as before `split`.

    Every saving is measured against this. Without instroute, no other instruction would have been loaded.
    """
    paths = {topic.path for topic in topics}
    replaced = [line for line, targets in links.items() if not targets.isdisjoint(paths)]
    # A topic repeats the heading that stays above its link.
    native_lines = set().union(*(file.text.splitlines() for file in native.files))
    for topic in topics:
        for section in topic.sections:
            first_line = section.text.partition("\n")[0]
            if first_line.startswith("#") and first_line in native_lines:
                replaced.append(first_line)
    return max(0, sum(topic.tokens for topic in topics) - sum(count_tokens(f"{line}\n") for line in replaced))
