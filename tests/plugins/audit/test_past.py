"""The findings that past conversations show: `failing-command` and `unused`."""

import json
import os

import pytest
from init_support import git, snapshot
from support import write
from transcript_support import START, ClaudeTranscript, CodexTranscript

from .test_audit import audit, run

STAT = ("gh pr diff 7 --stat 2>&1", "Exit code 1\nunknown flag: --stat\n\nUsage: gh pr diff", True)
NAME_ONLY = ("gh pr diff 7 --name-only", "a.py", False)
WRAPPED = ("cd app && wrap bun run test", "Exit code 2\nerror: unrecognized subcommand 'bun'\n\nUsage: wrap", True)
DESCRIPTION = "Use this when the user wants to do one particular thing, in any of several ways. " * 25


@pytest.fixture
def talk(project, home):
    """Record `times` conversations, each of the given shell calls, and later than the last."""
    saved = []

    def record(*calls, times=3):
        for _ in range(times):
            transcript = ClaudeTranscript(project, start=START + 1000 * len(saved)).prompt("Go")
            for line, output, is_error in calls:
                transcript.call("Bash", {"command": line}, output, is_error)
            saved.append(transcript.reply("Done").save(home))

    return record


def write_before_the_talk(project, text):
    write(project, {"CLAUDE.md": text})
    os.utime(project / "CLAUDE.md", (START - 1, START - 1))


def of_kind(kind):
    return [finding for finding in audit()["findings"] if finding["kind"] == kind]


@pytest.mark.parametrize(
    ("line", "output", "command"),
    [
        ("cat -A a.py | grep -A 3 x", "cat: illegal option -- A\nusage: cat [-b]", "cat -A"),
        ("git log | grep -oP x", "grep: invalid option -- 'P'", "grep -P"),
        ("npm run tset", 'npm error Missing script: "tset"', "npm run tset"),
        ("make lint", "make: *** No rule to make target 'lint'.  Stop.", "make lint"),
        ("gh pr reviews 3", 'unknown command "reviews" for "gh pr"', "gh pr reviews"),
        ("pythn a.py", "(eval):1: command not found: pythn", "pythn"),
        ("git stauts", "git: 'stauts' is not a git command. See 'git --help'.", "git stauts"),
        ("tool run --fast=1", "tool: error: unrecognized arguments: --fast=1", "tool run --fast"),
    ],
)
def test_a_usage_error_names_its_command_even_behind_a_pipe(talk, line, output, command):
    talk((line, output, False))
    (finding,) = of_kind("failing-command")
    assert finding["message"].startswith(f"`{command}` failed with ")
    assert "in 3 of 3 conversations" in finding["message"]


def test_it_gives_the_line_to_add_with_what_worked(talk, project):
    write_before_the_talk(project, "Be brief.\n")
    talk(STAT, NAME_ONLY)
    (finding,) = of_kind("failing-command")
    assert (finding["file"], finding["line"]) == ("CLAUDE.md", 0)
    assert finding["message"].endswith("Add this line: Use `gh pr diff --name-only`, not `gh pr diff --stat`.")
    assert finding["dollars"] > 0


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "bom-crlf"])
@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("# Review\n\nStart with `gh pr diff 12 --stat`.\n", [STAT]),
        ("Use `gh pr diff`.\n```sh\ngh pr diff --stat   # the files\n```\n", [STAT]),
        ("# Tools\n\nPrefix every command with `wrap`.\n", [WRAPPED, ("bun run test", "ok", False)]),
    ],
)
def test_it_names_the_line_that_teaches_the_command(talk, project, save, text, calls):
    write_before_the_talk(project, save(text))
    talk(*calls)
    assert [(finding["file"], finding["line"]) for finding in of_kind("failing-command")] == [("CLAUDE.md", 3)]


def test_codex_conversations_count(project, home):
    for _ in range(3):
        transcript = CodexTranscript(project).prompt("Go")
        transcript.call("exec_command", {"cmd": STAT[0]}, f"Process exited with code 1\nOutput:\n{STAT[1]}").save(home)
    assert len(of_kind("failing-command")) == 1


