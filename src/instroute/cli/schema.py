"""`instroute schema` prints JSON Schemas for editors, made from the keys that the compiler reads."""

from collections.abc import Mapping
from typing import Any

import click

from instroute.library.schema import CONFIG_KEYS, ONCE, TRIGGER_KEYS, Key
from instroute.terminal import examples, say_json

Schema = dict[str, Any]

_DIALECT = "http://json-schema.org/draft-07/schema#"
_TEXT = ["string", "number", "boolean"]  # the compiler reads `3.10` and `no` as they are spelled
_ITEM: Schema = {"type": _TEXT, "minLength": 1}
_LIST: Schema = {"type": [*_TEXT, "array", "null"], "items": _ITEM}
_ALTERNATIVES: Schema = {"type": "array", "items": _ITEM, "minItems": 1}
_KINDS: dict[str, Schema] = {
    "text": {"type": [*_TEXT, "null"]},
    "flag": {"type": ["boolean", "null"]},
    "deny": {"enum": [True, ONCE, False, None]},
    "integer": {"type": ["integer", "null"]},
    "price": {"type": ["number", "null"], "exclusiveMinimum": 0},
    "plugins": {"type": ["object", "null"], "additionalProperties": {"type": ["boolean", "object", "null"]}},
}


@click.command("schema", epilog=examples("schema keymap > keymap.schema.json"))
@click.argument("kind", type=click.Choice(["keymap", "config"]))
@click.option("--json", is_flag=True, expose_value=False, help="Print JSON, as it does anyway.")
def command(kind: str) -> None:
    """Print a JSON Schema, so that an editor can check your YAML.

    `keymap` is for the files in .instroute/keymaps/, and `config` for .instroute/config.yaml.
    """
    if kind == "config":
        schema = _mapping_schema(CONFIG_KEYS)
    else:
        entry_forms = [_mapping_schema(TRIGGER_KEYS), _value_schema(TRIGGER_KEYS["keywords"])]
        schema = {"type": ["object", "null"], "additionalProperties": {"anyOf": entry_forms}}
    say_json({"$schema": _DIALECT, "title": f"instroute {kind}", **schema})


def _mapping_schema(keys: Mapping[str, Key]) -> Schema:
    return {
        "type": ["object", "null"],
        "properties": {name: _value_schema(key) for name, key in keys.items()},
        "additionalProperties": False,
    }


def _value_schema(key: Key) -> Schema:
    schema = _shape(key) | {"description": key.meaning}
    if key.default is not None:
        schema["default"] = key.default
    if key.minimum is not None:
        schema["minimum"] = key.minimum
    return schema


def _shape(key: Key) -> Schema:
    if key.kind == "mapping":
        return _mapping_schema(key.keys)
    if key.kind == "choices":
        return _LIST | {"items": {"anyOf": [_ITEM, _ALTERNATIVES]}}
    if key.is_list:
        return _LIST
    return _KINDS[key.kind]
