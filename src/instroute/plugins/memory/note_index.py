"""The SQLite FTS5 index of the notes. It is only a cache: it follows the files, and is rebuilt when damaged."""

from __future__ import annotations

import hashlib
import itertools
import math
import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from instroute import Fault, InstrouteError
from instroute.plugins.memory.location import check_notes_folder
from instroute.plugins.memory.normalize import normalize_link
from instroute.plugins.memory.vault import excluded_among, is_template, template_folders
from instroute.project.walk import walk_files
from instroute.storage.folders import private_folder
from instroute.storage.records import digest
from instroute.storage.stamps import UNSETTLED, Watch, stamp
from instroute.text.tokens import encoding
from instroute.text.words import stems, words

if TYPE_CHECKING:
    from instroute.plugins.memory.note_files import Note

T = TypeVar("T")
# SQLite has no checksums, so damage can also show as a value of the wrong type or size.
_INDEX_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError, TypeError, MemoryError)
_LOCKED_OR_FULL = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL)
_NEVER = -math.inf
Progress = Callable[[list[str]], Iterable[str]]
_SUFFIXES = (".md", ".markdown")
_NOTES_PER_COMMIT = 500  # so that others can write in between, and a killed run leaves its work
_LOCK_SECONDS = 2  # far longer than another process needs for one commit
_LABEL_TOKENS = 18  # with the id and the date, a hit stays within 30
_LABEL_CHARACTERS = 200
TASK_TYPES = ("task", "todo")
_ENDINGS = {"closes": "closed", "replaces": "replaced"}  # a key, and the status that it gives the notes that it names
_CLOSED = ("done", "closed", "complete", "completed", "cancelled", "canceled")
_ABOUT_KEYS = ("description", "summary", "aliases")
_OWN_KEYS = ("title", "tags", "tag", "files", "type", "date", "created", *_ENDINGS)  # not searched as text
_UNSPACED_SCRIPTS = "\u0e00"  # Thai is the first
ID_DIGITS = 12  # four tokens
_ID_IN_NAME = re.compile(rf"\d{{4}}-\d\d-\d\d-.*-(\d{{{ID_DIGITS}}})\.md$")
VERSION = 6
_TABLES = """
CREATE TABLE IF NOT EXISTS notes(number INTEGER PRIMARY KEY, id TEXT UNIQUE, path BLOB UNIQUE, stamp INTEGER,
                                 date TEXT, type TEXT, title TEXT, label TEXT, fault TEXT,
                                 is_template INTEGER DEFAULT 0);
CREATE INDEX IF NOT EXISTS by_date ON notes(date, id);
CREATE INDEX IF NOT EXISTS by_type ON notes(type, is_template, date, id);
CREATE INDEX IF NOT EXISTS templates ON notes(number) WHERE is_template;
CREATE INDEX IF NOT EXISTS by_fault ON notes(fault) WHERE fault IS NOT NULL;
-- What a note can be looked up by: its values of the kinds "tag", "file", "link" and "name".
CREATE TABLE IF NOT EXISTS marks(kind TEXT, value TEXT, number INTEGER, PRIMARY KEY(kind, value, number)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_note ON marks(number);
-- Note `number` gave a status to the note with the id `ended`. `ended_by` is empty if a task closes itself.
CREATE TABLE IF NOT EXISTS endings(number INTEGER, ended TEXT, status TEXT, ended_by TEXT, ended_on TEXT,
                                   PRIMARY KEY(number, ended)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_ended ON endings(ended, ended_on);
CREATE INDEX IF NOT EXISTS by_ending_date ON endings(ended_on) WHERE ended_by != '';
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, about, headings, body, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, row);
CREATE TABLE IF NOT EXISTS state(key TEXT PRIMARY KEY, value);
"""
_ROWS_OF_NOTE = ("notes WHERE number", "marks WHERE number", "endings WHERE number", "terms WHERE rowid")


class Stems(NamedTuple):
    """A note's word stems, joined by spaces: a row of `terms`."""

    title: str = ""
    about: str = ""  # its description, summary, aliases, tags and files
    headings: str = ""
    body: str = ""  # and the rest of its frontmatter


