"""`requires` and `tools` in each real client."""

import json

import pytest
from support import write

from .test_claude_acts import ALLOW, bash, delegate
from .test_other_hosts import OTHERS, Agent, counts

pytestmark = pytest.mark.hosts

DUTIES = {
    "instructions/checks.md": "---\ncommands: [git commit]\nrequires: [uname -s]\n---\nCHECKS-RULE\n",
    "instructions/verify.md": "---\npaths: ['*.ts']\nrequires: [uname -m]\n---\nVERIFY-RULE\n",
    "instructions/named.md": "---\ntools: ['write*', create, apply_patch]\n---\nNAMED-RULE\n",
}
# Only the files can show these edits. The check fails once after `echo > fail.log`.
SCRIPTS = {
    ".instroute/instructions/checks.md": "---\ncommands: [git commit]\nrequires: [sh check.sh]\n---\nCHECKS-RULE\n",
    ".gitignore": "*.log\n",
    "edit.sh": "echo more >> a.sql\n",
    "check.sh": "! rm fail.log 2>/dev/null\n",
}
HELD = "nor any part of it"
REMINDED = "Before you finish, run what is missing"
CLIENTS = [*((name, name) for name in ["claude", *OTHERS]), ("copilot", "claude")]


class Worker(Agent):
    def __init__(self, rig, name):
        super().__init__(rig, name)
        write(rig.project / ".instroute", DUTIES)

    def shell(self, command):
        return bash(command) if self.name == "claude" else super().shell(command)

    def create(self, name):
        if self.name == "claude":
            return {"tool": "Write", "input": {"file_path": str(self.rig.project / name), "content": "x"}}
        return super().create(name)

    def say(self, prompt, *replies, script=None):
        if self.name == "claude":
            return self.rig.claude(prompt, script={prompt: list(replies)} | (script or {}), args=[*ALLOW, "Write"])
        return super().say(prompt, *replies, script=script)

    def commit(self, mark):
        return self.shell(f"git commit --short; echo > {mark}")


class Committer(Worker):
    """Works in a checkout that has a commit, and makes real ones."""

    def __init__(self, rig, name, mode=""):
        Agent.__init__(self, rig, name)
        self.mode = mode
        write(rig.project, SCRIPTS)
        write(rig.home, {".gitconfig": "[user]\nname = a\nemail = a@example.com\n"})
        self.install()
        rig.run("sh", "-c", "git add -A && git commit -qm start")

    def shell(self, command):
        if self.mode == "script":
            return self.script(command)
        return super().shell(command)

    def script(self, *commands):
        """Codex's default model calls its tools from a script. This one swallows a denial."""
        calls = "".join(f"await tools.exec_command({json.dumps({'cmd': command})}); " for command in commands)
        return {"tool": "exec", "input": f"try {{ {calls}}} catch {{}}"}

    def commit(self, subject):
        return self.shell(f"git commit -qam {subject}")

    def say(self, prompt, *replies):
        script = {prompt: list(replies)}
        if self.name == "codex":  # its sandbox lets nothing write to .git
            model = [] if self.mode == "script" else ["-m", "gpt-5.2"]
            return self.rig.client("codex", "exec", "-s", "danger-full-access", *model, prompt, script=script)
        if self.mode == "bypass":
            mode = ["--permission-mode", "bypassPermissions"]
            return self.rig.claude(prompt, script=script, args=mode, env={"IS_SANDBOX": "1"})
        return super().say(prompt, *replies)

    def subjects(self):
        return self.rig.run("git", "log", "--reverse", "--format=%s").stdout.split()


def turn_requests(run):
    return len([request for request in run.requests if request.kind == "turn"])


@pytest.mark.parametrize("name, files", CLIENTS)
def test_a_commit_is_held_once_and_a_turn_gets_one_reminder(rig, project, name, files):
    agent = Worker(rig, name).install(files)
    calls = [agent.create("a.ts"), agent.commit("early"), agent.shell("uname -s"), agent.commit("late")]

    run = agent.say("OPENING", *calls)

    assert [(project / mark).exists() for mark in ("early", "late")] == [False, True]
    assert (run.last.count(HELD), run.last.count(REMINDED)) == (1, 1)
    assert counts(run.last, "CHECKS", "VERIFY", "NAMED", "BASE") == [1, 1, 1, 1]
    assert turn_requests(run) == len(calls) + 2
    assert "Prompts: 1." in rig.run("instroute", "last").stdout


