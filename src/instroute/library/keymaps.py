"""Reading the files that give triggers to instructions by name: keymaps, and skill-rules.json."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from instroute.errors import Fault, InstrouteError
from instroute.library.fields import read_fields, read_values
from instroute.library.folder import YAML, LibraryFolder, name_of
from instroute.library.model import Library
from instroute.library.schema import TRIGGER_KEYS, Fields
from instroute.library.yamltree import is_empty, items, line_of, parse_yaml
from instroute.storage.stamps import Watch

# The folder of keymaps, and the names that people give it by mistake.
KEYMAP_NAMES = ("keymaps", "keymap", "keymap.yaml", "keymap.yml", "keymaps.yaml", "keymaps.yml")


class KeymapEntry(NamedTuple):
    key: str  # as it is written, such as "git.md"
    file: str
    line: int
    fields: Fields

    @property
    def name(self) -> str:
        return name_of(self.key).removeprefix("./")

    @property
    def caseless_names(self) -> tuple[str, str]:
        """The names that the entry may also mean, in order of preference."""
        caseless = self.name.casefold()
        return caseless, caseless.removeprefix("instructions/")


def names_in_keymaps(library_folder: str | os.PathLike[str]) -> set[str]:
    """Return the case-folded names, such as "git" or "web/css", in the keymaps of a project's `.instroute`.

    A keymap that is missing or cannot be read has none.
    """
    place = LibraryFolder("project", os.fspath(library_folder), Watch())
    try:
        contents = place.contents()
    except InstrouteError:
        return set()
    names: set[str] = set()
    for entry in read_keymaps(Library(), place, contents):
        names.update(entry.caseless_names)
    return names


def read_keymaps(library: Library, place: LibraryFolder, contents: dict[str, str]) -> list[KeymapEntry]:
    """Return the entries of every keymap, and add their faults to `library`. `contents` is `place.contents()`."""
    paths = []
    unreadable = []
    for name in filter(contents.__contains__, KEYMAP_NAMES):
        if name.endswith(YAML):
            paths.append(contents[name])
        else:
            listed, faults = place.list_files(contents[name], YAML)
            unreadable += faults
            paths += listed
    entries: list[KeymapEntry] = []
    for path in paths:
        try:
            entries += _read_keymap(place, path, library.faults)
        except InstrouteError as error:
            unreadable.append(error.fault)
    for fault in unreadable:
        library.fail(fault)
    return entries


def _read_keymap(place: LibraryFolder, path: str, faults: list[Fault]) -> Iterator[KeymapEntry]:
    file = place.shown(path)
    node = parse_yaml(place.read(path, YAML), file)
    if node is None or is_empty(node):
        return
    try:
        for key, line, value in items(node):
            yield KeymapEntry(key, file, line, read_triggers(value, file, faults))
    except ValueError as error:
        raise InstrouteError(f'{error}, such as "git.md: [commit, branch]".', file, line_of(node)) from error


def read_triggers(node: yaml.Node, file: str, faults: list[Fault]) -> Fields:
    """Read a mapping of trigger keys. Anything else is short for `keywords`."""
    if isinstance(node, yaml.MappingNode):
        return read_fields(node, TRIGGER_KEYS, file, faults)
    return {"keywords": read_values("keywords", TRIGGER_KEYS["keywords"], node, file, faults)}


def read_skill_rules(place: LibraryFolder, path: str) -> Iterator[KeymapEntry]:
    """Yield an entry for each skill, whose key is the name of the skill's folder."""
    file = place.shown(path)
    text = place.read(path, (".json",))
    try:
        for name, skill in json.loads(text)["skills"].items():
            line = text.count("\n", 0, text.find(f'"{name}"')) + 1
            yield KeymapEntry(name, file, line, _as_fields(skill, file, line))
    except json.JSONDecodeError as error:
        raise InstrouteError(f"is not valid JSON ({error.msg}). Mend it.", file, error.lineno) from error
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise InstrouteError('should have "skills", each with its "promptTriggers". Mend it.', file, 1) from error


def _as_fields(skill: dict[str, Any], file: str, line: int) -> Fields:
    """Translate a skill's triggers. `contentPatterns` only narrow `pathPatterns`, so ignoring them misses nothing."""
    prompts = skill.get("promptTriggers") or {}
    files = skill.get("fileTriggers") or {}
    globs = _texts(files, "pathPatterns")
    if globs:
        globs += [f"!{glob}" for glob in _texts(files, "pathExclusions")]
    values = {
        "keywords": _texts(prompts, "keywords"),
        "patterns": _texts(prompts, "intentPatterns"),
        "paths": globs,
    }
    return {key: [(text, file, line) for text in texts] for key, texts in values.items() if texts}


def _texts(triggers: dict[str, Any], key: str) -> list[str]:
    given = triggers.get(key) or []
    if isinstance(given, str):
        return [given]
    return [str(value) for value in given]
