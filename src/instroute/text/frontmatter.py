"""Finding and writing the frontmatter of a Markdown file.

Finding it needs only the standard library, because the hook's fallback must work when a dependency is missing.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

PREAMBLE = r"\ufeff?(?:\s++|<!--(?s:.*?)-->)*+"  # what may stand above the frontmatter
CONFLICT_MARKER = re.compile(r"^(?:<{7} .*+|\|{7}.*+|={7}\r?|>{7} .*+)$", re.MULTILINE)

_OPENING = re.compile(PREAMBLE + r"(?P<mark>-{3,}|\+\+\+)[^\S\n]*+\n")
_YAML_END = re.compile(r"^(?:-{3,}|\.\.\.)[^\S\n]*+(?:\n|\Z)", re.MULTILINE)
_TOML_END = re.compile(r"^\+\+\+[^\S\n]*+(?:\n|\Z)", re.MULTILINE)
_BLANKS_AND_COMMENTS = re.compile(r"(?:[^\S\n]*+(?:#.*+)?\n)*+")
# A key is a name, or up to four words. An item of a list, as in "- Never: push" or "1. First: pull", is no key.
_NAME = r"(?:[\w-]*\w(?: [\w-]++){1,3}|[\w.$/-]++)"
_YAML_KEY = re.compile(rf"""\s*+(?:\{{\s*+)?(?:["']?{_NAME}["']?[ \t]*+[:：](?!//)|\}})""")
# Any other text before a colon is a key if a plain key follows on a later line.
_ODD_KEY_THEN_PLAIN_KEY = re.compile(r"[^\n:]++:\s(?s:.*?)^[\w.-]++:\s", re.MULTILINE)
_NO_WRAPPING = 1 << 30


class Frontmatter(NamedTuple):
    source: str  # the text between the two marks
    opening_line: int  # of the first mark, from 1
    closing_line: int
    body_start: int  # the offset of the text after it


def find_frontmatter(text: str, *, toml: bool = False, needs_key: bool = True) -> Frontmatter | None:
    """Find the frontmatter, which may follow a BOM, blank lines and comments. With `toml`, "+++" marks count too.

    With `needs_key`, text between two "---" lines must start with a key, or it is prose between horizontal rules.
    """
    opening = _OPENING.match(text)
    if not opening:
        return None
    is_toml = opening["mark"] == "+++"
    end = _TOML_END if is_toml else _YAML_END
    closing = end.search(text, opening.end())
    if not closing or (is_toml and not toml):
        return None
    source = text[opening.end() : closing.start()]
    if needs_key and not is_toml and _is_prose(source):
        return None
    opening_line = opening[0].count("\n")
    closing_line = opening_line + source.count("\n") + 1
    return Frontmatter(source, opening_line, closing_line, closing.end())


def unclosed_frontmatter_line(text: str) -> int:
    """Return the line of a "---" that opens keys and is never closed, or 0 if there is none."""
    opening = _OPENING.match(text)
    if not opening or opening["mark"] == "+++" or _YAML_END.search(text, opening.end()):
        return 0
    if not _YAML_KEY.match(_after_comments(text[opening.end() :])):
        return 0
    return opening[0].count("\n")


def with_frontmatter(fields: Mapping[str, object], body: str, *, inline_lists: bool = False) -> str:
    """Return a file's text: `fields` as YAML frontmatter, and then `body` exactly as it is."""
    import frontmatter
    import yaml

    post = frontmatter.Post("")
    post.metadata.update(fields)
    has_lists = any(isinstance(value, list | tuple) for value in fields.values())
    flow_style = None if inline_lists and has_lists else False  # without a list, None would put all on one line
    dumper = yaml.SafeDumper  # the default, in C, writes an emoji as an escape sequence
    head: str = frontmatter.dumps(
        post, Dumper=dumper, sort_keys=False, width=_NO_WRAPPING, default_flow_style=flow_style
    )
    return f"{head.rstrip()}\n{body}"


def _is_prose(source: str) -> bool:
    content = _after_comments(source)
    if not content:
        return False
    return not (_YAML_KEY.match(content) or _ODD_KEY_THEN_PLAIN_KEY.match(content))


def _after_comments(source: str) -> str:
    return _BLANKS_AND_COMMENTS.sub("", CONFLICT_MARKER.sub("", source), count=1)
