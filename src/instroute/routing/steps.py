"""The steps that answer one event, in their order: match, choose, ask the plugins, pack.

Most tool calls match nothing, so a step's module is imported only when the event gives it work.
"""

from __future__ import annotations

import os

from instroute.events import SILENT_KINDS, TURN_END, PluginResults
from instroute.project.root import possible_paths
from instroute.routing import DENY, PLUGIN, Hold, Matches, Objection, PackedReply, Plan
from instroute.storage.records import Damaged
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence, Set

    from instroute.contract.registry import Registry
    from instroute.errors import Fault
    from instroute.events import Event, On, SizeCap, Tool
    from instroute.index.reader import Entry, Index
    from instroute.routing.duties import Review
    from instroute.routing.evidence import Rescore
    from instroute.routing.explain import Candidate
    from instroute.routing.state import Context, Duties, History, PluginNotes, State

SIGNS_OF_AN_INSTRUCTION = (".md", ".markdown", "instroute")  # in a call's command or paths
_MAX_ATTACHED_TOKENS = 10_000  # a host may cut a longer file short


class OwnUse(Value):
    """What the agent does with instructions by itself in one event."""

    named: Set[int] = frozenset()  # the files that a call names
    reading: Sequence[Entry] = ()  # before a call: those that it is about to read
    had_before: Mapping[str, bool] = EMPTY  # before a call: whether the model has each named file
    known: Sequence[Entry] = ()  # the files that the model now has whole


class Answer(Value):
    """What each step made of an event."""

    plan: Plan = Plan()
    plugins: PluginResults = PluginResults()
    packed: PackedReply = PackedReply()
    duties: Review | None = None  # None if the event has no bearing on `requires`
    faults: Sequence[Fault] = ()
    warnings: Sequence[Fault] = ()
    candidates: Sequence[Candidate] = ()
    own: OwnUse = OwnUse()
    library_tokens: int = 0
    moved_tokens: int = 0
    notify: bool = True

    @property
    def hold(self) -> Hold:
        return self.plan.hold

    @property
    def crowded_out(self) -> list[str]:
        """The names of the files that got a pointer only because they lacked a slot."""
        return [entry.name for entry in self.packed.pointers if entry.number in self.plan.crowded_out]

    @property
    def skipped(self) -> Sequence[Objection]:
        """The objections of an earlier hold, in spite of which the agent now goes on."""
        if self.hold:
            return ()
        if self.duties is None:
            return self.plan.insisted
        return [*self.plan.insisted, *self.duties.skipped]


class Subscribers:
    """The plugins that want one event. They are asked once, even if the steps have to start again."""

    def __init__(self, event: Event, notes: PluginNotes) -> None:
        self._event = event
        self._notes = notes
        self._registry: Registry | None = None
        self._results: PluginResults | None = None

    def rescorer(self, index: Index) -> Rescore | None:
        if registry := self._load(index):
            return registry.rescore
        return None

    def ask(self, index: Index) -> PluginResults:
        if self._results is None and (registry := self._load(index)):
            self._results = registry.answer(self._event, self._notes.states)
        return self._results or PluginResults()

    def _load(self, index: Index) -> Registry | None:
        if self._registry is None:
            names = [name for name in index.header.subscriptions if self._wants_event(index, name)]
            if names:
                from instroute.contract.registry import Registry  # pluggy takes longer to import than all the routing

                self._registry = Registry(index.header.plugins, index.config.plugins, only=names)
        return self._registry

    def _wants_event(self, index: Index, name: str) -> bool:
        watched = self._notes.watched.get(name, frozenset())
        return wants_event(index.subscriptions(name), self._event, watched)


def wants_event(subscriptions: Sequence[On], event: Event, watched: Set[str]) -> bool:
    if any(on.matches(event, watched) for on in subscriptions):
        return True
    if event.tool is None or event.tool.kind != "shell":
        return False
    wanted = [on for on in subscriptions if on.tool == "shell" and on.event == event.kind]
    if not wanted:
        return False
    # A shell line has no `paths` to compare with `min_bytes`, so the files that it may write to stand in.
    with_paths = event.replace(tool=event.tool.replace(paths=_maybe_written(event.tool, event.cwd, watched)))
    return any(on.matches(with_paths, watched) for on in wanted)


def _maybe_written(tool: Tool, cwd: str, watched: Set[str]) -> list[str]:
    from instroute.shell.programs import may_write_files, searchable  # a prompt does without it

    line = searchable(tool)
    if not may_write_files(line):
        return []
    return possible_paths(line, cwd) + [path for path in watched if os.path.basename(path) in line]


def answer_event(
    index: Index, event: Event, state: State, plugins: Subscribers, cap: SizeCap, may_hold: bool, explain: bool
) -> Answer:
    """Take `event` through the steps."""
    if event.kind in SILENT_KINDS:
        return Answer(plugins=plugins.ask(index).replace(declines=(), result="", notices=()))

    index = _as_host_loaded_it(index, state.context)
    own = _own_use(index, event, state.context, plugins)
    context = state.context.with_loaded(own.known)
    if event.takes_late_text and event.tool and (own.named or event.tool.changed):
        event = event.replace(takes_text=True)
    matches, plan = _match_and_choose(index, event, context, state.history, own, plugins, may_hold)
    if event.tool is None or matches:
        from instroute.routing.choose import with_additions

        plan = with_additions(plan, index, event, matches, context)
    plan, review = _with_checks(plan, index, event, context, state.duties, may_hold)
    results = plugins.ask(index)
    if results.declines:
        plan = plan.held([Objection(cause=PLUGIN, details=results.declines)])
    plan = _fitted_to_event(plan, index, event, matches, own)
    packed = PackedReply()
    if results.additions or not plan.is_empty:
        from instroute.routing.pack import pack

        packed = pack(plan, results.additions, context, _reply_budget(index, event, plan, context), cap)

    candidates = []
    if explain:
        from instroute.routing.explain import explain as explain_matches

        candidates = explain_matches(index, matches, plan)
    return Answer(
        plan=plan,
        plugins=results,
        packed=packed,
        duties=review,
        faults=[*index.faults, *matches.faults, *plan.slow_patterns, *results.faults],
        warnings=index.overflow_errors + index.warnings,
        candidates=candidates,
        own=own,
        library_tokens=index.view.tokens,
        moved_tokens=index.view.moved_tokens,
        notify=index.config.notify,
    )


