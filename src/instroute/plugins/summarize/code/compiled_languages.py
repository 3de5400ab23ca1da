"""Names the definitions of Go, Rust, Java and C#."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from instroute.plugins.summarize.code.language import Language, by_name_field, field_text

if TYPE_CHECKING:
    from tree_sitter import Node

_RUST_MACRO_OF_ITEMS = (
    rb"(?m)^(?P<indent> *)(?P<name>\w+)! \{"
    rb"(?=(?:\s*(?://|#\[)[^\n]*\n){0,500}"  # comments and attributes
    rb"\s*(?:pub(?:\(\w+\))? )?(?:async |unsafe )?"  # modifiers
    rb"(?:fn|impl|trait|struct|enum|mod|use)\b)"
)


def _go_method_name(node: Node) -> str:
    """Return `Stack.Push` for `func (s *Stack[T]) Push()`."""
    receiver = field_text(node, "receiver")
    without_generics = receiver.partition("[")[0].strip("() ")
    receiver_type = without_generics.rpartition(" ")[2]
    return receiver_type.lstrip("*") + "." + field_text(node, "name")


def _rust_impl_name(node: Node) -> str:
    subject = field_text(node, "type")
    if not subject.startswith("<"):
        subject = subject.partition("<")[0]
    trait = field_text(node, "trait")
    if trait:
        return f"{trait} for {subject}"
    return f"impl {subject}"


def _rust_macro_call_name(node: Node) -> str:
    return field_text(node, "macro") + "!"


def _rust_macros_as_modules(source: bytes) -> bytes:
    """Rewrite `cfg_net! { fn bind() {} }` as a module, since the grammar sees only tokens inside a macro."""
    return re.sub(_RUST_MACRO_OF_ITEMS, rb"\g<indent>mod \g<name> {", source)


GO = Language(
    "Go",
    "tree_sitter_go.language",
    definitions={
        **by_name_field("function_declaration type_spec type_alias method_elem"),
        "method_declaration": _go_method_name,
    },
    values=by_name_field("var_spec const_spec"),
)
RUST = Language(
    "Rust",
    "tree_sitter_rust.language",
    definitions={
        **by_name_field("function_item function_signature_item mod_item macro_definition"),
        **by_name_field("struct_item enum_item union_item trait_item type_item associated_type"),
        "impl_item": _rust_impl_name,
    },
    values={
        **by_name_field("const_item static_item"),
        "macro_invocation": _rust_macro_call_name,
    },
    prepare=_rust_macros_as_modules,
)
JAVA = Language(
    "Java",
    "tree_sitter_java.language",
    definitions={
        **by_name_field("class_declaration interface_declaration enum_declaration record_declaration"),
        **by_name_field("method_declaration constructor_declaration compact_constructor_declaration"),
        **by_name_field("annotation_type_declaration annotation_type_element_declaration"),
    },
    values=by_name_field("variable_declarator enum_constant"),
)
CSHARP = Language(
    "C#",
    "tree_sitter_c_sharp.language",
    definitions={
        **by_name_field("namespace_declaration class_declaration struct_declaration interface_declaration"),
        **by_name_field("enum_declaration record_declaration delegate_declaration"),
        **by_name_field("method_declaration constructor_declaration local_function_statement"),
        **by_name_field("property_declaration event_declaration"),
        "destructor_declaration": lambda node: "~" + field_text(node, "name"),
        "operator_declaration": lambda node: "operator" + field_text(node, "operator"),
        "conversion_operator_declaration": lambda node: "operator " + field_text(node, "type"),
        "indexer_declaration": lambda node: "this[]",
    },
    values=by_name_field("variable_declarator"),
)
