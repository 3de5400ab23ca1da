import os

import pytest

from instroute.shell.line import ShellLine


@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("git -C app push --force", True),
        ("sudo -u me env A=1 timeout 5 /usr/bin/git push --force", True),
        ("bash -lc 'git push --force'", True),
        ('G="git push"; eval $G --force; $G --force', True),
        ("find . -exec git push --force ;", True),
        ("git push", False),
        ("echo git push --force", False),
        ("command -v git push --force", False),
    ],
)
def test_a_command_is_seen_through_options_and_wrappers(line, runs):
    assert ShellLine(line).runs(["git", "push", "--force"]) is runs


def test_files_follow_cd_until_its_subshell_ends():
    line = ShellLine("(cd web && sed -i s/a/b/ a.ts); cp b.md c.md; cat d.md $UNKNOWN > e.md")
    assert line.read == ["d.md"]
    assert line.written == [os.path.join("web", "a.ts"), "c.md", "e.md"]
