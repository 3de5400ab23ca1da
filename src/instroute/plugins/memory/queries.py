"""Looking notes up in the index: by id, by date and by link."""

from typing import NamedTuple

from instroute import InstrouteError
from instroute.plugins.memory.answers import NoteInfo, Timeline
from instroute.plugins.memory.note_index import ID_DIGITS, TASK_TYPES, NoteIndex

_NEIGHBOURS = 2  # on each side
_OPEN_TASKS = 3
_LAST_ENDED = 2
_BEFORE = "notes WHERE (date, id) < (?, ?) AND NOT is_template ORDER BY date DESC, id DESC LIMIT ?"
_AFTER = "notes WHERE (date, id) > (?, ?) AND NOT is_template ORDER BY date, id LIMIT ?"
# The other notes with an attribute of kind ?3 that equals one of note ?1's attributes of kind ?2.
_LINKED = """
notes WHERE id != ?1 AND number IN (
    SELECT other.number FROM notes
    JOIN marks AS own USING (number)
    JOIN marks AS other ON other.kind = ?3 AND other.value = own.value
    WHERE id = ?1 AND own.kind = ?2
) ORDER BY date DESC
"""
_STATUS = "SELECT status, ended_by FROM endings WHERE ended = ? ORDER BY ended_on DESC LIMIT 1"
_ENDED = """
endings AS last CROSS JOIN notes ON id = ended WHERE ended_by != ''
AND NOT EXISTS (SELECT 1 FROM endings WHERE ended = id AND (ended_on, number) > (last.ended_on, last.number)
                                          AND ended_by != '')
ORDER BY ended_on DESC LIMIT ?
"""
_IS_CURRENT = "is_template = 0 AND id NOT IN (SELECT ended FROM endings)"
_CORRECTIONS = f"SELECT count(*) FROM notes WHERE type = 'correction' AND {_IS_CURRENT}"
_OPEN = f"notes WHERE type IN {TASK_TYPES} AND {_IS_CURRENT} ORDER BY date DESC LIMIT ?"


class Overview(NamedTuple):
    notes: int
    corrections: int
    open_tasks: list[NoteInfo]  # the latest few
    ended: list[NoteInfo]  # the last few that were closed or replaced


def select_notes(index: NoteIndex, source: str, *parameters: object) -> list[NoteInfo]:
    """Run a query for notes. `source` is all that follows FROM."""
    rows = index.db.execute(f"SELECT id, date, type, title, label, path FROM {source}", parameters)
    notes = []
    for note_id, *fields, path in rows.fetchall():
        status, ended_by = index.db.execute(_STATUS, (note_id,)).fetchone() or ("", "")
        notes.append(NoteInfo._make([note_id, *fields, index.full_path(path), status, ended_by]))
    return notes


def all_notes(index: NoteIndex) -> list[NoteInfo]:
    return select_notes(index, "notes WHERE id IS NOT NULL ORDER BY date DESC, id DESC")


def find_note(index: NoteIndex, note_id: str) -> NoteInfo:
    ascii_id = note_id.strip().encode("ascii", "replace").decode()  # SQLite refuses a lone surrogate
    found = select_notes(index, "notes WHERE id = ?", ascii_id.zfill(ID_DIGITS))  # a number has no leading zeros
    if not found:
        raise InstrouteError(f'No note has the id "{note_id[:40]}". A search gives the ids.')
    return found[0]


def timeline(index: NoteIndex, note_id: str) -> Timeline:
    note = find_note(index, note_id)
    before = select_notes(index, _BEFORE, note.date, note.id, _NEIGHBOURS)
    before.reverse()
    return Timeline(
        note=note,
        before=before,
        after=select_notes(index, _AFTER, note.date, note.id, _NEIGHBOURS),
        links=select_notes(index, _LINKED, note.id, "link", "name"),
        backlinks=select_notes(index, _LINKED, note.id, "name", "link"),
    )


def overview(index: NoteIndex) -> Overview:
    (notes,) = index.db.execute("SELECT count(id) FROM notes").fetchone()
    (corrections,) = index.db.execute(_CORRECTIONS).fetchone()
    return Overview(
        notes, corrections, select_notes(index, _OPEN, _OPEN_TASKS), select_notes(index, _ENDED, _LAST_ENDED)
    )
