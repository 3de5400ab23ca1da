"""Names the definitions of Python, Ruby and shell."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute.plugins.summarize.code.language import Language, by_name_field, field_text, line_count, node_text

if TYPE_CHECKING:
    from tree_sitter import Node

_SHORTEST_NAMED_COMMAND = 21  # lines
_RUBY_BLOCKS = {"describe", "context", "it", "test", "task", "namespace", "shared_examples", "define_method"}


def _singleton_method_name(node: Node) -> str:
    return field_text(node, "object") + "." + field_text(node, "name")


def _singleton_class_name(node: Node) -> str:
    return "class << " + field_text(node, "value")


def _ruby_block_name(node: Node) -> str | None:
    """Name a test or a task, such as `it "works" do`, by its first argument."""
    if node.child_by_field_name("block") is None:
        return None
    if field_text(node, "method") not in _RUBY_BLOCKS:
        return None
    arguments = node.child_by_field_name("arguments")
    if arguments is None or arguments.named_child_count == 0:
        return None
    return node_text(arguments.named_child(0))


def _shell_command_name(node: Node) -> str | None:
    """Name a long command, such as a test with its script, by its title or else by its program."""
    if line_count(node) < _SHORTEST_NAMED_COMMAND:
        return None
    argument = node.child_by_field_name("argument")
    if argument is not None and "string" in argument.type and line_count(argument) == 1:
        return node_text(argument)
    return field_text(node, "name")


PYTHON = Language(
    "Python",
    "tree_sitter_python.language",
    definitions={
        **by_name_field("function_definition class_definition"),
        "type_alias_statement": "left",
    },
    values={"assignment": "left"},
    wrappers=("decorated_definition",),
)
RUBY = Language(
    "Ruby",
    "tree_sitter_ruby.language",
    definitions={
        **by_name_field("method class module alias"),
        "singleton_method": _singleton_method_name,
        "singleton_class": _singleton_class_name,
        "call": _ruby_block_name,
    },
    values={"assignment": "left"},
)
SHELL = Language(
    "Shell",
    "tree_sitter_bash.language",
    definitions={"function_definition": "name"},
    values={"variable_assignment": "name", "command": _shell_command_name},
)
