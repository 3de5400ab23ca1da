"""Editing JSON as text, so that everything outside an edit stays the same, byte for byte."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from instroute.storage.json_comments import STRING, blank_comments, find_comments

Keys = Sequence[str | int]

_STRING_OR_CONSTANT = re.compile(rf"{STRING}|(?P<constant>NaN|Infinity)")
_PUNCTUATION = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_SPACE = " \t\r\n"
# Numbers are read as floats, because `int` refuses very long ones and their values hardly matter here.
_DECODER = json.JSONDecoder(parse_int=float)


class _Member(NamedTuple):
    """Where an item of an array, or a key and its value, lies in the text."""

    key: str | int
    start: int
    value_start: int
    end: int


class JsonText:
    """A JSON document. `keys` lead to a value in it, and `remove` undoes `append` exactly.

    Raises `json.JSONDecodeError` for text that JavaScript's parser would refuse.
    """

    text: str
    value: Any
    _plain: str  # `text` with spaces for its BOM and comments, so that offsets are the same in both

    def __init__(self, text: str, *, comments: bool = False) -> None:
        self._allows_comments = comments
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text)

    def line(self, keys: Keys) -> int:
        offset = self._find(keys).value_start
        return self.text.count("\n", 0, offset) + 1

    def replace(self, keys: Keys, value: object) -> None:
        member = self._find(keys)
        self._splice(member.value_start, member.end, json.dumps(value))

    def append(self, keys: Keys, value: object, *, key: str | None = None) -> None:
        """Add `value` to the array at `keys`, or under `key` to the object, laid out like its neighbours."""
        label = ""
        if key is not None:
            label = f"{json.dumps(key)}: "
        parent = self._find(keys)
        members = self._members(parent)
        if members:
            self._append_after(parent, members[-1], label, value)
        else:
            self._append_to_empty(parent, label, value)

    def remove(self, keys: Keys) -> None:
        """Take out one member with its comma and the space that set it off. Comments around it stay."""
        member = self._find(keys)
        parent = self._find(keys[:-1])
        members = self._members(parent)
        position = members.index(member)
        if position > 0:
            previous = members[position - 1]
            gap = self._gap_without_comma(previous, member)
            self._close_up(self.text[: previous.end], gap, self.text[member.end :])
        elif len(members) > 1:
            following = members[1]
            gap = self._gap_without_comma(member, following)
            self._splice(member.start, following.start, gap.lstrip(_SPACE))
        else:
            self._remove_only(member, parent)

    def _append_to_empty(self, parent: _Member, label: str, value: object) -> None:
        outer_break = self._line_break(parent.value_start)
        added = self._lay_out(label, value, outer_break + self._indent_step())
        inside = parent.value_start + 1
        self._splice(inside, inside, added + outer_break)

    def _append_after(self, parent: _Member, last: _Member, label: str, value: object) -> None:
        # A comment after the last member stays beside it.
        comment = self.text[last.end : parent.end - 1].rstrip(_SPACE)
        if comment or "\n" in self.text[parent.value_start : last.start]:
            added = self._lay_out(label, value, self._line_break(last.start))
        else:
            added = f" {label}{json.dumps(value)}"
        self._splice(last.end, last.end + len(comment), f",{comment}{added}")

    def _remove_only(self, member: _Member, parent: _Member) -> None:
        inside = parent.value_start + 1
        gap = self.text[inside : member.start]
        after = self.text[member.end :]
        if not gap.strip(_SPACE):
            after = after.removeprefix(self._line_break(parent.value_start))
        self._close_up(self.text[:inside], gap, after)

    def _gap_without_comma(self, left: _Member, right: _Member) -> str:
        comma = self._plain.index(",", left.end)
        return self.text[left.end : comma] + self.text[comma + 1 : right.start]

    def _close_up(self, before: str, gap: str, after: str) -> None:
        """Join the text around a removed member. `gap` is the space and the comments that led up to it."""
        comments = find_comments(gap)
        ends_in_line_comment = bool(comments) and comments[-1].startswith("//")
        rest_of_line = after.partition("\n")[0].strip(_SPACE)
        # The break that ends a // comment has to stay if anything else follows on the member's line.
        if not (ends_in_line_comment and rest_of_line):
            gap = gap.rstrip(_SPACE)
        self._load(before + gap + after)

    def _splice(self, start: int, end: int, replacement: str) -> None:
        self._load(self.text[:start] + replacement + self.text[end:])

    def _load(self, text: str) -> None:
        plain = text
        if plain.startswith("\ufeff"):
            plain = " " + plain[1:]
        if self._allows_comments:
            plain = blank_comments(plain)
        self.value = _decode(plain)
        self.text = text
        self._plain = plain

    def _find(self, keys: Keys) -> _Member:
        start = self._next_token(0)
        member = _Member("", start, start, len(self._plain.rstrip(_SPACE)))
        for key in keys:
            # Of a repeated key, parsers keep the last.
            children = {child.key: child for child in self._members(member)}
            member = children[key]
        return member

    def _members(self, parent: _Member) -> list[_Member]:
        is_object = self._plain[parent.value_start] == "{"
        members: list[_Member] = []
        start = self._next_token(parent.value_start + 1)
        while start < parent.end - 1:
            if is_object:
                key, key_end = _DECODER.raw_decode(self._plain, start)
                value_start = self._next_token(key_end)
            else:
                key = len(members)
                value_start = start
            _, end = _DECODER.raw_decode(self._plain, value_start)
            members.append(_Member(key, start, value_start, end))
            start = self._next_token(end)
        return members

    def _next_token(self, offset: int) -> int:
        return offset + len(_match_at(_PUNCTUATION, self._plain, offset))

    def _line_break(self, offset: int) -> str:
        """Return a new line that is indented like the line at `offset`."""
        line_start = self.text.rfind("\n", 0, offset) + 1
        return self._newline + _match_at(_INDENT, self.text, line_start)

    def _indent_step(self) -> str:
        first = _FIRST_INDENT.search(self.text)
        if first:
            return first[0]
        return "  "

    def _lay_out(self, label: str, value: object, line_break: str) -> str:
        dumped = json.dumps(value, indent=self._indent_step())
        return f"\n{label}{dumped}".replace("\n", line_break)


def _decode(plain: str) -> Any:
    value = _DECODER.decode(plain)
    for match in _STRING_OR_CONSTANT.finditer(plain):
        if match["constant"]:  # only Python's parser accepts these
            raise json.JSONDecodeError("Expecting value", plain, match.start())
    return value


def _match_at(pattern: re.Pattern[str], text: str, offset: int) -> str:
    match = pattern.match(text, offset)
    if match:
        return match[0]
    return ""
