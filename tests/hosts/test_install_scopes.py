"""Each real client runs the hook from each place that `install` writes to."""

import json
import shutil

import pytest
from support import write

from hosts.installation import output_of

pytestmark = pytest.mark.hosts

ARGUMENTS = {
    "claude": ["-p"],
    "codex": ["exec", "-m", "gpt-5.2"],
    "gemini": ["-m", "gemini-2.5-flash", "-p"],
    "copilot": ["-p"],
}


@pytest.fixture(params=ARGUMENTS)
def host(request, rig):
    if not rig.has(request.param):
        pytest.skip(f"needs: make test-hosts HOSTS={request.param}")
    rig.set_up(request.param)
    rig.run("git", "init")
    return request.param


def troubles(rig):
    findings = json.loads(rig.run("instroute", "doctor", "--json", check=False).stdout)["findings"]
    return [finding["message"] for finding in findings if finding["status"] != "ok" and finding["remedy"]]


@pytest.mark.parametrize("option", ["--user", "--shared"])
def test_the_text_arrives_once_doctor_says_that_it_will(rig, library, host, option):
    rig.run("instroute", "install", "--host", host, option)
    if host == "codex":
        assert "Not approved" in troubles(rig)[0]
        rig.approve_codex_hooks()

    assert troubles(rig) == []
    assert rig.client(host, *ARGUMENTS[host], "commit this").last.count("GIT-RULE") == 1


@pytest.mark.parametrize("host", ["codex"], indirect=True)
@pytest.mark.parametrize("timeout", [2, 30])
def test_doctor_sees_the_approval_of_hooks_with_a_timeout_of_the_users(rig, project, library, host, timeout):
    rig.run("instroute", "install", "--host", host)
    path = project / ".codex/hooks.json"
    settings = json.loads(path.read_text())
    for groups in settings["hooks"].values():
        groups[0]["hooks"][0]["timeout"] = timeout
    path.write_text(json.dumps(settings))
    rig.approve_codex_hooks()

    assert {"Stop", "SessionEnd"} <= set(settings["hooks"])
    assert troubles(rig) == []


def test_installed_at_every_scope_claude_code_gets_the_text_once(rig, library):
    for options in ([], ["--shared"], ["--user"]):
        rig.run("instroute", "install", "--host", "claude", *options)

    first, second = rig.claude("commit this", "commit this").turns

    assert (first.last.count("GIT-RULE"), second.last.count("GIT-RULE")) == (1, 1)
    assert len(first.shown) == 1


def test_a_user_hook_reaches_a_launch_from_a_subfolder(rig, project, library, host):
    (project / "src").mkdir()
    rig.run("instroute", "install", "--host", host, "--user")
    if host == "codex":
        rig.approve_codex_hooks()

    assert rig.client(host, *ARGUMENTS[host], "commit this", cwd="src").last.count("GIT-RULE") == 1


@pytest.mark.parametrize("options", [[], ["--shared"]])
def test_doctor_warns_of_a_subfolder_where_the_host_misses_the_projects_hook(rig, project, library, host, options):
    (project / "src").mkdir()
    rig.run("instroute", "install", "--host", host, *options)
    if host == "codex":
        rig.approve_codex_hooks()

    warned = "subfolder" in rig.run("instroute", "doctor", cwd="src").stdout
    arrived = "GIT-RULE" in rig.client(host, *ARGUMENTS[host], "commit this", cwd="src").last

    assert (warned, arrived) in [(True, False), (False, True)]


def test_doctor_warns_of_a_worktree_where_the_host_misses_the_projects_hook(rig, library, host):
    rig.run("git", "add", ".instroute")
    rig.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Start")
    rig.run("git", "worktree", "add", "../tree")
    rig.run("instroute", "install", "--host", host)
    if host == "codex":
        rig.approve_codex_hooks()

    warned = "The worktree" in rig.run("instroute", "doctor").stdout
    trust = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "COPILOT_ALLOW_ALL": "true"}
    arrived = "GIT-RULE" in rig.client(host, *ARGUMENTS[host], "commit this", cwd="../tree", env=trust).last
    fails_there = rig.run("instroute", "doctor", cwd="../tree", check=False).exit_code == 1

    assert (warned, fails_there, arrived) in [(True, True, False), (False, False, True)]


