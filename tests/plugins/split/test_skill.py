import json

import pytest
from init_support import init, put, refusal, snapshot
from split_support import filler
from support import cli

LONG = f"# Shop\n\n{filler('billing')}\n" * 50
CLAUDE = ".claude/skills/instroute-split/SKILL.md"
COMMON = ".agents/skills/instroute-split/SKILL.md"


def skills(project):
    return sorted(path.relative_to(project).as_posix() for path in project.rglob("SKILL.md"))


def test_no_skill_is_written_unasked(project):
    put(project / "CLAUDE.md", LONG)
    assert json.loads(init("--json"))["split_skill"] is False
    assert skills(project) == []


@pytest.mark.parametrize(
    ("signs", "hosts", "expected"),
    [
        ([], [], [CLAUDE]),
        (["GEMINI.md"], [], [COMMON]),
        (["CLAUDE.md", "GEMINI.md"], [], [COMMON, CLAUDE]),
        (["CLAUDE.md"], ["--host", "codex", "--host", "copilot"], [COMMON]),
    ],
)
def test_the_skill_goes_where_the_hosts_look(project, signs, hosts, expected):
    for sign in signs:
        put(project / sign, LONG)
    assert json.loads(init("--split-skill", "--json", *hosts))["split_skill"] is True
    assert skills(project) == expected


def test_only_the_option_replaces_an_edited_skill(project):
    put(project / "CLAUDE.md", LONG)
    init("--split-skill")
    original = (project / CLAUDE).read_text()
    put(project / CLAUDE, "Mine.\n")
    before = snapshot(project)
    init()
    assert snapshot(project) == before
    init("--split-skill")
    assert (project / CLAUDE).read_text() == original


def test_the_skill_is_no_reason_to_adopt_its_folder(project):
    init("--split-skill", "--host", "claude", "--host", "codex")
    assert "To route" not in init()
    (project / ".instroute/config.yaml").unlink()
    assert json.loads(init("--json"))["adopted"] == []


def test_the_skill_is_not_routed_from_an_adopted_folder(project):
    put(project / ".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Deploy the shop.\n---\nPush.\n")
    init("--split-skill")
    listing = cli("list").stdout
    assert "deploy" in listing
    assert "instroute-split" not in listing


@pytest.mark.symlinks
def test_a_symlink_cannot_choose_the_file_that_is_replaced(project):
    (project / CLAUDE).parent.mkdir(parents=True)
    (project / CLAUDE).symlink_to(put(project / "README.md", "Mine.\n"))
    assert "symlink" in refusal(project, "--split-skill")


def test_the_skill_leaves_the_method_to_the_brief(project):
    init("--split-skill")
    assert "`instroute brief`" in (project / CLAUDE).read_text()
    assert "## 5. Split" in cli("brief").stdout
