"""The hook's JSON does not depend on the private module that makes it fast."""

import json
import sys
from types import SimpleNamespace

import pytest

from instroute.storage.json_values import read_object, write_object

CHANGED = SimpleNamespace(make_scanner=lambda: None, make_encoder=lambda: None, encode_basestring_ascii=None)


@pytest.mark.parametrize("private", [sys.modules["_json"], None, SimpleNamespace(), CHANGED])
def test_json_is_read_and_written_whatever_becomes_of_the_private_module(monkeypatch, private):
    monkeypatch.setitem(sys.modules, "_json", private)
    assert read_object(' {"a": ["é\t", 1]}\n') == {"a": ["é\t", 1]}
    assert write_object({"a": ["é"], "b": ""}) == json.dumps({"a": ["é"]}, separators=(",", ":"))
    with pytest.raises(ValueError, match="not JSON"):
        read_object("{")
