"""What instroute remembers of one agent's conversation: names and digests, never the text of a prompt.

These values are immutable, and only `routing.advance` makes a new state out of an old one.
"""

from __future__ import annotations

from instroute.storage.records import digest
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from instroute.events import Tool
    from instroute.index.reader import Entry
    from instroute.values import Section

Required = tuple[str, str]  # the name of an instruction, and one entry of its `requires`

VERSION = 14  # raise it when a field changes; a stored state of another version starts afresh


class Context(Value):
    """What the model has been sent since the last compaction or /clear."""

    sent: Mapping[str, frozenset[str]] = EMPTY  # section digests, by file name
    too_long: Mapping[str, frozenset[str]] = EMPTY  # those of them that the model was only told to read
    max_tokens: int = 0  # the budget that they were too long for
    native: frozenset[str] | None = None  # digests of the files that the host loaded when the context started
    complete: frozenset[str] = frozenset()  # the files of which nothing was held back
    index_version: str = ""  # of the index in which the sent files were last checked for edits
    had_before_call: Mapping[str, bool] = EMPTY  # whether the model had each file when a call last named it
    remind_from: Mapping[str, int] = EMPTY  # the first prompt at which each file may get a reminder
    pointed: frozenset[str] = frozenset()
    paused: frozenset[str] = frozenset()
    unseen: frozenset[str] = frozenset()  # files sent with a call of this batch, so the model has yet to read them
    unseen_duties: frozenset[str] = frozenset()  # the files for whose `requires` a call of this batch was held
    held_calls: Mapping[str, str] = EMPTY  # the ids of the calls that were held in this turn, by their digests
    unrepeated: frozenset[str] = frozenset()  # the calls that `deny: once` held in this turn, and that have not run
    awaiting_leave: frozenset[str] = frozenset()  # those of the last turn, which the user may just have allowed
    resting: frozenset[str] = frozenset()  # the files whose `writes` the agent has overruled in this turn
    owes_catalogue: bool = False  # where there was no room at the start, it goes with a later prompt
    has_catalogue: bool = False
    has_lookup: bool = False  # the line that says how to find a topic in another language
    fell_back: frozenset[str] = frozenset()  # digests of the faults that the full prompt has answered
    lost_on_resume: frozenset[str] = frozenset()  # files sent in a way that the host does not keep
    catalogue_lost_on_resume: bool = False

    def has_held(self, call: Tool) -> bool:
        """Return whether the same call was held in this turn."""
        return call_digest(call) in self.held_calls

    def with_loaded(self, entries: Sequence[Entry]) -> Context:
        """Return the context with files that the model got whole by other means."""
        loaded = {entry.name: digests_of(entry.sections) for entry in entries}
        too_long = {name: digests for name, digests in self.too_long.items() if name not in loaded}
        return self.replace(sent={**self.sent, **loaded}, too_long=too_long, complete=self.complete.union(loaded))

    def contains(self, entry: Entry) -> bool:
        """Return whether the model has the file's current text, whichever file it came with."""
        if not self.sent or not (entry.tokens or entry.name in self.sent):
            return False
        return not self.unsent(entry) and not self.was_edited(entry)

    def unsent(self, entry: Entry) -> list[Section]:
        known = set(self.sent.get(entry.name, ()))
        for name, digests in self.sent.items():
            known |= digests - self.too_long.get(name, frozenset())
        return [section for section in entry.sections if section.digest not in known]

    def has_heading_of(self, entry: Entry, section: Section) -> bool:
        return _heading_of(section.digest) in map(_heading_of, self.sent.get(entry.name, ()))

    def is_outdated(self, entry: Entry) -> bool:
        """Return whether the file has changed in a way that the model should hear of at once."""
        return self.was_edited(entry) or (entry.name in self.complete and not self.contains(entry))

    def was_edited(self, entry: Entry) -> bool:
        """Return whether the model has a section that the file no longer has."""
        return entry.name in self.sent and not self.sent[entry.name] <= digests_of(entry.sections)

    def lost_a_heading(self, entry: Entry) -> bool:
        """Return whether the model has a heading that the file no longer has."""
        if entry.name not in self.sent:
            return False
        headings = {_heading_of(section.digest) for section in entry.sections}
        return any(_heading_of(sent) not in headings for sent in self.sent[entry.name])

    def is_reminder_due(self, entry: Entry, prompts: int) -> bool:
        return entry.name in self.remind_from and prompts >= self.remind_from[entry.name]


