"""`deny` and `writes` in each real client."""

import pytest
from support import write

from .test_claude_acts import delegate
from .test_other_hosts import ARGUMENTS, Agent
from .test_own_access import say, shell

pytestmark = [pytest.mark.hosts, pytest.mark.parametrize("name", ARGUMENTS)]

BANS = {
    "instructions/links.md": "---\ncommands: [ln]\ndeny: true\n---\nLINK-RULE\n",
    "instructions/generated.md": "---\npaths: [gen/**]\ndeny: true\n---\nGENERATED-RULE\n",
    "instructions/logs.md": "---\nwrites: ['console\\.log\\(']\n---\nLOG-RULE\n",
}
DENIED = "it will be denied every time"


@pytest.fixture
def agent(rig, name):
    write(rig.project / ".instroute", BANS)
    write(rig.project, {"gen/a.ts": "generated\n", "a.ts": "console.log(1)\nfirst\nsecond\n"})
    return Agent(rig, name).install()


def read(agent, name):
    if agent.name == "claude":
        return {"tool": "Read", "input": {"file_path": str(agent.rig.project / name)}}
    return agent.read(name)


def edit(agent, name, old, new):
    path = str(agent.rig.project / name)
    if agent.name == "codex":
        body = f"*** Update File: {name}\n@@\n-{old}\n+{new}"
        return agent.shell(f"apply_patch <<'END'\n*** Begin Patch\n{body}\n*** End Patch\nEND")
    change = {"file_path": path, "old_string": old, "new_string": new}
    return {
        "claude": {"tool": "Edit", "input": change},
        "gemini": {"tool": "replace", "input": change | {"instruction": "Change it"}},
        "copilot": {"tool": "edit", "input": {"path": path, "old_str": old, "new_str": new}},
    }[agent.name]


def test_a_denied_command_stays_denied(agent, project):
    link = shell(agent, "ln -s a.ts link")
    long = {"text": " ".join(map(str, range(5000)))}  # Gemini drops an answer that repeats itself

    first = say(agent, "FIRST", link, link, long).last
    second = say(agent, "SECOND", link, resume=True).last
    if agent.name in ("claude", "copilot"):
        compacted = say(agent, "/compact", resume=True)
    else:
        compacted = say(agent, "THIRD", shell(agent, "true") | {"usage": 990_000}, resume=True)
    last = say(agent, "FOURTH", link, resume=True)

    assert (first.count(DENIED), first.count("LINK-RULE"), second.count(DENIED)) == (2, 1, 3)
    assert "compaction" in [request.kind for request in compacted.requests + last.requests]
    assert DENIED in last.last.text.rpartition("FOURTH")[2] and not (project / "link").exists()


def test_a_read_disarms_nothing_and_only_an_added_line_is_held(agent, project):
    added = edit(agent, "a.ts", "second", "console.log(2)")
    calls = [read(agent, "gen/a.ts"), edit(agent, "gen/a.ts", "generated", "by hand"), read(agent, "a.ts")]

    run = say(agent, "OPENING", *calls, edit(agent, "a.ts", "first", "beside"), added, added)

    assert (project / "gen/a.ts").read_text() == "generated\n" and run.last.count("GENERATED-RULE") == 1
    assert (project / "a.ts").read_text() == "console.log(1)\nbeside\nconsole.log(2)\n"
    assert (run.last.count("in this line: "), run.last.count("in this line: console.log(2)")) == (1, 1)


def test_a_subagent_is_denied_too(agent, project):
    task = {"prompt": "ERRAND", "description": "Look", "agent_type": "general-purpose", "name": "one"}
    spawn = {"tool": "spawn_agent", "namespace": "multi_agent_v1", "input": {"message": "ERRAND"}}
    start = {
        "claude": [delegate("ERRAND")],
        "codex": [spawn, shell(agent, "until test -e done; do sleep 0.1; done")],
        "gemini": [{"tool": "invoke_agent", "input": {"agent_name": "generalist", "prompt": "ERRAND"}}],
        "copilot": [{"tool": "task", "input": task}],
    }[agent.name]
    script = {"ERRAND": [shell(agent, "ln -s a.ts link"), shell(agent, "echo > done")]}

    if agent.name == "claude":
        run = agent.rig.claude("OPENING", args=["--allowedTools", "Bash"], script=script | {"OPENING": start})
    else:
        run = agent.say("OPENING", *start, script=script)

    assert (project / "done").exists() and not (project / "link").exists()
    assert any(DENIED in request for request in run.requests)
