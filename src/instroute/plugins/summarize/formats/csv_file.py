"""Outlines CSV and TSV: the type and values of each column, and which rows are on which lines."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from instroute import Outline, Part
from instroute.plugins.summarize.formats.csv_rows import (
    FORMAT_NAMES,
    NUMBER,
    Row,
    RowReader,
    RowsRead,
    TableLayout,
    detect_layout,
)
from instroute.plugins.summarize.formats.data_units import row_units
from instroute.plugins.summarize.formats.folding import batches, clip, fold, part_budget, spread
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import MAX_BROKEN_LINES, SHOWN_BROKEN_LINES
from instroute.plugins.summarize.units import DividedOutline
from instroute.text.display import counted

_BLOCKS = 200  # the rows are read in about this many blocks
_SAMPLED_ROWS = 2000
_SAMPLED_WIDE_ROWS = 200
_WIDE = 50  # columns
_MAX_DESCRIBED_COLUMNS = 600
_MAX_LISTED_COLUMNS = 150
_MAX_RANGES = 20
_INTEGER = re.compile(r"[-+]?(?:0|[1-9]\d{0,30})")
_DATE = re.compile(r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ]\d.{0,30})?")
_TYPES = {"integer": _INTEGER, "date": _DATE, "number": NUMBER}
_MISSING = frozenset(["", "NA", "N/A", "NaN", "NULL", "null"])
_FEW_VALUES = 8


class _Block(NamedTuple):
    """A run of rows, from line `start` to line `end`."""

    start: int
    end: int
    first_cells: Row
    row_count: int


def outline(text: str) -> Outline:
    lines = Lines(text)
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
    range_count = min(part_budget(text) // 3, _MAX_RANGES)
    parts += _range_parts(table.blocks, range_count, delimiter)
    lines_read = table.reader.lines_read
    if lines_read < lines.last:
        title += f" up to line {lines_read}, too broken to parse further"
        parts.append(Part("not parsed", lines_read + 1, lines.last))
    return DividedOutline("data", title, parts, lambda: row_units(text, table.layout))


class _Table:
    """Reads all the rows of a table, and keeps only their counts, their lines and a sample."""

    def __init__(self, lines: Lines) -> None:
        self.layout = detect_layout(lines.text)
        self.reader = RowReader(lines.text, self.layout.dialect)
        self.width = len(self.layout.first_row)
        self.above_header: list[Part] = []
        self.header_lines = (0, 0)
        self.blocks: list[_Block] = []
        self.sample: list[Row] = []
        self.faults: list[Part] = []
        self.row_count = 0
        self.ragged_count = 0  # of rows that are not as wide as the first

        self._read_top()
        block_size = max(lines.last // _BLOCKS, 1)
        sampled_per_block = max(_SAMPLED_ROWS * block_size // lines.last, 1)
        while self.reader.lines_read < lines.last and len(self.faults) < MAX_BROKEN_LINES:
            self._add_block(self._read_rows(block_size), sampled_per_block)

    def _read_top(self) -> None:
        for _ in range(self.layout.rows_above):
            read = self._read_rows(1)
            if read.rows and any(read.rows[0]):
                label = f"above the header: {clip(' '.join(read.rows[0]))}"
                self.above_header.append(Part(label, read.start, read.end))
        if self.layout.has_header:
            header = self._read_rows(1)
            self.header_lines = (header.start, header.end)

    def _read_rows(self, count: int) -> RowsRead:
        read = self.reader.read(count)
        if read.error:
            label = f"breaks: a quote is misplaced or unclosed ({read.error})"
            self.faults.append(Part(label, read.line_of(len(read.rows)), read.end))
        return read

    def _add_block(self, read: RowsRead, sampled: int) -> None:
        rows = list(filter(any, read.rows))
        if not rows:
            return
        self.blocks.append(_Block(read.start, read.end, rows[0][:8], len(rows)))
        self.row_count += len(rows)
        for row in rows[:sampled]:
            self.sample.append(row[:_MAX_DESCRIBED_COLUMNS])

        ragged = [row for row in rows if len(row) != self.width]
        if ragged and self.ragged_count == 0:
            line = read.line_of(read.rows.index(ragged[0]))
            label = f"first row of another width: {counted(len(ragged[0]), 'cell')}"
            self.faults.append(Part(label, line, line))
        self.ragged_count += len(ragged)


def _columns_part(table: _Table) -> Part:
    sample_size = _SAMPLED_ROWS if table.width < _WIDE else _SAMPLED_WIDE_ROWS
    sample = spread(table.sample, sample_size)
    described = min(table.width, _MAX_DESCRIBED_COLUMNS)
    columns = [_column_part(table.layout, sample, position) for position in range(described)]

    label = "columns"
    if not table.layout.has_header:
        label += ", without a header"
    if described < table.width:
        label += f", the first {described}"
    if len(sample) < table.row_count:
        label += f" (of {len(sample):,} rows sampled)"
    return Part(label, *table.header_lines, fold(columns, _MAX_LISTED_COLUMNS))


def _column_part(layout: TableLayout, sample: list[Row], position: int) -> Part:
    name = clip(layout.first_row[position], 60)
    if not layout.has_header or not name:
        name = f"column {position + 1}"
    cells = [row[position].strip() for row in sample if position < len(row)]
    values = Counter(cell for cell in cells if cell not in _MISSING)
    if not values:
        return Part(f"{name}: empty", 0, 0)
    column_type = _type_of(values)
    label = f"{name}: {column_type}"
    missing = len(cells) - values.total()
    if missing:
        percent = max(100 * missing // len(cells), 1)
        label += f", {percent}% empty"
    return Part(label, 0, 0, detail=_describe_values(values, column_type))


def _type_of(values: Counter[str]) -> str:
    for name, pattern in _TYPES.items():
        if all(map(pattern.fullmatch, values)):
            return name
    return "text"


def _describe_values(values: Counter[str], column_type: str) -> str:
    has_repeats = len(values) < values.total()
    if has_repeats and len(values) <= _FEW_VALUES:
        return ", ".join(f"{clip(value, 30)} ({count})" for value, count in values.most_common())
    if column_type == "integer":
        return f"{min(values, key=int)} to {max(values, key=int)}"
    # "1.234" and "01/02/2024" can be read in two ways, so other types get examples and no range.
    return "e.g. " + " | ".join(clip(value, 40) for value, _ in values.most_common(3))


def _range_parts(blocks: list[_Block], count: int, delimiter: str) -> list[Part]:
    parts = []
    last_row = 0
    for batch in batches(blocks, count):
        first_row = last_row + 1
        last_row += sum(block.row_count for block in batch)
        cells = [clip(cell, 40) for cell in batch[0].first_cells]
        label = f"rows {first_row}-{last_row} from {cells[0]}"
        detail = clip(delimiter.join(cells), 160)
        parts.append(Part(label, batch[0].start, batch[-1].end, detail=detail))
    return parts
