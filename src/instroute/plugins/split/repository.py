"""The repository's files and recent commits: finding the paths that a section names, and making globs of them."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from instroute.plugins.split.blocks import Block
from instroute.project.git import Commit, recent_commits, run_git
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.globs import glob_rules
from instroute.text.markdown import code_spans
from instroute.text.words import terms

_PATH = re.compile(r"(?<![\w./~$:<{-])[\w.@\[\]*-]++(?:/[\w.@\[\]*-]*+)*+")
_LOOKS_LIKE_A_FILE = re.compile(r"\w\.[a-z]{1,8}$")
_FILE_IN_PROSE = re.compile(r"\w/.*\w\.[a-z]{1,8}\.?$")  # "input/output" is no folder
_BOLD = re.compile(r"\*\*([^*\s]{1,200})\*\*")
_MAX_NAMESAKES = 3  # a name that more files have, such as index.ts, says nothing of which is meant
_FILES_FOR_THEIR_FOLDER = 4  # if a text names this many files of a folder, one glob takes the whole folder
_MAX_SCOPE_DEPTH = 3
# As words in a heading, these do not mean the folder of that name.
_VAGUE_WORDS = """
src lib app code source core common util test testing doc documentation script tool config build internal
dev development general project rule style convention guide guideline standard pattern policy requirement workflow
"""
_VAGUE_FOLDERS = frozenset(terms(_VAGUE_WORDS))
# A folder such as docs/releases/ only describes releases, so rules on releases are not tied to it.
_HIDDEN_OR_IN_THE_DOCS = re.compile(r"^\.|(?:^|/)(?:docs?|documentation|wiki)/.", re.IGNORECASE)
_RUN_BEFORE_CODE = re.compile(r"\b(?:run|execute)(?:s|ning)? +`[^`\n]++`", re.IGNORECASE)
_FURTHER_READING = re.compile(r"\bsee (?:also )?`.*", re.IGNORECASE)


class Repository(NamedTuple):
    """Paths are from the project's root. Outside a git repository there are no files and no commits."""

    files: list[str]  # sorted
    commits: list[Commit]  # latest first

    def share_touching(self, globs: Sequence[str]) -> float:
        """Return the share of work that touches `globs`: of the commits, or of the files if that is larger."""
        changed = {path for commit in self.commits for path in commit.paths}
        matching = paths_matching(globs, changed.union(self.files))
        touching = [commit for commit in self.commits if not matching.isdisjoint(commit.paths)]
        files = matching.intersection(self.files)
        return max(len(touching) / max(1, len(self.commits)), len(files) / max(1, len(self.files)))


def paths_matching(globs: Sequence[str], paths: Collection[str]) -> set[str]:
    expressions = [re.compile(expression) for glob in globs for expression, _ in glob_rules(glob)]
    return {path for expression in expressions for path in filter(expression.search, paths)}


def read_repository(root: Path) -> Repository:
    return Repository(list_files(root), recent_commits(root))


def list_files(root: Path) -> list[str]:
    listed = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f":!{PROJECT_LIBRARY}")
    return sorted(set(filter(None, listed.split("\0"))))


