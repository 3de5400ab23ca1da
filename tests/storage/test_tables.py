import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instroute.storage.records import Damaged, Tables
from instroute.storage.table_writer import encode_tables


@given(st.dictionaries(st.text(), st.integers()), st.lists(st.text()), st.sampled_from([0, 200]))
def test_what_is_encoded_is_read_back(table, values, absent_count):
    tables = Tables(io.BytesIO(encode_tables({"version": 1}, {"map": table, "list": values})))
    absent = [f"absent {number}" for number in range(absent_count)]
    assert tables.header == {"version": 1}
    assert tables.get_all("map", [*table, *absent]) == table
    assert [tables.get("map", key) for key in table] == list(table.values())
    assert [tables.item("list", number) for number in range(tables.length("list"))] == values


def test_any_changed_byte_is_noticed():
    encoded = encode_tables({}, {"list": ["value"]})
    for position in range(len(encoded)):
        damaged = bytearray(encoded)
        damaged[position] ^= 1
        with pytest.raises(Damaged):
            Tables(io.BytesIO(damaged)).item("list", 0)
