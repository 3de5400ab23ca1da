"""The finding `stale-path`: a line names a path, and a commit removed that path after the line was written."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from instroute.hosts.claude.native.page import Page
from instroute.plugins.audit.findings import Finding
from instroute.plugins.audit.instruction_files import git_files
from instroute.project.git import run_git

_MAX_COMMITS = 2_000
# A whole word with a slash or a suffix. A URL, a glob, a placeholder and a path from outside the project are none.
_PATH = re.compile(r"(?<![^\s`(\[\"'])(?:\./)?(\.?\w[\w-]*+(?:/|\.(?=\w))(?:[\w/-]|\.(?=\w))*+)(?![*{<$\[(])")
# After such a word, a path may be forbidden, still to be made, an example, or history.
_NEED_NOT_EXIST = re.compile(r"\b(?:never|not|no|create|write|like|e\.g|example|was|were|been)[ .,:]", re.IGNORECASE)
_BLAMED_LINE = re.compile(r"^([0-9a-f]{40,}) .*?^\t([^\n]*)", re.MULTILINE | re.DOTALL)


def find_stale_paths(pages: list[Page], root: Path) -> Iterator[Finding]:
    present = {name for file in git_files(root) for name in _names_for(file)}
    removals = _removals(root)
    git = cache(partial(run_git, root))  # many lines may ask the same of it
    for page in pages:
        for number, text in page.lines:
            for path in _paths_in(text):
                if path in present or path not in removals:
                    continue
                commit, file = removals[path]
                place = file[: file.rindex(path) + len(path)]
                if _is_gone(place, file, root) and _existed_when_written(place, page.path, text, git):
                    yield Finding("stale-path", page.path, number, _describe(path, place, commit, present, git))


def _paths_in(text: str) -> list[str]:
    statement = _NEED_NOT_EXIST.split(text)[0]
    return list(dict.fromkeys(path[1] for path in _PATH.finditer(text) if path.start() < len(statement)))


def _names_for(file: str) -> Iterator[str]:
    """Yield each way to name `file` or a folder above it, since a line may start from any folder."""
    parts = file.split("/")
    for start in range(len(parts)):
        yield "/".join(parts[start:])
        for end in range(start + 1, len(parts)):
            folder = "/".join(parts[start:end])
            yield from (folder, f"{folder}/")


def _removals(root: Path) -> dict[str, tuple[str, str]]:
    """Return, for each name of a removed file, the latest commit that removed one, and that file."""
    commits = run_git(root, "rev-list", f"--max-count={_MAX_COMMITS}", "--no-merges", "HEAD")
    options = ["--stdin", "-r", "-z", "--relative", "--no-renames", "--diff-filter=D", "--name-status"]
    words = iter(run_git(root, "diff-tree", *options, stdin=f"{commits}\n").split("\0"))
    removals: dict[str, tuple[str, str]] = {}
    commit = ""
    for word in words:
        if word != "D":
            commit = word
            continue
        file = next(words)
        for name in _names_for(file):
            removals.setdefault(name, (commit, file))
    return removals


def _is_gone(place: str, file: str, root: Path) -> bool:
    """A symlink or a submodule may have taken its place. What git ignores may be made again, as by a build."""
    if os.path.lexists(root / place):
        return False
    return not run_git(root, "check-ignore", "--no-index", "--stdin", "-z", stdin=f"./{file}\0")


def _existed_when_written(place: str, file: Path, text: str, git: Callable[..., str]) -> bool:
    """Return False too for a line that is not committed. Blaming the working tree could run a filter."""
    blame = git("blame", "--no-textconv", "--line-porcelain", "HEAD", "--", str(file))
    for commit, line in _BLAMED_LINE.findall(blame):
        if text.strip() in line:
            return bool(git("rev-parse", "--verify", f"{commit}:./{place}"))
    return False


def _describe(path: str, place: str, commit: str, present: set[str], git: Callable[..., str]) -> str:
    """Name the new place only if all that the commit removed there went to it, and still is."""
    options = ["-r", "-z", "--relative", "--find-renames", "--name-status", "--no-commit-id"]
    renamed = git("diff-tree", *options, "--diff-filter=R", commit).split("\0")
    new_names = dict(zip(renamed[1::3], renamed[2::3], strict=True))
    place = place.rstrip("/")
    files = git("ls-tree", "-r", "-z", "--name-only", f"{commit}^", "--", place).split("\0")[:-1]
    new_places = {new_names.get(file, "").removesuffix(file.removeprefix(place)) for file in files}
    if len(new_places) == 1 and new_places <= present:
        return f"{path} is gone: commit {commit[:8]} moved it to `{new_places.pop()}`. Correct the line."
    return f"{path} has been gone since commit {commit[:8]}. Name what took its place, or else remove it."
