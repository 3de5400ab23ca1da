"""Every change to the state. Each function returns the next state, and leaves its argument as it was."""

from __future__ import annotations

import time

from instroute.routing import DENY_ONCE, names_of
from instroute.routing.state import Context, State, Unconfirmed, Usage, call_digest
from instroute.routing.usage import summed, with_empty_context
from instroute.storage.records import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence, Set

    from instroute.events import Event, PluginResults, Tool
    from instroute.index.reader import Entry, Index
    from instroute.routing import Objection, Plan
    from instroute.routing.state import Duties, History, PluginNotes
    from instroute.routing.steps import Answer

_PROMPTS_BETWEEN_REMINDERS = 10
_RECENT_FILES = 12
_RECENT_EVENTS = 64


# Before an event is routed.


def begin(state: State, event: Event, *, in_same_batch: bool = False) -> State:
    """Record what `event` itself says: that a prompt came, or that a context started."""
    if not in_same_batch:
        state = release(state, event)
    if event.source in ("compact", "clear"):
        state = start_context(state)
    history = state.history
    if event.kind == "prompt":
        history = history.replace(prompts=history.prompts + 1, prompted_at=time.time())
        if not (event.turn_id and event.turn_id == state.host.turn_id):  # a prompt can also come in mid-turn
            state = state.replace(duties=state.duties.in_new_turn())
    if event.source == "clear":
        state = state.replace(duties=state.duties.in_new_turn().replace(asked={}))
    if event.source == "fork":
        history = history.replace(forked=True)
    if event.kind == "start" and event.host:  # only an agent can fetch a file
        state = owe_catalogue(state)
    return state.replace(history=history)


def fit_to_index(state: State, index: Index) -> State:
    """Note what the host has loaded into a new context. With a new budget, what was too long may fit."""
    context = state.context
    if context.native is None:
        context = context.replace(native=frozenset(index.view.native_digests.values()))
    if context.max_tokens != index.config.max_tokens:
        sent = {name: digests - context.too_long.get(name, frozenset()) for name, digests in context.sent.items()}
        context = context.replace(sent=sent, too_long={}, max_tokens=index.config.max_tokens)
    return state.replace(context=context)


def release(state: State, event: Event) -> State:
    """Mark the text that came with the last calls as read, so that it holds no more calls."""
    context = state.context.replace(unseen=frozenset(), unseen_duties=frozenset())
    if event.kind == "prompt":
        context = context.replace(
            held_calls={}, unrepeated=frozenset(), awaiting_leave=context.unrepeated, resting=frozenset()
        )
    return state.replace(context=context)


def end_batch(state: State, event: Event, lost: Set[str]) -> State:
    """Release the batch. The files that are `lost` did not reach the model, so they may hold a call again."""
    context = _without_files(state.context, lost).replace(paused=state.context.paused - lost)
    state = state.replace(context=context, duties=state.duties.replace(hears_results=True))
    return release(note_host(state, ends_batches=True), event)


def confirm_reply(state: State) -> State:
    return state.replace(unconfirmed=Unconfirmed())


def retract_reply(state: State) -> State:
    """Undo all that the last prompt's reply recorded."""
    before = State.from_stored(state.unconfirmed.state_before).replace(host=state.host, duties=state.duties)
    if state.context.owes_catalogue:
        return owe_catalogue(before)
    return before


def start_context(state: State) -> State:
    """Forget what a compaction or /clear removes from the model's view."""
    usage = with_empty_context(state.usage)
    plugins = state.plugins.replace(states={})
    return state.replace(context=Context(), plugins=plugins, usage=usage, unconfirmed=Unconfirmed())


def owe_catalogue(state: State) -> State:
    return state.replace(context=state.context.replace(owes_catalogue=True))


def resume(state: State) -> State:
    """Forget the text that the host did not keep."""
    context = _without_files(state.context, state.context.lost_on_resume)
    context = context.replace(
        has_catalogue=context.has_catalogue and not context.catalogue_lost_on_resume,
        lost_on_resume=frozenset(),
        catalogue_lost_on_resume=False,
    )
    unconfirmed = state.unconfirmed
    if unconfirmed.state_before:  # which must not bring that text back
        before = resume(State.from_stored(unconfirmed.state_before))
        unconfirmed = unconfirmed.replace(state_before=before.to_stored())
    return state.replace(context=context, unconfirmed=unconfirmed)


