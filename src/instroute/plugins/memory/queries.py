"""Looking notes up in the index: by id, by date and by link."""

from typing import NamedTuple

from instroute import InstrouteError
from instroute.plugins.memory.answers import NoteInfo, Timeline
from instroute.plugins.memory.note_index import NoteIndex

_NEIGHBOURS = 2  # on each side
_OPEN_TASKS = 3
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
_CORRECTIONS = "SELECT count(*) FROM notes WHERE type = 'correction' AND NOT is_template"
_OPEN = """
notes WHERE number IN (SELECT number FROM marks WHERE kind = 'status' AND value = 'open') AND NOT is_template
ORDER BY date DESC LIMIT ?
"""


class Overview(NamedTuple):
    notes: int
    corrections: int
    open_tasks: list[NoteInfo]  # the latest few


def select_notes(index: NoteIndex, source: str, *parameters: object) -> list[NoteInfo]:
    """Run a query for notes. `source` is all that follows FROM."""
    rows = index.db.execute(f"SELECT id, date, type, title, label, path FROM {source}", parameters)
    return [NoteInfo._make([*fields, index.full_path(path)]) for *fields, path in rows]


def all_notes(index: NoteIndex) -> list[NoteInfo]:
    return select_notes(index, "notes WHERE id IS NOT NULL ORDER BY date DESC, id DESC")


def find_note(index: NoteIndex, note_id: str) -> NoteInfo:
    ascii_id = note_id.strip().encode("ascii", "replace").decode()  # SQLite refuses a lone surrogate
    found = select_notes(index, "notes WHERE id = ?", ascii_id)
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
    return Overview(notes, corrections, select_notes(index, _OPEN, _OPEN_TASKS))
