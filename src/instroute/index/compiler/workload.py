"""Keeping a huge compilation out of the hook, and leaving it to `instroute compile`.

The limits are sizes, since times vary with the machine's load.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from instroute.hosts import DEFAULT_HOST, load_host
from instroute.index import IndexKey
from instroute.library.folder import YAML, LibraryFolder
from instroute.library.loader import load_libraries
from instroute.library.model import EMPTY, Document
from instroute.storage.atomic import replace_file
from instroute.storage.folders import package_folders, private_folder
from instroute.storage.stamps import Watch, stamp

_WHOLE_LIBRARY = (2_000, 10_000_000)  # the most files and bytes that the hook compiles from scratch
_FEW_CHANGES = (50, 500_000)  # the most changed files and bytes that it compiles in a library of any size
_PARSED_ALREADY = (6_000, 30_000_000)  # the most that it indexes again, as when an edit shifts all word weights
_YAML_COST = 10  # a byte of a keymap takes about as long as this many bytes of Markdown
_PROGRAM = """\
import sys
sys.path[:0] = [folder for folder in {folders!r} if folder not in sys.path]
from instroute.index.compiler.build import IndexKey, build_index
build_index({key!r}, {path!r})
"""


class TooMuchWorkError(Exception):
    """The compilation would not fit the hook's time."""


class Workload(Watch):
    """Watches a compilation's sources, and raises TooMuchWorkError if much has changed in a huge library."""

    def __init__(self, libraries: list[tuple[str, str]], *, limited: bool) -> None:
        super().__init__()
        self._libraries = libraries
        self._limited = limited
        self._changes = _Tally(*_FEW_CHANGES)
        self._keymaps = _Tally(*_WHOLE_LIBRARY)
        self._indexed = _Tally(*_PARSED_ALREADY)

    def add(self, path: str) -> int:
        if self._limited and path.lower().endswith(YAML):  # keymaps are not cached, so each compilation reads them all
            self._keymaps.add(path)
        return super().add(path)

    def before_indexing(self, path: str) -> None:
        if self._limited:
            self._indexed.add(path)

    def before_parsing(self, path: str) -> None:
        if not self._limited:
            return
        try:
            self._changes.add(path)
        except TooMuchWorkError:
            load_libraries(self._libraries, _Tally(*_WHOLE_LIBRARY), _count_only)
            self._limited = False  # the whole library is within the limits


class _Tally(Watch):
    """Adds up the files that it watches, and raises TooMuchWorkError past either limit."""

    def __init__(self, max_files: int, max_bytes: int) -> None:
        super().__init__()
        self._files_left = max_files
        self._bytes_left = max_bytes

    def add(self, path: str) -> int:
        if path not in self.stamps and os.path.isfile(path):
            self._files_left -= 1
            self._bytes_left -= os.path.getsize(path) * (_YAML_COST if path.lower().endswith(YAML) else 1)
            if self._files_left < 0 or self._bytes_left < 0:
                raise TooMuchWorkError
        return super().add(path)


def _count_only(place: LibraryFolder, path: str) -> Document:
    place.watch.add(path)
    return EMPTY


def postpone(key: IndexKey, path: str) -> None:
    """Save, beside the index at `path`, how to compile it exactly as this process would.

    The user's terminal may have another installation, working directory and environment than the hook.
    """
    folders = list(filter(os.path.isabs, package_folders()))
    program = _PROGRAM.format(folders=folders, key=key, path=path)
    names = ["PYTHONPATH", *load_host(key.host or DEFAULT_HOST).native_variables]
    variables = {name: os.environ.get(name) for name in names}
    job = {"library": key.libraries[-1][1], "command": [sys.executable, "-I", "-c", program], "variables": variables}
    replace_file(path + ".postponed", json.dumps(job).encode(), private=True)


def compile_postponed() -> Iterator[tuple[str, bool]]:
    """Compile each index that a hook postponed. Yield its library's folder, and whether the index was saved."""
    folder = private_folder("cache", "indexes")
    if folder is None:
        return
    for file in sorted(Path(folder).glob("*.postponed")):
        content = file.read_bytes()
        file.unlink()  # if this attempt fails, the hook postpones the work again
        try:
            job = json.loads(content)
        except ValueError:
            continue
        if not os.path.exists(job["command"][0]):
            continue  # that installation is gone
        index = str(file.with_suffix(""))
        before = stamp(index)
        environment = {name: value for name, value in (os.environ | job["variables"]).items() if value is not None}
        subprocess.run(job["command"], env=environment)
        yield job["library"], stamp(index) != before
