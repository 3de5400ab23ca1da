"""Keeping each agent's state between one hook process and the next."""

from __future__ import annotations

import os

from instroute.events import Event
from instroute.routing.driver import StateStore
from instroute.routing.state import State
from instroute.storage.folders import expire, private_folder
from instroute.storage.locks import open_locked
from instroute.storage.records import Damaged, digest, dump_checked, load_checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from io import FileIO

_WAIT_FOR_OTHER_HOOK = 10  # seconds
_UNREADABLE = (OSError, Damaged, TypeError, ValueError)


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
