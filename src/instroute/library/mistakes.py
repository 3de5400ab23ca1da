"""Warning of authors' mistakes: triggers that can never fire, and files in places where nothing reads them."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from instroute.errors import Fault, InstrouteError
from instroute.library.folder import YAML, LibraryFolder
from instroute.library.foreign_keys import FOREIGN_KEYS
from instroute.library.model import Instruction, Library
from instroute.library.schema import ACT_KEYS, CLASHING_KEYS, MISTAKEN_KEYS, SENDING_KEYS, TRIGGER_KEYS, alternatives_in
from instroute.project.walk import MARKDOWN
from instroute.text.frontmatter import CONFLICT_MARKER
from instroute.text.prompts import own_words

_THEIR_SENDING_KEYS = ("globs", "applyTo", "alwaysApply", "fileMatchPattern", "inclusion")
_SPELLINGS = {key.lower(): key for key in (*TRIGGER_KEYS, *_THEIR_SENDING_KEYS)}
_SENDING_KEY = "|".join([*SENDING_KEYS, *_THEIR_SENDING_KEYS])
TRIGGER_LINE = re.compile(rf"^[ \t]*+({_SENDING_KEY}) ?[:=](?: *+[\[\"'*]| *+true\b| *+\n *+- )", re.MULTILINE)
_HEAD_LINES = 10
_CODE_FENCE = re.compile(r"\n *+(?:```|~~~)")
_OUTSIDE_THE_PROJECT = re.compile(r"\.\.[/\\]|~[/\\]|[A-Za-z]:[/\\]|/(?:home|Users)/[\w.-]+/\w")
_REGULAR_EXPRESSION = re.compile(r"^\^|\$$|\.[*+]\\\.")
_TOOL_NAME = re.compile(r"[\w*.:/-]+")
_SENTENCE = re.compile(r"(?i)(?:run|execute|always|please) ")
_PARTS = {"instructions": "instructions/", "keymaps": "keymaps/", "config": "config.yaml"}
_SETTINGS = ("", ".json", ".toml", ".txt", *YAML)
_SIMILARITY = 0.8  # of a typo to the name that was meant
_MAX_FILES = 20  # each is looked for in the text of every instruction


def misspelt_keys(keys: list[tuple[str, int]], file: str) -> Iterator[Fault]:
    """Other tools keep their own keys in frontmatter, so only a near miss of a trigger key is reported."""
    for key, line in keys:
        meant = _key_meant(key.lower().replace("-", "_"))
        if meant:
            yield Fault(file, line, f'"{key}" is not a key, so it is ignored. Did you mean "{meant}"?')


def misplaced_frontmatter(text: str, file: str, *, has_frontmatter: bool) -> Iterator[Fault]:
    """Find a merge conflict, or else triggers near the top of a file that are no part of any frontmatter."""
    before_code = _CODE_FENCE.split(text, maxsplit=1)[0]
    marker = CONFLICT_MARKER.search(before_code)
    if marker and marker[0].startswith("<"):
        yield Fault(file, _line_of(marker), "has a merge conflict. Resolve it, and remove its markers.")
    elif not has_frontmatter:
        trigger = TRIGGER_LINE.search(before_code)
        if trigger and _line_of(trigger) <= _HEAD_LINES:
            remedy = 'Start the file with it, as YAML between two lines of "---".'
            yield Fault(file, _line_of(trigger), f'"{trigger[1]}" is not in frontmatter, so it is ignored. {remedy}')


def is_about_a_trigger(fault: Fault) -> bool:
    """Return whether a fault matters in another tool's rule, where a key such as `priority` may mean something else."""
    return fault.message.startswith(tuple(f'"{key}"' for key in SENDING_KEYS if key not in CLASHING_KEYS))


def suggests_a_clashing_key(fault: Fault) -> bool:
    """Return whether a warning's advice is of no use in a skill or in another tool's rule."""
    return fault.message.endswith(tuple(f'Did you mean "{key}"?' for key in CLASHING_KEYS))


def dead_triggers(instruction: Instruction) -> Iterator[Fault]:
    """Find the values, from frontmatter and keymaps together, that no prompt or act can match."""
    for key, values in instruction.fields.items():
        for value, file, line in values:
            if problem := _why_dead(key, value):
                yield Fault(file, line, problem)
    globs = instruction.fields.get("paths", [])
    if globs and all(glob.startswith("!") for glob, _, _ in globs):
        _, file, line = globs[0]
        yield Fault(file, line, '"paths" only leaves files out, so it never matches. Put a glob without "!" first.')
    yield from _dead_duties(instruction)
    yield from _dead_exceptions(instruction)
    yield from _dead_pause(instruction)


def _why_dead(key: str, value: str) -> str:
    """Say what is wrong with one value by itself, or return ""."""
    if key == "keywords" and "/" in value and not own_words(value).strip():
        return f'the keyword "{value}" never fires, since URLs and absolute paths are not searched. Use a word.'
    if key == "paths" and _OUTSIDE_THE_PROJECT.match(value):
        return f'the glob "{value[:80]}" never matches. Start it from the project\'s root.'
    if key == "paths" and _REGULAR_EXPRESSION.search(value):
        return f'"{value[:80]}" is a regular expression. Write a glob, such as "src/**/*.ts".'
    if key == "tools" and not _TOOL_NAME.fullmatch(value):
        remedy = 'Give a name, such as "mcp__supabase__*". A command belongs in "commands".'
        return f'the tool "{value[:80]}" never matches. {remedy}'
    return ""


