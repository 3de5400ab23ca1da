"""Splitting a line of PowerShell, or of cmd, into its commands and their words.

This is written by hand, because tree-sitter-powershell 0.26 fails on `--option=value`, `--`, `./script` and `>log`.
"""

import re
from typing import NamedTuple

_UNKNOWN = "$"  # stands for a value that only the shell knows
_MAX_NESTING = 20
_MAX_VARIABLE_LENGTH = 1000

_BLANK = re.compile(r"(?:[^\S\n]|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*+)*+", re.DOTALL)
_SEPARATOR = re.compile(r"&&|\|\||\|\s*+|[;\n&(){}]")
_ASSIGNMENT = re.compile(r"(?:\[[\w.]++\])?\$([\w:]++)\s*+\+?=")
_REDIRECTION = re.compile(r"[\d*]?>>?(&\d)?")
_OPENING = re.compile(r"@?[({]")
_HERE_STRING = re.compile(r"""@(['"])[^\S\n]*+(?=\n)(.*?)(?:\n\1@|\Z)""", re.DOTALL)
_VERBATIM = re.compile(r"'((?:[^']|'')*+)'?")
_VARIABLE = re.compile(r"\$(?:\{([\w:()]++)\}|((?:\w++:)?\w++))")
_ESCAPED = re.compile(r"`([^\r\n])")
_COMMA = re.compile(r"[^\S\n]*+,\s*+")
_BARE = re.compile(r"""[^\s;|&(){}>'"`$,]++|\$""")
_QUOTED = re.compile(r'[^"`$]++|[`$]|"(?=")"')


class Command(NamedTuple):
    words: list[str]
    outputs: list[str]  # the targets of ">" and ">>"
    appended: list[str]  # those of ">>"
    follows_a_pipe: bool


def commands_in(line: str) -> list[Command]:
    """Return the commands in the order in which they run. Those in brackets come before the one around them."""
    reader = _Reader(line)
    reader.read_block(closing="")
    return reader.commands


class _Reader:
    def __init__(self, line: str) -> None:
        self.commands: list[Command] = []
        self._line = line
        self._position = 0
        self._depth = 0
        self._variables = {"pwd": ".", "home": "~", "env:userprofile": "~"}

    def read_block(self, closing: str) -> str:
        """Read up to `closing`, and return the value of the last statement."""
        separator = ""
        value = _UNKNOWN
        while self._position < len(self._line):
            value = self._read_statement(separator) or value
            found = self._take(_SEPARATOR)
            separator = found[0].strip(" \t\r\n") if found else ""
            if closing and separator == closing:
                break
        return value

    def _read_statement(self, separator: str) -> str:
        self._take(_BLANK)
        assignment = self._take(_ASSIGNMENT)
        self._take(_BLANK)
        is_value = separator != "&" and self._line.startswith(("'", '"', "$", "@", "("), self._position)
        words, outputs, appended = self._read_words()
        if is_value and len(words) == 1:
            words.insert(0, "echo")
        if words or outputs or appended:
            self.commands.append(Command(words, outputs + appended, appended, follows_a_pipe=separator == "|"))
        value = _value_of(words)
        if assignment:
            self._variables[assignment[1].lower()] = value[:_MAX_VARIABLE_LENGTH]
        return value

    def _read_words(self) -> tuple[list[str], list[str], list[str]]:
        words: list[str] = []
        outputs: list[str] = []
        appended: list[str] = []
        destination = words
        while True:
            self._take(_BLANK)
            start = self._position
            if redirection := self._take(_REDIRECTION):
                targets = appended if ">>" in redirection[0] else outputs
                destination = words if redirection[1] else targets
                continue
            word = self._read_word()
            if self._position == start:
                return words, outputs, appended
            destination.append(word)
            destination = words

    def _read_brackets(self, opening: str) -> str:
        if self._depth >= _MAX_NESTING:
            return _UNKNOWN
        self._depth += 1
        value = self.read_block(closing="}" if "{" in opening else ")")
        self._depth -= 1
        return value

    def _read_word(self) -> str:
        """Return a word without its quotes. The items of a list stay one word, with commas between them."""
        if opening := self._take(_OPENING):
            return self._read_brackets(opening[0])
        if here_string := self._take(_HERE_STRING):
            return here_string[2].strip()
        return self._read_parts()

    def _read_parts(self) -> str:
        parts = []
        while True:
            if verbatim := self._take(_VERBATIM):
                parts.append(verbatim[1].replace("''", "'"))
            elif self._skip('"'):
                parts.append(self._read_quoted())
            elif self._take(_COMMA):
                parts.append(",")
            elif (part := self._read_part(_BARE)) is not None:
                parts.append(part)
            elif not parts and self._skip("`"):  # at the very end
                return ""
            else:
                return "".join(parts)

    def _read_quoted(self) -> str:
        parts = []
        while (part := self._read_part(_QUOTED)) is not None:
            parts.append(part)
        self._skip('"')
        return "".join(parts).replace('""', '"')

    def _read_part(self, plain: re.Pattern[str]) -> str | None:
        if self._skip("$("):
            return self._read_brackets("(")
        if variable := self._take(_VARIABLE):
            return self._variables.get((variable[1] or variable[2]).lower(), variable[0])
        if escaped := self._take(_ESCAPED):
            return escaped[1]
        if text := self._take(plain):
            return text[0]
        return None

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._line, self._position)
        if found:
            self._position = found.end()
        return found

    def _skip(self, text: str) -> bool:
        is_next = self._line.startswith(text, self._position)
        if is_next:
            self._position += len(text)
        return is_next


def _value_of(words: list[str]) -> str:
    """Return a command's output if it only passes on a text or a path, and otherwise `_UNKNOWN`."""
    if not words:
        return ""
    name = words[0].lower()
    if name in ("echo", "join-path", "resolve-path"):
        return "/".join(word for word in words[1:] if not word.startswith("-"))[:_MAX_VARIABLE_LENGTH]
    if name == "get-location":
        return "."
    return _UNKNOWN
