"""Commands that change a user's files lose nothing, even when they run at once, and store no secret."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from init_support import git
from support import cli, write

from cli.processes import run_cli
from instroute import InstrouteError, Memory
from instroute.hosts.setup import host_setup
from instroute.project import files
from instroute.setup.changes import apply_changes
from instroute.setup.install import plan_install
from instroute.setup.uninstall import plan_uninstall


def at_once(*commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda arguments: run_cli(*arguments, env={}), commands))


def test_five_examples_that_are_learned_at_once_are_all_saved(library):
    prompts = [f"ship the {animal}" for animal in ("zebra", "okapi", "tapir", "lemur", "gecko")]
    runs = at_once(*(["learn", "git", prompt] for prompt in prompts))
    assert all("Saved" in run.stdout for run in runs)
    text = (library / "instructions/git.md").read_text()
    assert [prompt for prompt in prompts if prompt not in text] == []


def test_installs_at_once_keep_each_others_ignore_rules(project, library):
    git("init")
    at_once(*(["install", "--host", host] for host in ("claude", "codex", "gemini")))
    rules = (project / ".git/info/exclude").read_text()
    assert [host for host in ("claude", "codex", "gemini") if host not in rules] == []


def test_a_command_that_cannot_get_its_turn_changes_nothing(library):
    impatient = "from instroute.project import files; files._LOCK_SECONDS = 0"
    with files.one_writer():
        run = run_cli("new", "zebra", env={}, before=impatient)
    assert "Another instroute command" in run.stderr
    assert not (library / "instructions/zebra.md").exists()


@pytest.mark.parametrize("plan", [plan_install, plan_uninstall])
def test_settings_that_the_host_has_changed_meanwhile_stay(project, plan):
    if plan is plan_uninstall:
        cli("install", "--host", "claude")
    change = plan(project, host_setup("claude"), "local")
    write(project, {".claude/settings.local.json": '{"permissions": {}}'})
    with pytest.raises(InstrouteError, match="changed meanwhile"):
        apply_changes([change])
    assert change.path.read_text() == '{"permissions": {}}'


def test_memory_init_keeps_what_the_user_added_to_the_servers_entry(project):
    entry = {"command": "old", "args": [], "env": {"A": "1"}, "timeout": 5000}
    write(project, {".mcp.json": json.dumps({"mcpServers": {"instroute": entry}})})
    assert cli("memory", "init").exit_code == 0
    text = (project / ".mcp.json").read_text()
    repaired = json.loads(text)["mcpServers"]["instroute"]
    assert (repaired["env"], repaired["command"] == "old") == ({"A": "1"}, False)
    assert '"timeout": 5000' in text and "5000.0" not in text


def test_learn_refuses_a_secret_and_takes_talk_about_one(library):
    refused = cli("learn", "git", "reset the box, the password is hunter2")
    assert refused.exit_code == 1
    assert "hunter2" not in refused.output + (library / "instructions/git.md").read_text()
    assert "Saved" in cli("learn", "git", "the token is expired").stdout


def test_a_new_note_has_no_secret(project):
    memory = Memory(project)
    with pytest.warns(UserWarning, match="looked like a secret"):
        memory.add("The password is hunter2", "Use API_KEY=hunter2 on staging.", tags=["token:hunter2"])
    (note,) = memory.notes()
    text = Path(note.path).read_text()
    assert "hunter2" not in note.path + text
    assert "on staging" in text
