"""A monorepo: after `init`, each client gets each nested file once, from instroute or by itself."""

import pytest
from support import write

from .test_nothing_twice import tool_call
from .test_other_hosts import Agent

pytestmark = pytest.mark.hosts

# The files of each folder, in which "{}" is a mark, and the calls that the agent makes there.
FOLDERS = {
    "agents": ({"AGENTS.md": "{}"}, ["read", "edit"]),
    "agents/inner": ({"CLAUDE.md": "{}"}, ["read", "edit"]),
    "imports": ({"AGENTS.md": "{}", "CLAUDE.md": "@AGENTS.md", "GEMINI.md": "@AGENTS.md"}, ["write"]),
    "links": ({"AGENTS.md": "{}", "CLAUDE.md": "See [AGENTS.md](AGENTS.md)."}, ["read", "edit"]),
    "both": ({"AGENTS.md": "{}", "CLAUDE.md": "{}"}, ["read", "edit"]),
    "written": ({"AGENTS.md": "{}"}, ["write"]),
    "edited": ({"CLAUDE.md": "{}"}, ["edit"]),
}
KEPT_OUT = ["vendor/lib", "ignored"]


@pytest.mark.parametrize(
    "name, top",
    [("claude", "CLAUDE.md"), *((name, "AGENTS.md") for name in ("claude", "codex", "gemini", "copilot"))],
)
def test_a_nested_file_arrives_once(rig, project, name, top):
    agent = Agent(rig, name)
    write(project, {top: "Be brief.\n", ".gitignore": "ignored/\n"})
    write(project, {f"{folder}/AGENTS.md": "KEPT-OUT\n" for folder in KEPT_OUT})
    calls = [tool_call(name, "write", str(project / folder / "new")) for folder in KEPT_OUT]
    due = {}  # each mark, and the number of the request that must have it
    for folder, (files, kinds) in FOLDERS.items():
        write(project / folder, {"a.ts": "old\n"})
        for file, text in files.items():
            mark = f"RULE-OF-{folder}/{file}"
            write(project / folder, {file: text.format(mark) + "\n"})
            if "{}" in text:
                due[mark] = len(calls) + 1
        calls += [tool_call(name, kind, str(project / folder / "a.ts")) for kind in kinds]
    rig.run("instroute", "init", "--host", name)

    if name == "claude":
        run = rig.claude("Work", args=["--permission-mode", "acceptEdits"], script={"Work": calls}, timeout=240)
    else:
        run = agent.install().say("Work", *calls, timeout=240)

    requests = [request for request in run.requests if request.kind == "turn"]
    assert {mark: requests[-1].count(mark) for mark in due} == dict.fromkeys(due, 1)
    assert [mark for mark, number in due.items() if mark not in requests[number] or mark in requests[number - 1]] == []
    assert "KEPT-OUT" not in requests[-1]


# Claude Code takes the first five for a Read. After the others, the text has to come from instroute.
VIEWS = ["cat {}/a.ts", "head -5 {}/a.ts", "sed -n '1,5p' {}/a.ts", "cat {}/a.ts && echo ok", "grep -n old {}/a.ts"]
OTHER_LINES = ["cat {}/a.ts | head", "(cd {} && cat a.ts)", "cat {0}/a.ts {0}/a.ts", "sed -i s/x/y/ {}/a.ts"]
BASH = ["--allowedTools", "Bash", "--permission-mode", "acceptEdits"]


def bash(line):
    return {"tool": "Bash", "input": {"command": line}, "sleep": 0.5}  # the transcript trails the conversation


def write_rules(project, folder):
    rule = f"---\npaths: ['{folder}/**']\n---\n# Rule\n\nRULE-OF-{folder}.\n"
    write(project, {"CLAUDE.md": "Be brief.\n", f".claude/rules/{folder}.md": rule})
    write(project / folder, {"a.ts": "old\n", "CLAUDE.md": f"# Nested\n\nNESTED-IN-{folder}.\n"})
    return [f"RULE-OF-{folder}.", f"NESTED-IN-{folder}."]


def test_claude_codes_own_rules_arrive_once_at_a_shell_line(rig, project):
    calls, due = [], {}
    for number, line in enumerate(VIEWS + OTHER_LINES):
        due |= dict.fromkeys(write_rules(project, f"d{number}"), len(calls) + 1)
        calls += [bash(line.format(f"d{number}")), bash(f"sed -i s/old/new/ d{number}/a.ts")]
    rig.run("instroute", "init", "--host", "claude")

    run = rig.claude("Work", args=BASH, script={"Work": calls}, timeout=240)

    requests = [request for request in run.requests if request.kind == "turn"]
    assert {mark: requests[-1].count(mark) for mark in due} == dict.fromkeys(due, 1)
    assert [mark for mark, number in due.items() if mark not in requests[number]] == []


def test_a_subagent_gets_them_once_too(rig, project):
    marks = write_rules(project, "api")
    rig.run("instroute", "init", "--host", "claude")
    task = {"description": "Look", "prompt": "SUBTASK", "subagent_type": "general-purpose", "run_in_background": False}
    script = {
        "DELEGATE": [{"tool": "Agent", "input": task}],
        "SUBTASK": [bash("cat api/a.ts"), bash("sed -i s/old/new/ api/a.ts")],
    }

    run = rig.claude("DELEGATE", args=BASH, script=script)

    requests = [request for request in run.requests if "SUBTASK" in request and "DELEGATE" not in request]
    assert (project / "api/a.ts").read_text() == "new\n"
    assert [[request.count(mark) for mark in marks] for request in requests] == [[0, 0], [1, 1], [1, 1]]


def test_claude_code_adds_its_copy_even_if_a_hook_has_sent_the_text(rig, project):
    marks = write_rules(project, "api")
    rig.run("instroute", "init", "--host", "claude")
    calls = [bash("sed -i s/old/new/ api/a.ts"), tool_call("claude", "read", str(project / "api/a.ts"))]

    run = rig.claude("Work", args=BASH, script={"Work": calls})

    requests = [request for request in run.requests if request.kind == "turn"]
    assert [[request.count(mark) for mark in marks] for request in requests] == [[0, 0], [1, 1], [2, 2]]


@pytest.mark.parametrize("options", [[], ["-C", ".."]])
def test_codex_gets_the_files_of_a_calls_workdir(rig, project, options):
    agent = Agent(rig, "codex")
    files = {
        "db/AGENTS.md": "DB-MARK",
        "api/CLAUDE.md": "@../docs/api.md",
        "docs/api.md": "API-MARK",
        "web/AGENTS.override.md": "WEB-MARK",
        "web/AGENTS.md": "REPLACED-MARK",
    }
    write(project, {"AGENTS.md": "ROOT-MARK", **files})
    workdirs = ["db", "api", "web", "db"]
    calls = [{"tool": "exec_command", "input": {"cmd": "cat 1.sql", "workdir": folder}} for folder in workdirs]
    agent.install()

    arguments = ["exec", "-s", "workspace-write", "-m", "gpt-5.2", *options, "Work"]
    run = rig.client("codex", *arguments, script={"Work": calls}, cwd="docs" if options else ".")

    marks = ["ROOT", "DB", "API", "WEB", "REPLACED"]
    assert [run.last.count(f"{mark}-MARK") for mark in marks] == [1, 1, 1, 1, 0]
    assert run.last.count("SQL-RULE") == run.last.count("BASE-RULE") == 1
