"""Recognising a text by its paragraphs, whatever its line breaks and the levels of its headings."""

import re

from instroute.storage.records import digest

_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t].*$", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*\n)+")
_RULE = re.compile(r"[-*_ ]*")


def paragraphs(text: str) -> list[str]:
    """Split `text` at its blank lines."""
    return _BLANK_LINES.split(text)


def fingerprints(text: str) -> list[str]:
    """Return a digest of each paragraph, leaving out headings and horizontal rules."""
    statements = [" ".join(paragraph.split()) for paragraph in paragraphs(_HEADING.sub("", text))]
    return [digest(statement) for statement in statements if not _RULE.fullmatch(statement)]


def headings(text: str) -> set[str]:
    """Return the titles of the headings, without their level, case and spacing."""
    return {" ".join(line.strip(" #\r").casefold().split()) for line in _HEADING.findall(text)}
