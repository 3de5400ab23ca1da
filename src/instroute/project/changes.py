"""What has changed in a project's folder, by git's account, with a digest of each changed file's content."""

import hashlib
import os
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.project.git import git_status, run_git
from instroute.project.root import checkouts_around

Contents = dict[str, str]  # digests, by the file's path from the folder

MAX_SECONDS = 2  # for all the questions of one event
_MAX_HASHED_BYTES = 4_000_000  # a larger file is known by its size and its time
_MAX_UNTRACKED = 1000  # more are data or build output that nobody ignored
_MAX_COMMITS = 100
_MAX_FILES_IN_COMMIT = 1000  # a larger one is an import
_UNTRACKED = "??"
_MAIN_BRANCHES = ("--remotes=*/HEAD", "--remotes=*/main", "--remotes=*/master")
_NAMES_OF_FILES = ("--no-show-signature", "--no-renames", "--relative", "--name-only", "-z")


class Changes:
    """The changes below `folder`, which is in a checkout. Each method raises InstrouteError if git fails or is slow."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._deadline = time.monotonic() + MAX_SECONDS
        self._digests: Contents = {}

    def head(self) -> str:
        return self._git("rev-parse", "HEAD")

    def uncommitted(self) -> Contents:
        return self._contents(self._status)

    def staged(self) -> set[str]:
        return {path for path, letters in self._status.items() if letters[0] not in " ?"}

    def tracked(self) -> set[str]:
        return {path for path, letters in self._status.items() if letters != _UNTRACKED}

    def unpushed(self) -> Contents:
        """Return the files of the commits that are on no remote."""
        return self._contents(self._committed_beyond("--remotes"))

    def unmerged(self) -> Contents:
        """Return the files of the commits that were made here, and are not on a remote's main branch."""
        return self._contents(set(self._committed_beyond(*_MAIN_BRANCHES)).intersection(self._committed_here("")))

    def committed_since(self, head: str) -> Contents:
        """Return the files of the commits that were made here since HEAD was `head`. A pull or a rebase makes none."""
        return self._contents(self._committed_here(head))

    def are_ignored(self, paths: Sequence[str]) -> bool:
        listed = "".join(f"{path}\0" for path in paths)
        return bool(paths) and self._git("check-ignore", "--stdin", "-z", stdin=listed) == listed

    @cached_property
    def _status(self) -> dict[str, str]:
        """The two status letters of each changed file."""
        checkout = Path(next(checkouts_around(self._folder), self._folder))  # a worktree may have been removed
        inside = self._folder.relative_to(checkout).as_posix()
        scope = ("--untracked-files=all", "--", f":(literal){inside}")
        status = git_status(checkout, *scope, seconds=self._seconds_left())
        # A name that ends in a slash is another repository or a worktree.
        status = {path.removeprefix(f"{inside}/"): letters for path, letters in status.items() if path[-1] != "/"}
        return _without_floods(status)

    def _committed_beyond(self, *branches: str) -> list[str]:
        commits = ("--no-merges", "HEAD", "--not", *branches, "--")
        return [path for _, paths in self._log("%H", *commits) for path in paths]

    def _committed_here(self, head: str) -> list[str]:
        found = []
        for subject, paths in self._log("%H %gs", "-g"):
            commit, _, action = subject.partition(" ")
            if commit == head:
                break
            if action.startswith("commit"):
                found += paths
        return found

    def _log(self, subject_format: str, *arguments: str) -> Iterator[tuple[str, list[str]]]:
        """Yield the subject and the files of each of the latest commits."""
        options = (f"--max-count={_MAX_COMMITS}", f"--format=%x01{subject_format}", *_NAMES_OF_FILES)
        for entry in self._git("log", *options, *arguments).split("\x01")[1:]:
            subject, *names = entry.removesuffix("\0").split("\0")
            if len(names) > _MAX_FILES_IN_COMMIT:
                names = []
            yield subject, [name.lstrip("\n") for name in names]

    def _contents(self, paths: Iterable[str]) -> Contents:
        contents = {}
        for path in filter(None, paths):
            if path not in self._digests:
                self._seconds_left()
                self._digests[path] = _content_digest(os.path.join(self._folder, path))
            contents[path] = self._digests[path]
        return contents

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return run_git(self._folder, *arguments, stdin=stdin, seconds=self._seconds_left())

    def _seconds_left(self) -> float:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise InstrouteError(f"finding the changes took over {MAX_SECONDS} seconds.", self._folder)
        return seconds


def _without_floods(status: dict[str, str]) -> dict[str, str]:
    """Leave out the untracked files of the fullest top folders, until few enough are left."""
    tops = {path: path.rpartition("/")[0].partition("/")[0] for path in status if status[path] == _UNTRACKED}
    left = len(tops)
    floods = set()
    for top, count in Counter(tops.values()).most_common():
        if left > _MAX_UNTRACKED:
            floods.add(top)
            left -= count
    return {path: letters for path, letters in status.items() if tops.get(path) not in floods}


def _content_digest(path: str) -> str:
    """Return "" for a file that is gone."""
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return os.readlink(path)
        if status.st_size > _MAX_HASHED_BYTES:
            return f"{status.st_size} {status.st_mtime_ns}"
        with open(path, "rb") as file:
            text = file.read().replace(b"\r\n", b"\n")  # git may change line ends when it restores a file
    except OSError:
        return ""
    return hashlib.blake2b(text, digest_size=8).hexdigest()
