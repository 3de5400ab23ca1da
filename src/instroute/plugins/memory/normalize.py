"""Normalizing tags, paths and links, so that a note and a search spell them alike."""

from collections.abc import Iterable

from instroute.text.display import one_line
from instroute.text.words import fold


def normalize_tags(written: Iterable[str]) -> list[str]:
    """Return each tag once. An item of `written` may have several, between commas."""
    tags = []
    for spelling in ",".join(written).split(","):
        tag = one_line(fold(spelling)).lstrip("#")
        if tag:
            tags.append(tag)
    return list(dict.fromkeys(tags))


def normalize_path(path: str) -> str:
    path = one_line(path).replace("\\", "/")
    return path.removeprefix("./").rstrip("/")


def normalize_link(target: str) -> str:
    """Return the name that a link looks for: a note's file name, title, alias or id."""
    path = one_line(fold(target)).removesuffix(".md")
    return path.rpartition("/")[2]
