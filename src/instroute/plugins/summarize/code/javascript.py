"""Names the definitions of JavaScript and TypeScript. Most functions take the name that they are assigned to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute.plugins.summarize.code.language import Language, NameRule, by_name_field, field_text, has_type, node_text

if TYPE_CHECKING:
    from tree_sitter import Node


# Each type of assignment, with the fields of its target and its value.
_ASSIGNMENTS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "pair": ("key", "value"),
    "field_definition": ("property", "value"),
    "public_field_definition": ("name", "value"),
}
_FUNCTION_EXPRESSIONS = {"function_expression", "arrow_function", "generator_function", "class"}
_TEST_FUNCTIONS = {"describe", "context", "suite", "it", "test"}


def _assigned_function_name(node: Node) -> str | None:
    """Name an assignment by its target, if its value is a function."""
    target_field, value_field = _ASSIGNMENTS[node.type]
    value = node.child_by_field_name(value_field)
    if value is None or value.type not in _FUNCTION_EXPRESSIONS:
        return None
    return field_text(node, target_field).replace(".prototype.", ".")


def _function_expression_name(node: Node) -> str | None:
    """Name a function in an expression by its own name, unless its assignment already gives that."""
    name = field_text(node, "name")
    parent = node.parent
    if parent is not None and parent.type in _ASSIGNMENTS:
        target_field, _ = _ASSIGNMENTS[parent.type]
        target = field_text(parent, target_field)
        if target.rpartition(".")[2] == name:
            return None
    if not name and has_type(parent, "export_statement"):
        return "default"
    return name


def _test_block_name(node: Node) -> str | None:
    """Name a call such as `it("works", () => {})` by its title."""
    arguments = node.child_by_field_name("arguments")
    if arguments is None or arguments.named_child_count < 2:
        return None
    title, *_, body = arguments.named_children
    if "string" not in title.type or body.type not in _FUNCTION_EXPRESSIONS:
        return None
    function = field_text(node, "function").partition(".")[0]  # `it` of `it.only`
    if function not in _TEST_FUNCTIONS:
        return None
    return node_text(title)


def _declarator_name(node: Node) -> str | None:
    """Name a variable that is exported, or whose value is a function."""
    declaration = node.parent
    if declaration is not None and has_type(declaration.parent, "export_statement"):
        return _variable_name(node)
    return _assigned_function_name(node)


def _variable_name(node: Node) -> str | None:
    name = field_text(node, "name")
    if name.startswith(("{", "[")):
        return None  # a pattern such as `{a, b}` is mostly an import
    return name


_DEFINITIONS: dict[str, NameRule] = {
    **by_name_field("function_declaration generator_function_declaration class_declaration method_definition"),
    **dict.fromkeys(_ASSIGNMENTS, _assigned_function_name),
    **dict.fromkeys(_FUNCTION_EXPRESSIONS, _function_expression_name),
    "variable_declarator": _declarator_name,
    "call_expression": _test_block_name,
}
_TYPESCRIPT_DEFINITIONS: dict[str, NameRule] = {
    **_DEFINITIONS,
    **by_name_field("abstract_class_declaration interface_declaration type_alias_declaration enum_declaration"),
    **by_name_field("module internal_module"),
    **by_name_field("function_signature method_signature abstract_method_signature"),
}
_VALUES: dict[str, NameRule] = {
    "variable_declarator": _variable_name,
    "assignment_expression": "left",
}

JAVASCRIPT = Language("JavaScript", "tree_sitter_javascript.language", _DEFINITIONS, _VALUES)
TYPESCRIPT = Language("TypeScript", "tree_sitter_typescript.language_typescript", _TYPESCRIPT_DEFINITIONS, _VALUES)
TSX = Language("TypeScript", "tree_sitter_typescript.language_tsx", _TYPESCRIPT_DEFINITIONS, _VALUES)
