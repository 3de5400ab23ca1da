"""Finding the duties that can never be met, and the keys that were written for another tool.

It only reads files, and says nothing where they leave any doubt.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from instroute.cli.compiled_library import CompiledLibrary
from instroute.cli.stale_paths import project_files
from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.library.folder import MAX_FILE_BYTES, YAML
from instroute.library.mistakes import required_commands
from instroute.library.model import Instruction
from instroute.project.boundary import real_path, stays_inside
from instroute.text.files import read_text

_DOCUMENT = re.compile(r"(?i)\S+\.(?:mdx?|mdc|rst|txt|json|ya?ml|toml|lock)")
_PREREQUISITES = """
postgres postgresql mysql mariadb sqlite redis mongodb elasticsearch kafka rabbitmq nginx docker podman kubernetes
git node nodejs npm python python3 java ruby php go rust
"""
_MAKE = re.compile(r"make((?: \w[\w.-]*)+)")
_NPM_RUN = re.compile(r"npm run (\w[\w:.-]*)")
_DEFAULT_SCRIPTS = ("env", "start", "restart")  # which npm supplies
_MAKEFILES = ("makefile", "gnumakefile")
_SIGNS_OF_OTHER_MAKEFILES = ("cmakelists.txt", "configure", "makefile.am", "makefile.in", "makefile.pl", ".gitmodules")
_INCLUDE_OR_CATCH_ALL = re.compile(r"^\s*+(?:[-s]?include\s|\.DEFAULT\s*+:|\.RECIPEPREFIX)|\$[({]eval\s", re.MULTILINE)
_RULE = re.compile(r"^(?!\t)([^:#\n]++):(?!:*+=)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"[^$=]*+=")


def dead_duties(library: CompiledLibrary) -> Iterator[Fault]:
    projects = [_Project(place.root) for place in library.places]
    for instruction in library.instructions.values():
        yield from _permitted_tools(instruction)
        # The user's own instructions serve many projects.
        is_the_projects = library.places[instruction.library].kind != "user"
        for command, file, line in required_commands(instruction):
            problem = _not_a_check(command)
            if not problem and is_the_projects:
                problem = projects[instruction.library].why_undefined(command)
            if problem:
                yield Fault(file, line, f'the required command "{command[:80]}" {problem}')


def _permitted_tools(instruction: Instruction) -> Iterator[Fault]:
    """Find frontmatter such as `tools: Read, Grep`, which is how a subagent's file lists what it may use."""
    tools = [tool for tool in instruction.fields.get("tools", ()) if not tool[1].lower().endswith(YAML)]
    for name, file, line in tools:
        if name == "Read" and len(tools) > 1:
            problem = '"tools" sends this file whenever the agent reads anything; it is no list of permitted tools'
            yield Fault(file, line, f"{problem}. Rename the key, or move it to a keymap if you mean that.")


def _not_a_check(command: str) -> str:
    remedy = 'Give a command that must run after each edit, such as "make test", or rename the key.'
    if _DOCUMENT.fullmatch(command):
        return f"is a file that cannot be run. {remedy}"
    if command.lower() in _PREREQUISITES.split():
        return f"looks like something to install, and not like a check. {remedy}"
    return ""


class _Project:
    """The targets and scripts of a project. Those of every folder count, since a command may run in any."""

    def __init__(self, root: str) -> None:
        self._root = root

    def why_undefined(self, command: str) -> str:
        """Return the end of a sentence if `command` surely names a target or script that does not exist."""
        make = _MAKE.fullmatch(command)
        if make and self._targets:
            for target in make[1].split():
                if not self._may_make(target):
                    remedy = did_you_mean(target, self._targets, "Correct it, or add the target.")
                    return f'cannot succeed, since no Makefile has the target "{target}". {remedy}'
        npm = _NPM_RUN.fullmatch(command)
        if npm and self._scripts and npm[1] not in (*self._scripts, *_DEFAULT_SCRIPTS):
            remedy = did_you_mean(npm[1], self._scripts, "Correct it, or add the script.")
            return f'cannot succeed, since no package.json has the script "{npm[1]}". {remedy}'
        return ""

    def _may_make(self, target: str) -> bool:
        if any(fnmatchcase(target, rule.replace("%", "*")) for rule in self._targets):
            return True
        # Make accepts any file or folder as a target, and its built-in rules make `tool` from `tool.c`.
        stem = target.partition(".")[0]
        return any(part.partition(".")[0] == stem for file in self._files for part in file.split("/"))

    @cached_property
    def _files(self) -> list[str]:
        return project_files(self._root, "") or []

    @cached_property
    def _targets(self) -> list[str]:
        """The targets of all Makefiles, or none if there may be more than their text shows."""
        texts = self._texts(_MAKEFILES)
        if self._files_named(_SIGNS_OF_OTHER_MAKEFILES) or any(map(_INCLUDE_OR_CATCH_ALL.search, texts)):
            return []
        rules = _RULE.findall("\n".join(texts).replace("\\\n", " "))
        targets = [target for rule in rules if not _ASSIGNMENT.match(rule) for target in rule.rstrip("&").split()]
        if any("$" in target for target in targets):
            return []
        return [target.removeprefix("./") for target in targets]

    @cached_property
    def _scripts(self) -> list[str]:
        """The scripts of all package.json files, or none if one of those is damaged."""
        texts = self._texts(("package.json",))
        try:
            return [str(name) for text in texts for name in json.loads(text).get("scripts", ())]
        except (ValueError, TypeError, AttributeError, RecursionError):
            return []

    def _files_named(self, names: tuple[str, ...]) -> list[Path]:
        return [Path(self._root, file) for file in self._files if posixpath.basename(file).lower() in names]

    def _texts(self, names: tuple[str, ...]) -> list[str]:
        """Return the text of each file with one of these names, or of none if any cannot be read."""
        paths = self._files_named(names)
        if not all(stays_inside(path, real_path(self._root)) for path in paths):
            return []
        try:
            return [read_text(path, str(path), MAX_FILE_BYTES) for path in paths]
        except InstrouteError:
            return []
