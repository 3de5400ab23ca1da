"""The repository's files and recent commits, against which a trigger is checked."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from instroute.project.git import Commit, recent_commits, run_git
from instroute.project.root import PROJECT_LIBRARY
from instroute.text.globs import glob_rules

_LITERAL_FOLDER = re.compile(r"([\w./-]+)/.")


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
