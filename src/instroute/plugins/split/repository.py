"""The repository's files and recent commits, against which a trigger is checked."""

import glob
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from instroute.plugins.split.blocks import CODE_SPAN, Block
from instroute.project.git import Commit, recent_commits, run_git
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.globs import glob_rules
from instroute.text.words import terms

_LITERAL_FOLDER = re.compile(r"([\w./-]+)/.")
_PATH = re.compile(r"(?<![\w./~$:<{-])[\w.@\[\]*-]++(?:/[\w.@\[\]*-]*+)*+")
_LOOKS_LIKE_A_FILE = re.compile(r"\w\.[a-z]{1,8}$")
_FILE_IN_PROSE = re.compile(r"\w/.*\w\.[a-z]{1,8}\.?$")  # "input/output" is no folder
_BOLD = re.compile(r"\*\*([^*\s]{1,200})\*\*")
_MAX_NAMESAKES = 3  # a name that more files have, such as index.ts, says nothing of which is meant
_FILES_FOR_THEIR_FOLDER = 4  # named in one folder, they stand for all of it
_MAX_SCOPE_DEPTH = 3
# As words in a heading, these do not mean the folder of that name.
_VAGUE_WORDS = """
src lib app code source core common util test testing doc documentation script tool config build internal
dev development general project rule style convention guide guideline standard pattern policy requirement workflow
"""
_VAGUE_FOLDERS = frozenset(terms(_VAGUE_WORDS))
# docs/releases/ tells of releases, and is not where they are made.
_IN_THE_DOCS = re.compile(r"(?:^|/)(?:docs?|documentation|wiki)/", re.IGNORECASE)
_FURTHER_READING = re.compile(r"\bsee (?:also )?`.*", re.IGNORECASE)


class Repository(NamedTuple):
    """Paths are from the project's root. Outside a git repository there are no files and no commits."""

    files: list[str]  # sorted
    commits: list[Commit]  # latest first

    def share_touching(self, globs: Sequence[str]) -> float:
        """Return the share of work that touches `globs`: of the commits, or of the files if that is larger."""
        changed = {path for commit in self.commits for path in commit.paths}
        matching = {path for glob in globs for path in paths_matching(glob, changed)}
        touching = [commit for commit in self.commits if not matching.isdisjoint(commit.paths)]
        files = {path for glob in globs for path in paths_matching(glob, self._files_near(glob))}
        return max(len(touching) / max(1, len(self.commits)), len(files) / max(1, len(self.files)))

    def _files_near(self, glob: str) -> list[str]:
        """Return the files in the folder that `glob` starts with, so that a large tree is not searched for each."""
        folder = _LITERAL_FOLDER.match(glob)
        if not folder:
            return self.files
        start = bisect_left(self.files, f"{folder[1]}/")
        end = bisect_left(self.files, f"{folder[1]}0")  # "0" sorts right after "/"
        return self.files[start:end]


def paths_matching(glob: str, paths: Collection[str]) -> list[str]:
    return [path for expression, _ in glob_rules(glob) for path in filter(re.compile(expression).search, paths)]


def read_repository(root: Path) -> Repository:
    return Repository(list_files(root), recent_commits(root))


def list_files(root: Path) -> list[str]:
    listed = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f":!{PROJECT_LIBRARY}")
    return sorted(set(filter(None, listed.split("\0"))))


