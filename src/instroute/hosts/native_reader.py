"""Reading the files that a host loads by itself: instructions and their imports, rules, skills and settings.

The repository may be a stranger's, so reading has limits. A `boundary` is the folder that a project's file may not
lead out of, by a symlink or an import. The user's own files have no boundary.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from instroute.errors import InstrouteError
from instroute.hosts.config_files import as_list, as_object, read_config
from instroute.hosts.native import DependOn, NativeFile
from instroute.library.yamltree import parse_yaml, plain
from instroute.project.boundary import is_secret, real_path, stays_inside
from instroute.project.root import checkouts_around
from instroute.project.walk import walk_files
from instroute.text import files
from instroute.text.frontmatter import find_frontmatter
from instroute.text.globs import alternatives
from instroute.text.markdown import replace_code_spans

_MAX_SKILL_DEPTH = 4

Places = dict[Path, Path | None]  # folders, each with its boundary


class SkillFile(NamedTuple):
    path: Path
    boundary: Path | None
    frontmatter: str
    fields: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.fields.get("name") or self.path.parent.name)


class NativeReader:
    """Reads files and folders, and tells `depend_on` of each. Raises InstrouteError only past its limits."""

    # These limits let the index be compiled within a hook's time. A larger file is left out.
    max_file_bytes = 500_000
    max_characters = 10_000_000
    max_paths = 2000

    def __init__(self, depend_on: DependOn) -> None:
        self._depend_on = depend_on
        self._watched: set[Path] = set()
        self._characters = 0

    def watch(self, path: Path) -> None:
        """Note that the result depends on `path`. If a folder above it is missing, that folder is watched instead."""
        while path != path.parent and not os.path.lexists(path.parent):
            path = path.parent
        if path in self._watched:
            return
        if len(self._watched) == self.max_paths:
            raise InstrouteError(f"With this there are over {self.max_paths:,} files. Remove some.", path)
        self._watched.add(path)
        self._depend_on(path)

    def is_file(self, path: Path) -> bool:
        return self._exists(path) and os.path.isfile(path)

    def text(self, path: Path, boundary: Path | None) -> str | None:
        """Return the file's text, or None if it is missing, off limits or unreadable."""
        if not self._exists(path) or not self._may_enter(path, boundary):
            return None
        try:
            content = files.read_bytes(path, str(path), self.max_file_bytes, if_too_large="Shorten it.")
            text = files.decode(content, str(path))
        except InstrouteError as error:
            self._on_unreadable(path, error)
            return None
        self._characters += len(text)
        if self._characters > self.max_characters:
            raise InstrouteError(
                f"With this file there are over {self.max_characters:,} characters. Remove some.", path
            )
        return text

    def config(self, path: Path, boundary: Path | None) -> dict[str, Any]:
        if self.is_file(path) and is_allowed(path, boundary):
            return read_config(path)
        return {}

    def children_of(self, folder: Path, boundary: Path | None) -> list[Path]:
        if self._is_folder(folder) and self._may_enter(folder, boundary) and os.access(folder, os.R_OK):
            return sorted(folder.iterdir())
        return []

    def files_below(self, top: Path, suffix: str, boundary: Path | None, *, skip_hidden: bool = True) -> list[Path]:
        """Return the files whose names end in `suffix`, in that very case."""

        def may_enter(folder: str) -> bool:
            return self._may_enter(Path(folder), boundary)

        if not self._is_folder(top):
            return []
        entries = walk_files(
            str(top), (suffix,), skip_hidden=skip_hidden, may_enter=may_enter, max_entries=self.max_paths
        )
        return sorted(Path(entry) for entry in entries if entry.name.endswith(suffix))

    def skills(self, places: Places, depth: int = _MAX_SKILL_DEPTH) -> Iterator[SkillFile]:
        """Yield each skill that is at most `depth` folders below one of `places`."""
        for folder, boundary in places.items():
            for child in self.children_of(folder, boundary):
                if child.name.startswith(".") or not os.path.isdir(child):
                    continue
                path = child / "SKILL.md"
                if depth == 1 or os.path.lexists(path):
                    frontmatter = frontmatter_of(self.text(path, boundary) or "")
                    yield SkillFile(path, boundary, frontmatter, parse_fields(frontmatter))
                else:
                    yield from self.skills({child: boundary}, depth - 1)

    def _exists(self, path: Path) -> bool:
        self.watch(path)
        return os.path.lexists(path)

    def _is_folder(self, path: Path) -> bool:
        return self._exists(path) and os.path.isdir(path)

    def _may_enter(self, path: Path, boundary: Path | None) -> bool:
        self.watch(path)
        return is_allowed(path, boundary)

    def _on_unreadable(self, path: Path, error: InstrouteError) -> None:
        """Do nothing. A subclass may report the file."""


