"""Checking `patterns`, and finding text that each needs, so that the hook can skip most of them."""

import math
import re
import warnings
from typing import Any

from instroute.errors import Fault
from instroute.index import Pattern
from instroute.library.model import Instruction, users_first

MAX_LENGTH = 2000
# `regex` unrolls counted repeats when it compiles, where no timeout applies.
MAX_UNROLLED = 20_000
MAX_UNROLLED_IN_ALL = 300_000
_COUNTED = re.compile(r"\{(\d{1,9})")
# Fuzzy matching, POSIX classes and set operations mean something else to `re`, whose parser is used below.
_ONLY_IN_REGEX = re.compile(r"\{(?![\d,]+\})|\[:|\[\[|\(\?V")
_VERBOSE = re.compile(r"\(\?\w*x")
_BETWEEN_SLASHES = re.compile(r"/(?P<expression>.+)/(?P<flags>[gimsu]{0,5})")
_IN_PYTHON_QUOTES = re.compile(r"""r(["'])(?P<expression>.+)\1""")
_SPECIAL = re.compile(r"[\\\[({|+*?^$]")
_DOUBLED_BACKSLASH = re.compile(r"^\\\\b.*\\\\b$|(?<!\\)\\\\[dsw][+*{]")

Needles = list[list[str]]  # any match contains at least one text from each list


def compile_patterns(instructions: list[Instruction], key: str, faults: list[Fault]) -> list[Pattern]:
    """Compile the values of `key`, which is "patterns" or "writes"."""
    patterns = []
    room = MAX_UNROLLED_IN_ALL
    for number, instruction in users_first(instructions):
        for written, file, line in instruction.fields.get(key, ()):
            expression = _without_delimiters(written, kept_flags="is" if key == "writes" else "s")
            tree = _parse(expression)
            size = _unrolled_size(tree) if tree else _largest_unrolled_size(expression)
            problem = _problem(expression, size, room)
            if problem:
                faults.append(Fault(file, line, f'the pattern "{expression[:80]}" {problem}.'))
                continue
            room -= size
            needles = _needles(tree or ())
            patterns.append(Pattern(number=number, expression=expression, needles=needles, file=file, line=line))
    return patterns


def _without_delimiters(written: str, kept_flags: str) -> str:
    """Read /a+/i and r"a+" as they are meant in JavaScript and Python. A path, such as /api/, stays as it is."""
    quoted = _IN_PYTHON_QUOTES.fullmatch(written)
    if quoted:
        return quoted["expression"]
    literal = _BETWEEN_SLASHES.fullmatch(written)
    if not literal or not (_SPECIAL.search(written) or literal["flags"] in ("i", "g", "gi", "ig")):
        return written
    if flags := "".join(flag for flag in literal["flags"] if flag in kept_flags):
        return f"(?{flags}){literal['expression']}"
    return literal["expression"]


def _problem(pattern: str, size: int, room: int) -> str | None:
    from instroute.text.patterns import compile_pattern  # slow to import, and many libraries have no patterns

    if _DOUBLED_BACKSLASH.search(pattern[:MAX_LENGTH]):
        return "has doubled backslashes, which only double quotes need. Write each once"
    if "\b" in pattern:
        return "contains a backspace, which is what \\b means in double quotes. Use single quotes"
    if len(pattern) > MAX_LENGTH or size > MAX_UNROLLED:
        return "is too large. Split it, or use smaller counts and no (?x)"
    if size > room:
        return "is past the room for a library's patterns. Use fewer, or keywords"
    try:
        compile_pattern(pattern)
    except Exception as error:  # `regex` raises several kinds
        return f"is not a regular expression ({error}). Correct it, or use keywords"
    return None


def _parse(pattern: str) -> Any:
    if len(pattern) > MAX_LENGTH or _ONLY_IN_REGEX.search(pattern):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            return re._parser.parse(pattern)  # type: ignore[attr-defined]
    except Exception:  # without a parse, the pattern has no needles and always runs
        return None


def _unrolled_size(node: Any) -> int:
    if node is None or isinstance(node, int | str):
        return 0
    if isinstance(node, tuple) and node and str(node[0]).endswith("REPEAT"):
        least, _, repeated = node[1]
        return int(least + 1) * _unrolled_size(repeated)
    return sum(map(_unrolled_size, node)) + 1


def _largest_unrolled_size(pattern: str) -> int:
    if _VERBOSE.search(pattern):  # spaces and comments could hide the counts
        return MAX_UNROLLED + 1
    counts = [int(count) + 1 for count in _COUNTED.findall(pattern[:MAX_LENGTH])]
    doublings = pattern[:MAX_LENGTH].count(")+")
    return len(pattern) * math.prod(counts) << doublings


def _needles(sequence: Any) -> Needles:
    """Return the texts that any match of a parsed sequence must contain."""
    needles: Needles = []
    literal = ""
    steps: list[tuple[object, Any]] = [*sequence, ("END", None)]
    for operation, argument in steps:
        kind = str(operation)
        if kind == "LITERAL" and argument < 128:
            literal += chr(argument).lower()
            continue
        if literal:
            needles.append([literal])
            literal = ""
        if kind == "SUBPATTERN" or (kind.endswith("REPEAT") and argument[0] > 0):
            needles += _needles(argument[-1])
        elif kind == "BRANCH":
            needles += _needles_of_alternatives(argument[1])
    return needles


def _needles_of_alternatives(branches: Any) -> Needles:
    choices: list[str] = []
    for branch in branches:
        needles = _needles(branch)
        if not needles:
            return []
        choices += max(needles, key=lambda texts: min(map(len, texts)))
    return [choices]
