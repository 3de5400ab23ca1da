"""Reading any Markdown file as a note, and writing a new note."""

import datetime
import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml

from instroute import InstrouteError
from instroute.plugins.memory.normalize import normalize_link, normalize_path, normalize_tags
from instroute.storage.atomic import replace_file
from instroute.text.display import one_line
from instroute.text.files import read_text
from instroute.text.frontmatter import with_frontmatter
from instroute.text.secrets import redacted
from instroute.text.words import fold
from instroute.toolkit.library import items, read_frontmatter

_MAX_BYTES = 2_000_000
_TYPE_CHARACTERS = 24
_SLUG_CHARACTERS = 40
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_FENCED_CODE = re.compile(r"^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^(#{1,6}) ++(.+)", re.MULTILINE)
_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,300}+)[^\[\]\n]{0,300}+\]\]")
_HASHTAG = re.compile(r"(?<!\S)#([^\W\d][\w/:-]*)")
_WORD = re.compile(r"[^\W_]+")


class Note:
    """A note, read from its file. Frontmatter is optional, and if it is broken it stays in the body as text."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = os.path.splitext(os.path.basename(path))[0]
        text = read_text(path, path, _MAX_BYTES)
        node, body = read_frontmatter(text, path, [])
        self.fields: dict[str, list[str]] = {}  # all of its frontmatter
        if node:
            self.fields = {key.lower(): _texts(value) for key, _, value in items(node)}
        else:
            body = text
        self.body = body.strip("\n")

        prose = _FENCED_CODE.sub("", self.body)
        self.title = one_line(self._title(prose))
        self.type = one_line(fold(self._first_value("type")))[:_TYPE_CHARACTERS] or "note"
        self.date = self._date()
        self.headings = [title for _, title in _HEADING.findall(prose)]
        self.tags = normalize_tags(self.values("tags", "tag") + _HASHTAG.findall(prose))
        files = ",".join(self.values("files")).split(",")
        self.files = [normalize_path(file) for file in files if file.strip()]
        targets = _LINK.findall(_FENCED_CODE.sub("", text))
        self.links = list(dict.fromkeys(map(normalize_link, targets)))

    def values(self, *keys: str) -> list[str]:
        """Return what the frontmatter has under these keys."""
        return [value for key in keys for value in self.fields.get(key, ())]

    def field_lines(self) -> str:
        """Return the frontmatter, a field on each line, without the title."""
        lines = [f"{key}: {', '.join(values)}" for key, values in self.fields.items() if key != "title"]
        return "\n".join(map(one_line, lines))

    def _first_value(self, *keys: str) -> str:
        return next((value for value in self.values(*keys) if value.strip()), "")

    def _title(self, prose: str) -> str:
        if title := self._first_value("title"):
            return title
        heading = _HEADING.search(prose)
        if heading and heading[1] == "#":
            return heading[2]
        return self.name

    def _date(self) -> str:
        """Return the date in ISO 8601, from the frontmatter, the file's name or else its modification time."""
        found = _DATE.match(self._first_value("date", "created")) or _DATE.search(self.name)
        if found:
            return found[0].replace(" ", "T")
        return datetime.datetime.fromtimestamp(os.path.getmtime(self.path)).isoformat()


def _texts(node: yaml.Node) -> list[str]:
    """Return the values as they are spelled, so that a title of `no` or `3.10` stays text."""
    if isinstance(node, yaml.ScalarNode):
        return [node.value]
    texts = []
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            name = " ".join(_texts(key))
            listed = ", ".join(_texts(value))
            texts.append(f"{name}: {listed}")
    else:
        for item in node.value:
            texts += _texts(item)
    return texts


class Draft(NamedTuple):
    """What a user or a model gives for a new note."""

    title: str
    body: str
    type: str
    tags: list[str]
    files: list[str]

    def without_secrets(self) -> "Draft":
        title, body, kind = map(redacted, (self.title, self.body, self.type))
        return Draft(title, body, kind, list(map(redacted, self.tags)), list(map(redacted, self.files)))

    def is_in(self, note: Note) -> bool:
        """Return whether `note` already has this title and text."""
        return redacted(self.title).split() == note.title.split() and redacted(self.body).split() == note.body.split()


def write_note(folder: Path, note_id: str, draft: Draft, ends: dict[str, str]) -> Path:
    """Write a new file. `ends` has the id of the note that it "closes" or "replaces", under that key."""
    now = datetime.datetime.now()
    title = one_line(draft.title) or "Untitled"
    fields = {
        "title": title,
        "type": one_line(draft.type) or "note",
        "date": now.isoformat(timespec="milliseconds"),
        "tags": list(map(one_line, draft.tags)),
        "files": list(map(one_line, draft.files)),
        **ends,
    }
    body = draft.body.replace("\0", "").strip("\n")
    path = folder / f"{now:%Y-%m-%d}-{_slug(title)}-{note_id}.md"
    _save(path, with_frontmatter({key: value for key, value in fields.items() if value}, body + "\n"))
    return path


def _slug(title: str) -> str:
    slug = "-".join(_WORD.findall(fold(title)))
    return slug[:_SLUG_CHARACTERS].strip("-") or "note"


def _save(path: Path, text: str) -> None:
    content = text.encode("utf-8", "replace")
    if len(content) > _MAX_BYTES:
        raise InstrouteError(f"A note may have at most {_MAX_BYTES // 1_000_000} MB. Split it.")
    try:
        replace_file(path, content)
    except OSError as error:
        message = f"cannot take the note ({error.strerror}). Make it writable or free some space, and add it again."
        raise InstrouteError(message, path.parent) from error
