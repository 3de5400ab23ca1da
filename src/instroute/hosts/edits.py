"""Reading the text that a call adds to files, from any host's edit tools and patches."""

from __future__ import annotations

import os

from instroute.events import Edit, Tool
from instroute.project.root import stored_path
from instroute.storage.json_values import blocks_in, read_object, text_at

# The arguments that have the old text and the new.
_REPLACEMENTS = (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"))
_WHOLE_TEXTS = ("content", "file_text")


def edits_in(tool: Tool, cwd: str) -> list[Edit]:
    if "*** Begin Patch" in tool.command:
        return _edits_in_patch(tool.command, cwd)
    if not tool.paths:
        return []
    path = tool.paths[0]
    if source := text_at(tool.input, "new_source"):
        return [Edit(path=path, added=source, removed=_replaced_cell(tool, path))]
    edits = [Edit(path=path, added=tool.input[key]) for key in _WHOLE_TEXTS if text_at(tool.input, key)]
    for change in (tool.input, *blocks_in(tool.input.get("edits"))):
        for old, new in _REPLACEMENTS:
            if new in change:
                edits.append(Edit(path=path, added=text_at(change, new), removed=text_at(change, old)))
    return edits


def _replaced_cell(tool: Tool, path: str) -> str:
    """Return the text of the notebook's cell that a call replaces, which the call itself does not give."""
    if tool.input.get("edit_mode") == "insert" or not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8-sig") as file:
            cells = blocks_in(read_object(file.read()).get("cells"))
        for number, cell in enumerate(cells):
            if text_at(tool.input, "cell_id") in (cell.get("id"), f"cell-{number}"):
                return "".join(cell.get("source", ""))
    except (OSError, ValueError, TypeError):
        pass  # the host will refuse such a notebook too
    return ""


def _edits_in_patch(patch: str, cwd: str) -> list[Edit]:
    edits = []
    # A file's part of the patch starts with "*** Add File: NAME", or the same with Update or Delete.
    for part in patch.replace("\n*** Move to: ", "\nMove to: ").split("\n*** "):
        head, *lines = part.splitlines() or [""]
        action, _, name = head.partition(" File: ")
        name = next((line.partition(": ")[2] for line in lines[:1] if line.startswith("Move to: ")), name)
        if name and "\0" not in name:
            added = _lines_after("+", lines)
            removed = _lines_after("-", lines) if action == "Update" else None
            edits.append(Edit(path=stored_path(name.strip(), cwd), added=added, removed=removed))
    return edits


def _lines_after(mark: str, lines: list[str]) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if line.startswith(mark))
