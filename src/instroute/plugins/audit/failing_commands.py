"""The finding `failing-command`: a command that gave a usage error in several conversations, and never worked since."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.claude.native.page import Page
from instroute.plugins.audit.findings import Finding
from instroute.plugins.audit.past import PastConversation, Run
from instroute.plugins.audit.usage_errors import (
    Form,
    Refusal,
    commands_in,
    forms_of,
    leading_words,
    refusal_in,
)
from instroute.project.git import run_git
from instroute.text.markdown import code_spans
from instroute.text.secrets import redacted

_KIND = "failing-command"
_MIN_CONVERSATIONS = 3
_MIN_QUIET = 20  # conversations without the error, before it can count as over
_MAX_WAYS = 2
_RETRIES = 3  # the next shell lines, in which the agent may find a way that works
_NEGATION = re.compile(r"\b(?:not|no|never|don.t|avoid|instead of)\b", re.IGNORECASE)


class _Failure(NamedTuple):
    conversation: int  # its number, from the oldest
    run: Run
    refusal: Refusal
    retries: Sequence[Run]


def find_failing_commands(past: list[PastConversation], pages: list[Page], root: Path) -> Iterator[Finding]:
    """`past` has the oldest conversation first."""
    for form, all_failures in _failures_by_form(past).items():
        if _conversations(all_failures) < _MIN_CONVERSATIONS:
            continue
        failures = _since_last_success(form, all_failures, past)
        if _conversations(failures) < _MIN_CONVERSATIONS or _has_stopped(failures, len(past)):
            continue
        ways = _working_ways(failures)
        last_time = max(failure.run.time for failure in failures)
        is_mended = _is_warned_of(form, pages) or _has_changed(form, _wrapper(form, ways), last_time, pages, root)
        if not is_mended and not _exists_now(form, root):
            yield _finding(failures, ways, len(past), pages, root)


def _since_last_success(form: Form, failures: list[_Failure], past: list[PastConversation]) -> list[_Failure]:
    successes = [run.time for conversation in past for run in conversation.runs if _has_worked(form, run)]
    last_success = max(successes, default=-1)
    return [failure for failure in failures if failure.run.time > last_success]


def _failures_by_form(past: list[PastConversation]) -> dict[Form, list[_Failure]]:
    failures = defaultdict(list)
    for number, conversation in enumerate(past):
        for at, run in enumerate(conversation.runs):
            if refusal := refusal_in(run.line, run.shell, run.error):
                retries = conversation.runs[at + 1 : at + 1 + _RETRIES]
                failures[refusal.form].append(_Failure(number, run, refusal, retries))
    return failures


def _conversations(failures: list[_Failure]) -> int:
    return len({failure.conversation for failure in failures})


def _has_worked(form: Form, run: Run) -> bool:
    if not all(word.lstrip("-") in run.line for word in form):  # which spares parsing most lines
        return False
    return any(form in forms_of(words) for words in _accepted_commands(run))


def _accepted_commands(run: Run) -> list[list[str]]:
    """Return the commands that surely gave no usage error. If a line fails, only its first surely ran."""
    if not run.has_run or "2>/dev/null" in run.line or run.error:
        return []
    commands = [words for words in commands_in(run.line, run.shell) if words[0] != "cd"]
    if run.failed:
        return commands[:1]
    return commands


def _has_stopped(failures: list[_Failure], conversations: int) -> bool:
    """Return whether the error has been absent for longer than it had lasted."""
    first = failures[0].conversation
    last = failures[-1].conversation
    return conversations - last > max(_MIN_QUIET, last - first)


def _exists_now(form: Form, root: Path) -> bool:
    """Return whether a missing program is installed, or a missing script or target is in some folder."""
    name = form[-1]
    if len(form) == 1:
        return bool(shutil.which(name))
    definitions = ["-e", f'"{name}" *:', "-e", f"^{name} *:", "--", "*package.json", "*Makefile"]
    return bool(run_git(root, "grep", "--no-textconv", "--files-with-matches", *definitions))


def _wrapper(form: Form, ways: list[Form]) -> str:
    """Return the program if the command worked without it. An agent uses such a wrapper only where it is told to."""
    if any(way[:1] == form[1:2] for way in ways):
        return form[0]
    return ""


def _finding(failures: list[_Failure], ways: list[Form], total: int, pages: list[Page], root: Path) -> Finding:
    form = failures[0].refusal.form
    known = " ".join([form[-1], failures[0].run.error.partition("\n")[2], *(page.source for page in pages)])
    command = _shown(form, known)
    evidence = f"{command} {_history(failures, total)}"
    rule = f"Do not run {command}, which fails here."
    if ways:
        instead = " or ".join(_shown(way, known) for way in ways)
        evidence += f" {instead} worked in its place."
        rule = f"Use {instead}, not {command}."
    dollars = sum(failure.run.dollars for failure in failures)
    for page in pages:
        for number, text in page.lines:
            if _names(text, form, _wrapper(form, ways)):
                return Finding(_KIND, page.path, number, f"{evidence} This line teaches it: correct it.", dollars)
    file = next((page.path for page in pages if page.path.is_relative_to(root)), root / "AGENTS.md")
    return Finding(_KIND, file, 0, f"{evidence} Add this line: {rule}", dollars)


def _history(failures: list[_Failure], total: int) -> str:
    errors = " or ".join(dict.fromkeys(f'"{failure.refusal.error}"' for failure in failures))
    last_day = date.fromtimestamp(max(failure.run.time for failure in failures))
    share = f"{_conversations(failures):,} of {total:,} conversations"
    return f"failed with {errors} in {share}, last on {last_day}, and has not worked since."


def _shown(form: Form, known: str) -> str:
    """A later word may be a password, so it is shown only if the usage text or the instructions have it."""
    known_words = set(re.findall(r"[\w:-]+", known))
    later = [word if word[0] == "-" or word in known_words else "…" for word in form[2:]]
    return f"`{redacted(' '.join([*form[:2], *later]))}`"


def _working_ways(failures: list[_Failure]) -> list[Form]:
    """Return what most often worked right after the error, if it did so more than once."""
    ways: Counter[Form] = Counter()
    for failure in failures:
        retried = [words for retry in failure.retries for words in _accepted_commands(retry)]
        ways.update(list(dict.fromkeys(way for words in retried for way in _as_replacement(words, failure.refusal))))
    return _fullest([way for way, times in ways.most_common(_MAX_WAYS) if times > 1])


def _fullest(ways: list[Form]) -> list[Form]:
    """Joined letters, as in "-vet", do all that the first does alone."""
    first_letters = {way[-1][:2] for way in ways if len(way[-1]) > 2}
    return [way for way in ways if way[-1] not in first_letters]


def _as_replacement(words: list[str], refusal: Refusal) -> Iterator[Form]:
    """Yield the form of `words` if that is the refused command without its wrapper, or with one word changed."""
    *same, refused = refusal.form
    if words == refusal.words[1:]:
        yield leading_words(words)
    arguments = refusal.words[len(refusal.form) :]
    for form in forms_of(words):
        is_new = form[-1] in words and form not in forms_of(refusal.words)  # and is not one letter of "-vet"
        if list(form[:-1]) != same or not is_new:
            continue
        are_options = refused[0] == form[-1][0] == "-"
        if are_options or get_close_matches(refused, form[-1:]) or (arguments and arguments == words[len(form) :]):
            yield form


def _names(text: str, form: Form, wrapper: str) -> bool:
    """Return whether a line of the instructions has the command, or its wrapper alone."""
    spans = code_spans(text)
    if wrapper in spans:
        return True
    lines = [code for code in spans or [text] if form[0] in code]
    return any(form in forms_of(words) for code in lines for words in commands_in(code))


def _lines_with(program: str, page: Page) -> set[str]:
    return {line.text.strip() for line in page.lines if program in line.text}


def _is_warned_of(form: Form, pages: list[Page]) -> bool:
    lines = (text for page in pages for text in _lines_with(form[0], page))
    return any(_NEGATION.search(text.rpartition(form[-1])[0]) and _names(text, form, "") for text in lines)


def _has_changed(form: Form, wrapper: str, last_time: float, pages: list[Page], root: Path) -> bool:
    """Return whether a file has changed what it says of the command since the last error."""
    touched = [page for page in pages if os.path.getmtime(page.path) > last_time]
    old_texts = _texts_that_had(form[0], touched, last_time, root)
    for page in touched:
        old_page = Page(page.path, old_texts.get(page.path, ""))
        if any(_names(text, form, wrapper) for text in _lines_with(form[0], page) ^ _lines_with(form[0], old_page)):
            return True
    return False


def _texts_that_had(program: str, pages: list[Page], time: float, root: Path) -> dict[Path, str]:
    """Return the committed text, at `time`, of each of `pages` that named `program` then."""
    commit = run_git(root, "rev-list", "--max-count=1", f"--before={time:.0f}", "HEAD")
    if not commit or not pages:
        return {}
    kinds = {f"*{page.path.suffix or page.path.name}" for page in pages}
    found = run_git(
        root, "grep", "--no-textconv", "--no-color", "--no-full-name", "-lFz", "-e", program, commit, "--", *kinds
    )
    names = {root / name: name for name in (match.partition(":")[2] for match in found.split("\0"))}
    wanted = names.keys() & {page.path for page in pages}
    return {path: run_git(root, "cat-file", "blob", f"{commit}:./{names[path]}") for path in wanted}
