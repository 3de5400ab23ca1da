"""Compiling `paths`, `commands`, `tools` and `requires` into the tables that a tool call is matched against."""

import re
import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from instroute.errors import Fault
from instroute.index import Pattern
from instroute.index.acts import EVERY_GLOB, Ban, CommandRule, Duty, Glob, Requirement
from instroute.index.compiler.patterns import compile_patterns
from instroute.library.model import Instruction, users_first
from instroute.library.schema import alternatives_in
from instroute.shell.arguments import operands_in, program_name, without_windows_suffix
from instroute.shell.equivalents import TARGET_RUNNERS, needles_for

MAX_GLOBS = 30_000  # with braces expanded
_NOT_LITERAL = re.compile(r"\[[^\]]*\]|\{.*\}|[*?/\\]")
_ODD_SPACE = re.compile(r"[^\S \n]")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")
_PERMISSION_RULE = re.compile(r"(?i:bash|shell|powershell|run_shell_command)\((.+)\)")
_BEFORE_THE_PROGRAM = re.compile(r"^(?:[$>] ++|\w++=\S*+ ++)++")  # a shell's prompt, or variables
_PLACEHOLDER = re.compile(r"\*|\.\.\.|…|<[\w -]++>|\[[\w -]++\]")
_TARGET = re.compile(r"[\w:][\w:./-]*+")
_NOT_A_PROGRAM = re.compile(r"\S*[()^*|;]|/.*/i?$|mcp__")
_NOT_AN_ARGUMENT = re.compile(r"[|&;<>]++|\.[*+]|\([\w|-]++\)|[\w-]++\|[\w|-]++")


def act_tables(instructions: list[Instruction], globs: list[list[Glob]], faults: list[Fault]) -> dict[str, list[Any]]:
    """Return the tables that `index.acts` loads whole."""
    tables: dict[str, list[Any]] = defaultdict(list)
    writes = compile_patterns(instructions, "writes", faults)
    for number, instruction in enumerate(instructions):
        commands = []
        for written, file, line in instruction.fields.get("commands", ()):
            commands += _command_rules(number, [written], file, line, faults)
        if _is_sent_by_calls(instruction):
            tables["commands"] += [(rule.longest_needle, rule.to_row()) for rule in commands]
            tables["tool names"] += [(number, name) for name in instruction.value("tools")]
        if instruction.value("requires"):
            if duty := _duty(number, instruction, commands, faults):
                tables["duties"].append(duty.to_row())
        elif ban := _ban(number, instruction, commands, writes):
            tables["bans"].append((ban.needles, ban.to_row()))
    tables["glob needles"] = _glob_needles(globs, instructions)
    return tables


def _is_sent_by_calls(file: Instruction) -> bool:
    """Return whether its `commands` and `tools` send a file. Those of a duty or of `writes` only say what to check."""
    only_checks = file.value("requires") and not file.value("pause")
    return not (only_checks or file.value("writes"))


def _duty(number: int, instruction: Instruction, commands: list[CommandRule], faults: list[Fault]) -> Duty | None:
    required = {one.written: one.to_row() for one in _requirements(number, instruction, faults)}
    if not required:
        return None
    return Duty(
        number=number,
        name=instruction.name,
        required_rows=list(required.values()),
        command_rows=[rule.to_row() for rule in commands],
        tools=instruction.value("tools"),
        has_paths=bool(instruction.value("paths")),
        is_due_at_end=not (instruction.value("commands") or instruction.value("tools")),
    )


def _ban(number: int, instruction: Instruction, commands: list[CommandRule], writes: list[Pattern]) -> Ban | None:
    if not (instruction.value("deny") or instruction.value("writes")):
        return None
    ban = Ban(
        number=number,
        is_final=instruction.value("deny") is True,
        has_paths=bool(instruction.value("paths")),
        command_rows=[rule.to_row() for rule in commands],
        tools=instruction.value("tools"),
        pattern_rows=[pattern.to_row() for pattern in writes if pattern.number == number],
    )
    # Without its broken patterns it would hold every matching act, and without its broken commands every edit.
    if instruction.value("writes") and not ban.pattern_rows:
        return None
    if instruction.value("commands") and not any((commands, ban.has_paths, ban.tools)):
        return None
    return ban


def _requirements(number: int, instruction: Instruction, faults: list[Fault]) -> list[Requirement]:
    requirements = []
    for value, file, line in instruction.fields.get("requires", ()):
        rules = _command_rules(number, alternatives_in(value), file, line, faults)
        if len(rules) == 1:
            requirements += [_any_of([rule]) for rule in _for_each_target(rules[0])]
        elif rules:
            requirements.append(_any_of(rules))
    return requirements


