"""A Markdown file as Claude Code passes it on, with the number that each line has in the file."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it.token import Token

from instroute.hosts.native_reader import globs_in, parse_fields
from instroute.text import markdown
from instroute.text.frontmatter import Frontmatter, find_frontmatter

BOM = "\ufeff"
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?:^|(?<=\s))[*_]{0,3}@((?:[^\s\\*]|\\ ){1,1000}+)")
_LINK = re.compile(
    r"\]\(\s?<([^<>]{1,500}+)>"  # [text](<target>)
    r"|\]\(\s?((?:[^\s()]|\([^\s()]{0,100}+\)){1,500}+)"  # [text](target)
    r"|^\[[^\]^]++\]: (\S++)$"  # [label]: target
)
_AFTER_THE_PATH = re.compile(r"[#?]|:\d+$")
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*:|[/~]")


class Line(NamedTuple):
    number: int  # from 1
    text: str  # with its "\r", which counts towards the limit of MEMORY.md


class Reference(NamedTuple):
    """An import or a link."""

    line: int
    target: str


class Page:
    def __init__(self, path: Path, source: str) -> None:
        self.path = path
        self.source = source

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The frontmatter's keys and values. There are none if it is not a valid mapping."""
        if not self._frontmatter:
            return {}
        return parse_fields(self._frontmatter.source)

    @cached_property
    def globs(self) -> list[str]:
        """A rule's `paths`, gitignore-style. There are none if the rule always loads."""
        # Claude Code drops a last "/**", so "api/**" also matches src/api/a.py.
        globs = [glob.removesuffix("/**") for glob in globs_in(self.fields.get("paths"))]
        if set(globs) <= {"", "**"}:
            return []
        return list(filter(None, globs))

    @cached_property
    def blocks(self) -> list[Token]:
        body = "\n".join(self._body_lines)
        return markdown.blocks(body.replace("\r\n", "\n").replace("\r", " "))

    @cached_property
    def lines(self) -> list[Line]:
        """The lines without the frontmatter, comments that start a top-level block, and blank lines at either end."""
        kept = dict(enumerate(self._body_lines))
        if "<!--" in self.source:  # which spares parsing most files
            for token in self.blocks:
                if token.map and _starts_with_comment(token):
                    _remove_comments(kept, *token.map)
        filled = [index for index, text in kept.items() if text.strip()]
        if not filled:
            return []
        indexes = range(min(filled), max(filled) + 1)
        return [Line(index + 1, kept[index]) for index in indexes if index in kept]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines).strip()

    @cached_property
    def outside_fences(self) -> list[Line]:
        code: set[int] = set()
        for token in self.blocks:
            if token.map and token.type in ("fence", "code_block"):
                code.update(range(*token.map))
        return [line for line in self.lines if line.number - 1 not in code]

    @cached_property
    def prose(self) -> list[Line]:
        """The lines without their code and comments."""
        prose = []
        for number, text in self.outside_fences:
            without_code = markdown.replace_code_spans(text, " ")
            prose.append(Line(number, _without_comments(without_code).strip()))
        return prose

    def imports(self) -> Iterator[Reference]:
        """Yield each `@` import."""
        for number, text in self.prose:
            for written in _IMPORT.findall(text):
                path, _, _ = written.replace("\\ ", " ").partition("#")
                target = path.rstrip(".,;:!?)")
                if target:
                    yield Reference(number, target)

    def links(self) -> Iterator[Reference]:
        """Yield each relative link."""
        for number, text in self.prose:
            for groups in _LINK.findall(text):
                written = "".join(groups)
                target = unquote(_AFTER_THE_PATH.split(written)[0])
                if target and "\0" not in target and not _NOT_RELATIVE.match(target):
                    yield Reference(number, target)

    @cached_property
    def _content(self) -> str:
        content = self.source.removeprefix(BOM)
        if "<!--" in content:
            return content.replace("\r\n", "\n")  # a side effect of Claude Code's search for comments
        return content

    @cached_property
    def _frontmatter(self) -> Frontmatter | None:
        frontmatter = find_frontmatter(self._content, needs_key=False)
        if not frontmatter:
            return None
        # Claude Code accepts only frontmatter between two "---", of which the first is on line 1.
        lines = self._content[: frontmatter.body_start].split("\n")
        opening = lines[0].rstrip()
        closing = lines[frontmatter.closing_line - 1].rstrip()
        if opening == closing == "---":
            return frontmatter
        return None

    @cached_property
    def _body_lines(self) -> list[str]:
        """Every line, with those of the frontmatter blanked so that the others keep their numbers."""
        lines = self._content.split("\n")
        if not self._frontmatter:
            return lines
        count = self._frontmatter.closing_line
        return [""] * count + lines[count:]


def _starts_with_comment(token: Token) -> bool:
    if token.type != "html_block" or token.level != 0:
        return False
    return token.content.lstrip().startswith("<!--") and "-->" in token.content


def _remove_comments(lines: dict[int, str], start: int, end: int) -> None:
    """Remove the comments from a block's lines. If nothing is left of it, the blank lines below it go too."""
    block = [lines.pop(index) for index in range(start, end)]
    rest = _without_comments("\n".join(block))
    if rest.strip():
        lines[end - 1] = rest
        return
    while end in lines and not lines[end].strip():
        del lines[end]
        end += 1


def _without_comments(text: str) -> str:
    head, close, tail = text.rpartition("-->")  # searching past the last one would take quadratic time
    return _COMMENT.sub("", head + close) + tail
