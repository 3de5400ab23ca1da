"""Outlines CSV and TSV: the type and values of each column, and which rows are on which lines."""

import csv
import re
from collections import Counter
from itertools import chain, filterfalse, groupby, islice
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
from instroute.plugins.summarize.formats.folding import batches, clip, fold, part_budget
from instroute.plugins.summarize.formats.line_offsets import Lines
from instroute.plugins.summarize.formats.parse_stops import MAX_BROKEN_LINES, SHOWN_BROKEN_LINES
from instroute.plugins.summarize.units import DividedOutline
from instroute.text.display import counted

_BLOCKS = 200  # the rows are read in about this many blocks
_MAX_COUNTED_VALUES = 2000  # different ones in a column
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
    """Reads all the rows of a table, and keeps only their counts, their lines and each column's values."""

    def __init__(self, lines: Lines) -> None:
        self.layout = detect_layout(lines.text)
        self.reader = RowReader(lines.text, self.layout.dialect)
        self.width = len(self.layout.first_row)
        self.above_header: list[Part] = []
        self.header_lines = (0, 0)
        self.blocks: list[_Block] = []
        self.columns: list[Counter[str]] = [Counter() for _ in range(min(self.width, _MAX_DESCRIBED_COLUMNS))]
        self.faults: list[Part] = []
        self.is_broken = False
        self.row_count = 0
        self.ragged_count = 0  # of rows that are not as wide as the first

        self._read_top()
        block_size = max(lines.last // _BLOCKS, 1)
        while self.reader.lines_read < lines.last and len(self.faults) < MAX_BROKEN_LINES:
            self._add_block(self._read_rows(block_size))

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
            self.is_broken = True
            label = f"breaks: a quote is misplaced or unclosed ({read.error})"
            self.faults.append(Part(label, read.line_of(len(read.rows)), read.end))
        return read

    def _add_block(self, read: RowsRead) -> None:
        rows = list(filter(any, read.rows))
        if not rows:
            return
        self.blocks.append(_Block(read.start, read.end, rows[0][:8], len(rows)))
        self.row_count += len(rows)
        for width, alike in groupby(sorted(rows, key=len), len):
            self._count_values(list(chain.from_iterable(alike)), width)

        ragged = [row for row in rows if len(row) != self.width]
        if ragged and self.ragged_count == 0:
            line = read.line_of(read.rows.index(ragged[0]))
            label = f"first row of another width: {counted(len(ragged[0]), 'cell')}"
            self.faults.append(Part(label, line, line))
        self.ragged_count += len(ragged)

    def _count_values(self, cells: list[str], width: int) -> None:
        """Count the cells of rows that all have this width."""
        for position, values in enumerate(self.columns[:width]):
            values.update(map(str.strip, cells[position::width]))
            if len(values) > _MAX_COUNTED_VALUES:
                self.columns[position] = _thinned(values)


def _thinned(values: Counter[str]) -> Counter[str]:
    """Return the few values that decide a column's description, since a large table's would fill the memory."""
    missing = _take_missing(values)
    kept = list(islice(values, _FEW_VALUES + 1))
    for pattern in _TYPES.values():
        misfits = list(islice(filterfalse(pattern.fullmatch, values), 1))
        if pattern is _INTEGER and not misfits:
            kept += [min(values, key=int), max(values, key=int)]
            break
        kept += misfits
    return Counter({value: values[value] for value in kept} | {"": missing})


def _take_missing(values: Counter[str]) -> int:
    """Remove the values that stand for an empty cell, and return their count."""
    return sum(values.pop(value, 0) for value in _MISSING)


def _columns_part(table: _Table) -> Part:
    columns = [_column_part(table.layout, values, position) for position, values in enumerate(table.columns)]
    label = "columns"
    if not table.layout.has_header:
        label += ", without a header"
    if len(columns) < table.width:
        label += f", the first {len(columns)}"
    if table.is_broken:
        label += " (broken lines are not counted)"
    return Part(label, *table.header_lines, fold(columns, _MAX_LISTED_COLUMNS))


def _column_part(layout: TableLayout, values: Counter[str], position: int) -> Part:
    name = clip(layout.first_row[position], 60)
    if not layout.has_header or not name:
        name = f"column {position + 1}"
    missing = _take_missing(values)
    if not values:
        return Part(f"{name}: empty", 0, 0)
    column_type = _type_of(values)
    label = f"{name}: {column_type}"
    if missing:
        label += f", {missing:,} empty"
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
