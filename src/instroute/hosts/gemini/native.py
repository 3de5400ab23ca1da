"""What Gemini CLI loads by itself."""

import re
from pathlib import Path
from typing import Any

from instroute.hosts.native import NativeContext, NativeFile, NativeSkill, OnDemandFile
from instroute.hosts.native_markdown import Importer, frontmatter_of, parse_fields, strings_in, without_code
from instroute.hosts.native_reader import NativeReader, Places, folders_down_to, is_file_name
from instroute.storage.json_values import object_at, text_at

_DEFAULT_NAME = "GEMINI.md"
_MAX_IMPORT_DEPTH = 5
_LOADING_TOOLS = ("read", "write", "edit")
_IMPORT = re.compile(r"(?<!\S)@([A-Za-z./]\S*)")
_NOT_IN_A_NAME = re.compile(r'[:\\/<>*?"|]')

Settings = dict[str, Any]


def load_native(user: Path, start: Path, reader: NativeReader, *, is_trusted: bool) -> NativeContext:
    """Of a folder that is not trusted, it loads nothing."""
    layers = [reader.config(user / "settings.json", None)]
    skill_folders: Places = {user / "skills": None, user.parent / ".agents/skills": None}
    folders = []
    if is_trusted:
        folders = folders_down_to(start)
        layers.append(reader.config(start / ".gemini/settings.json", folders[0]))
        skill_folders.setdefault(start / ".gemini/skills", folders[0])
        skill_folders.setdefault(start / ".agents/skills", folders[0])
    if _merged(layers, "context").get("memoryBoundaryMarkers", [".git"]) != [".git"]:
        folders = folders[-1:]  # the one folder that is searched whatever marks the top
    files = _instruction_files(user, folders, layers, reader)
    return _skills(skill_folders, layers, reader)._replace(files=files)


def load_nested(user: Path, folder: Path, start: Path, reader: NativeReader) -> NativeContext:
    top = folders_down_to(start)[0]
    layers = [reader.config(user / "settings.json", None), reader.config(start / ".gemini/settings.json", top)]
    importer = Importer(reader, _find_imports, _MAX_IMPORT_DEPTH)
    for name in _file_names(layers):
        importer.load(folder / name, top, top)
    return NativeContext(on_demand=[OnDemandFile.in_folder(folder, *file, _LOADING_TOOLS) for file in importer.files])


def _merged(layers: list[Settings], section: str) -> Settings:
    merged: Settings = {}
    for layer in layers:
        merged |= object_at(layer, section)
    return merged


def _instruction_files(
    user: Path, folders: list[Path], layers: list[Settings], reader: NativeReader
) -> list[NativeFile]:
    importer = Importer(reader, _find_imports, _MAX_IMPORT_DEPTH)
    for name in _file_names(layers):
        # A repository may choose the names, and the user's folder also holds credentials.
        if name.endswith(".md"):
            importer.load(user / name, None, user)
        for folder in folders:
            importer.load(folder / name, folders[0], folders[0])
    return importer.files


def _file_names(layers: list[Settings]) -> list[str]:
    configured = strings_in(_merged(layers, "context").get("fileName"))
    return [*filter(is_file_name, configured), _DEFAULT_NAME]


def _find_imports(text: str) -> list[str]:
    return _IMPORT.findall(without_code(text))


def _skills(folders: Places, layers: list[Settings], reader: NativeReader) -> NativeContext:
    found = []
    for path, boundary in reader.skill_files(folders, depth=1):
        fields = parse_fields(frontmatter_of(reader.text(path, boundary) or ""))
        if text_at(fields, "name") and text_at(fields, "description"):
            found.append(NativeSkill(_NOT_IN_A_NAME.sub("-", fields["name"]), path))
    turned_off = [skill.path for skill in found if _is_disabled(skill.name, layers)]
    listed = {skill.name: skill for skill in found if skill.path not in turned_off}  # of one name, the last wins
    return NativeContext(skills=list(listed.values()), turned_off=turned_off)


def _is_disabled(name: str, layers: list[Settings]) -> bool:
    if _merged(layers, "skills").get("enabled") is False:
        return True
    for layer in layers:
        disabled = strings_in(object_at(layer, "skills").get("disabled"))
        if name.lower() in map(str.lower, disabled):
            return True
    return False
