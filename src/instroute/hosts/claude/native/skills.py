"""The list of skills and commands that the model gets."""

from collections.abc import Iterator
from pathlib import Path

from instroute.hosts.claude.native.page import Page
from instroute.hosts.claude.native.paths import ClaudePaths
from instroute.hosts.claude.native.problems import Problem, Reason
from instroute.hosts.claude.native.reader import Reader
from instroute.hosts.claude.native.settings import ClaudeSettings
from instroute.hosts.native_reader import folders_down_to, is_manual_skill

MAX_DESCRIPTION = 1536
# The default model's list has 30,000 characters, of which Claude Code's own skills take the rest.
MAX_LISTING = 23_600
_MAX_FIRST_LINE = 100
_HIDDEN_FROM_THE_MODEL = ("off", "user-invocable-only")


def list_skills(paths: ClaudePaths, settings: ClaudeSettings, reader: Reader) -> list[str]:
    """Return one line for each skill. Each is named, and described while there is room."""
    skills = find_skills(paths, settings, reader)
    room = MAX_LISTING
    for name, page in skills.items():
        room -= len(_label(name, page)) + 1

    lines = []
    undescribed = []
    for name, page in skills.items():
        line = _label(name, page)
        if settings.skill_overrides.get(name) == "name-only":
            lines.append(line)
            continue
        description = f": {_cut_description(page, reader)}"
        if len(description) <= room:
            line += description
            room -= len(description)
        else:
            undescribed.append(page.path)
        lines.append(line)
    if undescribed:
        reader.problems.append(Problem(Reason.SKILL_LIST_FULL, undescribed[0], 1, amount=len(undescribed)))
    return lines


def find_skills(paths: ClaudePaths, settings: ClaudeSettings, reader: Reader) -> dict[str, Page]:
    """Return the listed skills by name. Of two with one name, the first wins."""
    skills: dict[str, Page] = {}
    for folder, boundary in _claude_folders(paths).items():
        for name, path in _skill_files(folder, boundary, reader):
            page = reader.page(path, boundary)
            if not page:
                continue
            if is_manual_skill(page.fields) or settings.skill_overrides.get(name) in _HIDDEN_FROM_THE_MODEL:
                reader.turned_off.append(path)
            elif not page.fields.get("paths"):
                skills.setdefault(name, page)
    return skills


def _claude_folders(paths: ClaudePaths) -> dict[Path, Path | None]:
    """Return each folder that may have skills, with its boundary: the user's, then the project's from the nearest."""
    folders: dict[Path, Path | None] = {paths.user: None}
    for folder in reversed(folders_down_to(paths.start)):
        folders.setdefault(folder / ".claude", paths.checkout)
    return folders


def _skill_files(claude_folder: Path, boundary: Path | None, reader: Reader) -> Iterator[tuple[str, Path]]:
    """Yield the name and the file of each skill and command."""
    for folder in reader.children_of(claude_folder / "skills", boundary):
        yield folder.name, folder / "SKILL.md"
    commands = claude_folder / "commands"
    for path in reader.markdown_below(commands, boundary):
        parts = path.relative_to(commands).with_suffix("").parts
        yield ":".join(parts), path


def _label(name: str, page: Page) -> str:
    title = page.fields.get("name")
    if title and title != name:
        return f"- {name} ({title})"
    return f"- {name}"


def _cut_description(page: Page, reader: Reader) -> str:
    text = _description(page)
    if len(text) <= MAX_DESCRIPTION:
        return text
    reader.problems.append(Problem(Reason.DESCRIPTION_CUT, page.path, 1, amount=len(text)))
    return text[: MAX_DESCRIPTION - 1] + "…"


def _description(page: Page) -> str:
    description = page.fields.get("description")
    if not description:
        first_line, _, _ = page.text.partition("\n")
        description = first_line.lstrip("# ")[:_MAX_FIRST_LINE]
    text = str(description).strip()
    when_to_use = page.fields.get("when_to_use")
    if when_to_use:
        return f"{text} - {when_to_use}"
    return text
