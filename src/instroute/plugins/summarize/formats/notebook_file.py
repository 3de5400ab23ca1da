"""Outlines a Jupyter notebook. A cell's range covers only its source, so that reading it brings in no image."""

from collections.abc import Iterator

from instroute import Outline, Part
from instroute.plugins.summarize.formats import json_file
from instroute.plugins.summarize.formats.data_nodes import Node
from instroute.plugins.summarize.formats.folding import clip
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import with_stop
from instroute.plugins.summarize.units import DividedOutline, Unit, blocks
from instroute.text.display import counted

_MAX_CELLS = 10_000  # a file with more is outlined as JSON
_LONGEST_WHOLE_CELL = 4000  # characters; a query takes the outputs of a longer one apart from its source
_INTRODUCTION_LENGTH = 500


def outline(text: str) -> Outline:
    root, stop = json_file.parse_json(text)
    cells = root.get("cells")
    if cells is None or not 0 < len(cells.members) <= _MAX_CELLS:
        return json_file.outline(text)
    lines = Lines(text)
    parts = [_cell_part(cell, position, lines) for position, cell in enumerate(cells.members)]
    title = "Notebook"
    language = _string_at(root, "metadata", "language_info", "name")
    language = clip(language or _string_at(root, "metadata", "kernelspec", "language"), 20)
    if language:
        title += f", {language}"
    title += f", {counted(len(parts), 'cell')}"
    notebook = DividedOutline("data", title, parts, lambda: _units(text, cells))
    return with_stop(notebook, lines, stop)


def _units(text: str, cells: Node) -> Iterator[Unit]:
    """Yield each cell, and then the notebook's metadata. The Markdown above a cell says what its code is about."""
    introduction = ""
    for position, cell in enumerate(cells.members):
        source = cell.get("source") or cell
        outputs = cell.get("outputs")
        name = f"cell {position}"
        if outputs is None:
            introduction = text[source.start : source.end][-_INTRODUCTION_LENGTH:]
            yield Unit(source.start, source.end, (name,))
        elif cell.size <= _LONGEST_WHOLE_CELL:
            yield Unit(min(source.start, outputs.start), max(source.end, outputs.end), (name,), context=introduction)
        else:
            yield Unit(source.start, source.end, (name,), context=introduction)
            for piece in blocks(text, Unit(outputs.start, outputs.end, (name, "outputs"))):
                if text.count(" ", piece.start, piece.end):  # an encoded image has no spaces
                    yield piece
    yield from blocks(text, Unit(cells.end, len(text)))


def _cell_part(cell: Node, position: int, lines: Lines) -> Part:
    source = cell.get("source")
    opening = _first_lines(source) or ["(empty)"]
    cell_type = clip(_string_at(cell, "cell_type"), 20)
    label = f"[{position}] {cell_type}: {clip(opening[0], 70)}"
    detail = clip(" ⏎ ".join(opening[1:4]), 160)

    outputs = cell.get("outputs")
    if outputs and outputs.members:
        for output in outputs.members[-20:]:
            if exception := _string_at(output, "ename"):
                label += f" (raised {clip(exception, 40)})"
        first, last = lines.between(outputs.start, outputs.end)
        detail += f" [{counted(len(outputs.members), 'output')} at {first}-{last}]"

    if lines.last == 1:
        return Part(label, 0, 0, detail=detail.strip())
    shown = source or cell
    start, end = lines.between(shown.start, shown.end)
    return Part(label, start, end, detail=detail.strip())


def _first_lines(source: Node | None) -> list[str]:
    """Return the first filled lines of a cell's source, which is a list of strings or one string."""
    if source is None:
        return []
    strings = source.members[:12] or [source]
    text = "\n".join(map(_string_at, strings))
    return [line for line in text.split("\n") if line.strip()]


def _string_at(node: Node, *keys: str) -> str:
    for key in keys:
        member = node.get(key)
        if member is None:
            return ""
        node = member
    if node.kind != "string":
        return ""
    return json_file.decode_string(node.text)