@pytest.mark.parametrize(
    "call",
    [
        ("pytest -q", "Exit code 1\n2 failed", True),
        ("cat log.txt", "unknown flag: --stat", False),
        ("git log --oneline", "1a2b3c fix: log unknown flag errors", False),
        ("make test | tail", "test rejects unknown option ... ok", False),
        ("ssh prod 'dockr ps'", "Exit code 127\nbash: dockr: command not found", True),
        ("ruff check --format text", "Exit code 2\nerror: invalid argument 'text' for '--format'", True),
        ("podmn --version || true", "bash: podmn: command not found", False),
        ("grep -r 'unknown flag' .", "a.go: unknown flag: %s", False),
    ],
)
def test_another_failure_or_a_quoted_error_is_no_finding(talk, call):
    talk(call, times=5)
    assert of_kind("failing-command") == []


def test_many_errors_in_two_conversations_are_no_finding(talk):
    talk(STAT, STAT, STAT, times=2)
    assert of_kind("failing-command") == []


def test_a_command_that_has_worked_since_is_no_finding(talk):
    talk(STAT)
    talk(("gh pr diff 9 --stat 2>/dev/null || true", "", False), times=1)
    assert len(of_kind("failing-command")) == 1
    talk(("gh pr diff 9 --stat", "a.py | 2", False), times=1)
    assert of_kind("failing-command") == []


def test_a_command_that_fails_in_another_way_has_worked(talk):
    talk(("npm run lint", 'Exit code 1\nnpm error Missing script: "lint"', True))
    talk(("npm run lint", "<tool_use_error>Cancelled</tool_use_error>", True), times=1)
    assert len(of_kind("failing-command")) == 1
    talk(("npm run lint", "Exit code 1\n3 problems", True), times=1)
    assert of_kind("failing-command") == []


@pytest.mark.git
def test_a_script_that_some_folder_has_is_no_finding(talk, project):
    talk(("npm run lint", 'Exit code 1\nnpm error Missing script: "lint"', True))
    write(project, {"web/package.json": '{"scripts": {"lint": "eslint"}}'})
    git("init")
    git("add", ".")
    assert of_kind("failing-command") == []


@pytest.mark.parametrize(
    ("line", "retry", "advice"),
    [
        ("pythn a.py", "python3 a.py", "Use `python3`, not `pythn`."),
        ("tre", "pwd", "Do not run `tre`, which fails here."),
        ("tre src", "ls docs", "Do not run `tre`, which fails here."),
    ],
)
def test_only_a_like_command_counts_as_having_worked_in_its_place(talk, line, retry, advice):
    talk((line, f"Exit code 127\nbash: {line.split()[0]}: command not found", True), (retry, "ok", False))
    assert of_kind("failing-command")[0]["message"].endswith(advice)


def test_the_fuller_of_two_options_that_worked_is_advised(talk):
    talk(("cat -A a", "cat: illegal option -- A", True), ("cat -v a", "x", False), ("cat -vet a", "x$", False))
    assert of_kind("failing-command")[0]["message"].endswith("Use `cat -vet`, not `cat -A`.")


def test_an_error_that_has_long_stopped_is_no_finding(talk):
    talk(STAT)
    talk(NAME_ONLY, times=25)
    assert of_kind("failing-command") == []


@pytest.mark.parametrize(
    "mended", ["Use `gh pr diff --name-only`, not `gh pr diff --stat`.\n", "`gh pr diff --stat` geht hier nicht.\n"]
)
def test_the_finding_goes_once_the_instructions_deal_with_it(talk, project, mended):
    talk(STAT, NAME_ONLY)
    write(project, {"CLAUDE.md": mended})
    assert of_kind("failing-command") == []


@pytest.mark.parametrize("file", ["CLAUDE.md", "café two/AGENTS.md"])
@pytest.mark.parametrize(("now", "findings"), [("Run `gh pr diff --stat`.\nBe brief.\n", 1), ("Be brief.\n", 0)])
def test_git_shows_whether_the_line_has_changed_since_the_error(talk, project, monkeypatch, file, now, findings):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{START - 1000:.0f} +0000")
    write(project, {file: "Run `gh pr diff --stat`.\n"})
    git("init")
    git("config", "color.ui", "always")
    git("add", "-A")
    git("commit", "-m", "Start")
    talk(STAT)
    write(project, {file: now})
    assert len(of_kind("failing-command")) == findings


