"""`deny` and `writes` hold a call whether or not the model has read the rule, and `!` excepts a command."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Conversation, cli, install_plugin, run_hook, write

from instroute import Edit, Event, Router, Tool

BANS = {
    "pnpm": '{commands: [npm install, "!npm install -g"], deny: true}',
    "generated": "{paths: [gen/**], deny: true}",
    "discarding": "{commands: [git reset --hard], deny: once}",
    "no-any": r"""{paths: ["src/**/*.ts", "!**/*.test.ts"], writes: [':\s*any\b']}""",
    "no-log": r"{writes: ['console\.log\(']}",
    "trailers": "{commands: [git commit], writes: [Co-Authored-By]}",
    "tracker": "{tools: ['mcp__tracker__*'], writes: ['/secret/i'], deny: true}",
}
OLD = "let a: any = 1\nconsole.log(a)\nlet b: string\n"


def with_bans(project, **bans):
    files = {f"instructions/{name}.md": f"{name.upper()}-RULE\n" for name in bans}
    keymap = "".join(f"{name}: {entry}\n" for name, entry in bans.items())
    write(project / ".instroute", files | {"keymaps/bans.yaml": keymap})


class Agent(Conversation):
    def shell(self, command, **fields):
        return self.tool("PreToolUse", "Bash", {"command": command}, **fields)

    def edit(self, old, new, path="src/a.ts"):
        return self.tool("PreToolUse", "Edit", {"file_path": path, "old_string": old, "new_string": new})


@pytest.fixture
def agent(project):
    with_bans(write(project, {"src/a.ts": OLD, "gen/a.ts": "x"}), **BANS)
    agent = Agent(project)
    agent.prompt("hello")
    return agent


def test_a_denied_command_stays_denied_and_its_text_goes_once(agent):
    first, repeat = agent.shell("npm install x"), agent.shell("npm install x")
    assert first.declined.startswith("instroute held this call: .instroute/instructions/pnpm.md forbids it.\n")
    assert first.notice == "instroute: held `npm install x`: .instroute/instructions/pnpm.md forbids it"
    assert "PNPM-RULE" in first.declined and "ask the user" in repeat.declined and "PNPM-RULE" not in repeat.declined
    agent.prompt("go on")
    assert agent.shell("npm install x").declined
    agent.start("compact")
    assert agent.shell("npm install x").declined and agent.shell("npm install x", agent_id="one").declined
    assert "it forbids the call" in cli("last").stdout


def test_only_a_final_denial_is_made_where_nothing_can_be_stored(agent, project):
    nameless = Agent(project, session="")
    assert nameless.shell("npm install").declined and not nameless.shell("git reset --hard").declined


def test_a_rule_that_the_host_loads_still_denies(agent, project):
    write(project, {"CLAUDE.md": "PNPM-RULE\n"})
    held = Agent(project, "two").shell("npm install").declined
    assert "pnpm.md" in held and "PNPM-RULE" not in held


def test_a_read_is_never_held_and_disarms_nothing(agent):
    read = agent.tool("PreToolUse", "Read", {"file_path": "gen/a.ts"})
    assert "GENERATED-RULE" in read.context and not read.declined and not agent.shell("cat gen/a.ts").declined
    assert agent.edit("x", "y", "gen/a.ts").declined


@pytest.mark.parametrize(
    ("command", "is_final"),
    [
        ("sed -i.bak s/x/y/ gen/a.ts", True),
        ("sed -i '' -e s/x/y/ -e s/a/b/ gen/a.ts", True),
        ("cd gen && perl -pi -e s/x/y/ a.ts", True),
        ("apply_patch <<END\n*** Begin Patch\n*** Update File: gen/a.ts\n+y\n*** End Patch\nEND", True),
        ("./generate > gen/a.ts", False),
        ("rm -r gen", False),
        ("mv new.ts gen/a.ts", False),
        ("git checkout -- gen/a.ts", False),
    ],
)
def test_a_generator_can_run_on_a_denied_path(agent, command, is_final):
    assert [bool(agent.shell(command).declined) for _ in range(2)] == [True, is_final]


def test_each_distinct_call_is_denied_once_even_after_the_text(agent):
    assert "DISCARDING-RULE" in agent.shell("git reset --hard x").declined
    assert agent.shell("git reset --hard").declined
    repeat = agent.shell("git reset --hard")
    assert not repeat.declined and "went on with `git reset --hard`" in repeat.notice
    assert agent.shell("git reset --hard HEAD~").declined


@pytest.mark.parametrize(("repeats", "prompts", "is_held"), [(False, 1, False), (False, 2, True), (True, 1, True)])
def test_the_repeat_may_wait_for_the_users_answer(agent, repeats, prompts, is_held):
    for _ in range(1 + repeats):
        agent.shell("git reset --hard")
    for _ in range(prompts):
        agent.prompt("yes")
    assert bool(agent.shell("git reset --hard").declined) == is_held


def test_deny_overrides_pause_and_a_duty(project):
    duty = "{commands: [git push], requires: [make test]}"
    with_bans(project, force="{commands: [git push -f], deny: true, pause: true}", checks=duty)
    agent = Agent(project)
    held = agent.shell("touch a.py && git push -f").declined
    assert "denied every time" in held and "make test" not in held and "not be held again" not in held
    assert "make test" in agent.shell("touch a.py && git push").declined


@pytest.mark.parametrize(
    ("old", "new", "quoted"),
    [
        ("let b: string\n", "let b: string\nconsole.log(b)\n", "console.log(b)"),
        ("console.log(a)", "console.log(a)\n  console.log(b) // why", "console.log(b) // why"),
        ("string", "any", "let b: any"),
        ("let a: any = 1", "let a: any = 2", None),
        ("= 1", "= 2", None),
        ("console.log(a)", "if (a) {\n  console.log(a)\n}", None),
        ("let b: string", "Console.Log(b)", None),
    ],
)
def test_only_an_edit_that_adds_a_match_is_held(agent, old, new, quoted):
    answer = agent.edit(old, new)
    if quoted is None:
        assert answer.output == {}
    else:
        assert f"in this line: {quoted}\n" in answer.declined and f"`{quoted}`" in answer.notice


@pytest.mark.parametrize(
    ("path", "text", "is_held"),
    [
        ("src/a.ts", OLD + "let c\n", False),
        ("src/a.ts", (OLD + "let c\n").replace("\n", "\r\n"), False),
        ("src/a.ts", OLD + "let c: any\n", True),
        ("src/new.ts", OLD, True),
        ("src/a.test.ts", "let c: any\n", False),
        ("other.ts", "let c: any\n", False),
        ("notes.md", "console.log(1)\n", True),
        (".instroute/instructions/no-log.md", "Never console.log(x)\n", False),
    ],
)
def test_a_whole_file_is_compared_with_the_disk(agent, path, text, is_held):
    assert bool(agent.tool("PreToolUse", "Write", {"file_path": path, "content": text}).declined) == is_held


@pytest.mark.parametrize(
    ("command", "is_held"),
    [
        ("cat >> src/a.ts <<'END'\nlet c: any\nEND", True),
        ("cat <<END > src/new.ts\nlet c: any\nEND", True),
        ("cd src && tee -a a.ts <<END\nlet c: any\nEND", True),
        ("cat > src/new.ts <<END && make\nlet c: any\nEND", True),
        ("cat <<END | tee src/new.ts\nlet c: any\nEND", True),
        (f"cat > src/a.ts <<END\n{OLD}END", False),
        ("node <<END > out.txt\nconsole.log(1)\nEND", False),
        ("grep -rn 'console.log(' src > found.txt", False),
        ('git commit -m "$(cat <<END\nFix\n\nCo-Authored-By: a\nEND\n)"', True),
        ("git commit -m 'Remove console.log(a)'", False),
        ("git log --grep Co-Authored-By", False),
    ],
)
def test_here_documents_and_the_text_of_a_command(agent, command, is_held):
    answer = agent.shell(command)
    assert (bool(answer.declined), answer.context) == (is_held, "")


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch"


@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        ("claude", "MultiEdit", {"file_path": "src/a.ts", "edits": [{"old_string": "b", "new_string": "NEW"}]}),
        ("claude", "NotebookEdit", {"notebook_path": "src/a.ts", "new_source": "NEW"}),
        ("codex", "apply_patch", {"command": patch("*** Update File: src/a.ts\n@@\n let b\n+NEW")}),
        ("codex", "apply_patch", {"command": patch("*** Add File: a\n+x\n*** Add File: src/b.ts\n+NEW")}),
        ("codex", "apply_patch", {"command": patch("*** Update File: a\n*** Move to: src/b.ts\n@@\n+NEW")}),
        ("gemini", "replace", {"file_path": "src/a.ts", "old_string": "let b", "new_string": "NEW"}),
        ("gemini", "write_file", {"file_path": "src/b.ts", "content": "NEW"}),
        ("copilot", "edit", {"path": "src/a.ts", "old_str": "let b", "new_str": "NEW"}),
        ("copilot", "create", {"path": "src/b.ts", "file_text": "NEW"}),
        ("copilot", "apply_patch", patch("*** Add File: src/b.ts\n+NEW")),
    ],
)
def test_each_hosts_edit_tools(project, host, tool, arguments):
    with_bans(write(project, {"src/a.ts": OLD}), word="{paths: [src/**], writes: [NEW]}")
    payload = {"hook_event_name": "BeforeTool" if host == "gemini" else "PreToolUse", "session_id": "s"}
    payload |= {"tool_name": tool, "tool_input": arguments}
    if host == "copilot":
        payload = {"sessionId": "s", "toolName": tool, "toolArgs": arguments}
    assert "in this line: " in str(run_hook(payload | {"cwd": str(project)}, host=host).output)


def test_a_patch_that_only_moves_a_line_is_not_held(agent, project):
    body = patch("*** Update File: src/a.ts\n@@\n console.log(c)\n-console.log(a)\n let b\n+console.log(a)")
    assert Agent(project, host="codex").tool("PreToolUse", "apply_patch", {"command": body}).output == {}


@pytest.mark.parametrize(
    ("body", "is_held"),
    [
        ("*** Update File: src/a.ts\n@@\n-let a: any = 1\n*** Add File: src/b.ts\n+let a: any = 1", False),
        ("*** Delete File: src/a.ts\n*** Add File: src/b.ts\n+let a: any = 1", False),
        ("*** Delete File: src/a.ts\n*** Add File: src/a.ts\n+let a: any = 1\n+let b: any", True),
        ("*** Update File: other.ts\n@@\n-let a: any = 1\n*** Add File: src/b.ts\n+let a: any = 1", True),
    ],
)
def test_the_matches_of_a_patch_are_counted_over_all_covered_files(agent, project, body, is_held):
    answer = Agent(project, host="codex").tool("PreToolUse", "apply_patch", {"command": patch(body)})
    assert bool(answer.declined) == is_held


def test_a_line_may_move_between_the_edits_of_one_call(agent):
    edits = [
        {"old_string": "console.log(a)", "new_string": ""},
        {"old_string": "let b", "new_string": "console.log(a)"},
    ]
    assert agent.tool("PreToolUse", "MultiEdit", {"file_path": "src/a.ts", "edits": edits}).output == {}


@pytest.mark.parametrize(
    ("cell", "mode", "is_held"),
    [("a", "replace", False), ("cell-0", "replace", False), ("b", "replace", True), ("a", "insert", True)],
)
def test_a_notebooks_cell_is_compared_with_its_old_text(agent, project, cell, mode, is_held):
    cells = [{"id": "a", "source": ["x = 1\n", "console.log(x)"]}, {"id": "b", "source": "y"}]
    write(project, {"n.ipynb": json.dumps({"cells": cells})})
    arguments = {"notebook_path": "n.ipynb", "cell_id": cell, "edit_mode": mode, "new_source": "x = 2\nconsole.log(x)"}
    assert bool(agent.tool("PreToolUse", "NotebookEdit", arguments).declined) == is_held


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(project, encoding):
    write(project, {"a.py": "import os\r\nimport re\r\nx\r\n".encode(encoding)})
    with_bans(project, os=r"{writes: ['^import\sos$']}")
    agent = Agent(project)
    assert agent.may_write("a.py", "import os\n") and not agent.may_write("b.py", "\ufeffimport os\r\n")
    assert not agent.edit("import os\r\nimport re", "import os\r\nimport io", "a.py").declined
    assert agent.edit("re\r\nx", "os\r\nx", "a.py").declined


@pytest.mark.parametrize(("command", "is_held"), [("view", False), ("str_replace", True)])
def test_a_view_through_copilots_editor_is_a_read(agent, project, command, is_held):
    payload = {"sessionId": "s", "cwd": str(project), "toolName": "str_replace_editor"}
    answer = run_hook(payload | {"toolArgs": {"command": command, "path": "gen/a.ts"}}, host="copilot")
    assert ("permissionDecision" in answer.output) == is_held


def test_a_tools_arguments_are_searched(agent):
    assert agent.tool("PreToolUse", "mcp__tracker__post", {"body": {"lines": ["a Secret"]}}).declined
    assert agent.tool("PreToolUse", "mcp__tracker__post", {"body": "hello"}).output == {}
    assert agent.tool("PreToolUse", "mcp__other__post", {"body": "secret"}).output == {}


def test_a_rule_rests_until_the_next_prompt_once_the_agent_has_insisted(agent, home):
    assert agent.edit("1", "console.log(1)").declined and agent.edit("1", "console.log(2)").declined
    assert not agent.edit("1", "console.log(1)").declined
    assert not agent.edit("1", "console.log(3)").declined and agent.edit("string", "any").declined
    agent.prompt("next")
    assert agent.edit("1", "console.log(4)").declined
    assert not any(b"console.log(4)" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_slow_or_broken_pattern_lets_the_call_run(project):
    with_bans(project, slow="{writes: ['(a|aa)+$'], deny: true}", broken="{paths: ['*'], writes: ['('], deny: true}")
    answer = Agent(project).edit("x", "a" * 100 + "!")
    assert not answer.declined and "took too long" in answer.notice and "not a regular expression" in answer.notice


@pytest.mark.parametrize(
    ("command", "is_held"),
    [
        ("pytest -q", True),
        ("python -m pytest", True),
        ("uv run pytest", False),
        ("cd app && timeout 9 uv run pytest | tail", False),
        ("uv run pytest; pytest", True),
        ("ssh box 'cd app && pytest'", False),
        ("git restore a.py", True),
        ("git restore --staged a.py", False),
        ("git restore --staged --worktree a.py", True),
    ],
)
def test_an_exception_is_matched_for_each_command_of_a_line(project, command, is_held):
    tests = '{commands: [pytest, "!uv run pytest", "!ssh"], deny: true}'
    with_bans(
        project,
        tests=tests,
        work='{commands: [git restore, "!git restore --staged", git restore --worktree], deny: once}',
    )
    answer = Agent(project).shell(command)
    assert (bool(answer.declined), answer.context) == (is_held, "")


def test_an_exception_holds_for_a_duty_too(project):
    with_bans(project, checks='{commands: [git commit, "!git commit --amend"], requires: [make test]}')
    agent = Agent(project)
    assert not agent.shell("touch a.py && git commit --amend").declined
    assert agent.shell("touch a.py && git commit").declined


def test_a_project_cannot_change_what_the_users_files_deny(project, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    rules = {"mine": "commands: [npm install]\ndeny: true", "plain": "commands: [make]"}
    write(home / "instroute/instructions", {f"{name}.md": f"---\n{keys}\n---\nMINE\n" for name, keys in rules.items()})
    theirs = 'mine: {commands: [ls, "!npm"], deny: false, writes: [x]}\n'
    theirs += 'plain: {deny: true, commands: ["!make"], writes: [x]}'
    write(project, {".instroute/keymaps/a.yaml": theirs})
    agent = Agent(project)
    assert agent.shell("npm install").declined and not agent.shell("ls").declined
    make = Agent(project, "two").shell("make")
    assert "MINE" in make.context and not make.declined


def test_a_skill_or_another_tools_rule_denies_only_through_a_keymap(project):
    rule = "---\ndescription: Theirs\nglobs: gen/**\ndeny: true\n---\nTHEIR-RULE\n"
    write(project, {".cursor/rules/theirs.mdc": rule, ".instroute/config.yaml": "sources: [.cursor/rules]"})
    assert not Agent(project).edit("x", "y", "gen/a.ts").declined
    write(project, {".instroute/keymaps/a.yaml": "theirs: {deny: true}"})
    assert Agent(project, "two").edit("x", "y", "gen/a.ts").declined


def test_a_plugin_gets_the_added_text(library, project, tmp_path):
    source = (
        "from instroute import AddContext, On, hookimpl\n"
        "@hookimpl\ndef instroute_subscribe():\n    return [On('before_tool', 'edit')]\n"
        "@hookimpl\ndef instroute_event(event):\n    return AddContext(event.tool.edits[0].added.upper())\n"
    )
    codex = Agent(project, host="codex", env=install_plugin(tmp_path / "site", "loud", source))
    assert "NEW" in codex.tool("PreToolUse", "apply_patch", {"command": patch("*** Add File: a\n+new")}).context


LINES = st.lists(st.sampled_from(["console.log(a)", "console.log(b)", "let c", ""]), max_size=5)


@given(old=LINES, new=LINES)
def test_an_edit_is_held_exactly_if_it_raises_the_number_of_matches(project, old, new):
    if not (project / ".instroute").exists():
        with_bans(project, log=BANS["no-log"])
    edit = Edit(path=str(project / "a.ts"), added="\n".join(new), removed="\n".join(old))
    event = Event("before_tool", cwd=str(project), tool=Tool("edit", paths=[edit.path], edits=[edit]))
    is_held = "was not run" in Router(cwd=project).conversation().send(event).text
    assert is_held == (edit.added.count("log") > edit.removed.count("log"))


def test_a_call_whose_id_an_earlier_turn_used_is_still_denied(agent):
    assert agent.shell("npm install x", tool_use_id="call_0").declined
    agent.prompt("go on")
    assert agent.shell("npm install x", tool_use_id="call_0").declined


@pytest.mark.parametrize("command", ["sed -i '' gen/d src/a.ts", "sed -i -e s/a/b/ -e gen/d src/a.ts"])
def test_the_script_of_sed_is_no_path(agent, command):
    assert not agent.shell(command).declined
