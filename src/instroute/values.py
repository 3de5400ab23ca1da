"""The values that every layer shares, and their base classes. Importing `dataclasses` would double the hook's time."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


SECTION_GAP = "\n\n"  # between the pieces of a reply; a section's token count includes one
EMPTY: Mapping[Any, Any] = {}  # the default for a mapping that is never changed


class Record:
    """An object that compares and prints by its attributes."""

    def replace(self, **changes: object) -> Self:
        """Return a copy that has `changes`."""
        for name in changes:
            getattr(self, name)  # raises on a misspelt field
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Value(Record):
    """An immutable record. Declare its fields and defaults as in a dataclass, and pass them by keyword.

    mypy checks the arguments; to save time, the constructor does not.
    """

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; use replace()")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and type(other) is type(self) and other.to_row() == self.to_row()

    def to_row(self) -> tuple[Any, ...]:
        """Return the fields in their declared order, which is how a value is stored."""
        return tuple([getattr(self, name) for name in type(self).__annotations__])

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Self:
        value = object.__new__(cls)
        vars(value).update(zip(cls.__annotations__, row, strict=True))
        return value


class Section(Value):
    """A heading of an instruction, and its text."""

    text: str
    tokens: int
    digest: str  # "HEADING:TEXT", so that an edited section can be told from a new one
    under: str  # the headings above it
    under_tokens: int
    terms: str  # its stems, with a space on each side of each
    title_terms: str
