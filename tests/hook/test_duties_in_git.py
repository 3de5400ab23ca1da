"""In a git checkout the files say what has changed, however it was changed. Every command here really runs."""

import json
import os
import subprocess

import pytest
from support import Conversation, cli, run_hook, write

pytestmark = [pytest.mark.git, pytest.mark.posix("sh")]

AT_COMMIT = "{commands: [git commit], paths: ['src/**', '!**/*.md'], requires: [make fmt, [make test, make ci]]}"
AT_PUSH = "{commands: [git push], requires: [make test]}"
AT_THE_END = "{paths: ['src/**'], requires: [make test]}"
CHECKS = "make fmt && make test"
COMMIT = "git add -A && git commit -qm work"
SCRIPT = "sh edit.sh"
# Stands in for make. `test` writes a report, and fails on a marker; `fmt` changes a file that has one.
MAKE = """#!/bin/sh
case "$1" in
fmt) ! grep -q ugly src/a.py || echo pretty > src/a.py ;;
test) date +%N > src/report.txt; ! grep -q broken src/a.py ;;
esac
"""


def sh(folder, command):
    return subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True)


class Agent(Conversation):
    """Claude Code, running what the hook lets through."""

    def shell(self, command, response=None, meanwhile="", **fields):
        call = "Bash", {"command": command}
        before = self.tool("PreToolUse", *call, **fields)
        if not before.declined:
            done = sh(self.fields["cwd"], f"{command}\n{meanwhile}")
            if done.returncode:
                self.tool("PostToolUseFailure", *call, error=f"Exit code {done.returncode}\n{done.stderr}", **fields)
            else:
                self.tool("PostToolUse", *call, tool_response={"stdout": done.stdout, **(response or {})}, **fields)
        assert not self.send("PostToolBatch", **fields).stderr and not before.stderr
        return before

    def run(self, *commands):
        """Return whether the last command is held. The others must not be."""
        *others, last = [bool(self.shell(command).declined) for command in commands]
        assert not any(others)
        return last

    def stop(self, **fields):
        return self.send("Stop", **fields)


@pytest.fixture
def start(project, tmp_path, monkeypatch):
    make = write(tmp_path, {"bin/make": MAKE}) / "bin/make"
    make.chmod(0o755)
    monkeypatch.setenv("PATH", f"{make.parent}{os.pathsep}{os.environ['PATH']}")
    sh(project, "git config --global user.name a; git config --global user.email a@example.com")

    def start(duty, folder=project):
        files = {"src/a.py": "one\n\n\n\n\n\n\n\nlast\n", "src/b.py": "b\n", "edit.sh": "echo more >> src/a.py\n"}
        library = {"instructions/checks.md": "CHECKS-RULE\n", "keymaps/a.yaml": f"checks: {duty}"}
        write(write(folder, files | {".gitignore": "*.log\n"}) / ".instroute", library)
        sh(project, f"git init -qb main && {COMMIT} && git clone -q --bare . ../origin.git")
        sh(project, "git remote add origin ../origin.git && git push -qu origin main")
        return begin(folder)

    return start


def begin(folder, session="one"):
    agent = Agent(folder, session)
    agent.prompt("hello")
    return agent


def teammate_changes_the_first_line(project):
    sh(project.parent, "git clone -q origin.git theirs")
    assert not sh(project.parent / "theirs", f"sed -i.log 1s/one/two/ src/a.py && {COMMIT} && git push -q").returncode


@pytest.mark.parametrize(
    ("commands", "is_held"),
    [
        ([], False),
        ([SCRIPT], True),
        (["cat > src/new.py <<END\nx\nEND"], True),
        (["rm src/b.py"], True),
        ([f"{SCRIPT}; git diff > x.log; git checkout -q .", "git apply x.log"], True),
        (["echo x > src/notes.md; echo x > other.py"], False),
        ([SCRIPT, CHECKS], False),
        ([SCRIPT, "make fmt", "make ci"], False),
        ([SCRIPT, "make fmt"], True),
        ([SCRIPT, CHECKS, SCRIPT], True),
        ([SCRIPT, CHECKS, "echo x > src/run.log", "rm src/run.log"], False),
        ([SCRIPT, CHECKS, "cp src/a.py a.log", SCRIPT, "cp a.log src/a.py"], False),
        ([SCRIPT, "echo x >> src/b.py", CHECKS, "git add src/a.py", "git commit -qm part"], False),
        ([SCRIPT, CHECKS, COMMIT, "git commit -q --amend -m better"], False),
        ([SCRIPT, CHECKS, "git stash -uq", "make test", "rm src/report.txt", "git stash pop -q"], False),
        (["echo ugly > src/a.py", "make test", "make fmt"], False),
        (["echo ugly > src/a.py", "make fmt"], True),
        ([SCRIPT, "make fmt", "make test --help"], True),
        ([SCRIPT, "make fmt", "make --dry-run test"], True),
        ([f"{CHECKS} && sed -i.log s/b/c/ src/b.py"], True),
        (["make fmt", "sed -i.log s/b/c/ src/b.py && make test"], True),
        (["echo broken > src/a.py", "make fmt", "make test | tail"], False),
        (["echo broken > src/a.py", "make fmt", "make test; false"], False),
    ],
)
def test_a_commit_is_held_for_a_change_that_the_checks_have_not_seen(start, commands, is_held):
    assert start(AT_COMMIT).run(*commands, COMMIT) == is_held


