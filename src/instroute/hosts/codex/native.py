"""What Codex loads by itself."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from instroute.hosts.native import NativeContext, NativeFile, NativeSkill
from instroute.hosts.native_markdown import frontmatter_of, parse_fields, strings_in
from instroute.hosts.native_reader import NativeReader, Places, is_file_name
from instroute.project.boundary import real_path
from instroute.project.worktrees import main_checkout
from instroute.storage.json_values import object_at, text_at

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_DEFAULT_MAX_BYTES = 32 * 1024

Config = dict[str, Any]


def load_native(user: Path, start: Path, reader: NativeReader) -> NativeContext:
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


def load_nested(folder: Path, start: Path, reader: NativeReader) -> NativeContext:
    """It loads nothing after the start. Where a folder has an override, the usual file is not meant for it."""
    override, usual = _NAMES
    if reader.is_file(folder / override):
        return NativeContext(turned_off=[folder / usual])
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
    """Yield one file for each folder. They share a number of bytes, and the one that passes it is cut."""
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
    settings = object_at(config, "skills")
    skills, turned_off = [], []
    for path, boundary in reader.skill_files(_skill_folders(user, folders)):
        fields = parse_fields(frontmatter_of(reader.text(path, boundary) or ""))
        if not fields.get("description"):
            continue
        skill = NativeSkill(str(fields.get("name") or path.parent.name), path)
        if _is_enabled(skill, settings) and _allows_implicit_use(path, boundary, reader):
            skills.append(skill)
        else:
            turned_off.append(path)
    return NativeContext(skills=skills, turned_off=turned_off)


def _skill_folders(user: Path, folders: list[Path]) -> Places:
    places: Places = {}
    for folder in folders:
        places |= {folder / ".agents/skills": folders[0], folder / ".codex/skills": folders[0]}
    places |= {user / "skills": None, Path.home() / ".agents/skills": None}
    return places


def _is_enabled(skill: NativeSkill, settings: Config) -> bool:
    """Go by the last `[[skills.config]]` entry that has the skill's name or path."""
    if settings.get("include_instructions") is False:
        return False
    entries = settings.get("config")
    if not isinstance(entries, list):
        return True
    for entry in reversed(entries):
        if isinstance(entry, dict) and _selects(entry, skill):
            return entry.get("enabled") is not False
    return True


def _selects(entry: Config, skill: NativeSkill) -> bool:
    path = text_at(entry, "path")
    if path and path.isprintable():
        return real_path(os.path.expanduser(path)) == real_path(skill.path)
    return entry.get("name") == skill.name


def _allows_implicit_use(skill_file: Path, boundary: Path | None, reader: NativeReader) -> bool:
    metadata = parse_fields(reader.text(skill_file.parent / "agents/openai.yaml", boundary) or "")
    return object_at(metadata, "policy").get("allow_implicit_invocation") is not False
