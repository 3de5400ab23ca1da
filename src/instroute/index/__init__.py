"""The values that a compiled index contains. `compiler/` writes them, and `reader` looks them up.

Each is stored as a row, which is the tuple of its fields. Instructions are numbered in the order of their names,
and a `number` is always such a file number. A library is given by its position: the user's comes first.
"""

from __future__ import annotations

import zlib

from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from instroute.errors import FaultRow

    Row = tuple[Any, ...]  # a value as it is stored

FORMAT = 18
LEXICON_SHARDS = 1024
SHORT_FILE_TOKENS = 500  # up to this size, the index lists a file's distinctive terms
WEIGHT_SCALE = 10_000  # a term's weight is stored as a 16-bit integer

# Special keys of the term table, whose rows are lists of files without weights. No real term starts with "+".
AMBIGUOUS_ROW = "+stem "  # followed by an everyday stem: the files that have the stem in their name or keywords
FORM_ROW = "+form "  # followed by a word with such a stem: the files that use an inflection of this exact word
KEYWORDS_ONLY_ROW = "+keywords only"  # the files that have `text_match` off


class IndexKey(Value):
    """What an index is compiled for. Each key has its own file in the cache."""

    libraries: list[tuple[str, str]]  # the kind and the folder of each
    host: str = ""
    start: str = ""  # the folder in which the host was launched


class Header(Value):
    """The part of the index that every event loads."""

    watched: tuple[bytes, list[int]]  # the paths and stamps of the main sources; see `Index.other_sources`
    version: str  # changes when any source does
    config: Row
    root: str  # the project's root, or ""
    library_count: int
    size: int  # the number of instructions; fallback files are numbered from here
    view: Row
    priorities: dict[int, int]  # by file number, where the priority is not 0
    vocabulary_weight: float  # how telling it is that a prompt's word is in no file
    languages: list[str]  # the languages that the files are written in
    fallbacks: dict[int, int]  # the number of each library's fallback file
    fatal_errors: dict[int, FaultRow]  # by library
    faults: list[FaultRow]
    warnings: list[FaultRow]  # things that work, but not as their author may expect
    left_out: list[tuple[str, str, str]]  # the name and path of each file that is not routed, and why
    plugins: dict[str, str]  # each installed plugin's name, and what to import for it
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
    """What the host that the index is for loads by itself, and what is left for instroute to send."""

    native: frozenset[int]  # the files whose whole text the host loads at the start
    native_digests: dict[int, str]  # a digest of the text of each `native` file
    users: frozenset[int]  # the files from the user's own library, if a project's is in use too
    host_rules: dict[int, list[Row]]  # the files that the host adds by itself at some tool calls, as HostRules
    skills: dict[int, str]  # the name under which the host lists each skill, or "" if it does not
    always: list[int]  # the `always` files that fit one reply
    named_always: list[int]  # the library's own `always` files that do not fit, and are only named
    overflow_errors: list[FaultRow]  # one for each of `named_always`
    defaults: list[int]
    tokens: int  # the total of all files that can be sent
    moved: frozenset[int]  # the topics that would be in the host's own files without instroute
    moved_tokens: int  # how much longer the host's files would then be


class HostRule(Value):
    """The tool calls at which a host adds one of its own rules to the context."""

    tools: tuple[str, ...]
    base: str
    rules: list[tuple[str, bool]]  # as in a Glob, for paths from `base`


class Card(Value):
    """What a reply says of a file without sending its text."""

    name: str
    path: str
    path_tokens: int
    label: str  # its path from the project's root, for lines that do not ask the model to open it
    label_tokens: int
    summary: str
    summary_tokens: int
    tokens: int
    library: int
    fault: FaultRow | None  # why it is missing or unreadable


class NestedFile(Value):
    """A subfolder's AGENTS.md or CLAUDE.md, or an import of one. It is compiled when the agent first works there."""

    card: Row  # its name is its path from the project's root; an import's is like "api/CLAUDE.md @docs/api.md"
    folder: str  # the one that it is for, from the project's root
    sections: list[Row]
    triggers: dict[str, Any]
    loading_tools: tuple[str, ...]  # the kinds of tool at whose call the host adds its text by itself


class Phrase(Value):
    """One way to match a keyword or an `exclude` word."""

    number: int = 0
    written: str
    words: tuple[str, ...] = ()
    literal: str = ""  # exact text that the prompt must also contain, as for "c++"
    vetoes: bool = False  # it comes from `exclude`


class Pattern(Value):
    number: int
    expression: str
    needles: list[list[str]]  # any match contains at least one text from each list
    file: str
    line: int


def fingerprint(word: str) -> tuple[int, bytes]:
    """Return the number of the lexicon's shard for `word`, and the two bytes that stand for the word there.

    Words that differ only in their first letter share a shard.
    """
    shard = zlib.crc32(word[1:].encode()) % LEXICON_SHARDS
    return shard, (zlib.crc32(word.encode()) >> 16).to_bytes(2)


def comes_with_acts(triggers: dict[str, Any]) -> bool:
    """Return whether a file has only triggers on acts. It arrives by itself, so the model need never fetch it."""
    on_acts = any(triggers[key] for key in ("paths", "commands", "tools", "requires", "writes"))
    return on_acts and not any(triggers[key] for key in ("keywords", "patterns", "examples"))