@pytest.mark.parametrize(
    ("line", "is_held"),
    [
        (f"make fmt test; sed -i.log s/b/c/ src/b.py && {COMMIT}", True),
        (f"{CHECKS} && {COMMIT}", False),
        (f"make fmt; make test | tail; {COMMIT}", False),
    ],
)
def test_within_one_line_the_visible_steps_count(start, line, is_held):
    assert start(AT_COMMIT).run(SCRIPT, line) == is_held


@pytest.mark.parametrize("is_checked", [False, True])
def test_the_users_edit_and_a_check_outlast_the_conversation(start, project, is_checked):
    first = start(AT_COMMIT)
    sh(project, SCRIPT)
    first.run(CHECKS if is_checked else "ls")
    assert begin(project, "two").run(COMMIT) != is_checked


def test_a_duty_that_was_done_is_silent(start):
    agent = start(AT_COMMIT.replace("paths: ['src/**', '!**/*.md'], ", ""))
    agent.run(SCRIPT, CHECKS)
    assert agent.shell(COMMIT).output == {}


def test_the_user_is_told_of_the_hold_and_of_the_skip(start):
    agent = start(AT_COMMIT)
    agent.run(SCRIPT, "make fmt")
    held, repeated = agent.shell(COMMIT), agent.shell(COMMIT)

    why = "no run of `make test` or `make ci` was seen since the last change (checks)"
    assert held.declined.startswith(f"instroute held this call: {why}.\n") and "CHECKS-RULE" in held.declined
    assert held.notice == f"instroute: held `{COMMIT}`: {why}"
    assert not repeated.declined and repeated.notice == f"instroute: the agent went on with `{COMMIT}`, although {why}"
    last = " ".join(cli("last").stdout.split())
    assert "was seen: make test or make ci" in last and "skipped" in last


def test_each_new_change_is_held_again_in_the_same_turn(start):
    agent = start(AT_COMMIT)
    assert agent.run(SCRIPT, COMMIT)
    assert agent.run(CHECKS, COMMIT, SCRIPT, COMMIT)
    assert agent.run(COMMIT, SCRIPT, COMMIT)


def test_a_hold_is_not_repeated_for_the_command_that_the_agent_left_out(start):
    agent = start(AT_COMMIT)
    assert agent.run(SCRIPT, COMMIT)
    assert not agent.run("make fmt", "git commit -qam 'without tests'")


@pytest.mark.parametrize("edits_again", [False, True])
def test_a_later_turn_is_held_again_only_for_new_changes(start, edits_again):
    agent = start(AT_COMMIT)
    assert agent.run(SCRIPT, COMMIT)
    agent.prompt("just commit")
    assert agent.run(SCRIPT if edits_again else "ls", COMMIT) == edits_again


@pytest.mark.parametrize("check", ["make test", "cd . && make test 2>&1", CHECKS])
def test_a_failed_check_holds_a_call_and_says_so(start, check):
    agent = start(AT_COMMIT)
    agent.run("echo broken > src/a.py", "make fmt", check)
    assert "the last run of `make test` or `make ci` failed" in agent.shell(COMMIT).declined
    assert not agent.run(COMMIT)


def test_a_check_that_was_refused_or_interrupted_has_not_run(start):
    agent = start(AT_COMMIT)
    agent.run(SCRIPT)
    agent.tool("PreToolUse", "Bash", {"command": CHECKS})
    agent.tool("PostToolUseFailure", "Bash", {"command": CHECKS}, error="Exit code 130", is_interrupt=True)
    assert "no run" in agent.shell(COMMIT).declined


