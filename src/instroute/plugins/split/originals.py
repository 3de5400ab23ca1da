"""Where the original of a split file is kept, and the record that `join` and `--undo` need of each split."""

import json
import os
import re
import shlex
from collections.abc import Mapping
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


class Location(NamedTuple):
    root: Path  # the project's
    file: str  # the real file's path from there


def locate(path: Path) -> Location:
    """Find a file that may be split in the project around the working folder."""
    root = Path(find_root(real_path(Path.cwd())))
    real = real_path(path)
    if not stays_inside(real, root):
        raise InstrouteError(f"This is outside the project at {root}. Copy it in, or run this in its project.", path)
    if real.suffix.lower() not in MARKDOWN or real.is_relative_to(root / ORIGINALS):
        raise InstrouteError("Only a Markdown file of your own can be split. Name one, such as CLAUDE.md.", path)
    return Location(root, real.relative_to(root).as_posix())


def check_inside(path: Path, root: Path) -> None:
    check_destination(path, root, own=root / ORIGINALS)


def read_inside(path: Path, root: Path) -> str:
    check_inside(path, root)
    return read_text(path)


def apply_changes(changes: Mapping[Path, str | None], root: Path) -> None:
    """Write the files in order, and then remove those whose text is None."""
    contents = {}
    removed = []
    for path, text in changes.items():
        check_inside(path, root)
        if text is None:
            removed.append(path)
        else:
            contents[path] = text.encode()
    write_all(contents)
    for path in removed:
        with suppress(FileNotFoundError):
            remove_file(path)
    with suppress(OSError):  # it holds originals, or is not there
        (root / ORIGINALS).rmdir()


class Place(NamedTuple):
    """A run of the original's lines, and the link that stands for it in the core."""

    topic: str
    start: int  # from 0, and `end` is not included
    end: int
    link: str


class SplitRecord(NamedTuple):
    """The fingerprints of what a split wrote, and its links. The field names are the keys of the stored JSON."""

    original: str
    core: str
    topics: dict[str, str]  # by name
    places: tuple[Place, ...] = ()  # none in an old record, whose core ends with a list of the topics


class PastSplit(NamedTuple):
    original: Path
    record: SplitRecord


def original_path(root: Path, file: str, number: int = 1) -> Path:
    """Return where `file` is kept as it was before its split `number`. A "+" in its own name is quoted."""
    suffix = f"+{number}" if number > 1 else ""
    return root / ORIGINALS / (quote(file, safe="") + suffix)


def record_path(original: Path) -> Path:
    return original.with_name(f"{original.name}.json")


def dump_record(record: SplitRecord) -> str:
    return json.dumps(record._asdict(), indent=2) + "\n"


def past_splits(root: Path, file: str) -> list[PastSplit]:
    """Return the splits of `file` that are in force, oldest first."""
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


class Journal(NamedTuple):
    """Fingerprints. The field names are the keys of the stored JSON."""

    joined: str  # of the file, once it is written
    to_remove: dict[str, str]  # by path from the project's root


def journal_path(root: Path, file: str) -> Path:
    original = original_path(root, file)
    return original.with_name(f"{original.name}+join")


def dump_journal(joined: str, to_remove: list[Path], root: Path) -> str:
    fingerprints = {path.relative_to(root).as_posix(): fingerprint(read_inside(path, root)) for path in to_remove}
    return json.dumps(Journal(fingerprint(joined), fingerprints)._asdict(), indent=2) + "\n"


def left_to_remove(root: Path, file: str) -> list[Path] | None:
    """Return what an interrupted join had yet to remove, or None if none got as far as writing `file`."""
    text = read_inside(journal_path(root, file), root)
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        journal = Journal(**json.loads(text))
        if journal.joined == fingerprint(read_inside(root / file, root)):
            return [root / path for path, known in journal.to_remove.items() if _is_unchanged(path, known, root)]
    return None


def refuse_during_join(root: Path, file: str) -> None:
    if os.path.lexists(journal_path(root, file)):
        raise InstrouteError(f"A join was interrupted. Finish it with `instroute join {shlex.quote(file)}`.", file)


def _is_unchanged(path: str, known: str, root: Path) -> bool:
    is_in_library = Path(os.path.normpath(root / path)).is_relative_to(root / PROJECT_LIBRARY)
    return is_in_library and fingerprint(read_inside(root / path, root)) == known


_ALL_ORIGINALS = f"{ORIGINALS}/all+.md"
_FALLBACK_LINE = re.compile(
    rf"(?:^|(?<=\A\ufeff))fallback *: *[\"']?{re.escape(ORIGINALS)}/\S*+ *+(?P<comment>#[^\r\n]*+)?(?P<end>\r?\n|\Z)",
    re.MULTILINE,
)


def without_old_fallback(root: Path) -> Changes:
    """Return the changes that remove it. A `fallback` that the user set is kept."""
    changes: Changes = {root / _ALL_ORIGINALS: None}
    for config in (root / PROJECT_LIBRARY).glob("config.y*ml"):
        settings, found = _FALLBACK_LINE.subn(_only_the_comment, read_inside(config, root))
        if found:
            changes[config] = settings
    return changes


def _only_the_comment(line: re.Match[str]) -> str:
    if line["comment"]:
        return line["comment"] + line["end"]
    return ""
