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
VERSION = 5
_TABLES = """
CREATE TABLE IF NOT EXISTS notes(number INTEGER PRIMARY KEY, id TEXT UNIQUE, path BLOB UNIQUE, stamp INTEGER,
                                 date TEXT, type TEXT, title TEXT, label TEXT, fault TEXT,
                                 is_template INTEGER DEFAULT 0);
CREATE INDEX IF NOT EXISTS by_date ON notes(date, id);
CREATE INDEX IF NOT EXISTS by_type ON notes(type);
CREATE INDEX IF NOT EXISTS templates ON notes(number) WHERE is_template;
CREATE INDEX IF NOT EXISTS by_fault ON notes(fault) WHERE fault IS NOT NULL;
CREATE TABLE IF NOT EXISTS marks(kind TEXT, value TEXT, number INTEGER, PRIMARY KEY(kind, value, number)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_note ON marks(number);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, about, headings, body, tokenize=ascii);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, row);
CREATE TABLE IF NOT EXISTS state(key TEXT PRIMARY KEY, value);
"""


class Attribute(NamedTuple):
    """Something that a note can be looked up by: a row of `marks`."""

    kind: str  # "tag", "file", "link", "name", or what it did to the note with this id: "closed" or "replaced"
    value: str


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

    def refresh(self, progress: Progress | None = None) -> None:
        """Index the files that are new or changed, and drop those that are gone."""
        stamps = _stamps_of_notes(self.folder)
        templates = template_folders(self.folder)
        fingerprint = f"{_fingerprint(stamps)} {templates!a}"
        stored = self.db.execute("SELECT value FROM state WHERE key = 'files'").fetchone()
        if stored == (fingerprint,):
            return
        outdated = self._outdated(stamps)
        paths: Iterable[str] = outdated
        if progress:
            paths = progress(outdated)
        with self.db:
            for count, path in enumerate(paths, 1):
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

    def unused_id(self) -> str:
        return self._first_unused(_random_id() for _ in itertools.count())

    def faults(self) -> list[Fault]:
        rows = self.db.execute("SELECT path, fault FROM notes WHERE fault IS NOT NULL")
        return [Fault(self.full_path(path), 0, message) for path, message in rows]

    def full_path(self, stored_path: bytes) -> str:
        return str(self.folder / os.fsdecode(stored_path))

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
        self._delete(relative_path)
        file_stamp = Watch().add(str(self.folder / relative_path))
        if not file_stamp:  # the file is gone
            return file_stamp
        try:
            self._insert(relative_path, file_stamp)
        except InstrouteError as error:
            row = (os.fsencode(relative_path), file_stamp, error.fault.message)
            self.db.execute("INSERT INTO notes(path, stamp, fault) VALUES (?, ?, ?)", row)
        return file_stamp

    def _delete(self, relative_path: str) -> None:
        if not self.db.in_transaction:
            self.db.execute("BEGIN IMMEDIATE")
        stored_path = os.fsencode(relative_path)
        found = self.db.execute("SELECT number FROM notes WHERE path = ?", (stored_path,))
        for (number,) in found.fetchall():
            self.db.execute("DELETE FROM notes WHERE number = ?", (number,))
            self.db.execute("DELETE FROM marks WHERE number = ?", (number,))
            self.db.execute("DELETE FROM terms WHERE rowid = ?", (number,))

    def _insert(self, relative_path: str, file_stamp: int) -> None:
        from instroute.plugins.memory.note_files import Note  # slow to import, and most searches find no change

        note = Note(str(self.folder / relative_path))
        note_id = self._first_unused(_id_for_path(relative_path, attempt) for attempt in itertools.count())
        number = self.db.execute(
            "INSERT INTO notes(id, path, stamp, date, type, title, label) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (note_id, os.fsencode(relative_path), file_stamp, note.date, note.type, note.title, _label_of(note)),
        ).lastrowid
        self.db.executemany(
            "INSERT OR IGNORE INTO marks(kind, value, number) VALUES (?, ?, ?)",
            [(*attribute, number) for attribute in _attributes_of(note, note_id)],
        )
        self.db.execute(
            "INSERT INTO terms(rowid, title, about, headings, body) VALUES (?, ?, ?, ?, ?)",
            (number, *_stems_of(note)),
        )

    def _first_unused(self, ids: Iterator[str]) -> str:
        select = "SELECT 1 FROM notes WHERE id = ?"
        return next(note_id for note_id in ids if not self.db.execute(select, (note_id,)).fetchone())


