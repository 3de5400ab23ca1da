"""Everything that Claude Code loads by itself when it starts in a folder.

`load_context` gives every detail, for an audit. `load_native` and `load_nested` give the form that all hosts share.
"""

from pathlib import Path
from typing import NamedTuple

from instroute.hosts.claude.native.instructions import InstructionFile, load_instructions, load_nested_files
from instroute.hosts.claude.native.memory import AutoMemory, load_memory
from instroute.hosts.claude.native.paths import ClaudePaths, find_paths
from instroute.hosts.claude.native.problems import Problem
from instroute.hosts.claude.native.reader import Reader, WatchingReader
from instroute.hosts.claude.native.settings import ClaudeSettings, read_settings
from instroute.hosts.claude.native.skills import find_skills, list_skills
from instroute.hosts.native import DependOn, NativeContext, NativeFile, NativeSkill, OnDemandFile
from instroute.project.root import NESTED_NAMES

_LOADING_TOOLS = ("read", "write", "edit", "shell")  # of a shell line, only the files in `Tool.viewed` count


class ClaudeContext(NamedTuple):
    paths: ClaudePaths
    settings: ClaudeSettings
    instructions: list[InstructionFile]
    memory: AutoMemory
    skills: list[str]  # the lines of the list
    problems: list[Problem]


def load_context(folder: Path) -> ClaudeContext:
    reader = Reader()
    paths = find_paths(folder)
    settings = read_settings(paths, reader)
    instructions = load_instructions(paths, settings, reader)
    memory = load_memory(settings, reader)
    skills = list_skills(paths, settings, reader)
    return ClaudeContext(paths, settings, instructions, memory, skills, reader.problems)


def load_native(start: Path, depend_on: DependOn) -> NativeContext:
    paths = find_paths(start)
    reader = WatchingReader(depend_on, paths)
    settings = read_settings(paths, reader)
    instructions = load_instructions(paths, settings, reader)
    skills = find_skills(paths, settings, reader)
    return NativeContext(
        files=[NativeFile(file.page.path, file.page.text) for file in instructions if not file.when],
        on_demand=[_on_demand(file, paths) for file in instructions if file.when == "paths"],
        skills=[NativeSkill(name, page.path) for name, page in skills.items()],
        turned_off=reader.turned_off,
    )


def load_nested(start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
    paths = find_paths(start)
    reader = WatchingReader(depend_on, paths)
    settings = read_settings(paths, reader)
    pages = [file.page for file in load_nested_files(folder, paths, settings, reader)]
    # Only a read loads an AGENTS.md that no CLAUDE.md imports.
    tools: tuple[str, ...] = ("read",)
    if any(page.path.name.startswith("CLAUDE.") for page in pages):
        tools = _LOADING_TOOLS
    return NativeContext(
        on_demand=[OnDemandFile.in_folder(folder, page.path, page.text, tools) for page in pages],
        turned_off=[folder / name for name in NESTED_NAMES if settings.excludes(folder / name)],
    )


def _on_demand(rule: InstructionFile, paths: ClaudePaths) -> OnDemandFile:
    # In Claude Code a glob that starts with "./" matches nothing, whereas instroute would ignore that prefix.
    globs = [glob for glob in rule.page.globs if not glob.startswith("./")]
    return OnDemandFile(rule.page.path, rule.page.text, globs, rule.rules_of or paths.start, _LOADING_TOOLS)
