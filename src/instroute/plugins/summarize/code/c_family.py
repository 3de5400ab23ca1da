"""Names the definitions of C and C++, and first removes the macros that would confuse their grammars."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from instroute.plugins.summarize.code.language import Language, NameRule, by_name_field, field_text, has_type, node_text

if TYPE_CHECKING:
    from tree_sitter import Node


_NAME_FROM_MACRO = (
    rb"^(?:static |int )?([A-Z][A-Z0-9_]+\([^()]*\))\s*$"  # TEST(Stack, Grows)
    rb"|\b([A-Z][A-Z0-9_]+\(\w+\))\s*\("  # NS(open)(int fd)
)
_LONGEST_SIGNATURE = 300


_MACRO = rb"(?:[A-Z][A-Z0-9]*_[A-Z0-9_]+|_+[A-Z][A-Z0-9_]+)"
_ARGUMENTS = rb"(?:\([^()\n]*\))?"
_NESTED_ARGUMENTS = rb"(?: ?\((?:[^()\n]|\([^()\n]*\))*\))?"

# Macros that stand for an attribute or for nothing. Of each match, only the first group is kept.
_MACROS_TO_REMOVE = [
    # class API Name {
    rb"((?:class|struct) +)[A-Z_][A-Z0-9_]+" + _ARGUMENTS + rb" +(?=(?!final\b)\w+\s*(?:final\s*)?[:{])",
    # BEGIN_NAMESPACE, alone between declarations
    rb"(\n[ \t]*)" + _MACRO + rb"(?=[ \t]*\r?\n(?!\s{0,200}[,)}=|{]|\s{0,200}\w+ ?\())",
    # API int name(
    rb"(\n[ \t]*(?:(?:static|inline|extern|virtual) )*)" + _MACRO + _ARGUMENTS + rb" (?=\w[\w:<>]*[ *&]+[\w~])",
    # explicit CONSTEXPR_20 Name(
    rb"(explicit )" + _MACRO + rb" (?=\w)",
    # name() const NOEXCEPT;
    (
        rb"(\)(?: const)?\s{1,80})(?:"
        + _MACRO
        + rb"|__(?:nonnull|wur|attr\w+))"
        + _NESTED_ARGUMENTS
        + rb"(?=\s{0,80}[;{]| __)"
    ),
    # The braces of `extern "C"`, each inside its own #ifdef
    rb'(__cplusplus\)?[ \t]*\r?\n)[ \t]*(?:extern "C" ?\{|\})(?=[^\n{}]*\n#[ \t]*endif)',
]
_BEFORE_MACRO_WITH_BODY = rb"(?m)^(?=[A-Z][A-Z0-9_]+\([\w, ]*\)\s{0,4}\{)"


def _simplify_macros(source: bytes) -> bytes:
    """Rewrite the macros that cause syntax errors, since the grammars do not expand them."""
    for pattern in _MACROS_TO_REMOVE:
        source = re.sub(pattern, rb"\1", source)
    # To the C grammar, `METHOD(List, push) {` is a function only if it has a type.
    return re.sub(_BEFORE_MACRO_WITH_BODY, b"int ", source)


def _declarators(node: Node) -> list[Node]:
    """Return the node's declarators, from the outermost down to the name."""
    chain = []
    declarator = node.child_by_field_name("declarator")
    while declarator is not None:
        chain.append(declarator)
        declarator = _inner_declarator(declarator)
    return chain


def _inner_declarator(declarator: Node) -> Node | None:
    if not declarator.type.endswith("declarator"):
        return None
    inner = declarator.child_by_field_name("declarator")
    if inner is not None:
        return inner
    # In parentheses or a reference, the inner declarator is a child without a field name.
    for child in declarator.named_children:
        if child.type.endswith(("declarator", "identifier", "name")):
            return child
    return None


def _declared_name(node: Node) -> str | None:
    chain = _declarators(node)
    if not chain:
        return None
    name = node_text(chain[-1])
    if chain[-1].type == "operator_cast":
        return name.partition("(")[0]
    return name


def _function_name(node: Node) -> str | None:
    """Name a function. If a macro makes the name, its arguments are kept, since they tell one from the next."""
    macro = re.search(_NAME_FROM_MACRO, _signature(node))
    if macro is None:
        return _declared_name(node)
    call = b"".join(macro.groups(default=b""))
    return " ".join(call.decode(errors="replace").split())


def _signature(function: Node) -> bytes:
    body = function.child_by_field_name("body")
    source = function.text
    if body is None or source is None:
        return b""
    signature = source[: body.start_byte - function.start_byte]
    return signature[-_LONGEST_SIGNATURE:]


def _prototype_name(node: Node) -> str | None:
    chain = _declarators(node)
    if len(chain) < 2 or chain[-2].type != "function_declarator":
        return None
    if has_type(node.parent, "compound_statement"):
        return None  # in a function's body, `Lock held(mutex);` is a variable
    return _declared_name(node)


def _type_name(node: Node) -> str | None:
    """Name a struct, union, enum or class that has a body, unless its typedef already gives that name."""
    if node.child_by_field_name("body") is None:
        return None
    name = field_text(node, "name")
    parent = node.parent
    if parent is not None and parent.type == "type_definition":
        if name == _declared_name(parent):
            return None
        return name
    if not name and node.type == "enum_specifier":
        return "enum"
    return name


_DEFINITIONS: dict[str, NameRule] = {
    **by_name_field("preproc_function_def namespace_definition alias_declaration concept_definition"),
    "struct_specifier": _type_name,
    "union_specifier": _type_name,
    "enum_specifier": _type_name,
    "class_specifier": _type_name,
    "function_definition": _function_name,
    "type_definition": _declared_name,
    "declaration": _prototype_name,
    "field_declaration": _prototype_name,
}
_VALUES: dict[str, NameRule] = {
    "declaration": _declared_name,
    "preproc_def": "name",
}

C = Language("C", "tree_sitter_c.language", _DEFINITIONS, _VALUES, prepare=_simplify_macros)
CPP = Language(
    "C++",
    "tree_sitter_cpp.language",
    _DEFINITIONS,
    _VALUES,
    wrappers=("template_declaration",),
    prepare=_simplify_macros,
)
