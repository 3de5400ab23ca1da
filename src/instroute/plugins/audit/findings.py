"""The findings that need only the files: those that do not load, dates, to-do lists, repeats, dead links."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.claude.native.context import ClaudeContext
from instroute.hosts.claude.native.instructions import MAX_IMPORT_DEPTH, InstructionFile
from instroute.hosts.claude.native.memory import MAX_CHARACTERS, MAX_LINES, MemoryIndex
from instroute.hosts.claude.native.page import Page
from instroute.hosts.claude.native.problems import Reason
from instroute.hosts.claude.native.reader import MAX_FOLDERS, Reader, is_allowed
from instroute.hosts.claude.native.skills import MAX_DESCRIPTION
from instroute.project.boundary import real_path
from instroute.text.prices import show_dollars
from instroute.text.words import BREAK, words

_KINDS_AND_MESSAGES = {
    Reason.OFF_LIMITS: (
        "not-counted",
        "This leads out of the project or to a .env file, so it is not counted. Check where it leads.",
    ),
    Reason.DEAD_SYMLINK: ("dead-link", "This symlink leads nowhere. Mend it or remove it."),
    Reason.UNREADABLE: ("not-counted", "{detail}"),
    Reason.INVALID_SETTINGS: ("not-counted", "This is not valid JSON, so its settings are ignored. Mend it."),
    Reason.TOO_MANY_FOLDERS: (
        "not-counted",
        f"Only {MAX_FOLDERS:,} folders were searched for nested files. Audit a smaller folder.",
    ),
    Reason.AGENTS_FILE_SKIPPED: (
        "not-loaded",
        "Claude Code skips this where there is a CLAUDE.md. To load it, add the line @AGENTS.md there.",
    ),
    Reason.IMPORT_OFF_LIMITS: (
        "not-counted",
        "@{detail} is outside the project or a .env file, so it is not counted. Check that you want it.",
    ),
    Reason.IMPORT_MISSING: (
        "dead-link",
        "@{detail} does not exist in this file's folder, where an import starts. Mend the path, or remove it.",
    ),
    Reason.IMPORT_TOO_DEEP: (
        "not-loaded",
        f"@{{detail}} is over {MAX_IMPORT_DEPTH} imports deep, so the model never sees it. Import it higher up.",
    ),
    Reason.IMPORT_NOT_TEXT: (
        "not-loaded",
        "Claude Code skips @{detail} for its suffix, so the model never sees it. Import a .md file instead.",
    ),
    Reason.DESCRIPTION_CUT: (
        "not-loaded",
        f"The description has {{amount:,}} characters, and the model sees {MAX_DESCRIPTION:,}. Shorten it.",
    ),
    Reason.SKILL_LIST_FULL: (
        "not-loaded",
        "The skill list is full: about {amount:,} lose their description. Shorten or remove some skills.",
    ),
}
_TOP_LINES = 20
_MAX_STUB_LINES = 20
_MIN_REPEATED_WORDS = 8
_SECTION_START = re.compile(r"#|\*\*|.*:\W*$")  # a heading, a bold title or the lead-in of a list
_TODAY_IS = r"today is|today['\u2019]s date(?: is|:)|current (?:date|time)(?: is|:)"
_YEAR_OR_WEEKDAY = r"20\d\d|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_TODAY = re.compile(rf"\b(?:{_TODAY_IS}).{{0,30}}\b(?:{_YEAR_OR_WEEKDAY})\b", re.IGNORECASE)
_STAMP = re.compile(r"\W*+(?:last )?(?:updated|modified|generated|date)\b.{0,20}\d", re.IGNORECASE)
_STATUS_NAME = (
    r"to[- ]?dos?(?: list)?|(?:current|project) (?:sprint|tasks?|focus|work)|(?:work )?in progress"
    r"|next steps|recent changes|backlog|wip"
)
_STATUS_HEADING = re.compile(rf"#\W*+(?:{_STATUS_NAME})\W*+(?:\(.*)?$", re.IGNORECASE)
_STATUS_LINE = re.compile(rf"[-*+] \[x\] |[-*+> ]*+(?:{_STATUS_NAME}|current status|fixme)\**:", re.IGNORECASE)
_OPEN_BOX = re.compile(r"[-*+] \[ \] ")
_CHECKLIST = re.compile(r"check|before|after|review|when|done|verif", re.IGNORECASE)
LONG_INDEX_LINES = 150
_REMEDY = "Run `instroute audit --prune`, or move detail into topic files."
_MENTION = re.compile(r"\[\[(?P<wiki_name>[^\[\]|#]++)|(?P<word>[\w.-]++)")


class Finding(NamedTuple):
    kind: str
    path: Path
    line: int  # 0 for the file as a whole
    message: str  # the evidence, and then the remedy
    dollars: float = 0  # what it cost in past conversations, where they show that
    tokens: Mapping[str, int] = {}  # of each thing that is unused
    settings: Mapping[str, object] = {}  # that turn those off

    @property
    def cost(self) -> str:
        """The sentences on what it has cost."""
        sentences = []
        if self.dollars:
            sentences.append(f"It has cost about {show_dollars(self.dollars)}.")
        if self.tokens:
            sentences.append(f"Tokens: {', '.join(f'{name} {size:,}' for name, size in self.tokens.items())}.")
        return " ".join(sentences)


def check_files(context: ClaudeContext) -> Iterator[Finding]:
    for problem in context.problems:
        if problem.reason == Reason.AGENTS_FILE_SKIPPED and not _has_most_rules(problem.path, context):
            continue
        kind, template = _KINDS_AND_MESSAGES[problem.reason]
        message = template.format(detail=problem.detail, amount=problem.amount)
        yield Finding(kind, problem.path, problem.line, message)
    for file in context.instructions:
        yield from _check_instruction_file(file)

    always_loaded = [file.page for file in context.instructions if not file.when]
    index = context.memory.index
    if index:
        always_loaded.append(index.page)
        yield from _check_index_size(index)
        yield from _find_dates(index.page)
        yield from _find_dead_links(index.page, None)
    yield from _find_orphans(context.memory.pages, context.settings.memory_index)
    yield from _find_repeats(always_loaded, context.paths.start)


def _has_most_rules(agents_file: Path, context: ClaudeContext) -> bool:
    """Return whether what loads from its folder is only a stub. Two full files are copies, or are meant to differ."""
    pages = [file.page for file in context.instructions if file.page.path.is_relative_to(agents_file.parent)]
    loaded = {line.text.strip() for page in pages for line in page.lines}
    skipped = Reader().page(agents_file, agents_file.parent)
    if not skipped or len(loaded) > _MAX_STUB_LINES:
        return False
    return len({line.text.strip() for line in skipped.lines} - loaded) >= len(loaded)


def _check_instruction_file(file: InstructionFile) -> Iterator[Finding]:
    if file.page.path.suffix.lower() != ".md":
        return
    yield from _find_dead_links(file.page, file.boundary)
    if file.kind == "rule" and "paths" not in file.page.fields and file.page.fields.get("globs"):
        message = "Claude Code ignores `globs`, so this rule loads in every conversation. Rename the key to `paths`."
        yield Finding("always-loaded", file.page.path, 1, message)
    if not file.when:
        yield from _find_dates(file.page)
        yield from _find_status(file.page)


def short_path(path: Path, start: Path) -> str:
    """Return `path` from the starting folder or else from "~", if it is below either."""
    if path.is_relative_to(start):
        return path.relative_to(start).as_posix()
    if path.is_relative_to(Path.home()):
        return "~/" + path.relative_to(Path.home()).as_posix()
    return str(path)


def _find_dates(page: Page) -> Iterator[Finding]:
    """Only a stamp such as "Last updated" counts, since other dates do not change."""
    message = "Each change to this date breaks the prompt cache for all that follows it. Remove it."
    top = {line.number for line in page.lines[:_TOP_LINES]}
    for number, text in page.prose:
        if (number in top and _STAMP.match(text)) or _TODAY.search(text):
            yield Finding("date", page.path, number, message)


def _find_status(page: Page) -> Iterator[Finding]:
    """Yield the first to-do item or status line of each section."""
    message = "To-do lists and status go stale, and each edit breaks the cache. Move this to a file of its own."
    heading = ""
    is_reported = False
    for number, text in page.prose:
        if text.startswith("#"):
            heading = text
            is_reported = False
        if not is_reported and _is_status(text, heading):
            is_reported = True
            yield Finding("status", page.path, number, message)


def _is_status(text: str, heading: str) -> bool:
    if _OPEN_BOX.match(text):
        # Open boxes under a heading such as "Before you commit" are a standing checklist.
        return not _CHECKLIST.search(heading)
    return bool(_STATUS_HEADING.match(text) or _STATUS_LINE.match(text))


def _find_repeats(pages: list[Page], start: Path) -> Iterator[Finding]:
    """Yield one finding for each run of lines that the model has already been given."""
    first_seen: dict[tuple[str, ...], tuple[Path, int]] = {}
    for page in pages:
        firsts = {number: first_seen.setdefault(key, (page.path, number)) for number, key in _long_lines(page)}
        repeated = {number for number, first in firsts.items() if first != (page.path, number)}
        for is_repeat, numbers in groupby(firsts, key=repeated.__contains__):
            number, *more = numbers
            path, line = firsts[number]
            # Two sections may each need a line or two, as when they describe similar things.
            if is_repeat and (len(more) > 1 or path != page.path or _in_one_section(page, line, number)):
                message = f"This text also stands at {short_path(path, start)}:{line}. Keep one."
                yield Finding("repeat", page.path, number, message)


def _long_lines(page: Page) -> Iterator[tuple[int, tuple[str, ...]]]:
    for number, text in page.outside_fences:
        line_words = tuple(word for word in words(text) if word != BREAK)
        if len(line_words) >= _MIN_REPEATED_WORDS and not text.startswith(("#", "|")):  # a heading or a table may recur
            yield number, line_words


def _in_one_section(page: Page, first: int, last: int) -> bool:
    """A list item counts as a section for the lines that are nested in it."""
    *between, repeat = [text for number, text in page.outside_fences if first < number <= last and text.strip()]
    indent = repeat.removesuffix(repeat.lstrip())
    return all(text.startswith(indent) and not _SECTION_START.match(text.strip()) for text in between)


def _find_dead_links(page: Page, boundary: Path | None) -> Iterator[Finding]:
    """Yield the links that lead nowhere, both from the file's folder and from the project's root."""
    folder = page.path.parent
    bases = [folder, real_path(page.path).parent]
    if boundary:
        bases.append(boundary)
    for number, target in page.links():
        if not is_allowed(folder / target, boundary):
            continue
        if not any(os.path.exists(base / target) for base in bases):
            message = f"{target} does not exist. Mend the link, or remove it."
            yield Finding("dead-link", page.path, number, message)


def _check_index_size(index: MemoryIndex) -> Iterator[Finding]:
    if index.dropped:
        yield Finding("memory-cut", index.page.path, index.dropped[0].number, _describe_cut(index))
    elif len(index.kept) >= LONG_INDEX_LINES:
        line = index.kept[LONG_INDEX_LINES - 1].number
        message = f"The index has {len(index.kept)} lines, and is cut at {MAX_LINES}. {_REMEDY}"
        yield Finding("memory-long", index.page.path, line, message)


def _describe_cut(index: MemoryIndex) -> str:
    limit = f"{MAX_CHARACTERS:,} characters"
    if len(index.kept) == MAX_LINES:
        limit = f"{MAX_LINES} lines"
    first = index.dropped[0].number
    last = index.dropped[-1].number
    lines = f"line {first:,}"
    if last > first:
        lines = f"lines {first:,} to {last:,}"
    return f"The model never sees {lines}: the index is cut at {limit}. {_REMEDY}"


def _find_orphans(pages: list[Page], index: Path) -> Iterator[Finding]:
    files = MemoryFiles([page.path for page in pages])
    reached = {index}
    for page in pages:
        for targets in files.linked_from(page).values():
            reached.update(targets - {page.path})
    message = "Nothing links to this memory. List it in MEMORY.md, or delete it."
    for page in pages:
        if page.path not in reached:
            yield Finding("orphan", page.path, 1, message)


class MemoryFiles:
    """Finds the files of a memory folder that a page refers to, by a link, a [[name]] or a file name."""

    def __init__(self, paths: list[Path]) -> None:
        self._by_name = {path.name: path for path in paths}
        self._by_stem = {path.stem: path for path in paths}
        self._by_real_path = {real_path(path): path for path in paths}

    def linked_from(self, page: Page) -> dict[int, set[Path]]:
        """Return the files that each line of `page` leads to, by line number."""
        linked = {line.number: self._mentioned_in(line.text) for line in page.lines}
        for number, target in page.links():
            path = self._by_real_path.get(real_path(page.path.parent / target))
            if path:
                linked[number].add(path)
        return linked

    def _mentioned_in(self, text: str) -> set[Path]:
        mentioned = set()
        for wiki_name, word in _MENTION.findall(text):
            path = self._by_stem.get(wiki_name) or self._by_name.get(wiki_name or word.rstrip("."))
            if path:
                mentioned.add(path)
        return mentioned
