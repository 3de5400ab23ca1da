"""Joining a split file: its topics go back into it, and their files and keymap entries are removed."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError
from instroute.plugins.split.block_parser import Source, parse_source, styled_like
from instroute.plugins.split.merging import Merger, Page, TopicLink, find_links
from instroute.plugins.split.originals import (
    Changes,
    PastSplit,
    Place,
    SplitRecord,
    apply_changes,
    dump_journal,
    fingerprint_of,
    is_edited,
    journal_path,
    left_to_remove,
    locate,
    original_path,
    past_splits,
    read_inside,
    record_path,
    without_old_fallback,
)
from instroute.plugins.split.references import check_not_linked, take_keymap_entries
from instroute.plugins.split.split_texts import INSTRUCTIONS, topic_name, topic_path
from instroute.plugins.split.topic_plan import fingerprint
from instroute.project.boundary import real_path
from instroute.text.files import with_plain_lines
from instroute.text.frontmatter import find_frontmatter
from instroute.toolkit.library import plain, read_frontmatter

_LINE_OF_TEXT = re.compile(r"(?!#|```|~~~)\W*+\w")  # any two files may share a heading, a fence or a rule


class Joined(NamedTuple):
    dropped: dict[str, dict[str, object]]  # each topic's triggers, by its name now
    notes: list[str]


def join_file(path: Path, *, force: bool = False) -> Joined:
    """Join the file at `path`. With `force`, it also takes instructions that no record shows to be its topics."""
    root, file = locate(path)
    journal = journal_path(root, file)
    left = left_to_remove(root, file)
    if left is not None:
        _finish_join(root, file, left, force)
        return Joined({}, ["That finished a join that was interrupted."])

    text = read_inside(root / file, root)
    splits = past_splits(root, file) or _split_from_links(root, file, text, force)
    text, pages = _join_all(root, file, text, splits)
    triggers = {topic_name(page.path): page.triggers for page in pages}
    keymaps = take_keymap_entries(root, triggers)
    removed = [root / page.path for page in pages]
    notes: list[str] = []
    for original, record in reversed(splits):
        if is_edited(original, record.original, root):
            notes.insert(0, f"{original.relative_to(root).as_posix()} is kept, since it was edited.")
        else:
            removed.append(original)
        removed.append(record_path(original))

    # The file is written last and the removals follow, so after a crash each rule is in at least one place.
    changes: Changes = {journal: dump_journal(text, removed, root), **keymaps, **without_old_fallback(root)}
    changes |= {root / file: text} | dict.fromkeys(removed)
    check_not_linked(changes, root)
    apply_changes(changes, root)
    apply_changes({journal: None}, root)
    return Joined(triggers, notes + _notes_on_deleted(splits, pages))


def _finish_join(root: Path, file: str, left: list[Path], force: bool) -> None:
    """Remove the topics and records among `left`. A journal may have come with the repository, and name any file."""
    splits = past_splits(root, file)
    originals = [split.original for split in splits]
    records = {*originals, *map(record_path, originals)}
    topics = [path for path in left if path.is_relative_to(root / INSTRUCTIONS) and real_path(path) == path]
    if not force:
        recorded = {root / path for path in _recorded_topics(splits)}
        _refuse_unrecorded([path.name for path in topics if path not in recorded], file)
    changes: Changes = dict.fromkeys([*topics, *filter(records.__contains__, left), journal_path(root, file)])
    check_not_linked(changes, root)
    apply_changes(changes, root)


def _recorded_topics(splits: list[PastSplit]) -> set[str]:
    return {topic_path(name) for split in splits for name in split.record.topics}


def _refuse_unrecorded(names: list[str], file: str) -> None:
    if names:
        problem = f"No record shows that a split of this file wrote {', '.join(names)}."
        remedy = (
            f"To join and delete them, with their triggers and duties: `instroute join {shlex.quote(file)} --force`"
        )
        raise InstrouteError(f"{problem} Nothing was changed. {remedy}.", file)


def _join_all(root: Path, file: str, text: str, splits: list[PastSplit]) -> tuple[str, list[Page]]:
    """Return `text` with the topics of all `splits` in it, and those topics. The latest split is joined first."""
    taken = {file, *_recorded_topics(splits)}
    pages: list[Page] = []
    for original_file, record in reversed(splits):
        original = read_inside(original_file, root)
        if record.places and fingerprint(original) != record.original:
            original = ""  # it was edited, so the recorded line numbers are wrong
        core = parse_source(text)
        found = _read_pages(root, file, core, parse_source(original), record, taken)
        if _is_unedited(root, text, original, record, found):
            text = original
        else:
            text = styled_like(text, Merger(file, core, original, record.places, found).merge())
        taken.update(page.path for page in found)
        pages = found + pages
    return text, pages


def _is_unedited(root: Path, core: str, original: str, record: SplitRecord, pages: list[Page]) -> bool:
    topics = {page.name: fingerprint_of(root / page.path, root) for page in pages}
    is_same_core = fingerprint(core) in (record.core, record.original)
    return is_same_core and topics == record.topics and fingerprint(original) == record.original


def _split_from_links(root: Path, file: str, core: str, force: bool) -> list[PastSplit]:
    """Rebuild the record of a split from the core's links, for a file whose record is lost."""
    links = [link for link in find_links(parse_source(core), file) if link.looks_generated and link.path != file]
    if not links:
        raise InstrouteError("This file is not split, so there is nothing to join.", file)
    places = tuple(Place(topic_name(link.path), link.line, link.line + 1, link.text) for link in links if link.label)
    topics = {topic_name(link.path): "" for link in links}
    if not force:
        _refuse_unrecorded([f"{name}.md" for name in topics], file)
    return [PastSplit(original_path(root, file), SplitRecord("", "", topics, places))]


