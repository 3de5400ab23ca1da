"""Finding the globs in `paths` that name a place which the project does not have, as after a folder was renamed."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from instroute.cli.compiled_library import CompiledLibrary
from instroute.errors import Fault, InstrouteError
from instroute.project.boundary import real_path, stays_inside
from instroute.project.git import run_git
from instroute.project.walk import walk_files
from instroute.text.globs import alternatives, glob_rules
from instroute.text.paths import matches

_MAX_ENTRIES = 50_000
_NOT_SEARCHED = (".git", "node_modules", ".venv")
_WILDCARD = re.compile(r"[*?]+|\[[^\]]*\]")


def stale_paths(library: CompiledLibrary) -> Iterator[Fault]:
    for root, globs in _unmatched_globs(library).items():
        ignored = _ignored([choice for glob, _, _ in globs for choice in alternatives(glob)], root)
        for glob, file, line in globs:
            if ignored.isdisjoint(alternatives(glob)):
                yield Fault(file, line, f'the glob "{glob}" matches no file in the project. Correct it, or remove it.')


def _unmatched_globs(library: CompiledLibrary) -> dict[str, list[tuple[str, str, int]]]:
    """Return them by the project's root. The user's own globs serve many projects, and other tools' are not ours."""
    files_below = cache(project_files)
    unmatched = defaultdict(list)
    for instruction in library.instructions.values():
        place = library.places[instruction.library]
        if place.kind == "user" or place.root == place.folder:
            continue
        if instruction.value("deny"):  # it may be there to keep such a file from being made
            continue
        for glob, file, line in instruction.fields.get("paths", ()):
            if Path(place.root, file).is_relative_to(place.folder) and _matches_nothing(glob, place.root, files_below):
                unmatched[place.root].append((glob, file, line))
    return unmatched


def _matches_nothing(glob: str, root: str, files_below: Callable[[str, str], list[str] | None]) -> bool:
    try:
        choices, rules = alternatives(glob), glob_rules(glob)
    except ValueError:  # the compiler reports it
        return False
    if not all(map(_names_a_place, choices)):
        return False
    for choice in choices:
        files = files_below(root, _fixed_folder(choice))
        if files is None or any(matches(rules, file) for file in files):
            return False
    return True


def _names_a_place(glob: str) -> bool:
    """Return False for an exception, and for a kind of file, such as "**/*.sql", which may be written one day."""
    *folders, _ = glob.split("/")
    return not glob.startswith(("!", "~", "..")) and not all(map(_WILDCARD.fullmatch, folders))


def _fixed_folder(glob: str) -> str:
    """Return the folder, from the root, below which every match lies."""
    *folders, _ = glob.rstrip("/").split("/")
    return "/".join(takewhile(lambda part: not _WILDCARD.search(part), folders)).lstrip("/")


def project_files(root: str, folder: str) -> list[str] | None:
    """List the files by their paths from `root`, or return None if there are too many to tell."""
    real_root = real_path(root)
    entries = walk_files(
        os.path.join(root, folder),
        ("",),
        skip_hidden=False,
        may_enter=lambda path: os.path.basename(path) not in _NOT_SEARCHED and stays_inside(Path(path), real_root),
        max_entries=_MAX_ENTRIES,
    )
    try:
        return [entry.path.removeprefix(os.path.join(root, "")).replace(os.sep, "/") for entry in entries]
    except InstrouteError:
        return None


def _ignored(globs: list[str], root: str) -> set[str]:
    """Return the globs of which git would ignore a match. That is a build's output, which a fresh clone lacks."""
    real_root = real_path(root)
    examples = {glob: "./" + _WILDCARD.sub("x", glob).lstrip("/") for glob in globs}
    # git refuses the whole list if one path leads through a symlink or out of the project.
    asked = [path for path in examples.values() if real_path(real_root / path) == real_root / path]
    answer = run_git(real_root, "check-ignore", "--no-index", "--stdin", "-z", stdin="\0".join([*asked, ""]))
    ignored = set(answer.split("\0"))
    return {glob for glob, path in examples.items() if path in ignored}
