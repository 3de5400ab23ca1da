"""`instroute doctor` tries the hooks, and names what keeps one from working."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from init_support import SETTINGS, git, init, put, snapshot

from instroute.cli import main
from instroute.events import On
from instroute.hosts.setup import host_setups
from instroute.routing.plugin_access import Plugins


def follow(command):
    assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0


def doctor(status):
    result = CliRunner().invoke(main, ["doctor", "--json"], catch_exceptions=False)
    findings = json.loads(result.stdout)["findings"]
    assert result.exit_code == any(finding["status"] == "fault" for finding in findings)
    return [finding for finding in findings if finding["status"] == status]


@pytest.mark.hook_shell
@pytest.mark.parametrize("host", host_setups())
def test_each_command_is_run_and_timed_and_leaves_no_ledger(library, home, monkeypatch, host):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for option in ("--shared", "--user"):
        follow(f"instroute install --host {host} {option}")
    state = snapshot(home / ".local/state")
    assert [finding["milliseconds"] > 0 for finding in doctor("ok")] == [True, True]
    assert snapshot(home / ".local/state") == state


@pytest.mark.hook_shell
def test_the_trial_is_compiled_again_after_an_hour_or_damage(project, home, monkeypatch):
    follow("instroute init")
    doctor("ok")
    [rule] = home.rglob("trial.md")
    rule.write_text("damaged")
    assert doctor("fault") == []
    first = rule.read_text()
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert doctor("fault") == []
    assert rule.read_text() != first


@pytest.mark.hook_shell
def test_a_broken_rule_is_not_called_healthy(project, library):
    follow("instroute install --host claude")
    (library / "instructions/broken.md").write_text("---\npaths: [a\n---\nText.")
    assert [finding["remedy"] for finding in doctor("warning")] == ["instroute check"]
    assert "Nothing is broken" not in CliRunner().invoke(main, ["doctor"]).stdout


def test_the_verdict_counts_the_faults_and_each_has_its_remedy(project):
    output = CliRunner().invoke(main, ["doctor"]).stdout
    assert output.startswith("Found 2 faults.") and output.count("To mend: instroute init") == 2


@pytest.mark.hook_shell
def test_each_remedy_mends_its_fault(project):
    follow(doctor("fault")[0]["remedy"])
    assert doctor("fault") == doctor("warning") == []
    path = project / SETTINGS
    for old, new, words in [(sys.prefix, "/gone", "Not run"), ("SessionStart", "Stop", "SessionStart")]:
        path.write_text(path.read_text().replace(old, new))
        (fault,) = doctor("fault")
        assert words in fault["message"]
        follow(fault["remedy"])
        assert doctor("fault") == []


@pytest.mark.parametrize(
    "command",
    [
        "./instroute-hook --host claude",
        '{python} -I -c \'open("ran", "w"); from instroute.hook import main; main()\' --host claude || true',
        "{python} -I -c 'from instroute.hook import main; main()' --host claude --scope $(>ran) || true",
    ],
)
def test_a_command_that_the_project_brought_is_reported_and_not_run(project, library, command):
    put("instroute-hook", "#!/bin/sh\necho > ran").chmod(0o755)
    handler = {"type": "command", "command": command.format(python=sys.executable)}
    put(".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [handler]}]}}))
    assert "Not run" in doctor("fault")[0]["message"] and not (project / "ran").exists()


def test_a_shared_entry_needs_the_users_own_program_on_path(project, library, monkeypatch):
    follow("instroute install --host claude --shared")
    program = "instroute-hook.exe" if os.name == "nt" else "instroute-hook"
    put(program, f"#!/bin/sh\necho > '{project}/ran'").chmod(0o755)
    for path, words in [(".", "not on PATH"), (str(project), "the project's own")]:
        monkeypatch.setenv("PATH", path)
        assert words in doctor("fault")[0]["message"] and not (project / "ran").exists()


@pytest.mark.hook_shell
@pytest.mark.parametrize(
    ("host", "file", "text", "words"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("claude", ".claude/settings.json", '{"env": {"INSTROUTE": "off"}}', "env.INSTROUTE"),
        ("claude", ".claude/settings.json", "{,", "not valid JSON"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "features.hooks"),
        ("codex", ".codex/config.toml", "", "Not approved"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // off', "hooksConfig.enabled"),
        ("copilot", ".copilot/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
    ],
)
def test_a_hook_that_its_host_would_skip_is_a_fault(project, home, host, file, text, words):
    init("--host", host)
    put(home / file, text)
    assert words in doctor("fault")[0]["message"]


def test_a_plugins_event_that_no_hook_brings_is_named(project, monkeypatch):
    init()
    follow("instroute install --host codex")
    wanted = [On("prompt"), On("before_tool", "shell"), On("tool_failed", "agent")]
    monkeypatch.setattr(Plugins, "subscriptions", lambda _: {"watcher": wanted})
    (warning,) = [warning for warning in doctor("warning") if "watcher" in warning["message"]]
    assert warning["message"].endswith("Codex does not report these events: tool_failed (agent).")


@pytest.mark.git
@pytest.mark.hook_shell
def test_a_subfolder_and_a_worktree_are_warned_of_until_the_user_has_the_hook(project, monkeypatch):
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "../tree")
    init()
    follow("instroute uninstall --host claude")
    follow("instroute install --host claude --shared")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(put("src/a.py").parent)
    subfolder, worktree = doctor("warning")
    assert "subfolder" in subfolder["message"] and "worktree" in worktree["message"]
    follow(subfolder["remedy"])
    assert doctor("warning") == []


@pytest.fixture
def nested(project, monkeypatch):
    """A repository with no library, inside a project that is set up. It is the working directory."""
    git("init")
    init()
    monkeypatch.chdir(put("vendor/lib/a.py").parent)
    git("init")
    return project / "vendor/lib"


@pytest.mark.git
@pytest.mark.hook_shell
def test_a_nested_repository_is_told_of_the_outer_library_and_hook(project, nested):
    library, trial = doctor("ok")
    assert str(project / ".instroute") in library["message"]
    assert str(project / SETTINGS) in trial["message"]
    assert doctor("fault") == []
    (warning,) = doctor("warning")
    assert "can miss the hook" in warning["message"]


@pytest.mark.git
@pytest.mark.hook_shell
def test_the_remedy_in_a_nested_repository_keeps_the_outer_library_in_use(project, nested):
    (project / SETTINGS).unlink()
    (fault,) = doctor("fault")
    follow(fault["remedy"])
    library, trial = doctor("ok")
    assert str(project / ".instroute") in library["message"]
    assert str(nested / SETTINGS) in trial["message"]


@pytest.mark.git
@pytest.mark.hook_shell
def test_a_worktree_has_the_personal_hook_of_the_main_checkout(project, monkeypatch):
    git("init")
    init()
    git("add", ".instroute")
    git("commit", "-m", "Start")
    git("worktree", "add", "../tree")
    assert doctor("warning") == []
    monkeypatch.chdir("../tree")
    (trial,) = doctor("ok")
    assert str(project / SETTINGS) in trial["message"]


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("codex", ".codex/config.toml", '[projects."ROOT"]\ntrust_level = "trusted"'),
        ("gemini", ".gemini/trustedFolders.json", '{"ROOT": "TRUST_FOLDER"}'),
        ("gemini", ".gemini/trustedFolders.json", '{"ROOT/src": "TRUST_PARENT"}'),
        ("gemini", ".gemini/settings.json", '{"security": {"folderTrust": {"enabled": false}}}'),
        ("copilot", ".copilot/config.json", '// managed\n{"trustedFolders": ["ROOT"]}'),
    ],
)
def test_a_folder_is_warned_of_until_the_host_trusts_it(project, home, host, file, text):
    init("--host", host)
    assert any("you trust" in warning["message"] for warning in doctor("warning"))
    put(home / file, text.replace("ROOT", json.dumps(str(project))[1:-1]))
    assert not any("you trust" in warning["message"] for warning in doctor("warning"))


MANAGED = "claude-code/managed-settings.json"


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's folders")
@pytest.mark.parametrize(
    ("file", "text", "blocked"),
    [
        (MANAGED, '{"allowManagedHooksOnly": true}', True),
        ("claude-code/managed-settings.d/10.json", '\ufeff{"disableAllHooks": true}\r\n', True),
        (MANAGED, '{"strictPluginOnlyCustomization": ["skills", "hooks"]}', True),
        (MANAGED, '{"strictPluginOnlyCustomization": ["skills"], "allowManagedHooksOnly": false}', False),
        (MANAGED, '{"allowManagedHooksOnly": true, "enabledPlugins": {"instroute@ours": true}}', False),
        ("codex/requirements.toml", "allow_managed_hooks_only = true", True),
        ("codex/requirements.toml", "[features]\nhooks = false", True),
        ("gemini-cli/settings.json", '{"hooksConfig": {"enabled": false}}', True),
    ],
)
def test_an_administrators_ban_on_the_hook_is_a_fault(project, tmp_path, file, text, blocked):
    init("--starter", "none", "--host", file.partition("/")[0].partition("-")[0])
    path = put(tmp_path / "system/etc" / file, text)
    remedies = [fault["remedy"] for fault in doctor("fault") if "blocked" in fault["message"]]
    assert [str(path) in remedy for remedy in remedies] == [True] * blocked


CODEX_OFF, GEMINI_OFF = "[features]\nhooks = false", '{"hooksConfig": {"enabled": false}}'


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's folders")
@pytest.mark.parametrize(
    ("host", "file", "text", "users_setting_wins"),
    [
        ("copilot", "github-copilot/managed-settings.json", '{"allowManagedHooksOnly": true}', False),
        ("codex", "codex/config.toml", CODEX_OFF, True),
        ("codex", "codex/managed_config.toml", CODEX_OFF, False),
        ("gemini", "gemini-cli/system-defaults.json", GEMINI_OFF, True),
        ("gemini", "gemini-cli/system-defaults.json", '{"hooksConfig": {"disabled": ["instroute"]}}', False),
    ],
)
def test_a_machine_wide_switch_is_named(project, home, tmp_path, host, file, text, users_setting_wins):
    init("--starter", "none", "--host", host)
    path = put(tmp_path / "system/etc" / file, text)
    assert any(str(path) in fault["remedy"] for fault in doctor("fault"))
    put(home / ".codex/config.toml", CODEX_OFF.replace("false", "true"))
    put(home / ".gemini/settings.json", GEMINI_OFF.replace("false", "true"))
    assert any(str(path) in fault["remedy"] for fault in doctor("fault")) != users_setting_wins
