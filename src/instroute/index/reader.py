"""Reading a compiled index. Any look-up raises `Damaged` if the file's bytes are not those that were written."""

from __future__ import annotations

from instroute.events import On
from instroute.index import Card, Config, Header, HostView, NestedFile, Pattern, Phrase, fingerprint
from instroute.storage.records import Tables, digest
from instroute.values import EMPTY, Record, Section

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence, Set
    from typing import Any, BinaryIO

    from instroute.errors import Fault, FaultRow
    from instroute.index.acts import Acts


class Entry:
    """One instruction file. Its sections are loaded when they are first needed."""

    def __init__(self, tables: Tables, number: int) -> None:
        card = Card.from_row(tables.item("cards", number))
        self._tables = tables
        self._sections: list[Section] | None = None
        self.number = number
        self.name = card.name
        self.path = card.path
        self.path_tokens = card.path_tokens
        self.label = card.label
        self.label_tokens = card.label_tokens
        self.summary = card.summary
        self.summary_tokens = card.summary_tokens
        self.tokens = card.tokens
        self.library = card.library
        self.fault = _fault(card.fault) if card.fault else None

    @property
    def sections(self) -> list[Section]:
        if self._sections is None:
            self._sections = [Section.from_row(row) for row in self._tables.item("sections", self.number)]
        return self._sections

    @property
    def triggers(self) -> dict[str, Any]:
        """The value of each key in `library.schema.TRIGGER_KEYS`."""
        triggers: dict[str, Any] = self._tables.item("triggers", self.number)
        return triggers


class Index(Record):
    """A compiled library, for one host."""

    nested: Mapping[int, NestedFile] = EMPTY  # the nested files that the current event needs, by file number

    def __init__(self, stream: BinaryIO) -> None:
        self._tables = Tables(stream)
        self.header = Header(**self._tables.header)
        self.config = Config.from_row(self.header.config)
        self.view = HostView.from_row(self.header.view)

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self._tables.close()

    def has(self, *tables: str) -> bool:
        """Return whether the library has a rule in one of these tables, such as "patterns" or "duties"."""
        return not self._tables.names.isdisjoint(tables)

    @property
    def has_tool_rules(self) -> bool:
        return self.has("commands", "glob needles", "tool names")

    @property
    def acts(self) -> Acts:
        from instroute.index.acts import Acts  # most prompts do without it

        return Acts(self._tables)

    @property
    def faults(self) -> list[Fault]:
        return list(map(_fault, self.header.faults))

    @property
    def warnings(self) -> list[Fault]:
        return list(map(_fault, self.header.warnings))

    @property
    def overflow_errors(self) -> list[Fault]:
        return list(map(_fault, self.view.overflow_errors))

    def without_native(self, numbers: Set[int]) -> Index:
        """Return a copy for a context in which the host did not load the files `numbers` after all."""
        always = [number for number in sorted(numbers) if self.entry(number).triggers["always"]]
        return self.replace(view=self.view.replace(native=self.view.native - numbers, always=self.view.always + always))

    def with_nested(self, files: Sequence[NestedFile], faults: Sequence[FaultRow]) -> Index:
        """Return a copy that also has `files`. They are found by number and by name, but no trigger selects them."""
        nested = dict(enumerate(files, self._tables.length("cards")))
        version = digest(self.header.version, [file.sections for file in files])
        for number, file in nested.items():
            self._tables.add_item("cards", number, file.card)
            self._tables.add_item("sections", number, file.sections)
            self._tables.add_item("triggers", number, file.triggers)
        header = self.header.replace(version=version, warnings=[*self.header.warnings, *faults])
        return self.replace(nested=nested, header=header)

    def is_host_rule(self, number: int) -> bool:
        """Return whether the host adds this file by itself at some tool calls."""
        return number in self.view.host_rules or (number in self.nested and bool(self.nested[number].loading_tools))

    def other_sources(self) -> tuple[bytes, list[int]]:
        """Return the paths and stamps of the sources that are not in `header.watched`."""
        paths, stamps = self._tables.whole("watched")
        return paths, stamps

    def subscriptions(self, plugin: str) -> list[On]:
        return [On(**arguments) for arguments in self.header.subscriptions[plugin]]

    def entry(self, number: int) -> Entry:
        return Entry(self._tables, number)

    def entries(self) -> list[Entry]:
        return [self.entry(number) for number in range(self.header.size)]

    def number(self, name: str) -> int | None:
        number: int | None = self._tables.get("names", name)
        if number is None:
            return next((nested for nested in self.nested if self.entry(nested).name == name), None)
        return number

    def numbers_at(self, paths: Collection[str]) -> list[int]:
        """Return the numbers of the instructions that are among `paths`."""
        return list(self._tables.get_all("files", paths).values())

    def catalogue(self) -> tuple[str, int]:
        """Return the list of topics, and its tokens."""
        text, tokens = self._tables.whole("catalogue")
        return text, tokens

    def topic_folders(self) -> list[str]:
        """Return the folders of the files that the model might have to fetch by itself."""
        folders: list[str] = self._tables.whole("topic folders")
        return folders

    def vocabulary(self, letter: str) -> tuple[str, str]:
        """Return the library's stems and its keywords' inflections that start with `letter`, each joined by spaces."""
        letters = self._tables.whole("letters")
        if letter not in letters:
            return "", ""
        stems, forms = self._tables.item("vocabulary", letters.index(letter))
        return stems, forms

    def is_real_word(self, word: str, *, in_english: bool = False) -> bool:
        """Return whether `word` is in the lexicon. About one unknown word in a hundred also passes."""
        if not self._tables.length("lexicon"):
            return True
        shard, mark = fingerprint(word)
        english, others = self._tables.item("lexicon", shard)
        return mark in english or (not in_english and mark in others)

    def keyword_words(self, words: Collection[str]) -> dict[str, list[str]]:
        """Map each of `words` that is an inflection of a keyword's word to the words that it is an inflection of."""
        found = self._tables.get_all("forms", words)
        return {word: joined.split() for word, joined in found.items()}

    def phrases_starting_with(self, word: str) -> list[Phrase]:
        return [Phrase.from_row(row) for row in self._tables.get("phrases", word) or ()]

    def postings(self, terms: Collection[str]) -> dict[str, memoryview]:
        """Return the row of each known term: a count, and then pairs of a file's number and the term's weight there.

        The count says how many of the first pairs are files that have the term in their name or triggers.
        """
        found = self._tables.get_all("terms", terms)
        return {term: memoryview(found[term]).cast("H") for term in sorted(found)}

    def distinctive_terms(self, number: int) -> list[str]:
        """Return the uncommon stems that a short file declares. A long file has none."""
        return self._tables.get("distinctive", str(number)) or []

    def patterns(self) -> list[Pattern]:
        return [Pattern.from_row(row) for row in self._tables.whole("patterns")]


def _fault(row: FaultRow) -> Fault:
    from instroute.errors import Fault  # imported late, since most libraries have no faults

    return Fault(*row)
