"""The instruction files of any host, and what they said at an earlier time."""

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


def instruction_pages(context: ClaudeContext, root: Path) -> list[Page]:
    """Return each file once, under its real path."""
    sources = {real_path(file.page.path): file.page.source for file in context.instructions}
    globs = [f":(glob){glob}" for glob in _OTHER_FILES]
    reader = Reader()
    for name in git_files(root, *globs):
        if page := reader.page(root / name, root):
            sources.setdefault(real_path(page.path), page.source)
    return [Page(path, source) for path, source in sources.items()]


def git_files(root: Path, *globs: str) -> list[str]:
    """Return the files that git does not ignore. Outside a repository there are none."""
    listed = run_git(root, "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *globs)
    return list(filter(None, listed.split("\0")))


def lines_at(commit: str, page: Page, root: Path) -> list[str]:
    """Return the lines that a file had in `commit`, stripped. There are none if git did not have it."""
    if not commit or not page.path.is_relative_to(root):
        return []
    text = run_git(root, "cat-file", "blob", f"{commit}:./{page.path.relative_to(root).as_posix()}")
    return [line.text.strip() for line in Page(page.path, text).lines]
