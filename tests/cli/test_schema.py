import json

import pytest
import yaml
from jsonschema import Draft7Validator
from support import ROOT, cli

from instroute.library.fields import read_fields
from instroute.library.schema import CONFIG_KEYS, TRIGGER_KEYS
from instroute.library.yamltree import parse_yaml

VALUES = ["text", 0, 500, -1, 1.5, True, None, [], ["a", 3], [""], [["a"]], {"a": True}, {"a": "b"}]


def validator(kind):
    schema = json.loads(cli("schema", kind).stdout)
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_the_json_flag_changes_nothing():
    assert cli("schema", "config", "--json").stdout == cli("schema", "config").stdout


@pytest.mark.parametrize("starter", ["code", "notes"])
def test_the_starters_are_valid(starter):
    assert validator("keymap").is_valid(yaml.safe_load((ROOT / f"keymaps/{starter}.yaml").read_text()))


@pytest.mark.parametrize(("kind", "keys"), [("keymap", TRIGGER_KEYS), ("config", CONFIG_KEYS)])
def test_the_schema_and_the_compiler_accept_the_same_values(kind, keys):
    schema = validator(kind)
    for fields in ({key: value} for key in [*keys, "unknown"] for value in VALUES):
        faults = []
        read_fields(parse_yaml(yaml.safe_dump(fields), "file"), keys, "file", faults)
        assert schema.is_valid({"git.md": fields} if kind == "keymap" else fields) == (not faults), fields
