"""A command that was copied from a web page or typed on another keyboard fires as a clean one does."""

import pytest
from support import write

from instroute import Event, Router, Tool


@pytest.mark.parametrize(
    "written", ["make\xa0ship", "make\u202f ship", "make\u3000ship", "make \u200bship", "$\xa0make ship"]
)
def test_an_odd_space_is_a_space(project, library, written):
    write(library, {"keymaps/acts.yaml": f'git:\n  commands: ["{written}"]'})
    event = Event("before_tool", tool=Tool("shell", command="make ship"), cwd=str(project))
    assert Router().conversation().send(event).names == ["git"]
