"""What Gemini CLI loads by itself."""

import re
from pathlib import Path
from typing import Any

from instroute.hosts.gemini.setup import SETUP
from instroute.hosts.native import DependOn, NativeContext, NativeSkill, OnDemandFile
from instroute.hosts.native_reader import (
    Importer,
    NativeReader,
    Places,
    folders_down_to,
    is_file_name,
    strings_in,
    without_code,
)
from instroute.storage.json_values import object_at, text_at

_DEFAULT_NAME = "GEMINI.md"
_MAX_IMPORT_DEPTH = 5
_LOADING_TOOLS = ("read", "write", "edit")
_IMPORT = re.compile(r"(?<!\S)@([A-Za-z./]\S*)")
_NOT_IN_A_NAME = re.compile(r'[:\\/<>*?"|]')

Settings = dict[str, Any]


def load_native(start: Path, depend_on: DependOn) -> NativeContext:
    """In a folder that is not trusted, Gemini CLI loads only the user's own files."""
    depend_on(SETUP.trust_file)
    reader = NativeReader(depend_on)
    user = SETUP.user_folder
    layers = [reader.config(user / "settings.json", None)]
    skill_folders: Places = {user / "skills": None, user.parent / ".agents/skills": None}
    folders = []
    if SETUP.trusts(start):
        folders = folders_down_to(start)
        layers.append(reader.config(start / ".gemini/settings.json", folders[0]))
        skill_folders.setdefault(start / ".gemini/skills", folders[0])
        skill_folders.setdefault(start / ".agents/skills", folders[0])
    if _merged(layers, "context").get("memoryBoundaryMarkers", [".git"]) != [".git"]:
        folders = folders[-1:]  # with other markers, only the launch folder is sure to be searched

    importer = Importer(reader, _find_imports, _MAX_IMPORT_DEPTH)
    for name in _file_names(layers):
        # A repository may choose the names, and the user's folder also contains credentials.
        if name.endswith(".md"):
            importer.load(user / name, None, user)
        for folder in folders:
            importer.load(folder / name, folders[0], folders[0])
    return _skills(skill_folders, layers, reader)._replace(files=importer.files)


def load_nested(start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
    if not SETUP.trusts(start):
        return NativeContext()
    reader = NativeReader(depend_on)
    top = folders_down_to(start)[0]
    layers = [
        reader.config(SETUP.user_folder / "settings.json", None),
        reader.config(start / ".gemini/settings.json", top),
    ]
    importer = Importer(reader, _find_imports, _MAX_IMPORT_DEPTH)
    for name in _file_names(layers):
        importer.load(folder / name, top, top)
    return NativeContext(on_demand=[OnDemandFile.in_folder(folder, *file, _LOADING_TOOLS) for file in importer.files])


def _merged(layers: list[Settings], section: str) -> Settings:
    merged: Settings = {}
    for layer in layers:
        merged |= object_at(layer, section)
    return merged


def _file_names(layers: list[Settings]) -> list[str]:
    configured = strings_in(_merged(layers, "context").get("fileName"))
    return [*filter(is_file_name, configured), _DEFAULT_NAME]


def _find_imports(text: str) -> list[str]:
    return _IMPORT.findall(without_code(text))


def _skills(folders: Places, layers: list[Settings], reader: NativeReader) -> NativeContext:
    found = []
    for file in reader.skills(folders, depth=1):
        if text_at(file.fields, "name") and text_at(file.fields, "description"):
            found.append(NativeSkill(_NOT_IN_A_NAME.sub("-", file.name), file.path))
    turned_off = [skill.path for skill in found if _is_disabled(skill.name, layers)]
    # Of two with one name, the last wins.
    listed = {skill.name: skill for skill in found if skill.path not in turned_off}
    return NativeContext(skills=list(listed.values()), turned_off=turned_off)


def _is_disabled(name: str, layers: list[Settings]) -> bool:
    if _merged(layers, "skills").get("enabled") is False:
        return True
    for layer in layers:
        disabled = strings_in(object_at(layer, "skills").get("disabled"))
        if name.lower() in map(str.lower, disabled):
            return True
    return False
