"""The library as one host would get it, compiled in memory, with any files that are only planned."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

from instroute.events import Event
from instroute.hosts import load_host
from instroute.hosts.native import NativeContext
from instroute.hosts.setup import host_setup
from instroute.index.cache import IndexKey, with_nested_files
from instroute.index.compiler.build import compile_libraries, load_libraries_cached
from instroute.index.compiler.host_view import Audience
from instroute.index.reader import Index
from instroute.library.documents import parse_document
from instroute.library.folder import name_of
from instroute.library.model import Instruction, Library
from instroute.project.boundary import real_path
from instroute.project.root import PROJECT_LIBRARY
from instroute.replay.host_files import HostFiles
from instroute.routing.state import State
from instroute.routing.steps import Answer, Subscribers, answer_event
from instroute.storage.stamps import Watch
from instroute.text.markdown import without_comments

PlannedFiles = Mapping[Path, str]  # the text that each file would have


class HostLibrary:
    """Answers events as the hook would, but calls no plugin, since one may store or send what it is given."""

    def __init__(self, root: Path, libraries: list[tuple[str, str]], host: str, planned: PlannedFiles) -> None:
        self.root = root
        self.host = load_host(host)
        self.setup = host_setup(host)
        self._key = IndexKey(libraries=libraries, host=host, start=str(root))

        native = _with_planned_texts(self.setup.native_context(root, lambda path: None), planned)
        loaded = _with_planned_topics(libraries, root, planned)
        self.index = Index(io.BytesIO(compile_libraries(loaded, Watch(), Audience(self.host.cap, native))))
        self.index.header = self.index.header.replace(subscriptions={})
        self.host_files = HostFiles(self.setup, root, native)

    def answer(self, event: Event, state: State) -> Answer:
        index = with_nested_files(self.index, self._key, event, [*state.context.sent, *state.history.recent])
        return answer_event(index, event, state, Subscribers(event, state.plugins), self.host.cap, lambda: state)


def _with_planned_texts(native: NativeContext, planned: PlannedFiles) -> NativeContext:
    texts = {real_path(path): text for path, text in planned.items()}
    files = []
    for file in native.files:
        text = texts.get(real_path(file.path))
        files.append(file if text is None else file._replace(text=without_comments(text)))
    return native._replace(files=files)


def _with_planned_topics(libraries: list[tuple[str, str]], root: Path, planned: PlannedFiles) -> list[Library]:
    """A project with no library yet gets an empty one, as `init` would make."""
    loaded = load_libraries_cached(libraries, Watch())
    if all(kind == "user" for kind, _ in libraries):
        loaded.append(Library(root=str(root)))
    folder = root / PROJECT_LIBRARY / "instructions"
    for path, text in planned.items():
        if path.is_relative_to(folder):
            name = name_of(os.path.relpath(path, folder))
            document = parse_document(text, name)
            loaded[-1].instructions[name] = Instruction(name, str(path), document, document.fields)
    return loaded
