"""A library that is too large for the hook to compile at once."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import HOOK, Conversation, cli, install_plugin, write

from instroute import Router

MANY = {f"instructions/many/{number}.md": f"Rule {number}." for number in range(2001)}
OWN = "---\nkeywords: [okapi]\npaths: [db/**]\npause: true\n---\nMY-RULE"
ADVICE = "run `instroute compile`"


def test_the_users_rules_work_meanwhile_and_the_projects_afterwards(library, project, home):
    write(home, {".config/instroute/instructions/mine.md": OWN})
    write(project, {"json.py": "raise SystemExit", "instroute/__init__.py": "raise SystemExit"})
    write(library, MANY)
    hook = {"command": [sys.executable, "-P", *HOOK[1:]]}
    talks = [Conversation(project, session, **hook) for session in "abc"]
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda talk: talk.prompt("commit the okapi"), talks))
    assert all("MY-RULE" in one.context and ADVICE in one.notice for one in answers)
    assert talks[0].prompt("commit").notice == ""
    assert not Conversation(project, "d", **hook).may_write(project / "db/a.sql")

    assert cli("compile").stdout.count("Compiled") == 1
    assert "GIT-RULE" in talks[0].prompt("commit").context
    assert "Nothing is waiting" in cli("compile").stdout


def test_the_command_compiles_for_the_hooks_own_folder_and_environment(library, project, tmp_path, monkeypatch):
    rule = "Never push to the main branch without a review, whatever the hurry and whoever asks for it."
    write(library, MANY | {"instructions/push.md": f"---\nkeywords: [push]\n---\n{rule}"})
    write(project, {"it's {web}/a": "", "api/a": ""})
    (tmp_path / "site/__pycache__").mkdir(parents=True)  # or the first import would outdate the index
    env = install_plugin(tmp_path / "site", "idle", "")
    env["CLAUDE_CONFIG_DIR"] = str(write(tmp_path / "claude", {"CLAUDE.md": rule}))
    start = project / "it's {web}"
    assert ADVICE in Conversation(start, "before", env=env).prompt("commit").notice

    monkeypatch.chdir(project / "api")
    assert cli("compile").exit_code == 0
    answer = Conversation(start, env=env).prompt("commit and push")
    assert "GIT-RULE" in answer.context and ADVICE not in answer.notice
    assert rule not in answer.context  # this Claude Code loads it by itself
    write(library, {"instructions/many/7.md": "---\nkeywords: [okapi]\n---\nNEW-RULE"})
    assert "NEW-RULE" in Conversation(start, "later", env=env).prompt("okapi").context


@pytest.mark.parametrize(
    "growth",
    [
        {f"more/{number}.md": "word " * 380_000 for number in range(6)} | {"config.yaml": "sources: [more]"},
        {"keymaps/more.yaml": "# comment\n" * 110_000},
    ],
    ids=["text", "keymap"],
)
def test_the_last_index_answers_for_a_library_that_grew(library, project, growth):
    Conversation(project, "before").prompt("hello")
    write(library, growth)
    answer = Conversation(project).prompt("commit")
    assert "GIT-RULE" in answer.context and ADVICE in answer.notice


def test_the_command_fails_if_it_cannot_save_the_index(library, project, home):
    write(library, MANY)
    Conversation(project).prompt("hello")
    (lock,) = [job.with_suffix(".lock") for job in home.rglob("*.postponed")]
    lock.with_suffix("").mkdir()
    result = cli("compile")
    assert result.exit_code == 1 and "could not be compiled" in result.stderr


def test_with_no_library_of_the_users_there_is_only_the_notice_but_python_waits(library, project):
    write(library, MANY)
    answer = Conversation(project).prompt("commit")
    assert answer.context == "" and ADVICE in answer.notice
    assert Router().route("commit").names == ["git"]


def test_parallel_hooks_wait_for_an_ordinary_library(library, project):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda session: Conversation(project, session).prompt("commit"), "abcd"))
    assert ["GIT-RULE" in one.context and ADVICE not in one.notice for one in answers] == [True] * 4


def test_a_few_changes_apply_at_once(library, project):
    write(library, MANY)
    Conversation(project, "before").prompt("hello")
    cli("compile")
    for name, keyword in [("many/7", "okapi"), ("added", "quokka")]:
        write(library, {f"instructions/{name}.md": f"---\nkeywords: [{keyword}]\n---\nNEW-RULE"})
        answer = Conversation(project, keyword).prompt(f"feed the {keyword}")
        assert "NEW-RULE" in answer.context and ADVICE not in answer.notice