class Tree:
    """Looks up files and folders by name. Paths are from the project's root, and a folder ends in "/"."""

    def __init__(self, files: list[str]) -> None:
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._folders_by_stem: dict[str, set[str]] = defaultdict(set)
        for file in files:
            self._by_name[file.rpartition("/")[2]].add(file)
        for folder in {folder for file in files for folder in folders_above(file)}:
            name = folder.split("/")[-2]
            self._by_name[name].add(folder)
            if folder.count("/") <= _MAX_SCOPE_DEPTH and not _HIDDEN_OR_IN_THE_DOCS.search(folder):
                self._folders_by_stem[" ".join(terms(name))].add(folder)

    def find(self, written: str) -> list[str]:
        """Return the paths that `written` may mean. It may be relative to any folder, as authors often write it."""
        path = written.removeprefix("./").rstrip(".").removesuffix("/**").removesuffix("/*").rstrip("/")
        name = path.rpartition("/")[2]
        if "*" in name:
            return self.find(dirname(path))
        found = [known for known in self._by_name.get(name, ()) if f"/{known.rstrip('/')}".endswith(f"/{path}")]
        exact = [known for known in found if known.rstrip("/") == path]
        if exact or len(found) > _MAX_NAMESAKES:
            return exact
        return sorted(found)

    def named_in(self, blocks: list[Block]) -> list[str]:
        """Return the files and folders that `blocks` name."""
        found = [path for block in blocks for written in _written_paths(block) for path in self.find(written)]
        return list(dict.fromkeys(found))

    def touched_by(self, steps: list[Block]) -> list[str]:
        """Return the paths that a task works on. A script that it runs is none, and a new file means its folder."""
        prose = [_RUN_BEFORE_CODE.sub("", step.text) for step in steps if step.kind != "code"]
        written = [span for text in prose for span in code_spans(text) if " " not in span and _is_path(span)]
        found = [path for each in written for path in self.find(each) or self.find(dirname(each))]
        return list(dict.fromkeys(found))

    def named_by_title(self, title: str, blocks: list[Block], *, has_subsections: bool) -> list[str]:
        """Return the paths in a heading, or else the folders that one of its words names, as "Frontend" may.

        A word can mean something else, so `blocks`, the text below the heading, must name a file in such a folder.
        Subsections may be about anything, so if there are any, half of the files that it names must be in the folder.
        """
        title = _FURTHER_READING.sub("", title)
        found = [path for span in code_spans(title) for path in self.find(span)]
        if found:
            return found
        for folders in filter(None, map(self._folders_called, terms(title))):
            named = self.named_in(blocks)
            inside = sum(path.startswith(folders) for path in named)
            if inside and (2 * inside >= len(named) or not has_subsections):
                return sorted(folders)
        return []

    def _folders_called(self, stem: str) -> tuple[str, ...]:
        folders = self._folders_by_stem[stem]
        if len(folders) > _MAX_NAMESAKES or stem in _VAGUE_FOLDERS:
            return ()
        return tuple(folders)


def globs_for(paths: list[str]) -> list[str]:
    """Return a few globs that cover `paths`."""
    paths = list(dict.fromkeys(paths))
    folders = tuple(path for path in paths if path.endswith("/"))
    outermost = [folder for folder in folders if not folder.removesuffix("/").startswith(folders)]
    other_files = [path for path in paths if not path.startswith(folders)]
    return [f"{_escaped(folder)}**" for folder in outermost] + _file_globs(other_files)


def _file_globs(files: list[str]) -> list[str]:
    per_folder = Counter(map(dirname, files))
    crowded = [folder for folder, count in per_folder.items() if folder and count >= _FILES_FOR_THEIR_FOLDER]
    globs = sorted(f"{_escaped(folder)}/*.*" for folder in crowded)
    for file in files:
        if "/" not in file:
            globs.append(f"/{_escaped(file)}")
        elif dirname(file) not in crowded:
            globs.append(_escaped(file))
    return globs


def _escaped(path: str) -> str:
    """Escape `path` for a glob. A name in brackets, such as a web framework's [id], matches itself already."""
    return "/".join(part if fnmatchcase(part, "[[]*]") else glob.escape(part) for part in path.split("/"))


def folders_above(file: str) -> list[str]:
    """Return "a/" and "a/b/" for "a/b/c"."""
    parts = file.split("/")
    return ["/".join(parts[:depth]) + "/" for depth in range(1, len(parts))]


def _written_paths(block: Block) -> list[str]:
    marked = [block.text] if block.kind == "code" else code_spans(block.text) + _BOLD.findall(block.text)
    candidates = [path for text in marked for path in _PATH.findall(text)]
    candidates += [path.rstrip(".") for path in _PATH.findall(block.text) if _FILE_IN_PROSE.search(path)]
    return list(filter(_is_path, candidates))


def _is_path(written: str) -> bool:
    return "/" in written or bool(_LOOKS_LIKE_A_FILE.search(written))
