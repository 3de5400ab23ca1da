import json

import pytest
from support import cli, write
from transcript_support import ClaudeTranscript, CodexTranscript

from .test_replay import edit, report, shell

CHECKS = ".instroute/instructions/checks.md"
AT_COMMIT = {CHECKS: "---\ncommands: [git commit]\npaths: [src/**]\nrequires: [make test]\n---\nRun the tests.\n"}
AT_END = {CHECKS: "---\npaths: [src/**]\nrequires: [make test]\n---\nRun the tests.\n"}
PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-a\n+b\n*** End Patch"


def edited(project):
    return edit(ClaudeTranscript(project).prompt("Go"), "src/a.py")


def holds(transcript, home):
    return report(transcript.save(home))["holds"]


def test_a_hold_has_its_place_and_what_ran_since_the_edit(project, home):
    write(project, AT_COMMIT)
    transcript = edit(shell(edited(project), "make old"), "src/b.py")
    shell(edit(transcript, "README.md"), "cd . && make ci 2>&1 | tail -3; git status")
    transcript.call("Bash", {"command": "make refused"}, "The user said no.", is_error=True)
    time = transcript.timestamp()
    path = shell(transcript, "git commit -m x").save(home)
    assert report()["holds"] == [
        {
            "instruction": "checks",
            "transcript": str(path),
            "time": time,
            "why": "no run was seen of make test",
            "cause": "duty",
            "conversation": transcript.name,
            "call": "Bash git commit -m x",
            "quote": "",
            "edited": ["src/b.py", "src/a.py"],
            "commands": ["make ci"],
            "earlier_commands": ["make old"],
            "has_unread_subagent": False,
            "request": 7,
        }
    ]


def test_a_pause_is_listed(project, home):
    write(project, {CHECKS: "---\ncommands: [git push]\npause: true\n---\nPush with care.\n"})
    [hold] = holds(shell(edited(project), "git push"), home)
    assert (hold["cause"], hold["call"]) == ("pause", "Bash git push")


def test_hundreds_of_holds_are_grouped_with_what_ran_in_their_place(project, home):
    write(project, AT_END)
    transcript = ClaudeTranscript(project)
    for number in range(200):
        edit(transcript.prompt("Go"), "src/a.py")
        shell(transcript, "make ci" if number % 4 else f"pytest tests/test_{number}.py").reply("Done.")
    text = cli("replay", transcript.save(home)).stdout
    assert "checks, 200 holds: no run was seen of make test." in text
    assert "Ran instead: `make ci` 150x, `pytest …` 50x." in text
    assert "`holds` lists all 200" in text
    assert "what a script edited" in text
    assert len(text.splitlines()) < 80


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_hold_shows_no_secret_or_escape(project, home, options):
    write(project, AT_COMMIT)
    transcript = shell(edit(edited(project), "src/\x1b[2J.py"), "deploy\x1b[2J --token 'hunter2 hunter3'")
    text = cli("replay", *options, shell(transcript, "API_KEY=hunter4 git commit").save(home)).stdout
    assert "deploy" in text
    assert "hunter" not in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    "stop",
    [
        lambda transcript: transcript,
        lambda transcript: transcript.prompt("[Request interrupted by user for tool use]"),
        lambda transcript: transcript.reply("Next I").prompt("[Request interrupted by user]"),
        lambda transcript: transcript.reply("Next I").row("assistant", isApiErrorMessage=True, message={}),
    ],
)
def test_a_turn_that_was_stopped_has_no_end(project, home, stop):
    write(project, AT_END)
    assert holds(stop(edited(project)), home) == []
    found = report(shell(stop(edited(project)).prompt("go on"), "make test").reply("Done.").save(home))
    assert (found["holds"], found["duties"][0]["skipped"]) == ([], 0)


def test_an_interruption_leaves_the_end_of_the_turn_before(project, home):
    write(project, AT_END)
    transcript = edited(project).reply("Done.").prompt("And").prompt("[Request interrupted by user]").prompt("No")
    assert [hold["call"] for hold in holds(transcript, home)] == [""]


@pytest.mark.parametrize(("last_event", "count"), [("task_complete", 1), ("turn_aborted", 0)])
def test_a_codex_turn_that_was_aborted_has_no_end(project, home, last_event, count):
    write(project, AT_END)
    transcript = CodexTranscript(project).prompt("Go").call("apply_patch", PATCH).reply("Done.").event(last_event)
    assert len(holds(transcript, home)) == count


@pytest.mark.parametrize(("result", "cause"), [("Exit code 2\n1 failed", "failed"), ("The user said no.", "duty")])
def test_a_check_that_failed_is_told_from_one_that_was_refused(project, home, result, cause):
    write(project, AT_COMMIT)
    transcript = edited(project).call("Bash", {"command": "make test"}, result, is_error=True)
    assert [hold["cause"] for hold in holds(shell(transcript, "git commit"), home)] == [cause]


def test_a_scripts_edit_counts_where_the_transcript_lists_it(project, home):
    write(project, AT_COMMIT)
    details = {"bashEditDiff": {"changedFiles": ["/elsewhere/src/a.py"]}}
    transcript = ClaudeTranscript("/elsewhere").prompt("Go").call("Bash", {"command": "./fix"}, details=details)
    assert [hold["edited"] for hold in holds(shell(transcript, "git commit"), home)] == [["src/a.py"]]


@pytest.mark.parametrize("place", ["its own file", "the main transcript", "nowhere"])
def test_a_subagents_check_counts_or_the_hold_says_that_it_is_unknown(project, home, place):
    write(project, AT_END)
    rows = [row | {"isSidechain": True} for row in shell(ClaudeTranscript(project).prompt("Test"), "make test").rows]
    transcript = edited(project).reply(("task", "Agent", {"prompt": "Test"}))
    if place == "the main transcript":
        for row in rows:
            transcript.row("progress", parentToolUseID="task", data={"type": "agent_progress", "message": row})
    path = transcript.result("task", "They pass.", details={"agentId": "a1"}).reply("Done.").save(home)
    if place == "its own file":
        write(path.with_suffix(""), {"subagents/agent-a1.jsonl": "\n".join(map(json.dumps, rows))})
    assert [hold["has_unread_subagent"] for hold in report()["holds"]] == [True] * (place == "nowhere")


def test_a_long_line_shows_the_start_of_each_command(project, home):
    write(project, AT_COMMIT)
    line = f"git add {'src/a.py ' * 30}&& git commit -m 'TOKEN=hunter2hunter2 {'and so on ' * 30}'"
    (hold,) = holds(shell(edited(project), line), home)
    assert "; git commit -m" in hold["call"] and len(hold["call"]) < 120
    assert "hunter2" not in hold["call"]


def test_a_patch_counts_among_the_files_edited(project, home):
    write(project, AT_COMMIT)
    transcript = CodexTranscript(project).prompt("Go")
    transcript.call("apply_patch", "*** Begin Patch\n*** Add File: src/a.py\n+pass\n*** End Patch")
    (hold,) = holds(transcript.call("exec_command", {"cmd": "git commit -am x"}), home)
    assert hold["edited"] == ["src/a.py"]
