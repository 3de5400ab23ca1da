"""Describes a column of a table from all of its cells: their type, and their counts or their range."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from instroute import Part
from instroute.plugins.summarize.formats.csv_rows import NUMBER
from instroute.plugins.summarize.formats.folding import clip

_MISSING = ("", "NA", "N/A", "NaN", "NULL", "null")
_FEW_VALUES = 8


class _Type(NamedTuple):
    name: str
    pattern: str
    order: Callable[[str], Any] | None = None  # None if the values can be read in two ways, as 01/02/2024 can


# A column has the first type that fits all of its values.
_TYPES = (
    _Type("integer", r"[-+]?(?:0|[1-9]\d{0,30}+)", int),
    _Type("date", r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]++Z?)?", lambda date: date.replace("T", " ")),
    _Type("date", r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ]\d[^\0]{0,30})?"),
    _Type("number", r"0|[-+]?[1-9]\d{0,2}(?:[.,]\d{3})*"),  # the mark in 1.234 may be for thousands
    _Type("number", r"[-+]?\d++(?:\.\d++)?(?:[eE][-+]?\d{1,2})?", float),
    _Type("number", r"[-+]?\d++(?:,\d++)?", lambda number: float(number.replace(",", "."))),
    _Type("number", NUMBER.pattern),
    _Type("text", r"[^\0]*+"),
)


def column_part(name: str, cells: Iterable[str]) -> Part:
    values = Counter(map(str.strip, cells))
    missing = sum(values.pop(value, 0) for value in _MISSING)
    if not values:
        return Part(f"{name}: empty", 0, 0)
    joined = "\0".join([*values, ""])  # one match for all the values is much quicker than one for each
    column_type = next(kind for kind in _TYPES if re.fullmatch(rf"(?:(?:{kind.pattern})\0)*+", joined))
    label = f"{name}: {column_type.name}"
    if missing:
        label += f", {missing:,} empty"
    return Part(label, 0, 0, detail=_describe(values, column_type))


def _describe(values: Counter[str], column_type: _Type) -> str:
    if len(values) <= _FEW_VALUES and len(values) < values.total():
        return ", ".join(f"{clip(value, 30)} ({count})" for value, count in values.most_common())
    if column_type.order is None:
        return "e.g. " + " | ".join(clip(value, 40) for value, _ in values.most_common(3))
    written = list(values)
    keys = list(map(column_type.order, written))
    return " to ".join(clip(written[keys.index(extreme(keys))], 40) for extreme in (min, max))
