"""Planning the files that a project's library lacks. An existing file is never replaced."""

import os
from pathlib import Path
from typing import NamedTuple

from instroute.errors import InstrouteError
from instroute.library.fields import read_fields
from instroute.library.formats import find_sources
from instroute.library.keymaps import names_in_keymaps
from instroute.library.schema import CONFIG_KEYS
from instroute.library.yamltree import parse_yaml
from instroute.project.boundary import stays_inside
from instroute.project.files import read_text
from instroute.project.root import PROJECT_LIBRARY, VAULT_INSTRUCTIONS
from instroute.setup.starters import KEYMAP_HEAD, starter_entries, starter_files


class Scaffold(NamedTuple):
    files: dict[Path, bytes]
    added: list[str]  # the starter's instructions that are copied
    adopted: list[str]  # the folders of rules that a new config.yaml routes
    notes: list[str]


def plan_library(root: Path, starter: str) -> Scaffold:
    instructions = root / PROJECT_LIBRARY / "instructions"
    plan = Scaffold(files={}, added=[], adopted=[], notes=[])
    present = _names_in(instructions, root)
    for source in _plan_config(plan, root):
        present |= _names_in(source, root)

    for name, content in starter_files(starter).items():
        path = instructions / f"{name}.md"
        if name not in present and not os.path.lexists(path):
            plan.files[path] = content
            plan.added.append(name)
    if not plan.added and not os.path.lexists(instructions):
        plan.files[instructions / ".gitkeep"] = b""

    entries = starter_entries(starter)
    if VAULT_INSTRUCTIONS in plan.adopted:
        # A vault's own files get the keywords that the `notes` starter has for files of the same name.
        names = _names_in(root / VAULT_INSTRUCTIONS, root)
        entries |= {name: entry for name, entry in starter_entries("notes").items() if name in names}
    plan.files.update(_plan_keymap(root, starter, entries, present.union(plan.added)))
    return plan


def _plan_config(plan: Scaffold, root: Path) -> list[Path]:
    """Add a config.yaml that routes other tools' rules, or notes on what the existing one lacks. Return its sources."""
    path = root / PROJECT_LIBRARY / "config.yaml"
    found = [folder for folder in find_sources(root) if stays_inside(root / folder, root)]
    if not os.path.lexists(path):
        plan.files[path] = _new_config(found)
        plan.adopted.extend(found)
        return [root / folder for folder in found]

    sources = _listed_sources(path, root)
    for folder in found:
        if root / folder not in sources:
            plan.notes.append(f"To route {folder}/ too, add it to `sources` in {PROJECT_LIBRARY}/config.yaml.")
    return sources


def _new_config(sources: list[str]) -> bytes:
    text = Path(__file__).with_name("config_template.yaml").read_text(encoding="utf-8")
    if sources:
        text = text.replace("# sources: []", f"sources: [{', '.join(sources)}]")
    return text.encode()


def _listed_sources(config: Path, root: Path) -> list[Path]:
    """Return the `sources` of a config.yaml. A broken one has none here, and routing reports its fault."""
    if not stays_inside(config, root):
        return []
    try:
        node = parse_yaml(read_text(config), config.name)
        if node is None:
            return []
        fields = read_fields(node, CONFIG_KEYS, config.name, [])
    except (InstrouteError, ValueError):
        return []
    return [root / folder for folder, _file, _line in fields.get("sources", ())]


def _names_in(folder: Path, root: Path) -> set[str]:
    """Return the lower-case names of the instructions directly in `folder`, which a starter's could shadow."""
    if not folder.is_dir() or not stays_inside(folder, root):
        return set()
    names = set()
    for file in folder.iterdir():
        if file.suffix.lower() == ".md" and file.is_file() and stays_inside(file, root):
            names.add(file.stem.lower())
    return names


def _plan_keymap(root: Path, starter: str, entries: dict[str, str], names: set[str]) -> dict[Path, bytes]:
    """Plan a new keymap with the `entries` for those of `names` that no keymap has yet."""
    if not entries:
        return {}
    library = root / PROJECT_LIBRARY
    unmapped = names - names_in_keymaps(library)
    wanted = [entry for name, entry in entries.items() if name in unmapped]
    if not wanted:
        return {}
    text = "\n".join([KEYMAP_HEAD, *wanted])
    return {_unused_keymap_path(library / "keymaps", starter): text.encode()}


def _unused_keymap_path(folder: Path, starter: str) -> Path:
    path = folder / "default.yaml"
    if not os.path.lexists(path):
        return path
    stem = "notes" if starter == "none" else starter  # without a starter, the entries are a vault's
    path = folder / f"{stem}.yaml"
    number = 1
    while os.path.lexists(path):
        number += 1
        path = folder / f"{stem}-{number}.yaml"
    return path
