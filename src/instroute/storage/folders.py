"""The folders that instroute reads and writes, and private files with locks that end with their process.

platformdirs would double the hook's start-up.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO

DAY = 24 * 3600
KEPT_DAYS = 30
PLUGIN_PREFIX = "plugin-"  # a plugin's folder in the state folder is this prefix and the plugin's name

# For each kind: the XDG variable, then the default on Linux, macOS and Windows.
_HOMES = {
    "config": ("XDG_CONFIG_HOME", "~/.config", "~/Library/Application Support", "%APPDATA%"),
    "cache": ("XDG_CACHE_HOME", "~/.cache", "~/Library/Caches", "%LOCALAPPDATA%"),
    "data": ("XDG_DATA_HOME", "~/.local/share", "~/Library/Application Support", "%LOCALAPPDATA%"),
    "state": ("XDG_STATE_HOME", "~/.local/state", "~/Library/Application Support", "%LOCALAPPDATA%"),
}


def user_folder(kind: str) -> str:
    """Return instroute's folder for "config", "cache", "data" or "state". It may not exist."""
    variable, linux, mac, windows = _HOMES[kind]
    chosen = os.environ.get(variable, "")
    if os.path.isabs(chosen):
        base = chosen
    elif sys.platform == "win32":
        base = os.path.expandvars(windows)
    elif sys.platform == "darwin":
        base = os.path.expanduser(mac)
    else:
        base = os.path.expanduser(linux)
    return os.path.join(base, "instroute")


def private_folder(kind: str, name: str) -> str | None:
    """Create and return a folder that only this user can write, or None if that is impossible.

    It is below `user_folder(kind)`, or among the temporary files if that cannot be written.
    """
    usual = os.path.join(user_folder(kind), name)
    if os.path.isabs(usual) and _make_writable(usual):
        return usual
    if sys.platform == "win32":
        return None
    spare = _spare_folder(name)
    if _make_writable(spare) and _is_private(spare):
        return spare
    return None


def _spare_folder(name: str) -> str:
    temporary = os.environ.get("TMPDIR") or "/tmp"
    return os.path.join(temporary, f"instroute-{os.getuid()}-{name}")


def _is_private(folder: str) -> bool:
    """Return whether `folder` is this user's, closed to others, and no link."""
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    is_open_to_others = status.st_mode & 0o077
    return status.st_uid == os.getuid() and not is_open_to_others


def _make_writable(folder: str) -> bool:
    if not os.path.isdir(folder):
        try:
            os.makedirs(folder, mode=0o700, exist_ok=True)
        except OSError:
            return False
    return os.access(folder, os.W_OK)


def package_folders() -> list[str]:
    """Return the folders on sys.path in which packages are installed. A program's own folders change too often."""
    named = set(os.environ.get("PYTHONPATH", "").split(os.pathsep))
    named.add(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))  # as after `pip install --target`
    named.discard("")
    return [folder for folder in sys.path if folder.endswith("-packages") or folder in named]


def expire(folder: str) -> None:
    """Delete the files below `folder` that have not been modified for KEPT_DAYS. This looks once a day at most.

    It cleans every plugin's folder too, since a plugin that is off or uninstalled cannot do that itself.
    """
    if not _is_due(folder):
        return
    for top in (folder, *filter(_is_due, _plugin_folders())):
        _delete_old_files(top)


def _is_due(folder: str) -> bool:
    """Return True once a day at most."""
    marker = os.path.join(folder, "expired")
    try:
        if os.path.exists(marker) and abs(time.time() - os.path.getmtime(marker)) < DAY:
            return False
        os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(marker)
    except OSError:
        return False
    return True


def _plugin_folders() -> list[str]:
    folders = _paths_starting_with(os.path.join(user_folder("state"), PLUGIN_PREFIX))
    if sys.platform != "win32":
        folders += filter(_is_private, _paths_starting_with(_spare_folder(PLUGIN_PREFIX)))
    return folders


def _paths_starting_with(prefix: str) -> list[str]:
    """Return the paths that start with `prefix`. `glob` would import `re`, which is slow."""
    parent, start = os.path.split(prefix)
    try:
        return [os.path.join(parent, name) for name in os.listdir(parent) if name.startswith(start)]
    except OSError:
        return []


def _delete_old_files(top: str) -> None:
    oldest = time.time() - KEPT_DAYS * DAY
    for folder, _, names in os.walk(top):
        for name in names:
            path = os.path.join(folder, name)
            try:
                if os.lstat(path).st_mtime < oldest:
                    os.unlink(path)
            except OSError:
                continue  # another process deleted it, or it is tried again tomorrow


def open_locked(path: str, patience: float) -> FileIO:
    """Open or create a private file, and lock it until it is closed.

    After `patience` seconds it is returned without the lock, since doing work twice is better than delaying a prompt.
    """
    stream = open_private(path)
    wait_for_lock(stream, patience)
    return stream


def open_private(path: str) -> FileIO:
    return open(path, "r+b", buffering=0, opener=_create_private)


def wait_for_lock(stream: FileIO, patience: float) -> bool:
    """Lock the file until it is closed. Return False if another process still has it after `patience` seconds."""
    deadline = time.monotonic() + patience
    while _is_taken(stream.fileno()):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def _create_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def _is_taken(descriptor: int) -> bool:
    """Try to take the lock, and say whether another process has it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(descriptor, os.F_TLOCK, 0)
    except OSError as error:  # any other error means a file system without locks
        return isinstance(error, (BlockingIOError, PermissionError))
    return False
