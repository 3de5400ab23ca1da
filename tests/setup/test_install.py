"""`install` and `uninstall`, for each host and scope."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from init_support import git, init, put

from instroute.cli import main
from instroute.hosts.setup import host_setups

OPTIONS = {"local": [], "shared": ["--shared"], "user": ["--user"]}
THEIRS = {"type": "command", "command": "lint"}
everywhere = pytest.mark.parametrize(("host", "scope"), [(host, scope) for host in host_setups() for scope in OPTIONS])


def run(verb, host, scope="local", *more):
    result = CliRunner().invoke(main, [verb, "--host", host, *OPTIONS[scope], "--json", *more])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def everything(project, home, tmp_path, monkeypatch):
    """Reads the content and mode of all that is in the project and the home folder."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: {
        path: (path.is_file() and path.read_bytes(), path.lstat().st_mode)
        for folder in (project, home)
        for path in folder.rglob("*")
    }


@everywhere
@pytest.mark.parametrize("repository", [False, pytest.param(True, marks=pytest.mark.git)])
def test_uninstall_takes_back_every_file_folder_and_rule(everything, host, scope, repository):
    if repository:
        git("init")
        put(".git/info/exclude", "*.log")
    before = everything()
    assert run("install", host, scope, "--dry-run")["written"] and everything() == before
    assert [run("install", host, scope)["outcome"] for _ in range(2)] == ["registered", "unchanged"]
    installed = everything()
    assert run("uninstall", host, scope, "--dry-run")["deleted"] and everything() == installed
    assert [run("uninstall", host, scope)["outcome"] for _ in range(2)] == ["removed", "absent"]
    assert everything() == before


@everywhere
def test_a_users_file_comes_back_with_the_same_bytes_and_mode(project, everything, host, scope):
    setup = host_setups()[host]
    event = setup.triggers[0].event
    busy = json.dumps({"a": "é", "hooks": {event: [{"hooks": [THEIRS]}], "Stop": []}}, indent="\t")
    texts = [
        "",
        "\n",
        "{}\n",
        '{"hooks": {}}',
        json.dumps({"hooks": {event: []}}),
        "\ufeff" + busy.replace("\n", "\r\n"),
    ]
    if setup.allows_comments:
        texts.append('// mine\n{\n  "hooks": { /* none */ "disabled": ["x"] } // yet\n}')
    for text in texts:
        path = put(setup.settings_path(scope, project), text)
        path.chmod(0o640)
        before = everything()
        run("install", host, scope)
        assert b"--host" in path.read_bytes()
        run("uninstall", host, scope)
        assert everything() == before


@pytest.mark.symlinks
@everywhere
def test_a_symlinked_file_stays_one(project, home, everything, host, scope):
    real = put((home if scope == "user" else project) / "dotfiles/agent.json", "{}")
    link = host_setups()[host].settings_path(scope, project)
    link.parent.mkdir(parents=True)
    link.symlink_to(real)
    before = everything()
    run("install", host, scope)
    assert link.is_symlink() and "--host" in real.read_text()
    run("uninstall", host, scope)
    assert everything() == before


def test_without_a_host_uninstall_takes_back_every_hook_of_the_project(everything):
    before = everything()
    for host in host_setups():
        run("install", host)
    assert CliRunner().invoke(main, ["uninstall", "--json"]).exit_code == 2
    assert CliRunner().invoke(main, ["uninstall"]).stdout.count("Removed the hook") == len(host_setups())
    assert everything() == before
    assert "No coding agent has the hook" in CliRunner().invoke(main, ["uninstall"]).stdout


@pytest.mark.parametrize("scope", ["user", "shared"])
def test_uninstall_says_where_the_hook_still_is(project, scope):
    run("install", "claude", scope)
    (note,) = run("uninstall", "claude")["notes"]
    assert note.endswith(f"To remove it: instroute uninstall --host claude --{scope}")
    assert run("uninstall", "claude", scope)["notes"] == []


def test_what_the_user_added_since_stays(project):
    path = Path(run("install", "codex")["file"])
    settings = json.loads(path.read_text())
    settings["hooks"]["UserPromptSubmit"].append({"hooks": [THEIRS]})
    path.write_text(json.dumps(settings))
    assert "approve" in run("uninstall", "codex")["notes"][0]
    assert json.loads(path.read_text()) == {"hooks": {"UserPromptSubmit": [{"hooks": [THEIRS]}]}}


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_a_file_that_cannot_be_parsed_is_refused(everything, verb):
    put(".gemini/settings.json", "{\n,}")
    before = everything()
    result = CliRunner().invoke(main, [verb, "--host", "gemini"])
    assert result.exit_code == 1 and "settings.json:2: " in result.stderr and everything() == before


@pytest.mark.parametrize(
    ("host", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/instroute.json"),
    ],
)
def test_a_moved_config_folder_is_honoured(project, tmp_path, monkeypatch, host, variable, file):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    run("install", host, "user")
    assert "--scope user" in (tmp_path / "moved" / file).read_text()


@pytest.mark.git
@pytest.mark.parametrize("host", host_setups())
def test_a_tracked_file_gets_no_local_path(project, host):
    git("init")
    path = put(host_setups()[host].local_settings, "{}")
    git("add", str(path))
    assert "git tracks" in run("install", host)["notes"][0]
    assert "instroute-hook" in path.read_text() and sys.prefix not in path.read_text()


@pytest.mark.git
def test_sharing_the_only_file_makes_it_committable_and_init_leaves_it_so(project):
    git("init")
    run("install", "codex")
    assert git("status", "--short") == ""
    run("install", "codex", "shared")
    init()
    assert ".codex" in git("status", "--short") and sys.prefix not in (project / ".codex/hooks.json").read_text()


@pytest.mark.git
def test_a_rule_that_another_worktree_needs_stays(project, monkeypatch):
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "../tree")
    for folder in (project, project.parent / "tree"):
        monkeypatch.chdir(folder)
        run("install", "claude")
    monkeypatch.chdir(project)
    run("uninstall", "claude")
    assert git("-C", "../tree", "status", "--short") == ""


@pytest.mark.git
def test_init_installs_for_each_host_that_the_project_uses(project, home):
    git("init")
    for name in ("GEMINI.md", "AGENTS.md", ".github/copilot-instructions.md", home / ".codex/config.toml"):
        put(name)
    assert [hook["host"] for hook in json.loads(init("--json"))["hooks"]] == ["codex", "gemini", "copilot"]
    assert ".json" not in git("status", "--short", "--untracked-files=all")
