"""The files in .instroute/originals/, and reading and changing a split's files without leaving the project.

Each split keeps the original and a record there. A running `join` keeps a journal there, by which a second run
finishes an interrupted join and does not repeat it.
"""

import json
import os
import re
import shlex
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from instroute import InstrouteError
from instroute.plugins.split.topic_plan import fingerprint, is_topic_name
from instroute.project.boundary import check_destination, real_path, stays_inside
from instroute.project.files import read_text, write_all
from instroute.project.root import PROJECT_LIBRARY, find_root
from instroute.project.walk import MARKDOWN
from instroute.storage.atomic import remove_file

ORIGINALS = f"{PROJECT_LIBRARY}/originals"

Changes = dict[Path, str | None]  # each file's new text, or None to remove it


class Place(NamedTuple):
    """A run of the original's lines that moved to a topic, and the link that replaced it in the core."""

    topic: str
    start: int  # from 0, and `end` is not included
    end: int
    link: str  # empty if the topic's link is at an earlier place


class SplitRecord(NamedTuple):
    """The fingerprints of what a split wrote, and its links. The field names are the keys of the stored JSON."""

    original: str
    core: str
    topics: dict[str, str]  # by name
    places: tuple[Place, ...] = ()  # none in a record of 0.1.0, whose core ends with a list of the topics


class PastSplit(NamedTuple):
    original: Path
    record: SplitRecord


def project_root() -> Path:
    return Path(find_root(real_path(Path.cwd())))


def locate(path: Path) -> tuple[Path, str]:
    """Return the project's root, and the file's real path from there. Refuse a file that may not be split."""
    root = project_root()
    real = real_path(path)
    if not stays_inside(real, root):
        raise InstrouteError(f"This is outside the project at {root}. Copy it in, or run this in its project.", path)
    if real.suffix.lower() not in MARKDOWN or real.is_relative_to(root / ORIGINALS):
        raise InstrouteError("Only a Markdown file of your own can be split. Name one, such as CLAUDE.md.", path)
    return root, real.relative_to(root).as_posix()


def read_inside(path: Path, root: Path) -> str:
    check_destination(path, root, own=root / ORIGINALS)
    return read_text(path)


def fingerprint_of(path: Path, root: Path) -> str:
    return fingerprint(read_inside(path, root))


def is_edited(path: Path, written: str, root: Path) -> bool:
    """Return whether the file exists and no longer has the fingerprint `written`."""
    return os.path.lexists(path) and fingerprint_of(path, root) != written


def apply_changes(changes: Changes, root: Path) -> None:
    """Write the files in order, and then remove those whose text is None."""
    for path in changes:
        check_destination(path, root, own=root / ORIGINALS)
    write_all({path: text.encode() for path, text in changes.items() if text is not None})
    for path in [path for path, text in changes.items() if text is None]:
        with suppress(FileNotFoundError):
            remove_file(path)
    with suppress(OSError):  # the folder is not empty, or is not there
        (root / ORIGINALS).rmdir()


def original_path(root: Path, file: str, number: int = 1) -> Path:
    """Return where `file` is kept as it was before its split `number`. A "+" in its own name is quoted."""
    name = quote(file, safe="")
    if number > 1:
        name += f"+{number}"
    return root / ORIGINALS / name


def record_path(original: Path) -> Path:
    return original.with_name(f"{original.name}.json")


def past_splits(root: Path, file: str) -> list[PastSplit]:
    """Return the splits of `file` that were not taken back, oldest first."""
    originals = (original_path(root, file, number) for number in count(1))
    recorded = takewhile(lambda original: os.path.lexists(record_path(original)), originals)
    return [PastSplit(original, _read_record(record_path(original), root)) for original in recorded]


def _read_record(path: Path, root: Path) -> SplitRecord:
    text = read_inside(path, root)
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        stored = SplitRecord(**json.loads(text))
        places = tuple(Place(str(topic), int(start), int(end), str(link)) for topic, start, end, link in stored.places)
        if isinstance(stored.topics, dict) and all(map(is_topic_name, stored.topics)):
            return stored._replace(places=places)
    raise InstrouteError("This record of a split is damaged. Restore it, or delete it and run `join`.", path)


def journal_path(root: Path, file: str) -> Path:
    original = original_path(root, file)
    return original.with_name(f"{original.name}+join")


def dump_journal(joined: str, to_remove: list[Path], root: Path) -> str:
    """Return the fingerprints of the `joined` text and of the files that the join will remove, as JSON."""
    fingerprints = {path.relative_to(root).as_posix(): fingerprint_of(path, root) for path in to_remove}
    return json.dumps({"joined": fingerprint(joined), "to_remove": fingerprints}, indent=2) + "\n"


def left_to_remove(root: Path, file: str) -> list[Path] | None:
    """Return the files that an interrupted join had yet to remove, or None if no join got as far as writing `file`."""
    text = read_inside(journal_path(root, file), root)
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        journal = json.loads(text)
        if journal["joined"] == fingerprint_of(root / file, root):
            return [root / path for path, known in journal["to_remove"].items() if _is_left(root / path, known, root)]
    return None


def _is_left(path: Path, known_fingerprint: str, root: Path) -> bool:
    is_in_library = Path(os.path.normpath(path)).is_relative_to(root / PROJECT_LIBRARY)
    return is_in_library and fingerprint_of(path, root) == known_fingerprint


def refuse_during_join(root: Path, file: str) -> None:
    if os.path.lexists(journal_path(root, file)):
        raise InstrouteError(f"A join was interrupted. Finish it with `instroute join {shlex.quote(file)}`.", file)


_ALL_ORIGINALS = f"{ORIGINALS}/all+.md"
# A comment at the end of the line is not matched, so it stays.
_FALLBACK_LINE = re.compile(
    rf"(?:^|(?<=\A\ufeff))fallback *: *[\"']?{re.escape(ORIGINALS)}/\S*+ *+(?:(?=#)|\r?\n|\Z)",
    re.MULTILINE,
)


def without_old_fallback(root: Path) -> Changes:
    """Return the changes that remove the `fallback` that 0.1.0's split set. One that the user set is kept."""
    changes: Changes = {root / _ALL_ORIGINALS: None}
    for config in (root / PROJECT_LIBRARY).glob("config.y*ml"):
        settings, found = _FALLBACK_LINE.subn("", read_inside(config, root))
        if found:
            changes[config] = settings
    return changes