def unusable_bans(instruction: Instruction) -> Iterator[Fault]:
    """Find a `deny` or `writes` that holds nothing. That is an error, since its author counts on it."""
    for key in filter(instruction.value, ("deny", "writes")):
        _, file, line = instruction.fields[key][-1]
        if instruction.value("requires"):
            yield Fault(file, line, f'"{key}" is ignored beside "requires". Give each an instruction of its own.')
        elif not any(map(instruction.value, (*ACT_KEYS, "writes"))):
            yield Fault(file, line, '"deny" has no act to hold. Add paths, commands, tools or writes.')


def _dead_pause(instruction: Instruction) -> Iterator[Fault]:
    if not instruction.value("pause"):
        return
    _, file, line = instruction.fields["pause"][-1]
    if ban := next(filter(instruction.value, ("deny", "writes")), ""):
        yield Fault(file, line, f'"pause" does nothing beside "{ban}", which holds the call itself. Remove "pause".')
    elif not any(map(instruction.value, ACT_KEYS)):
        yield Fault(file, line, '"pause" has no act to hold. Add paths, commands or tools.')


def _dead_exceptions(instruction: Instruction) -> Iterator[Fault]:
    """An exception undoes only the commands before it, and is taken to be meant for those whose program it names."""
    given = instruction.fields.get("commands", [])
    programs = {at: text.partition(" ")[0] for at, (text, _, _) in enumerate(given) if not text.startswith("!")}
    for position, (text, file, line) in enumerate(given):
        if position in programs:
            continue
        if not programs:
            yield Fault(file, line, '"commands" has only exceptions, so it never matches. Put a command before them.')
            return
        meant = [at for at, program in programs.items() if program in text[1:].split()]
        if position < min(meant or programs):
            yield Fault(file, line, f'the exception "{text[:80]}" undoes nothing. Put it after the command to narrow.')


def required_commands(instruction: Instruction) -> list[tuple[str, str, int]]:
    """Return each command that `requires` names, alternatives too, with its file and line."""
    items = instruction.fields.get("requires", ())
    return [(command, file, line) for value, file, line in items for command in alternatives_in(value)]


def _dead_duties(instruction: Instruction) -> Iterator[Fault]:
    commands = instruction.value("commands")
    for required, file, line in required_commands(instruction):
        subject = f'the required command "{required[:80]}"'
        is_every_occasion = commands and all(f"{command} ".startswith(f"{required} ") for command in commands)
        if _SENTENCE.match(required):
            yield Fault(file, line, f'{subject} can never be met. Give only the command, such as "make test".')
        elif is_every_occasion and not instruction.value("tools"):
            remedy = 'In "commands", name what it must come before, such as "git commit".'
            yield Fault(file, line, f"{subject} is never asked for, since it is checked only when it runs. {remedy}")


@cache
def _key_meant(key: str) -> str:
    if key in TRIGGER_KEYS or key in FOREIGN_KEYS:
        return ""
    close = get_close_matches(MISTAKEN_KEYS.get(key, key), _SPELLINGS, n=1, cutoff=_SIMILARITY)
    if not close:
        return ""
    return _SPELLINGS[close[0]]


def _line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def unread_parts(library: Library, place: LibraryFolder, paths: list[str]) -> Iterator[Fault]:
    """Report those of `paths`, at the top of the library, that have nearly the name of a part, or contain triggers."""
    known = [instruction.path for instruction in library.instructions.values()]
    known += [file.path for file in library.left_out]
    if library.fallback:
        known.append(library.fallback.path)
    for path in paths:
        remedy = _remedy(place, path)
        if remedy and not any(file == path or file.startswith(path + os.sep) for file in known):
            yield Fault(place.shown(path), 0, f"is not read. {remedy}")


def unread_texts(library: Library, place: LibraryFolder, paths: list[str]) -> Iterator[Fault]:
    """Report `paths`, which lie among the instructions and are not Markdown, unless an instruction refers to them."""
    for path in paths[:_MAX_FILES]:
        name = os.path.basename(path)
        sections = (section for instruction in library.instructions.values() for section in instruction.sections)
        if not any(name in section.text for section in sections):
            remedy = "Move it to keymaps/." if name.lower().endswith(YAML) else 'End its name with ".md".'
            yield Fault(place.shown(path), 0, f"is not read, since it is not Markdown. {remedy}")


def _remedy(place: LibraryFolder, path: str) -> str:
    name = os.path.basename(path).lower()
    stem, suffix = os.path.splitext(name)
    close = get_close_matches(stem, _PARTS, n=1, cutoff=_SIMILARITY)
    if close and suffix in _SETTINGS and not stem.endswith(".schema"):
        return f"Did you mean {_PARTS[close[0]]}?"
    if name == "rules" or (suffix in MARKDOWN and stem != "readme"):
        return "Move it to instructions/, or name its folder in `sources`."
    if suffix in YAML and _holds_triggers(place, path):
        return "If it is a keymap, move it to keymaps/."
    return ""


def _holds_triggers(place: LibraryFolder, path: str) -> bool:
    try:
        text = place.read(path, YAML)
    except InstrouteError:
        return False
    return ".md:" in text or bool(TRIGGER_LINE.search(text))
