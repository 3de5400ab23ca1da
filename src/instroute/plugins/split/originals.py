"""Each split's original and record in .instroute/originals/, and changing files without leaving the project."""

import json
import os
import re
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
