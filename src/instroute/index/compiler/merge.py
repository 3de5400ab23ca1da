"""Merging the user's library and the project's into one."""

from dataclasses import replace
from typing import NamedTuple

from instroute.index import Config
from instroute.index.compiler.config import merge_config
from instroute.library.model import Instruction, Library


class MergedLibrary(NamedTuple):
    libraries: list[Library]  # the user's first
    instructions: list[Instruction]  # by name, which gives each its number
    config: Config


def merge_libraries(libraries: list[Library]) -> MergedLibrary:
    return MergedLibrary(libraries, _merge_instructions(libraries), merge_config(libraries))


def _merge_instructions(libraries: list[Library]) -> list[Instruction]:
    """A project wins a shared name, but never displaces the user's file, which gets another."""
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
