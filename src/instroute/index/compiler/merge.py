"""Merging the user's library and the project's. In config.yaml, a project only fills in what the user left open."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

from instroute.contract.session import FROM_PROJECT, PLACE
from instroute.errors import Fault
from instroute.index import Config
from instroute.library.model import Instruction, LeftOut, Library
from instroute.library.schema import CONFIG_KEYS, Fields, combined, value_of
from instroute.storage.folders import user_folder
from instroute.text.prices import Prices

PluginEntries = dict[str, dict[str, Any]]


class MergedLibrary(NamedTuple):
    libraries: list[Library]  # the user's first
    instructions: list[Instruction]  # by name, which gives each its number
    config: Config
    root: str  # of the project, or ""
    fallbacks: list[Instruction]
    # The compiler's later steps add to these three.
    faults: list[Fault]
    warnings: list[Fault]
    left_out: list[LeftOut]


def merge_libraries(libraries: list[Library]) -> MergedLibrary:
    root = libraries[-1].root if libraries else ""
    merged = MergedLibrary(libraries, _merge_instructions(libraries), _merge_config(libraries), root, [], [], [], [])
    for number, library in enumerate(libraries):
        merged.faults.extend(library.faults)
        merged.warnings.extend(library.warnings)
        merged.left_out.extend(library.left_out)
        if library.fallback:
            merged.fallbacks.append(replace(library.fallback, library=number))
    return merged


def _merge_instructions(libraries: list[Library]) -> list[Instruction]:
    """Where both libraries have a name, the project's file keeps it, and the user's is renamed "user:NAME"."""
    merged: dict[str, Instruction] = {}
    for number, library in enumerate(libraries):
        for name, instruction in library.instructions.items():
            if name in merged:
                new_name = f"user:{name}"
                while new_name in merged or new_name in library.instructions:
                    new_name += "'"
                merged[new_name] = replace(merged[name], name=new_name)
            merged[name] = replace(instruction, library=number)
    return [merged[name] for name in sorted(merged)]


class _Sides(NamedTuple):
    user: Fields
    project: Fields  # a named library counts as a project's
    has_user_files: bool  # whether the user's own instructions are routed beside a project's

    def setting(self, name: str) -> Any:
        return value_of(combined(self.project, self.user), name, CONFIG_KEYS)

    def limit(self, name: str) -> int:
        """The user's files share each reply, so a project may not make it smaller than they would have had."""
        if self.has_user_files:
            return int(max(self.setting(name), _value(self.user, name)))
        return int(self.setting(name))


def _merge_config(libraries: list[Library]) -> Config:
    sides = _sides_of(libraries)
    has_files_to_rank = sides.has_user_files or _value(sides.project, "text_match")
    return Config(
        max_files=sides.limit("max_files"),
        max_tokens=sides.limit("max_tokens"),
        text_match=_value(sides.user, "text_match") and has_files_to_rank,
        nested_files=sides.setting("nested_files"),
        notify=sides.setting("notify"),
        prices=tuple(Prices.given(sides.setting("prices") or {})),
        plugins=_merged_plugins(_value(sides.user, "plugins"), _value(sides.project, "plugins")),
    )


def keywords_only_files(libraries: list[Library], instructions: list[Instruction]) -> list[int]:
    """Return the files that have `text_match` off. A project's config.yaml turns it off for its own files only."""
    project_ranks = _value(_sides_of(libraries).project, "text_match")
    numbers = []
    for number, instruction in enumerate(instructions):
        is_projects = instruction.library == len(libraries) - 1
        if not instruction.value("text_match") or (is_projects and not project_ranks):
            numbers.append(number)
    return numbers


def refused_opt_ins(plugins: PluginEntries, waiting: set[str]) -> list[Fault]:
    """Warn of each plugin that a project asks for, but that is `waiting` for the user to turn it on."""
    own_config = os.path.join(user_folder("config"), "config.yaml")
    warnings = []
    for name in sorted(waiting & plugins.keys()):
        file, line = plugins[name][PLACE]
        remedy = f'If you want it, put "plugins: {{{name}: true}}" in {own_config}.'
        warnings.append(Fault(file, line, f"{name} stays off, since only you can turn it on. {remedy}"))
    return warnings


def _sides_of(libraries: list[Library]) -> _Sides:
    user: Fields = {}
    project: Fields = {}
    for library in libraries:
        for name, given in library.config.items():
            for value, file, line in given:
                side = user if os.path.dirname(file) == user_folder("config") else project
                side.setdefault(name, []).append((value, file, line))
    return _Sides(user, project, has_user_files=len(libraries) > 1 and bool(libraries[0].instructions))


def _value(fields: Fields, name: str) -> Any:
    return value_of(fields, name, CONFIG_KEYS)


def _merged_plugins(user: PluginEntries, project: PluginEntries) -> PluginEntries:
    merged = {}
    for name in user | project:
        own = user.get(name, {})
        added = {key: value for key, value in project.get(name, {}).items() if key not in own}
        merged[name] = own | added | {FROM_PROJECT: [key for key in added if key != PLACE]}
        if added:
            merged[name][PLACE] = project[name][PLACE]
    return merged
