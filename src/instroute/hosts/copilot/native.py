"""What Copilot CLI loads by itself."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from instroute.hosts.copilot.setup import SETUP
from instroute.hosts.native import DependOn, NativeContext, NativeFile, NativeSkill, OnDemandFile
from instroute.hosts.native_reader import (
    Importer,
    NativeReader,
    Places,
    SkillFile,
    folders_down_to,
    frontmatter_of,
    globs_in,
    is_manual_skill,
    parse_fields,
    strings_in,
    without_code,
)

_FILES_WITH_IMPORTS = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md")
_SKILL_FOLDERS = (".github/skills", ".agents/skills", ".claude/skills")
_EVERY_FILE = (["**"], ["**/*"], ["*"])
_OWN_NAMES = {"coding-agent", "cloud-agent"}  # in `excludeAgent`
_MAX_IMPORT_DEPTH = 7
_MAX_DESCRIPTION = 1024
_IMPORT = re.compile(r"(?<![^\s(])@([\w./-]+)")
_TILDE_FENCE = re.compile(r"^ *~~~.*?(?:^ *~~~|\Z)", re.MULTILINE | re.DOTALL)
_SCOPING_KEY = re.compile("applyTo|paths|excludeAgent")
_SKILL_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


def load_native(start: Path, depend_on: DependOn) -> NativeContext:
    reader = NativeReader(depend_on)
    user = SETUP.user_folder
    folders = folders_down_to(start)
    importer = Importer(reader, _find_imports, _MAX_IMPORT_DEPTH)
    importer.load(user / "copilot-instructions.md", None, user)
    for folder in folders:
        _load_folder(importer, folder, folders[0])
    rules = _rules(user, folders, reader)
    skills = _skills(user, folders, reader)
    return NativeContext(
        files=[*importer.files, *rules.files],
        on_demand=rules.on_demand,
        skills=skills.skills,
        turned_off=[*rules.turned_off, *skills.turned_off],
    )


def load_nested(start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
    importer = Importer(NativeReader(depend_on), _find_imports, _MAX_IMPORT_DEPTH)
    top = folders_down_to(start)[0]
    _load_folder(importer, folder, top)
    return NativeContext(on_demand=[OnDemandFile.in_folder(folder, *file, ["read"]) for file in importer.files])


def _load_folder(importer: Importer, folder: Path, top: Path) -> None:
    for name in _FILES_WITH_IMPORTS:
        importer.load(folder / name, top, top)
    importer.load(folder / "GEMINI.md", top, None)


def _find_imports(text: str) -> list[str]:
    prose = without_code(_TILDE_FENCE.sub("", text))
    return [target.rstrip(".") for target in _IMPORT.findall(prose) if not target.startswith("/")]


def _rules(user: Path, folders: list[Path], reader: NativeReader) -> NativeContext:
    files, on_demand, turned_off = [], [], []
    for path, text in _rule_files(user, folders, reader):
        fields = parse_fields(frontmatter_of(text))
        scope = fields.get("applyTo") or fields.get("paths")
        if _OWN_NAMES.intersection(strings_in(fields.get("excludeAgent"))):
            turned_off.append(path)
        elif not fields and _SCOPING_KEY.search(frontmatter_of(text)):
            continue  # what Copilot makes of broken YAML is unknown
        elif not scope or globs_in(scope) in _EVERY_FILE:
            files.append(NativeFile(path, text))
        else:
            globs = list(filter(_means_the_same_in_gitignore, globs_in(scope)))
            on_demand.append(OnDemandFile(path, text, globs, folders[0], ["read"]))
    return NativeContext(files, on_demand, turned_off=turned_off)


def _rule_files(user: Path, folders: list[Path], reader: NativeReader) -> Iterator[tuple[Path, str]]:
    top = folders[0]
    places: list[tuple[Path, str, Path | None]] = [(user / "instructions", ".instructions.md", None)]
    for folder in dict.fromkeys([top, folders[-1]]):  # and none between them
        places.append((folder / ".github/instructions", ".instructions.md", top))
        places.append((folder / ".claude/rules", ".md", top))
    for folder, suffix, boundary in places:
        for path in reader.files_below(folder, suffix, boundary):
            text = reader.text(path, boundary)
            if text:
                yield path, text.strip()


def _means_the_same_in_gitignore(glob: str) -> bool:
    """Copilot matches a file's own path: a folder's name does not match the files in it, and "!" does not negate."""
    if glob.startswith(("/", "!")):
        return False
    name = glob.rpartition("/")[2]
    return name == "**" or "." in name[1:] or glob.endswith("**/*")


def _skills(user: Path, folders: list[Path], reader: NativeReader) -> NativeContext:
    places: Places = {}
    for name in _SKILL_FOLDERS:
        places |= {folder / name: folders[0] for folder in reversed(folders)}
    places |= {user / "skills": None, Path.home() / ".agents/skills": None}

    disabled = strings_in(reader.config(user / "settings.json", None).get("disabledSkills"))
    listed: dict[str, NativeSkill] = {}  # of two with one name, the first wins
    turned_off = []
    for skill in reader.skills(places):
        if skill.name in disabled or is_manual_skill(skill.fields):
            turned_off.append(skill.path)
        elif _is_valid(skill):
            listed.setdefault(skill.name, NativeSkill(skill.name, skill.path))
    return NativeContext(skills=list(listed.values()), turned_off=turned_off)


def _is_valid(skill: SkillFile) -> bool:
    """Return whether Copilot accepts the skill. Unlike instroute, it needs strictly valid YAML."""
    if not skill.fields or not _SKILL_NAME.fullmatch(skill.name):
        return False
    try:
        yaml.compose(skill.frontmatter, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return False
    return len(str(skill.fields.get("description"))) <= _MAX_DESCRIPTION
