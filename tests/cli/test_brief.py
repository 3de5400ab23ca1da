"""`instroute brief` prints a method that an agent can follow to the letter."""

import re

import pytest
import yaml
from init_support import init, snapshot
from support import cli, write
from transcript_support import ClaudeTranscript

# For each of the brief's sample bans: an act that breaks it, and the right way.
ACTS = [
    (["--command", "npm install x"], ["--command", "pnpm install x"]),
    (["--command", "pytest -q"], ["--command", "uv run pytest -q"]),
    (["--edit", "gen/a.ts", "x"], ["--edit", "src/a.ts", "x"]),
    (["--edit", "src/a.ts", "let a: any"], ["--edit", "src/a.test.ts", "let a: any"]),
    (["--command", "git commit -m 'a Co-Authored-By: b'"], ["--command", "git commit -m a"]),
]


def is_held(draft, *act):
    return "would be held" in cli("route", "--library", str(draft), *act).stdout


def test_it_names_the_files_and_changes_nothing(project):
    write(project, {"CLAUDE.md": "Use tabs.\n", "AGENTS.md": b"\xff\xfe"})
    before = snapshot(project)
    brief = cli("brief").stdout
    assert re.search(r"CLAUDE.md \(about \d tokens\), AGENTS.md", brief)
    assert "has not been run" in brief
    assert snapshot(project) == before
    assert len(brief) < 10_000  # a host cuts a long output short


def test_without_conversations_no_ban_is_for_good(project):
    brief = cli("brief").stdout
    assert "Do not propose that here" in brief
    assert "instroute replay" not in brief


def test_with_conversations_each_check_is_replayed_before_the_user_sees_it(project, home):
    for _ in range(5):
        ClaudeTranscript(project).prompt("Hi").reply("Hello").save(home)
    brief = cli("brief").stdout
    assert "5 past conversations" in brief
    assert brief.index("instroute replay --library DRAFT") < brief.index("## 6. Ask") < brief.index("## 7. After a yes")


def test_it_names_only_commands_and_options_that_exist(project):
    commands = re.findall(r"(?:`|^)instroute (\w+)([^`\n]*)", cli("brief").stdout, re.MULTILINE)
    assert {"audit", "check", "route", "split", "init"} <= {name for name, _ in commands}
    for name, arguments in commands:
        result = cli(name, "--help")
        assert result.exit_code == 0
        assert [option for option in re.findall(r"--\w+", arguments) if option not in result.stdout] == []


@pytest.mark.parametrize("row", range(len(ACTS)))
def test_no_sample_ban_is_inverted(project, tmp_path, row):
    first, second = re.findall(r"\| `(.+)` and `(.+)` \|", cli("brief").stdout)[row]
    draft = write(tmp_path / "draft", {"instructions/rule.md": f"---\n{first}\n{second}\n---\nThe rule.\n"})
    wrong, right = ACTS[row]
    assert is_held(draft, *wrong)
    assert not is_held(draft, *right)


def test_the_sample_duty_is_due_at_the_commit(project, tmp_path):
    (text,) = re.findall(r"```markdown\n(.*?)```", cli("brief").stdout, re.DOTALL)
    assert yaml.safe_load(text.split("---")[1])["commands"] == ["git commit"]
    draft = write(tmp_path / "draft", {"instructions/checks.md": text})
    assert is_held(draft, "--command", "git commit -am x")
    assert not is_held(draft, "--command", "make lint && make ci && git commit -am x")


def test_init_ends_by_pointing_to_it(project):
    assert init().splitlines()[-1].strip() == "Run `instroute brief` and follow it."
