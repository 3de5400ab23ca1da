"""Choosing what a reply should contain: the matches that the model lacks, or else the defaults."""

from __future__ import annotations

from instroute.index import comes_with_acts
from instroute.routing import BATCH, PAUSE, Objection, Plan, names_of
from instroute.routing.messages import lookup, pointer
from instroute.routing.state import digests_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.events import Event
    from instroute.index.reader import Entry, Index
    from instroute.routing import Matches
    from instroute.routing.state import Context, History

MAX_POINTERS = 3
_MAX_OVERFLOW = 20


def choose(index: Index, event: Event, matches: Matches, context: Context, history: History, may_hold: bool) -> Plan:
    """Return the files for `event`, or the full prompt if a fault keeps one of them from being sent."""
    plan = None
    if event.tool:
        plan = _for_tool_call(index, event, matches, context, history, may_hold)
    elif event.kind == "prompt":
        plan = _for_prompt(index, matches, context, history)
    elif event.source == "compact" and event.takes_text:
        plan = _after_compaction(index, context, history)
    if plan is None:  # the event is no occasion to choose any
        return Plan()
    needed = [*map(index.entry, index.view.always), *plan.selected]
    unreadable = [(entry.library, entry.fault) for entry in needed if entry.fault]
    if unreadable or index.header.fatal_errors:
        from instroute.routing.fallback import after_library_faults

        return after_library_faults(plan, index, unreadable, matches, context)
    return plan


def with_additions(plan: Plan, index: Index, event: Event, matches: Matches, context: Context) -> Plan:
    """Add what goes beside the chosen files, or beside the full prompt."""
    if matches.evidence:
        plan = plan.replace(stems=matches.evidence.ranking.stems)
    plan = _with_standing_text(plan, index, event, context)
    plan = _with_skills(plan, index, event, matches, context)
    if event.kind == "prompt":
        return _with_edits(plan, index, context)
    return plan


def _with_standing_text(plan: Plan, index: Index, event: Event, context: Context) -> Plan:
    """Add what every context gets: the `always` files and the catalogue."""
    if event.tool or not event.takes_text or event.source == "task":  # a subagent gets these when it starts
        return plan
    listed = names_of(plan.selected, plan.overflow)
    named = [entry for entry in _unmentioned(index, context, index.view.named_always) if entry.name not in listed]
    always = [entry for entry in map(index.entry, index.view.always) if not entry.fault]
    plan = plan.replace(always=always, overflow=[*named, *plan.overflow])
    if context.owes_catalogue and not context.has_catalogue:
        return plan.replace(catalogue=index.catalogue())
    return plan


def _with_skills(plan: Plan, index: Index, event: Event, matches: Matches, context: Context) -> Plan:
    """Add a line for each matching skill that is neither in use nor named already."""
    wanted = [number for number in matches.skills if event.takes_text and number not in matches.skills_in_use]
    skills = [(entry, index.view.skills[entry.number]) for entry in _unmentioned(index, context, wanted)]
    if skills and plan.reason == "none":
        plan = plan.replace(reason="match")
    return plan.replace(skills=skills, skills_in_use=list(map(index.entry, matches.skills_in_use)), fired=matches.fired)


def _with_edits(plan: Plan, index: Index, context: Context) -> Plan:
    """Add the files that have changed since they were sent, whether or not this prompt matches them."""
    if context.index_version == index.header.version:
        return plan
    edited = []
    for number in map(index.number, context.sent):
        if number is None or number in index.view.native:
            continue
        entry = index.entry(number)
        if not entry.fault and context.is_outdated(entry):
            edited.append(entry)
    return plan.replace(edited=edited, removed=_removed(index, context), index_version=index.header.version)


def _removed(index: Index, context: Context) -> list[str]:
    """Return the names of the sent files that are gone, and not only renamed."""
    if index.header.fatal_errors or context.fell_back:  # a fault may be hiding them
        return []
    missing = [name for name, digests in context.sent.items() if digests and index.number(name) is None]
    if not missing:
        return []
    current: set[str] = set()
    for entry in index.entries():
        current |= digests_of(entry.sections)
    return [name for name in missing if not context.sent[name] <= current]


