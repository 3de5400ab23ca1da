"""Repairing what people and other tools write, where YAML would refuse or misread it. Lines keep their numbers."""

import re
from itertools import zip_longest
from typing import NamedTuple

from instroute.library.schema import CONFIG_KEYS, TRIGGER_KEYS

_KEYS = TRIGGER_KEYS | CONFIG_KEYS
_OUR_KEY = "|".join(name.replace("_", "[-_]") for name in _KEYS)
OUR_KEY_AND_COLON = rf"(?i:{_OUR_KEY}|[^\s:：#]+\.md) *+[:：]"

_INDENT = re.compile(r"^[ \t\xa0\u3000]+", re.MULTILINE)
_ANCHOR = re.compile(r"&([\w-]+)")
_LOOSE_COLON = re.compile(rf" *+{OUR_KEY_AND_COLON}")
_KEY_OR_DASH = re.compile(r" *+(?:-|(?P<key>[^\s:#'\"\[{][^:#]*+):)(?: ++|$)")
_COMMENT = re.compile(r"(?<=\s)#(?:\s|$)")
_FLOW_LIST = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]")
_FLOW_ITEM = re.compile(r"""\s*+"(?:[^"\\]|\\.)*+"|\s*+(?:'[^']*+')++|(?:\{[^{}]*+\}|[^,])++""")
_QUOTED_THEN_MORE = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|(?:'[^']*+')++) *+[^\s#]""")
_HASHTAG_ITEM = re.compile(r"(?:^|[,，] *+)#\w")
_NEGATION = re.compile(r"!(?!!)")  # which YAML would take for a tag
_LONG_FLOW_LIST = re.compile(r"^ *+(?:sources|paths|globs|commands):\s++\[[^\[\]\n]*+\n[^\[\]]*+\]", re.MULTILINE)
_BARE_WORD = r"(?:\{[^{}]*+\}|[^\s,\[\]])++"
_LONG_LIST_ITEM = re.compile(rf""""[^"\n]*+"|'[^'\n]*+'|#.*|{_BARE_WORD}(?: ++(?!#){_BARE_WORD})*+""")
_CURSOR_GLOB_KEYS = ("globs", "applyto", "paths")


class _Source(NamedTuple):
    """What the repair of one line must know about the whole text."""

    anchors: set[str]
    is_frontmatter: bool

    def is_glob(self, text: str) -> bool:
        """Return whether `text` starts with a "*" that is no YAML alias, or with the "!" of a negation."""
        if _NEGATION.match(text):
            return True
        return text.startswith("*") and text[1:].partition(" ")[0] not in self.anchors


def repair_yaml(text: str, *, frontmatter: bool) -> str:
    """Return `text` with plain spaces, a space after our keys' colons, and quotes where a value needs them.

    In frontmatter any key may have free text. Elsewhere an unknown key names a file, and its value is keywords.
    """
    source = _Source(set(_ANCHOR.findall(text)), frontmatter)
    text = _LONG_FLOW_LIST.sub(lambda found: _with_quoted_globs(found[0], source), _with_plain_spaces(text))
    lines = text.split("\n")
    value_indent = None  # deeper lines continue a value, and are not keys
    for number, (line, next_line) in enumerate(zip_longest(lines, lines[1:], fillvalue="")):
        indent = _indent(line)
        continues_value = value_indent is not None and indent > value_indent
        if continues_value or not line.strip():
            continue
        head, value = _repair_line(line, next_line, source)
        lines[number] = head + value
        value_indent = None
        if value and not value.startswith(("#", "&")):
            value_indent = indent
    return "\n".join(lines)


def _with_plain_spaces(text: str) -> str:
    """Replace tabs in indentation, and the no-break spaces of text that was pasted from a web page."""
    text = _INDENT.sub(lambda indent: " " * len(indent[0].expandtabs(4)), text)
    return text.replace(":\xa0", ": ").replace("-\xa0", "- ")


def _with_quoted_globs(flow_list: str, source: _Source) -> str:
    """Repair a list that runs over several lines."""
    return _LONG_LIST_ITEM.sub(lambda item: _quoted(item[0]) if source.is_glob(item[0]) else item[0], flow_list)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _repair_line(line: str, next_line: str, source: _Source) -> tuple[str, str]:
    """Return the line up to its value, and the repaired value. A line with no key or dash has no value."""
    loose = _LOOSE_COLON.match(line)
    if loose:
        rest = line[loose.end() :].lstrip()
        line = f"{loose[0][:-1]}: {rest}"
    head = _KEY_OR_DASH.match(line)
    if not head:
        return line, ""
    value = line[head.end() :]
    if value.startswith("#") and _has_children(line, next_line):
        return head[0], value  # a comment, and no hashtag
    key = (head["key"] or "").strip().lower()
    return head[0], _repair_value(key, value, source)


def _has_children(line: str, next_line: str) -> bool:
    return _indent(next_line) > _indent(line) or next_line.lstrip().startswith("- ")


def _repair_value(key: str, value: str, source: _Source) -> str:
    """Repair what follows `key`, which is empty for an item of a list."""
    flow_list = _FLOW_LIST.match(value)
    if flow_list and key == "description" and source.is_frontmatter:
        return _quoted(value)
    if flow_list:
        return _repair_flow_list(flow_list[0], source) + value[flow_list.end() :]
    text = _COMMENT.split(value, maxsplit=1)[0].rstrip()
    if text and _needs_quotes(key, text, source):
        return _quoted(text)
    return value


def _repair_flow_list(flow_list: str, source: _Source) -> str:
    written = [item.strip() for item in _FLOW_ITEM.findall(flow_list[1:-1])]
    repaired = []
    for item in written:
        if source.is_glob(item) or _HASHTAG_ITEM.match(item):
            repaired.append(_quoted(item))
        else:
            repaired.append(item)
    if repaired == written:
        return flow_list
    return "[" + ", ".join(filter(None, repaired)) + "]"


def _needs_quotes(key: str, text: str, source: _Source) -> bool:
    if source.is_frontmatter and _only_looks_like_yaml(key, text):
        return True
    if source.is_glob(text):
        return True
    if text[0] in "\"'[{|>&!":
        return False
    if _HASHTAG_ITEM.search(text) and _holds_words(key, text, source):
        return True
    holds_text = key in _KEYS or (key != "" and source.is_frontmatter)
    return holds_text and _has_bare_colon(text)


def _only_looks_like_yaml(key: str, text: str) -> bool:
    """Cursor takes the rest of the line as it stands: `globs: "a", "b"`, `globs: {a,b}/*`, `description: @x`."""
    if key in _CURSOR_GLOB_KEYS:
        special_starts = "@`%{!"
    elif key == "description":
        special_starts = "@`%"
    else:
        return False
    return text[0] in special_starts or bool(_QUOTED_THEN_MORE.match(text))


def _holds_words(key: str, text: str, source: _Source) -> bool:
    if key in _KEYS:
        return _KEYS[key].kind == "words"
    names_a_file = key != "" and not source.is_frontmatter
    return names_a_file and not text.startswith("#")


def _has_bare_colon(text: str) -> bool:
    """Return whether YAML would take a part of `text` for another key."""
    if text.startswith("#"):
        return False
    return ": " in text.partition(" #")[0] or text.endswith(":")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
