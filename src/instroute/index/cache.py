"""Opening the current index: from the cache if nothing has changed, and otherwise through the compiler."""

from __future__ import annotations

import os
import sys

from instroute.hosts import load_host
from instroute.index import FORMAT, IndexKey, NestedFile
from instroute.index.reader import Index
from instroute.project.root import NESTED_NAMES, find_libraries, nested_folders, possible_paths
from instroute.storage.folders import package_folders, private_folder
from instroute.storage.records import Damaged, digest, open_unheld
from instroute.storage.stamps import unchanged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from instroute.errors import FaultRow
    from instroute.events import Event
    from instroute.index import Row
    from instroute.storage.stamps import Watch

    T = TypeVar("T")

_TOO_LARGE = "is too large for the hook to compile, so its new or changed rules wait until you run `instroute compile`."


class IndexSource:
    """Gives the current index of `library`, or else of the user's library and the project's around `cwd`.

    The hook does not `wait` for a huge library to compile.
    """

    def __init__(
        self, library: str | os.PathLike[str] | None = None, *, cwd: str | os.PathLike[str] = ".", wait: bool = True
    ) -> None:
        self._library = os.path.abspath(library) if library else None
        self._cwd = os.path.abspath(cwd)
        self._wait = wait

    @property
    def libraries(self) -> list[tuple[str, str]]:
        """The kind ("user", "project" or "named") and the folder of each library in use."""
        return find_libraries(self._library, self._cwd)

    def read(self, reader: Callable[[Index], T], host: str = "") -> T:
        """Call `reader` with the current index. Damage shows only when it is read, so `reader` may run twice."""
        return self.read_at(self.key(host), reader)

    def key(self, host: str) -> IndexKey:
        return IndexKey(libraries=self.libraries, host=host, start=self._cwd if host else "")

    def read_at(self, key: IndexKey, reader: Callable[[Index], T], glance: bool = False) -> T:
        try:
            with _open_index(key, wait=self._wait, glance=glance) as index:
                return reader(index)
        except Damaged:
            with _open_index(key, rebuild=True, wait=self._wait) as index:
                return reader(index)


def _open_index(key: IndexKey, *, rebuild: bool = False, wait: bool = True, glance: bool = False) -> Index:
    """Return the index for `key`, and compile it first if its sources have changed or `rebuild` is set.

    Without `wait`, a huge compilation is left to `instroute compile`, and an older index is returned with a warning.
    With `glance`, only the main sources are checked for changes.
    """
    path = _index_path(key)
    cached = None if rebuild else path
    if index := _open(cached, only_current=True, glance=glance):
        return index
    from instroute.index.compiler.updating import updated_index

    if index := updated_index(key, path, wait, lambda: _open(cached, only_current=True)):
        return index
    # Use the last index. Failing that, drop the last library, which leaves the user's own or none.
    index = _open(cached) or _open_index(key.replace(libraries=key.libraries[:-1]), rebuild=rebuild, wait=False)
    index.header = index.header.replace(warnings=[(key.libraries[-1][1], 0, _TOO_LARGE), *index.header.warnings])
    return index


def with_nested_files(index: Index, key: IndexKey, event: Event, sent: Iterable[str]) -> Index:
    """Return `index` with the nested files that `event` may need: those above a call's paths, or else those `sent`."""
    root = index.header.root
    if not root or not index.config.nested_files:
        return index
    if event.tool:
        from instroute.shell.programs import searchable  # a prompt does not need it

        paths = [event.cwd, *event.tool.paths, *possible_paths(searchable(event.tool), event.cwd)]
        files, faults = _nested_files_above(paths, root, key)
        return index.with_nested(files, faults) if files or faults else index
    paths = [os.path.normpath(os.path.join(root, name)) for name in sent if _is_nested(name)]
    if not paths:
        return index
    # Even with no file left this changes the index's version, which is how a deleted file is noticed.
    return index.with_nested(*_nested_files_above(paths, root, key))


def _is_nested(name: str) -> bool:
    return any(f"/{file_name}" in name for file_name in NESTED_NAMES)  # an import's name goes on after that


def _nested_files_above(paths: list[str], root: str, key: IndexKey) -> tuple[list[NestedFile], list[FaultRow]]:
    files: list[NestedFile] = []
    faults: list[FaultRow] = []
    for folder in nested_folders(root, paths):
        try:
            file_rows, fault_rows = _nested_rows_in(folder, root, key)
        except Exception as error:
            from instroute.storage.error_log import log_error

            log_error(error)  # the other rules are still sent
            continue
        files += map(NestedFile.from_row, file_rows)
        faults += fault_rows
    return files, faults


def _nested_rows_in(folder: str, root: str, key: IndexKey) -> tuple[list[Row], list[FaultRow]]:
    from instroute.storage.memo import remembered_by_key

    path = _index_path(key)

    def compile_rows(watch: Watch) -> tuple[list[Row], list[FaultRow]]:
        from instroute.index.compiler.nested import compile_nested

        if path:
            watch.add(path)  # the index is replaced when a package changes, or a file that the host loads
        files, faults = compile_nested(folder, root, key, watch)
        return [file.to_row() for file in files], [fault.row() for fault in faults]

    return remembered_by_key("nested", (path, folder), compile_rows)


def _index_path(key: IndexKey) -> str | None:
    folder = private_folder("cache", "indexes")
    if folder is None:
        return None
    variables = []
    if key.host:
        variables = [os.environ.get(name) for name in load_host(key.host).native_variables]
    # Another environment may have other plugins, and another Python another marshal format.
    return os.path.join(folder, digest(FORMAT, sys.version, sys.prefix, package_folders(), key.to_row(), variables))


def _open(path: str | None, *, only_current: bool = False, glance: bool = False) -> Index | None:
    if path is None:
        return None
    try:
        stream = open_unheld(path)
    except OSError:
        return None
    try:
        index = Index(stream)
        if not only_current or (unchanged(*index.header.watched) and (glance or unchanged(*index.other_sources()))):
            return index
    except (Damaged, OSError, AttributeError, KeyError, TypeError, ValueError):
        pass
    stream.close()
    return None
