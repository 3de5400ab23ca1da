"""`Language` finds the definitions in source code, with a tree-sitter grammar and tables of node types.

The functions at the end help to write those tables.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from instroute import InstrouteError, Outline, Part

if TYPE_CHECKING:
    from tree_sitter import Node


_MAX_BYTES = 1_500_000
_MAX_PUNCTUATION = 300_000  # each mark can cost the syntax tree 800 bytes, so size alone does not bound the memory
_PUNCTUATION = b"()[]{}<>,.;:=+-!?&|"
_MAX_DEFINITIONS_PER_LINE = 2
_DEFINITIONS_ALWAYS_ALLOWED = 100
_SHORTEST_NAMED_VALUE = 8  # lines

# A definition whose node type contains none of these counts as a function, whose variables are local.
_NAMESPACE_TYPE_WORDS = ("class", "module", "namespace", "mod_", "impl_", "interface")
_SHORTEST_GROUP = 4
_OWNER_PREFIX = re.compile(r"(?:[\w$]+(?:\.|::))+(?=[\w$~])")
# Either the field that has a node's name, or a function that returns the name (None if the node defines nothing).
NameRule = str | Callable[["Node"], str | None]


class _Definition(NamedTuple):
    part: Part
    end_byte: int
    has_local_variables: bool


class Language:
    """Builds the outlines of one programming language.

    name: shown in the map's heading.
    grammar: names the function that gives the tree-sitter grammar, such as "tree_sitter_lua.language".
    definitions: maps a type of node to the field that has its name, or to a function that returns the name,
        or None if the node defines nothing.
    values: the same for variables and other statements, which count only if long and outside any function.
    wrappers: types of node whose lines belong to the definition inside.
    prepare: rewrites what would confuse the grammar. It must keep every line where it is.
    """

    def __init__(
        self,
        name: str,
        grammar: str,
        definitions: Mapping[str, NameRule],
        values: Mapping[str, NameRule] | None = None,
        wrappers: tuple[str, ...] = (),
        prepare: Callable[[bytes], bytes] = bytes,
    ) -> None:
        self.name = name
        self._grammar = grammar
        self._definitions = definitions
        self._values = values or {}
        self._wrappers = wrappers
        self._prepare = prepare

    def outline(self, path: Path, text: str) -> Outline:
        """Return the definitions in `text`. Code that is too large, or minified, raises InstrouteError."""
        source = text.encode(errors="replace")
        _refuse_if_too_large(path, source)
        root = self._parse(self._prepare(source))
        whole_file = Part("", 0, 0)
        definitions = self._add_definitions(root, whole_file)
        _refuse_if_minified(path, source, len(definitions))
        for part in [whole_file, *definitions]:
            part.children = _group_methods(part.children)
        title = self.name
        if root.has_error:
            title += " (some of it did not parse)"
        return Outline("code", title, whole_file.children)

    def _parse(self, source: bytes) -> Node:
        import tree_sitter  # files that are not code need not wait for this

        module, _, function = self._grammar.rpartition(".")
        load_grammar = getattr(import_module(module), function)
        parser = tree_sitter.Parser(tree_sitter.Language(load_grammar()))
        return parser.parse(source).root_node

    def _add_definitions(self, root: Node, whole_file: Part) -> list[Part]:
        """Nest a part for each definition under `whole_file`. Return all of them in one list."""
        parts = []
        enclosing = [_Definition(whole_file, sys.maxsize, has_local_variables=False)]
        for node in _descendants(root, {*self._definitions, *self._values}):
            while enclosing[-1].end_byte <= node.start_byte:
                enclosing.pop()
            in_function = enclosing[-1].has_local_variables
            name = self._name_of(node, in_function)
            if not name:
                continue
            start = self._with_wrapper(node).start_point[0] + 1
            part = Part(name, start, max(start, _last_line_of_code(node)))
            parts.append(part)
            enclosing[-1].part.children.append(part)
            enclosing.append(_Definition(part, node.end_byte, in_function or not _is_namespace(node)))
        return parts

    def _name_of(self, node: Node, in_function: bool) -> str | None:
        name = _apply_rule(self._definitions, node)
        if name:
            return name
        if in_function or line_count(node) < _SHORTEST_NAMED_VALUE:
            return None
        return _apply_rule(self._values, node)

    def _with_wrapper(self, node: Node) -> Node:
        if not self._wrappers:
            return node  # finding a parent is slow, since tree-sitter searches from the root
        parent = node.parent
        if parent is not None and parent.type in self._wrappers:
            return parent
        return node


def _refuse_if_too_large(path: Path, source: bytes) -> None:
    if len(source) > _MAX_BYTES or sum(map(source.count, _PUNCTUATION)) > _MAX_PUNCTUATION:
        limit = f"{_MAX_BYTES / 1e6} MB or {_MAX_PUNCTUATION:,} punctuation marks"
        remedy = "Search it with `grep`, or map the sources that it was built from."
        raise InstrouteError(f"is over the {limit} that a map of code can cover. {remedy}", path)


def _refuse_if_minified(path: Path, source: bytes, definition_count: int) -> None:
    allowed = max(_DEFINITIONS_ALWAYS_ALLOWED, _MAX_DEFINITIONS_PER_LINE * source.count(b"\n"))
    if definition_count > allowed:
        raise InstrouteError("is minified, so line numbers would find nothing. Map its sources instead.", path)


def _apply_rule(rules: Mapping[str, NameRule], node: Node) -> str | None:
    rule = rules.get(node.type)
    if rule is None:
        return None
    if isinstance(rule, str):
        return field_text(node, rule)
    return rule(node)


def _is_namespace(node: Node) -> bool:
    node_type = node.type
    return any(word in node_type for word in _NAMESPACE_TYPE_WORDS)


def _descendants(root: Node, node_types: Container[str]) -> Iterator[Node]:
    """Yield the nodes of these types in the source's order, each before those inside it.

    A tree-sitter query would take longer to compile than this walk takes.
    """
    stack = root.named_children[::-1]
    while stack:
        node = stack.pop()
        if node.type in node_types:
            yield node
        stack += node.named_children[::-1]


def _last_line_of_code(node: Node) -> int:
    """Return the node's last line of code. Grammars may count trailing comments and a line end as part of it."""
    while node.child_count:
        code = (child for child in reversed(node.children) if child.type != "comment" and not child.is_missing)
        child = next(code, None)
        if child is None or child.start_byte == child.end_byte:
            break
        node = child
    row, column = node.end_point
    if column == 0:
        return row
    return row + 1


