"""A library in memory, between its files and the index."""

import marshal
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from instroute.errors import Fault
from instroute.library.schema import TRIGGER_KEYS, Fields, value_of
from instroute.storage.records import dump_checked, load_checked
from instroute.values import Section


class Sections(NamedTuple):
    """A file's sections. They stay encoded until they are read, since most compilations read few."""

    record: bytes  # as the index stores them
    tokens: int
    characters: int

    @classmethod
    def of(cls, sections: list[Section]) -> Self:
        record = dump_checked([section.to_row() for section in sections])
        return cls(record, sum(one.tokens for one in sections), sum(len(one.text) for one in sections))

    def rows(self) -> list[tuple[Any, ...]]:
        """Return the row of each `Section`."""
        rows: list[tuple[Any, ...]] = load_checked(self.record)
        return rows


class Document(NamedTuple):
    """One parsed Markdown file."""

    fields: Fields
    sections: Sections
    packed_terms: bytes  # read with `term_counts`
    faults: list[tuple[str, int, str]]
    fingerprints: list[str]  # of its paragraphs
    warnings: tuple[tuple[str, int, str], ...] = ()
    digest: str = ""  # of the file's text

    def term_counts(self) -> tuple[dict[str, int], dict[str, int]]:
        """Return how often each term occurs in the headings, and in the body."""
        in_headings, in_body = marshal.loads(self.packed_terms)
        return in_headings, in_body

    def to_row(self) -> tuple[Any, ...]:
        """Return the document as plain values, which can be cached."""
        fields, sections, *others = self
        return fields, tuple(sections), *others

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Self:
        fields, sections, *others = row
        return cls(fields, Sections(*sections), *others)


EMPTY = Document({}, Sections.of([]), marshal.dumps(({}, {})), [], [])


@dataclass
class Instruction:
    name: str
    path: str
    document: Document = EMPTY
    fields: Fields = field(default_factory=dict)  # from the frontmatter, then from the keymaps
    fault: Fault | None = None  # why it is missing or unreadable
    library: int = 0  # its position among the libraries in use
    source: str = ""  # for another tool's rule, the folder in `sources` that it came from, as it is shown
    always_in: tuple[str, ...] = ()  # once copies are merged, the `source` of each that was always-on
    is_skill: bool = False  # a skill is named to the model, and its text is never sent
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
        if self.value("always") and not self.always_in:
            return (self.source,)
        return self.always_in

    @property
    def skill_name(self) -> str:
        """A skill is named after its folder."""
        if not self.is_skill:
            return ""
        return os.path.basename(os.path.dirname(self.path))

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
    fatal_error: Fault | None = None  # the first fault after which routing may miss rules

    def fail(self, fault: Fault) -> None:
        self.faults.append(fault)
        self.fatal_error = self.fatal_error or fault
