"""The parts of a Markdown file that decide what a host does with it: frontmatter, globs and `@` imports."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from instroute.errors import InstrouteError
from instroute.hosts.native import NativeFile
from instroute.hosts.native_reader import NativeReader, is_allowed
from instroute.library.yamltree import parse_yaml, plain
from instroute.project.boundary import real_path
from instroute.text.frontmatter import find_frontmatter
from instroute.text.globs import alternatives
from instroute.text.markdown import replace_code_spans


def parse_fields(source: str) -> dict[str, Any]:
    """Return the keys and values of YAML. There are none if it is not a valid mapping."""
    try:
        node = parse_yaml(source.replace("\r", ""), "", frontmatter=True)
        value = plain(node) if node else None
    except (InstrouteError, ValueError):
        return {}
    if isinstance(value, dict):
        return value
    return {}


def frontmatter_of(text: str) -> str:
    """Return the YAML between a file's marks, or "" if its first line is no mark."""
    frontmatter = find_frontmatter(text, needs_key=False)
    if frontmatter and frontmatter.opening_line == 1:
        return frontmatter.source
    return ""


def is_manual_skill(fields: dict[str, Any]) -> bool:
    return str(fields.get("disable-model-invocation")).lower() == "true"


def strings_in(value: object) -> list[str]:
    """Return the text of a setting that may be one string or a list of them."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def globs_in(value: object) -> list[str]:
    """Return each glob of a list or of text with commas, with its braces expanded."""
    globs = []
    for text in strings_in(value):
        with suppress(ValueError):
            # To put braces around the text makes its commas part it, as those within braces do.
            globs += alternatives(f"{{{text},}}")
    return list(dict.fromkeys(glob.strip() for glob in globs if glob.strip()))


class Importer:
    """Collects instruction files, each once, and what they import."""

    def __init__(self, reader: NativeReader, find_imports: Callable[[str], Iterable[str]], max_depth: int) -> None:
        self._reader = reader
        self._find_imports = find_imports
        self._max_depth = max_depth
        self._files: dict[Path, NativeFile] = {}  # by real path

    @property
    def files(self) -> list[NativeFile]:
        return list(self._files.values())

    def load(self, path: Path, boundary: Path | None, imports_within: Path | None, depth: int = 0) -> None:
        """Load a file, and those of its imports that stay in the folder `imports_within`, if there is one."""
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


def without_code(text: str) -> str:
    """Return `text` without its code, and without all that follows a run of backticks that is never closed."""
    # The placeholder is no space, so an "@" right after a code span does not start an import.
    prose, _, _ = replace_code_spans(text, "'").partition("`")
    return prose
