"""Listing a library, and reading YAML and trigger keys as leniently as a library's files are read."""

from instroute.library.documents import read_frontmatter
from instroute.library.fields import read_fields
from instroute.library.keymaps import KEYMAP_NAMES
from instroute.library.loader import instruction_names
from instroute.library.schema import SENDING_KEYS, TRIGGER_KEYS, Key, item_text, value_of
from instroute.library.yamltree import is_empty, items, line_of, parse_yaml, plain
from instroute.routing.inventory import Inventory, ListedFile, read_inventory

__all__ = [
    "KEYMAP_NAMES",
    "SENDING_KEYS",
    "TRIGGER_KEYS",
    "Inventory",
    "Key",
    "ListedFile",
    "instruction_names",
    "is_empty",
    "item_text",
    "items",
    "line_of",
    "parse_yaml",
    "plain",
    "read_fields",
    "read_frontmatter",
    "read_inventory",
    "value_of",
]