def _group_methods(siblings: list[Part]) -> list[Part]:
    """Put each run of methods such as `Stack.push` under one `Stack.*`, so that the type is named only once."""
    grouped = []
    for prefix, group in groupby(siblings, _owner_prefix):
        run = list(group)
        if prefix and len(run) >= _SHORTEST_GROUP:
            for method in run:
                method.label = method.label.removeprefix(prefix)
            grouped.append(Part(prefix + "*", run[0].start, run[-1].end, run))
        else:
            grouped += run
    return grouped


def _owner_prefix(part: Part) -> str:
    """Return "Stack." for `Stack.push`, and nothing for a plain name."""
    match = _OWNER_PREFIX.match(part.label)
    if match is None:
        return ""
    return match[0]


def by_name_field(node_types: str) -> dict[str, NameRule]:
    """Return the rules for types of node that have a `name` field. Spaces separate the types."""
    return dict.fromkeys(node_types.split(), "name")


def node_text(node: Node | None) -> str:
    """Return the node's source on one line."""
    if node is None or node.text is None:
        return ""
    return " ".join(node.text.decode(errors="replace").split())


def field_text(node: Node, field: str) -> str:
    return node_text(node.child_by_field_name(field))


def has_type(node: Node | None, node_type: str) -> bool:
    return node is not None and node.type == node_type


def line_count(node: Node) -> int:
    return node.end_point[0] - node.start_point[0] + 1