class IndexReader:
    """The index of a folder, opened on first use. Threads may share it."""

    def __init__(self, folder: Path, *, rescan_after: float = 0, progress: Progress | None = None) -> None:
        self._folder = folder
        self._rescan_after = rescan_after
        self._progress = progress
        self._scanned_at = _NEVER
        self._index: NoteIndex | None = None
        self._lock = threading.Lock()

    def read(self, query: Callable[[NoteIndex], T], *, rescan: bool = True) -> T:
        """Call `query` with the index. A damaged one is rebuilt, in memory if its file cannot be used."""
        with self._lock:
            for file in self._attempts():
                try:
                    return self._read(file, query, rescan)
                except _INDEX_ERRORS as error:
                    self._close()
                    if getattr(error, "sqlite_errorcode", None) in _LOCKED_OR_FULL:
                        break  # the file is sound, and others may be using it
            return self._read(None, query, rescan)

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

    def _read(self, file: str | None, query: Callable[[NoteIndex], T], rescan: bool) -> T:
        if self._index is None:
            self._index = _open_index(self._folder, file)
        since_scan = time.monotonic() - self._scanned_at
        if rescan and since_scan >= self._rescan_after:
            check_notes_folder(self._folder)
            self._index.refresh(self._progress)
            self._scanned_at = time.monotonic()
        return query(self._index)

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


def _fingerprint(stamps: dict[str, int]) -> str:
    """Return a short text that changes when any stamp or name does."""
    of_stamps = hash(tuple(stamps.values()))
    names = os.fsencode("\0".join(stamps))
    of_names = hashlib.sha256(names).hexdigest()
    return f"{of_stamps} {of_names}"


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


def _attributes_of(note: Note, note_id: str) -> Iterator[Attribute]:
    for tag in (f"type:{note.type}", *note.tags):
        yield Attribute("tag", tag)
    for file in note.files:
        yield Attribute("file", file)
    for link in note.links:
        yield Attribute("link", link)
    for name in (note_id, note.path.stem, note.title, *note.values("aliases")):
        yield Attribute("name", normalize_link(name))
    for key, status in _ENDINGS.items():
        for ended in note.values(key):
            yield Attribute(status, ended)
            yield Attribute("link", ended)
    is_closed = any(status.lower() in _CLOSED for status in note.values("status"))
    if note.type in TASK_TYPES and is_closed:
        yield Attribute("closed", note_id)


def _stems_of(note: Note) -> Stems:
    about = note.values(*_ABOUT_KEYS)
    other_keys = [key for key in note.fields if key not in _ABOUT_KEYS + _OWN_KEYS]
    return Stems(
        title=_stem([note.title, note.path.stem]),
        about=_stem(about + note.tags + note.files),
        headings=_stem(note.headings),
        body=_stem([note.body, *note.values(*other_keys)]),
    )


def _stem(texts: list[str]) -> str:
    text = ". ".join(texts)
    found = words(text)
    terms = stems(found)
    if not text.isascii():
        # Scripts without spaces are stemmed in pairs of characters, but a query may be a single one.
        terms = terms + [word for word in set(found) if len(word) == 1 and word > _UNSPACED_SCRIPTS]
    return " ".join(terms)


def _random_id() -> str:
    import secrets  # slow to import, and only `add` needs it

    lowest = 10 ** (ID_DIGITS - 1)
    return str(lowest + secrets.randbelow(9 * lowest))


def _id_for_path(relative_path: str, attempt: int) -> str:
    """Return the id in the file name of a note that `add` wrote, which survives a move, or else a hash of the path.

    Each later attempt gives another id, for when the first is taken.
    """
    named = _ID_IN_NAME.match(os.path.basename(relative_path))
    if named and attempt == 0:
        return named[1]
    portable_path = os.fsencode(relative_path.replace(os.sep, "/"))
    code = hashlib.sha256(portable_path + bytes(attempt)).digest()
    number = int.from_bytes(code) % 10**ID_DIGITS
    return str(number).zfill(ID_DIGITS)
