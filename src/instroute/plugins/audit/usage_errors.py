"""Recognising a usage error in a shell line's output, and finding the command that it refuses."""

import os
import re
from itertools import takewhile
from typing import NamedTuple

from instroute.shell.line import ShellLine

Form = tuple[str, ...]  # a command without its values, as in ("gh", "pr", "diff", "--stat")

_MAX_SUBCOMMANDS = 3
_SUBCOMMAND = re.compile(r"[a-z][\w:-]{0,30}")
_OPTION = re.compile(r"--[a-z][a-z-]{0,30}|-[A-Za-z]{1,3}")
_WORD = r"['\"`‘]?(?P<word>(?:-- '?)?[\w:-]*\w)['\"`’]?"
_WRONG = r"(?:unknown|unrecogni[sz]ed|illegal|invalid|unexpected|no such) (?:shorthand )?"
# An error starts its line or follows a prefix such as "error: ", and it names the word that was refused.
_ERRORS = [
    re.compile(rf"(?:^|: |error |\*\*\* ){pattern}", re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"(?P<error>{_WRONG}(?:flag|option|argument|switch|subcommand|command|choice))s?:? {_WORD}",
        rf"(?P<error>(?:command|script) not found|missing script|no rule to make target):? {_WORD}",
        rf"(?P<error>flag provided but not defined): {_WORD}",
        rf"{_WORD}:? (?P<error>command not found|is not a \w+ command|is not recognized)",
        rf"command {_WORD} (?P<error>not found)",
    )
]
# Each of those errors has one of these, which are far quicker to search for.
_SIGNS = (
    *("unknown ", "unrecogni", "illegal ", "invalid ", "unexpected ", "no such", "no rule", "missing script"),
    *("not found", "not defined", "is not a ", "is not recognized"),
)


class Refusal(NamedTuple):
    error: str  # such as "unknown flag"
    form: Form  # which ends with the word that was refused
    words: list[str]  # of the whole command


def usage_error(output: str) -> re.Match[str] | None:
    lower = output.lower()
    if not any(sign in lower for sign in _SIGNS):
        return None
    return next(filter(None, (error.search(output) for error in _ERRORS)), None)


def refusal_in(line: str, shell: str, output: str) -> Refusal | None:
    """A line that goes on after a failure, or prints its status, expected it."""
    error = usage_error(output)
    if not error or "||" in line or "$?" in line:
        return None
    word = re.sub(r"^-- '?", "-", error["word"])  # as in "illegal option -- A"
    refusals = [
        Refusal(error["error"].lower(), form, words)
        for words in commands_in(line, shell)
        for form in forms_of(words)
        if form[-1] == word
    ]
    # A program says its own name, which tells it from others that were given the same word.
    return max(refusals, key=lambda refusal: refusal.form[0] in output, default=None)


def commands_in(line: str, shell: str = "") -> list[list[str]]:
    """Return the commands as they were typed, without those that a wrapper such as `ssh` runs for them."""
    commands: list[list[str]] = []
    for pipeline in ShellLine(line, shell=shell).pipelines():
        outer: list[str] = []
        for words in pipeline.commands:
            if not pipeline.wrappers and outer[-len(words) :] != words:
                outer = words
                commands.append(words)
    return commands


def forms_of(words: list[str]) -> list[Form]:
    """Return the program, then it with each further subcommand, then all those with each option in turn."""
    leading = leading_words(words)
    forms = [leading[:length] for length in range(1, len(leading) + 1)]
    options = list(filter(_OPTION.fullmatch, (word.partition("=")[0] for word in words)))
    letters = [f"-{letter}" for option in options if option[1] != "-" for letter in option[1:]]
    return forms + [(*leading, option) for option in dict.fromkeys(letters + options) if leading]


def leading_words(words: list[str]) -> Form:
    """Return the program and its subcommands."""
    names = [os.path.basename(words[0]), *words[1 : 1 + _MAX_SUBCOMMANDS]]
    return tuple(takewhile(_SUBCOMMAND.fullmatch, names))
