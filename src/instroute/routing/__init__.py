"""The steps from an event to a reply: match, choose, pack and advance. These are the values that they return."""

from __future__ import annotations

from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence, Set

    from instroute.errors import Fault
    from instroute.index.reader import Entry, Index
    from instroute.routing.evidence import Evidence

# The causes of a hold.
PAUSE = "pause"  # the model must read an instruction before it acts
DUTY = "duty"  # no run of a required command was seen since the last change
FAILED = "failed"  # its last run failed
DENY = "deny"  # an instruction forbids the call
DENY_ONCE = "deny once"  # it objects, but the repeat of the call runs
BATCH = "batch"  # the reason came with a parallel call, and the model has yet to read it
PLUGIN = "plugin"  # a plugin returned `Decline`

_REASONS = {"match": "text match", "default": "default", "fallback": "full prompt", "none": "restored"}


class Matches(Value):
    """The files that an event matches. The lists of file numbers are best first."""

    numbers: Sequence[int] = ()
    near: Sequence[int] = ()  # near misses
    fired: Mapping[int, list[str]] = EMPTY  # the triggers that fired
    changing: Set[int] = frozenset()  # the files that matched an edit or a command, and not only a read
    skills: Sequence[int] = ()  # which are named, and are not among `numbers`
    skills_in_use: Set[int] = frozenset()  # those that the event itself calls
    host_loads: Set[int] = frozenset()  # the files that the host adds by itself after this call
    evidence: Evidence | None = None
    faults: Sequence[Fault] = ()  # patterns that took too long, or a bug

    def __bool__(self) -> bool:
        return bool(self.numbers or self.skills or self.skills_in_use)


class Objection(Value):
    """One reason for a hold."""

    cause: str
    name: str = ""  # of the instruction
    details: Sequence[str] = ()  # a duty's missing commands, or the plugins' reasons
    file: str = ""  # the instruction's, as the user would open it
    quote: str = ""  # the line that `writes` matched; it is never stored


class Hold(Value):
    """Why a call may not run, or a turn may not end. It is false if nothing objects."""

    objections: Sequence[Objection] = ()
    at_turn_end: bool = False  # so the turn goes on; otherwise a call is not run
    in_script: bool = False  # the call is one step of a script, whose earlier steps have run

    def __bool__(self) -> bool:
        return bool(self.objections)

    def because_of(self, *causes: str) -> list[Objection]:
        return [objection for objection in self.objections if objection.cause in causes]

    @property
    def is_by_instruction(self) -> bool:
        """Whether an instruction objects, and not only a plugin. The reply's text is then the reason."""
        return any(objection.cause != PLUGIN for objection in self.objections)

    @property
    def missing(self) -> dict[str, Sequence[str]]:
        """The required commands that have not run or have failed, by the name of their instruction."""
        missing: dict[str, Sequence[str]] = {}
        for objection in self.because_of(DUTY, FAILED):
            missing[objection.name] = [*missing.get(objection.name, ()), *objection.details]
        return missing


