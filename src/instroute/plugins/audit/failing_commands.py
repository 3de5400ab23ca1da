"""The finding `failing-command`: a command that gave a usage error in several conversations, and has not worked since.

Of a transcript, a finding shows only a program, the short plain words after it, and the names of its options.
"""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.claude.native.page import Page
from instroute.plugins.audit.findings import Finding
from instroute.plugins.audit.instruction_files import lines_at
from instroute.plugins.audit.past import PastConversation, Run
from instroute.project.git import run_git
from instroute.shell.line import ShellLine
from instroute.text.markdown import code_spans
from instroute.text.secrets import redacted

_MIN_CONVERSATIONS = 3
_MIN_QUIET = 20  # conversations without the error, before it can count as over
_RETRIES = 3  # the next shell lines, in which the agent may find a way that works
_MAX_SUBCOMMANDS = 3
_USAGE_ERROR = re.compile(
    r"(?:unknown|unrecogni[sz]ed|illegal|invalid|unexpected|no such) (?:shorthand )?"
    r"(?:flag|option|argument|switch|subcommand|command|choice)"
    r"|(?:command|script)(?: \W[\w:-]{1,25}\W)? not found|missing script|no rule to make target"
    r"|is not a \w+ command|is not recognized|flag provided but not defined"
)
_BARE_LETTER = re.compile(r"-- '?(\w)'?$")  # as in "illegal option -- A"
_NAME = re.compile(r"[a-z][a-z:_-]{0,24}\d?|--?[a-z][a-z-]{0,30}(?<=[a-z])(?<!^-.)|-[A-Za-z]{1,3}")
_WARNING = re.compile(r"\b(?:not|no|never|don.t|avoid|instead|fails?|wrong)\b", re.IGNORECASE)

Form = tuple[str, ...]  # a command without its values, as in ("gh", "pr", "diff", "--stat")


class _Failure(NamedTuple):
    conversation: int  # its number, from the oldest
    run: Run
    words: list[str]  # of the command that was refused
    retries: Sequence[Run]


def find_failing_commands(past: list[PastConversation], pages: list[Page], root: Path) -> Iterator[Finding]:
    """`past` has the oldest conversation first."""
    runs = [run for conversation in past for run in conversation.runs if _shows_success(run)]
    for form, failures in _failures_by_form(past).items():
        if _conversations(failures) < _MIN_CONVERSATIONS:
            continue
        last_success = max((run.time for run in runs if _has_run(run, form)), default=-1)
        since = [failure for failure in failures if failure.run.time > last_success]
        if _conversations(since) >= _MIN_CONVERSATIONS and not _is_over(form, since, len(past)):
            yield from _findings(form, since, len(past), pages, root)


def _failures_by_form(past: list[PastConversation]) -> dict[Form, list[_Failure]]:
    failures = defaultdict(list)
    for number, conversation in enumerate(past):
        for at, run in enumerate(conversation.runs):
            if refused := _refused_command(run):
                form, words = refused
                failures[form].append(_Failure(number, run, words, conversation.runs[at + 1 : at + 1 + _RETRIES]))
    return failures


def _refused_command(run: Run) -> tuple[Form, list[str]] | None:
    """Return the command of which a usage error quotes a word: its form up to that word, and all its words."""
    if not _USAGE_ERROR.search(run.output.lower()):
        return None
    error = next(line for line in run.output.splitlines() if _USAGE_ERROR.search(line.lower()))
    quoted = {word.strip(":") for word in re.findall(r"[\w:-]+", _BARE_LETTER.sub(r"-\1", error))}
    # "not found" is about the program itself. Other errors name it too, but are about one of its words.
    shortest = 1 if "not found" in error or "not recognized" in error else 2
    refused = []
    for pipeline in ShellLine(run.line, shell=run.shell).pipelines():
        for words in pipeline.commands:
            forms = [form for form in _forms(words) if form[-1] in quoted and len(form) >= shortest]
            if forms:
                refused.append((forms[-1], words))
    # A program says its own name, which tells it from others that were given the same word.
    return max(refused, key=lambda found: found[0][0] in run.output, default=None)


def _forms(words: list[str]) -> list[Form]:
    """Return the program, then it with each further subcommand, then all those with each option in turn."""
    leading = _leading(words)
    forms = [leading[:length] for length in range(1, len(leading) + 1)]
    options = _options(words)
    letters = [f"-{letter}" for option in options if option[1] != "-" for letter in option[1:]]
    return forms + [(*leading, option) for option in [*letters, *options] if leading]


def _leading(words: list[str]) -> Form:
    names = [os.path.basename(words[0]), *words[1 : 1 + _MAX_SUBCOMMANDS]]
    return tuple(takewhile(lambda word: _NAME.fullmatch(word) and word[0] != "-", names))


