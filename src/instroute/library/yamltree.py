"""YAML as nodes, which keep their lines and their spelling: `no` and `3.10` stay text."""

import re
from typing import Any

import yaml

from instroute.errors import InstrouteError
from instroute.library.lenient_yaml import repair_yaml
from instroute.text.frontmatter import CONFLICT_MARKER

MAX_DEPTH = 30
MAX_VALUES = 500_000  # with aliases expanded
_CHARACTERS_PER_VALUE = 20  # how an alias of a long text counts

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAB_INDENT = re.compile(r"^ *+\t", re.MULTILINE)
_TAB_HINT = "It has tabs in its indentation, and each counts as four spaces. "
_REMEDY = 'Indent with spaces, follow a key with ": ", close each bracket, and put quotes around text with : # * or [.'


def parse_yaml(text: str, file: str, lines_before: int = 0, *, frontmatter: bool = False) -> yaml.Node | None:
    """Parse `text`, which follows `lines_before` lines of `file`, leniently. Raises InstrouteError."""
    repaired = repair_yaml("\n" * lines_before + text, frontmatter=frontmatter)
    try:
        _check_size(repaired, file)
        node: yaml.Node | None = yaml.compose(repaired, _Loader)
    except yaml.MarkedYAMLError as error:
        _refuse_conflict(repaired, file)
        problem = " ".join(filter(None, [error.problem, error.context]))
        hint = _TAB_HINT if _TAB_INDENT.search(text) else ""
        message = f"is not valid YAML: {problem}. {hint}{_REMEDY}"
        raise InstrouteError(message, file, _line_of_error(error, repaired)) from error
    except yaml.reader.ReaderError as error:
        line = repaired.encode().count(b"\n", 0, error.position) + 1
        raise InstrouteError("contains a control character. Remove it.", file, line) from error
    return node


def line_of(node: yaml.Node | yaml.Event) -> int:
    """Return the line on which `node` starts, from 1."""
    if node.start_mark is None:
        return 1
    return int(node.start_mark.line) + 1


def is_empty(node: yaml.Node | None) -> bool:
    if isinstance(node, yaml.ScalarNode):
        return not node.value.strip()
    return node is None


def items(node: yaml.Node) -> list[tuple[str, int, yaml.Node]]:
    """Return the key, line and value of each item of a mapping, with `<<` merged in. A key may come twice.

    Raises ValueError, with the end of a sentence, if `node` is not a mapping with text for its keys.
    """
    if not isinstance(node, yaml.MappingNode):
        raise ValueError('should be lines of "key: value", with a space after the colon, which is ":" and not "："')
    try:
        _Loader("").flatten_mapping(node)
    except yaml.YAMLError as error:
        raise ValueError('should have a mapping after "<<"') from error
    found = []
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise ValueError("should have plain text for its keys")
        found.append((key.value.strip(), line_of(key), value))
    return found


def plain(node: yaml.Node) -> Any:
    """Return the value of `node` as dicts, lists, text, numbers and booleans. Raises ValueError."""
    if isinstance(node, yaml.MappingNode):
        return {key: plain(value) for key, _, value in items(node)}
    if isinstance(node, yaml.SequenceNode):
        return [plain(value) for value in node.value]
    if not node.tag.endswith((":int", ":float", ":bool", ":null")):
        return node.value
    try:
        return _Loader("").construct_object(node)
    except (yaml.YAMLError, KeyError, IndexError) as error:
        raise ValueError(f'cannot have "{node.value}" with that tag') from error


def _refuse_conflict(text: str, file: str) -> None:
    marker = CONFLICT_MARKER.search(text)
    if marker:
        line = text.count("\n", 0, marker.start()) + 1
        raise InstrouteError("has a merge conflict. Resolve it, and remove its markers.", file, line)


def _line_of_error(error: yaml.MarkedYAMLError, text: str) -> int:
    mark = error.problem_mark
    # An unclosed bracket or quote is noticed far below the line where it opens.
    if error.context_mark and re.search("flow|quoted|simple key", error.context or ""):
        mark = error.context_mark
    if mark is None:
        return 1
    last_line = text.rstrip().count("\n")
    return min(mark.line, last_line) + 1


def _check_size(text: str, file: str) -> None:
    """Refuse alias bombs, and nesting that would overflow the composer's stack."""
    total = 0  # of the parser's events, as if each alias were written out
    open_collections: list[tuple[str | None, int]] = []  # the anchor of each, and the total at its start
    sizes: dict[str | None, int] = {}  # by anchor
    for event in yaml.parse(text, _Loader):
        total += 1
        match event:
            case yaml.ScalarEvent():
                sizes[event.anchor] = len(event.value) // _CHARACTERS_PER_VALUE
            case yaml.AliasEvent():
                total += sizes.get(event.anchor, 0)
            case yaml.CollectionStartEvent():
                open_collections.append((event.anchor, total))
                sizes[event.anchor] = MAX_VALUES  # until it ends, since a collection that contains itself is endless
            case yaml.CollectionEndEvent():
                anchor, start = open_collections.pop()
                sizes[anchor] = total - start
        if total > MAX_VALUES:
            raise InstrouteError(f"expands to over {MAX_VALUES:,} values. Write it out plainly.", file, line_of(event))
        if len(open_collections) > MAX_DEPTH:
            raise InstrouteError(f"nests over {MAX_DEPTH} deep. Write it out plainly.", file, line_of(event))