class Plan(Value):
    """What a reply should contain, before `pack` sees what fits."""

    reason: str = "none"  # or "match", "default" or "fallback"
    hold: Hold = Hold()
    always: Sequence[Entry] = ()
    selected: Sequence[Entry] = ()  # including those that are in the context already
    edited: Sequence[Entry] = ()  # sent earlier, and changed since
    removed: Sequence[str] = ()  # the names of files that were sent, and whose text is gone
    skills: Sequence[tuple[Entry, str]] = ()  # each with the name under which the host lists it
    reminders: Sequence[Entry] = ()
    pointers: Sequence[Entry] = ()
    crowded_out: Set[int] = frozenset()  # the files that lacked only a slot; any other pointer is a near miss
    overflow: Sequence[Entry] = ()  # matched files beyond `max_files` and the pointers; listed by name only
    rest: Sequence[Entry] = ()  # of the full prompt: sent where there is room, and otherwise named
    catalogue: tuple[str, int] | None = None  # its text and tokens
    lookup: tuple[str, int] | None = None  # the line that says how to find a topic in another language
    fired: Mapping[int, list[str]] = EMPTY  # the triggers that fired, by file number
    stems: Set[str] = frozenset()  # the event's words, by which the sections of a long file are chosen
    causes: Sequence[Fault] = ()  # the faults that brought the full prompt
    slow_patterns: Sequence[Fault] = ()  # those of `writes` that took too long
    has_paths: bool = True  # False leaves out each line that sends the model to a file
    # These add nothing to the reply. They go into the next state.
    loaded: Sequence[Entry] = ()  # the files that the model got whole by other means
    skills_in_use: Sequence[Entry] = ()
    insisted: Sequence[Objection] = ()  # of `deny: once`, which the agent overrules by repeating its call
    index_version: str = ""  # of the index in which the sent files were checked for edits

    def held(self, objections: Sequence[Objection]) -> Plan:
        """Return the plan with more reasons for a hold. A reminder would only distract from them."""
        if not objections:
            return self
        return self.replace(hold=Hold(objections=[*self.hold.objections, *objections]), reminders=())

    def with_texts_of(self, index: Index, objections: Sequence[Objection]) -> Plan:
        """Add the instructions that object, after those that hold the call already. `pack` skips what the model has."""
        numbers = {number for objection in objections if (number := index.number(objection.name)) is not None}
        own = map(index.entry, sorted(numbers.difference(index.view.native, index.view.skills)))
        holding = {objection.name for objection in self.hold.objections}

        def others(entries: Sequence[Entry]) -> list[Entry]:
            return [entry for entry in entries if entry.number not in numbers]

        selected = others(self.selected) + [entry for entry in own if not entry.fault]
        selected.sort(key=lambda entry: (entry.name not in holding, entry.number not in numbers))
        return self.replace(selected=selected, pointers=others(self.pointers), overflow=others(self.overflow))

    @property
    def is_empty(self) -> bool:
        files = (self.always, self.selected, self.edited, self.rest)
        lines = (self.removed, self.skills, self.reminders, self.pointers, self.overflow, self.catalogue, self.lookup)
        return not (any(files) or any(lines) or self.hold.is_by_instruction)

    @property
    def chosen(self) -> list[Entry]:
        """The files that the event itself asked for, best first."""
        return [*self.selected, *(entry for entry, _ in self.skills)]

    @property
    def triggers_by_name(self) -> dict[str, list[str]]:
        """The triggers that fired, for each selected file that has any."""
        return {entry.name: self.fired[entry.number] for entry in self.chosen if entry.number in self.fired}

    def why(self, name: str) -> str:
        """Say what brought a file into the plan."""
        if name in self.hold.missing:
            return "requires"
        if any(objection.name == name for objection in self.hold.because_of(DENY, DENY_ONCE)):
            return "deny"
        triggers = self.triggers_by_name.get(name)
        if triggers:
            return ", ".join(f'"{trigger}"' for trigger in triggers)
        if name in names_of(self.selected, self.rest):
            return _REASONS[self.reason]
        if name in names_of(self.chosen):
            return _REASONS["match"]
        if name in names_of(self.edited):
            return "edited"
        return "always"


class Delivery(Value):
    """What a reply contains of one file."""

    entry: Entry
    form: str  # "whole", "sections" or "named"
    # These are digests of sections.
    sent: frozenset[str]
    too_long: frozenset[str]  # for any reply, so the model was told to read them
    current: frozenset[str]  # all that the file has


class PackedReply(Value):
    """A reply's text, and what went into it."""

    text: str = ""
    tokens: int = 0
    deliveries: Sequence[Delivery] = ()
    reminders: Sequence[Entry] = ()
    pointers: Sequence[Entry] = ()
    skills: Sequence[Entry] = ()
    has_catalogue: bool = False
    has_lookup: bool = False
    plugin_tokens: Mapping[str, int] = EMPTY
    extra_tokens: int = 0  # of reminders, pointers and the catalogue

    @property
    def forms(self) -> dict[str, str]:
        """The form in which each file was sent, by its name."""
        forms = {delivery.entry.name: delivery.form for delivery in self.deliveries}
        return forms | {entry.name: "named" for entry in self.skills}


def names_of(*lists: Sequence[Entry]) -> list[str]:
    return [entry.name for entries in lists for entry in entries]
