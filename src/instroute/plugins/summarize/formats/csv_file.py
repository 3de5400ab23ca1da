"""Outlines CSV and TSV: the type and values of each column, and which rows are on which lines."""

import csv
from itertools import chain, zip_longest
from typing import NamedTuple

from instroute import Outline, Part
from instroute.plugins.summarize.formats.csv_columns import column_part
from instroute.plugins.summarize.formats.csv_rows import FORMAT_NAMES, Row, RowReader, detect_layout, row_units
from instroute.plugins.summarize.formats.folding import batches, clip, part_budget
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import MAX_BROKEN_LINES, SHOWN_BROKEN_LINES
from instroute.plugins.summarize.units import DividedOutline
from instroute.text.display import counted

_BLOCKS = 2000  # the rows are read in about this many blocks
_MAX_DESCRIBED_COLUMNS = 600
_MAX_RANGES = 20


class _Block(NamedTuple):
    """A run of rows, from line `start` to line `end`."""

    start: int
    end: int
    first_cells: Row
    rows: range  # their numbers


def outline(text: str) -> Outline:
    lines = Lines(text.replace("\0", " "))
    previous_limit = csv.field_size_limit(len(text))
    try:
        table = _Table(lines)
    finally:
        csv.field_size_limit(previous_limit)

    delimiter = table.layout.dialect.delimiter
    title = f"{FORMAT_NAMES[delimiter]}, {counted(table.row_count, 'row')}, {counted(table.width, 'column')}"
    if table.ragged_count:
        title += f", {counted(table.ragged_count, 'row')} of another width"
    parts = [*table.faults[:SHOWN_BROKEN_LINES], *table.above_header, _columns_part(table)]
    for batch in batches(table.blocks, min(part_budget(text) // 3, _MAX_RANGES)):
        parts.append(_range_part(batch[0], batch[-1], delimiter))
    lines_read = table.reader.lines_read
    if lines_read < lines.last:
        title += f" up to line {lines_read}, too broken to parse further"
        parts.append(Part("not parsed", lines_read + 1, lines.last))
    return DividedOutline("data", title, parts, lambda: row_units(text, table.layout))


class _Table:
    """Reads all the rows of a table, and keeps only their counts, their lines and each column's cells."""

    def __init__(self, lines: Lines) -> None:
        self.layout = detect_layout(lines.text)
        self.reader = RowReader(lines.text, self.layout.dialect)
        self.width = len(self.layout.first_row)
        self.above_header: list[Part] = []
        self.blocks: list[_Block] = []
        # The cells that a column has in one block are joined by NULs, since a string for each would fill the memory.
        self.columns: list[list[str]] = [[] for _ in range(min(self.width, _MAX_DESCRIBED_COLUMNS))]
        self.faults: list[Part] = []
        self.is_broken = False
        self.row_count = 0
        self.ragged_count = 0  # of rows that are not as wide as the first

        for _ in range(self.layout.rows_above):
            read = self.reader.read(1)
            if read.rows and any(read.rows[0]):
                label = f"above the header: {clip(' '.join(read.rows[0]))}"
                self.above_header.append(Part(label, read.start, read.end))
        self.header_lines = (0, 0)
        if self.layout.has_header:
            header = self.reader.read(1)
            self.header_lines = (header.start, header.end)
        while self.reader.lines_read < lines.last and len(self.faults) < MAX_BROKEN_LINES:
            self._read_block(lines.last // _BLOCKS + 1)

    def _read_block(self, size: int) -> None:
        read = self.reader.read(size)
        rows = list(filter(any, read.rows))
        if rows:
            numbers = range(self.row_count + 1, self.row_count + len(rows) + 1)
            self.blocks.append(_Block(read.start, read.end, rows[0][:8], numbers))
            self.row_count += len(rows)
        for column, cells in zip(self.columns, zip_longest(*rows), strict=False):
            column.append("\0".join([cell for cell in cells if cell is not None]))

        ragged = [row for row in rows if len(row) != self.width]
        if ragged and self.ragged_count == 0:
            line = read.line_of(read.rows.index(ragged[0]))
            label = f"first row of another width: {counted(len(ragged[0]), 'cell')}"
            self.faults.append(Part(label, line, line))
        self.ragged_count += len(ragged)
        if read.error:
            self.is_broken = True
            label = f"breaks: a quote is misplaced or unclosed ({read.error})"
            self.faults.append(Part(label, read.line_of(len(read.rows)), read.end))


def _columns_part(table: _Table) -> Part:
    columns = []
    for position, blocks in enumerate(table.columns):
        name = clip(table.layout.first_row[position], 60)
        if not table.layout.has_header or not name:
            name = f"column {position + 1}"
        columns.append(column_part(name, chain.from_iterable(cells.split("\0") for cells in blocks)))
    label = "columns"
    if not table.layout.has_header:
        label += ", without a header"
    if len(columns) < table.width:
        label += f", the first {len(columns)}"
    if table.is_broken:
        label += " (broken lines are not counted)"
    return Part(label, *table.header_lines, columns)


def _range_part(first: _Block, last: _Block, delimiter: str) -> Part:
    cells = [clip(cell, 40) for cell in first.first_cells]
    label = f"rows {first.rows[0]}-{last.rows[-1]} from {cells[0]}"
    return Part(label, first.start, last.end, detail=clip(delimiter.join(cells), 160))
