"""The process that register.ts runs when Claude Code compacts."""

import json
import re
import subprocess
import sys

import pytest
from init_support import init, put, snapshot
from support import cli, run_hook, write

COMMAND = [sys.executable, "-c", "from instroute.plugins.history.compaction import main; main()"]
PLUGIN = ".claude/skills/instroute-history"


def client_rows(calls, start=0):
    rows = [{"role": "user", "text": "Fix the bug", "toolUses": [], "handle": "request"}]
    for number in range(start, start + calls):
        call = {"tool_use_id": f"call{number}", "tool": "Read", "input": {}}
        result = {"tool_use_id": f"call{number}", "text": "word " * 500, "isError": False}
        rows.append({"role": "assistant", "text": "", "toolUses": [call], "handle": f"reply{number}"})
        rows.append({"role": "user", "text": "", "toolUses": [], "toolResults": [result], "handle": f"result{number}"})
    return rows


def compact(project, rows, *more):
    """Compact `rows`, with a transcript in which the user typed something after the first call."""
    result = {"type": "tool_result", "tool_use_id": "call0"}
    typed = {"type": "queued_command", "prompt": "Leave the schema alone"}
    transcript = [
        {"uuid": "1", "parentUuid": None, "type": "user", "message": {"content": [result]}},
        {"uuid": "2", "parentUuid": "1", "type": "attachment", "attachment": typed},
        *more,
    ]
    files = {
        "transcript.jsonl": "\n".join(map(json.dumps, transcript)),
        ".instroute/config.yaml": "plugins: {history: {compaction_budget: 2000}}",
    }
    write(project, files)
    return subprocess.run([*COMMAND, "transcript.jsonl"], input=json.dumps(rows), capture_output=True, text=True)


def test_what_was_typed_in_mid_turn_stays_and_no_row_keeps_its_handle(project):
    done = compact(project, client_rows(30))

    assert "Fix the bug" in done.stdout and "Leave the schema alone" in done.stdout
    assert not any("handle" in row for row in json.loads(done.stdout))


def test_each_compaction_counts_the_calls_that_earlier_ones_dropped(project):
    rows = client_rows(30)
    rows[1]["toolUses"][0] |= {"tool": "Bash", "input": {"command": "git push origin main"}}
    rows[2]["toolResults"][0]["isError"] = True
    for reads in (29, 59, 89):
        rows = json.loads(compact(project, rows).stdout)
        text = "\n".join(row["text"] for row in rows)
        noted = sum(map(int, re.findall(r"Read x(\d+)", text)))
        assert noted + sum(len(row["toolUses"]) for row in rows) == reads
        assert text.count('Bash x1 failed ("git push origin main")') == 1
        assert text.index("Calls made earlier") < text.index("Bash") < text.index("since the request above")
        rows += client_rows(30, start=reads + 1)


def test_a_short_conversation_is_left_to_the_client(project):
    done = compact(project, client_rows(2))

    assert (done.returncode, done.stdout) == (1, "")
    assert "less than half" in done.stderr


def loaded_rule(uuid, text):
    rule = {"type": "nested_memory", "content": {"path": f"/rules/{uuid}.md", "content": text}}
    return {"uuid": uuid, "parentUuid": "2", "type": "attachment", "attachment": rule}


def test_a_rule_is_carried_over_unless_its_turn_was_rewound(project):
    done = compact(project, client_rows(30), loaded_rule("3", "REWOUND-RULE"), loaded_rule("4", "LIVE-RULE"))

    assert (done.stdout.count("REWOUND-RULE"), done.stdout.count("LIVE-RULE")) == (0, 1)


def test_rules_that_fill_the_context_leave_it_to_the_client(project):
    assert "less than half" in compact(project, client_rows(30), loaded_rule("3", "rule " * 20_000)).stderr


def test_a_call_that_lacked_a_command_keeps_that_reason_and_loses_the_instruction(project):
    rule = "---\ncommands: [git commit]\nrequires: [make lint]\n---\nLINT-RULE"
    write(project, {".instroute/instructions/checks.md": rule})
    for event, tool, arguments in [
        ("PostToolUse", "Write", {"file_path": str(project / "a.py")}),
        ("PreToolUse", "Bash", {"command": "git commit"}),
    ]:
        call = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments, "tool_use_id": tool}
        reply = run_hook(call | {"session_id": "s", "cwd": str(project)})
    reason = reply.output["hookSpecificOutput"]["permissionDecisionReason"]
    rows = client_rows(30)
    rows[-1]["toolResults"][0] |= {"text": reason, "isError": True}

    kept = compact(project, rows).stdout

    assert "LINT-RULE" in reason and "LINT-RULE" not in kept
    assert "Do what is asked below" in kept and "`make lint`" in kept


def uninstall(*options):
    result = cli("uninstall", *options)
    assert result.exit_code == 0, result.output
    return result.output


def test_uninstall_removes_the_plugin_but_not_in_a_dry_run_or_for_another_host(project):
    init("--trim-history")
    before = snapshot(project)

    assert "Would remove the plugin" in uninstall("--host", "claude", "--dry-run")
    assert "plugin" not in uninstall("--host", "codex")
    assert snapshot(project) == before
    assert "Removed the plugin" in uninstall("--host", "claude")
    assert [path.name for path in project.iterdir()] == [".instroute"]
    assert "plugin" not in uninstall("--host", "claude")


@pytest.mark.parametrize("scope", ["--shared", "--user"])
def test_another_scope_takes_the_plugin_only_with_the_last_hook(project, scope):
    init("--trim-history")
    assert "still compacts by trimming" in uninstall("--host", "claude", scope)
    assert (project / PLUGIN / "hooks/register.ts").exists()

    (project / ".claude/settings.local.json").unlink()
    cli("install", "--host", "claude", scope)
    uninstall("--host", "claude", scope)

    assert not (project / PLUGIN).exists()


def test_uninstall_leaves_the_users_own_files(project):
    init("--trim-history")
    own = {put(project / PLUGIN / "hooks/mine.ts"), put(project / ".claude/skills/mine/SKILL.md")}

    uninstall("--host", "claude")

    assert {path for path in (project / ".claude").rglob("*") if path.is_file()} == own


@pytest.mark.symlinks
@pytest.mark.parametrize("link", [".claude/skills", PLUGIN, f"{PLUGIN}/hooks"])
def test_uninstall_deletes_nothing_through_a_link(project, home, link):
    init("--trim-history")
    moved = (project / link).rename(home / "moved")
    (project / link).symlink_to(moved)
    before = snapshot(moved)

    assert "Removed the hook" in uninstall("--host", "claude")
    assert snapshot(moved) == before
