"""`requires` asks once for what an edit leaves owing, and `tools` sends a file when the agent calls a tool."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Conversation, cli, run_hook, write

from instroute import Event, Router, Tool

DUTIES = {
    "instructions/checks.md": "# Checks\n\nCHECKS-RULE\n",
    "instructions/verify.md": "# Verify\n\nVERIFY-RULE\n",
    "keymaps/duties.yaml": (
        "checks: {commands: [git commit, git push], tools: ['mcp__git__*'], requires: [make lint, make test]}\n"
        "verify: {paths: ['src/**/*.ts'], requires: [npm test]}\n"
    ),
}


class Agent(Conversation):
    def edit(self, path="src/a.ts", event="PostToolUse", **fields):
        return self.tool(event, "Edit", {"file_path": path}, **fields)

    def shell(self, command, **fields):
        """Return why the command was declined, or else run it."""
        reason = self.tool("PreToolUse", "Bash", {"command": command}, **fields).declined
        if not reason:
            self.tool("PostToolUse", "Bash", {"command": command}, **fields)
        return reason

    def stop(self, active=False):
        return self.send("Stop", stop_hook_active=active)


@pytest.fixture
def agent(library, project):
    write(library, DUTIES)
    agent = Agent(project)
    agent.prompt("hello")
    return agent


def is_held(project, *lines):
    """Run shell lines in memory, and return whether the last was declined."""
    conversation = Router(cwd=project).conversation()
    for line in lines:
        event = Event("before_tool", cwd=str(project), tool=Tool("shell", command=line))
        held = "was not run" in conversation.send(event).text
        if not held:
            conversation.send(event.replace(kind="after_tool"))
    return held


@pytest.mark.parametrize(
    "lines, held",
    [
        (["git commit"], False),
        (["cat a.py", "ls 2>&1 >/dev/null", "echo x > ../outside", "echo x > .git/MESSAGE", "git commit"], False),
        (["echo x > a.py", "git commit"], True),
        (["rm -r src", "git commit"], True),
        (["apply_patch <<END\n*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\nEND", "git commit"], True),
        (["touch a.py", "make lint", "git commit"], True),
        (["touch a.py", "make lint", "make test", "git commit"], False),
        (["touch a.py", "make -j4 lint test", "git commit"], False),
        (["touch a.py", "make lint && make test && git commit"], False),
        (["touch a.py", "bash -c 'make lint test && git commit'"], False),
        (["touch a.py", "git commit && make lint test"], True),
        (["touch a.py", "echo make lint test", "git commit"], True),
        (["touch a.py", "make lint test 2>&1 | tee log", "git commit"], False),
        (["touch a.py", "cd . && make lint test > log", "git commit > log"], False),
        (["make lint test && echo x > a.py", "git commit"], True),
        (["sed -i s/a/b/ a.py && git commit"], True),
        (["cat > a.py <<END && git commit\nx\nEND"], True),
        (["sed -i s/a/b/ a.py && make lint test && git commit"], False),
        (["git commit && touch a.py"], False),
        (["touch a.py", "git commit --dry-run"], False),
        (["touch a.py", "git push --help"], False),
        (["touch a.py", "git commit --dry-run", "git commit -m 'add --dry-run'"], True),
        (["touch a.py", "git commit --dry-run && git commit"], True),
        (["make lint test", "touch a.py", "git status"], False),
    ],
)
def test_a_commit_is_held_only_after_an_edit_that_its_commands_have_not_followed(library, project, lines, held):
    write(library, DUTIES)
    assert is_held(project, *lines) == held


@given(st.lists(st.sampled_from(["touch a.py", "make lint", "make test", "ls"]), max_size=6))
def test_one_shell_line_counts_as_its_commands_do_one_by_one(library, project, commands):
    write(library, DUTIES)
    since_edit = commands[::-1][: commands[::-1].index("touch a.py")] if "touch a.py" in commands else None
    expected = since_edit is not None and not {"make lint", "make test"} <= set(since_edit)
    assert is_held(project, *commands, "git commit") == expected
    assert is_held(project, " && ".join([*commands, "git commit"])) == expected


def test_a_hold_names_what_is_missing_and_comes_once_a_turn_and_once_an_edit(agent):
    agent.edit()
    agent.shell("make lint")
    reason = agent.shell("git commit")
    assert "'checks': `make test`\n" in reason and "CHECKS-RULE" in reason
    assert not agent.shell("git commit -m again")

    agent.prompt("next")
    assert not agent.shell("git commit")
    agent.edit()
    reason = agent.shell("git push")
    assert "`make lint`, `make test`" in reason and "CHECKS-RULE" not in reason
    agent.edit()
    assert not agent.shell("git commit -m same-turn")


def test_a_turn_goes_on_once_and_the_echo_is_no_new_turn(agent):
    agent.edit()
    reminder = agent.stop().context
    assert "`npm test`" in reminder and "VERIFY-RULE" in reminder and "make" not in reminder
    assert agent.prompt(reminder).output == {}
    agent.edit()
    assert not agent.stop().context

    last = " ".join(cli("last").stdout.split())
    assert "was seen: npm test" in last and "Prompts: 1." in last
    assert json.loads(cli("stats", "--json").stdout)["duties"] == {"verify": 1}
    assert "no run of a required command" in cli("stats").stdout


def test_a_turn_ends_in_silence_when_nothing_is_due(agent):
    agent.edit("README.md")
    agent.edit(event="PreToolUse")
    agent.edit(event="PostToolUseFailure")
    assert agent.stop().output == {}
    agent.edit()
    assert agent.stop(active=True).output == {}
    agent.shell("npm run test")
    assert agent.stop().output == {}


def test_no_command_of_a_declined_line_counts(agent):
    agent.edit()
    assert agent.shell("npm test && git commit")
    assert "`npm test`" in agent.stop().context


def test_a_duty_outlasts_a_compaction(agent):
    agent.edit()
    agent.start("compact")
    assert "`npm test`" in agent.stop().context


def test_a_subagents_edits_and_commands_are_its_parents(agent):
    agent.edit(agent_id="one")
    assert agent.shell("git commit", agent_id="two")
    assert not agent.shell("git commit", agent_id="two")
    assert "`npm test`" in agent.stop().context

    agent.prompt("next")
    agent.edit()
    agent.shell("npm test", agent_id="one")
    assert agent.stop().output == {}


def test_every_checked_call_of_a_batch_waits_until_the_batch_ends(agent):
    agent.edit()
    agent.send("PostToolBatch")
    assert agent.shell("git commit")
    assert not agent.shell("git status")
    assert "parallel call" in agent.shell("git push")
    agent.send("PostToolBatch")
    assert not agent.shell("git push --tags")


def test_nothing_is_held_that_cannot_be_recorded(agent, project):
    answer = Agent(project, session="").tool("PreToolUse", "Bash", {"command": "touch a.py && git commit"})
    assert not answer.declined
    assert "CHECKS-RULE" in answer.context and "not run" not in answer.context.lower()


def test_the_users_pause_rule_comes_before_a_long_duty(library, project, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    write(
        home / "instroute", {"instructions/mine.md": "---\ncommands: [git push]\npause: true\n---\n" + "MINE. " * 300}
    )
    write(library, DUTIES | {"instructions/checks.md": "Check it. " * 620})
    agent = Agent(project)
    agent.edit("a.py")
    assert "MINE." in agent.shell("git push")


def test_a_monitors_command_is_a_command(agent):
    agent.edit()
    assert agent.tool("PreToolUse", "Monitor", {"command": "git commit"}).declined


def test_a_hold_in_a_script_of_codex_also_goes_beside_the_error(agent, project):
    codex = Agent(project, host="codex")
    held = codex.tool("PreToolUse", "Bash", {"command": "touch a.py && git commit"}, tool_use_id="exec-1")
    assert (
        "no run of" in held.declined and "CHECKS-RULE" in held.context and "before this call have run" in held.context
    )


def test_a_terminal_escape_in_requires_stays_text(library, project):
    write(library, {"keymaps/a.yaml": 'git: {commands: [git commit], requires: ["make \\e[2J"]}'})
    held = Agent(project).tool("PreToolUse", "Bash", {"command": "touch a.py && git commit"})
    assert "make \\x1b[2J" in held.notice and "\x1b" not in held.notice + held.declined


def test_a_tool_is_an_occasion_for_a_duty(agent):
    agent.edit()
    assert "`make lint`" in agent.tool("PreToolUse", "mcp__git__commit", {}).declined


def test_tools_send_a_file_and_pause_applies(library, project):
    write(library, {"keymaps/tools.yaml": "git: {tools: webfetch}\nsafety: {tools: 'mcp__db__*', pause: true}"})
    agent = Agent(project)
    assert agent.tool("PreToolUse", "other_mcp__db__query", {}).output == {}
    assert "GIT-RULE" in agent.tool("PreToolUse", "WebFetch", {}).context
    assert "SAFETY-RULE" in agent.tool("PreToolUse", "mcp__db__query", {}).declined
    assert not agent.tool("PreToolUse", "mcp__db__query", {}).declined
    assert "pause" not in cli("check").output


def test_a_subagent_of_copilot_is_not_stopped_and_its_edit_is_its_parents(agent, project):
    parent = {"sessionId": "parent", "cwd": str(project)}
    child = parent | {"sessionId": "child", "agentId": "child", "parentAgentId": "parent"}
    run_hook(child | {"toolName": "create", "toolArgs": {"path": "src/a.ts"}, "toolResult": {}}, host="copilot")
    assert run_hook(child | {"stopReason": "end_turn"}, host="copilot").output == {}
    assert "`npm test`" in run_hook(parent | {"stopReason": "end_turn"}, host="copilot").output["reason"]


@pytest.mark.parametrize(
    "entry, said",
    [
        ("{requires: [Run the tests]}", "can never be met"),
        ("{requires: [make lint && make test]}", "never matches"),
        ("{requires: [make test], commands: [make test]}", "is never asked for"),
        ("{tools: ['Bash(git push)']}", "never matches"),
    ],
)
def test_check_finds_what_can_never_work(library, entry, said):
    write(library, {"keymaps/more.yaml": f"git: {entry}"})
    assert said in " ".join(cli("check").output.split())


def test_a_project_cannot_narrow_or_extend_the_users_duty(library, project, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    write(home / "instroute", {"instructions/mine.md": "---\nrequires: [make mine]\n---\nMINE\n"})
    write(library, {"keymaps/more.yaml": "mine: {paths: never, commands: never, tools: never, requires: make theirs}"})
    agent = Agent(project)
    agent.edit()
    reminder = agent.stop().context
    assert "`make mine`" in reminder and "theirs" not in reminder


def test_another_tools_rule_means_something_else_by_these_keys(library, project):
    rule = "---\ndescription: Theirs\ntools: [Edit]\nrequires: [python]\n---\nTHEIR-RULE\n"
    write(project, {".cursor/rules/theirs.mdc": rule, ".instroute/config.yaml": "sources: [.cursor/rules]"})
    agent = Agent(project)
    assert "theirs" in cli("list").stdout
    assert agent.edit(event="PreToolUse").output == agent.edit().output == agent.stop().output == {}
