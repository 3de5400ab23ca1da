"""The starter libraries that ship with instroute, and the project's existing rules, which decide on a starter."""

from pathlib import Path
from typing import NamedTuple

from instroute.hosts.setup import host_setups
from instroute.library.formats import RULE_FOLDERS
from instroute.project.root import PROJECT_LIBRARY, VAULT

STARTERS = ("code", "notes", "none")
SAMPLE_PROMPTS = {
    "code": "Write a test for this, then commit it",
    "notes": "Help me organize my inbox and link related notes",
}
KEYMAP_HEAD = """\
# Which words bring which file of instructions/. A keyword matches in any inflection.
# A `default` file is sent when a prompt matches nothing.
"""
_OTHER_TOOLS_FILES = (".cursorrules", ".windsurfrules")


class StarterChoice(NamedTuple):
    name: str
    reason: str = ""  # for the choice, if the user should hear it


def choose_starter(root: Path, named: str | None) -> StarterChoice:
    if named:
        return StarterChoice(named)
    if _has_content(root / PROJECT_LIBRARY):
        return StarterChoice("none")
    if (root / VAULT).is_dir():
        return StarterChoice("notes", "this is an Obsidian vault")
    rules = _find_existing_rules(root)
    if rules:
        return StarterChoice("none", f"general advice could contradict {rules}")
    return StarterChoice("code")


def starter_files(starter: str) -> dict[str, bytes]:
    """Return each instruction's content, by name."""
    folder = _starters_folder() / "instructions" / starter
    return {file.stem: file.read_bytes() for file in sorted(folder.glob("*.md"))}


def starter_entries(starter: str) -> dict[str, str]:
    """Return each instruction's keymap entry as it is written, by name. Blank lines set the entries apart."""
    if starter == "none":
        return {}
    keymap = _starters_folder() / "keymaps" / f"{starter}.yaml"
    entries = {}
    for entry in keymap.read_text(encoding="utf-8").split("\n\n"):
        name, _, _ = entry.partition(".md:")
        entries[name] = entry.strip() + "\n"
    return entries


def _starters_folder() -> Path:
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "starters"
    if in_wheel.is_dir():
        return in_wheel
    return package.parents[1]  # a checkout has them at its top


def _find_existing_rules(root: Path) -> str | None:
    """Return the name of a file or folder in which the project has rules for any coding agent."""
    names: list[str] = []
    for host in host_setups().values():
        names += host.instruction_files
    for name in (*names, *RULE_FOLDERS, *_OTHER_TOOLS_FILES):
        if _has_content(root / name):
            return name
    return None


def _has_content(path: Path) -> bool:
    """Return whether `path` is a file, or a folder that is not empty."""
    if path.is_dir():
        return any(path.iterdir())
    return path.is_file()