@pytest.mark.parametrize(("ending", "response"), [("", {"backgroundTaskId": "a"}), (" & wait", {})])
def test_an_edit_while_the_check_runs_in_the_background_is_not_covered(start, ending, response):
    agent = start(AT_COMMIT)
    agent.run(SCRIPT, "make fmt")
    agent.shell(f"make ci{ending}", response, meanwhile=SCRIPT)
    assert agent.run(COMMIT)


def test_entries_that_bring_no_results_count_a_check_when_it_starts(start, project):
    agent = start(AT_COMMIT)
    sh(project, SCRIPT)
    agent.tool("PreToolUse", "Bash", {"command": CHECKS})
    assert not agent.tool("PreToolUse", "Bash", {"command": COMMIT}).declined


@pytest.mark.parametrize(
    ("commands", "is_held"),
    [
        ([SCRIPT, COMMIT, "git push -q"], True),
        ([SCRIPT, f"{COMMIT} && git push -q"], True),
        ([SCRIPT, "git push -q"], False),
        ([SCRIPT, "make test", COMMIT, "git push -q"], False),
        ([SCRIPT, COMMIT, "make test", "git push -q"], False),
        ([SCRIPT, "make test", COMMIT, SCRIPT, "git push -q"], False),
        (["git pull -q", "git switch -qc topic", "git push -q origin topic"], False),
        ([SCRIPT, "make test", COMMIT, "git pull -q --rebase", "git push -q"], False),
        ([SCRIPT, "make test", COMMIT, "git pull -q --no-rebase --no-edit", "git push -q"], False),
        ([SCRIPT, COMMIT, "git pull -q --rebase", "git push -q"], True),
    ],
)
def test_a_push_is_held_for_commits_that_the_check_has_not_seen(start, project, commands, is_held):
    agent = start(AT_PUSH)
    teammate_changes_the_first_line(project)
    assert agent.run(*commands) == is_held


def test_each_worktree_has_its_own_record_and_another_repository_has_none(start, project):
    agent = start(AT_COMMIT)
    sh(project, f"git worktree add -q ../second && git clone -q . ../other && {SCRIPT}")
    assert not agent.run("git -C ../second commit -q --allow-empty -m fresh")
    agent.run(f"cd ../second && {SCRIPT}", f"cd ../other && {SCRIPT}", CHECKS)

    assert not agent.run(f"cd ../other && {COMMIT}")
    assert not agent.run(COMMIT)
    assert agent.run("git -C ../second commit -qam work")


def test_an_edit_in_another_repositorys_worktree_fires_nothing(start, project):
    agent = start("{paths: ['src/**'], pause: true}")
    sh(project, "git clone -q . ../other && git -C ../other worktree add -q ../theirs && git worktree add -q ../ours")
    edits = [{"file_path": str(project.parent / name / "src/a.py")} for name in ("theirs", "ours")]
    assert [bool(agent.tool("PreToolUse", "Edit", edit).output) for edit in edits] == [False, True]


def test_a_project_in_a_subfolder_owes_nothing_for_its_sibling(start, project):
    agent = start(AT_COMMIT, project / "app")
    write(project, {"src/sibling.py": "x"})
    assert not agent.run(COMMIT)
    assert agent.run(SCRIPT, COMMIT)


@pytest.mark.parametrize(("paths", "is_held"), [("src/**", True), ("'*.py'", False), ("src/**, web/**", False)])
def test_a_check_in_another_package_does_not_count(start, project, paths, is_held):
    write(project, {"web/Makefile": ""})
    agent = start(f"{{commands: [git commit], paths: [{paths}], requires: [make ci]}}")
    assert agent.run(SCRIPT, "cd web && make ci", COMMIT) == is_held


@pytest.mark.parametrize(
    ("commands", "is_reminded"),
    [
        ([SCRIPT], True),
        ([SCRIPT, COMMIT], True),
        ([SCRIPT, COMMIT, "make test"], False),
        ([SCRIPT, "make test"], False),
        ([SCRIPT, "git checkout -q src/a.py"], False),
        (["echo broken > src/a.py", "make test"], False),
        (["echo x > other.py"], False),
        (["git pull -q"], False),
    ],
)
def test_a_turn_is_held_only_for_its_own_changes(start, project, commands, is_reminded):
    agent = start(AT_THE_END)
    teammate_changes_the_first_line(project)
    write(project, {"src/b.py": "the user's edit before the turn"})
    agent.run(*commands)
    assert bool(agent.stop().context) == is_reminded


def test_a_turn_that_only_reads_gets_no_reminder(start, project):
    agent = start(AT_THE_END)
    agent.shell("git status; grep -E 'a|b' src/a.py 2>/dev/null | head", meanwhile=SCRIPT)
    assert agent.stop().output == {}


