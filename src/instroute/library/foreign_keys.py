"""Translating the frontmatter keys of other tools into instroute's triggers."""

import os
import re

from instroute.library.formats import ALWAYS, BY_PATHS, BY_TEXT, NEVER, Format, is_skill
from instroute.library.schema import CLASHING_KEYS, TRIGGER_KEYS, Fields, Key, given_values

# Their key, in lower case, and ours. They do not clash, so they apply in any folder.
_SYNONYMS = {
    "globs": "paths",  # Cursor, Windsurf
    "applyto": "paths",  # Copilot
    "filematchpattern": "paths",  # Kiro
    "alwaysapply": "always",  # Cursor
    "triggers": "keywords",  # OpenHands
    "keys": "keywords",  # lorebook
    "exclude_keys": "exclude",
    "name": "tags",
}
# Keys whose value says when the rule is sent.
_MODES = {
    "inclusion": {"always": ALWAYS, "filematch": BY_PATHS, "auto": BY_TEXT, "manual": NEVER},  # Kiro
    "trigger": {"always_on": ALWAYS, "glob": BY_PATHS, "model_decision": BY_TEXT, "manual": NEVER},  # Windsurf
    "enabled": {"false": NEVER, "no": NEVER, "off": NEVER},  # lorebook
    "disable_model_invocation": {"true": NEVER, "yes": NEVER},  # skills
}
FOREIGN_KEYS = {theirs: TRIGGER_KEYS[ours] for theirs, ours in _SYNONYMS.items()}
FOREIGN_KEYS |= dict.fromkeys(_MODES, Key("text", ""))
FOREIGN_KEYS["excludeagent"] = Key("words", "")  # Copilot

_CODING_AGENTS = frozenset(["coding-agent", "cloud-agent"])
_CATCH_ALL = re.compile(r"[*/]+(?:\.\*)?")


def why_left_out(given: Fields, path: str, rule_format: Format | None) -> str:
    """Say why a rule's own tool never sends it unasked. Return "" if it does."""
    for key, meanings in _MODES.items():
        for value in given_values(given, key):
            if meanings.get(value.lower()) == NEVER:
                return f"manual or disabled ({key.replace('_', '-')}: {value})"
    for agent in given_values(given, "excludeagent"):
        if agent.lower() in _CODING_AGENTS:
            return f"not for coding agents (excludeAgent: {agent})"
    if _mode(given, path, rule_format) != NEVER:
        return ""
    if rule_format and rule_format.empty_paths_disable:
        return "disabled (paths: [])"
    return "manual (it has no globs and no description)"


def translate(given: Fields, path: str, rule_format: Format | None) -> Fields:
    """Return `given` in instroute's keys."""
    fields = _with_our_keys(given)
    if rule_format or is_skill(path):
        fields = {name: values for name, values in fields.items() if name not in CLASHING_KEYS}
    mode = _mode(given, path, rule_format)
    if mode == ALWAYS:
        fields["always"] = [(True, path, 1), *fields.get("always", ())]
    if mode == BY_TEXT:
        fields.pop("paths", None)
    if rule_format or given.keys() - TRIGGER_KEYS.keys():
        fields["paths"] = _without_catch_all(fields.get("paths", []))
    if is_skill(path):  # hosts list their skills themselves
        fields.setdefault("catalogue", [(False, path, 1)])
    return fields


def anchor_globs(fields: Fields, shown: str, rule_format: Format) -> Fields:
    """Make the globs of a package's own rules, as in web/.cursor/rules, start at the project's root."""
    package, found, _ = shown.replace(os.sep, "/").partition(f"/{rule_format.folder}/")
    if not found or os.path.isabs(shown):
        return fields
    globs = [(_inside_package(glob, package), file, line) for glob, file, line in fields.get("paths", ())]
    return fields | {"paths": globs}


def _with_our_keys(given: Fields) -> Fields:
    fields = {name: values for name, values in given.items() if name in TRIGGER_KEYS}
    for name, values in given.items():
        if name in _SYNONYMS:
            ours = _SYNONYMS[name]
            fields[ours] = fields.get(ours, []) + values
    return fields


def _without_catch_all(globs: list[tuple[str, str, int]]) -> list[tuple[str, str, int]]:
    """Drop a glob that matches everything. In another tool's rule it is a habit, and not a choice."""
    narrow = [(glob, file, line) for glob, file, line in globs if not _CATCH_ALL.fullmatch(glob)]
    if narrow != globs and all(glob.startswith("!") for glob, _, _ in narrow):
        return []
    return narrow


def _mode(given: Fields, path: str, rule_format: Format | None) -> str | None:
    """Return when a rule is sent, or None where its triggers say."""
    mode = _stated_mode(given)
    if rule_format and not (mode or _has_triggers(_with_our_keys(given)) or is_skill(path)):
        return _mode_without_triggers(given, rule_format)
    return mode


def _stated_mode(given: Fields) -> str | None:
    for key, meanings in _MODES.items():
        for value in given_values(given, key):
            if value.lower() in meanings:
                return meanings[value.lower()]
    if any(map(_CATCH_ALL.fullmatch, given_values(given, "applyto"))):
        return ALWAYS  # Copilot has no other way to say so
    return None


def _has_triggers(fields: Fields) -> bool:
    if any(given_values(fields, "always")):
        return True
    return any(fields.get(name) for name in ("paths", "keywords", "patterns", "commands"))


def _mode_without_triggers(given: Fields, rule_format: Format) -> str:
    if rule_format.untriggered == NEVER and given.get("description"):
        return BY_TEXT
    if rule_format.empty_paths_disable and given.get("paths") == []:
        return NEVER
    return rule_format.untriggered


def _inside_package(glob: str, package: str) -> str:
    pattern = glob.lstrip("!").removeprefix("./")
    matches_at_any_depth = "/" not in pattern.rstrip("/")
    pattern = pattern.lstrip("/")
    if matches_at_any_depth:
        pattern = f"**/{pattern}"
    if glob.startswith("!"):
        return f"!{package}/{pattern}"
    return f"{package}/{pattern}"
