"""Finding the instruction files of any host."""

from collections.abc import Sequence
from pathlib import Path

from instroute.hosts.claude.native.context import ClaudeContext
from instroute.hosts.claude.native.page import Page
from instroute.hosts.claude.native.reader import Reader
from instroute.project.boundary import real_path
from instroute.project.git import run_git

# Beside those that Claude Code loads.
_OTHER_FILES = (
    "**/AGENTS.md",
    "**/GEMINI.md",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.md",
    ".instroute/instructions/**/*.md",
)
_RETIRED_FOLDERS = frozenset(["archive", "archived", "deprecated"])


def instruction_pages(context: ClaudeContext, root: Path) -> list[Page]:
    """Return each file once, under its real path."""
    sources = {real_path(file.page.path): file.page.source for file in context.instructions}
    for page in pages_matching(_OTHER_FILES, root):
        sources.setdefault(real_path(page.path), page.source)
    return [Page(path, source) for path, source in sources.items() if not _is_retired(path, root)]


def _is_retired(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and not _RETIRED_FOLDERS.isdisjoint(path.relative_to(root).parts)


def pages_matching(globs: Sequence[str], root: Path) -> list[Page]:
    reader = Reader()
    names = git_files(root, *(f":(glob){glob}" for glob in globs))
    return list(filter(None, (reader.page(root / name, root) for name in names)))


def git_files(root: Path, *globs: str) -> list[str]:
    """Return the files that git does not ignore. Outside a repository there are none."""
    listed = run_git(root, "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *globs)
    return list(filter(None, listed.split("\0")))
