"""Finding, naming and reading a library's files, without leaving the folders that the library may reach."""

import os
import unicodedata

from instroute.errors import Fault, InstrouteError
from instroute.library.formats import is_skill
from instroute.project.boundary import is_inside
from instroute.project.root import PROJECT_LIBRARY
from instroute.project.walk import MARKDOWN, walk_files
from instroute.storage.stamps import Watch
from instroute.text.display import one_line
from instroute.text.files import read_text, unreadable

# Notepad and TextEdit add ".txt" to a name, and the file manager hides it.
YAML = (".yaml", ".yml", ".yaml.txt", ".yml.txt")
INSTRUCTION_SUFFIXES = (*MARKDOWN, ".md.txt")
MAX_FILE_BYTES = 2_000_000
MAX_FILES = 20_000
MAX_LIBRARY_BYTES = 100_000_000
_MAX_ENTRIES = 5 * MAX_FILES  # files of any kind, and folders


class LibraryFolder:
    """One library's folder. Only the user's own library may reach outside its `root`."""

    def __init__(self, kind: str, folder: str, watch: Watch) -> None:
        self.kind = kind  # "user", "project" or "named"
        self.folder = folder
        self.watch = watch
        self.root = folder
        if os.path.basename(folder) == PROJECT_LIBRARY:
            self.root = os.path.dirname(folder)
        self._root_prefix = os.path.join(self.root, "")
        self._real_paths: dict[str, str] = {}

    def shown(self, path: str) -> str:
        """Return `path` as the user should see it in a message. A project's files read the same on every system."""
        if self.kind == "project":
            return path.removeprefix(self._root_prefix).replace(os.sep, "/")
        return path

    def real(self, path: str) -> str:
        """Return `path` with its symlinks followed."""
        if path not in self._real_paths:
            self._real_paths[path] = os.path.realpath(path)
        return self._real_paths[path]

    def confine(self, path: str) -> None:
        """Raise InstrouteError if this library may not reach `path`."""
        if self.kind != "user" and not is_inside(self.real(path), self.real(self.root)):
            raise InstrouteError("leads outside the project, so it is not read. Copy it in.", self.shown(path))

    def resolve(self, written: str) -> str:
        """Find a path from config.yaml, which may start at the library or at the project's root."""
        relative = os.path.expanduser(written.replace("\\", "/"))
        for base in (self.folder, self.root):
            path = os.path.normpath(os.path.join(base, relative))
            if self.watch.add(path):  # a missing file's stamp is 0
                break
        return path

    def read(self, path: str, suffixes: tuple[str, ...]) -> str:
        """Return the text of a file, with "\\n" for its line ends."""
        self.watch.add(path)
        self.confine(path)
        shown = self.shown(path)
        if self.kind != "user" and not self.real(path).lower().endswith(suffixes):
            raise InstrouteError(f"is not a {suffixes[0]} file, so it is not read. Use one that is.", shown)
        return read_text(path, shown, MAX_FILE_BYTES)

    def contents(self) -> dict[str, str]:
        """Return the path of each thing at the top of the library, by its name in lower case."""
        self.watch.add(self.folder)
        self.confine(self.folder)
        try:
            names = os.listdir(self.folder)
        except OSError as error:
            raise InstrouteError(f"is not a library ({error.strerror}). Check the path.", self.folder) from error
        return {name.lower(): os.path.join(self.folder, name) for name in names}

    def list_files(self, top: str, suffixes: tuple[str, ...]) -> tuple[list[str], list[Fault]]:
        """Return the files below `top` that are not hidden, and a fault for each folder that cannot be listed."""
        faults: list[Fault] = []

        def may_enter(folder: str) -> bool:
            self.watch.add(folder)
            try:
                self.confine(folder)
            except InstrouteError as error:
                faults.append(error.fault)
                return False
            return True

        def on_error(folder: str, error: OSError) -> None:
            faults.append(unreadable(error, self.shown(folder)).fault)

        try:
            entries = list(walk_files(top, suffixes, may_enter=may_enter, on_error=on_error, max_entries=_MAX_ENTRIES))
        except InstrouteError as error:
            return [], [Fault(self.shown(top), 0, error.fault.message), *faults]
        for entry in entries:
            self._remember_real_path(entry)
        return [entry.path for entry in entries], faults

    def _remember_real_path(self, entry: os.DirEntry[str]) -> None:
        """Spare `real` a system call for each part of the path of a file that is no symlink."""
        if not entry.is_symlink():
            folder = entry.path.removesuffix(entry.name)
            self._real_paths[entry.path] = os.path.join(self.real(folder), entry.name)


def name_of(relative_path: str) -> str:
    """Return the path without its Markdown suffix. A skill is named after its folder."""
    name = relative_path
    if is_skill(name):
        name = os.path.dirname(name) or name
    if name.lower().endswith(".md.txt"):
        name = name[: -len(".txt")]
    stem, suffix = os.path.splitext(name)
    if suffix.lower() in MARKDOWN:
        name = stem.removesuffix(".instructions")
    name = name.replace("\\", "/")
    return one_line(unicodedata.normalize("NFC", name))
