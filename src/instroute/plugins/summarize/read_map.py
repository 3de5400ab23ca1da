"""Makes the map that replaces a read's result, unless the file is exempt or a map would not help."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from instroute import Event, InstrouteError, Outline, Session, Tool
from instroute.hosts.claude.transcripts import latest_requests
from instroute.plugins.summarize.render import MAX_BYTES, count_lines, render
from instroute.text.estimate import estimate_tokens
from instroute.text.files import read_text
from instroute.text.path_case import ignores_case
from instroute.text.paths import from_root, matches

_MAX_MEAN_LINE_LENGTH = 1000  # with longer lines, a range is no smaller than the file
_MAX_SHARE_OF_READ = 0.3
_BUDGET = 8000
_BUDGET_AFTER_AN_ERROR = 2000  # this map is added context, which counts against `max_tokens`
_MAX_CONFLICTS_NAMED = 10
_CONFLICT_MARKER = re.compile(r"\ufeff?(?:<{7,}|>{7})(?: |\r?$)")  # a half-resolved conflict may have only one

_PREFACE = """\
[instroute: this is a MAP of {name} ({lines:,} lines), not its text. Ignore any line numbers in the margin.
For the text, call Read with offset (the first line) and limit (the number of lines) from the ranges below.
Reading the file again without a range gets the text from its start.]
"""
# The host adds its own notice after a read that it cut short. The hook cannot remove that, so it corrects it.
_AFTER_A_CUT_READ = """
[instroute: if a notice says that lines {0}-{1} are shown, it is wrong. No line was: this map covers the whole file.]"""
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


class FileMap(NamedTuple):
    text: str
    kind: str  # of its outline


def map_for_read(event: Event, session: Session, tool: Tool) -> FileMap | None:
    """Return the file's map under a preface for the model, or None if the model should get the real text."""
    path = tool.paths[0]
    if _is_exempt(event, session, path):
        return None
    try:
        text = read_text(path, path, MAX_BYTES)
        outline = session.plugins.first("instroute_outline", Outline, path=Path(path), text=text)
    except InstrouteError:
        return None
    if outline is None or not _is_readable_in_ranges(outline, text):
        return None
    conflicts = _conflict_notice(text)
    if conflicts and not tool.truncated:
        return None  # the real text shows the conflicts, unless the host cut it short

    name = os.path.basename(path)
    if tool.content:
        file_map = _render_within(_BUDGET, outline, text, name)
        if len(file_map) > _MAX_SHARE_OF_READ * len(tool.content):
            return None
    else:
        file_map = _render_within(_BUDGET_AFTER_AN_ERROR, outline, text, name)
    preface = _PREFACE.format(name=name, lines=count_lines(text))
    return FileMap(preface + conflicts + file_map + _cut_read_notice(tool), outline.kind)


def _render_within(budget: int, outline: Outline, text: str, name: str) -> str:
    """Return the default map if it fits `budget`, and otherwise the largest map that does."""
    file_map = render(outline, text, name)
    if estimate_tokens(file_map) <= budget:
        return file_map
    return render(outline, text, name, budget=budget, count=estimate_tokens)


def _cut_read_notice(tool: Tool) -> str:
    if tool.truncated and tool.lines:
        return _AFTER_A_CUT_READ.format(*tool.lines)
    return ""


def _conflict_notice(text: str) -> str:
    numbers = [str(number) for number, line in enumerate(text.split("\n"), 1) if _CONFLICT_MARKER.match(line)]
    if not numbers:
        return ""
    more = " and later" if len(numbers) > _MAX_CONFLICTS_NAMED else ""
    return f"[It has MERGE CONFLICT markers, at lines {', '.join(numbers[:_MAX_CONFLICTS_NAMED])}{more}.]\n"


def _is_readable_in_ranges(outline: Outline, text: str) -> bool:
    if outline.kind == "prose":
        return False  # it may contain instructions, which the model must see whole
    return bool(outline.parts) and len(text) <= count_lines(text) * _MAX_MEAN_LINE_LENGTH


def _is_exempt(event: Event, session: Session, path: str) -> bool:
    """Return whether the file is a skill's, matches `never`, or was asked for in the user's latest messages."""
    if _belongs_to_a_skill(path):
        return True
    if _matches_globs(session.settings.checked("never", list[str]()), path, event.project):
        return True
    requests = "\n".join(latest_requests(event, _RECENT_REQUESTS)).casefold()
    if not requests:
        return False  # this spares compiling the patterns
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
    """Return the file's stem if it is distinctive, as "tui-renderer" is, and otherwise its whole name."""
    name = os.path.basename(path)
    stem, _ = os.path.splitext(name)
    is_plain_word = stem.isalpha() and stem[1:].islower()
    if is_plain_word or len(stem) < _SHORTEST_DISTINCTIVE_STEM:
        return name
    return stem


def _asks_for_full_text(requests: str) -> bool:
    return re.search("|".join(_WAYS_TO_ASK_FOR_FULL_TEXT), requests) is not None
