"""Looking at the instructions that a project had before instroute."""

from pathlib import Path

from instroute.hosts.setup import host_setups
from instroute.library.formats import RULE_FOLDERS
from instroute.project.root import PROJECT_LIBRARY

_OTHER_TOOLS_FILES = (".cursorrules", ".windsurfrules")
_BYTES_WORTH_SPLITTING = 5000
_BYTES_TO_SEARCH = 2_000_000


def find_existing_rules(root: Path) -> str | None:
    """Return the name of a file or folder in which the project has rules for any coding agent."""
    names: list[str] = []
    for host in host_setups().values():
        names += host.instruction_files
    for name in (*names, *RULE_FOLDERS, *_OTHER_TOOLS_FILES):
        if has_content(root / name):
            return name
    return None


def find_file_to_split(root: Path) -> str | None:
    """Return the largest file that a host loads on every turn, if it is worth splitting and has not been."""
    sizes = {}
    for host in host_setups().values():
        for name in host.files_to_split:
            path = root / name
            if path.is_file() and not path.is_symlink():
                sizes[name] = path.stat().st_size
    if not sizes:
        return None
    largest = max(sizes, key=lambda name: sizes[name])
    if sizes[largest] < _BYTES_WORTH_SPLITTING or is_split(root / largest):
        return None
    return largest


def has_content(path: Path) -> bool:
    """Return whether `path` is a file, or a folder that is not empty."""
    if path.is_dir():
        return any(path.iterdir())
    return path.is_file()


def is_split(path: Path) -> bool:
    """Return whether the file links to topics in the library."""
    with path.open("rb") as file:
        start = file.read(_BYTES_TO_SEARCH)
    return f"{PROJECT_LIBRARY}/instructions".encode() in start