class Importer:
    """Collects instruction files and the files that they import with `@`, each once."""

    def __init__(self, reader: NativeReader, find_imports: Callable[[str], Iterable[str]], max_depth: int) -> None:
        self._reader = reader
        self._find_imports = find_imports
        self._max_depth = max_depth
        self._files: dict[Path, NativeFile] = {}  # by real path

    @property
    def files(self) -> list[NativeFile]:
        return list(self._files.values())

    def load(self, path: Path, boundary: Path | None, imports_within: Path | None, depth: int = 0) -> None:
        """Load a file, and those of its imports that are inside `imports_within`. With None, no import is loaded."""
        text = self._reader.text(path, boundary)
        if not text or real_path(path) in self._files:
            return
        self._files[real_path(path)] = NativeFile(path, text.strip())
        if not imports_within or depth == self._max_depth:
            return
        for target in dict.fromkeys(self._find_imports(text)):
            imported = Path(os.path.normpath(path.parent / target))
            if os.path.isfile(imported) and is_allowed(imported, imports_within):
                self.load(imported, imports_within, imports_within, depth + 1)


def is_allowed(path: Path, boundary: Path | None) -> bool:
    """Return whether `path` may be read: it is no .env file, and it does not lead out of `boundary`."""
    if is_secret(path):
        return False
    return boundary is None or stays_inside(path, boundary)


def is_file_name(name: str) -> bool:
    """Return whether a name from a host's settings stays in the folder where it is looked for."""
    return name.isprintable() and name == os.path.basename(name)


def folders_down_to(start: Path) -> list[Path]:
    """Return the folders from the top of the git checkout down to `start`, or `start` alone outside of one."""
    top = next(checkouts_around(start), start)
    return [folder for folder in (*reversed(start.parents), start) if folder.is_relative_to(top)]


def parse_fields(source: str) -> dict[str, Any]:
    """Return the keys and values of YAML. There are none if it is not a valid mapping."""
    with suppress(InstrouteError, ValueError):
        node = parse_yaml(source.replace("\r", ""), "", frontmatter=True)
        if node:
            return as_object(plain(node))
    return {}


def frontmatter_of(text: str) -> str:
    """Return the YAML of a file's frontmatter, or "" if none starts on its first line."""
    frontmatter = find_frontmatter(text, needs_key=False)
    if frontmatter and frontmatter.opening_line == 1:
        return frontmatter.source
    return ""


def is_manual_skill(fields: dict[str, Any]) -> bool:
    return str(fields.get("disable-model-invocation")).lower() == "true"


def strings_in(value: object) -> list[str]:
    """Return the text of a setting that may be one string or a list of them."""
    items = as_list(value) or [value]
    return [item for item in items if isinstance(item, str) and item]


def globs_in(value: object) -> list[str]:
    """Return each glob of a list or of text with commas, with its braces expanded."""
    globs = []
    for text in strings_in(value):
        with suppress(ValueError):
            # With braces around the whole text, its own commas separate alternatives too.
            globs += alternatives(f"{{{text},}}")
    return list(dict.fromkeys(glob.strip() for glob in globs if glob.strip()))


def without_code(text: str) -> str:
    """Return `text` without its code, and without all that follows a run of backticks that is never closed."""
    # The placeholder is no space, so an "@" right after a code span does not start an import.
    prose, _, _ = replace_code_spans(text, "'").partition("`")
    return prose