def note_host(state: State, **notes: object) -> State:
    """Set fields of `HostNotes`."""
    return state.replace(host=state.host.replace(**notes))


def note_event(state: State, event_key: str, seen_by: Sequence[str]) -> State:
    """Remember which registrations of the hook have seen an event."""
    answered = dict(state.host.answered)
    answered.pop(event_key, None)
    answered[event_key] = seen_by
    if len(answered) > _RECENT_EVENTS:
        del answered[next(iter(answered))]
    return note_host(state, answered=answered)


def note_added(state: State, added: Sequence[Entry]) -> State:
    """Record files that the host added earlier."""
    return state.replace(context=state.context.with_loaded(added))


def take_over_task(state: State, task: State) -> State:
    """Count what a subagent's task was sent as being in the subagent's context."""
    sent = _united(state.context.sent, task.context.sent)
    return state.replace(
        context=state.context.replace(sent=sent, pointed=state.context.pointed | task.context.pointed),
        history=_with_matches(state.history, task.history.recent),
        host=state.host.replace(has_task=True),
    )


def hand_down(state: State) -> State:
    """Return the state of a fork, which has its parent's context without what came with the calls of this batch."""
    context = _without_files(state.context, state.context.unseen)
    paused = context.paused - context.unseen
    return State(
        context=context.replace(paused=paused, unseen=frozenset(), unseen_duties=frozenset(), held_calls={}),
        history=state.history.replace(forked=True),
        usage=Usage(context_is_counted=True),
    )


def inherit(state: State, parent: State) -> State:
    usage = state.usage.replace(context_is_counted=True)  # a fork loads nothing anew
    return state.replace(context=parent.context, history=parent.history, usage=usage)


def expect_request(state: State) -> State:
    return state.replace(usage=state.usage.replace(request_is_due=True))


def _without_files(context: Context, names: Set[str]) -> Context:
    return context.replace(
        sent={name: digests for name, digests in context.sent.items() if name not in names},
        too_long={name: digests for name, digests in context.too_long.items() if name not in names},
    )


# After it has been answered.


def advance(state: State, event: Event, answer: Answer) -> State:
    """Record what the reply contains, and what the plugins stored."""
    context = _with_mentions(_with_texts(state.context, answer), answer, state.history.prompts)
    if event.tool:
        context = _with_call(context, state.context, event.tool, answer)
    state = state.replace(
        context=context,
        history=_history_after(state.history, answer.plan),
        duties=_duties_after(state.duties, answer),
        plugins=_plugins_after(state.plugins, answer.plugins),
    )
    if event.tool and answer.plan.insisted and not answer.hold:
        return insist(state, event.tool, answer.plan.insisted)
    return state


def with_duties_of(state: State, other: State) -> State:
    return state.replace(duties=other.duties)


def note_lost_on_resume(state: State, event: Event, names: Iterable[str]) -> State:
    context = state.context.replace(lost_on_resume=state.context.lost_on_resume.union(names))
    if context.has_catalogue and event.kind == "prompt":
        context = context.replace(catalogue_lost_on_resume=True)
    return state.replace(context=context)


def note_unconfirmed(state: State, before: State, event: Event, offset: int) -> State:
    unconfirmed = Unconfirmed(
        state_before=before.to_stored(),
        transcript=event.transcript,
        offset=offset,
        in_mid_turn=bool(event.turn_id) and event.turn_id == before.host.turn_id,
    )
    return state.replace(unconfirmed=unconfirmed)


def note_told(state: State, faults: Iterable[str]) -> State:
    told = state.history.told.union(map(digest, faults))
    return state.replace(history=state.history.replace(told=told))


def note_usage(state: State, usage: Usage) -> State:
    return state.replace(usage=usage)


