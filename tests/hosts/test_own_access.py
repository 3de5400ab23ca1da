"""With the real clients, nothing is sent that the agent has read or written itself, and any edit brings its rule."""

import json
from pathlib import Path

import pytest
from support import write

from .test_nothing_twice import tool_call
from .test_other_hosts import ARGUMENTS, Agent, counts

pytestmark = pytest.mark.hosts

API = ".instroute/instructions/api.md"
RULE = "---\npaths: [src/api/**]\nkeywords: [endpoint]\n---\n# Paging\n\nAPI-RULE\n\n# Errors\n\nold\n\nERROR-RULE\n"
FILE_SERVER = Path(__file__).with_name("rig") / "file_server.py"
ALLOW = ["--allowedTools", "Bash,mcp__files", "--permission-mode", "acceptEdits"]


def installed(rig, name):
    write(rig.project, {API: RULE, "src/api/a.py": "FROM-THE-CODE\n"})
    return Agent(rig, name).install()


def say(agent, prompt, *calls, resume=False):
    if agent.name == "claude":
        return agent.rig.claude(prompt, args=ALLOW + ["--continue"] * resume, script={prompt: list(calls)})
    return agent.say(prompt, *calls, resume=resume)


def shell(agent, command):
    if agent.name == "claude":
        return {"tool": "Bash", "input": {"command": command}}
    return agent.shell(command)


@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.parametrize("reader", ["cat", "head -3"])
def test_a_topic_read_with_a_file_that_fires_it_is_there_once(rig, name, reader):
    agent = installed(rig, name)
    calls = [shell(agent, f"{reader} {API} src/api/a.py"), shell(agent, "cat src/api/a.py")]

    turns = [request for request in say(agent, "Look", *calls).requests if request.kind == "turn"]

    assert "FROM-THE-CODE" in turns[1]
    assert [counts(request, "API", "ERROR") for request in turns] == [[0, 0], [1, 1], [1, 1]]


@pytest.mark.parametrize("name", ARGUMENTS)
@pytest.mark.parametrize("lines", [1100, 3000])
def test_a_topic_in_the_middle_of_a_long_output_is_there_once(rig, name, lines):
    """A client shows the model only the ends of a long output."""
    agent = installed(rig, name)
    write(rig.project, {"long.txt": "".join(f"row {number:06}\n" for number in range(lines))})
    calls = [shell(agent, f"cat long.txt {API} long.txt"), shell(agent, "cat src/api/a.py")]

    assert counts(say(agent, "Look", *calls).last, "API", "ERROR") == [1, 1]


@pytest.mark.parametrize("name", ARGUMENTS)
def test_the_agents_own_edits_do_not_come_back(rig, project, name):
    agent = installed(rig, name)
    read, edit = (tool_call(name, kind, str(project / API)) for kind in ("read", "edit"))

    first = say(agent, "FIRST endpoint", read, edit, shell(agent, f"sed -i s/Paging/Pages/ {API}")).last
    second = say(agent, "SECOND endpoint", resume=True).last
    edited = (project / API).read_text()
    write(project, {API: edited.replace("ERROR-RULE", "OUTSIDE-RULE")})
    third = say(agent, "THIRD endpoint", resume=True).last

    assert edited == RULE.replace("old", "new").replace("Paging", "Pages")
    assert "FIRST endpoint" in second
    assert counts(second, "API", "ERROR") == counts(first, "API", "ERROR")
    assert counts(third, "OUTSIDE") == [1]


def test_a_scripts_edit_brings_its_rule_in_claude_code(rig, project):
    agent = installed(rig, "claude")
    write(project, {"fix.py": "open('src/api/a.py', 'w').write('fixed')\n"})
    rig.run("git", "add", ".")
    rig.run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Start")
    script = {"Work": [shell(agent, "python fix.py")]}

    # Only with IS_SANDBOX does Claude Code allow this mode to root.
    run = rig.claude("Work", args=["--permission-mode", "bypassPermissions"], script=script, env={"IS_SANDBOX": "1"})

    assert (project / "src/api/a.py").read_text() == "fixed"
    assert counts(run.last, "API") == [1]


def test_an_mcp_servers_edit_brings_its_rule_in_claude_code(rig, project):
    installed(rig, "claude")
    servers = json.dumps({"mcpServers": {"files": {"command": "python", "args": [str(FILE_SERVER)]}}})
    edit = {"tool": "mcp__files__edit_file", "input": {"path": str(project / "src/api/a.py"), "text": "fixed"}}

    run = rig.claude("Work", args=["--mcp-config", servers, *ALLOW], script={"Work": [edit]})

    assert (project / "src/api/a.py").read_text() == "fixed"
    assert counts(run.last, "API") == [1]


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_a_topic_attached_to_the_prompt_is_there_once(rig, name):
    agent = installed(rig, name)

    run = say(agent, f"Add an endpoint as @{API} says", shell(agent, "cat src/api/a.py"))

    assert counts(run.last, "API", "ERROR") == [1, 1]
