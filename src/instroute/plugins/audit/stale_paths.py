"""The finding `stale-path`: a line names a path, and a commit removed that path after the line was written."""

import re
from collections.abc import Iterator
from pathlib import Path

from instroute.hosts.claude.native.page import Page
from instroute.plugins.audit.findings import Finding
from instroute.plugins.audit.instruction_files import git_files
from instroute.project.git import run_git

_MAX_COMMITS = 2_000
# A whole word with a slash or a suffix. A URL, a glob, a placeholder and a path from outside the project are none.
_PATH = re.compile(r"(?<![^\s`(\[\"'])(?:\./)?(\.?\w[\w-]*+(?:/|\.(?=\w))(?:[\w/-]|\.(?=\w))*+)(?![*{<$\[(])")
_BLAMED_LINE = re.compile(r"^([0-9a-f]{40,}) .*?^\t([^\n]*)", re.MULTILINE | re.DOTALL)


def find_stale_paths(pages: list[Page], root: Path) -> Iterator[Finding]:
    present = {name for file in git_files(root) for name in _names_for(file)}
    removals = _removals(root)
    for page in pages:
        for number, text in page.lines:
            for path in dict.fromkeys(_PATH.findall(text)):
                if path in present or path not in removals:
                    continue
                commit, file = removals[path]
                place = file[: file.rindex(path) + len(path)]
                if _existed_when_written(place, page, number, root) and not _is_ignored(place, root):
                    yield Finding("stale-path", page.path, number, _describe(path, commit, file, root))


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


def _existed_when_written(place: str, page: Page, number: int, root: Path) -> bool:
    """Return False too for a line that is not committed. Blaming the working tree could run a filter."""
    if not page.path.is_relative_to(root):
        return False
    blame = run_git(root, "blame", "--no-textconv", "--line-porcelain", "HEAD", "--", str(page.path))
    text = page.source.split("\n")[number - 1].strip()
    for commit, line in _BLAMED_LINE.findall(blame):
        if line.strip() == text:
            return bool(run_git(root, "rev-parse", "--verify", f"{commit}:./{place}"))
    return False


def _is_ignored(place: str, root: Path) -> bool:
    """What git ignores may be made again, as a build's output is."""
    return bool(run_git(root, "check-ignore", "--no-index", "--stdin", "-z", stdin=f"./{place}\0"))


def _describe(path: str, commit: str, file: str, root: Path) -> str:
    options = ["-r", "-z", "--relative", "--find-renames", "--diff-filter=R", "--name-status", "--no-commit-id"]
    words = run_git(root, "diff-tree", *options, commit).split("\0")
    new_name = dict(zip(words[1::3], words[2::3], strict=True)).get(file)
    if new_name:
        return f"{path} is gone: commit {commit[:8]} moved {file} to {new_name}. Correct the line."
    return f"{path} is gone: commit {commit[:8]} removed it. Correct the line, or remove it."