def _with_texts(context: Context, answer: Answer) -> Context:
    """Record the sections that the model now has, from the reply or by other means."""
    plan = answer.plan
    context = context.with_loaded(plan.loaded)
    sent = {name: digests for name, digests in context.sent.items() if name not in plan.removed}
    too_long = dict(context.too_long)
    complete = set(context.complete)
    for delivery in answer.packed.deliveries:
        name = delivery.entry.name
        if delivery.form == "whole":
            complete.add(name)
        still_current = sent.get(name, frozenset()) & delivery.current
        # The model was told to read what fits in no reply, and need not be told on every prompt.
        sent[name] = still_current | delivery.sent | delivery.too_long
        if delivery.too_long:
            too_long[name] = too_long.get(name, frozenset()) | delivery.too_long
    index_version = plan.index_version or context.index_version
    return context.replace(sent=sent, too_long=too_long, complete=frozenset(complete), index_version=index_version)


def _with_mentions(context: Context, answer: Answer, prompts: int) -> Context:
    """Record the reply's single lines, so that none is repeated."""
    plan, packed = answer.plan, answer.packed
    mentioned = names_of(packed.pointers, packed.skills, plan.overflow, plan.skills_in_use)
    fresh = [*names_of(plan.loaded, packed.reminders), *packed.forms]
    return context.replace(
        has_catalogue=context.has_catalogue or packed.has_catalogue,
        has_lookup=context.has_lookup or packed.has_lookup,
        remind_from={**context.remind_from, **dict.fromkeys(fresh, prompts + _PROMPTS_BETWEEN_REMINDERS)},
        pointed=context.pointed.union(mentioned),
        fell_back=context.fell_back.union(digest(str(fault)) for fault in plan.causes),
    )


def _with_call(context: Context, before: Context, call: Tool, answer: Answer) -> Context:
    """Record what came with a tool call. The model reads it only when the whole batch is over."""
    loaded = names_of(answer.plan.loaded) - before.sent.keys()
    context = context.replace(
        unseen=context.unseen.union(answer.packed.forms, loaded),
        had_before_call={**context.had_before_call, **answer.own.had_before},
    )
    if answer.hold.because_of(DENY_ONCE):
        context = context.replace(unrepeated=context.unrepeated | {call_digest(call)})
    if not answer.hold.is_by_instruction:
        return context
    return context.replace(
        paused=context.paused.union(names_of(answer.plan.selected)),
        held_calls={**context.held_calls, call_digest(call): call.id},
        unseen_duties=context.unseen_duties.union(answer.hold.missing),
    )


def insist(state: State, call: Tool, objections: Sequence[Objection]) -> State:
    """Record that the agent went on in spite of `deny: once`. A rule with `writes` rests until the next prompt."""
    context = state.context
    resting = context.resting.union(objection.name for objection in objections if objection.quote)
    return state.replace(context=context.replace(unrepeated=context.unrepeated - {call_digest(call)}, resting=resting))


def _duties_after(duties: Duties, answer: Answer) -> Duties:
    """Record what a call edited and ran, or what its hold asked for."""
    if answer.duties and answer.hold.missing:
        return answer.duties.if_held
    if answer.duties and not answer.hold:
        return answer.duties.if_run
    return duties


def _history_after(history: History, plan: Plan) -> History:
    if plan.reason == "default":
        return history.replace(had_defaults=True)
    if plan.reason == "match":
        return _with_matches(history, names_of(plan.selected))
    return history


def _with_matches(history: History, names: Sequence[str]) -> History:
    recent = list(dict.fromkeys([*names, *history.recent]))
    return history.replace(recent=recent[:_RECENT_FILES])


def _plugins_after(notes: PluginNotes, results: PluginResults) -> PluginNotes:
    return notes.replace(
        states={**notes.states, **results.states},
        saved=summed(notes.saved, results.saved.items()),
        watched=_united(notes.watched, results.watched),
    )


def _united(sets: Mapping[str, frozenset[str]], more: Mapping[str, Set[str]]) -> dict[str, frozenset[str]]:
    return {**sets, **{name: sets.get(name, frozenset()).union(items) for name, items in more.items()}}
