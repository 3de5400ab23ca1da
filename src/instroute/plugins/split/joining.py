"""Joining a split file: its topics go back into it, and their files and keymap entries are removed."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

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
from instroute.plugins.split.split_texts import topic_name, topic_path
from instroute.plugins.split.topic_plan import fingerprint
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.files import with_plain_lines
from instroute.text.frontmatter import find_frontmatter
from instroute.toolkit.library import items, parse_yaml, plain, read_frontmatter


class Joined(NamedTuple):
    dropped: dict[str, dict[str, object]]  # each topic's triggers, by its name now
    notes: list[str]


def join_file(path: Path) -> Joined:
    root, file = locate(path)
    journal = journal_path(root, file)
    left = left_to_remove(root, file)
    if left is not None:
        apply_changes(dict.fromkeys([*left, journal]), root)
        return Joined({}, ["That finished a join that was interrupted."])

    text = read_inside(root / file, root)
    splits = past_splits(root, file) or _split_from_links(root, file, text)
    text, pages = _join_all(root, file, text, splits)
    triggers = {topic_name(page.path): page.triggers for page in pages}
    keymaps = _take_keymap_entries(root, triggers)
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
    apply_changes(changes | {root / file: text} | dict.fromkeys(removed), root)
    apply_changes({journal: None}, root)
    return Joined(triggers, notes + _notes_on_deleted(splits, pages))


def _join_all(root: Path, file: str, text: str, splits: list[PastSplit]) -> tuple[str, list[Page]]:
    """Return `text` with the topics of all `splits` in it, and those topics. The latest split is joined first."""
    taken = {topic_path(name) for split in splits for name in split.record.topics}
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


def _split_from_links(root: Path, file: str, core: str) -> list[PastSplit]:
    """Rebuild the record of a split from the core's links, for a file whose record is lost."""
    links = [link for link in find_links(parse_source(core), file) if link.looks_generated]
    if not links:
        raise InstrouteError("This file is not split, so there is nothing to join.", file)
    places = tuple(Place(topic_name(link.path), link.line, link.line + 1, link.text) for link in links if link.label)
    topics = {topic_name(link.path): "" for link in links}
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
    """Give each of the missing topics `names` the file among `paths` that has most of its original lines."""
    candidates = [_read_page(root, name, path) for name in names for path in paths if (root / path).exists()]
    candidates.sort(key=lambda page: _count_original_lines(page, record, original), reverse=True)
    pages: dict[str, Page] = {}
    for page in candidates:
        if page.name not in pages and all(page.path != other.path for other in pages.values()):
            pages[page.name] = page
    return pages


def _count_original_lines(page: Page, record: SplitRecord, original: Source) -> int:
    places = [place for place in record.places if place.topic == page.name]
    lines = {line.rstrip("\n") for place in places for line in original.lines[place.start : place.end]}
    return len(lines.intersection(page.body.splitlines()) - {""})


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


def _take_keymap_entries(root: Path, triggers: dict[str, dict[str, object]]) -> Changes:
    """Return the keymaps without the entries of the topics in `triggers`, and add those entries' keys to `triggers`."""
    changes: Changes = {}
    library = root / PROJECT_LIBRARY
    by_name = {name.casefold(): keys for name, keys in triggers.items()}
    for path in sorted([*library.glob("keymap*.y*ml"), *library.glob("keymap*/**/*.y*ml")]):
        text = read_inside(path, root)
        lines = text.splitlines(keepends=True)
        end = len(lines)
        for key, line, value in reversed(_entries(text, path)):
            name = key.casefold().removeprefix("./").removeprefix("instructions/").removesuffix(".md")
            if name in by_name:
                lines[line - 1 : end] = _comments_at_the_end(lines[line:end])
                changes[path] = "".join(lines)
                _add_triggers(by_name[name], value)
            end = line - 1
    return changes


def _add_triggers(triggers: dict[str, object], entry: object) -> None:
    if not isinstance(entry, dict):
        entry = {"keywords": entry}
    for key, value in entry.items():
        triggers[f"{key} (keymap)" if key in triggers else key] = value


def _entries(text: str, path: Path) -> list[tuple[str, int, object]]:
    """Return each entry's key, line and value. Return none if the keymap is faulty or in flow style."""
    try:
        node = parse_yaml(text.removeprefix("\ufeff"), str(path))
        if not isinstance(node, yaml.MappingNode) or node.flow_style:
            return []
        return [(key, line, plain(value)) for key, line, value in items(node)]
    except (InstrouteError, ValueError):
        return []


def _comments_at_the_end(lines: list[str]) -> list[str]:
    """Return the comments and blank lines that lead up to the next entry."""
    start = len(lines)
    while start and (lines[start - 1].startswith("#") or not lines[start - 1].strip()):
        start -= 1
    return lines[start:]