class NoteIndex:
    """An open index. It knows each note by its path from `folder`."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder = folder
        self.db = db

    def refresh(self, progress: Progress) -> None:
        """Index the files that are new or changed, and drop those that are gone."""
        stamps = _stamps_of_notes(self.folder)
        templates = template_folders(self.folder)
        fingerprint = digest(hash(tuple(stamps.values())), "/".join(stamps), templates)
        stored = self.db.execute("SELECT value FROM state WHERE key = 'files'").fetchone()
        if stored == (fingerprint,):
            return
        with self.db:
            for count, path in enumerate(progress(self._outdated(stamps)), 1):
                if path not in stamps:
                    self._delete(path)
                elif self._update(path) == UNSETTLED:
                    fingerprint = ""  # so that the next refresh looks again
                if count % _NOTES_PER_COMMIT == 0:
                    self.db.commit()
            self._mark_templates(templates)
            self.db.execute("REPLACE INTO state VALUES ('files', ?)", (fingerprint,))

    def add(self, relative_path: str) -> None:
        with self.db:
            self._update(relative_path)

    def faults(self) -> list[Fault]:
        rows = self.db.execute("SELECT path, fault FROM notes WHERE fault IS NOT NULL")
        return [Fault(self.full_path(path), 0, message) for path, message in rows]

    def full_path(self, stored_path: bytes) -> str:
        return os.path.join(self.folder, os.fsdecode(stored_path))

    def _outdated(self, stamps: dict[str, int]) -> list[str]:
        """List the paths to update. Removed ones come first, so that a moved note can keep its id."""
        rows = self.db.execute("SELECT path, stamp FROM notes")
        indexed = {os.fsdecode(path): old_stamp for path, old_stamp in rows}
        removed = indexed.keys() - stamps.keys()
        changed = [path for path in stamps if indexed.get(path) != stamps[path]]
        return sorted(removed) + sorted(changed)

    def _mark_templates(self, folders: tuple[str, ...]) -> None:
        """Update every note's template flag. A vault's settings can make a template of an unchanged file."""
        for number, path, marked in self.db.execute("SELECT number, path, is_template FROM notes").fetchall():
            if is_template(os.fsdecode(path), folders) != marked:
                self.db.execute("UPDATE notes SET is_template = ? WHERE number = ?", (not marked, number))

    def _update(self, relative_path: str) -> int:
        """Index one file as it is now, and return its stamp. The caller commits."""
        from instroute.plugins.memory.note_files import Note  # slow to import, and most searches find no change

        self._delete(relative_path)
        path = os.path.join(self.folder, relative_path)
        file_stamp = Watch().add(path)
        if not file_stamp:  # the file is gone
            return file_stamp
        try:
            self._insert(Note(path), relative_path, file_stamp)
        except InstrouteError as error:
            row = (os.fsencode(relative_path), file_stamp, error.fault.message)
            self.db.execute("INSERT INTO notes(path, stamp, fault) VALUES (?, ?, ?)", row)
        return file_stamp

    def _delete(self, relative_path: str) -> None:
        if not self.db.in_transaction:
            self.db.execute("BEGIN IMMEDIATE")
        found = self.db.execute("SELECT number FROM notes WHERE path = ?", (os.fsencode(relative_path),)).fetchone()
        if found:
            for rows in _ROWS_OF_NOTE:
                self.db.execute(f"DELETE FROM {rows} = ?", found)

    def _insert(self, note: Note, relative_path: str, file_stamp: int) -> None:
        ids = _ids_for_path(relative_path)
        note_id = next(one for one in ids if not self.db.execute("SELECT 1 FROM notes WHERE id = ?", (one,)).fetchone())
        number = self.db.execute(
            "INSERT INTO notes(id, path, stamp, date, type, title, label) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (note_id, os.fsencode(relative_path), file_stamp, note.date, note.type, note.title, _label_of(note)),
        ).lastrowid
        marks = [(kind, value, number) for kind, values in _marks_of(note, note_id).items() for value in values]
        self.db.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", marks)
        for ending in _endings_by(note, note_id):
            self.db.execute("REPLACE INTO endings VALUES (?, ?, ?, ?, ?)", (number, *ending, note.date))
        self.db.execute(
            "INSERT INTO terms(rowid, title, about, headings, body) VALUES (?, ?, ?, ?, ?)",
            (number, *_stems_of(note)),
        )


class IndexReader:
    """The index of a folder, opened on first use. Threads may share it."""

    def __init__(self, folder: Path, *, rescan_after: float = 0, progress: Progress = iter) -> None:
        self._folder = folder
        self._rescan_after = rescan_after
        self._progress = progress
        self._scanned_at = _NEVER
        self._index: NoteIndex | None = None
        self._lock = threading.Lock()

    def read(self, query: Callable[..., T], *arguments: object, rescan: bool = True) -> T:
        """Call `query` with the index and `arguments`. A damaged index is rebuilt, in memory if its file is no use."""
        with self._lock:
            for file in self._attempts():
                try:
                    return query(self._ready(file, rescan), *arguments)
                except _INDEX_ERRORS as error:
                    self._close()
                    if getattr(error, "sqlite_errorcode", None) in _LOCKED_OR_FULL:
                        break  # the file is sound, and others may be using it
            return query(self._ready(None, rescan), *arguments)

    def _attempts(self) -> Iterator[str]:
        """Yield the index's file once for each attempt, and delete it before the last."""
        file = index_file(self._folder)
        if not file:
            return
        if self._index:
            yield file  # it may only need reopening, after another process rebuilt it
        yield file
        for damaged in (file, f"{file}-journal"):
            with suppress(OSError):
                os.unlink(damaged)
        yield file

    def _ready(self, file: str | None, rescan: bool) -> NoteIndex:
        if self._index is None:
            self._index = _open_index(self._folder, file)
        since_scan = time.monotonic() - self._scanned_at
        if rescan and since_scan >= self._rescan_after:
            check_notes_folder(self._folder)
            self._index.refresh(self._progress)
            self._scanned_at = time.monotonic()
        return self._index

    def _close(self) -> None:
        if self._index:
            self._index.db.close()
        self._index = None
        self._scanned_at = _NEVER