def _options(words: list[str]) -> list[str]:
    names = (word.partition("=")[0] for word in words if word.startswith("-"))
    return list(filter(_NAME.fullmatch, names))


def _shows_success(run: Run) -> bool:
    """A pipe hides a command's status, so the output counts too. A line that throws its errors away shows nothing."""
    return not (run.failed or "2>/dev/null" in run.line or _USAGE_ERROR.search(run.output.lower()))


def _has_run(run: Run, form: Form) -> bool:
    if not all(word.lstrip("-") in run.line for word in form):  # which spares parsing most lines
        return False
    return any(form in _forms(words) for words in ShellLine(run.line, shell=run.shell).commands)


def _conversations(failures: list[_Failure]) -> int:
    return len({failure.conversation for failure in failures})


def _is_over(form: Form, failures: list[_Failure], conversations: int) -> bool:
    """Return whether a missing program is there now, or the error has been absent for longer than it had lasted."""
    if len(form) == 1 and shutil.which(form[0]):
        return True
    first = failures[0].conversation
    last = failures[-1].conversation
    return conversations - last > max(_MIN_QUIET, last - first)


def _findings(form: Form, failures: list[_Failure], total: int, pages: list[Page], root: Path) -> Iterator[Finding]:
    """Yield the finding, unless the instructions have dealt with the command."""
    command = redacted(" ".join(form))
    way = _working_way(form, failures)
    last_time = max(failure.run.time for failure in failures)
    # A wrapper is the agent's idea only where the instructions ask for it.
    wrapper = form[0] if len(form) > 1 and way[:1] == form[1:2] else ""
    if any(_is_dealt_with(page, form, wrapper, last_time, root) for page in pages):
        return

    error = _USAGE_ERROR.findall(failures[0].run.output.lower())[0]
    evidence = (
        f'`{command}` failed with "{error}" in {_conversations(failures):,} of {total:,} conversations, '
        f"last on {date.fromtimestamp(last_time)}, and has not worked since."
    )
    rule = f"Do not run `{command}`, which fails here."
    if way:
        evidence += f" `{redacted(' '.join(way))}` worked in its place."
        rule = f"Use `{redacted(' '.join(way))}`, not `{command}`."
    dollars = sum(failure.run.dollars for failure in failures)
    for page in pages:
        for number, text in page.lines:
            if _names(text, form, wrapper):
                yield Finding(
                    "failing-command", page.path, number, f"{evidence} This line teaches it: correct it.", dollars
                )
                return
    file = next((page.path for page in pages if page.path.is_relative_to(root)), root / "AGENTS.md")
    yield Finding("failing-command", file, 0, f"{evidence} Add this line: {rule}", dollars)


def _working_way(form: Form, failures: list[_Failure]) -> Form:
    """Return what most often worked right after the error, if it did so more than once."""
    ways = Counter(way for failure in failures for way in dict.fromkeys(_ways_after(form, failure)))
    return next((way for way, times in ways.most_common(1) if times > 1), ())


def _ways_after(form: Form, failure: _Failure) -> Iterator[Form]:
    """Yield the same command with another last word, without its wrapper, or with another program."""
    for retry in filter(_shows_success, failure.retries):
        for words in ShellLine(retry.line, shell=retry.shell).commands:
            if words == failure.words[1:]:
                yield _leading(words)
            elif len(form) == 1 and words[1:] == failure.words[1:]:
                yield _leading(words)[:1]
            elif len(form) > 1:
                yield from (way for way in _forms(words) if way[:-1] == form[:-1] and way not in _forms(failure.words))


def _names(text: str, form: Form, wrapper: str) -> bool:
    """Return whether a line of the instructions has the command, or its wrapper alone."""
    spans = code_spans(text)
    if wrapper in spans:
        return True
    lines = [code for code in spans or [text] if form[0] in code]
    return any(form in _forms(words) for code in lines for words in ShellLine(code).commands)


def _is_dealt_with(page: Page, form: Form, wrapper: str, last_time: float, root: Path) -> bool:
    """Return whether a file warns of the command, or has changed what it says of it since the last error."""
    lines = [line.text.strip() for line in page.lines]
    if any(_WARNING.search(text) and _names(text, form, "") for text in lines):
        return True
    if os.path.getmtime(page.path) <= last_time:
        return False
    commit = run_git(root, "rev-list", "--max-count=1", f"--before={last_time:.0f}", "HEAD")
    changed = set(lines).symmetric_difference(lines_at(commit, page, root))
    return any(_names(text, form, wrapper) for text in changed)
