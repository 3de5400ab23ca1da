"""A private log of unexpected exceptions, for bug reports."""

import os
import platform
import sys
import time
import traceback
from importlib import metadata

from instroute.errors import Fault
from instroute.storage.atomic import replace_file
from instroute.storage.folders import private_folder

MAX_BYTES = 200_000
_MAX_FRAMES = 60
_MAX_CAUSES = 5
_MAX_MESSAGE = 200
_SEPARATOR = b"\n=== "


def unexpected_fault(step: str, error: BaseException) -> Fault:
    """Log `error`, and return the fault that tells the user of it."""
    return Fault("", 0, f"{step} failed {log_error(error)} Reinstall instroute, and report this if it lasts.")


def log_error(error: BaseException) -> str:
    """Log `error`, and return the end of a sentence that names it and the log."""
    summary = f"({type(error).__name__}: {str(error)[:_MAX_MESSAGE]})."
    folder = private_folder("state", "log")
    if folder is None:
        return summary
    path = os.path.join(folder, "errors.log")
    try:
        _append(path, _entry(error))
    except OSError:
        return summary
    return f"{summary} The traceback is in {path}."


def _entry(error: BaseException) -> bytes:
    lines = [
        time.strftime("%Y-%m-%d %H:%M:%S %z"),
        f"instroute {_version()}, Python {platform.python_version()} at {sys.executable}, {platform.platform()}",
    ]
    cause: BaseException | None = error
    for _ in range(_MAX_CAUSES):
        if cause is None:
            break
        frames = traceback.format_tb(cause.__traceback__, limit=-_MAX_FRAMES)
        lines.append(f"Traceback (most recent call last):\n{''.join(frames)}{_describe(cause)}")
        cause = cause.__cause__ or cause.__context__
    return _SEPARATOR + "\n".join(lines).encode("utf-8", "backslashreplace") + b"\n"


def _describe(error: BaseException) -> str:
    """Describe an exception without its message, which could quote the prompt."""
    kind = type(error).__name__
    if isinstance(error, ImportError):
        return f"{kind}: {error.name}"
    if isinstance(error, OSError) and error.errno:
        return f"{kind}: {os.strerror(error.errno)}"
    return kind


def _version() -> str:
    try:
        return metadata.version("instroute")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _append(path: str, entry: bytes) -> None:
    """Add `entry`, and drop the oldest entries past MAX_BYTES."""
    content = entry
    if os.path.isfile(path):
        with open(path, "rb") as log:
            content = log.read(MAX_BYTES) + entry
    if len(content) > MAX_BYTES:
        content = content[-MAX_BYTES:]
        content = content[max(content.find(_SEPARATOR), 0) :]
    replace_file(path, content, private=True)