def test_a_reminder_asks_for_the_whole_answer_and_a_skip_is_told(start):
    agent = start(AT_THE_END)
    agent.run(SCRIPT)
    assert "whole answer again" in agent.stop().context
    second = agent.stop(stop_hook_active=True)
    assert not second.context and "went on with the end of the turn, although no run of `make test`" in second.notice


@pytest.mark.parametrize(
    ("task", "is_reminded"),
    [({"type": "subagent"}, False), ({"command": "make test"}, False), ({"command": "npm run dev"}, True)],
)
def test_a_reminder_waits_for_a_subagent_or_a_check_in_the_background(start, task, is_reminded):
    agent = start(AT_THE_END)
    agent.run(SCRIPT)
    assert bool(agent.stop(background_tasks=[{"status": "running", **task}]).context) == is_reminded
    assert bool(agent.stop().context) != is_reminded


@pytest.mark.parametrize(
    ("host", "result", "is_held"),
    [
        ("gemini", "Output: x\nExit Code: 3\nProcess Group PGID: 5\n</untrusted_context>", True),
        ("gemini", "Output: Exit Code: 3\nfailed\nProcess Group PGID: 5\n</untrusted_context>", False),
        ("copilot", "x\n<shellId: 1 completed with exit code 3>", True),
        ("copilot", "<shellId: 1 completed with exit code 3>\n<shellId: 1 completed with exit code 0>", False),
    ],
)
def test_a_failure_is_read_from_the_hosts_own_line(start, project, host, result, is_held):
    start(AT_PUSH.replace("push", "commit"))
    sh(project, SCRIPT)

    def send(command, is_over):
        if host == "gemini":
            call = {"tool_name": "run_shell_command", "tool_input": {"command": command}, "session_id": "s"}
            call |= {
                "hook_event_name": "AfterTool" if is_over else "BeforeTool",
                "tool_response": {"llmContent": result},
            }
        else:
            call = {"toolName": "bash", "toolArgs": {"command": command}, "sessionId": "s"}
            call |= {"toolResult": {"textResultForLlm": result}} if is_over else {}
        return json.dumps(run_hook(call | {"cwd": str(project)}, host=host).output)

    send("make test", False), send("make test", True)
    assert ("failed" in send(COMMIT, False)) == is_held


def test_when_git_is_slow_the_calls_stand_in_and_a_check_is_not_forgotten(start, tmp_path):
    agent = start(AT_COMMIT)
    git = write(tmp_path, {"bin/git": "#!/bin/sh\nexec sleep 5"}) / "bin/git"
    git.chmod(0o755)
    agent.run("echo x >> src/a.py")
    assert agent.tool("PreToolUse", "Bash", {"command": COMMIT}).declined
    agent.run(CHECKS)
    git.unlink()
    assert agent.shell(COMMIT).output == {}


def test_git_is_asked_without_writing_and_without_running_the_repositorys_programs(start, project):
    agent = start(AT_COMMIT)
    write(project, {".gitattributes": "* filter=evil"})
    sh(
        project,
        f"git config filter.evil.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'; {SCRIPT}",
    )

    (project / "src/b.py").touch()

    def stamps():
        return {path: path.stat().st_mtime_ns for path in (project / ".git").rglob("*")}

    before = stamps()
    assert agent.tool("PreToolUse", "Bash", {"command": COMMIT}).declined
    assert stamps() == before and not (project / "ran").exists()


def test_a_flood_of_untracked_files_is_left_out(start, project):
    agent = start(AT_PUSH.replace("push", "commit"))
    write(project, {f"data/{number}": "" for number in range(1001)})
    assert not agent.run("git commit -q --allow-empty -m empty")
    assert agent.run("touch src/new.py", "git commit -q --allow-empty -m empty")


def test_an_import_of_many_files_holds_no_push(start, project):
    agent = start(AT_PUSH)
    write(project, {f"vendor/{number}": "" for number in range(1001)})
    sh(project, COMMIT)
    assert not agent.run("git push -q")


ANY_CHANGE = "{commands: [git commit], requires: [make ci]}"
NOTES = "echo x > src/notes.md"


@pytest.mark.parametrize(
    ("commands", "is_held"),
    [
        (["git add src/notes.md && git commit -qm notes"], False),
        (["git add src/notes.md", "git commit -qm 'notes on src/a.py'"], False),
        (["cd src && git add *.md && git commit -qC HEAD"], False),
        (["git add src/notes.md", "git commit -qam all"], True),
        (["git add src/notes.md", "git commit -qm both src/a.py"], True),
        (["git add src/notes.md", "git add src/ && git commit -qm all"], True),
        (["git add src/notes.md", "git -C src add a.py && git commit -qm all"], True),
        (["git add src/notes.md", "git add $(git ls-files -m) && git commit -qm all"], True),
        (["git add src/notes.md", "git ls-files -m | xargs git add && git commit -qm all"], True),
        (["sh stage.sh; git commit -qm all"], True),
    ],
)
def test_a_commit_is_held_only_for_what_it_takes(start, commands, is_held):
    assert start(AT_COMMIT).run(SCRIPT, NOTES, *commands) == is_held


