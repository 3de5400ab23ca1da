from hypothesis import given
from hypothesis import strategies as st

from instroute.text.display import slice_text


@given(st.text("ab "), st.integers(1, 8))
def test_the_parts_are_short_and_make_up_the_text(text, size):
    parts = slice_text(text, size, " ")
    assert "".join(parts) == text
    assert all(0 < len(part) <= size for part in parts)
