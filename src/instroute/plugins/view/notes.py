"""Memory's notes as the page's script gets them, with what it needs to search them as `memory search` does."""

import re
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError, Memory
from instroute.terminal import with_progress
from instroute.text.files import read_text
from instroute.text.frontmatter import find_frontmatter
from instroute.text.words import STOP_WORDS, stems, words

_MAX_NOTES = 10_000
_MAX_BYTES = 2_000_000  # of a note that memory lists
_TITLE_CHARACTERS = 200
_MAX_TAGS = 20
_NOTE_CHARACTERS = 20_000
_TOTAL_CHARACTERS = 8_000_000
_OPENING_CHARACTERS = 300  # of each older note, once the total is reached
_KEY = re.compile(r"^[\w-]+:", re.MULTILINE)


class Notes(NamedTuple):
    notes: list[dict[str, object]]  # latest first
    stems: dict[str, str]  # of each word in them that is not its own stem; "" for a stop word
    total: int = 0
    cut: int = 0  # the number of notes that are shown only in part
    unreadable: int = 0
    problem: str = ""  # why there is no memory, and what to do


def list_notes(root: Path) -> Notes:
    try:
        memory = Memory(cwd=root, progress=lambda paths: with_progress(paths, "Indexing notes"))
        return _read_notes(memory)
    except InstrouteError as error:
        return Notes([], {}, problem=str(error))


def _read_notes(memory: Memory) -> Notes:
    listed = memory.notes()
    notes: list[dict[str, object]] = []
    vocabulary: set[str] = set()
    room = _TOTAL_CHARACTERS
    cut = 0
    for note in with_progress(listed[:_MAX_NOTES], "Reading notes"):
        content = memory.read(note)
        length = _NOTE_CHARACTERS if room > 0 else _OPENING_CHARACTERS
        text = content.text[:length]
        values = _frontmatter_values(note.path)[:length]
        room -= len(text) + len(values)
        is_cut = len(text) < len(content.text)
        cut += is_cut
        file = Path(note.path).relative_to(memory.folder).as_posix()
        vocabulary.update(words(" ".join([note.title, file, values, text])))
        notes.append(
            {
                "id": note.id,
                "day": note.day,
                "type": note.mark + note.type,
                "title": note.title[:_TITLE_CHARACTERS],
                "file": file,
                "tags": content.tags[:_MAX_TAGS],
                "values": values,
                "text": text,
                "isCut": is_cut,
            }
        )
    return Notes(notes, _stems_of(vocabulary), len(listed), cut, len(memory.faults))


def _frontmatter_values(path: str) -> str:
    frontmatter = find_frontmatter(read_text(path, path, _MAX_BYTES))
    if not frontmatter:
        return ""
    return _KEY.sub("", frontmatter.source)


def _stems_of(vocabulary: set[str]) -> dict[str, str]:
    found = {word: "".join(stems([word])) for word in sorted(vocabulary | STOP_WORDS)}
    return {word: stem for word, stem in found.items() if stem != word}
