"""What Codex loads by itself."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from instroute.hosts.codex.setup import SETUP
from instroute.hosts.config_files import as_list
from instroute.hosts.native import DependOn, NativeContext, NativeFile, NativeSkill
from instroute.hosts.native_reader import (
    NativeReader,
    Places,
    SkillFile,
    is_file_name,
    parse_fields,
    strings_in,
)
from instroute.project.boundary import real_path
from instroute.project.worktrees import main_checkout
from instroute.storage.json_values import object_at, text_at

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_DEFAULT_MAX_BYTES = 32 * 1024

Config = dict[str, Any]


def load_native(start: Path, depend_on: DependOn) -> NativeContext:
    reader = NativeReader(depend_on)
    user = SETUP.user_folder
    user_config = reader.config(user / "config.toml", None)
    folders = _project_folders(start, user_config)
    trust = _trust_level(folders, user_config)

    config = dict(user_config)
    if trust == "trusted":
        for folder in folders:
            config |= reader.config(folder / ".codex/config.toml", folders[0])

    files = _user_file(user, reader)
    if trust != "untrusted":
        files += _project_files(folders, config, reader)
    return _skills(user, folders, user_config, reader)._replace(files=files)


def load_nested(start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
    """Codex loads nothing after the start, but a folder's AGENTS.override.md takes the place of its AGENTS.md."""
    override, usual = _NAMES
    if NativeReader(depend_on).is_file(folder / override):
        return NativeContext(turned_off=[folder / usual], overrides=[folder / override])
    return NativeContext()


def _project_folders(start: Path, config: Config) -> list[Path]:
    """Return the folders from the project's root down to `start`."""
    markers = strings_in(config.get("project_root_markers", ".git"))
    folders: list[Path] = []
    for folder in (start, *start.parents):
        folders.insert(0, folder)
        if any(os.path.exists(folder / marker) for marker in markers):
            return folders
    return [start]


def _trust_level(folders: list[Path], config: Config) -> str:
    projects = object_at(config, "projects")
    for folder in (*reversed(folders), main_checkout(folders[0])):
        level = text_at(object_at(projects, str(folder)), "trust_level")
        if level:
            return level
    return ""


def _user_file(user: Path, reader: NativeReader) -> list[NativeFile]:
    for name in _NAMES:
        if not reader.is_file(user / name):
            continue
        text = reader.text(user / name, None)
        if text is None:
            break
        if text.strip():
            return [NativeFile(user / name, text.strip())]
    return []


def _project_files(folders: list[Path], config: Config, reader: NativeReader) -> Iterator[NativeFile]:
    """Yield one file for each folder. They share one limit in bytes, and the file that exceeds it is cut."""
    fallbacks = strings_in(config.get("project_doc_fallback_filenames"))
    names = [*_NAMES, *filter(is_file_name, fallbacks)]
    room = config.get("project_doc_max_bytes", _DEFAULT_MAX_BYTES)
    if not isinstance(room, int) or room < 0:
        return
    for folder in folders:
        path = next((folder / name for name in names if reader.is_file(folder / name)), None)
        if not path:
            continue
        text = reader.text(path, folders[0])
        if text is None:
            return  # how much room it leaves for the others is unknown
        kept = text.encode()[:room]
        if kept.strip():
            room -= len(kept)
            yield NativeFile(path, kept.decode(errors="ignore").strip())


def _skills(user: Path, folders: list[Path], config: Config, reader: NativeReader) -> NativeContext:
    places: Places = {}
    for folder in folders:
        places |= {folder / ".agents/skills": folders[0], folder / ".codex/skills": folders[0]}
    places |= {user / "skills": None, Path.home() / ".agents/skills": None}

    skills, turned_off = [], []
    for skill in reader.skills(places):
        if not skill.fields.get("description"):
            continue
        if _is_enabled(skill, object_at(config, "skills")) and _allows_implicit_use(skill, reader):
            skills.append(NativeSkill(skill.name, skill.path))
        else:
            turned_off.append(skill.path)
    return NativeContext(skills=skills, turned_off=turned_off)


def _is_enabled(skill: SkillFile, settings: Config) -> bool:
    """Go by the last `[[skills.config]]` entry that has the skill's name or path."""
    if settings.get("include_instructions") is False:
        return False
    for entry in reversed(as_list(settings.get("config"))):
        if isinstance(entry, dict) and _selects(entry, skill):
            return entry.get("enabled") is not False
    return True


def _selects(entry: Config, skill: SkillFile) -> bool:
    path = text_at(entry, "path")
    if path and path.isprintable():
        return real_path(os.path.expanduser(path)) == real_path(skill.path)
    return entry.get("name") == skill.name


def _allows_implicit_use(skill: SkillFile, reader: NativeReader) -> bool:
    metadata = parse_fields(reader.text(skill.path.parent / "agents/openai.yaml", skill.boundary) or "")
    return object_at(metadata, "policy").get("allow_implicit_invocation") is not False
