"""Matching a tool call against the folders of nested AGENTS.md and CLAUDE.md files."""

from __future__ import annotations

import os

from instroute.project.root import absolute_path, nested_folders
from instroute.routing.calls import loading_paths
from instroute.routing.tool_rules import parsed, patched_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Event, Tool
    from instroute.index.reader import Index
    from instroute.routing import Matches
    from instroute.routing.state import Context

# To list or search a folder, or only to name it, is not yet to work in it.
_ONLY_LOOKING = ("ls", "tree", "find", "fd", "du", "wc", "stat", "grep", "rg", "git", "echo", "printf", "test")


def with_nested_matches(matches: Matches, index: Index, event: Event, tool: Tool, context: Context) -> Matches:
    """Add the nested files that the model lacks, outer ones first, and note those that the call itself brings."""
    entries = [entry for entry in map(index.entry, index.nested) if not context.contains(entry)]
    if not entries:
        return matches
    changed_or_read, others = _touched_by(tool, event.cwd)
    root = index.header.root
    # An agent that reads with the shell may edit with it too, and never make the call that the host waits for.
    urgent = nested_folders(root, _absolute(changed_or_read, event.cwd))
    used = nested_folders(root, _absolute([event.cwd, *others], event.cwd)) + urgent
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


def _touched_by(tool: Tool, cwd: str) -> tuple[list[str], list[str]]:
    """Return the paths that a call changes or reads with the shell, and the others that it uses."""
    patched = patched_files(tool.command)
    if tool.kind in ("edit", "write") or patched:
        return tool.paths + patched, []
    if tool.kind != "shell":
        return [], tool.paths
    line = parsed(tool, cwd)
    named = [word for words in line.commands if words[0] not in _ONLY_LOOKING for word in words]
    return line.written + line.read, named


def _absolute(paths: list[str], cwd: str) -> list[str]:
    return [absolute_path(path, cwd) for path in paths if "\0" not in path]
