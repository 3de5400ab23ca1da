"""A library in memory, between its files and the index."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from instroute.errors import Fault
from instroute.library import Section
from instroute.library.packed import PackedCounts, Sections, pack_counts
from instroute.library.schema import TRIGGER_KEYS, Fields, value_of


class Document(NamedTuple):
    """What one Markdown file says."""

    fields: Fields
    sections: Sections
    heading_terms: Mapping[str, int]
    body_terms: Mapping[str, int]
    faults: list[tuple[str, int, str]]
    fingerprints: list[str]  # of its paragraphs
    warnings: tuple[tuple[str, int, str], ...] = ()
    digest: str = ""  # of the file's text

    def to_row(self) -> tuple[Any, ...]:
        """Return it as plain values, which can be cached."""
        fields, sections, heading_terms, body_terms, *others = self
        return fields, tuple(sections), pack_counts(heading_terms), pack_counts(body_terms), *others

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Self:
        fields, sections, heading_terms, body_terms, *others = row
        return cls(fields, Sections(*sections), PackedCounts(heading_terms), PackedCounts(body_terms), *others)


EMPTY = Document({}, Sections.of([]), {}, {}, [], [])


@dataclass
class Instruction:
    name: str
    path: str
    document: Document = EMPTY
    fields: Fields = field(default_factory=dict)  # from the frontmatter, then from the keymaps
    fault: Fault | None = None  # why it is missing or unreadable
    library: int = 0
    source: str = ""  # for another tool's rule, the folder in `sources` that it came from, as it is shown
    always_in: tuple[str, ...] = ()  # once copies are merged, the `source` of each that was always-on
    is_skill: bool = False  # so it is named, and never sent
    why_left_out: str = ""  # for another tool's rule that is manual or disabled

    @cached_property
    def sections(self) -> list[Section]:
        return [Section.from_row(row) for row in self.document.sections.rows()]

    @property
    def tokens(self) -> int:
        return self.document.sections.tokens

    @property
    def always_sources(self) -> tuple[str, ...]:
        """The `source` of each of its copies that is always-on. For the library's own file that is ""."""
        return self.always_in or ((self.source,) if self.value("always") else ())

    @property
    def skill_name(self) -> str:
        """A skill is named after its folder."""
        return os.path.basename(os.path.dirname(self.path)) if self.is_skill else ""

    def value(self, key: str) -> Any:
        return value_of(self.fields, key, TRIGGER_KEYS)


def users_first(instructions: list[Instruction]) -> list[tuple[int, Instruction]]:
    """Number the instructions, and put the user's first, so that a project cannot use up a limit before them."""
    return sorted(enumerate(instructions), key=lambda numbered: numbered[1].library)


class LeftOut(NamedTuple):
    """A file that was found, and is not routed."""

    name: str
    path: str
    why: str  # such as "a copy of style"


@dataclass
class Library:
    instructions: dict[str, Instruction] = field(default_factory=dict)
    root: str = ""  # of the project, if the library is in one
    config: Fields = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    fallback: Instruction | None = None
    faults: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)  # the hook tells each once, and so does `check`
    fatal_error: Fault | None = None  # the first fault that leaves routing unable to trust itself

    def fail(self, fault: Fault) -> None:
        self.faults.append(fault)
        self.fatal_error = self.fatal_error or fault
