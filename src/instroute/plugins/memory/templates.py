"""Telling a vault's templates from its notes."""

import json
import os
import re
from pathlib import Path

from instroute import InstrouteError
from instroute.project.root import VAULT, folders_upwards
from instroute.storage.json_values import text_at
from instroute.text.files import read_text
from instroute.text.words import fold

TYPE = "template"
_MAX_SETTINGS_BYTES = 1_000_000
# Where Obsidian and its Templater plugin name their folders.
_SETTINGS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}
_USUAL_NAME = re.compile(r"[\W\d_]*templates?")  # also "_templates" and "99 - Templates"


def template_folders(folder: Path) -> tuple[str, ...]:
    """Return the template folders that an Obsidian vault's settings name, as prefixes of paths from `folder`."""
    vaults = (Path(above) for above in folders_upwards(folder) if os.path.isdir(Path(above, VAULT)))
    vault = next(vaults, None)
    if vault is None:
        return ()
    starts = []
    for file, key in _SETTINGS.items():
        named = vault / _setting(vault / VAULT / file, key).strip("/")
        if folder in named.parents:
            starts.append(fold(f"{named.relative_to(folder)}{os.sep}"))
    return tuple(starts)


def is_template(relative_path: str, folders: tuple[str, ...]) -> bool:
    path = fold(relative_path)
    return path.startswith(folders) or any(map(_USUAL_NAME.fullmatch, path.split(os.sep)[:-1]))


def _setting(file: Path, key: str) -> str:
    try:
        return text_at(json.loads(read_text(file, str(file), _MAX_SETTINGS_BYTES)), key)
    except (InstrouteError, ValueError, RecursionError, AttributeError):  # the last for JSON that is not an object
        return ""