class Tree:
    """Paths are from the project's root. A folder ends in "/"."""

    def __init__(self, files: list[str]) -> None:
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._folders_by_stem: dict[str, set[str]] = defaultdict(set)
        for file in files:
            self._by_name[file.rpartition("/")[2]].add(file)
        for folder in _folders_of(files):
            name = folder.rpartition("/")[2]
            self._by_name[name].add(f"{folder}/")
            if folder.count("/") < _MAX_SCOPE_DEPTH and not folder.startswith(".") and not _IN_THE_DOCS.search(folder):
                self._folders_by_stem[" ".join(terms(name))].add(f"{folder}/")

    def find(self, written: str) -> list[str]:
        """Return what `written` names. Authors give a path from wherever the section is about."""
        path = written.removeprefix("./").rstrip(".").removesuffix("/**").removesuffix("/*").rstrip("/")
        name = path.rpartition("/")[2]
        if "*" in name:
            return self.find(f"{dirname(path)}/") if "/" in path else []
        found = [known for known in self._by_name.get(name, ()) if f"/{known.rstrip('/')}".endswith(f"/{path}")]
        exact = [known for known in found if known.rstrip("/") == path]
        if exact or len(found) > _MAX_NAMESAKES:
            return exact
        return sorted(found)

    def named_in(self, blocks: list[Block]) -> list[str]:
        """Return the files and folders that `blocks` name."""
        found = []
        for block in blocks:
            for written in _written_paths(block):
                found += self.find(written)
        return list(dict.fromkeys(found))

    def named_by_title(self, title: str, blocks: list[Block], *, has_subsections: bool) -> list[str]:
        """Return the paths in a heading, or else the folders that a word of it names, as "Frontend" may.

        A word can mean something else, so the text below the heading must name a file in such a folder too.
        Subsections may be about anything, so with those, half of all that it names must be there.
        """
        title = _FURTHER_READING.sub("", title)
        found = [path for _, span in CODE_SPAN.findall(title) for path in self.find(span)]
        if found:
            return found
        for stem in terms(title):
            folders = tuple(self._folders_by_stem.get(stem, ()))
            if not folders or len(folders) > _MAX_NAMESAKES or stem in _VAGUE_FOLDERS:
                continue
            named = self.named_in(blocks)
            inside = [path for path in named if path.startswith(folders)]
            is_mostly_there = 2 * len(inside) >= len(named)
            if inside and (is_mostly_there or not has_subsections):
                return sorted(folders)
        return []


def globs_for(paths: list[str]) -> list[str]:
    """Return few globs that cover `paths`."""
    paths = list(dict.fromkeys(paths))
    per_folder = Counter(dirname(path) for path in paths if not path.endswith("/"))
    crowded = {f"{folder}/" for folder, count in per_folder.items() if folder and count >= _FILES_FOR_THEIR_FOLDER}
    folders = tuple(path for path in paths if path.endswith("/"))
    globs = [f"{_escaped(folder)}**" for folder in folders if not _is_below(folder, folders)]
    globs += [f"{_escaped(folder)}*.*" for folder in sorted(crowded) if not folder.startswith(folders)]
    for path in paths:
        is_covered = path.startswith(folders) or f"{dirname(path)}/" in crowded
        if not is_covered:
            globs.append(_escaped(path) if "/" in path else f"/{_escaped(path)}")
    return globs


def _is_below(folder: str, folders: tuple[str, ...]) -> bool:
    return any(folder != other and folder.startswith(other) for other in folders)


def _escaped(path: str) -> str:
    """Brackets around a whole folder name mean themselves already, as web frameworks use them."""
    return "/".join(part if fnmatchcase(part, "[[]*]") else glob.escape(part) for part in path.split("/"))


def _folders_of(files: list[str]) -> set[str]:
    folders: set[str] = set()
    for file in files:
        folder = dirname(file)
        while folder and folder not in folders:
            folders.add(folder)
            folder = dirname(folder)
    return folders


def _written_paths(block: Block) -> list[str]:
    marked = [block.text] if block.kind == "code" else block.code_spans() + _BOLD.findall(block.text)
    candidates = [path for text in marked for path in _PATH.findall(text)]
    candidates += [path.rstrip(".") for path in _PATH.findall(block.text) if _FILE_IN_PROSE.search(path)]
    return [path for path in candidates if "/" in path or _LOOKS_LIKE_A_FILE.search(path)]
