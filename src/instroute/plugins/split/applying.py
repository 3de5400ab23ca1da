"""Undoing the last split of a file."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError
from instroute.plugins.split.originals import (
    Changes,
    SplitRecord,
    apply_changes,
    dump_record,
    locate,
    past_splits,
    read_inside,
    record_path,
    refuse_during_join,
    without_old_fallback,
)
from instroute.plugins.split.split_texts import topic_path
from instroute.plugins.split.splitting import Split
from instroute.plugins.split.topic_plan import fingerprint
from instroute.project.git import run_git
from instroute.project.root import PROJECT_LIBRARY
from instroute.toolkit.setup import hook_scopes, hosts_in_use


class WrittenSplit(NamedTuple):
    without_hook: list[str]  # for them, a topic arrives only when the agent reads it


def write_split(split: Split) -> WrittenSplit:
    root = split.root
    path = root / split.file
    original = split.original
    without_hook = _who_lacks_the_hook(root)
    _check_can_split(split, original)
    if split.interrupted:
        undo_split(path)

    # The source changes last, so that it is whole wherever a crash falls, and the record lets a rerun tidy up.
    changes: Changes = {record_path(original): dump_record(_record_of(split))}
    changes[original] = split.source.text
    for name, text in split.rendering.files.items():
        changes[root / topic_path(name)] = text
    changes |= without_old_fallback(root)
    changes[path] = split.rendering.core
    try:
        apply_changes(changes, root)
    except OSError:
        if os.path.lexists(record_path(original)):  # or else an earlier split would be undone
            with suppress(OSError, InstrouteError):
                undo_split(path)
        raise
    return WrittenSplit(without_hook)


def _record_of(split: Split) -> SplitRecord:
    topics = {name: fingerprint(text) for name, text in split.rendering.files.items()}
    return SplitRecord(
        fingerprint(split.source.text), fingerprint(split.rendering.core), topics, split.rendering.places
    )


def _who_lacks_the_hook(root: Path) -> list[str]:
    """List the hosts and people without the hook. Raises InstrouteError if nobody has it."""
    scopes = hook_scopes(root)
    if not any(scopes.values()):
        raise InstrouteError("No hook is registered, so nothing would send the topics. Run `instroute init` first.")
    lacking = [host.title for host in hosts_in_use(root) if not scopes[host.name]]
    if any("shared" in found for found in scopes.values()):
        lacking.append("teammates without instroute")
    else:
        lacking.append("teammates, until they run `instroute init`")
    return lacking


def _check_can_split(split: Split, original: Path) -> None:
    if not split.topics:
        raise InstrouteError("There is no topic to move out, so nothing was changed.", split.file)
    if not (split.root / PROJECT_LIBRARY).is_dir():
        raise InstrouteError("This project has no library. Run `instroute init` first.")
    refuse_to_change_who_sees(split.root, split.file, [topic_path(topic.name) for topic in split.topics])
    if os.path.lexists(original) and read_inside(original, split.root) != split.source.text:
        raise InstrouteError("This is in the way. Move it; nothing was changed.", original)
    for topic in split.topics:
        if _is_taken(topic.name, split):
            raise InstrouteError(f'The instruction "{topic.name}" exists already. Rename the topic in the plan.')


def _is_taken(name: str, split: Split) -> bool:
    if name.lower() in split.names_in_use:
        return True
    if split.interrupted and name in split.interrupted.topics:
        return False
    return os.path.lexists(split.root / topic_path(name))


def undo_split(path: Path) -> list[str]:
    """Restore the file at `path`, and return the names of the topics that are gone."""
    root, file = locate(path)
    refuse_during_join(root, file)
    splits = past_splits(root, file)
    if not splits:
        raise InstrouteError("This file is not split, so there is nothing to undo.", file)
    original, record = splits[-1]

    changes: Changes = {}
    topics = {root / topic_path(name): written for name, written in record.topics.items()}
    is_whole = fingerprint(read_inside(root / file, root)) == record.original  # as after an interrupted write
    if is_whole:
        _check_unedited(topics | {original: record.original}, file, root)
    else:
        _check_unedited(topics | {root / file: record.core}, file, root)
        changes[root / file] = _read_original(original, record, root)
    changes |= without_old_fallback(root)
    for removed in (*topics, original, record_path(original)):
        changes[removed] = None

    apply_changes(changes, root)
    return list(record.topics)


def _read_original(original: Path, record: SplitRecord, root: Path) -> str:
    text = read_inside(original, root)
    if fingerprint(text) != record.original:
        raise InstrouteError("This original is missing or was edited. Restore it, or use `instroute join`.", original)
    return text


def _check_unedited(fingerprints: dict[Path, str], file: str, root: Path) -> None:
    edited = []
    for path, written in fingerprints.items():
        if os.path.lexists(path) and fingerprint(read_inside(path, root)) != written:
            edited.append(path.relative_to(root).as_posix())
    if edited:
        remedy = f"To keep them, run `instroute join {shlex.quote(file)}`"
        raise InstrouteError(f"Undoing would lose later edits to {', '.join(edited)}. {remedy}; nothing was changed.")


def refuse_to_change_who_sees(root: Path, file: str, topic_files: list[str]) -> None:
    """Refuse a split that would publish private text, or take shared text out of the repository."""
    if file.lower().endswith(".local.md"):
        problem = f"This file is personal, and {PROJECT_LIBRARY}/ is shared. To share it, rename it first."
        raise InstrouteError(problem, file)
    query = "".join(f"./{path}\0" for path in (file, *topic_files))
    ignored = run_git(root, "check-ignore", "-z", "--stdin", stdin=query).split("\0")[0].removeprefix("./")
    if ignored == file:
        problem = f"Git ignores this file, and {PROJECT_LIBRARY}/ is shared. To share it, stop ignoring it first."
        raise InstrouteError(problem, file)
    if ignored:
        problem = f"Git ignores {ignored}, so these rules would leave the repository. Stop ignoring it first."
        raise InstrouteError(problem, file)
