"""Keeping a personal file out of git, and telling a project's own files from ignored, vendored and sample ones."""

import os
import re
from pathlib import Path

from instroute.project.boundary import check_destination, real_path, stays_inside
from instroute.project.files import read_bytes
from instroute.project.git import run_git
from instroute.project.root import checkout_of
from instroute.storage.stamps import Watch

# Names of folders, in lower case and without "-" and "_".
_VENDORED = {"nodemodules", "bowercomponents", "sitepackages", "venv", "pods", "carthage", "deps", "subprojects"}
_VENDORED |= {"vendor", "vendors", "vendored", "thirdparty", "3rdparty", "extern", "external", "externals"}
_SAMPLES = {"fixture", "fixtures", "testfixtures", "testdata", "snapshots", "template", "templates", "skeleton"}
_OWN_HIDDEN = (".github",)
_GIT_SECONDS = 5


def is_tracked(path: Path, root: Path) -> bool:
    relative = path.relative_to(root).as_posix()
    return bool(run_git(root, "--literal-pathspecs", "ls-files", "--", relative))


def plan_ignore(path: Path, root: Path) -> dict[Path, bytes]:
    """Return the ignore file to write, if one is needed, so that git ignores `path`."""
    rule = _deciding_rule(path, root)
    if rule and not rule.startswith("!"):
        return {}
    if not rule:  # a "!" rule in a .gitignore outranks info/exclude
        exclude = _exclude_file(root)
        if exclude:
            return _with_rule(exclude, path.relative_to(_top_level(root)))
    # A .gitignore also works if the repository is only created later.
    beside = path.with_name(".gitignore")
    check_destination(beside, root, own=beside)  # git ignores a .gitignore that is a symlink
    return _with_rule(beside, Path(path.name))


def without_rule(content: bytes, appended: bytes) -> bytes:
    """Undo `plan_ignore`. `appended` is the text that it added, which may start with a line break."""
    rule = appended.strip()
    is_whole_line = appended[:1].isspace() or rule in content.splitlines()
    if is_whole_line and content.endswith(appended):
        return content.removesuffix(appended)
    lines = content.splitlines(keepends=True)
    return b"".join(line for line in lines if line.strip() != rule)


def is_needed_elsewhere(ignore_file: Path, path: Path, root: Path) -> bool:
    """Return whether another worktree has its own `path`, which the same line of info/exclude keeps out of git."""
    if ignore_file != _exclude_file(root):
        return False
    copies = same_place_in_other_worktrees(path, root)
    return any(copy.exists() and not is_tracked(copy, copy.parent) for copy in copies)


def same_place_in_other_worktrees(path: Path, root: Path) -> list[Path]:
    """Return the path that corresponds to `path` in each other worktree of the repository."""
    top = _top_level(root)
    if not path.is_relative_to(top):
        return []
    places = []
    for line in run_git(root, "worktree", "list", "--porcelain").splitlines():
        if not line.startswith("worktree "):
            continue
        worktree = real_path(line.removeprefix("worktree "))
        if worktree != top:
            places.append(worktree / path.relative_to(top))
    return places


def _top_level(root: Path) -> Path:
    return real_path(run_git(root, "rev-parse", "--show-toplevel"))


def _deciding_rule(path: Path, root: Path) -> str:
    """Return the pattern that ignores `path` or, with "!", takes it back in. Return "" if there is none."""
    query = f"./{path.relative_to(root).as_posix()}\0"
    answer = run_git(root, "check-ignore", "--no-index", "--verbose", "-z", "--stdin", stdin=query)
    if not answer:
        return ""
    _source, _line, pattern, *_ = answer.split("\0")
    return pattern


def _exclude_file(root: Path) -> Path | None:
    """Return the repository's info/exclude, which its worktrees share."""
    if run_git(root, "rev-parse", "--is-inside-work-tree") != "true":
        return None
    common = real_path(root / run_git(root, "rev-parse", "--git-common-dir"))
    exclude = common / "info" / "exclude"
    return exclude if stays_inside(exclude, common) else None


def _with_rule(ignore_file: Path, path: Path) -> dict[Path, bytes]:
    escaped = re.sub(r"([\\*?\[\]])", r"\\\1", path.as_posix())
    rule = os.fsencode(f"/{escaped}")
    content = read_bytes(ignore_file)
    if _is_in_force(rule, content.splitlines()):
        return {}
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    if content and not content.endswith(b"\n"):
        content += newline
    return {ignore_file: content + rule + newline}


def _is_in_force(rule: bytes, lines: list[bytes]) -> bool:
    """Return whether `rule` is among `lines`, with no later "!" rule that might undo it."""
    if rule not in lines:
        return False
    later = lines[lines.index(rule) :]
    return not any(line.startswith(b"!") for line in later)


def is_projects_own(path: Path, root: Path, watch: Watch) -> bool:
    """Return whether a file, and what it links to, is the work of the project at `root`, which has no symlinks.

    Raises InstrouteError if git hangs.
    """
    real = real_path(path)
    if not real.is_relative_to(root):
        return False
    folders = _below(real.parent, root)
    if any(_is_foreign_name(folder.name) for folder in (*folders, *_below(path.parent, root))):
        return False
    if any(watch.add(str(folder / ".git")) for folder in folders):  # another checkout; a missing file gives 0
        return False
    _watch_git_rules(real, watch)
    entry = real_path(path.parent) / path.name  # git takes no path through a symlinked folder
    return not any(_is_ignored_or_vendored(file, root) for file in {entry, real})


def _below(folder: Path, root: Path) -> list[Path]:
    return [step for step in (folder, *folder.parents) if root in step.parents]


def _is_foreign_name(name: str) -> bool:
    is_hidden = name.startswith(".") and name not in _OWN_HIDDEN
    is_placeholder = "{{" in name  # as in a Cookiecutter template
    plain = name.lower().replace("-", "").replace("_", "")
    return is_hidden or is_placeholder or plain in _VENDORED or plain in _SAMPLES


def _watch_git_rules(path: Path, watch: Watch) -> None:
    """Watch the files in which git could be told to ignore `path`. Not the index, as each `git add` changes it."""
    top = checkout_of(path.parent)
    if top is None:
        return
    watch.add(str(Path(top, ".git/info/exclude")))
    for folder in (Path(top), *_below(path.parent, Path(top))):
        watch.add(str(folder / ".gitignore"))
        watch.add(str(folder / ".gitattributes"))


def _is_ignored_or_vendored(path: Path, root: Path) -> bool:
    query = f"./{os.path.relpath(path, root)}\0"
    if run_git(root, "check-ignore", "-z", "--stdin", stdin=query, seconds=_GIT_SECONDS):
        return True
    attribute = run_git(root, "check-attr", "-z", "--stdin", "linguist-vendored", stdin=query, seconds=_GIT_SECONDS)
    return attribute.endswith(("\0set\0", "\0true\0"))
