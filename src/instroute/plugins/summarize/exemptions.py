"""Deciding which reads always get the real text."""

import os
import re
from pathlib import Path

from instroute import Event, InstrouteError, Session
from instroute.hosts.claude.transcripts import latest_requests
from instroute.plugins.summarize.settings import never_globs
from instroute.text.path_case import ignores_case
from instroute.text.paths import from_root, matches

_RECENT_REQUESTS = 3
_SHORTEST_DISTINCTIVE_STEM = 4
_WAYS_TO_ASK_FOR_FULL_TEXT = (
    r"\bin (?:full|its entirety|their entirety)\b",
    r"\b(?:top to bottom|line by line|every line|start to finish)\b",
    r"\b(?:whole|entire|full|complete)\b(?: \S+){0,2} (?:files?|sources?|code|contents?|text|logs?|module|thing)\b",
    r"\bread\w*\b[^.\n]{0,80}\b(?:fully|completely|entirely|whole|entire|all of|it all)\b",
    r"\b(?:fully|completely) read",
    r"\b(?:no|not|don.t|never|without)\b[^.\n]{0,20}\b(?:summar|maps?\b|truncat|skim)",
    r"全文|完整|整个文件",
)


def is_exempt(event: Event, session: Session, path: str) -> bool:
    if _belongs_to_a_skill(path):
        return True
    if _matches_globs(never_globs(session.settings), path, event.project):
        return True
    requests = "\n".join(latest_requests(event, _RECENT_REQUESTS)).casefold()
    if not requests:
        return False
    return _mentions_file(requests, path) or _asks_for_full_text(requests)


def _belongs_to_a_skill(path: str) -> bool:
    for folder in Path(path).parents:
        if os.path.exists(folder / "SKILL.md"):
            return True
    return "/.claude/skills/" in path.replace(os.sep, "/")


def _matches_globs(globs: list[str], path: str, root: str) -> bool:
    if not globs:
        return False

    from instroute.text.globs import glob_rules  # slow to import, and few projects have globs

    rules = []
    for glob in globs:
        try:
            rules += glob_rules(glob)
        except ValueError as error:
            raise InstrouteError(f'a glob under "never" {error}. Simplify it.', "config.yaml") from error
    return matches(rules, from_root(path, root), any_case=ignores_case(root))


def _mentions_file(requests: str, path: str) -> bool:
    name = _shortest_distinctive_name(path).casefold()
    if name not in requests:
        return False
    whole_name = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    return re.search(whole_name, requests, re.ASCII) is not None


def _shortest_distinctive_name(path: str) -> str:
    """Return the file's name, without its extension if the rest is more than a plain word, like "tui-renderer"."""
    name = os.path.basename(path)
    stem, _ = os.path.splitext(name)
    is_plain_word = stem.isalpha() and stem[1:].islower()
    if is_plain_word or len(stem) < _SHORTEST_DISTINCTIVE_STEM:
        return name
    return stem


def _asks_for_full_text(requests: str) -> bool:
    return re.search("|".join(_WAYS_TO_ASK_FOR_FULL_TEXT), requests) is not None
