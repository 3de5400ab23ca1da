"""The steps that answer one event, in their order: match, choose, ask the plugins, pack."""

from __future__ import annotations

import os

from instroute.events import SILENT_KINDS, TURN_END, PluginResults
from instroute.project.root import possible_paths, stored_path
from instroute.routing.choose import Plan, choose, with_edits, with_skills, with_standing_text
from instroute.routing.match import Matches, match
from instroute.routing.pack import PackedReply, pack
from instroute.routing.state import digests_of
from instroute.storage.records import Damaged
from instroute.values import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence, Set

    from instroute.contract.registry import Registry
    from instroute.errors import Fault
    from instroute.events import Event, On, SizeCap, Tool
    from instroute.index.reader import Entry, Index
    from instroute.routing.explain import Candidate
    from instroute.routing.prompts import Rescore
    from instroute.routing.state import Context, History, Owed, PluginNotes, State


class Answer(Value):
    """What each step made of an event."""

    plan: Plan = Plan()
    plugins: PluginResults = PluginResults()
    packed: PackedReply = PackedReply()
    owed: Owed | None = None  # unless the call is declined; None if the event has no bearing on `requires`
    faults: Sequence[Fault] = ()
    warnings: Sequence[Fault] = ()
    candidates: Sequence[Candidate] = ()
    fetched: str = ""  # an instruction that the agent is reading by itself, never having been sent it
    read_tokens: int = 0  # of the instructions that it is reading by itself, sent or not
    library_tokens: int = 0
    moved_tokens: int = 0
    native: frozenset[str] | None = None  # as in a Context, were it to start now
    max_tokens: int = 0
    notify: bool = True


class Subscribers:
    """The plugins that want one event. They are asked once, even if a damaged index makes the steps start again."""

    def __init__(self, event: Event, notes: PluginNotes) -> None:
        self._event = event
        self._notes = notes
        self._registry: Registry | None = None
        self._results: PluginResults | None = None

    def rescorer(self, index: Index) -> Rescore | None:
        registry = self._load(index)
        return registry.rescore if registry else None

    def ask(self, index: Index) -> PluginResults:
        if self._results is None:
            registry = self._load(index)
            self._results = registry.answer(self._event, self._notes.states) if registry else PluginResults()
        return self._results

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
    main_state: Callable[[], State],
    explain: bool = False,
) -> Answer:
    """`main_state` is called only in a library with `requires`, since a subagent must load it."""
    max_tokens = index.config.max_tokens
    if event.kind in SILENT_KINDS:
        results = plugins.ask(index).replace(declines=(), result="", notices=())
        return Answer(plugins=results, max_tokens=max_tokens)

    context = state.context.for_budget(max_tokens)
    index = _as_host_loaded_it(index, context)
    matches, plan, faults = _match_and_choose(index, event, context, state.history, plugins.rescorer(index))
    plan = with_skills(with_standing_text(plan, index, event, context), index, event, matches, context)
    if event.kind == "prompt":
        plan = with_edits(plan, index, context)
    owed = None
    if index.header.has_duties and (event.tool or event.kind == TURN_END):
        from instroute.routing.duties import check_duties

        plan, owed = check_duties(index, event, plan, context, main_state().duties)
    results = plugins.ask(index)
    if event.kind == "after_tool" and event.tool:
        plan = plan.replace(loaded=_loaded_by_call(index, event.tool, matches, results))
    packed = pack(plan, results.additions, context, _reply_budget(index, event, plan, context), cap)

    being_read = _being_read(index, event)
    candidates = []
    if explain:
        from instroute.routing.explain import explain as explain_matches

        candidates = explain_matches(index, matches, plan)
    return Answer(
        plan=plan,
        plugins=results,
        packed=packed,
        owed=owed,
        faults=[*index.faults, *faults, *results.faults],
        warnings=index.overflow_errors + index.warnings,
        candidates=candidates,
        fetched=next((entry.name for entry in being_read if entry.name not in context.sent), ""),
        read_tokens=sum(entry.tokens for entry in being_read),
        library_tokens=index.view.tokens,
        moved_tokens=index.view.moved_tokens,
        native=frozenset(index.view.native_digests.values()),
        max_tokens=max_tokens,
        notify=index.config.notify,
    )


def _as_host_loaded_it(index: Index, context: Context) -> Index:
    """A host reads its files when a context starts, so the model lacks what they have gained since."""
    if context.native is None:
        return index
    later = {number for number, text in index.view.native_digests.items() if text not in context.native}
    return index.without_native(later) if later else index


def _match_and_choose(
    index: Index, event: Event, context: Context, history: History, rescore: Rescore | None
) -> tuple[Matches, Plan, list[Fault]]:
    """Route the event, and fall back to the full prompt on a fault in the library or a bug."""
    try:
        matches = match(index, event, rescore)
        if index.nested and event.tool:
            from instroute.routing.nested import with_nested_matches

            matches = with_nested_matches(matches, index, event, event.tool, context)
        plan = choose(index, event, matches, context, history)
        if plan is not None and _has_fault(index, plan):
            from instroute.routing.fallback import after_library_faults

            plan = after_library_faults(plan, index, matches, context)
    except Damaged:
        raise
    except Exception as error:
        from instroute.routing.fallback import after_crash
        from instroute.storage.error_log import unexpected_fault

        fault = unexpected_fault("routing", error)
        plan = after_crash(index, fault, context) if event.routes else Plan()
        return Matches(), plan, [fault]
    faults = list(matches.evidence.faults) if matches.evidence else []
    return matches, plan or Plan(), faults


def _has_fault(index: Index, plan: Plan) -> bool:
    needed = [*map(index.entry, index.view.always), *plan.selected]
    return bool(index.header.fatal_errors) or any(entry.fault for entry in needed)


def _reply_budget(index: Index, event: Event, plan: Plan, context: Context) -> int:
    """Where a host takes the `always` files only with a prompt, they must not crowd out its matches."""
    budget = index.config.max_tokens
    if event.host and event.kind == "prompt":
        unsent = [entry for entry in plan.always if entry.name not in context.sent]
        budget += sum(entry.tokens + entry.path_tokens for entry in unsent)
    return budget


def _loaded_by_call(index: Index, tool: Tool, matches: Matches, results: PluginResults) -> dict[str, frozenset[str]]:
    """Return the files that a finished call has put in the context: the host's own rules, and one read whole."""
    numbers = set(matches.host_loads)
    is_partial = tool.ranged or tool.truncated or results.result
    if tool.kind == "read" and tool.content and not is_partial:
        numbers.update(index.numbers_at(tool.paths) - index.view.skills.keys())
    return {entry.name: digests_of(entry.sections) for entry in map(index.entry, numbers)}


def _may_name_an_instruction(command: str) -> bool:
    command = command.lower().replace("\\", "/")
    return "instructions/" in command and ".md" in command


def _being_read(index: Index, event: Event) -> list[Entry]:
    """Return the instructions that the agent is about to read by itself. It would have read a skill in any case."""
    tool = event.tool
    if event.kind != "before_tool" or tool is None:
        return []
    paths = tool.paths if tool.kind == "read" else []
    if tool.kind == "shell" and _may_name_an_instruction(tool.command):
        from instroute.shell.line import ShellLine  # its grammar is slow to load

        paths = [stored_path(path, event.cwd) for path in ShellLine(tool.command, event.cwd, tool.shell).read]
    numbers = index.numbers_at(paths) if paths else []
    return [index.entry(number) for number in numbers if number not in index.view.skills]
