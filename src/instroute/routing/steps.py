"""The steps that answer one event, in their order: match, choose, ask the plugins, pack."""

from __future__ import annotations

import os

from instroute.events import SILENT_KINDS, TURN_END, PluginResults
from instroute.project.root import possible_paths, stored_path
from instroute.routing.choose import choose, with_edits, with_skills, with_standing_text
from instroute.routing.match import Matches, match
from instroute.routing.pack import PackedReply, pack
from instroute.routing.plan import PLUGIN, Hold, Objection, Plan
from instroute.routing.state import digests_of
from instroute.storage.records import Damaged
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence, Set

    from instroute.contract.registry import Registry
    from instroute.errors import Fault
    from instroute.events import Event, On, SizeCap, Tool
    from instroute.index.reader import Index
    from instroute.routing.explain import Candidate
    from instroute.routing.prompts import Rescore
    from instroute.routing.state import Context, Duties, DutyChanges, History, PluginNotes, State


class Answer(Value):
    """What each step made of an event."""

    plan: Plan = Plan()
    plugins: PluginResults = PluginResults()
    packed: PackedReply = PackedReply()
    duties: DutyChanges | None = None  # None if the event has no bearing on `requires`
    faults: Sequence[Fault] = ()
    warnings: Sequence[Fault] = ()
    candidates: Sequence[Candidate] = ()
    fetched: str = ""  # an instruction that the agent is reading by itself, never having been sent it
    read_tokens: int = 0  # of the instructions that it is reading by itself, sent or not
    library_tokens: int = 0
    moved_tokens: int = 0
    native: frozenset[str] | None = None  # digests of the files that the host would load if a context started now
    max_tokens: int = 0
    notify: bool = True

    @property
    def hold(self) -> Hold:
        return self.plan.hold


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
    *,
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
    matches, plan, faults = _match_and_choose(index, event, context, state.history, plugins.rescorer(index), may_hold)
    plan = with_standing_text(plan, index, event, context)
    plan = with_skills(plan, index, event, matches, context)
    if event.kind == "prompt":
        plan = with_edits(plan, index, context)
    duty_changes = None
    if index.header.has_duties and (event.tool or event.kind == TURN_END):
        from instroute.routing.duties import review_duties, with_duty_hold

        duties = load_duties()
        duty_changes = review_duties(index, event, duties)
        if may_hold:
            plan = with_duty_hold(plan, index, event, duty_changes, context, duties)
    results = plugins.ask(index)
    plan = _with_plugin_results(plan, index, event, matches, results)
    packed = pack(plan, results.additions, context, _reply_budget(index, event, plan, context), cap)

    fetched, read_tokens = _own_reads(index, event, context)
    candidates = []
    if explain:
        from instroute.routing.explain import explain as explain_matches

        candidates = explain_matches(index, matches, plan)
    return Answer(
        plan=plan,
        plugins=results,
        packed=packed,
        duties=duty_changes,
        faults=[*index.faults, *faults, *results.faults],
        warnings=index.overflow_errors + index.warnings,
        candidates=candidates,
        fetched=fetched,
        read_tokens=read_tokens,
        library_tokens=index.view.tokens,
        moved_tokens=index.view.moved_tokens,
        native=frozenset(index.view.native_digests.values()),
        max_tokens=max_tokens,
        notify=index.config.notify,
    )


def _as_host_loaded_it(index: Index, context: Context) -> Index:
    """Return the index without the host's files that changed after it loaded them, since the model lacks those."""
    if context.native is None:
        return index
    later = {number for number, text in index.view.native_digests.items() if text not in context.native}
    if later:
        return index.without_native(later)
    return index


def _match_and_choose(
    index: Index, event: Event, context: Context, history: History, rescore: Rescore | None, may_hold: bool
) -> tuple[Matches, Plan, Sequence[Fault]]:
    """Route the event, and fall back to the full prompt on a fault in the library or a bug."""
    try:
        matches = match(index, event, rescore)
        if index.nested and event.tool:
            from instroute.routing.nested import with_nested_matches

            matches = with_nested_matches(matches, index, event, event.tool, context)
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
        return Matches(), after_crash(index, event, fault, context), [fault]
    return matches, plan or Plan(), matches.faults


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


def _with_plugin_results(plan: Plan, index: Index, event: Event, matches: Matches, results: PluginResults) -> Plan:
    if results.declines:
        plan = plan.replace(hold=plan.hold.plus([Objection(cause=PLUGIN, details=results.declines)]))
    if event.kind == "after_tool" and event.tool:
        plan = plan.replace(loaded=_loaded_by_call(index, event.tool, matches, results))
    return plan


def _loaded_by_call(index: Index, tool: Tool, matches: Matches, results: PluginResults) -> dict[str, frozenset[str]]:
    """Return the files that a finished call has put in the context: the host's own rules, and one read whole."""
    numbers = set(matches.host_loads)
    is_partial = tool.ranged or tool.truncated or results.result
    if tool.kind == "read" and tool.content and not is_partial:
        numbers.update(index.numbers_at(tool.paths) - index.view.skills.keys())
    return {entry.name: digests_of(entry.sections) for entry in map(index.entry, numbers)}


def _own_reads(index: Index, event: Event, context: Context) -> tuple[str, int]:
    """Return an unsent instruction that the agent is about to read by itself, and the tokens of all that it reads."""
    if event.kind != "before_tool" or event.tool is None:
        return "", 0
    paths = _files_read(event.tool, event.cwd)
    if not paths:
        return "", 0
    # The agent would have read a skill without instroute too.
    entries = [index.entry(number) for number in index.numbers_at(paths) if number not in index.view.skills]
    unsent = [entry.name for entry in entries if entry.name not in context.sent]
    return next(iter(unsent), ""), sum(entry.tokens for entry in entries)


def _files_read(tool: Tool, cwd: str) -> list[str]:
    """Return the files that a call reads. A shell line is parsed only if it may read an instruction."""
    if tool.kind == "read":
        return tool.paths
    command = tool.command.lower().replace("\\", "/")
    if tool.kind != "shell" or "instructions/" not in command or ".md" not in command:
        return []
    from instroute.shell.line import ShellLine  # its grammar is slow to load

    return [stored_path(path, cwd) for path in ShellLine(tool.command, cwd, tool.shell).read]