def _with_checks(
    plan: Plan, index: Index, event: Event, context: Context, duties: Duties, may_hold: bool
) -> tuple[Plan, Review | None]:
    """Add what the bans and the duties object to."""
    if index.has("bans") and event.kind == "before_tool" and event.tool:
        from instroute.routing.bans import with_bans

        plan = with_bans(plan, index, event, event.tool, context, may_hold)
    is_act = event.tool is not None or event.kind == TURN_END
    if not (index.has("duties") and is_act) or plan.hold.because_of(DENY):
        return plan, None
    from instroute.routing.duties import review_duties, with_duties

    review = review_duties(index, event, duties)
    return with_duties(plan, index, event, review, context, may_hold), review


def _fitted_to_event(plan: Plan, index: Index, event: Event, matches: Matches, own: OwnUse) -> Plan:
    """Add what the event says of the reply's wording, and of the texts that the model got without a reply."""
    hold = plan.hold.replace(at_turn_end=event.kind == TURN_END, in_script=bool(event.tool and event.tool.in_script))
    loaded = list(own.known)
    if event.kind == "after_tool":
        loaded += map(index.entry, matches.host_loads)
    return plan.replace(hold=hold, has_paths=event.takes_pointers, loaded=loaded)


def _as_host_loaded_it(index: Index, context: Context) -> Index:
    """Return the index without the host's files that changed after it loaded them, since the model lacks those."""
    if context.native is None:
        return index
    later = {number for number, text in index.view.native_digests.items() if text not in context.native}
    if later:
        return index.without_native(later)
    return index


def _match_and_choose(
    index: Index, event: Event, context: Context, history: History, own: OwnUse, plugins: Subscribers, may_hold: bool
) -> tuple[Matches, Plan]:
    """Route the event, and fall back to the full prompt on a fault in the library or a bug."""
    rescore = plugins.rescorer(index)
    try:
        matches = match(index, event, rescore)
        if index.nested and event.tool:
            from instroute.routing.nested import with_nested_matches

            matches = with_nested_matches(matches, index, event, event.tool, context)
        if event.kind == "before_tool" and event.takes_late_text:
            # The call may show these files, so they wait for its result.
            matches = matches.replace(host_loads={*matches.host_loads, *own.named})
        if event.tool and not matches:
            return matches, Plan()
        from instroute.routing.choose import choose

        return matches, choose(index, event, matches, context, history, may_hold)
    except Damaged:
        raise
    except Exception as error:
        from instroute.routing.fallback import after_crash
        from instroute.storage.error_log import unexpected_fault

        fault = unexpected_fault("routing", error)
        return Matches(faults=[fault]), after_crash(index, event, fault, context)


def match(index: Index, event: Event, rescore: Rescore | None) -> Matches:
    """Return the files that `event` matches, best first. This does not depend on what was sent before."""
    if event.tool:
        from instroute.routing.calls import match_call

        return match_call(index, event, event.tool)
    if event.kind != "prompt":
        return Matches()
    from instroute.routing.evidence import decide, weigh_prompt

    evidence, skills_in_use = weigh_prompt(index, event, rescore)
    numbers, near, skills = decide(index, evidence)
    return Matches(
        numbers=numbers,
        near=near,
        skills=skills,
        skills_in_use=skills_in_use,
        fired=evidence.fired,
        evidence=evidence,
        faults=evidence.faults,
    )


def _reply_budget(index: Index, event: Event, plan: Plan, context: Context) -> int:
    """Return `max_tokens`, plus room for `always` files that go with a prompt, so they crowd out no match."""
    budget = index.config.max_tokens
    if event.host and event.kind == "prompt":
        unsent = [entry for entry in plan.always if entry.name not in context.sent]
        budget += sum(entry.tokens + entry.path_tokens for entry in unsent)
    return budget


def _own_use(index: Index, event: Event, context: Context, plugins: Subscribers) -> OwnUse:
    tool = event.tool
    if tool is None:
        attached = map(index.entry, index.numbers_at(event.attached))
        return OwnUse(known=[entry for entry in attached if entry.tokens <= _MAX_ATTACHED_TOKENS])
    named = " ".join([tool.command, *tool.paths]).lower()
    if not any(sign in named for sign in SIGNS_OF_AN_INSTRUCTION):
        return OwnUse()
    from instroute.routing.own_access import OwnAccess

    access = OwnAccess(index, event, tool)
    own = OwnUse(named=access.numbers)
    if event.kind == "before_tool":
        return own.replace(reading=access.reading(), had_before=access.had_before(context))
    if plugins.ask(index).result:  # a plugin's text replaces the result
        return own
    return own.replace(known=access.known_after(context))  # a line may fail after it has made its edit
