"""The steps that answer one event, in their order: match, choose, ask the plugins, pack.

Most tool calls match nothing, so a step's module is imported only when the event gives it work.
"""

from __future__ import annotations

import os

from instroute.events import SILENT_KINDS, TURN_END, PluginResults
from instroute.project.root import possible_paths
from instroute.routing import DENY, PLUGIN, Hold, Matches, Objection, PackedReply, Plan
from instroute.routing.state import digests_of
from instroute.storage.records import Damaged
from instroute.values import EMPTY, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence, Set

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
    known: Mapping[str, frozenset[str]] = EMPTY  # the section digests of the files that the model now has whole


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
    native: frozenset[str] | None = None  # digests of the files that the host would load if a context started now
    max_tokens: int = 0
    notify: bool = True

    @property
    def hold(self) -> Hold:
        return self.plan.hold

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
    index: Index,
    event: Event,
    state: State,
    plugins: Subscribers,
    cap: SizeCap,
    load_duties: Callable[[], Duties],
    may_hold: bool,
    explain: bool,
) -> Answer:
    """Take `event` through the steps. `load_duties` is called only in a library with `requires`."""
    max_tokens = index.config.max_tokens
    if event.kind in SILENT_KINDS:
        results = plugins.ask(index).replace(declines=(), result="", notices=())
        return Answer(plugins=results, max_tokens=max_tokens)

    context = state.context.for_budget(max_tokens)
    index = _as_host_loaded_it(index, context)
    own = _own_use(index, event, context, plugins)
    context = context.with_loaded(own.known)
    if event.takes_late_text and event.tool and (own.named or event.tool.changed):
        event = event.replace(takes_text=True)
    matches, plan = _match_and_choose(index, event, context, state.history, own, plugins, may_hold)
    if event.tool is None or matches:
        from instroute.routing.choose import with_additions

        plan = with_additions(plan, index, event, matches, context)
    plan, ban_faults = _with_bans(plan, index, event, context, may_hold)
    plan, review = _with_duties(plan, index, event, context, may_hold, load_duties)
    results = plugins.ask(index)
    plan = plan.replace(hold=_whole_hold(plan.hold, event, results))
    plan = plan.replace(loaded={**_loaded_by_host(index, event, matches), **own.known}, has_paths=event.takes_pointers)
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
        faults=[*index.faults, *matches.faults, *ban_faults, *results.faults],
        warnings=index.overflow_errors + index.warnings,
        candidates=candidates,
        own=own,
        library_tokens=index.view.tokens,
        moved_tokens=index.view.moved_tokens,
        native=frozenset(index.view.native_digests.values()),
        max_tokens=max_tokens,
        notify=index.config.notify,
    )


def _with_bans(plan: Plan, index: Index, event: Event, context: Context, may_hold: bool) -> tuple[Plan, list[Fault]]:
    if not index.has("bans") or event.kind != "before_tool" or event.tool is None:
        return plan, []
    from instroute.routing.bans import find_objections

    objections, faults = find_objections(index, event, event.tool)
    if not objections:
        return plan, faults
    from instroute.routing.holds import with_bans

    return with_bans(plan, index, event.tool, objections, context, may_hold), faults


def _with_duties(
    plan: Plan, index: Index, event: Event, context: Context, may_hold: bool, load_duties: Callable[[], Duties]
) -> tuple[Plan, Review | None]:
    is_act = event.tool is not None or event.kind == TURN_END
    if not (index.has("duties") and is_act) or plan.hold.because_of(DENY):
        return plan, None
    from instroute.routing.duties import review_duties

    review = review_duties(index, event, load_duties())
    if not (review.due or context.unseen_duties):
        return plan, review
    from instroute.routing.holds import with_duty_hold

    return with_duty_hold(plan, index, event, review, context, may_hold), review


def _whole_hold(hold: Hold, event: Event, results: PluginResults) -> Hold:
    if results.declines:
        hold = hold.plus([Objection(cause=PLUGIN, details=results.declines)])
    return hold.replace(in_script=event.tool is not None and event.tool.in_script)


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

        plan = choose(index, event, matches, context, history, may_hold)
        if plan is not None and _has_fault(index, plan):
            from instroute.routing.fallback import after_library_faults

            plan = after_library_faults(plan, index, matches, context)
    except Damaged:
        raise
    except Exception as error:
        from instroute.routing.fallback import after_crash
        from instroute.storage.error_log import unexpected_fault

        fault = unexpected_fault("routing", error)
        return Matches(faults=[fault]), after_crash(index, event, fault, context)
    return matches, plan or Plan()


def match(index: Index, event: Event, rescore: Rescore | None) -> Matches:
    """Return the files that `event` matches, best first. This does not depend on what was sent before."""
    if event.tool:
        from instroute.routing.calls import match_call

        return match_call(index, event, event.tool)
    if event.kind == "prompt":
        return _match_prompt(index, event, rescore)
    return Matches()


def _match_prompt(index: Index, event: Event, rescore: Rescore | None) -> Matches:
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


def _has_fault(index: Index, plan: Plan) -> bool:
    needed = [*map(index.entry, index.view.always), *plan.selected]
    return bool(index.header.fatal_errors) or any(entry.fault for entry in needed)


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
        attached = [index.entry(number) for number in index.numbers_at(event.attached)]
        short = [entry for entry in attached if entry.tokens <= _MAX_ATTACHED_TOKENS]
        return OwnUse(known={entry.name: digests_of(entry.sections) for entry in short})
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


def _loaded_by_host(index: Index, event: Event, matches: Matches) -> dict[str, frozenset[str]]:
    """Return the section digests of the host's own rules that a finished call has put in the context."""
    if event.kind != "after_tool":
        return {}
    return {entry.name: digests_of(entry.sections) for entry in map(index.entry, matches.host_loads)}
