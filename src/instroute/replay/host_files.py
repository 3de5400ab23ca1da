"""The instruction files that a host loads by itself, with or without instroute."""

from collections.abc import Iterable
from pathlib import Path

from instroute.events import Tool
from instroute.hosts.native import NativeContext, OnDemandFile
from instroute.hosts.setup import HostSetup
from instroute.index import HostRule
from instroute.index.compiler.host_view import host_rule
from instroute.project.root import nested_folders
from instroute.routing.host_loads import is_loaded_by
from instroute.text.tokens import count_tokens

_SizedRule = tuple[Path, HostRule, int]  # with its file and its tokens


class HostFiles:
    def __init__(self, setup: HostSetup, root: Path, native: NativeContext) -> None:
        self._setup = setup
        self._root = root
        self._rules = self._sized(native.on_demand)
        self._rules_by_folder: dict[str, list[_SizedRule]] = {}
        in_project = {file.path: len(file.text) for file in native.files if file.path.is_relative_to(root)}
        self.longest_in_project = max(in_project, key=in_project.__getitem__, default=None)
        self.tokens_at_start = sum(self._tokens_of(file.path, file.text) for file in native.files)
        if native.files:
            self.tokens_at_start += setup.tokens_around_files

    def loaded_by(self, tool: Tool) -> dict[Path, int]:
        """Return the files that the host adds once this call has succeeded, each with its tokens."""
        rules = list(self._rules)
        for folder in nested_folders(str(self._root), tool.paths):
            rules += self._rules_in(folder)
        return {path: tokens for path, rule, tokens in rules if is_loaded_by(rule, tool)}

    def _rules_in(self, folder: str) -> list[_SizedRule]:
        if folder not in self._rules_by_folder:
            nested = self._setup.nested_context(self._root, Path(folder), lambda path: None)
            self._rules_by_folder[folder] = self._sized(nested.on_demand)
        return self._rules_by_folder[folder]

    def _sized(self, files: Iterable[OnDemandFile]) -> list[_SizedRule]:
        return [(file.path, host_rule(file), self._tokens_of(file.path, file.text)) for file in files]

    def _tokens_of(self, path: Path, text: str) -> int:
        around = self._setup.tokens_around_file
        heading = around + count_tokens(str(path)) if around else 0
        return heading + count_tokens(text)
