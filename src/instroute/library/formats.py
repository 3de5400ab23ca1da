"""Other tools' rule files: where they are kept, and which files there are rules."""

import os
import re
from typing import NamedTuple

from instroute.project.root import VAULT_INSTRUCTIONS
from instroute.project.walk import walk_files

# When a rule is sent.
ALWAYS = "always"
BY_PATHS = "paths"
BY_TEXT = "text"
NEVER = "never"


class Format(NamedTuple):
    folder: str  # from the project's root
    suffix: str = ""  # by which its files are known in any other folder
    untriggered: str = BY_TEXT  # when its tool sends a rule that has no globs or keywords
    on_demand: bool = False  # it has skills for single tasks, and no standing rules
    empty_paths_disable: bool = False  # `paths: []` turns a rule off


FORMATS = (
    Format(".cursor/rules", ".mdc", untriggered=NEVER),  # unless it has a description
    Format(".github/instructions", ".instructions.md", untriggered=NEVER),
    Format(".claude/rules", untriggered=ALWAYS),
    Format(".claude/skills", on_demand=True),
    Format(VAULT_INSTRUCTIONS),
    Format(".claude/lorebook"),
    Format(".kiro/steering", untriggered=ALWAYS),
    Format(".windsurf/rules"),
    Format(".devin/rules"),
    Format(".cline/rules", untriggered=ALWAYS, empty_paths_disable=True),
    Format(".clinerules", untriggered=ALWAYS, empty_paths_disable=True),
    Format(".openhands/microagents", untriggered=ALWAYS),
    Format(".openhands/skills", untriggered=ALWAYS),
    Format(".agents/skills", on_demand=True),
    Format(".github/skills", on_demand=True),
    Format(".gemini/skills", on_demand=True),
)
# The folders of standing rules, which a starter's general advice could contradict.
RULE_FOLDERS = tuple(known.folder for known in FORMATS if not known.on_demand)
_SKILL_FOLDERS = tuple(known.folder for known in FORMATS if known.on_demand)

SKILL = "skill.md"
SKILL_RULES = "skill-rules.json"
_OWN_SKILL = re.compile(r"/skills/instroute-[^/]+/skill\.md$")  # which `init` writes
_NOT_RULES = re.compile(r"/\.clinerules/(?:workflows|hooks)/|/(?:skills|microagents)/readme\.md$")


def format_of(path: str) -> Format | None:
    """Return the format of a file, going by its folder or else by its suffix."""
    path = _comparable(path)
    for known in FORMATS:
        if f"/{known.folder}/" in path:
            return known
    for known in FORMATS:
        if known.suffix and path.endswith(known.suffix):
            return known
    return None


def is_skill(path: str) -> bool:
    return os.path.basename(path).lower() == SKILL


def rules_among(paths: list[str]) -> list[str]:
    """Return `paths` without the files that are no rules, such as the other files of a skill."""
    skills = set(filter(is_skill, paths))
    skill_folders = tuple(os.path.join(os.path.dirname(path), "") for path in skills)
    rules = []
    for path in paths:
        is_other_file = path.startswith(skill_folders) or _NOT_RULES.search(_comparable(path))
        if (path in skills or not is_other_file) and not _is_own_skill(path):
            rules.append(path)
    return rules


def is_loose_among_skills(path: str, source: str) -> bool:
    """Return whether a file of the folder `source` is in a folder of skills, but is not the SKILL.md of one."""
    # Folders further up do not count: a user may name a folder inside a skill, or work on a skill as a project.
    above = os.path.dirname(os.path.dirname(source))
    path = _comparable(f"/{path.removeprefix(above)}")
    for folder in _SKILL_FOLDERS:
        _, found, inside = path.partition(f"/{folder}/")
        if found:
            return not inside.endswith(f"/{SKILL}")
    return False


def find_sources(root: str | os.PathLike[str]) -> list[str]:
    """Return the folders in which a project has other tools' rules."""
    return [known.folder for known in FORMATS if _has_rules(os.path.join(root, known.folder))]


def _has_rules(folder: str) -> bool:
    def may_enter(path: str) -> bool:
        return path == folder or not os.path.islink(path)

    paths = [entry.path for entry in walk_files(folder, (".md", ".mdc"), may_enter=may_enter, skip_hidden=False)]
    return any(not is_loose_among_skills(path, folder) for path in rules_among(paths))


def _is_own_skill(path: str) -> bool:
    return bool(_OWN_SKILL.search(_comparable(path)))


def _comparable(path: str) -> str:
    return path.replace(os.sep, "/").lower()
