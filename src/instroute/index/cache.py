"""Getting a current index: from the cache where nothing has changed, and otherwise from the compiler."""

from __future__ import annotations

import os
import sys

from instroute.hosts import load_host
from instroute.index import FORMAT, NestedFile
from instroute.index.reader import Index
from instroute.project.root import NESTED_NAMES, nested_folders, possible_paths
from instroute.storage.folders import package_folders, private_folder
from instroute.storage.records import Damaged, digest
from instroute.storage.stamps import unchanged
from instroute.storage.tables import open_unheld
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from instroute.events import Event
    from instroute.index import Row
    from instroute.storage.stamps import Watch


class IndexKey(Value):
    """What an index is compiled for."""

    libraries: list[tuple[str, str]]
    host: str = ""
    start: str = ""  # the folder in which the host was launched


def index_path(key: IndexKey) -> str | None:
    folder = private_folder("cache", "indexes")
    if folder is None:
        return None
    variables = [os.environ.get(name) for name in load_host(key.host).native_variables] if key.host else []
    # Another environment may have other plugins, and another Python another marshal format.
    return os.path.join(folder, digest(FORMAT, sys.version, sys.prefix, package_folders(), key.to_row(), variables))


def open_index(key: IndexKey, *, rebuild: bool = False, wait: bool = True, glance: bool = False) -> Index:
    """Without `wait`, a huge library is compiled in the background, and a stand-in answers until then.

    At a `glance`, only the main sources are checked for changes.
    """
    path = index_path(key)
    if path and not rebuild and (index := _open(path, only_current=True, glance=glance)):
        return index
    from instroute.index.compiler.updating import updated_index

    outcome = updated_index(key.libraries, key.host, key.start, path, wait, None if rebuild else _open_if_current)
    if isinstance(outcome, Index):
        return outcome
    index = _stand_in(key, path, rebuild)
    index.header = index.header.replace(warnings=[(key.libraries[-1][1], 0, outcome), *index.header.warnings])
    return index


def with_nested_files(index: Index, key: IndexKey, event: Event, sent: Iterable[str]) -> Index:
    """Add the nested files that `event` may need: those around a call's paths, or else those sent earlier."""
    root = index.header.root
    if not root or not index.config.nested_files:
        return index
    if event.tool:
        from instroute.shell.programs import searchable  # a prompt does without it

        paths = [event.cwd, *event.tool.paths, *possible_paths(searchable(event.tool), event.cwd)]
    else:
        names = [name for name in sent if name.endswith(NESTED_NAMES)]
        paths = [os.path.normpath(os.path.join(root, name)) for name in names]
    files = [file for folder in nested_folders(root, paths) for file in _nested_files_in(folder, root, key)]
    may_be_gone = paths and not event.tool  # which a new version of the index brings to notice
    return index.with_nested(files) if files or may_be_gone else index


def _nested_files_in(folder: str, root: str, key: IndexKey) -> list[NestedFile]:
    from instroute.storage.memo import remembered_by_key

    path = index_path(key)

    def compile_rows(watch: Watch) -> list[Row]:
        from instroute.index.compiler.nested import compile_nested

        if path:
            watch.add(path)  # it is compiled anew when the package changes, or what the host loads at the start
        return [file.to_row() for file in compile_nested(folder, root, key.host, key.start, watch)]

    try:
        return list(map(NestedFile.from_row, remembered_by_key("nested", (path, folder), compile_rows)))
    except Exception as error:
        from instroute.storage.error_log import unexpected_fault

        unexpected_fault("compiling a nested file", error)  # which logs it; the library's own rules must still go
        return []


def _stand_in(key: IndexKey, path: str | None, rebuild: bool) -> Index:
    """Return the last index, or else that of the libraries before the last: the user's, or none."""
    if path and not rebuild and (index := _open(path)):
        return index
    return open_index(key.replace(libraries=key.libraries[:-1]), rebuild=rebuild, wait=False)


def _open_if_current(path: str) -> Index | None:
    return _open(path, only_current=True)


def _open(path: str, *, only_current: bool = False, glance: bool = False) -> Index | None:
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
