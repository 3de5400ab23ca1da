"""Checking that a path stays inside a project, even when it goes through symlinks."""

import os
from pathlib import Path

from instroute.errors import InstrouteError


def real_path(path: str | os.PathLike[str]) -> Path:
    # Path.resolve raises on a symlink loop before Python 3.13.
    return Path(os.path.realpath(path))


def is_inside(real: str, real_root: str) -> bool:
    """Return whether `real` is at or below `real_root`, and not in a .git folder. Neither path may have symlinks."""
    path = os.path.normcase(os.path.join(real, ""))
    root = os.path.normcase(os.path.join(real_root, ""))
    return path.startswith(root) and ".git" not in path.removeprefix(root).lower().split(os.sep)


def stays_inside(path: Path, real_root: Path) -> bool:
    """Return whether `path` is inside the project once its symlinks are followed."""
    return is_inside(os.path.realpath(path), str(real_root))


def is_secret(path: Path) -> bool:
    """Return whether `path` is a .env file, or a symlink to one."""
    names = (path.name.lower(), real_path(path).name.lower())
    return any(name.startswith(".env") or name.endswith(".env") for name in names)


def check_destination(path: Path, root: Path, *, own: Path | None = None) -> None:
    """Refuse a file that cannot be made, or that a symlink would put outside the project.

    At and below `own`, instroute replaces files without asking, so no symlink at all is allowed there.
    """
    step = root
    for part in path.relative_to(root).parts:
        step /= part
        problem = _symlink_problem(step, root, own)
        if not problem and step != path and step.exists() and not step.is_dir():
            problem = "This is not a folder"
        if problem:
            kind = "file" if step == path else "folder"
            raise InstrouteError(f"{problem}. Put a real {kind} in its place; nothing was changed.", step)


def _symlink_problem(step: Path, root: Path, own: Path | None) -> str:
    if not stays_inside(step, root):
        return f"This symlink leads out of the project's files, to {real_path(step)}"
    if not step.is_symlink():
        return ""
    if not step.exists():
        return "This symlink leads nowhere"
    if is_secret(step) or (own and step.is_relative_to(own)):
        return f"This symlink leads to {real_path(step)}, which is not instroute's to use"
    return ""
