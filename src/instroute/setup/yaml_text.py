"""Adding to a list in YAML, as text, so that comments and layout stay.

That can go wrong with an unusual layout, so a caller must parse the result and compare it before saving it.
"""

import re

import yaml

from instroute.text.files import newline_of

_FIRST_INDENT = re.compile(r"^( *)[^\s#]", re.MULTILINE)
_LOOSE_MARKS = str.maketrans("!*", "__")  # people leave globs unquoted, which YAML takes for tags and aliases


def with_item(mapping: str, key: str, item: str, newline: str, indent: str = "") -> str:
    """Add `item` to the list under `key` in a mapping's lines. Only that key is parsed: others may be loose YAML."""
    if first := _FIRST_INDENT.search(mapping):
        indent = first[1]
    key_pattern = rf"""^{indent}["']?{key}["']? *:"""
    # The value goes on over lines that are deeper, blank, comments, items or a closing bracket.
    value_pattern = rf".*\n(?:(?:{indent}[ \t\]-].*|[ \t]*(?:#.*)?\r?)\n)*"
    entry = re.search(f"({key_pattern}){value_pattern}", mapping, re.MULTILINE | re.IGNORECASE)
    if not entry:
        return f"{mapping}{indent}{key}:{newline}{indent}  - {item}{newline}"
    try:
        node = yaml.compose(entry[0].translate(_LOOSE_MARKS), yaml.SafeLoader)
    except yaml.YAMLError:
        return mapping
    if not isinstance(node, yaml.MappingNode):
        return mapping
    changed = _with_longer_value(entry[0], len(entry[1]), node.value[0][1], item, newline, indent)
    return mapping[: entry.start()] + changed + mapping[entry.end() :]


def split_bom(text: str) -> tuple[str, str]:
    rest = text.removeprefix("\ufeff")
    return text.removesuffix(rest), rest


def with_last_line_ended(text: str) -> str:
    if text and not text.endswith("\n"):
        return text + newline_of(text)
    return text


def _with_longer_value(entry: str, after_colon: int, value: yaml.Node, item: str, newline: str, indent: str) -> str:
    """Add `item` to a key's lines, whether its value is a list in either style, empty, or a single text."""
    start, end = value.start_mark.index, value.end_mark.index
    if isinstance(value, yaml.SequenceNode) and value.flow_style:
        if not value.value:
            return _inserted(entry, start + 1, item)
        return _inserted(entry, value.value[-1].end_mark.index, f", {item}")
    if isinstance(value, yaml.SequenceNode):
        dash_indent = " " * value.start_mark.column
        return _inserted(entry, _line_end(entry, value.value[-1].end_mark.index), f"{dash_indent}- {item}{newline}")
    if value.tag.endswith(":null") or not value.value:
        entry = entry[:after_colon] + entry[end:]
        return _inserted(entry, _line_end(entry, after_colon), f"{indent}  - {item}{newline}")
    # A single text becomes the first item. Its other lines are deep enough for a dash right below the key.
    entry = _inserted(entry, _line_end(entry, end), f"{indent}- {item}{newline}")
    return _inserted(entry, after_colon, f"{newline}{indent}-")


def _line_end(text: str, position: int) -> int:
    """Return the end of the line that contains the character before `position`."""
    return text.index("\n", position - 1) + 1


def _inserted(text: str, position: int, addition: str) -> str:
    return text[:position] + addition + text[position:]
