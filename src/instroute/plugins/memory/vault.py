"""What an Obsidian vault's settings say of its files: which are templates, and which are excluded."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any
from unicodedata import normalize

from instroute import InstrouteError
from instroute.project.root import VAULT, folders_upwards
from instroute.storage.json_values import text_at
from instroute.text.files import read_text
from instroute.text.words import fold

_PATTERN_SECONDS = 0.1  # for each path
_MAX_SETTINGS_BYTES = 1_000_000
# Where Obsidian and its Templater plugin name their folders.
_SETTINGS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}
_USUAL_NAME = re.compile(r"[\W\d_]*templates?")  # also "_templates" and "99 - Templates"


def template_folders(folder: Path) -> tuple[str, ...]:
    """Return the template folders that an Obsidian vault's settings name, as prefixes of paths from `folder`."""
    vault = _vault_around(folder)
    if vault is None:
        return ()
    starts = []
    for file, key in _SETTINGS.items():
        named = vault / text_at(_settings(vault, file), key).strip("/")
        if folder in named.parents:
            starts.append(fold(f"{named.relative_to(folder)}{os.sep}"))
    return tuple(starts)


def is_template(relative_path: str, folders: tuple[str, ...]) -> bool:
    path = fold(relative_path)
    return path.startswith(folders) or any(map(_USUAL_NAME.fullmatch, path.split(os.sep)[:-1]))


def excluded_among(relative_paths: Collection[str], folder: Path) -> set[str]:
    """Return those of the paths from `folder` that the vault lists under "Excluded files"."""
    vault = _vault_around(folder)
    if vault is None:
        return set()
    filters = _settings(vault, "app.json").get("userIgnoreFilters")
    if not isinstance(filters, list):
        return set()
    start = "".join(f"{part}/" for part in folder.relative_to(vault).parts)
    from_vault = {path: normalize("NFC", start + path.replace(os.sep, "/")) for path in relative_paths}
    excluded: set[str] = set()
    for written in filters:
        if isinstance(written, str) and written.strip():
            excluded.update(_matching(normalize("NFC", written.strip()), from_vault, normalize("NFC", start)))
    return excluded


def _matching(written: str, from_vault: dict[str, str], start: str) -> list[str]:
    """Apply a filter, which is the start of a path or a /regular expression/. It cannot exclude all of `start`."""
    import regex  # slow to import, and unlike `re` it has a time limit

    pattern = "^" + regex.escape(written)
    if len(written) > len("//") and written[0] == written[-1] == "/":
        pattern = written[1:-1]
    try:
        search = regex.compile(pattern, regex.IGNORECASE).search
        if start and search(start, timeout=_PATTERN_SECONDS):
            return []
        return [path for path, full in from_vault.items() if search(full, timeout=_PATTERN_SECONDS)]
    except (regex.error, TimeoutError, RecursionError):
        return []


def _vault_around(folder: Path) -> Path | None:
    vaults = (Path(above) for above in folders_upwards(folder) if os.path.isdir(Path(above, VAULT)))
    return next(vaults, None)


def _settings(vault: Path, name: str) -> dict[str, Any]:
    file = vault / VAULT / name
    try:
        settings = json.loads(read_text(file, str(file), _MAX_SETTINGS_BYTES))
    except (InstrouteError, ValueError, RecursionError):
        return {}
    if isinstance(settings, dict):
        return settings
    return {}
