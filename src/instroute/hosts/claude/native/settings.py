"""The settings that decide what Claude Code loads."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from instroute.hosts.claude.native.paths import LOCAL_SETTINGS, SHARED_SETTINGS, ClaudePaths
from instroute.hosts.claude.native.problems import Problem, Reason
from instroute.hosts.claude.native.reader import Reader
from instroute.hosts.config_files import as_list, as_object
from instroute.storage.json_values import object_at
from instroute.text.globs import glob_rules
from instroute.text.paths import matches

GlobRules = list[tuple[str, bool]]
JsonObject = dict[str, Any]


class ClaudeSettings(NamedTuple):
    exclusions: list[GlobRules]  # from `claudeMdExcludes`
    skill_overrides: JsonObject  # by the name of the skill's folder
    denied: list[str]  # the rules in `permissions.deny`
    has_memory: bool
    memory_index: Path

    def excludes(self, path: Path) -> bool:
        absolute = path.as_posix().lstrip("/")
        return any(matches(rules, absolute) for rules in self.exclusions)


def read_settings(paths: ClaudePaths, reader: Reader) -> ClaudeSettings:
    user = _read_json(paths.user / "settings.json", None, reader)
    layers = [user, _read_json(paths.start / SHARED_SETTINGS, paths.checkout, reader)]
    # Below the top of a repository, and in a worktree, the personal file of the main checkout counts too.
    for folder in dict.fromkeys([paths.start, paths.main_checkout]):
        layers.append(_read_json(folder / LOCAL_SETTINGS, paths.boundary(folder), reader))

    exclusions = []
    denied = []
    skill_overrides: JsonObject = {}
    for layer in layers:
        exclusions += _exclusions(layer)
        denied += as_list(object_at(layer, "permissions").get("deny"))
        skill_overrides |= object_at(layer, "skillOverrides")
    return ClaudeSettings(
        exclusions=exclusions,
        skill_overrides=skill_overrides,
        denied=denied,
        has_memory=_has_memory(layers[::-1]),
        memory_index=_memory_folder(paths, user) / "MEMORY.md",
    )


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true")


def _read_json(path: Path, boundary: Path | None, reader: Reader) -> JsonObject:
    page = reader.page(path, boundary)
    if not page or not page.text:
        return {}
    try:
        return as_object(json.loads(page.text))
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 0)
        reader.problems.append(Problem(Reason.INVALID_SETTINGS, path, line))
        return {}


def _exclusions(settings: JsonObject) -> list[GlobRules]:
    exclusions = []
    for glob in as_list(settings.get("claudeMdExcludes")):
        # They are matched against absolute paths, so a bare file name excludes nothing.
        if isinstance(glob, str) and "/" in glob:
            with suppress(ValueError):
                exclusions.append(glob_rules(glob))
    return exclusions


def _has_memory(by_precedence: list[JsonObject]) -> bool:
    if is_set("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
        return False
    for settings in by_precedence:
        enabled = settings.get("autoMemoryEnabled")
        if isinstance(enabled, bool):
            return enabled
    return True


def _memory_folder(paths: ClaudePaths, user_settings: JsonObject) -> Path:
    # Only the user's own settings count here: a repository must not choose a folder that may be written to.
    written = str(user_settings.get("autoMemoryDirectory"))
    moved = os.path.expanduser(written)
    if os.path.isabs(moved):
        return Path(moved)
    return paths.default_memory_folder
