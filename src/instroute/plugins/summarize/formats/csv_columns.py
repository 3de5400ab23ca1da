"""Describes a column of a table from all of its cells: their type, and their counts or their range."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import filterfalse, islice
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
)
_TEXT = _Type("text", "")
_NUMBER_OR_DATE = re.compile("|".join(kind.pattern for kind in _TYPES))


def column_part(name: str, cells: Iterable[str]) -> Part:
    values = Counter(map(str.strip, cells))
    missing = sum(values.pop(value, 0) for value in _MISSING)
    if not values:
        return Part(f"{name}: empty", 0, 0)
    column_type = _type_of(values)
    others = Counter[str]()
    if column_type is _TEXT:  # a few odd cells must not hide the range of the rest
        odd = list(islice(filterfalse(_NUMBER_OR_DATE.fullmatch, values), _FEW_VALUES + 1))
        if len(odd) <= _FEW_VALUES < len(values) - len(odd):
            others.update({value: values.pop(value) for value in odd})
            column_type = _type_of(values)
    label = f"{name}: {column_type.name}"
    detail = _describe(values, column_type)
    if missing:
        label += f", {missing:,} empty"
    if others:
        label += f", {others.total():,} other"
        detail += f", and {_counts(others)}"
    return Part(label, 0, 0, detail=detail)


def _type_of(values: Counter[str]) -> _Type:
    joined = "\0".join([*values, ""])  # one match for all the values is much quicker than one for each
    return next((kind for kind in _TYPES if re.fullmatch(rf"(?:(?:{kind.pattern})\0)*+", joined)), _TEXT)


def _counts(values: Counter[str]) -> str:
    return ", ".join(f"{clip(value, 30)} ({count})" for value, count in values.most_common())


def _describe(values: Counter[str], column_type: _Type) -> str:
    if len(values) <= _FEW_VALUES and len(values) < values.total():
        return _counts(values)
    if column_type.order is None:
        return "e.g. " + " | ".join(clip(value, 40) for value, _ in values.most_common(3))
    written = list(values)
    keys = list(map(column_type.order, written))
    return " to ".join(clip(written[keys.index(extreme(keys))], 40) for extreme in (min, max))
