"""Reading the `sources` of a project's config.yaml, and adding to them while the rest of its text stays as it is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import yaml

from instroute.errors import InstrouteError
from instroute.library.fields import read_fields
from instroute.library.schema import CONFIG_KEYS, given_values
from instroute.library.yamltree import is_empty, items, line_of, parse_yaml
from instroute.text.files import newline_of, with_plain_lines

_PLACEHOLDER = re.compile(r"^# sources: \[\](?=\r?$)", re.MULTILINE)  # as the template has it
_END_OF_FLOW_LIST = re.compile(r"(?:#.*+|[\s,])*+\](?=\s*(?:#.*)?$)", re.MULTILINE)  # from the end of its last item
_SINGLE_VALUE = re.compile(r"(?<=[:：])[ \t]*+([^#\s].*?)(?=\s+#|\s*$)|(?<=[:：])")


def listed_sources(text: str, file: str) -> list[str]:
    """Return the `sources` in the text of a config.yaml. Raises InstrouteError."""
    return _settings(text, file).get("sources", [])


def with_sources(text: str, folders: Sequence[str], file: str) -> str:
    """Return `text` with `folders` after its other `sources`. Raises InstrouteError if that cannot be done safely."""
    if not folders:
        return text
    expected = _settings(text, file)
    expected["sources"] = [*expected.get("sources", ()), *folders]
    changed = _edited(text, folders, file)
    with suppress(InstrouteError):
        if _settings(changed, file) == expected:
            return changed
    raise InstrouteError(f"has a form that cannot be changed safely. Add {', '.join(folders)} to `sources`.", file)


def _parse(text: str, file: str) -> yaml.MappingNode:
    node = parse_yaml(with_plain_lines(text), file)
    if node is None or is_empty(node):
        return yaml.MappingNode("", [])
    if not isinstance(node, yaml.MappingNode):
        raise InstrouteError('should be lines of "key: value". Correct it.', file, line_of(node))
    return node


def _settings(text: str, file: str) -> dict[str, list[Any]]:
    try:
        fields = read_fields(_parse(text, file), CONFIG_KEYS, file, [])
    except ValueError as error:
        raise InstrouteError(f"{error}.", file) from error
    return {name: given_values(fields, name) for name in fields}


def _edited(text: str, folders: Sequence[str], file: str) -> str:
    entries = [(line, value) for key, line, value in items(_parse(text, file)) if key.lower() == "sources"]
    if not entries:
        return _with_new_key(text, f"sources: [{', '.join(folders)}]")
    line, value = entries[-1]
    lines = text.split("\n")
    if isinstance(value, yaml.SequenceNode) and not value.flow_style:
        return _with_new_lines(lines, line_of(value.value[-1]), folders, newline_of(text))
    start = sum(len(earlier) + 1 for earlier in lines[: line - 1])
    return text[:start] + _with_longer_value(text[start:], value, ", ".join(folders))


def _with_new_key(text: str, line: str) -> str:
    if _PLACEHOLDER.search(text):
        return _PLACEHOLDER.sub(line, text, count=1)
    newline = newline_of(text)
    if text and not text.endswith("\n"):
        text += newline
    return text + line + newline


def _with_new_lines(lines: list[str], last: int, folders: Sequence[str], newline: str) -> str:
    """Continue a list of one item a line, whose last item is on line `last`."""
    indent = lines[last - 1].partition("-")[0]
    item = lines[last - 1].removesuffix("\r")
    line_end = lines[last - 1].removeprefix(item)
    lines[last - 1] = newline.join([item, *(f"{indent}- {folder}" for folder in folders)]) + line_end
    return "\n".join(lines)


def _with_longer_value(text: str, value: yaml.Node, added: str) -> str:
    """Add to the list in brackets, or the single value, of the key with which `text` starts."""
    if isinstance(value, yaml.SequenceNode):
        if value.value:
            added = f", {added}"
        return _END_OF_FLOW_LIST.sub(lambda end: added + end[0], text, count=1)
    line, newline, rest = text.partition("\n")
    template = rf" [\1, {added}]"
    if value.tag.endswith(":null") or is_empty(value):
        template = f" [{added}]"
    return _SINGLE_VALUE.sub(template, line, count=1) + newline + rest
