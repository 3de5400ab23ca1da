"""The many spellings of one path on Windows, and on any file system that ignores case."""

import os
import sys

_DRIVE_PARENTS = ("/cygdrive", "/mnt", "")  # of Cygwin, WSL and Git Bash


def windows_path(path: str) -> str:
    """Return `path` without the prefix of a long path, and with "/c/Users" as "C:/Users"."""
    slashed = path.replace("\\", "/")
    if slashed[:8].upper() == "//?/UNC/":
        return "\\\\" + path[8:]
    if slashed.startswith(("//?/", "//./")) and slashed[5:6] == ":":
        path = path[4:]
    for parent in _DRIVE_PARENTS:
        drive, _, rest = path.removeprefix(f"{parent}/").partition("/")
        if path.startswith(f"{parent}/") and len(drive) == 1 and drive.isascii() and drive.isalpha():
            return f"{drive.upper()}:/{rest}"
    if path[1:2] == ":":
        return path[0].upper() + path[1:]
    return path


def native_path(path: str) -> str:
    return windows_path(path) if sys.platform == "win32" else path


def ignores_case(folder: str) -> bool:
    """Return whether names in `folder` are found in any case. If it has no name to try, go by the operating system."""
    names = names_in(folder)
    for name in names:
        other = name.swapcase()
        if name.isascii() and other != name:
            return other not in names and os.path.lexists(os.path.join(folder, other))
    return sys.platform in ("win32", "darwin")


def stored_spelling(path: str) -> str:
    """Return an absolute `path` with each existing part in the case that it has on disk. Symlinks are not followed."""
    folder, name = os.path.split(path)
    below = []
    while name:
        below.append(name)
        folder, name = os.path.split(folder)
    while below and os.path.lexists(os.path.join(folder, below[-1])):
        folder = os.path.join(folder, _listed_name(folder, below.pop()))
    return os.path.join(folder, *reversed(below))


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []


def _listed_name(folder: str, name: str) -> str:
    names = names_in(folder)
    if name in names:
        return name
    return next((listed for listed in names if listed.lower() == name.lower()), name)