def _notes_on_deleted(splits: list[PastSplit], pages: list[Page]) -> list[str]:
    found = {page.name for page in pages}
    deleted = [name for split in splits for name in split.record.topics if name not in found]
    return [f"{name} was deleted with its link, so it stays out." for name in deleted]


def _read_pages(
    root: Path, file: str, core: Source, original: Source, record: SplitRecord, taken: set[str]
) -> list[Page]:
    """Read the topics of one split as they are now. A renamed topic is found by its link, at a path not in `taken`."""
    links = find_links(core, file)
    pages = {}
    for name in record.topics:
        path = topic_path(name)
        if os.path.lexists(root / path):
            pages[name] = _read_page(root, name, path)
        elif any(link.path == path for link in links):
            problem = "This topic is missing. Point its link at its new name, or delete the link; nothing was changed."
            raise InstrouteError(problem, path)

    new_paths = _new_paths(links, record, taken.union(link.path for link in find_links(original, file)))
    missing = [name for name in record.topics if name not in pages]
    pages |= _find_renamed(root, missing, new_paths, record, original)
    return [pages[name] for name in record.topics if name in pages]


def _new_paths(links: list[TopicLink], record: SplitRecord, known: set[str]) -> list[str]:
    """Return the paths, not `known` before, of the links that the split wrote. The user's own links are left out."""
    written = "".join(place.link for place in record.places)
    return [
        link.path
        for link in links
        if link.path not in known and (link.looks_generated or f"[{link.label}](" in written)
    ]


def _find_renamed(
    root: Path, names: list[str], paths: list[str], record: SplitRecord, original: Source
) -> dict[str, Page]:
    """Give each of the missing topics `names` the file among `paths` that has most of its original lines.

    A file that has none of them is the user's own.
    """
    candidates = [_read_page(root, name, path) for name in names for path in paths if (root / path).exists()]
    candidates = [page for page in candidates if _count_original_lines(page, record, original)]
    candidates.sort(key=lambda page: _count_original_lines(page, record, original), reverse=True)
    pages: dict[str, Page] = {}
    for page in candidates:
        if page.name not in pages and all(page.path != other.path for other in pages.values()):
            pages[page.name] = page
    return pages


def _count_original_lines(page: Page, record: SplitRecord, original: Source) -> int:
    """Count the lines of text that `page` shares with the topic's places, or with the original if none is recorded."""
    places = [place for place in record.places if place.topic == page.name]
    moved = [line for place in places for line in original.lines[place.start : place.end]] or original.lines
    shared = {line.rstrip("\n") for line in moved}.intersection(page.body.splitlines())
    return sum(bool(_LINE_OF_TEXT.match(line)) for line in shared)


def _read_page(root: Path, name: str, path: str) -> Page:
    text = with_plain_lines(read_inside(root / path, root))
    node, body = read_frontmatter(text, path, [])
    frontmatter = find_frontmatter(text)
    if not frontmatter or body == text:
        return Page(name, path, text, {})
    above = "".join(text.splitlines(keepends=True)[: frontmatter.opening_line - 1]).lstrip()  # comments
    triggers: dict[str, object] = {"frontmatter": frontmatter.source}  # as it is, unless it can be read
    if node:
        with suppress(ValueError):
            triggers = plain(node)
    triggers.pop("catalogue", None)
    return Page(name, path, above + body, triggers)
