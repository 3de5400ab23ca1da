"""The rows of a compiled index, which `writer` encodes and `reader` looks up.

Files are numbered in the order of their names.
"""

from __future__ import annotations

import zlib

from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from instroute.errors import FaultRow

    Row = tuple[Any, ...]  # a value as it is stored

FORMAT = 10
LEXICON_SHARDS = 1024
SHORT_FILE_TOKENS = 500  # up to this size, the index lists a file's distinctive terms
EVERY_GLOB = "\0"  # the needle under which the index lists each file that has globs
WEIGHT_SCALE = 10_000  # a term's weight is stored as a 16-bit integer

# Rows of the term table that list files, and hold no weights. No term starts with "+".
AMBIGUOUS_ROW = "+stem "  # and an everyday stem: the files that have it in their name or keywords
FORM_ROW = "+form "  # and a word: those of them that declare this very word, in some inflection
KEYWORDS_ONLY_ROW = "+keywords only"  # the files that their text may not select


class Header(Value):
    """What every event needs."""

    watched: tuple[bytes, list[int]]  # the paths and stamps of the main sources; a table has the others
    version: str  # changes with them
    config: Row
    root: str  # of the project, if there is one
    library_count: int
    size: int  # the number of instructions; fallback files are numbered from here
    view: Row
    priorities: dict[int, int]  # those that are not 0
    vocabulary_weight: float
    languages: list[str]  # in which the files are written
    has_tool_rules: bool
    has_tool_names: bool
    has_duties: bool
    has_patterns: bool
    fallbacks: dict[int, int]  # the fallback file, by library
    fatal_errors: dict[int, FaultRow]  # by library
    faults: list[FaultRow]
    warnings: list[FaultRow]  # of things that work, though not as their author may expect
    left_out: list[tuple[str, str, str]]  # the name and path of each file that is not routed, and why
    plugins: dict[str, str]  # what to import, by name
    subscriptions: dict[str, list[dict[str, Any]]]  # the arguments of each `On`, by plugin


class Config(Value):
    """The settings of config.yaml that are needed after compiling."""

    max_files: int
    max_tokens: int
    text_match: bool
    nested_files: bool
    notify: bool
    prices: tuple[float, ...]  # the fields of `text.prices.Prices`, which the hook does not import
    plugins: dict[str, dict[str, Any]]


class HostView(Value):
    """How the library stands to the host that the index is for. Files are given by their numbers."""

    native: frozenset[int]  # the host has all their text from the start
    native_digests: dict[int, str]  # of the text of each of those
    users: frozenset[int]  # from the user's own library, where there is a project's too
    host_rules: dict[int, list[Row]]  # it adds their text at some tool calls
    skills: dict[int, str]  # the name under which it lists each, or "" if it does not
    always: list[int]  # those that fit one reply
    named_always: list[int]  # the library's own that do not
    overflow_errors: list[FaultRow]  # one for each of those
    defaults: list[int]
    tokens: int  # of all that can be sent
    moved: frozenset[int]  # the topics that would be in the host's own files without instroute
    moved_tokens: int  # by which those files would then be longer


class HostRule(Value):
    """When a host adds one of its own rules."""

    tools: tuple[str, ...]
    base: str
    rules: list[tuple[str, bool]]  # as in a Glob, for paths from `base`


class Card(Value):
    """What a reply says of a file without sending its text."""

    name: str
    path: str
    path_tokens: int
    label: str  # its path from the project's root, where the model need not open it
    label_tokens: int
    summary: str
    summary_tokens: int
    tokens: int
    library: int
    fault: FaultRow | None  # why it is missing or unreadable


class NestedFile(Value):
    """A subfolder's AGENTS.md or CLAUDE.md. It is compiled apart from the index, when the agent first works there."""

    card: Row  # its name is its path from the project's root
    sections: list[Row]
    triggers: dict[str, Any]
    loading_tools: tuple[str, ...]  # the kinds of tool at whose call the host adds its text by itself


class Phrase(Value):
    """One reading of a keyword or an `exclude` word."""

    number: int
    written: str
    words: tuple[str, ...]
    literal: str  # exact text that must be there too, as for "c++"
    vetoes: bool


class Pattern(Value):
    number: int
    expression: str
    needles: list[list[str]]  # a match holds at least one text from each list
    file: str
    line: int


class CommandRule(Value):
    number: int
    written: str
    words: list[str]

    @property
    def needles(self) -> list[str]:
        """The texts that a shell line must hold, in lower case, in order to run this command."""
        return [word.rpartition("/")[2].lower() for word in self.words if not word.startswith("-")]


class Duty(Value):
    """An instruction's `requires`."""

    number: int
    name: str
    required_rows: list[Row]
    command_rows: list[Row]
    has_paths: bool  # so that only an edit of those counts
    is_due_at_end: bool  # of a turn, since it has neither `commands` nor `tools`

    @property
    def requires(self) -> list[CommandRule]:
        return list(map(CommandRule.from_row, self.required_rows))

    @property
    def commands(self) -> list[CommandRule]:
        return list(map(CommandRule.from_row, self.command_rows))


class Glob(Value):
    written: str
    rules: list[tuple[str, bool]]  # regular expressions, each with whether it includes or excludes


def fingerprint(word: str) -> tuple[int, bytes]:
    """Return the shard of the lexicon that would hold `word`, and what stands for it there.

    Words that differ in their first letter alone share a shard.
    """
    shard = zlib.crc32(word[1:].encode()) % LEXICON_SHARDS
    return shard, (zlib.crc32(word.encode()) >> 16).to_bytes(2)
