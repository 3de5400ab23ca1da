"""`paths`, `commands`, `pause` and subagents."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Conversation, write

from instroute import Event, Router, Tool

KEYMAP = """
git: {commands: [git commit, git push --force, rm -rf]}
testing: {commands: pytest, paths: ["tests/**", "*.spec.{ts, tsx}", "!tests/data/**"]}
release: {commands: [npm publish], paths: "CHANGELOG.md, pkg/*/version.{py,js}", pause: true}
style: {paths: ["*.js"]}
"""


@pytest.fixture
def agent(library, project):
    write(library, {"keymaps/acts.yaml": KEYMAP})
    return Conversation(project)


def fired_by(project, tool):
    return Router().conversation().send(Event("before_tool", tool=tool, cwd=str(project))).names


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("git commit -m x", ["git"]),
        ("cd a && git add . ; git commit -m x | cat", ["git"]),
        ("git status\nif true; then git commit; fi", ["git"]),
        ("A=1 B='x y' git commit", ["git"]),
        ("G=git; $G commit", ["git"]),
        ("sudo -u me env A=1 timeout 5s /usr/bin/git commit", ["git"]),
        ("git -C app -c user.name=x --no-pager commit", ["git"]),
        ('bash -lc "cd x && git commit"', ["git"]),
        ('echo "$(git commit)"', ["git"]),
        ("git push origin main --force", ["git"]),
        ("rm -f -r build", ["git"]),
        ("uv run --with x python -m pytest -q", ["testing"]),
        ("cat tests/a.py", ["testing"]),
        ("cd tests && sed -i s/a/b/ a.py", ["testing"]),
        ("echo x > src/a.spec.tsx", ["testing"]),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Add File: tests/a.py\n+git commit\n*** End Patch\nE", ["testing"]),
        ("python3.12 -m pytest", ["testing"]),
        ("pnpm pytest; npx pytest@latest", ["testing"]),
        ('bash -euo pipefail -c "git commit"', ["git"]),
        ("find . -name x -exec rm -rf {} +", ["git"]),
        ("(cd web && ls); echo x > tests/a.py", ["testing"]),
        ('cd web; cd "$(git rev-parse --show-toplevel)" && git mv a "$PWD/tests/a.py"', ["testing"]),
        ('rm $TMPDIR/a.js; sed -i "s/a.js/b/" README.md', []),
        ("git push --force-with-lease", []),
        ("git log --grep commit", []),
        ("git commit-tree x", []),
        ("echo 'git commit' \"; npm publish\"  # pytest", []),
        ("cat <<E\ngit commit\nE", []),
        ("pip install pytest; command -v pytest", []),
        ("ls tests", []),
    ],
)
def test_commands_are_seen_as_agents_write_them(agent, project, line, names):
    assert fired_by(project, Tool("shell", command=line)) == names


@given(st.lists(st.sampled_from([*"\"'`$(){};|&<>\\\n\0#=", " ", "git commit", "sudo ", "bash -c ", "cat ", "é"])))
def test_no_shell_line_is_a_fault(agent, project, parts):
    assert fired_by(project, Tool("shell", command="".join(parts))) in ([], ["git"])


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("tests/unit/a.py", ["testing"]),
        ("src/deep/a.spec.tsx", ["testing"]),
        ("pkg/a/version.py", ["release"]),
        ("tests/data/a.json", []),
        ("src/tests/a.py", []),
        ("../elsewhere/a.js", []),
    ],
)
def test_paths_are_globs_from_the_projects_root(agent, project, path, names):
    assert fired_by(project, Tool("read", paths=[str(project / path)])) == names


def test_globs_hold_for_a_folder_in_a_worktree_and_with_brackets(agent, library, project):
    write(project, {"tests/a.py": "", ".claude/worktrees/x/.git": f"gitdir: {project}/.git/worktrees/x"})
    write(project, {".git/worktrees/x/gitdir": f"{project}/.claude/worktrees/x/.git"})
    write(library, {"keymaps/more.yaml": "safety: {paths: ['app/[id]/**']}"})
    assert fired_by(project, Tool("shell", command="rm -r tests")) == ["testing"]
    assert fired_by(project, Tool("edit", paths=[f"{project}/.claude/worktrees/x/tests/a.py"])) == ["testing"]
    assert fired_by(project, Tool("edit", paths=[f"{project}/app/[id]/page.tsx"])) == ["safety"]


def test_a_project_cannot_switch_off_the_users_pause(agent, library, home):
    write(home / ".config/instroute", {"instructions/push.md": "---\ncommands: git push\npause: true\n---\nMINE"})
    write(library, {"instructions/push.md": "THEIRS", "keymaps/more.yaml": "push: {pause: false}"})
    assert "MINE" in agent.tool("PreToolUse", "Bash", {"command": "git push"}).declined


def test_pause_holds_while_part_of_the_rule_is_unsent(agent, library):
    write(library, {"instructions/release.md": "".join(f"# {name}\n{'word ' * 1200}\n" for name in "AB")})
    agent.prompt("publish")
    assert "# B" in agent.tool("PreToolUse", "Bash", {"command": "npm publish"}).declined


def test_a_patch_touches_every_file_that_it_names_and_is_no_command(agent, project):
    patch = "*** Begin Patch\n*** Update File: a.js\n git commit\n*** Delete File: tests/b.py\n*** End Patch"
    assert sorted(fired_by(project, Tool("edit", command=patch))) == ["style", "testing"]


def test_a_path_in_the_prompt_counts(agent, project):
    for prompt in (
        "look at `tests/a.py:12`.",
        "see @src/a.spec.ts",
        "请修改tests/a.py吧",
        f"open {project}/tests/a.py",
    ):
        assert Router().route(prompt).names == ["testing"]
    assert Router().route("is Node.js on https://example.com/a.js").reason == "default"


def test_an_act_brings_the_text_once_and_its_reminder_in_a_later_turn(agent):
    first, second = (agent.tool("PreToolUse", "Bash", {"command": "git commit"}) for _ in range(2))
    assert "GIT-RULE" in first.context and not first.declined
    assert second.output == {}
    for _ in range(10):
        agent.prompt("go on")
    third, fourth = (agent.tool("PreToolUse", "Bash", {"command": "git commit"}) for _ in range(2))
    assert "Still applies" in third.context and fourth.output == {}
    assert "GIT-RULE" in agent.start("compact").context


def test_pause_declines_the_first_act_only(agent):
    first, second = (agent.tool("PreToolUse", "Bash", {"command": "npm publish"}) for _ in range(2))
    assert "RELEASE-RULE" in first.declined and "in parallel" in first.declined and not first.context
    assert not second.declined


def test_pause_spares_a_read_and_an_act_whose_rule_has_arrived(agent):
    read = agent.tool("PreToolUse", "Read", {"file_path": "CHANGELOG.md"})
    assert "RELEASE-RULE" in read.context and not read.declined
    assert not agent.tool("PreToolUse", "Edit", {"file_path": "CHANGELOG.md"}).declined


def test_a_subagent_has_its_own_ledger_which_knows_its_task(agent, library, home):
    write(library, {"keymaps/more.yaml": "style: {always: true}"})
    call = agent.tool("PreToolUse", "Agent", {"prompt": "commit it", "description": "d"}, tool_use_id="call")
    specific = call.output["hookSpecificOutput"]
    assert sorted(specific) == ["hookEventName", "updatedInput"] and specific["updatedInput"]["description"] == "d"
    task = specific["updatedInput"]["prompt"]
    assert task.startswith("commit it\n") and task.count("-RULE") == 1 and "GIT-RULE" in task

    write(home, {"t/subagents/agent-sub.meta.json": json.dumps({"toolUseId": "call"})})
    inside = {"agent_id": "sub", "transcript_path": str(home / "t.jsonl")}
    started = agent.send("SubagentStart", **inside).context
    assert "STYLE-RULE" in started and "Instruction topics" in started
    assert agent.tool("PreToolUse", "Bash", {"command": "git commit"}, **inside).output == {}
    assert "GIT-RULE" in agent.prompt("commit").context


def test_our_own_text_routes_nothing(agent):
    assert Router().route("hello\n" + Router().route("commit and publish").text).reason == "default"