@pytest.mark.parametrize("name", ["claude", *OTHERS])
def test_a_duty_that_was_done_adds_no_request(rig, project, name):
    agent = Worker(rig, name).install()
    calls = [agent.create("a.ts"), agent.shell("uname -s && uname -m"), agent.commit("done")]

    run = agent.say("OPENING", *calls)

    assert (project / "done").exists()
    assert HELD not in run.last and REMINDED not in run.last
    assert turn_requests(run) == len(calls) + 1


@pytest.mark.parametrize("name", ["claude", "codex", "copilot"])
def test_the_main_agent_is_reminded_of_a_subagents_edit(rig, name):
    agent = Worker(rig, name).install()
    task = {"description": "d", "prompt": "ERRAND", "agent_type": "general-purpose", "name": "n"}
    spawn = {"tool": "spawn_agent", "namespace": "multi_agent_v1", "input": {"message": "ERRAND"}}
    calls = {
        "claude": [delegate("ERRAND")],
        "codex": [spawn, {"text": "ok", "sleep": 5}],
        "copilot": [{"tool": "task", "input": task}],
    }[name]

    run = agent.say("OPENING", *calls, script={"ERRAND": [agent.create("a.ts")]})

    reminded = [request for request in run.requests if REMINDED in request]
    assert reminded and all("OPENING" in request for request in reminded)


@pytest.mark.parametrize(
    "name, mode", [("claude", ""), ("claude", "bypass"), ("codex", "script"), *((name, "") for name in OTHERS)]
)
def test_the_files_hold_each_commit_and_a_check_outlasts_the_conversation(rig, name, mode):
    agent = Committer(rig, name, mode)
    edit, check = agent.shell("sh edit.sh"), agent.shell("sh check.sh")
    calls = [edit, agent.commit("early"), check, agent.commit("first"), edit, agent.commit("again")]
    tells_failures = name != "codex"
    if tells_failures:
        calls += [agent.shell("echo > fail.log"), check, agent.commit("failed")]

    first = agent.say("OPENING", *calls, check).last
    second = agent.say("LATER", agent.commit("second")).last

    assert agent.subjects() == ["start", "first", "second"]
    assert first.count("No run was seen") == 2 and counts(first, "CHECKS") == [1]
    assert first.count("The last run failed") == tells_failures
    assert HELD not in second


def test_a_script_that_swallows_a_hold_still_gets_its_reason(rig):
    agent = Committer(rig, "codex", "script")

    run = agent.say("OPENING", agent.script("sh edit.sh", "git commit -qam early", "touch after"))

    assert (rig.project / "a.sql").read_text().endswith("more\n") and not (rig.project / "after").exists()
    assert agent.subjects() == ["start"]
    assert HELD in run.last and "CHECKS-RULE" in run.last and "before this call have run" in run.last


def test_a_command_of_claude_codes_monitor_is_held(rig):
    agent = Committer(rig, "claude")
    arguments = {"command": "git commit -qam watched", "description": "d", "timeout_ms": 5000, "persistent": False}

    run = agent.say("OPENING", agent.shell("sh edit.sh"), {"tool": "Monitor", "input": arguments})

    assert HELD in run.last and agent.subjects() == ["start"]


def test_a_reminder_waits_for_a_subagent_in_the_background(rig):
    agent = Worker(rig, "claude").install()
    errand = delegate("ERRAND")
    errand["input"]["run_in_background"] = True
    script = {"OPENING": [agent.create("a.ts"), errand], "ERRAND": [{"text": "ERRAND-DONE", "sleep": 2}]}

    run = rig.claude("OPENING", None, script=script, args=[*ALLOW, "Write"])

    reminded = [request for request in run.requests if REMINDED in request]
    assert reminded and all("ERRAND-DONE" in request for request in reminded)
