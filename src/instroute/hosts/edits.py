"""Reading the text that a call adds to files, from any host's edit tools and patches."""

from __future__ import annotations

from instroute.events import Edit, Tool
from instroute.project.root import stored_path
from instroute.storage.json_values import blocks_in, text_at

# The arguments that have the old text and the new.
_REPLACEMENTS = (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"), ("", "new_source"))
_WHOLE_TEXTS = ("content", "file_text")


def edits_in(tool: Tool, cwd: str) -> list[Edit]:
    if "*** Begin Patch" in tool.command:
        return _edits_in_patch(tool.command, cwd)
    if not tool.paths:
        return []
    path = tool.paths[0]
    edits = [Edit(path=path, added=tool.input[key]) for key in _WHOLE_TEXTS if text_at(tool.input, key)]
    for change in (tool.input, *blocks_in(tool.input.get("edits"))):
        for old, new in _REPLACEMENTS:
            if text_at(change, new):
                edits.append(Edit(path=path, added=change[new], removed=text_at(change, old)))
    return edits


def _edits_in_patch(patch: str, cwd: str) -> list[Edit]:
    edits = []
    # A file's part of the patch starts with "*** Add File: NAME" or "*** Update File: NAME".
    for part in patch.replace("\n*** Move to: ", "\nMove to: ").split("\n*** "):
        head, *lines = part.splitlines() or [""]
        action, _, name = head.partition(" File: ")
        name = next((line.partition(": ")[2] for line in lines[:1] if line.startswith("Move to: ")), name)
        added = _lines_after("+", lines)
        if name and added and "\0" not in name:
            removed = None if action == "Add" else _lines_after("-", lines)
            edits.append(Edit(path=stored_path(name.strip(), cwd), added=added, removed=removed))
    return edits


def _lines_after(mark: str, lines: list[str]) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line.startswith(mark))