def _any_of(rules: list[CommandRule]) -> Requirement:
    return Requirement(
        written=" or ".join(rule.written for rule in rules),
        command_rows=[rule.to_row() for rule in rules],
        needles=[needles for rule in rules for needles in needles_for(rule.words)],
    )


def _for_each_target(rule: CommandRule) -> list[CommandRule]:
    """Split `make lint test` into `make lint` and `make test`, so that they may run one after another."""
    program, *targets = rule.words
    is_plain = rule.written == " ".join(rule.words) and all(map(_TARGET.fullmatch, targets))
    if program_name(program) not in TARGET_RUNNERS or not targets or not is_plain:
        return [rule]
    return [rule.replace(written=f"{program} {target}", words=[program, target]) for target in targets]


def _command_rules(number: int, texts: Sequence[str], file: str, line: int, faults: list[Fault]) -> list[CommandRule]:
    rules = []
    for written in texts:
        try:
            words = _leading_words(written.removeprefix("!"))
        except ValueError as error:
            faults.append(Fault(file, line, f'the command "{written}" {error}.'))
        else:
            rules.append(CommandRule(number=number, written=written, words=words))
    return rules


def _leading_words(written: str) -> list[str]:
    """Read a command as it is written in a manual, or in a host's permissions. Raises ValueError."""
    written = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", written)).strip()  # as copied from a web page
    permission = _PERMISSION_RULE.fullmatch(written)
    command = permission[1] if permission else written.strip("`")
    command = _BEFORE_THE_PROGRAM.sub("", command).removesuffix(":*").removesuffix("*")
    program, space, arguments = command.removeprefix("& ").partition(" ")
    command = program.replace("\\", "/") + space + arguments  # as in .\gradlew.bat
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise ValueError("has an unclosed quote. Close it") from error
    while words and _PLACEHOLDER.fullmatch(words[-1]):
        words.pop()
    if not operands_in(words[:1]):
        raise ValueError('names no program. Start it with one, as in "git push --force"')
    if _NOT_A_PROGRAM.match(command) or any(map(_is_syntax, words[1:])):
        raise ValueError('never matches. Give the leading words of one command, such as "git push"')
    return [without_windows_suffix(words[0].replace("\\", "/")), *words[1:]]


def _is_syntax(word: str) -> bool:
    return bool(_NOT_AN_ARGUMENT.fullmatch(word) or _PLACEHOLDER.fullmatch(word))


def compile_globs(instructions: list[Instruction], faults: list[Fault]) -> list[list[Glob]]:
    """Return each file's globs, or nothing if no file has any."""
    if not any(instruction.fields.get("paths") for instruction in instructions):
        return []
    by_file: list[list[Glob]] = [[] for _ in instructions]
    room = MAX_GLOBS
    for number, instruction in users_first(instructions):
        for written, file, line in instruction.fields.get("paths", ()):
            try:
                glob = _compile_glob(written, room)
            except ValueError as error:
                faults.append(Fault(file, line, f'the glob "{written[:80]}" {error}. Simplify it.'))
            else:
                by_file[number].append(glob)
                room -= len(glob.rules)
    return by_file


def _compile_glob(written: str, room: int) -> Glob:
    from instroute.text.globs import glob_rules  # slow to import, and many libraries have no globs

    if room < 0:
        raise ValueError(f"is past a library's limit of {MAX_GLOBS:,}")
    return Glob(written=written, rules=glob_rules(written))


def _glob_needles(globs_by_file: list[list[Glob]], instructions: list[Instruction]) -> list[tuple[str, list[int]]]:
    """Index each glob's file by the glob's longest literal part, so that the hook can skip those that cannot match."""
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, globs in enumerate(globs_by_file):
        # The acts of a file with `writes` count only where a pattern matches, which its ban finds out.
        if not globs or instructions[number].value("writes"):
            continue
        numbers[EVERY_GLOB].append(number)
        for glob in globs:
            for needle in _needles(glob.written):
                numbers[needle].append(number)
    return list(numbers.items())


def _needles(glob: str) -> list[str]:
    from instroute.text.globs import alternatives

    if glob.startswith("!"):
        return []
    composed = [max(_NOT_LITERAL.split(expanded.lower()), key=len) for expanded in alternatives(glob)]
    decomposed = [unicodedata.normalize("NFD", needle) for needle in composed]  # as macOS may spell a path
    return list(dict.fromkeys(composed + decomposed))
