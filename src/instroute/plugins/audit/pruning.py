"""`instroute audit --prune`: finding the old entries of the memory index, and moving them to an archive."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError
from instroute.hosts.claude.native.memory import MAX_CHARACTERS, line_width
from instroute.hosts.claude.native.page import BOM, Page
from instroute.hosts.claude.native.paths import find_paths
from instroute.hosts.claude.native.reader import Reader, read_page
from instroute.hosts.claude.native.settings import read_settings
from instroute.plugins.audit.findings import LONG_INDEX_LINES, MemoryFiles
from instroute.project.boundary import real_path
from instroute.project.files import read_text
from instroute.storage.atomic import replace_file
from instroute.storage.folders import DAY
from instroute.text.files import newline_of

STALE_DAYS = 60
_ARCHIVE = "MEMORY-archive.md"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_PERSONAL_TYPES = {"feedback", "user", "preference", "preferences"}
_PERSONAL_WORDS = re.compile(r"feedback|prefer|\buser[_-]|^\W*+(?:about (?:the )?)?user\b", re.IGNORECASE)
_TYPE_KEY = re.compile(r"(?:^|[\s{])type:[ \t\"']*+(\w+)")
_TYPE_KEY_WITHIN = 5000  # characters from the start of a file
_ISO_DATE = re.compile(r"\b20\d\d-\d\d-\d\d")


class IndexEntry(NamedTuple):
    """A top-level list item with its continuation lines."""

    span: range  # of lines, from 0
    lines: list[str]  # with their ends
    heading: str
    days: int  # since it was touched

    @property
    def first_line(self) -> str:
        return self.lines[0].strip()


class PrunePlan(NamedTuple):
    before: Page  # the index as it is
    after: Page
    archive: Path
    moved: list[IndexEntry]  # oldest first


def plan_pruning(folder: Path) -> PrunePlan:
    """Plan to shorten the index of the conversations that start in `folder`. This changes nothing."""
    path = read_settings(find_paths(folder), Reader()).memory_index
    if not path.exists():
        raise InstrouteError("There is no memory index to prune. Run this in the project's folder.", path)
    index = read_page(path)
    archive = path.with_name(_ARCHIVE)
    moved = _choose_entries(index, archive)
    if not moved:
        return PrunePlan(index, index, archive, moved)
    return PrunePlan(index, Page(path, _pruned_text(index, moved)), archive, moved)


def write_pruning(plan: PrunePlan) -> None:
    """Write the archive and then the index, so that a crash leaves an entry in both files, never in neither."""
    if not plan.moved:
        return
    index = plan.before.path
    _check_writable(index, plan.archive)
    archived = _archive_text(plan)
    if not plan.archive.exists():
        plan.archive.touch(stat.S_IMODE(index.stat().st_mode))
    replace_file(plan.archive, archived.encode())
    if read_text(index) != plan.before.source:
        raise InstrouteError("This changed meanwhile, and is left as it is. Run the command again.", index)
    replace_file(index, plan.after.source.encode())


def _choose_entries(index: Page, archive: Path) -> list[IndexEntry]:
    """Take stale entries, oldest first, until the index is short enough."""
    widths = {line.number - 1: line_width(line.text) for line in index.lines}
    lines = len(widths)
    characters = sum(widths.values())
    if _is_short_enough(lines, characters):
        return []
    link = _missing_archive_link(index)
    if link:
        lines += 1
        characters += line_width(link)

    chosen = []
    oldest_first = sorted(_movable_entries(index, archive), key=lambda entry: entry.days, reverse=True)
    for entry in oldest_first:
        if entry.days < STALE_DAYS or _is_short_enough(lines, characters):
            break
        chosen.append(entry)
        lines -= len(entry.span)
        characters -= sum(widths.get(position, 0) for position in entry.span)
    return chosen


def _is_short_enough(lines: int, characters: int) -> bool:
    return lines <= LONG_INDEX_LINES and characters <= MAX_CHARACTERS


def _missing_archive_link(index: Page) -> str:
    """Return the line that links to the archive, or nothing if the index has one."""
    if _ARCHIVE in index.text:
        return ""
    return f"- [Archive]({_ARCHIVE}): older entries{newline_of(index.source)}"


def _pruned_text(index: Page, moved: list[IndexEntry]) -> str:
    lines = _source_lines(index)
    for entry in moved:
        for position in entry.span:
            lines[position] = ""
    # In the first moved entry's place, the link is outside any fence and probably within the part that is loaded.
    first = min(entry.span.start for entry in moved)
    lines[first] = _missing_archive_link(index)
    if index.source.startswith(BOM):
        lines.insert(0, BOM)
    return "".join(lines)


def _archive_text(plan: PrunePlan) -> str:
    newline = newline_of(plan.before.source)
    parts = [read_text(plan.archive) or "# Archived memory"]
    in_file_order = sorted(plan.moved, key=lambda entry: entry.span.start)
    for heading, entries in groupby(in_file_order, key=lambda entry: entry.heading):
        parts += ["", f"## {heading or 'Entries'}", ""]
        for entry in entries:
            parts += entry.lines
    text = ""
    for part in parts:
        text += part
        if not part.endswith("\n"):
            text += newline
    return text


def _check_writable(index: Path, archive: Path) -> None:
    if real_path(archive) == real_path(index):
        raise InstrouteError("This is a link to the index. Remove it; nothing was changed.", archive)
    for path in (index, archive):
        if path.exists() and not os.access(path, os.W_OK):
            raise InstrouteError("This is read-only. Make it writable; nothing was changed.", path)


def _source_lines(index: Page) -> list[str]:
    """Split the file into lines that keep their ends."""
    return _LINE.findall(index.source.removeprefix(BOM))


def _movable_entries(index: Page, archive: Path) -> Iterator[IndexEntry]:
    """Yield every entry but feedback, preferences and the link to the archive."""
    files = Reader().markdown_below(index.path.parent, None)
    linked = MemoryFiles(files).linked_from(index)
    protected = {archive, *filter(_is_personal, files)}
    all_lines = _source_lines(index)
    now = time.time()
    for span, headings in _list_items(index, all_lines):
        lines = all_lines[span.start : span.stop]
        text = "".join(lines)
        topics = {path for position in span for path in linked.get(position + 1, ())} - {index.path}
        is_personal = any(map(_PERSONAL_WORDS.search, [text, *headings]))
        if is_personal or topics & protected:
            continue
        age = now - _last_touched(text, topics, index.path)
        heading = " > ".join(headings[1:] or headings)  # the first of several is the file's title
        yield IndexEntry(span, lines, heading, int(age // DAY))


def _list_items(index: Page, lines: list[str]) -> Iterator[tuple[range, list[str]]]:
    """Yield the lines of each top-level list item, and the headings above it, outermost first."""
    item_starts = {token.map[0] for token in index.blocks if token.map and token.type == "list_item_open"}
    headings: dict[str, str] = {}  # by tag, "h1" to "h6"
    for token, following in pairwise(index.blocks):
        if (token.type, token.level) == ("heading_open", 0):
            headings = {tag: title for tag, title in headings.items() if tag < token.tag}
            headings[token.tag] = following.content
        elif (token.type, token.level) == ("list_item_open", 1) and token.map:
            start, end = token.map
            yield range(start, _end_of_item(end, lines, item_starts)), list(headings.values())


def _end_of_item(end: int, lines: list[str], item_starts: set[int]) -> int:
    """Leave out the blank lines after a list's last item, which must stay in the index."""
    end = min(end, len(lines))
    while end not in item_starts and not lines[end - 1].strip():
        end -= 1
    return end


def _is_personal(topic: Path) -> bool:
    """Return whether a topic file has feedback or preferences. An unreadable file is assumed to have them."""
    try:
        source = read_page(topic).source
    except InstrouteError:
        return True
    if not topic.exists() or _PERSONAL_WORDS.search(topic.name):
        return True
    # A regular expression finds the type even if a mistake elsewhere makes the frontmatter invalid YAML.
    declared = _TYPE_KEY.findall(source[:_TYPE_KEY_WITHIN].lower())
    return not _PERSONAL_TYPES.isdisjoint(declared)


def _last_touched(text: str, topics: set[Path], index: Path) -> float:
    times = [topic.stat().st_mtime for topic in topics]
    for written in _ISO_DATE.findall(text):
        with suppress(ValueError):
            times.append(datetime.fromisoformat(written).timestamp())
    return max(times, default=index.stat().st_mtime)
