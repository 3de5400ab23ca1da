"""Turning JSON with comments into plain JSON. Spaces replace what is removed, so every offset and line stays true."""

import re

STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_UNCLOSED_COMMENT = r"/\*.*+"
# Strings are matched only to pass over what is inside them.
_STRING_OR_COMMENT = re.compile(rf"{STRING}|(?P<extra>{_COMMENT})|{_UNCLOSED_COMMENT}", re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(rf"{STRING}|(?P<extra>,)(?=\s*+[\]}}])", re.DOTALL)


def blank_comments(text: str) -> str:
    """Replace each comment by spaces. A "/*" that is never closed stays, for the parser to report."""
    return _STRING_OR_COMMENT.sub(_blank_extra, text)


def blank_trailing_commas(text: str) -> str:
    """Replace each comma before a closing bracket by a space. `text` must have no comments left."""
    return _STRING_OR_TRAILING_COMMA.sub(_blank_extra, text)


def find_comments(text: str) -> list[str]:
    """Return the comments in `text`, which must not start inside a string."""
    matches = _STRING_OR_COMMENT.finditer(text)
    return [match[0] for match in matches if match["extra"]]


def _blank_extra(match: re.Match[str]) -> str:
    if not match["extra"]:
        return match[0]
    lines = match[0].split("\n")
    return "\n".join(" " * len(line) for line in lines)
