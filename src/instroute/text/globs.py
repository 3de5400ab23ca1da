"""Gitignore-style globs with braces, as regular expressions for paths from the project's root."""

import re

import bracex
from pathspec import PathSpec

from instroute.text.paths import composed

MAX_ALTERNATIVES = 200
MAX_LENGTH = 1000
MAX_STARS = 3  # within one part of a path, and of "**": each multiplies the time that a failing match can take

_FOLDER_IN_BRACKETS = re.compile(r"(?<![^/])\[[\w.\[\]-]+\]")
_CHOICE_IN_PARENTHESES = re.compile(r"@?\(([\w.-]++(?:\|[\w.-]++)++)\)")  # as in *.@(ts|js)
_BETWEEN_GLOBS = re.compile(r"[ ;|]++")


def alternatives(glob: str) -> list[str]:
    """Return `glob` with its braces expanded. Raises ValueError."""
    if len(glob) > MAX_LENGTH:
        raise ValueError(f"is over {MAX_LENGTH} characters")
    glob = composed(glob).replace("\\", "/")
    glob = re.sub(r"^(!?)\./", r"\1", glob)
    glob = re.sub(r",\s+", ",", glob)
    glob = _CHOICE_IN_PARENTHESES.sub(lambda choice: _in_braces(choice[1].split("|")), glob)
    several = _BETWEEN_GLOBS.split(glob)
    if len(several) > 1 and all("*" in part for part in several):  # as in "*.ts *.js"
        glob = _in_braces(several)
    try:
        return bracex.expand(glob, limit=MAX_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError) as error:
        raise ValueError(f"has over {MAX_ALTERNATIVES} alternatives") from error


def glob_rules(glob: str) -> list[tuple[str, bool]]:
    """Return each regular expression for `glob`, and whether it includes or, after "!", excludes. Raises ValueError."""
    lines = [_with_slash_after_stars(line) for line in alternatives(glob)]
    if any(_count_wildcards(line) > MAX_STARS for line in lines):
        raise ValueError(f"has over {MAX_STARS} wildcards")
    # Web frameworks name folders [id], so brackets around a whole part may also mean themselves.
    with_brackets = list(filter(_FOLDER_IN_BRACKETS.search, lines))
    for line in with_brackets:
        lines.append(_FOLDER_IN_BRACKETS.sub(_escaped, line))
    try:
        patterns = PathSpec.from_lines("gitignore", lines).patterns
    except (ValueError, re.error) as error:
        raise ValueError("is not a valid glob") from error
    return [(pattern.regex.pattern, bool(pattern.include)) for pattern in patterns if pattern.regex]


def _in_braces(choices: list[str]) -> str:
    return "{" + ",".join(choices) + "}"


def _with_slash_after_stars(line: str) -> str:
    """Read "**.cs" as "**/*.cs"."""
    if line.startswith("**"):
        return re.sub(r"\*\*+(?=[^/*])", "**/*", line)
    return line


def _count_wildcards(line: str) -> int:
    """Return the number of parts that are "**", or the number of stars within names, whichever is greater."""
    parts = line.split("/")
    stars_in_names = sum(part.count("*") for part in parts if part.strip("*"))
    return max(parts.count("**"), stars_in_names)


def _escaped(brackets: re.Match[str]) -> str:
    return brackets[0].replace("[", "\\[").replace("]", "\\]")
