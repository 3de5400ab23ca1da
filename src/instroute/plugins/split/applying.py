"""Writing a planned split to the project's files, and undoing the last one."""

import json
import os
import shlex
from pathlib import Path

from instroute import InstrouteError
from instroute.plugins.split.originals import (
    Changes,
    SplitRecord,
    apply_changes,
    fingerprint_of,
    is_edited,
    locate,
    past_splits,
    read_inside,
    record_path,
    without_old_fallback,
)
from instroute.plugins.split.references import check_not_linked, take_keymap_entries
from instroute.plugins.split.split_texts import topic_path
from instroute.plugins.split.splitting import Split
from instroute.plugins.split.topic_plan import fingerprint
from instroute.project.git import run_git
from instroute.project.root import PROJECT_LIBRARY
from instroute.toolkit.setup import hook_scopes, hosts_in_use


def write_split(split: Split) -> list[str]:
    """Write the split. Return who has no hook, and so gets a topic only if the agent follows its link."""
    root = split.root
    without_hook = _who_lacks_the_hook(root)
    _check_can_split(split)
    if split.interrupted:
        undo_split(root / split.file)

    # The record is written first and the core last. After a crash the file is whole, and a rerun can tidy up.
    changes: Changes = {record_path(split.original): _dump_record(split), split.original: split.source.text}
    apply_changes(changes | without_old_fallback(root) | split.files, root)
    return without_hook


def _dump_record(split: Split) -> str:
    rendering = split.rendering
    topics = {name: fingerprint(text) for name, text in rendering.files.items()}
    record = SplitRecord(fingerprint(split.source.text), fingerprint(rendering.core), topics, rendering.places)
    return json.dumps(record._asdict(), indent=2) + "\n"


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


def _check_can_split(split: Split) -> None:
    if not (split.root / PROJECT_LIBRARY).is_dir():
        raise InstrouteError("This project has no library. Run `instroute init` first.")
    _check_same_audience(split)
    if os.path.lexists(split.original) and read_inside(split.original, split.root) != split.source.text:
        raise InstrouteError("This is in the way. Move it; nothing was changed.", split.original)
    for topic in split.topics:
        if topic.name.lower() in split.names_in_use:
            raise InstrouteError(f'The instruction "{topic.name}" exists already. Rename the topic in the plan.')


def _check_same_audience(split: Split) -> None:
    """Refuse a split that would publish private text, or take shared text out of the repository."""
    file = split.file
    if file.lower().endswith(".local.md"):
        problem = f"This file is personal, and {PROJECT_LIBRARY}/ is shared. To share it, rename it first."
        raise InstrouteError(problem, file)
    query = "".join(f"./{path}\0" for path in (file, *map(topic_path, split.rendering.files)))
    ignored = run_git(split.root, "check-ignore", "-z", "--stdin", stdin=query).split("\0")[0].removeprefix("./")
    if ignored == file:
        problem = f"Git ignores this file, and {PROJECT_LIBRARY}/ is shared. To share it, stop ignoring it first."
        raise InstrouteError(problem, file)
    if ignored:
        problem = f"Git ignores {ignored}, so these rules would leave the repository. Stop ignoring it first."
        raise InstrouteError(problem, file)


def undo_split(path: Path) -> list[str]:
    """Restore the file at `path`, and return the names of the topics that are gone."""
    root, file = locate(path)
    splits = past_splits(root, file)
    if not splits:
        raise InstrouteError("This file is not split, so there is nothing to undo.", file)
    original, record = splits[-1]

    changes = without_old_fallback(root)
    written = {root / topic_path(name): known for name, known in record.topics.items()} | {original: record.original}
    _check_unedited(written, file, root)
    if fingerprint_of(root / file, root) != record.original:  # after an interrupted write, it is whole already
        keymaps = take_keymap_entries(root, {name: {} for name in record.topics})  # a split writes no entry there
        _check_unedited({root / file: record.core} | dict.fromkeys(keymaps, ""), file, root)
        if not original.exists():
            raise InstrouteError("This original is missing. Restore it, or use `instroute join`.", original)
        changes[root / file] = read_inside(original, root)
    changes |= dict.fromkeys([*written, record_path(original)])
    check_not_linked(changes, root)
    apply_changes(changes, root)
    return list(record.topics)


def _check_unedited(fingerprints: dict[Path, str], file: str, root: Path) -> None:
    edited = []
    for path, written in fingerprints.items():
        if is_edited(path, written, root):
            edited.append(path.relative_to(root).as_posix())
    if edited:
        remedy = f"To keep them, run `instroute join {shlex.quote(file)}`"
        raise InstrouteError(f"Undoing would lose later edits to {', '.join(edited)}. {remedy}; nothing was changed.")
