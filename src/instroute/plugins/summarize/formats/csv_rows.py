"""Detects the delimiter and header of a CSV file, and reads its rows with the lines that they are on."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from instroute.plugins.summarize.units import Run, Unit, bounds_of

Row = list[str]
FORMAT_NAMES = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_SAMPLED_CHARACTERS = 100_000
_SAMPLED_ROWS = 100
_LONGEST_HEADER = 2000  # characters that are shown above a match
_UNQUOTED_PENALTY = 0.3  # quotes count as plain text only if the rows are then much more regular
NUMBER = re.compile(r"[-+]?\d[\d.,]{0,30}(?:[eE][-+]?\d{1,3})?")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Dialect(NamedTuple):
    delimiter: str
    has_quotes: bool


class RowsRead(NamedTuple):
    rows: list[Row]
    start: int  # the first line
    end: int
    error: str

    def line_of(self, position: int) -> int:
        """Return the line on which the row at `position` starts. A quoted cell may span lines."""
        line = self.start
        for row in self.rows[:position]:
            line += 1 + "".join(row).count("\n")
        return line


class RowReader:
    """Reads the rows of a text, and counts the lines that they take."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self._reader = csv.reader(
            # StringIO would take four bytes for each character.
            io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="\n"),
            delimiter=dialect.delimiter,
            quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
            skipinitialspace=True,  # a space before a quote is no part of the cell
            strict=True,
        )

    @property
    def lines_read(self) -> int:
        return self._reader.line_num

    def read(self, count: int) -> RowsRead:
        """Read up to `count` rows. A broken row ends the reading, and the next call goes on after it."""
        start = self.lines_read + 1
        rows: list[Row] = []
        try:
            rows.extend(islice(self._reader, count))
        except csv.Error as error:
            return RowsRead(rows, start, self.lines_read, str(error))
        return RowsRead(rows, start, self.lines_read, "")


class TableLayout(NamedTuple):
    dialect: Dialect
    rows_above: int  # such as a title, before the table itself
    first_row: Row
    has_header: bool


def detect_layout(text: str) -> TableLayout:
    sample = text[:_SAMPLED_CHARACTERS]
    dialects = [Dialect(delimiter, has_quotes) for delimiter in FORMAT_NAMES for has_quotes in (True, False)]
    dialect = max(dialects, key=lambda candidate: _regularity(sample, candidate))
    rows = _first_rows(sample, dialect)
    position = _find_first_row(rows)
    if position is None:
        return TableLayout(dialect, 0, [], has_header=False)
    return TableLayout(dialect, position, rows[position], _is_header(rows[position]))


def _first_rows(sample: str, dialect: Dialect) -> list[Row]:
    return RowReader(sample, dialect).read(_SAMPLED_ROWS).rows


def _regularity(sample: str, dialect: Dialect) -> tuple[float, int]:
    """Score a dialect by the share of rows that have the commonest width. That width breaks a tie."""
    widths = Counter(len(row) for row in _first_rows(sample, dialect) if any(row))
    several_columns = [width for width in widths if width > 1]
    if not several_columns:
        return 0, 0
    usual_width = max(several_columns, key=lambda width: (widths[width], width))
    if widths[usual_width] == 1 and widths.total() > 2:
        return 0, 0
    share = widths[usual_width] / widths.total()
    if dialect.has_quotes:
        return share, usual_width
    return share - _UNQUOTED_PENALTY, 0


def _find_first_row(rows: list[Row]) -> int | None:
    """Return where the table starts. A title above it fills few cells, even when a spreadsheet has padded it."""
    filled_cells = [len(list(filter(str.strip, row))) for row in rows]
    # Reversed, so that the later rows settle a tie.
    frequencies = Counter(filter(None, reversed(filled_cells)))
    if not frequencies:
        return None
    usual_count, _ = frequencies.most_common(1)[0]
    for position, row in enumerate(rows):
        is_filled = filled_cells[position] > usual_count / 2
        has_unnamed_index = len(row) == 2 and row[0] == "" and row[1] != ""
        if (is_filled or has_unnamed_index) and not row[0].startswith("sep="):
            return position
    return None


def _is_header(row: Row) -> bool:
    """Return whether a row has no numbers in it, other than years, which are common as headings."""
    numbers = filter(NUMBER.fullmatch, row[:50])
    return all(map(_YEAR.fullmatch, numbers))


def row_units(text: str, layout: TableLayout) -> list[Unit | Run]:
    """Return the rows of a table, each with its header. A quoted cell may span lines."""
    delimiter = re.escape(layout.dialect.delimiter)
    quoted = rf'(?:(?<![^\n{delimiter}]) *+"(?:[^"]++|"")*+"(?![^\r\n{delimiter}]))'
    pattern = r".*+\n|.++"
    if layout.dialect.has_quotes and '"' in text:
        pattern = rf'[^"\n]*+\n|(?:{quoted}|[^\n{delimiter}]++|{delimiter})++\n?'
    bounds = bounds_of(pattern, text)
    first_record = min(layout.rows_above + layout.has_header, len(bounds) - 1)
    top = Run(Unit(0, 0), bounds[: first_record + 1])
    row = Unit(0, 0, is_record=True)
    if layout.has_header:
        start, end = top.bounds[-2:]
        row = row._replace(context=text[start:end], header=Unit(start, min(end, start + _LONGEST_HEADER)))
    return [top, Run(row, bounds[first_record:])]