def _for_prompt(index: Index, matches: Matches, context: Context, history: History) -> Plan:
    if matches.numbers:
        return _for_matches(index, matches, context, history)
    evidence = matches.evidence
    defaults = index.view.defaults
    if evidence:
        defaults = [number for number in defaults if number not in evidence.vetoed]
    plan = _fill_slots(index, context, defaults, matches.near)
    if defaults:
        plan = plan.replace(reason="default")
    if evidence and evidence.reading.is_foreign and not (matches.skills or context.has_lookup):
        plan = plan.replace(lookup=lookup(index.header.languages, index.topic_folders()))
    return plan


def _for_tool_call(
    index: Index, event: Event, matches: Matches, context: Context, history: History, may_hold: bool
) -> Plan | None:
    pausing = []
    if event.kind == "before_tool" and may_hold and event.tool and not context.has_held(event.tool):
        pausing = _pausing(index, matches, context)
    # The host's own rule arrives after the call, which is as early as ours would unless ours holds the call.
    others = [number for number in matches.numbers if number not in pausing and number not in matches.host_loads]
    if not pausing and not (others and event.takes_text):
        return None
    # The call is held only once, so every file that pauses it gets a slot.
    matches = matches.replace(numbers=pausing + others)
    plan = _for_matches(index, matches, context, history, min_slots=len(pausing))
    names = [index.entry(number).name for number in pausing]
    cause = BATCH if context.unseen.issuperset(names) else PAUSE
    return plan.held([Objection(cause=cause, name=name) for name in names])


def _pausing(index: Index, matches: Matches, context: Context) -> list[int]:
    """Return the files with `pause` that match an edit, a command or a tool, and that the model has yet to read."""
    numbers = []
    for entry in map(index.entry, matches.numbers):
        was_sent = context.contains(entry) or entry.name in context.paused
        was_read = was_sent and entry.name not in context.unseen
        if entry.number in matches.changing and entry.tokens and not was_read and _pauses(entry):
            numbers.append(entry.number)
    return numbers


def _pauses(entry: Entry) -> bool:
    triggers = entry.triggers
    return bool(triggers["pause"]) and not triggers["deny"]  # which holds the call by its own rules


def _after_compaction(index: Index, context: Context, history: History) -> Plan:
    """Send again what the agent was working with, since it may carry on with no prompt."""
    wanted = [number for number in map(index.number, history.recent) if number is not None]
    if history.had_defaults:
        wanted += index.view.defaults
    return _fill_slots(index, context, list(dict.fromkeys(wanted)), [])


def _for_matches(index: Index, matches: Matches, context: Context, history: History, min_slots: int = 0) -> Plan:
    plan = _fill_slots(index, context, matches.numbers, matches.near, min_slots)
    present = [entry for entry in plan.selected if context.contains(entry)]
    due = [entry for entry in present if context.is_reminder_due(entry, history.prompts)]
    reminders = due[: index.config.max_files]
    return plan.replace(reason="match", reminders=reminders)


def _fill_slots(index: Index, context: Context, wanted: Sequence[int], near: Sequence[int], min_slots: int = 0) -> Plan:
    """Give the slots to the first files that are not in the context yet, and point to the next."""
    selected = []
    slots = max(index.config.max_files, min_slots)
    for number in wanted:
        if not slots:
            break
        entry = index.entry(number)
        selected.append(entry)
        if number not in index.view.always and not context.contains(entry):
            slots -= 1
    taken = {*index.view.always, *wanted[: len(selected)]}
    near = [number for number in near[:MAX_POINTERS] if _is_worth_a_pointer(index.entry(number))]
    others = [number for number in dict.fromkeys([*wanted, *near]) if number not in taken]
    overflow = [number for number in others[MAX_POINTERS:][:_MAX_OVERFLOW] if number not in near]
    return Plan(
        selected=selected,
        pointers=_unmentioned(index, context, others[:MAX_POINTERS]),
        crowded_out=frozenset(wanted) - taken,
        overflow=_unmentioned(index, context, overflow),
    )


def _is_worth_a_pointer(entry: Entry) -> bool:
    """Following a pointer costs a request, which a near miss must be long enough to be worth."""
    _, pointer_tokens = pointer(entry)
    return entry.tokens > pointer_tokens and not comes_with_acts(entry.triggers)


def _unmentioned(index: Index, context: Context, numbers: Sequence[int]) -> list[Entry]:
    mentioned = context.pointed.union(context.sent)
    return [entry for entry in map(index.entry, numbers) if not entry.fault and entry.name not in mentioned]
