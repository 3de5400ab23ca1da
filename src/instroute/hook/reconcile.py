"""Bringing the stored state in line with what the host has done since the last event."""

from __future__ import annotations

import sys

from instroute.events import BATCH_END
from instroute.hook.state_file import StateFile, parent_event, task_event
from instroute.routing import advance
from instroute.routing.messages import NOT_RUN
from instroute.storage.records import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Event
    from instroute.hosts import Host
    from instroute.routing.state import Context, State

_MAX_TURN_BYTES = 32 << 20


def reconcile(host: Host, event: Event, stdin: str, state: State) -> tuple[State, Event | None]:
    """Return the corrected state, and the event to answer if there is one."""
    if event.kind == BATCH_END:
        return _end_batch(host, event, state)
    state, is_duplicate = _check_duplicate(host, event, stdin, state)
    if is_duplicate:
        return state, None
    if event.agent_id:
        state = _take_over(host, event, state)
    if state.unconfirmed.state_before:
        state = _settle_last_reply(host, event, state)
    return _forget_lost_text(host, event, state), event


def is_in_same_batch(host: Host, event: Event, state: State) -> bool:
    """Return whether the model made this call before it could read what came with the last ones."""
    if event.tool is None or not (state.context.unseen or state.context.unseen_duties):
        return False
    if state.host.ends_batches:
        return True
    # The settings may promise an event that never comes. A repeat shows that the model has read the reason.
    return host.reports_batch_end(event) and not (event.kind == "before_tool" and state.context.has_held(event.tool))


def _end_batch(host: Host, event: Event, state: State) -> tuple[State, Event | None]:
    state = advance.expect_request(advance.end_batch(state, event, _lost_with_reasons(host, event, state.context)))
    if state.host.has_task:
        return state, None
    task = host.unannounced_task(event)
    if not task:
        return state, None
    return advance.note_task(state), event.replace(kind="prompt", source="task", prompt=task, takes_text=True)


def _lost_with_reasons(host: Host, event: Event, context: Context) -> frozenset[str]:
    """Return the files that may be lost, because the model was shown another hook's reason for a held call."""
    if not context.unseen or not context.held_calls:
        return frozenset()
    results = host.batch_results(event)
    reasons = [results[call_id] for call_id in context.held_calls.values() if call_id in results]
    if all(NOT_RUN in reason for reason in reasons):
        return frozenset()
    return context.unseen & context.paused


def _take_over(host: Host, event: Event, state: State) -> State:
    """Count what a subagent was given before it had an id."""
    if host.is_fork(event) and not state.history.forked:
        with StateFile(parent_event(event)) as parent:
            state = advance.inherit(state, parent.load())
    if event.task_id and not state.host.has_task:
        with StateFile(task_event(event, event.task_id)) as task:
            state = advance.take_over_task(state, task.load())
    return state


def _settle_last_reply(host: Host, event: Event, state: State) -> State:
    """Find out whether the last prompt's text arrived. Without a transcript, it counts as having done so."""
    if event.kind != "prompt" and event.tool is None:
        return state  # the transcript may not tell yet
    reply = state.unconfirmed
    if host.is_proof_of_reply(event) and not reply.in_mid_turn:
        return advance.confirm_reply(state)
    try:
        with open(reply.transcript, "rb") as file:
            file.seek(max(reply.offset - host.look_back_bytes, 0))
            gained = file.read(_MAX_TURN_BYTES)
    except (OSError, ValueError):
        return advance.confirm_reply(state)
    if host.has_dropped_reply(event, gained):
        return advance.retract_reply(state)
    return advance.confirm_reply(state)


def _check_duplicate(host: Host, event: Event, stdin: str, state: State) -> tuple[State, bool]:
    """Record the event, and return whether it was answered already, as it is if the hook is registered twice."""
    if event.tool and event.tool.id:
        key = digest(event.kind, event.tool.id, state.history.prompts)  # some models number each turn's calls anew
        return advance.note_event(state, key, ()), key in state.host.answered
    # A prompt may be repeated word for word, so it is a duplicate only to a registration that has not seen it.
    key = digest(host.identify(event, stdin))
    registration = digest(sys.orig_argv)
    seen_by = state.host.answered.get(key, ())
    if seen_by and registration not in seen_by:
        return advance.note_event(state, key, [*seen_by, registration]), True
    return advance.note_event(state, key, [registration]), False


def _forget_lost_text(host: Host, event: Event, state: State) -> State:
    if event.source == "resume":
        return advance.resume(state)
    if event.kind == "start":
        return state
    was_reset = host.switches_agent(event)
    if host.compaction_marks:
        from instroute.hosts.compaction import check_transcript

        offset = state.host.transcript_offsets.get(event.transcript, 0)
        check = check_transcript(event, host.compaction_marks, offset, state.history.prompts)
        state = advance.note_transcript(state, event.transcript, check.read_up_to)
        was_reset = was_reset or check.was_compacted
    if was_reset:
        return advance.owe_catalogue(advance.start_context(state))
    return state
