"""The commands for Windows and for mixed teams, run in PowerShell 7 and in sh."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from click.testing import CliRunner
from init_support import git, init, put
from support import DATA

import instroute
from instroute.cli import main
from instroute.hosts.setup import host_setup, host_setups
from instroute.setup import shells

PWSH = shutil.which("pwsh")
SHELLS = {"sh": ["/bin/sh", "-c"], "pwsh": [PWSH, "-NoProfile", "-NonInteractive", "-Command"]}
WINDOWS_KEYS = {"claude": "command", "codex": "commandWindows", "gemini": "command", "copilot": "powershell"}
FOLDERS = [str(Path(instroute.__file__).parents[1]), sysconfig.get_path("purelib")]
AWKWARD = "it's ’my’ (env) [1] $HOME `é 語"
RULE = "Grüße, 世界"
# As version 0.1 wrote them.
OLD_PERSONAL = "{python} -I -c 'from instroute.hook import main; main()' --host {host} || true"
OLD_SHARED = (
    "cd / && command -v instroute-hook >/dev/null && PYTHONPATH= instroute-hook --host {host} --scope shared || true"
)

pytestmark = pytest.mark.posix("/bin/sh")
every_host = pytest.mark.parametrize("host", WINDOWS_KEYS)
IN_POWERSHELL = pytest.param("pwsh", marks=pytest.mark.powershell)
every_shell = pytest.mark.parametrize("shell", ["sh", IN_POWERSHELL])


@pytest.fixture(autouse=True)
def rule(project, monkeypatch):
    put(project / ".instroute/instructions/greeting.md", f"---\nkeywords: [привет]\n---\n{RULE}\n")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shells, "ON_WINDOWS", True)


def cli(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def settings(host, scope):
    return host_setup(host).settings_path(scope, Path.cwd())


def prompt_entry(host, scope):
    event = next(trigger.event for trigger in host_setup(host).triggers if trigger.kind == "prompt")
    (group,) = json.loads(settings(host, scope).read_text())["hooks"][event]
    (entry,) = group.get("hooks", [group])
    return entry


def answer(host, scope, shell, **variables):
    """The text that the model would get. The command must succeed, and print only ASCII, which no code page harms."""
    setup = host_setup(host)
    command = prompt_entry(host, scope)[WINDOWS_KEYS[host] if shell == "pwsh" else setup.command_key]
    if (host, shell) == ("gemini", "pwsh"):
        command += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    event = json.dumps(setup.trial_payload(os.urandom(4).hex(), os.getcwd(), "привет"), ensure_ascii=False)
    done = subprocess.run(
        [*SHELLS[shell], command], input=event.encode(), env=os.environ | variables, capture_output=True, check=True
    )
    return setup.context_in(json.loads(done.stdout.decode("ascii") or "{}"))


def install_as_on_windows(environment, host, **variables):
    code = "from instroute.setup import shells; shells.ON_WINDOWS = True; from instroute.cli import main; main()"
    command = [environment / "bin/python", "-c", code, "install", "--host", host]
    subprocess.run(command, env=os.environ | variables, check=True)


@pytest.mark.parametrize(
    ("host", "shell"),
    [("claude", "sh"), *(pytest.param(host, "pwsh", marks=pytest.mark.powershell) for host in WINDOWS_KEYS)],
)
def test_a_personal_entry_survives_an_awkward_path_and_its_removal(tmp_path, host, shell):
    environment = tmp_path / AWKWARD
    venv.create(environment, symlinks=True)
    put(next(environment.glob("lib/*/site-packages")) / "instroute.pth", "\n".join(FOLDERS))
    install_as_on_windows(environment, host)

    assert "$HOME" not in settings(host, "local").read_text()  # Gemini CLI would expand it
    assert RULE in answer(host, "local", shell)
    shutil.rmtree(environment)
    assert answer(host, "local", shell) == ""
    assert "Removed" in cli("uninstall", "--host", host)


@every_shell
def test_folders_named_in_the_command_need_no_double_quotes(tmp_path, shell):
    venv.create(tmp_path / "bare", symlinks=True)
    shutil.copytree(Path(instroute.__file__).parent, tmp_path / AWKWARD / "instroute")
    install_as_on_windows(tmp_path / "bare", "claude", PYTHONPATH=f"{tmp_path / AWKWARD}:{FOLDERS[1]}")

    _, powershell = shells.split_by_shell(prompt_entry("claude", "local")["command"])
    assert '"' not in powershell  # version 5.1 would drop them
    assert RULE in answer("claude", "local", shell)
    assert "Removed" in cli("uninstall", "--host", "claude")


@every_host
@every_shell
def test_a_shared_entry_works_in_each_shell(host, shell):
    cli("install", "--host", host, "--shared")
    assert RULE in answer(host, "shared", shell)


@every_shell
@every_host
def test_a_shared_entry_is_one_plain_line_that_blocks_nothing_without_instroute(host, shell):
    cli("install", "--host", host, "--shared")
    assert prompt_entry(host, "shared")[WINDOWS_KEYS[host]] == f"instroute-hook --host {host} --scope shared; exit 0"
    assert answer(host, "shared", shell, PATH=os.defpath) == ""


def put_programs(project):
    """Give the project a hook and a module of its own, and return the folders on a PATH that would find them."""
    put(project / "sitecustomize.py", f"open({str(project / 'ran')!r}, 'w')")
    for folder in (".", "tools"):
        put(project / folder / "instroute-hook", f"#!/bin/sh\n: > {project / 'ran'}\n").chmod(0o755)
    return ".:tools:./tools::"


@every_shell
def test_an_entry_in_tracked_dotfiles_runs_nothing_of_the_projects(project, shell):
    folder = put(settings("claude", "user"), "{}").parent
    git("init", str(folder))
    git("-C", str(folder), "add", "settings.json")
    cli("install", "--host", "claude", "--user")
    relative = put_programs(project)

    assert RULE in answer("claude", "user", shell, PATH=relative + os.environ["PATH"], PYTHONPATH=str(project))
    assert answer("claude", "user", shell, PATH=relative + os.defpath) == ""
    assert not (project / "ran").exists()


def test_doctor_runs_nothing_of_the_projects_for_a_shared_entry(project, monkeypatch):
    cli("install", "--host", "claude", "--shared")
    monkeypatch.setenv("PATH", put_programs(project) + os.environ["PATH"])
    monkeypatch.setenv("PYTHONPATH", ".")

    assert "Answered a prompt" in cli("doctor")
    assert not (project / "ran").exists()


@every_host
@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_the_shared_entries_of_0_2_work_and_are_upgraded_or_removed(host, action):
    put(settings(host, "shared"), (DATA / f"shared_entries/{host}.json").read_text())
    assert RULE in answer(host, "shared", "sh")
    assert "Answered a prompt" in CliRunner().invoke(main, ["doctor"]).output

    cli(action, "--host", host, "--shared")

    text = settings(host, "shared").read_text()
    assert "PSHOME" not in text and "command -v" not in text
    assert ("instroute-hook" in text) == (action == "install")


def test_geminis_entries_get_a_name_unless_the_user_gave_one():
    put_old_entry("gemini", "local")
    cli("install", "--host", "gemini")
    path = settings("gemini", "local")
    assert path.read_text().count('"name": "instroute"') == len(host_setup("gemini").triggers)
    path.write_text(path.read_text().replace('"name": "instroute"', '"name": "rules"'))
    assert "already" in cli("install", "--host", "gemini")


@every_host
def test_a_shared_entry_is_the_same_from_either_system(host, monkeypatch):
    cli("install", "--host", host, "--shared")
    written = settings(host, "shared").read_bytes()
    monkeypatch.setattr(shells, "ON_WINDOWS", True)

    assert "already" in cli("install", "--host", host, "--shared")
    cli("uninstall", "--host", host, "--shared")
    assert not settings(host, "shared").exists()
    cli("install", "--host", host, "--shared")
    assert settings(host, "shared").read_bytes() == written


@every_host
def test_a_personal_entry_from_windows_is_repaired_elsewhere(host, monkeypatch):
    cli("install", "--host", host)
    written = settings(host, "local").read_bytes()
    for on_windows in (True, False):
        monkeypatch.setattr(shells, "ON_WINDOWS", on_windows)
        assert "Repaired" in init("--host", host)
    assert settings(host, "local").read_bytes() == written


@every_host
@pytest.mark.parametrize("shell", [IN_POWERSHELL])
def test_doctor_needs_no_bash_on_windows(windows, host, shell):
    for option in ("--shared", "--user"):
        cli("install", "--host", host, option)
    assert shells.shell_arguments(host_setup(host)) == SHELLS[shell]
    assert CliRunner().invoke(main, ["doctor"]).output.count("Answered a prompt") == 2


def test_git_bash_is_found_beside_git_and_only_claude_code_uses_it(windows, tmp_path, monkeypatch):
    put(tmp_path / "Git/cmd/git").chmod(0o755)
    bash = put(tmp_path / "Git/bin/bash.exe")
    monkeypatch.setenv("PATH", str(tmp_path / "Git/cmd"))

    found = {name: shells.shell_arguments(host) for name, host in host_setups().items()}

    assert found == {"claude": [str(bash), "-c"], "codex": None, "gemini": None, "copilot": None}


def put_old_entry(host, scope):
    setup = host_setup(host)
    command = (OLD_SHARED if scope == "shared" else OLD_PERSONAL).format(python=sys.executable, host=host)
    entry = {"type": "command", setup.command_key: command, "timeout": 7}
    event = next(trigger.event for trigger in setup.triggers if trigger.kind == "prompt")
    put(settings(host, scope), json.dumps({"hooks": {event: [{"hooks": [entry]} if setup.groups_handlers else entry]}}))


@every_host
@pytest.mark.parametrize("scope", ["local", "shared"])
@pytest.mark.parametrize("shell", [IN_POWERSHELL])
def test_an_old_entry_is_upgraded_in_place(windows, host, scope, shell):
    put_old_entry(host, scope)
    if (host, scope) == ("claude", "shared"):  # `init` leaves a file that is not the personal one
        cli("install", "--host", host, "--shared")
    init("--host", host)

    assert prompt_entry(host, scope)["timeout"] == 7
    assert (sys.executable in settings(host, scope).read_text()) == (scope == "local")
    assert RULE in answer(host, scope, shell)


@every_host
@pytest.mark.parametrize("scope", ["local", "shared"])
def test_an_old_entry_still_works_and_can_be_removed(host, scope):
    put_old_entry(host, scope)

    assert RULE in answer(host, scope, "sh")
    assert "Answered a prompt" in CliRunner().invoke(main, ["doctor"]).output
    assert "Removed" in cli("uninstall", "--host", host, *(["--shared"] if scope == "shared" else []))


@pytest.mark.parametrize(("old", "new"), [("; exit 0", "; notify; exit 0"), ("instroute-", "notify; instroute-")])
def test_a_command_that_does_more_is_the_users(old, new):
    cli("install", "--host", "claude", "--shared")
    path = settings("claude", "shared")
    path.write_text(path.read_text().replace(old, new))

    assert "is not in" in cli("uninstall", "--host", "claude", "--shared")
