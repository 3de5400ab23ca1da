import pytest
from support import cli, write
from transcript_support import ClaudeTranscript, CodexTranscript

from .test_replay import report, shell

RULE = ".instroute/instructions/rule.md"
NO_LOG = {RULE: "---\npaths: [src/**]\nwrites: ['^ *console\\.log']\n---\nUse the logger.\n"}
LOG = "console.log(1)\n"
CREATED = {"type": "create", "originalFile": None}


def quotes(transcript, home):
    return [hold["quote"] for hold in report(transcript.save(home))["holds"]]


def written(transcript, text, details=CREATED, path="src/a.js"):
    return transcript.call("Write", {"file_path": f"{transcript.cwd}/{path}", "content": text}, details=details)


@pytest.mark.parametrize("today", ["", LOG])
@pytest.mark.parametrize(
    ("details", "expected"),
    [
        (CREATED, ["console.log(1)"]),
        ({"type": "update", "originalFile": ""}, ["console.log(1)"]),
        ({"type": "update", "originalFile": LOG}, []),
        ({"type": "update", "originalFile": None}, []),
        (None, []),
    ],
)
def test_a_whole_file_is_compared_with_what_it_contained_then(project, home, today, details, expected):
    write(project, NO_LOG | {"src/a.js": today})
    transcript = ClaudeTranscript("/elsewhere/app").prompt("Go")
    assert quotes(written(transcript, "let a;\n" * 5_000 + LOG, details), home) == expected


@pytest.mark.parametrize(("old", "expected"), [("// x(1)\n", []), ("  x(1)\n", ["console.log(1)"])])
def test_an_edit_is_judged_in_whole_lines(project, home, old, expected):
    write(project, NO_LOG)
    arguments = {"file_path": f"{project}/src/a.js", "old_string": "x", "new_string": "console.log"}
    transcript = ClaudeTranscript(project).prompt("Go").call("Edit", arguments, details={"originalFile": old})
    assert quotes(transcript, home) == expected


@pytest.mark.parametrize(("redirect", "expected"), [(">>", ["console.log(1)"]), (">", [])])
def test_a_long_here_document_counts_unless_it_replaces_unknown_text(project, home, redirect, expected):
    write(project, NO_LOG)
    line = f"cat {redirect} src/a.js <<'EOF'\n" + "let a;\n" * 5_000 + f"{LOG}EOF"
    assert quotes(shell(ClaudeTranscript(project).prompt("Go"), line), home) == expected


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("*** Add File: src/a.js", ["console.log(1)"]),
        ("*** Update File: src/a.js\n@@\n-a", ["console.log(1)"]),
        ("*** Delete File: src/a.js\n*** Add File: src/a.js", []),
    ],
)
def test_a_patch_counts(project, home, head, expected):
    write(project, NO_LOG)
    patch = f"*** Begin Patch\n{head}\n+{LOG}*** End Patch"
    assert quotes(CodexTranscript(project).prompt("Go").call("apply_patch", patch), home) == expected


@pytest.mark.parametrize("change", [{"type": "add", "content": LOG}, {"type": "update", "unified_diff": f"@@\n+{LOG}"}])
def test_a_change_that_a_script_of_codex_made_counts(project, home, change):
    write(project, NO_LOG)
    item = {"type": "FileChange", "id": "exec-1", "changes": {"src/a.js": change}}
    transcript = CodexTranscript(project).prompt("Go").reply("ok").event("item_completed", item=item)
    assert quotes(transcript, home) == ["console.log(1)"]


def test_a_rule_rests_after_its_hold_until_the_next_prompt(project, home):
    write(project, NO_LOG)
    transcript = written(written(ClaudeTranscript(project).prompt("Go"), LOG), "console.log(2)")
    written(transcript.reply("Done.").prompt("More"), "console.log(3)")
    assert quotes(transcript, home) == ["console.log(3)", "console.log(1)"]


def test_a_subagents_hold_is_listed_but_not_priced(project, home):
    write(project, NO_LOG)
    subagent = ClaudeTranscript(project)
    for text in (LOG, "console.log(2)"):
        subagent.call("Write", {"file_path": f"{project}/src/a.js", "content": text}, "File created successfully at: a")
    transcript = ClaudeTranscript(project).prompt("Go").reply(("task", "Agent", {"prompt": "Write it"}))
    for row in subagent.rows:
        transcript.row("progress", parentToolUseID="task", data={"message": row})
    found = report(transcript.result("task", "Done.").save(home))
    assert [hold["quote"] for hold in found["holds"]] == ["console.log(1)"]
    assert found["totals"]["extra_requests"] == 0


def test_the_list_groups_a_rules_calls_and_redacts_their_lines(project, home):
    write(project, NO_LOG | {".instroute/instructions/pnpm.md": "---\ncommands: [npm]\ndeny: true\n---\nUse pnpm.\n"})
    secret = "ghp_" + "aB3" * 12
    transcript = ClaudeTranscript(project)
    for text in (LOG, LOG, f"console.log('{secret}')"):
        shell(written(transcript.prompt("Go"), text), "npm install").reply("Done.")
    text = cli("replay", transcript.save(home)).stdout
    assert "pnpm, 3 holds: the rule forbids the call.\n  3x Bash npm install\n" in text
    assert "rule, 3 holds: the call goes against the rule.\n  3x Write src/a.js\n     > console.log(1)\n" in text
    assert secret not in text


def test_a_ban_that_held_nothing_is_not_called_missing(project, home):
    write(project, {".instroute/instructions/pnpm.md": "---\ncommands: [npm]\ndeny: true\n---\nUse pnpm.\n"})
    ClaudeTranscript(project).prompt("Go").reply("Done.").save(home)
    output = cli("replay").stdout
    assert "would have held nothing: pnpm." in output
    assert "Never arrived" not in output


def test_a_ban_whose_file_is_missing_is_still_named(project):
    write(
        project / ".instroute", {"keymaps/a.yaml": "pnpm.md: {commands: [npm], deny: true}", "instructions/b.md": "B"}
    )
    assert "pnpm forbids it" in cli("route", "--command", "npm install x").stdout
