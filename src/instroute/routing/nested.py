"""Matching a tool call against the folders of nested AGENTS.md and CLAUDE.md files."""

from __future__ import annotations

import os

from instroute.project.root import absolute_path, nested_folders
from instroute.routing.calls import loading_paths
from instroute.routing.tool_rules import patched_files
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.events import Event, Tool
    from instroute.index.reader import Index
    from instroute.routing import Matches
    from instroute.routing.state import Context

# To list or search a folder, or only to name it, is not yet to work in it.
_ONLY_LOOKING = ("ls", "tree", "find", "fd", "du", "wc", "stat", "grep", "rg", "git", "echo", "printf", "test")


class _Touched(Value):
    """The paths of one call."""

    used: Sequence[str] = ()
    changed: Sequence[str] = ()
    read_by_shell: Sequence[str] = ()


def with_nested_matches(matches: Matches, index: Index, event: Event, tool: Tool, context: Context) -> Matches:
    """Add the nested files that the model lacks, outer ones first, and note those that the call itself brings."""
    entries = [entry for entry in map(index.entry, index.nested) if not context.contains(entry)]
    if not entries:
        return matches
    touched = _touched_by(tool, event.cwd)
    root = index.header.root
    # An agent that reads with the shell may edit with it too, and never make the call that the host waits for.
    urgent = nested_folders(root, [*touched.changed, *touched.read_by_shell])
    used = nested_folders(root, [event.cwd, *touched.used]) + urgent
    loading = nested_folders(root, loading_paths(event, tool))

    fired = {}
    brought = set()
    for entry in entries:
        file = index.nested[entry.number]
        folder = os.path.normpath(os.path.join(root, file.folder))
        loading_tools = file.loading_tools
        if tool.kind in loading_tools and folder in loading:
            brought.add(entry.number)
        elif folder in (urgent if loading_tools else used):  # the host's own file can wait for its next read
            fired[entry.number] = [f"{file.folder}/"]
    return matches.replace(
        numbers=[*matches.numbers, *fired],
        fired={**matches.fired, **fired},
        host_loads={*matches.host_loads, *brought},
    )


def _touched_by(tool: Tool, cwd: str) -> _Touched:
    patched = _absolute(patched_files(tool.command), cwd)
    if tool.kind in ("edit", "write") or patched:
        return _Touched(changed=tool.paths + patched)
    if tool.kind == "shell":
        return _touched_by_line(tool, cwd)
    return _Touched(used=tool.paths)


def _touched_by_line(tool: Tool, cwd: str) -> _Touched:
    from instroute.shell.line import ShellLine  # its grammar is slow to load

    line = ShellLine(tool.command, cwd, tool.shell)
    named = [word for words in line.commands if words[0] not in _ONLY_LOOKING for word in words]
    changed = _absolute(line.written + line.replaced, cwd)
    return _Touched(used=_absolute(named, cwd), changed=changed, read_by_shell=_absolute(line.read, cwd))


def _absolute(paths: list[str], cwd: str) -> list[str]:
    return [absolute_path(path, cwd) for path in paths if "\0" not in path]
