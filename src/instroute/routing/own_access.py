"""The instructions that the agent reads or edits by itself, so that their text is not sent back to it."""

from __future__ import annotations

import os
import time

from instroute.events import POWERSHELL
from instroute.project.root import as_stored, possible_paths, stored_path
from instroute.routing.tool_rules import parsed, patched_files
from instroute.shell.programs import only_looks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from instroute.events import Event, Tool
    from instroute.index.reader import Entry, Index
    from instroute.routing.state import Context

_MAX_SECONDS = 0.5  # for listing folders


class OwnAccess:
    """The instructions and nested files that one call names."""

    def __init__(self, index: Index, event: Event, tool: Tool) -> None:
        self._index = index
        self._tool = tool
        self._cwd = event.cwd
        self._entries = self._entries_at(_paths_named(tool, event.cwd))
        self.numbers = {entry.number for entry in self._entries}

    def reading(self) -> list[Entry]:
        """Return the library's instructions that the call is about to read, in whole or in part."""
        paths = self._tool.paths if self._tool.kind == "read" else []
        if self._tool.kind == "shell" and self._entries:
            paths = self._absolute(parsed(self._tool, self._cwd).read)
        return [entry for entry in self._entries_at(paths) if entry.number not in self._index.nested]

    def had_before(self, context: Context) -> dict[str, bool]:
        """Return, by name, whether the model has each file's whole text as it is now."""
        had = {}
        for entry in self._entries:
            was_sent = context.contains(entry) and entry.name not in context.too_long
            had[entry.name] = was_sent or entry.number in self._index.view.native
        return had

    def known_after(self, context: Context) -> list[Entry]:
        """Return the files whose whole text the model has, now that the call is over."""
        known = [entry for entry in self._entries if self._shows(entry)]
        if any(context.had_before_call.get(entry.name) for entry in self._entries):
            edited = self._entries_at(self._typed_into())
            known += [entry for entry in edited if context.had_before_call.get(entry.name)]
        return known

    def _shows(self, entry: Entry) -> bool:
        """Return whether the model read all of a file in the call's result, or wrote all of it in the call."""
        tool = self._tool
        if tool.kind == "read" and tool.content and not (tool.ranged or tool.truncated):
            return True
        seen = "\n".join([tool.output, tool.command, tool.content or ""])
        lines = [line.strip() for section in entry.sections for line in section.text.split("\n")]
        return all(line in seen for line in lines)

    def _typed_into(self) -> list[str]:
        """Return the files whose change the call itself spells out. What a script, git or a copy does is unseen."""
        tool = self._tool
        if tool.kind in ("edit", "write") or patched_files(tool.command):
            return tool.paths + self._absolute(patched_files(tool.command))
        if tool.kind != "shell":
            return []
        line = parsed(self._tool, self._cwd)
        for pipeline in line.pipelines():
            is_typing = all(map(_spells_out, pipeline.commands))
            is_looking = not pipeline.written and all(map(only_looks, pipeline.commands))
            if not (is_typing or is_looking):
                return []
        return self._absolute(line.written)

    def _entries_at(self, paths: list[str]) -> list[Entry]:
        """A skill is left out, since its text is never sent."""
        index = self._index
        entries = [index.entry(number) for number in index.numbers_at(paths) if number not in index.view.skills]
        for entry in map(index.entry, index.nested):
            if os.path.normpath(entry.path) in paths:
                entries.append(entry)
        return entries

    def _absolute(self, paths: Iterable[str]) -> list[str]:
        return _expanded([stored_path(path, self._cwd) for path in paths if "\0" not in path])


def _paths_named(tool: Tool, cwd: str) -> list[str]:
    command = tool.command
    if tool.shell == POWERSHELL:  # which takes either slash on any system
        command = command.replace("\\", "/")
    return tool.paths + _expanded(list(map(as_stored, possible_paths(command, cwd))))


def _expanded(paths: list[str]) -> list[str]:
    """Expand the wildcards, which an agent uses to read a whole folder of instructions."""
    wild = [path for path in paths if "*" in path and "instructions" in path]
    if not wild:
        return paths
    from instroute.text.paths import expand_wildcards  # it loads `re`, which most calls do without

    return paths + expand_wildcards(wild, os.sep, time.monotonic() + _MAX_SECONDS)


def _spells_out(words: list[str]) -> bool:
    """Return whether a command writes only text that stands in the line, and none from a file."""
    if words[0] == "sed":
        return any(word.startswith(("-i", "--in-place", "-Ei")) for word in words) and "-f" not in words
    return words[0] in ("echo", "printf", "tee") or words == ["cat"]
