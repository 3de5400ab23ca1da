"""What one host would get: the files that it loads by itself, and the library with any planned files."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from instroute.events import Tool
from instroute.hosts import load_host
from instroute.hosts.native import NativeContext, NativeFile, OnDemandFile
from instroute.hosts.setup import host_setup
from instroute.index import HostRule
from instroute.index.compiler.build import compile_libraries, derivations, load_libraries_cached
from instroute.index.compiler.host_view import Audience, host_rule
from instroute.index.reader import Index
from instroute.library.documents import parse_document
from instroute.library.folder import name_of
from instroute.library.model import Instruction, Library
from instroute.project.boundary import real_path
from instroute.project.root import PROJECT_LIBRARY, find_libraries, nested_folders
from instroute.routing.calls import is_loaded_by
from instroute.routing.router import FixedRouter
from instroute.storage.stamps import Watch
from instroute.text.markdown import without_comments
from instroute.text.tokens import count_tokens

_INSTRUCTIONS = f"{PROJECT_LIBRARY}/instructions"
_SizedRule = tuple[Path, HostRule, int]  # with its file and its tokens
PlannedFiles = Mapping[Path, str]  # the text that each file would have


class HostLibrary:
    """The index, the router and the host's own files. No plugin is called, since one may store what it is given."""

    def __init__(self, root: Path, library: str | None, host: str, planned: PlannedFiles) -> None:
        self.root = root
        self.host = load_host(host)
        self.setup = host_setup(host)
        self._planned = {real_path(path): text for path, text in planned.items()}

        native = self._with_planned_texts(self.setup.native_context(root, lambda path: None))
        libraries = find_libraries(library, str(root))
        loaded = _with_planned_topics(libraries, root, self._planned)
        derive = derivations(cache_key=(libraries, host, bool(planned)))
        self.index = Index(
            io.BytesIO(compile_libraries(loaded, Watch(), Audience(self.host.cap, native), derive=derive))
        )
        self.index.header = self.index.header.replace(subscriptions={})
        self.router = FixedRouter(self.index, libraries or [("project", str(root / PROJECT_LIBRARY))], root)

        self._rules = self._sized(native.on_demand)
        self._rules_by_folder: dict[str, list[_SizedRule]] = {}
        in_project = {file.path: len(file.text) for file in native.files if file.path.is_relative_to(root)}
        self.longest_in_project = max(in_project, key=in_project.__getitem__, default=None)
        self.tokens_at_start = sum(map(self._tokens_of, native.files))
        if native.files:
            self.tokens_at_start += self.setup.tokens_around_files

    def loaded_by(self, tool: Tool) -> dict[Path, int]:
        """Return the files that the host adds once this call has succeeded, each with its tokens."""
        rules = list(self._rules)
        for folder in nested_folders(str(self.root), tool.paths + tool.viewed):
            rules += self._rules_in(folder)
        return {path: tokens for path, rule, tokens in rules if is_loaded_by(rule, tool.kind, tool.paths + tool.viewed)}

    def _rules_in(self, folder: str) -> list[_SizedRule]:
        if folder not in self._rules_by_folder:
            nested = self.setup.nested_context(self.root, Path(folder), lambda path: None)
            self._rules_by_folder[folder] = self._sized(self._with_planned_texts(nested).on_demand)
        return self._rules_by_folder[folder]

    def _sized(self, files: Iterable[OnDemandFile]) -> list[_SizedRule]:
        return [(file.path, host_rule(file), self._tokens_of(file)) for file in files]

    def _tokens_of(self, file: NativeFile | OnDemandFile) -> int:
        tokens = count_tokens(file.text)
        if self.setup.tokens_around_file:
            tokens += self.setup.tokens_around_file + count_tokens(str(file.path))
        return tokens

    def _with_planned_texts(self, native: NativeContext) -> NativeContext:
        return native._replace(
            files=[file._replace(text=self._text_of(file)) for file in native.files],
            on_demand=[file._replace(text=self._text_of(file)) for file in native.on_demand],
        )

    def _text_of(self, file: NativeFile | OnDemandFile) -> str:
        text = self._planned.get(real_path(file.path))
        if text is None:
            return file.text
        return without_comments(text)


def has_writes(libraries: list[tuple[str, str]]) -> bool:
    """Return whether any instruction looks at the text that calls write."""
    loaded = load_libraries_cached(libraries, Watch())
    return any(instruction.value("writes") for library in loaded for instruction in library.instructions.values())


def _with_planned_topics(libraries: list[tuple[str, str]], root: Path, planned: PlannedFiles) -> list[Library]:
    """A project with no library yet, or with only its settings, gets an empty one, as `init` would make."""
    loaded = load_libraries_cached(libraries, Watch(), planned=planned)
    if all(kind == "user" for kind, _ in libraries):
        loaded.append(Library(root=str(root)))
    library = loaded[-1]
    folder = real_path(root / _INSTRUCTIONS)
    if library.fatal_error and library.fatal_error.file == _INSTRUCTIONS and not folder.exists():
        library.faults.remove(library.fatal_error)
        library.fatal_error = None

    existing = {real_path(instruction.path): instruction for instruction in library.instructions.values()}
    for path, text in planned.items():
        if path in existing:
            existing[path].document = parse_document(text, existing[path].name)
        elif path.is_relative_to(folder):
            relative = path.relative_to(folder)
            name = name_of(str(relative))
            document = parse_document(text, name)
            library.instructions[name] = Instruction(
                name, str(root / _INSTRUCTIONS / relative), document, document.fields
            )
    return loaded
