"""Records which files an agent knows only from a map, so that it cannot overwrite them.

Each record is a file, not state, because it must outlast a compaction and be on disk before the map is sent.
Anything here raises OSError if a record cannot be read or written.
"""

import json
import os
from typing import NamedTuple

from instroute import Event, Session
from instroute.storage.atomic import replace_file
from instroute.storage.records import digest


class _Coverage(NamedTuple):
    """A record says how much of a file the agent has read since it got the map."""

    seen: list[list[int]]  # the first and last line of each read
    complete: bool
    kind: str = ""  # of the file's outline


class WriteGuard:
    """Guards one file against the agent that `event` is about."""

    def __init__(self, event: Event, session: Session, path: str) -> None:
        self._folder = session.folder()
        self._file_key = digest(os.path.realpath(path))
        self._event = event
        self._record = self._record_of(event.agent_id)

    def has_record(self) -> bool:
        """Return whether this agent has its own record, which it gets with its first map of the file."""
        return os.path.exists(self._record)

    def note_map(self, kind: str) -> None:
        self._save(_Coverage(seen=[], complete=False, kind=kind))

    def note_lines(self, first: int, last: int, total: int) -> None:
        """Record that the agent got the real text of these lines, of `total` in the file."""
        earlier = _load(self._record)
        seen = sorted([*earlier.seen, [first, last]])
        complete = _last_line_without_a_gap(seen) >= total - 1  # the host counts a final newline as a line
        self._save(earlier._replace(seen=seen, complete=complete))

    def note_whole_file(self) -> None:
        self._save(_load(self._record)._replace(complete=True))

    def blocks_write(self) -> bool:
        return self.unread_kind() is not None

    def unread_kind(self) -> str | None:
        """Return the file's kind, such as "code", if it was mapped and is not yet read in full."""
        for record in filter(os.path.exists, self._records_that_apply()):
            coverage = _load(record)
            if not coverage.complete:
                return coverage.kind
        return None

    def _records_that_apply(self) -> list[str]:
        if self.has_record():
            return [self._record]
        if self._event.forked:
            # No host says which conversation a fork came from, so anyone's record of this file counts.
            names = os.listdir(self._folder)
            return [os.path.join(self._folder, name) for name in names if name.startswith(self._file_key)]
        # Some subagents inherit the main agent's history, which may contain a map.
        return [self._record_of(agent_id="")]

    def _record_of(self, agent_id: str) -> str:
        agent_key = digest(self._event.session_id, agent_id)
        return os.path.join(self._folder, f"{self._file_key}-{agent_key}")

    def _save(self, coverage: _Coverage) -> None:
        replace_file(self._record, json.dumps(coverage._asdict()).encode(), private=True)


def _load(record: str) -> _Coverage:
    try:
        with open(record, "rb") as file:
            stored = json.load(file)
    except (FileNotFoundError, ValueError):
        return _Coverage(seen=[], complete=False)
    return _Coverage(**stored)


def _last_line_without_a_gap(sorted_ranges: list[list[int]]) -> int:
    reached = 0
    for first, last in sorted_ranges:
        if first > reached + 1:
            break
        reached = max(reached, last)
    return reached
