"""What still refers to a topic that is about to be removed: links in other files, and entries in keymaps."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import yaml

from instroute import InstrouteError
from instroute.plugins.split.originals import ORIGINALS, Changes, read_inside
from instroute.project.boundary import real_path
from instroute.project.files import read_bytes
from instroute.project.root import PROJECT_LIBRARY, find_root
from instroute.project.walk import MARKDOWN, walk_files
from instroute.toolkit.library import KEYMAP_NAMES, items, parse_yaml, plain

_YAML = (".yaml", ".yml")
_MAY_LINK = (*MARKDOWN, *_YAML, ".mdx", ".rst", ".txt", "rules")  # the last as in .cursorrules
_NOT_SEARCHED = (".git", "node_modules", ".venv")
_PATH = re.compile(r"[^\s()<>\[\]`\"'@=*#|,;:]++")


def check_not_linked(changes: Changes, root: Path) -> None:
    """Refuse `changes` if they remove a topic to which a file of the project would still lead."""
    after = {_in_real_folder(path): text for path, text in changes.items()}
    removed = {path for path, text in after.items() if text is None and not path.is_relative_to(root / ORIGINALS)}
    names = set(map(os.path.basename, removed))
    for path in _files_that_may_link(root):
        if path in removed:
            continue
        for line, target in _links_to(names, after.get(path) or _text_of(path), path):
            if target in removed:
                remedy = "Remove the link, or join this file if it is now the core; nothing was changed."
                raise InstrouteError(f"This links to {target.name}, which would be removed. {remedy}", path, line)


def _in_real_folder(path: Path) -> Path:
    """Follow the symlinks above `path`, but not `path` itself, since removing a symlink leaves its target."""
    return real_path(path.parent) / path.name


def _files_that_may_link(root: Path) -> Iterator[Path]:
    """Yield hidden and ignored files too, since agents read such files as CLAUDE.local.md."""

    def may_enter(folder: str) -> bool:
        path = Path(folder)
        return path.name not in _NOT_SEARCHED and path != root / ORIGINALS and not path.is_symlink()

    for entry in walk_files(str(root), _MAY_LINK, skip_hidden=False, may_enter=may_enter):
        yield Path(entry.path)


def _text_of(path: Path) -> str:
    """Return the file's text or, for a symlink, the path that it leads to."""
    if path.is_symlink():
        return os.readlink(path)
    with suppress(InstrouteError, OSError):
        return read_bytes(path).decode(errors="replace").replace("\0", "")  # UTF-16 has a NUL beside each letter
    return ""


def _links_to(names: set[str], text: str, file: Path) -> Iterator[tuple[int, Path]]:
    """Yield the line and the target of each link, import or bare path whose last part is one of `names`."""
    for number, line in enumerate(text.split("\n"), start=1):
        for written in _PATH.findall(line):
            target = unquote(written).rstrip(".")
            if os.path.basename(target) in names:
                yield number, _in_real_folder(file.parent / target)
                yield number, _in_real_folder(Path(find_root(file.parent), target.lstrip("/")))


def take_keymap_entries(root: Path, triggers: dict[str, dict[str, object]]) -> Changes:
    """Return the keymaps without the entries of the topics in `triggers`, and add those entries' keys to `triggers`."""
    changes: Changes = {}
    by_name = {name.casefold(): keys for name, keys in triggers.items()}
    for path in _keymaps(root):
        text = read_inside(path, root)
        entries = _entries(text, path)
        lines = text.splitlines(keepends=True)
        end = len(lines)
        for name, line, value in reversed(entries):
            if name in by_name:
                lines[line - 1 : end] = _comments_at_the_end(lines[line:end])
                changes[path] = "".join(lines)
                _add_triggers(by_name[name], value)
            end = line - 1
        others = [(name, value) for name, _, value in entries if name not in by_name]
        if others != [(name, value) for name, _, value in _entries("".join(lines), path)]:
            problem = "Removing the topics' entries would change other entries, as a YAML anchor does."
            raise InstrouteError(f"{problem} Write each entry out on its own lines; nothing was changed.", path)
    return changes


def _keymaps(root: Path) -> Iterator[Path]:
    for path in sorted((root / PROJECT_LIBRARY).glob("*")):
        if path.name.lower() not in KEYMAP_NAMES:
            continue
        if path.is_dir():
            yield from (Path(entry.path) for entry in walk_files(str(path), _YAML))
        else:
            yield path


def _add_triggers(triggers: dict[str, object], entry: object) -> None:
    if not isinstance(entry, dict):
        entry = {"keywords": entry}
    for key, value in entry.items():
        if key in triggers:
            key = f"{key} (keymap)"
        triggers[key] = value


def _entries(text: str, path: Path) -> list[tuple[str, int, object]]:
    """Return the instruction's name, the line and the value of each entry. A faulty keymap has none."""
    with suppress(InstrouteError, ValueError):
        node = parse_yaml(text.removeprefix("\ufeff"), str(path))
        if isinstance(node, yaml.MappingNode):
            return [(_name_in(key), line, plain(value)) for key, line, value in items(node)]
    return []


def _name_in(key: str) -> str:
    return key.casefold().removeprefix("./").removeprefix("instructions/").removesuffix(".md")


def _comments_at_the_end(lines: list[str]) -> list[str]:
    """Return the comments and blank lines that lead up to the next entry."""
    start = len(lines)
    while start and (lines[start - 1].startswith("#") or not lines[start - 1].strip()):
        start -= 1
    return lines[start:]
