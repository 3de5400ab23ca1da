"""Saving an example: in its instruction where that is safe, and otherwise in a keymap.

The rest of the file stays as it is written. Editing YAML as text can go wrong, so each result is parsed and compared
with the original before it is saved.
"""

import json
import os
import re
from pathlib import Path

import yaml

from instroute.errors import InstrouteError
from instroute.library.documents import parse_document
from instroute.library.folder import LibraryFolder
from instroute.library.keymaps import read_triggers
from instroute.library.schema import given_values
from instroute.library.yamltree import items, parse_yaml
from instroute.project.boundary import is_inside
from instroute.project.files import read_text, write_all
from instroute.setup.yaml_text import split_bom, with_item, with_last_line_ended
from instroute.text.files import newline_of, with_plain_lines
from instroute.text.frontmatter import find_frontmatter

_KEYMAP = "learned.yaml"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def save_example(place: LibraryFolder, name: str, path: str, prompt: str) -> str:
    """Save `prompt` for the instruction at `path`, and return the file in which it is saved."""
    if _is_own(place, path):
        before = read_text(Path(path))
        after = _frontmatter_with_example(before, prompt)
        if _instruction_gains_only(prompt, before, after):
            write_all({Path(path): after.encode()})
            return path
    return _save_in_keymap(place, f"{name}.md", prompt)


def _is_own(place: LibraryFolder, path: str) -> bool:
    """Return whether only instroute reads the file. Another tool may read one in `sources`, or behind a symlink."""
    is_listed = path.startswith(os.path.join(place.folder, "instructions", ""))
    return is_listed and is_inside(place.real(path), place.real(place.folder))


def _instruction_gains_only(prompt: str, before: str, after: str) -> bool:
    old, new = (parse_document(with_plain_lines(text), "") for text in (before, after))
    expected = {key: given_values(old.fields, key) for key in old.fields}
    expected.setdefault("examples", []).append(prompt)
    found = {key: given_values(new.fields, key) for key in new.fields}
    return found == expected and new.sections == old.sections and len(new.faults) == len(old.faults)


def _save_in_keymap(place: LibraryFolder, key: str, prompt: str) -> str:
    folder = place.contents().get("keymaps", os.path.join(place.folder, "keymaps"))
    path = os.path.join(folder, _KEYMAP)
    shown = place.shown(path)
    # A symlink in a project is untrusted. One in the user's own library is deliberate, as with dotfiles.
    if place.kind != "user" and not is_inside(place.real(path), place.real(place.folder)):
        raise InstrouteError("leads out of the library. Replace the symlink; nothing was changed.", shown)
    before = read_text(Path(path))
    after = _keymap_with_example(before, key, prompt, shown)
    if not _keymap_gains_only(key, prompt, before, after):
        remedy = "Add the example by hand, or rename this file; nothing was changed."
        raise InstrouteError(f"is written in a way that cannot be added to safely. {remedy}", shown)
    write_all({Path(path): after.encode()})
    return path


def _keymap_gains_only(key: str, prompt: str, before: str, after: str) -> bool:
    try:
        old, new = _keymap_values(before), _keymap_values(after)
    except (InstrouteError, ValueError):
        return False
    return sorted(new) == sorted([*old, (key, "examples", prompt)])


def _keymap_values(text: str) -> list[tuple[str, str, str]]:
    """Return a row of entry, trigger key and value for each single value in a keymap."""
    node = parse_yaml(with_plain_lines(text), "")
    if not node:
        return []
    values = []
    for key, _, entry in items(node):
        for trigger, given in read_triggers(entry, "", []).items():
            values += [(key, trigger, str(value)) for value, _, _ in given]
    return values


def _frontmatter_with_example(text: str, prompt: str) -> str:
    """Return an instruction's text with `prompt` among its examples."""
    newline = newline_of(text)
    frontmatter = find_frontmatter(text, toml=True)
    if frontmatter is None:
        bom, body = split_bom(text)
        return f"{bom}---{newline}{_with_example('', prompt, newline)}---{newline}{body}"
    lines = _LINE.findall(text)
    lines[frontmatter.opening_line : frontmatter.closing_line - 1] = _with_example(frontmatter.source, prompt, newline)
    return "".join(lines)


def _keymap_with_example(text: str, key: str, prompt: str, file: str) -> str:
    """Return a keymap's text with `prompt` among the examples of the entry `key`, which is created if need be."""
    newline = newline_of(text)
    text = with_last_line_ended(text)
    node = parse_yaml(with_plain_lines(text), file)
    entries = items(node) if isinstance(node, yaml.MappingNode) else []
    lines = _LINE.findall(text)
    ends = [line - 1 for _, line, _ in entries[1:]] + [len(lines)]
    for (written, start, _), end in zip(entries, ends, strict=False):
        if written == key:
            lines[start:end] = _with_example("".join(lines[start:end]), prompt, newline, "  ")
            return "".join(lines)
    return f"{text}{_quoted(key)}:{newline}{_with_example('', prompt, newline, '  ')}"


def _quoted(text: str) -> str:
    """Return `text` as a quoted YAML string: JSON, with escapes for the characters that YAML does not accept."""
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted.translate({ord(char): f"\\U{ord(char):08x}" for char in quoted if not char.isprintable()})


def _with_example(mapping: str, prompt: str, newline: str, indent: str = "") -> str:
    return with_item(mapping, "examples", _quoted(prompt), newline, indent)
