"""Joining a split file: its topics go back into it, and their files and keymap entries are removed."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError
from instroute.plugins.split.block_parser import parse_source
from instroute.plugins.split.merging import Merger, Page, TopicLink, find_links
from instroute.plugins.split.originals import (
    PastSplit,
    Place,
    SplitRecord,
    apply_changes,
    fingerprint_of,
    is_edited,
    locate,
    original_path,
    past_splits,
    read_inside,
    record_path,
    without_old_fallback,
)
from instroute.plugins.split.references import check_not_linked, take_keymap_entries
from instroute.plugins.split.split_texts import topic_name, topic_path
from instroute.plugins.split.topic_plan import fingerprint
from instroute.text.files import with_plain_lines
from instroute.text.frontmatter import find_frontmatter
from instroute.toolkit.library import plain, read_frontmatter


class Joined(NamedTuple):
    dropped: dict[str, dict[str, object]]  # each topic's triggers, by its name
    notes: list[str]


def join_file(path: Path, *, force: bool = False) -> Joined:
    """Join the file at `path`. With `force`, it also takes instructions that no record shows to be its topics."""
    root, file = locate(path)
    text = read_inside(root / file, root)
    splits = past_splits(root, file) or [_split_from_links(root, file, text, force)]
    text, pages = _join_all(root, file, text, splits)
    triggers = {page.name: page.triggers for page in pages}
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
    changes = keymaps | without_old_fallback(root) | {root / file: text} | dict.fromkeys(removed)
    check_not_linked(changes, root)
    apply_changes(changes, root)
    return Joined(triggers, notes + _notes_on_missing(splits, pages, file))


def _join_all(root: Path, file: str, text: str, splits: list[PastSplit]) -> tuple[str, list[Page]]:
    """Return `text` with the topics of all `splits` in it, and those topics. The latest split is joined first."""
    pages: list[Page] = []
    for original_file, record in reversed(splits):
        original = read_inside(original_file, root)
        if record.places and fingerprint(original) != record.original:
            original = ""  # it was edited, so the recorded line numbers are wrong
        core = parse_source(text)
        found = _read_pages(root, record, find_links(core, file))
        if _is_unedited(root, text, original, record, found):
            text = original
        else:
            text = Merger(file, core, original, record.places, found).merge()
        pages = found + pages
    return text, pages


def _is_unedited(root: Path, core: str, original: str, record: SplitRecord, pages: list[Page]) -> bool:
    topics = {page.name: fingerprint_of(root / page.path, root) for page in pages}
    return (fingerprint(original), fingerprint(core), topics) == (record.original, record.core, record.topics)


def _split_from_links(root: Path, file: str, core: str, force: bool) -> PastSplit:
    """Rebuild the record of a split from the core's links, for a file whose record is lost."""
    links = [link for link in find_links(parse_source(core), file) if link.looks_generated and link.path != file]
    if not links:
        raise InstrouteError("This file is not split, so there is nothing to join.", file)
    places = tuple(Place(topic_name(link.path), link.line, link.line + 1, link.text) for link in links if link.label)
    topics = {topic_name(link.path): "" for link in links}
    if not force:
        problem = f"No record shows that a split of this file wrote {', '.join(f'{name}.md' for name in topics)}."
        remedy = f"To join and delete them, with their triggers and duties: `{_forced_join(file)}`"
        raise InstrouteError(f"{problem} Nothing was changed. {remedy}.", file)
    return PastSplit(original_path(root, file), SplitRecord("", "", topics, places))


def _forced_join(file: str) -> str:
    return f"instroute join {shlex.quote(file)} --force"


def _notes_on_missing(splits: list[PastSplit], pages: list[Page], file: str) -> list[str]:
    found = {page.name for page in pages}
    missing = [name for split in splits for name in split.record.topics if name not in found]
    remedy = f"If it is linked under a new name, run `{_forced_join(file)}`."
    return [f"The file of {name} is gone, so nothing was taken from it. {remedy}" for name in missing]


def _read_pages(root: Path, record: SplitRecord, links: list[TopicLink]) -> list[Page]:
    """Read the topics of one split as they are now."""
    pages = []
    for name in record.topics:
        path = topic_path(name)
        if os.path.lexists(root / path):
            pages.append(_read_page(root, name, path))
        elif any(link.path == path for link in links):
            problem = "This topic is missing. Point its link at its new name, or delete the link; nothing was changed."
            raise InstrouteError(problem, path)
    return pages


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
