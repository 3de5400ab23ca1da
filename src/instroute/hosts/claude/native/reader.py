"""Reading Claude Code's files as pages: in full for an audit, or within tighter limits for the index."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.hosts.claude.native.page import Page
from instroute.hosts.claude.native.paths import ClaudePaths
from instroute.hosts.claude.native.problems import Problem, Reason
from instroute.hosts.native import DependOn
from instroute.hosts.native_reader import NativeReader
from instroute.hosts.native_reader import is_allowed as is_allowed
from instroute.project.files import MAX_BYTES, read_text
from instroute.text.files import unreadable

MAX_FOLDERS = 50_000
_NEVER_SEARCHED = {"node_modules", "__pycache__", "site-packages", "venv", "vendor", "target", "dist", "build"}
_INSTRUCTION_NAMES = {".claude", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"}


def read_page(path: Path) -> Page:
    try:
        return Page(path, read_text(path))
    except OSError as error:
        raise unreadable(error, str(path)) from error


class Reader(NativeReader):
    """Reads for an audit. What it cannot read goes to `problems`, so that one bad file does not stop the rest."""

    max_file_bytes = MAX_BYTES
    max_characters = 20_000_000
    max_paths = sys.maxsize

    def __init__(self, depend_on: DependOn = lambda path: None) -> None:
        super().__init__(depend_on)
        self.problems: list[Problem] = []
        self.turned_off: list[Path] = []  # by a setting

    def page(self, path: Path, boundary: Path | None) -> Page | None:
        text = self.text(path, boundary)
        if text is None:
            return None
        return Page(path, text)

    def markdown_below(self, top: Path, boundary: Path | None) -> list[Path]:
        """List the `.md` files below `top`, with a folder's own files before those of its subfolders."""
        paths = self.files_below(top, ".md", boundary, skip_hidden=False)
        return sorted(paths, key=lambda path: path.parent)

    def nested_folders(self, top: Path) -> Iterator[Path]:
        """Yield the folders below `top` that have instructions, skipping symlinks, hidden folders and build output."""
        for count, (folder, subfolders, files) in enumerate(os.walk(top)):
            if count == MAX_FOLDERS:
                self.problems.append(Problem(Reason.TOO_MANY_FOLDERS, top))
                return
            if count > 0 and _INSTRUCTION_NAMES.intersection(subfolders + files):
                yield Path(folder)
            subfolders[:] = sorted(filter(_is_searched, subfolders))

    def _may_enter(self, path: Path, boundary: Path | None) -> bool:
        if super()._may_enter(path, boundary):
            return True
        self.problems.append(Problem(Reason.OFF_LIMITS, path))
        return False

    def _on_unreadable(self, path: Path, error: InstrouteError) -> None:
        if os.path.exists(path):
            self.problems.append(Problem(Reason.UNREADABLE, path, error.fault.line, error.fault.message))
        else:
            self.problems.append(Problem(Reason.DEAD_SYMLINK, path))


class WatchingReader(Reader):
    """Reads for the index, which needs the tighter limits and no search for nested files."""

    max_file_bytes = NativeReader.max_file_bytes
    max_characters = NativeReader.max_characters
    max_paths = NativeReader.max_paths

    def __init__(self, depend_on: DependOn, paths: ClaudePaths) -> None:
        super().__init__(depend_on)
        self._watched_folders = (paths.checkout, paths.user)

    def nested_folders(self, top: Path) -> Iterator[Path]:
        return iter(())

    def _exists(self, path: Path) -> bool:
        # A missing file above the project is not watched. That would cost a `stat` on every event, and if the file
        # appears, the worst outcome is that its text is sent twice.
        if os.path.lexists(path) or any(map(path.is_relative_to, self._watched_folders)):
            return super()._exists(path)
        return False


def _is_searched(folder_name: str) -> bool:
    return not folder_name.startswith(".") and folder_name not in _NEVER_SEARCHED
