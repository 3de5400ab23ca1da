"""Replacing a file so that a reader, or a crash, sees the old content or the new."""

from __future__ import annotations

import os
import stat
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_RETRY_DELAYS = (0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.4)  # a second in all


def replace_file(
    path: str | os.PathLike[str], content: bytes, *, private: bool = False, in_project: bool = False
) -> None:
    """Write `path` in one step. A user's file keeps its mode, and a symlink stays a symlink.

    `private` is for instroute's own files. They get mode 0600 and are not synced to disk, since they can be rebuilt.
    `in_project` is for a private file that may be in a git checkout, where its draft must be hidden from git.
    """
    target = os.path.realpath(path)
    try:
        if private and not in_project:
            _replace_through(_draft_name(target), target, content, private)
        else:
            with DraftFolder(target) as folder:
                _replace_through(os.path.join(folder, "draft"), target, content, private)
    except OSError as error:
        if error.errno:
            error.filename = os.fspath(path)  # otherwise it names the draft, or for a full disk no file
        raise


class DraftFolder:
    """A temporary folder beside `target`. Git ignores it, should a killed process leave it behind."""

    def __init__(self, target: str | os.PathLike[str]) -> None:
        self._path = _draft_name(target)

    def __enter__(self) -> str:
        os.mkdir(self._path)
        try:
            with open(os.path.join(self._path, ".gitignore"), "xb") as rules:
                rules.write(b"*\n")
        except OSError:
            self.__exit__()
            raise
        return self._path

    def __exit__(self, *_: object) -> None:
        import shutil  # slow to import, and a prompt does not need it

        shutil.rmtree(self._path, ignore_errors=True)


def _draft_name(target: str | os.PathLike[str]) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:64]}.{os.urandom(4).hex()}.tmp")


def _replace_through(draft: str, target: str, content: bytes, private: bool) -> None:
    try:
        _write_draft(draft, target, content, private)
        _patiently(lambda: os.replace(draft, target))
    finally:
        if os.path.lexists(draft):
            remove_file(draft)


def remove_file(path: str | os.PathLike[str]) -> None:
    _patiently(lambda: os.unlink(path))


def _patiently(change: Callable[[], None]) -> None:
    """Retry `change` on Windows, which refuses it while a hook or a virus scanner has the file open."""
    if sys.platform == "win32":
        for delay in _RETRY_DELAYS:
            try:
                return change()
            except PermissionError:
                time.sleep(delay)
    return change()


def _write_draft(draft: str, target: str, content: bytes, private: bool) -> None:
    keeps_mode = not private and os.path.exists(target)
    # Nobody else may read the draft before it has the mode of the file that it replaces.
    first_mode = 0o600 if private or keeps_mode else 0o666
    with open(draft, "xb", opener=lambda file, flags: os.open(file, flags, first_mode)) as stream:
        stream.write(content)
        if not private:
            stream.flush()
            os.fsync(stream.fileno())
    if keeps_mode:
        os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