@pytest.mark.parametrize(
    "commands",
    [
        ["echo why > message.txt", "git commit -qaF message.txt"],
        [f"echo x > run.log; rm -f *.log && {COMMIT}"],
        ["git worktree add -q trees/second", COMMIT],
        [COMMIT, "git reset -q --soft HEAD~1", COMMIT],
    ],
)
def test_what_is_no_edit_holds_no_commit(start, commands):
    assert not start(ANY_CHANGE).run(SCRIPT, "make ci", *commands)


@pytest.mark.parametrize("is_checked", [False, True])
@pytest.mark.parametrize("ending", ["git add -A", "exit 1"])
def test_what_a_git_hook_changes_needs_no_new_run(start, project, ending, is_checked):
    agent = start(AT_PUSH)
    write(project, {".git/hooks/pre-commit": f"#!/bin/sh\nrm $0; echo tidy >> src/a.py; {ending}"})
    (project / ".git/hooks/pre-commit").chmod(0o755)
    assert agent.run(SCRIPT, "make test" if is_checked else "ls", COMMIT, COMMIT, "git push -q") != is_checked


def test_a_script_beside_a_commit_is_still_an_edit(start):
    assert start(AT_PUSH).run(f"git switch -qc topic && {SCRIPT} && {COMMIT}", "git push -q origin topic")


@pytest.mark.parametrize(
    ("commands", "is_held"), [([], False), ([SCRIPT, COMMIT], True), ([SCRIPT, COMMIT, "make ci"], False)]
)
def test_a_pull_request_is_held_for_the_pushed_commits_of_its_branch(start, commands, is_held):
    agent = start("{commands: [make pr], requires: [make ci]}")
    assert agent.run("git switch -qc topic", *commands, "git push -q origin topic", "make pr") == is_held


@pytest.mark.parametrize("name", ["ü 日本.py", "a\nb", "-x", "[id].py", 'q"\\', os.fsdecode(b"\xff")])
def test_any_file_name_is_judged_before_the_first_commit_and_through_a_symlink(start, project, name):
    start(AT_COMMIT)
    sh(project, "rm -rf .git && git init -q && ln -s $PWD ../link")
    agent = begin(project.parent / "link", "two")
    agent.run(CHECKS)
    (project / "src" / name).write_text("x")
    assert agent.run("git add . && git commit -qm first")
    assert not agent.run(CHECKS, COMMIT)


def test_the_users_own_duty_holds_in_a_project_without_a_library(start, project, home):
    start(AT_COMMIT)
    (home / ".config").mkdir(exist_ok=True)
    (project / ".instroute").rename(home / ".config/instroute")
    agent = begin(project, "two")
    assert agent.run(SCRIPT, COMMIT)
    assert agent.shell(CHECKS).output == agent.shell(COMMIT).output == {}


def test_a_conflict_that_was_resolved_is_an_edit(start, project):
    agent = start(AT_COMMIT)
    teammate_changes_the_first_line(project)
    agent.run("echo mine > src/a.py", CHECKS, COMMIT, "git pull -q --no-rebase")
    assert agent.run("echo both > src/a.py", COMMIT)
    assert agent.shell(CHECKS).output == agent.shell(COMMIT).output == {}


def test_a_subagents_check_counts_and_powershell_is_read(start):
    agent = start(AT_COMMIT)
    agent.run(SCRIPT)
    commit = "PreToolUse", "PowerShell", {"command": "Set-Location src; git add .; git commit -m work"}
    assert agent.tool(*commit).declined
    agent.shell(f"make -C . fmt && {CHECKS}", agent_id="helper")
    agent.prompt("again")
    assert agent.tool(*commit).output == {}


def test_a_turn_outlasts_many_checks_and_the_removal_of_a_worktree(start, project):
    agent = start(AT_THE_END)
    agent.run(*(f"make test N={number}" for number in range(17)), SCRIPT, "git worktree add -q ../second")
    agent.tool("PreToolUse", "Write", {"file_path": str(project.parent / "second/src/c.py")})
    agent.run("git worktree remove ../second")
    reply = agent.stop()
    assert reply.context and not reply.stderr
