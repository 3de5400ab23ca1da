import sys

import pytest
from hosts.installation import output_of
from support import ROOT


@pytest.mark.posix("sh")
def test_the_demo_tells_its_story_on_one_screen():
    lines = output_of(sys.executable, ROOT / "examples/demo.py").splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert [line.split()[-1] for line in lines if line.startswith("Agent:")] == ["held", "runs", "runs", "held", "runs"]
    assert all(rule in "\n".join(lines) for rule in ("CLAUDE.md:3: `make tests`", "whole cents", "Use pnpm"))