class History(Value):
    """What is remembered across a compaction."""

    prompts: int = 0
    prompted_at: float = 0.0
    forked: bool = False
    recent: Sequence[str] = ()  # matched files, latest first
    had_defaults: bool = False
    told: frozenset[str] = frozenset()  # digests of the faults that the user has seen


class Duties(Value):
    """What a conversation knows of `requires`. The main agent keeps it for its subagents too."""

    asked: Mapping[Required, str] = EMPTY  # what a hold asked for, with a digest of the changes that it was about
    asked_in_turn: frozenset[Required] = frozenset()
    turn_starts: Mapping[str, str | None] = EMPTY  # by project folder, HEAD before the turn's writes, if git told
    last_writer: str = ""  # the digest of the last call that could write
    hears_results: bool = False  # the hook's entries of 0.1.0 bring no event after an edit or a command
    unrecorded: frozenset[Required] = frozenset()  # run while git gave no answer, with no edit since
    # Where git cannot be asked, the edits that calls show stand in for the files.
    owed: Mapping[Required, str] = EMPTY  # DUTY if it has not run since an edit, or else FAILED
    edited_in_turn: frozenset[str] = frozenset()  # the names of the duties that had an edit

    def in_new_turn(self) -> Duties:
        return self.replace(asked_in_turn=frozenset(), turn_starts={}, edited_in_turn=frozenset())


class HostNotes(Value):
    """What instroute works out about the host, because its events do not say it."""

    answered: Mapping[str, Sequence[str]] = EMPTY  # the registrations that have seen each recent event
    transcript_offsets: Mapping[str, int] = EMPTY  # how far each has been searched for a compaction
    has_task: bool = False  # whether what a subagent's task was sent is counted in its context
    ends_batches: bool = False  # whether it has reported the end of a batch
    turn_id: str = ""  # of the last event


class Unconfirmed(Value):
    """The reply to the last prompt, until it is known to have arrived. Another hook may have blocked that prompt."""

    state_before: tuple[Any, ...] = ()  # in its stored form; empty if nothing is in doubt
    transcript: str = ""
    offset: int = 0  # the transcript's size at that prompt
    in_mid_turn: bool = False  # so the turn goes on whether or not the prompt was blocked


class PluginNotes(Value):
    """What the plugins keep, by plugin name."""

    states: Mapping[str, bytes] = EMPTY  # emptied with the context
    watched: Mapping[str, frozenset[str]] = EMPTY
    saved: Mapping[str, int] = EMPTY  # tokens


class Usage(Value):
    """What `last` and `stats` report."""

    library: str = ""
    host: str = ""
    session: str = ""
    agent: str = ""
    time: float = 0.0
    counts: Mapping[tuple[str, ...], int] = EMPTY
    replies: Sequence[dict[str, Any]] = ()
    request_is_due: bool = False  # and not yet counted, since more text may go with it
    request_is_extra: bool = False  # instroute caused it
    # These are emptied with the context.
    context_is_counted: bool = False
    names_in_context: frozenset[str] = frozenset()


class State(Value):
    """All that is kept between one event and the next."""

    context: Context = Context()
    history: History = History()
    duties: Duties = Duties()
    host: HostNotes = HostNotes()
    plugins: PluginNotes = PluginNotes()
    usage: Usage = Usage()
    unconfirmed: Unconfirmed = Unconfirmed()

    def to_stored(self) -> tuple[Any, ...]:
        return VERSION, [part.to_row() for part in self.to_row()]

    @classmethod
    def from_stored(cls, stored: tuple[Any, ...]) -> State:
        """Raises ValueError on a state of another version."""
        version, rows = stored
        if version != VERSION:
            raise ValueError(f"the state has version {version}")
        parts = [default.from_row(row) for default, row in zip(cls().to_row(), rows, strict=True)]
        return cls.from_row(tuple(parts))


def call_digest(call: Tool) -> str:
    """Return the same digest for a call and its repeat, which has a new id and may have a new description."""
    return digest(call.name, call.paths, call.command or call.input)


def digests_of(sections: Sequence[Section]) -> frozenset[str]:
    return frozenset([section.digest for section in sections])


def _heading_of(digest: str) -> str:
    return digest.partition(":")[0]