AS_ON_WINDOWS = "from instroute.setup import shells; shells.ON_WINDOWS = True; from instroute.cli import main; main()"


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"], indirect=True)
def test_a_personal_entry_for_windows_is_accepted(rig, library, host):
    rig.run("python", "-c", AS_ON_WINDOWS, "install", "--host", host)
    if host == "codex":
        rig.approve_codex_hooks()

    assert rig.client(host, *ARGUMENTS[host], "commit this").last.count("GIT-RULE") == 1


@pytest.mark.parametrize("host", ["copilot"], indirect=True)
def test_copilot_can_run_claude_codes_shared_entry(rig, library, host):
    rig.run("instroute", "install", "--host", "claude", "--shared")

    assert rig.client(host, "-p", "commit this").last.count("GIT-RULE") == 1


@pytest.mark.powershell
@pytest.mark.parametrize("options", [[], ["--shared"]])
def test_claude_code_can_run_its_entry_in_powershell(rig, project, home, library, options):
    # The rig can hide the folder that it is in.
    folder = shutil.copytree(output_of("pwsh", "-NoProfile", "-Command", "$PSHOME").strip(), home / "pwsh")
    rig.run("python", "-c", AS_ON_WINDOWS, "install", "--host", "claude", *options)
    (path,) = project.glob(".claude/settings*.json")
    text = path.read_text().replace('"type":', '"shell": "powershell", "type":')
    path.write_text(text.replace("|| true", "--host none"))  # the part for sh is now of no use
    search_path = f"{folder}:{rig.run('printenv', 'PATH').stdout.strip()}"

    run = rig.claude("commit this", env={"PATH": search_path, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"})

    assert run.last.count("GIT-RULE") == 1


def test_a_shared_entry_blocks_nothing_where_instroute_is_missing(rig, project, library, host):
    written = json.loads(rig.run("instroute", "install", "--host", host, "--shared", "--json").stdout)["file"]
    path = project / written
    path.write_text(path.read_text().replace("instroute-hook", "absent-hook"))
    if host == "codex":
        rig.approve_codex_hooks()

    request = rig.client(host, *ARGUMENTS[host], "commit this").last

    assert "commit this" in request
    assert "absent-hook" not in request


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("copilot", "github-copilot/managed-settings.json", '{"allowManagedHooksOnly": true}'),
        ("codex", "codex/config.toml", "[features]\nhooks = false"),
        ("codex", "codex/managed_config.toml", "[features]\nhooks = false"),
        ("gemini", "gemini-cli/system-defaults.json", '{"hooksConfig": {"enabled": false}}'),
    ],
    indirect=["host"],
)
def test_doctor_names_a_machine_wide_switch_that_the_client_obeys(rig, home, library, host, file, text):
    rig.run("instroute", "install", "--host", host)
    if host == "codex":
        rig.approve_codex_hooks()
    # The mount lasts only as long as the run's own namespace.
    with_settings = ["sh", "-c", 'mount -n -t overlay -o "lowerdir=$HOME/etc:/etc" none /etc && exec "$@"', "sh"]
    write(home / "etc", {file: "{}" if file.endswith(".json") else ""})
    assert "GIT-RULE" in rig.run(*with_settings, host, *ARGUMENTS[host], "commit this").last

    write(home / "etc", {file: text})

    assert "GIT-RULE" not in rig.run(*with_settings, host, *ARGUMENTS[host], "commit this").last
    assert f"/etc/{file}" in rig.run(*with_settings, "instroute", "doctor", check=False).stdout