def index_file(folder: Path) -> str | None:
    cache = private_folder("cache", "memory")
    if not cache:
        return None
    return os.path.join(cache, digest(VERSION, str(folder)))


def _open_index(folder: Path, file: str | None) -> NoteIndex:
    """Open or create the index of `folder`. Without a `file`, it is kept in memory."""
    if file:
        with suppress(OSError):  # SQLite would make it readable by all
            os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))
    db = sqlite3.connect(file or ":memory:", timeout=_LOCK_SECONDS, check_same_thread=False)
    try:
        has_tables = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone()
        if not has_tables:
            db.executescript(f"BEGIN IMMEDIATE; {_TABLES} COMMIT;")
        db.execute("PRAGMA synchronous = OFF")
    except Exception:
        db.close()  # Windows cannot delete a damaged file while it is open
        raise
    return NoteIndex(folder, db)


def walk_notes(folder: Path, *, max_entries: int | None = None) -> Iterator[os.DirEntry[str]]:
    """Yield the notes, without hidden ones such as a vault's trash, and without symlinks, which could lead anywhere."""
    return walk_files(str(folder), _SUFFIXES, follow_symlinks=False, max_entries=max_entries)


def _stamps_of_notes(folder: Path) -> dict[str, int]:
    prefix_length = len(os.path.join(folder, ""))
    stamps = {entry.path[prefix_length:]: stamp(entry.path) for entry in walk_notes(folder)}
    for path in excluded_among(stamps, folder):
        del stamps[path]
    return stamps


def _label_of(note: Note) -> str:
    """Return the type and title for a hit. Tokens are counted now, so that a search need not load the tokenizer."""
    label = f"{note.type} {note.title}"
    if len(label.encode()) <= _LABEL_TOKENS:  # no token is shorter than a byte
        return label
    tokens = encoding().encode_ordinary(" " + label[:_LABEL_CHARACTERS])
    if len(tokens) <= _LABEL_TOKENS and len(label) <= _LABEL_CHARACTERS:
        return label
    start = encoding().decode(tokens[: _LABEL_TOKENS - 1], errors="ignore")
    return start.strip() + "…"


def _marks_of(note: Note, note_id: str) -> dict[str, Iterable[str]]:
    return {
        "tag": [f"type:{note.type}", *note.tags],
        "file": note.files,
        "link": note.links + note.values(*_ENDINGS),
        "name": [note_id, *map(normalize_link, [note.name, note.title, *note.values("aliases")])],
    }


def _endings_by(note: Note, note_id: str) -> Iterator[tuple[str, str, str]]:
    for key, status in _ENDINGS.items():
        for ended in note.values(key):
            yield ended, status, note_id
    if note.type in TASK_TYPES and any(status.lower() in _CLOSED for status in note.values("status")):
        yield note_id, "closed", ""


def _stems_of(note: Note) -> Stems:
    about = note.values(*_ABOUT_KEYS)
    other_keys = [key for key in note.fields if key not in _ABOUT_KEYS + _OWN_KEYS]
    return Stems(
        title=_stem([note.title, note.name]),
        about=_stem(about + note.tags + note.files),
        headings=_stem(note.headings),
        body=_stem([note.body, *note.values(*other_keys)]),
    )


def _stem(texts: list[str]) -> str:
    if not texts:
        return ""
    text = ". ".join(texts)
    found = words(text)
    terms = stems(found)
    if not text.isascii():
        # Scripts without spaces are stemmed in pairs of characters, but a query may be a single one.
        terms = terms + [word for word in set(found) if len(word) == 1 and word > _UNSPACED_SCRIPTS]
    return " ".join(terms)


def _ids_for_path(relative_path: str) -> Iterator[str]:
    """Yield the ids that a note may have, for when the earlier ones are taken. They are hashes of its path.

    A note that `add` wrote has its first id in its file name, so that it survives a move.
    """
    named = _ID_IN_NAME.match(os.path.basename(relative_path))
    if named:
        yield named[1]
    portable_path = os.fsencode(relative_path.replace(os.sep, "/"))
    for attempt in itertools.count(bool(named)):
        code = hashlib.sha256(portable_path + bytes(attempt)).digest()
        yield str(int.from_bytes(code) % 10**ID_DIGITS).zfill(ID_DIGITS)