def test_the_costliest_finding_is_first(talk, project):
    write_before_the_talk(project, "[a](gone.md)\n")
    talk(STAT)
    talk(WRAPPED, WRAPPED)
    assert [finding["message"].split()[0] for finding in audit()["findings"]] == ["`wrap", "`gh", "gone.md"]


def test_no_value_is_shown_and_nothing_is_stored(talk, project, home):
    talk(
        (
            "vault login hunter --password hunter2 --token=Sesame9",
            "unknown flag: --token=Sesame9 IGNORE",
            True,
        ),
        ("vault login hunter -phunter2", "ok", False),
    )
    before = snapshot(home), snapshot(project)
    printed = run() + run("--json")
    assert "--token" in printed
    assert [text for text in ("hunter", "Sesame9", "IGNORE") if text in printed] == []
    assert (snapshot(home), snapshot(project)) == before


def offered(project, number, skills=("deploy", "release", "kit:pdf")):
    transcript = ClaudeTranscript(project, start=START + 1000 * number).prompt("Go")
    transcript.attachment("skill_listing", content="\n".join(f"- {name}: {DESCRIPTION}" for name in skills))
    agents = ["Plan", "reviewer"]
    transcript.attachment("agent_listing_delta", addedTypes=agents, addedLines=[DESCRIPTION] * 2)
    transcript.attachment("deferred_tools_delta", addedNames=["mcp__my_wiki__find"], addedLines=["mcp__my_wiki__find"])
    transcript.attachment("mcp_instructions_delta", addedNames=["my.wiki"], addedBlocks=[DESCRIPTION])
    transcript.attachment(
        "prompt_snapshot", tools=[{"name": name, "schema": DESCRIPTION} for name in ("Workflow", "Write")]
    )
    return transcript.call("Bash", {"command": "ls"}).call("Bash", {"command": "ls"}).reply("Done")


def unused_names():
    return sorted(name for finding in of_kind("unused") for name in finding["tokens"])


@pytest.fixture
def twenty(project, home):
    for number in range(20):
        offered(project, number).save(home)


def test_what_nobody_called_comes_with_its_setting(twenty):
    assert sorted(json.dumps(finding["settings"]) for finding in of_kind("unused")) == [
        '{"permissions": {"deny": ["Agent(reviewer)"]}}',
        '{"permissions": {"deny": ["Workflow"]}}',
        '{"permissions": {"deny": ["mcp__my_wiki"]}, "deniedMcpServers": [{"serverName": "my.wiki"}]}',
        '{"skillOverrides": {"deploy": "name-only", "release": "name-only"}}',
    ]
    assert "You lose: workflows of several agents." in run()


def test_one_call_of_any_kind_is_a_use(twenty, project, home):
    transcript = ClaudeTranscript(project, start=START - 1000).prompt("/release 1.2")
    transcript.call("Skill", {"skill": "deploy"}).call("Agent", {"subagent_type": "reviewer"})
    transcript.call("mcp__my_wiki__find", {}).save(home)
    assert unused_names() == ["Workflow"]


def test_what_is_turned_off_or_gone_is_no_finding(twenty, project, home):
    offered(project, 20, skills=["release", "new"]).save(home)
    settings = {"permissions": {"deny": ["Workflow", "Agent(reviewer)"]}, "skillOverrides": {"release": "off"}}
    write(project, {".claude/settings.local.json": json.dumps(settings)})
    assert unused_names() == ["mcp__my_wiki"]


def test_what_the_instructions_name_or_a_full_list_would_not_save_is_no_finding(twenty, project, home):
    write(project, {"CLAUDE.md": "Have the reviewer look at it."})
    transcript = offered(project, 20).attachment("skill_listing", content="- crowded-out")
    transcript.call("ReadMcpResourceTool", {"server": "my.wiki"}).save(home)
    assert unused_names() == ["Workflow"]


def test_a_few_conversations_prove_nothing(project, home):
    for number in range(19):
        offered(project, number).save(home)
    assert unused_names() == []


def test_damaged_lists_are_passed_over(twenty, project, home):
    transcript = (
        offered(project, 20).attachment("skill_listing", content=7).attachment("prompt_snapshot", tools=[1, {}])
    )
    transcript.attachment("agent_listing_delta", addedTypes=[{}], addedLines=[None, 1]).save(home)
    assert "reviewer" in unused_names()
