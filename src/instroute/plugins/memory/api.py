"""`instroute.Memory`: the three layers of reading, which are `search`, `timeline` and `get`, and adding notes.

`note_files` and `excerpts` are imported where they are used, so that a search loads no YAML or Markdown parser.
"""

from __future__ import annotations

import datetime
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from instroute import Fault, InstrouteError
from instroute.plugins.memory import checkpoints, queries
from instroute.plugins.memory.answers import Excerpt, Fetched, Found, NoteContent, NoteInfo, Timeline, matching_lines
from instroute.plugins.memory.location import MemoryLocation, check_notes_folder
from instroute.plugins.memory.normalize import normalize_path, normalize_tags
from instroute.plugins.memory.note_index import ID_DIGITS, TASK_TYPES, IndexReader, NoteIndex, Progress
from instroute.plugins.memory.note_search import Filters, search_notes
from instroute.text.files import FilePath
from instroute.text.paths import from_root

if TYPE_CHECKING:
    from instroute.plugins.memory.note_files import Draft

Warn = Callable[[str], object]
_ONE_THREAD = threading.Lock()  # `one_writer` keeps out only other processes, and MCP calls run in threads


class Memory:
    """The notes of the project around `cwd`, or those in `folder`.

    Each call first looks for edits, unless the last look was under `rescan_after` seconds ago.
    """

    def __init__(
        self,
        folder: FilePath | None = None,
        *,
        cwd: FilePath = ".",
        rescan_after: float = 0,
        progress: Progress = iter,
    ) -> None:
        self._location = MemoryLocation(cwd)
        if folder:
            self.folder = Path(folder).resolve()
        else:
            self.folder = self._location.notes_folder()
        self._reader = IndexReader(self.folder, rescan_after=rescan_after, progress=progress)

    def search(
        self,
        query: str = "",
        *,
        tags: Sequence[str] = (),
        type: str | None = None,
        since: str | None = None,
        file: str | None = None,
        lines: bool = False,
        limit: int = 7,
    ) -> Found:
        """Find the notes that match best. With no query, list the latest."""
        tags = _as_list(tags)
        if type:
            tags.append(f"type:{type}")
        filters = Filters([("tag", tag) for tag in normalize_tags(tags)], _parse_day(since))
        if file:
            filters.attributes.append(("file", self._from_root(file)))
        hits = self._reader.read(search_notes, query, filters, max(1, limit))
        if not lines:
            return Found(hits, {})
        from instroute.plugins.memory.note_files import Note

        lines_by_id = {}
        for hit in hits:
            note = Note(hit.path)
            lines_by_id[hit.id] = matching_lines(note.body, query) or matching_lines(note.field_lines(), query)
        return Found(hits, lines_by_id)

    def timeline(self, id: str) -> Timeline:
        """List the notes before and after a note, and its links in both directions."""
        return self._reader.read(queries.timeline, str(id))

    def get(
        self,
        *ids: str,
        section: str | None = None,
        field: str | None = None,
        outline: bool = False,
        budget: int = 4000,
    ) -> Fetched:
        """Read notes, or one part of each, in at most `budget` tokens."""
        from instroute.plugins.memory.excerpts import fit_to_budget, select_part
        from instroute.plugins.memory.note_files import Note

        if sum(map(bool, (section, field, outline))) > 1:
            raise InstrouteError("Ask for only one of a section, a field and the outline.")
        found = self._reader.read(self._look_up, ids)
        excerpts = [Excerpt(info, select_part(Note(info.path), section, field, outline)) for info in found]
        return Fetched(fit_to_budget(excerpts, budget))

    def notes(self) -> list[NoteInfo]:
        """List every note, latest first."""
        return self._reader.read(queries.all_notes)

    def read(self, note: NoteInfo) -> NoteContent:
        """Read all of a listed note. This is for programs: `get` keeps within a model's budget."""
        from instroute.plugins.memory.note_files import Note

        content = Note(note.path)
        return NoteContent(content.body, content.tags)

    def add(
        self,
        title: str,
        body: str = "",
        *,
        type: str = "",
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        replaces: str | None = None,
        warn: Warn = warnings.warn,
    ) -> str:
        """Write a new note, and return its id. If a secret was redacted, `warn` is called with a message.

        The type defaults to that of the note that it replaces, or else to "note".
        """
        from instroute.plugins.memory.note_files import Draft, Note

        draft = Draft(title, body, type, _as_list(tags), [self._from_root(file) for file in _as_list(files)])
        if not replaces:
            return self._write(draft, warn)
        from instroute.project.files import one_writer

        with _ONE_THREAD, one_writer():
            old = self._find(replaces)
            if old.status != "replaced":
                return self._write(draft._replace(type=type or old.type), warn, replaces=old.id)
        if draft.is_in(Note(self._find(old.ended_by).path)):
            return old.ended_by
        raise InstrouteError(f"{old.id} is already replaced by {old.ended_by}. If that is outdated too, replace it.")

    def close_task(self, id: str, reason: str = "", *, warn: Warn = warnings.warn) -> NoteInfo:
        """Add a note that closes a task, unless the task has ended already. Return the task as it now stands."""
        from instroute.plugins.memory.note_files import Draft
        from instroute.project.files import one_writer

        with _ONE_THREAD, one_writer():
            task = self._find(id)
            if task.type not in TASK_TYPES:
                raise InstrouteError(f'{task.id} has the type "{task.type}", not "task". Add a note that replaces it.')
            if not task.status:
                self._write(Draft(f"Closed: {task.title}", reason, "outcome", [], []), warn, closes=task.id)
        return self._reader.read(queries.find_note, task.id, rescan=False)

    @property
    def faults(self) -> list[Fault]:
        """The notes that cannot be read, and so are not found."""
        return self._reader.read(NoteIndex.faults, rescan=False)

    def _find(self, note_id: str) -> NoteInfo:
        return self._reader.read(queries.find_note, str(note_id))

    def _write(self, draft: Draft, warn: Warn, **ends: str) -> str:
        from random import SystemRandom

        from instroute.plugins.memory.note_files import write_note

        check_notes_folder(self.folder)
        note_id = str(SystemRandom().randrange(10 ** (ID_DIGITS - 1), 10**ID_DIGITS))
        safe = draft.without_secrets()
        path = write_note(self.folder, note_id, safe, ends)
        self._reader.read(NoteIndex.add, path.name, rescan=False)
        if safe != draft:
            warn(f"Note {note_id} has [redacted] in place of what looked like a secret.")
        return note_id

    def _look_up(self, index: NoteIndex, ids: Sequence[str]) -> list[NoteInfo]:
        found = []
        for note_id in map(str, dict.fromkeys(ids)):
            if note_id.startswith(checkpoints.TYPE):
                found.append(checkpoints.find_checkpoint(self._location, note_id))
            else:
                found.append(queries.find_note(index, note_id))
        return found

    def _from_root(self, path: str) -> str:
        return normalize_path(from_root(normalize_path(path), str(self._location.root)))


def _as_list(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        return [texts]
    return list(texts)


def _parse_day(written: str | None) -> str:
    if not written:
        return ""
    try:
        return datetime.date.fromisoformat(written.strip()[:10]).isoformat()
    except ValueError:
        raise InstrouteError(f'"{written[:40]}" is not a date. Write it as 2027-01-31.') from None
