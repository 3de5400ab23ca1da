"""Keeping each agent's state between one hook process and the next, in line with what the host has done since."""

from __future__ import annotations

import os
import sys

from instroute.events import BATCH_END, Event
from instroute.routing import advance
from instroute.routing.driver import StateStore
from instroute.routing.state import State
from instroute.storage.folders import expire, open_locked, private_folder
from instroute.storage.records import Damaged, digest, dump_checked, load_checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from io import FileIO

    from instroute.hosts import Host
    from instroute.routing.state import Context

_WAIT_FOR_OTHER_HOOK = 10  # seconds
_UNREADABLE = (OSError, Damaged, TypeError, ValueError)
_MAX_TURN_BYTES = 32 << 20


class StateFile(StateStore):
    """The locked file with one agent's state. A state that is lost or damaged starts empty.

    It is opened when it is first used.
    """

    def __init__(self, event: Event) -> None:
        self._event = event
        self._file: FileIO | None = None

    def __enter__(self) -> StateFile:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._file is None:
            return
        if failure:
            self._write(b"")  # so that the text goes again
        self._file.close()

    def load(self) -> State:
        self._open()
        if self._file is None:
            return State()
        try:
            self._file.seek(0)
            return State.from_stored(load_checked(self._file.read()))
        except _UNREADABLE:
            return State()

    def save(self, state: State) -> bool:
        self._open()
        return self._write(dump_checked(state.to_stored()))

    def _open(self) -> None:
        event = self._event
        if self._file or not event.session_id:
            return
        folder = _folder()
        if folder is None:
            return
        path = os.path.join(folder, digest(event.host, event.session_id, event.agent_id))
        try:
            self._file = open_locked(path, _WAIT_FOR_OTHER_HOOK)
        except OSError:
            return
        if not os.fstat(self._file.fileno()).st_size:  # a new conversation
            expire(folder)

    def _write(self, record: bytes) -> bool:
        """Write in place, to keep the lock. The checksum shows a write that was cut short."""
        if self._file is None:
            return False
        try:
            self._file.seek(0)
            written = self._file.write(record)
            self._file.truncate()
        except OSError:
            return False
        return written == len(record)


def task_event(event: Event, call_id: str) -> Event:
    """Return the key of a task's saved state. A subagent has no id until it starts, so the call's id is used."""
    return Event(
        "prompt",
        source="task",
        cwd=event.cwd,
        project=event.project,
        host=event.host,
        session_id=event.session_id,
        agent_id=f"task {call_id}",
    )


def parent_event(event: Event) -> Event:
    """Return the key of the parent's saved state. A fork's start event has no parent id."""
    return event.replace(agent_id="latest parent")


def main_agent_event(event: Event) -> Event:
    """Return the key of the main agent's state."""
    return event.replace(session_id=event.parent_session_id or event.session_id, agent_id="")


def stored_states(library: str) -> Iterator[State]:
    """Yield the states of the conversations that used `library`, latest first."""
    folder = _folder()
    if folder is None:
        return
    files = [(entry.stat().st_mtime_ns, entry.path) for entry in os.scandir(folder)]
    for _, path in sorted(files, reverse=True):
        try:
            with open(path, "rb") as file:
                state = State.from_stored(load_checked(file.read()))
        except _UNREADABLE:
            continue
        if state.usage.library and os.path.realpath(state.usage.library) == os.path.realpath(library):
            yield state


def _folder() -> str | None:
    return private_folder("state", "ledgers")  # named in 0.1.0; a new name would leave its files behind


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
    return advance.note_host(state, has_task=True), event.replace(
        kind="prompt", source="task", prompt=task, takes_text=True
    )


def _lost_with_reasons(host: Host, event: Event, context: Context) -> frozenset[str]:
    """Return the files that may be lost, because the model was shown another hook's reason for a held call."""
    if not context.unseen or not context.held_calls:
        return frozenset()
    from instroute.routing.holds import NOT_RUN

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

        offsets = state.host.transcript_offsets
        check = check_transcript(event, host.compaction_marks, offsets.get(event.transcript, 0), state.history.prompts)
        state = advance.note_host(state, transcript_offsets={**offsets, event.transcript: check.read_up_to})
        was_reset = was_reset or check.was_compacted
    if was_reset:
        return advance.owe_catalogue(advance.start_context(state))
    return state
