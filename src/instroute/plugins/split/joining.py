"""Joining a split file: its topics go back into it, and their files are removed."""

import os
from pathlib import Path
from typing import NamedTuple

import yaml

from instroute import Fault, InstrouteError
from instroute.plugins.split.block_parser import parse_source, plain_text, styled_like
from instroute.plugins.split.merging import Merger, Page, TopicLink, find_links
from instroute.plugins.split.originals import (
    Changes,
    PastSplit,
    Place,
    SplitRecord,
    apply_changes,
    dump_journal,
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
    recorded = {topic_path(name) for split in splits for name in split.record.topics}
    pages: list[Page] = []
    for split in reversed(splits):
        taken = recorded | {page.path for page in pages}
        text, joined = _join_one(root, file, text, split, taken)
        pages = joined + pages

    keymaps = without_entries(root, {topic_name(page.path) for page in pages})
    edited = [original for original, record in splits if _is_edited(original, record, root)]
    removed = [root / page.path for page in pages]
    for original, _ in reversed(splits):
        removed += [path for path in (original, record_path(original)) if path not in edited]

    # The file is written last and removals follow, so that each rule is in one place or two wherever a crash falls.
    changes: Changes = {journal: dump_journal(text, removed, root), **keymaps.changes, **without_old_fallback(root)}
    apply_changes(changes | {root / file: text} | dict.fromkeys(removed), root)
    apply_changes({journal: None}, root)
    notes = [f"{path.relative_to(root).as_posix()} is kept, since it was edited." for path in edited]
    return Joined(_dropped(pages, keymaps.dropped), notes + _notes_on_deleted(splits, pages))


def _join_one(root: Path, file: str, core: str, split: PastSplit, taken: set[str]) -> tuple[str, list[Page]]:
    """Return `core` with the topics of one split in it, and those topics. No renamed topic has a path in `taken`."""
    record = split.record
    original = read_inside(split.original, root)
    if record.places and fingerprint(original) != record.original:
        original = ""  # the recorded lines are not where they were
    old = parse_source(original)
    links = find_links(parse_source(core), file)
    taken = taken | {link.path for link in find_links(old, file)}
    new_paths = [link.path for link in links if link.path not in taken and _may_be_renamed(link, record)]
    texts = {name: _text_of_topic(name, record, old.lines) for name in record.topics}
    pages = read_pages(root, texts, [link.path for link in links], new_paths)

    written = {page.name: fingerprint(read_inside(root / page.path, root)) for page in pages}
    is_unedited = written == record.topics and fingerprint(core) in (record.core, record.original)
    if is_unedited and fingerprint(original) == record.original:
        return original, pages
    merged = Merger(file, original, record.places, pages).merge(core)
    return styled_like(core, merged), pages


def _may_be_renamed(link: TopicLink, record: SplitRecord) -> bool:
    """Return whether `link` is one that the split wrote, and not the user's own to another instruction."""
    return link.looks_generated or any(f"[{link.label}](" in place.link for place in record.places)


def _text_of_topic(name: str, record: SplitRecord, lines: list[str]) -> str:
    return "".join("".join(lines[place.start : place.end]) for place in record.places if place.topic == name)


def _split_from_links(root: Path, file: str, core: str) -> list[PastSplit]:
    """Make up the record of a file that has lost it, from the links that it still has."""
    links = [link for link in find_links(parse_source(core), file) if link.looks_generated]
    if not links:
        raise InstrouteError("This file is not split, so there is nothing to join.", file)
    places = tuple(Place(topic_name(link.path), link.line, link.line + 1, link.text) for link in links if link.label)
    topics = {topic_name(link.path): "" for link in links}
    return [PastSplit(original_path(root, file), SplitRecord("", "", topics, places))]


def _is_edited(original: Path, record: SplitRecord, root: Path) -> bool:
    return os.path.lexists(original) and fingerprint(read_inside(original, root)) != record.original


def _dropped(pages: list[Page], entries: list[tuple[str, dict[str, object]]]) -> dict[str, dict[str, object]]:
    dropped = {topic_name(page.path): dict(page.triggers) for page in pages}
    for name, triggers in entries:
        for key, value in triggers.items():
            dropped[name][f"{key} (keymap)" if key in dropped[name] else key] = value
    return dropped


def _notes_on_deleted(splits: list[PastSplit], pages: list[Page]) -> list[str]:
    found = {page.name for page in pages}
    deleted = [name for split in splits for name in split.record.topics if name not in found]
    return [f"{name} was deleted with its link, so it stays out." for name in deleted]


def read_pages(root: Path, texts: dict[str, str], linked: list[str], new_paths: list[str]) -> list[Page]:
    """Read the topics whose names, and text in the original, are `texts`.

    The core has links to the paths `linked`. Of those, `new_paths` may be topics that were renamed.
    """
    pages = {}
    missing = []
    for name in texts:
        path = topic_path(name)
        if os.path.lexists(root / path):
            pages[name] = _read_page(root, name, path)
        elif path in linked:
            problem = "This topic is missing. Point its link at its new name, or delete the link; nothing was changed."
            raise InstrouteError(problem, path)
        else:
            missing.append(name)

    candidates = [_read_page(root, name, path) for name in missing for path in new_paths if (root / path).exists()]
    candidates.sort(key=lambda page: _shared_lines(page.body, texts[page.name]), reverse=True)
    for page in candidates:
        if page.name not in pages and all(page.path != taken.path for taken in pages.values()):
            pages[page.name] = page
    return [pages[name] for name in texts if name in pages]


def _shared_lines(first: str, second: str) -> int:
    return len(set(first.splitlines()) & set(second.splitlines()) - {""})


def _read_page(root: Path, name: str, path: str) -> Page:
    text = plain_text(read_inside(root / path, root))
    faults: list[Fault] = []
    node, body = read_frontmatter(text, path, faults)
    frontmatter = find_frontmatter(text)
    if not frontmatter or body == text:
        return Page(name, path, text, {})
    above = "".join(text.splitlines(keepends=True)[: frontmatter.opening_line - 1]).lstrip()  # comments
    try:
        triggers = plain(node) if node else {"frontmatter": frontmatter.source}
    except ValueError:
        triggers = {"frontmatter": frontmatter.source}
    triggers.pop("catalogue", None)
    return Page(name, path, above + body, triggers)


class KeymapEdit(NamedTuple):
    changes: Changes
    dropped: list[tuple[str, dict[str, object]]]  # an instruction's name, and the triggers of its entry


def without_entries(root: Path, names: set[str]) -> KeymapEdit:
    edit = KeymapEdit({}, [])
    library = root / PROJECT_LIBRARY
    by_key = {name.casefold(): name for name in names}
    for path in sorted([*library.glob("keymap*.y*ml"), *library.glob("keymap*/**/*.y*ml")]):
        text = read_inside(path, root)
        lines = text.splitlines(keepends=True)
        end = len(lines)
        for key, line, value in reversed(_entries(text, path)):
            name = by_key.get(key.casefold().removeprefix("./").removeprefix("instructions/").removesuffix(".md"))
            if name:
                lines[line - 1 : end] = _comments_at_the_end(lines[line:end])
                edit.changes[path] = "".join(lines)
                edit.dropped.append((name, value if isinstance(value, dict) else {"keywords": value}))
            end = line - 1
    return edit


def _entries(text: str, path: Path) -> list[tuple[str, int, object]]:
    """Return each entry's key, line and value. A keymap that cannot be edited by the line is left to `check`."""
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
