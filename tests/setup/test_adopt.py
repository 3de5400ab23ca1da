"""`init` routes other tools' rules only when it is asked to, and says what they would have cost."""

import json

import pytest
from init_support import git, init, put, refusal, snapshot
from support import cli
from transcript_support import ClaudeTranscript

from instroute import Router
from instroute.setup.initialize import initialize

CONFIG = ".instroute/config.yaml"
RULE = "---\nglobs: api/**\n---\n" + "".join(f"Endpoint {number} answers with a page.\n" for number in range(100))
FOLDERS = (".cursor/rules", ".github/instructions", ".claude/rules", ".claude/memory/instructions", ".agents/skills")


def report(*arguments):
    return json.loads(init("--json", *arguments))


@pytest.mark.parametrize(
    ("arguments", "adopted"),
    [
        (["--host", "claude"], [".claude/rules", ".claude/memory/instructions"]),
        (["--host", "codex"], [".claude/memory/instructions", ".agents/skills"]),
        (["--host", "copilot"], list(FOLDERS[1:])),
        (["--host", "codex", "--adopt"], list(FOLDERS)),
    ],
)
def test_unasked_only_the_hosts_own_folders_are_adopted(project, arguments, adopted):
    for folder in FOLDERS:
        put(f"{folder}/x/SKILL.md" if folder.endswith("skills") else f"{folder}/x.md", RULE)
    found = report(*arguments)
    assert found["adopted"] == adopted
    assert found["not_adopted"] == [folder for folder in FOLDERS if folder not in adopted]


def test_a_rule_is_routed_only_after_adopt(project):
    put("CLAUDE.md", "Be brief.")
    put(".cursor/rules/api.mdc", RULE)
    assert initialize(project).library.adopted == []
    assert "instroute init --adopt" in init()
    assert Router().route("see api/a.py").names == []
    init("--adopt")
    assert Router().route("see api/a.py").names == ["api"]
    before = snapshot(project)
    assert "--adopt" not in init("--adopt") + init()
    assert snapshot(project) == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Ours\n", "# Ours\nsources:\n  - @\n"),
        ("# Ours\nnotify: false", "# Ours\nnotify: false\nsources:\n  - @\n"),
        ("# sources: []\nnotify: false\n", "sources: [@]\nnotify: false\n"),
        ("\ufeffsources: []  # [none]\n", "\ufeffsources: [@]  # [none]\n"),
        ("Sources: [docs, !*.old.md]\nnotify: no\n", "Sources: [docs, !*.old.md, @]\nnotify: no\n"),
        ("sources: [\n  docs,  # ours\n]\n", "sources: [\n  docs, @,  # ours\n]\n"),
        ("sources:\n  - docs  # ours\nnotify: no\n", "sources:\n  - docs  # ours\n  - @\nnotify: no\n"),
        ("sources:\n- docs", "sources:\n- docs\n- @\n"),
        ("sources: 'docs'  # ours\n", "sources:\n- 'docs'  # ours\n- @\n"),
        ("sources: docs\n", "sources:\n- docs\n- @\n"),
        ("sources:\nnotify: no\n", "sources:\n  - @\nnotify: no\n"),
        ("sources: ~ # none\n", "sources: # none\n  - @\n"),
    ],
)
def test_adopting_adds_to_sources_and_changes_nothing_else(project, before, after, newline):
    put(".cursor/rules/api.mdc", RULE)
    config = put(CONFIG, before.replace("\n", newline))
    init("--adopt")
    expected = after.replace("\n", newline)
    assert config.read_bytes() == expected.replace("@", ".cursor/rules").encode()


@pytest.mark.parametrize(
    "text", ["{notify: no}", "sources: [!old-[ab]]", "notify: [", "- a", "notify: no\n...\n", "a: b".encode("utf-16")]
)
def test_a_config_that_cannot_be_changed_safely_is_left_alone(project, text):
    put(".cursor/rules/api.mdc", RULE)
    put(CONFIG, text)
    assert "config.yaml" in refusal(project, "--adopt")
    assert "--adopt" in init()


@pytest.mark.symlinks
def test_adopting_does_not_follow_a_symlink_out_of_the_project(project, home):
    put(".cursor/rules/api.mdc", RULE)
    (project / ".instroute").mkdir()
    (project / CONFIG).symlink_to(put(home / "other.yaml", "notify: no\n"))
    assert "symlink leads out" in refusal(project, "--adopt")


@pytest.mark.parametrize("name", ["config.yml", "config.yaml.txt"])
def test_a_config_under_another_name_is_not_shadowed(project, name):
    put(".cursor/rules/api.mdc", RULE)
    config = put(f".instroute/{name}", "notify: no\n")
    init("--adopt")
    assert not (project / CONFIG).exists() and ".cursor/rules" in config.read_text()


@pytest.mark.parametrize("written", ["./.cursor/rules/", ".cursor\\rules", "../.cursor/rules"])
def test_a_listed_folder_is_not_added_again(project, written):
    put(".cursor/rules/api.mdc", RULE)
    put(CONFIG, f"sources: [{written}]\n")
    assert report("--adopt")["adopted"] == []


def test_the_cost_is_what_replay_finds_after_adopting(project, home):
    put(".cursor/rules/api.mdc", RULE)
    put(".instroute/instructions/own.md", "---\nalways: true\n---\nThis is not the folder's cost.")
    ClaudeTranscript(project).prompt("Go").call("Read", {"file_path": f"{project}/api/a.py"}).reply("Done.").save(home)
    cost = report()["costs"]["not_adopted"]
    assert f"1 recent conversation here, that would have added {cost['tokens']:,} tokens" in init()

    before = json.loads(cli("replay", "--json").stdout)["totals"]
    assert report("--adopt")["costs"] == {"adopted": cost}
    after = json.loads(cli("replay", "--json").stdout)["totals"]
    assert cost["tokens"] == after["tokens_with"] - before["tokens_with"] > 300
    assert cost["share_of_bill"] == pytest.approx((after["dollars_with"] - before["dollars_with"]) / after["bill"])


@pytest.mark.git
def test_without_conversations_commits_are_replayed_and_without_those_no_figure_is_given(project):
    put(".cursor/rules/api.mdc", RULE)
    git("init")
    assert report()["costs"] == {}
    git("add", ".")
    git("commit", "-m", "Start")
    assert report()["costs"] == {}  # a first commit is no piece of work
    for path in ("api/a.py", "web/a.py"):
        put(path)
        git("add", path)
        git("commit", "-m", "Work")
    cost = report()["costs"]["not_adopted"]
    assert (cost["replayed"], cost["unit"], cost["share_of_bill"]) == (2, "commit", None)
    assert cost["most_tokens"] > 600 > cost["tokens"] > 300
