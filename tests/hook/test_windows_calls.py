"""PowerShell calls, and paths in the spellings of Windows and macOS, from a host's payload to the rule."""

import json
import os
import sys

import pytest
from click.testing import CliRunner
from support import Conversation, write

from instroute import Event, Router
from instroute.cli import main
from instroute.hosts import load_host

KEYMAP = r"""
git: {commands: [git commit, rm -rf]}
testing: {commands: ['.\gradlew.bat test'], paths: ["tests/*.py"]}
release: {commands: [npm publish, Stop-Service -Force], pause: true}
"""


@pytest.fixture
def rules(library, project):
    write(library, {"keymaps/acts.yaml": KEYMAP})
    write(project, {"tests/a.py": "", "Web/AGENTS.md": "Use tabs.\n", "Web/a.js": ""})


@pytest.fixture
def no_case(project, monkeypatch):
    """A file system that ignores case. Where the real one does not, `stat` finds any spelling, as on macOS."""
    if os.path.exists(str(project).upper()):
        return

    def stored(path):
        if not isinstance(path, str) or not os.path.isabs(path) or os.access(path, os.F_OK):
            return path
        folder, name = os.path.split(path)
        folder = stored(folder)
        names = os.listdir(folder) if os.access(folder + "/.", os.F_OK) else []
        return os.path.join(folder, next((other for other in names if other.lower() == name.lower()), name))

    for real in (os.stat, os.lstat):
        monkeypatch.setattr(os, real.__name__, lambda path, real=real, **options: real(stored(path), **options))
    monkeypatch.setattr(sys, "platform", "darwin")


def event_for(cwd, tool, host="claude", event="PreToolUse", **arguments):
    payload = {"hook_event_name": event, "cwd": str(cwd), "tool_name": tool, "tool_input": arguments}
    return load_host(host).parse(json.dumps(payload))


def sent_for(event):
    return Router().conversation().send(event).names


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (r"& 'C:\Program Files\Git\cmd\git.exe' commit", ["git"]),
        ("Remove-Item build -Recurse -Force", ["git"]),
        ("Remove-Item build", []),
        ("./gradlew test", ["testing"]),
        (r".\gradlew.bat test --tests=A", ["testing"]),
        (r"GET-CONTENT tests\a.py", ["testing"]),
        (r"sl tests; 'x' | Out-File b.py", ["testing"]),
        ("rd tests -r", ["testing"]),
        ("stop-service web -force", ["release"]),
        (r"Set-Content Web\a.js x", ["Web/AGENTS.md"]),
        (r"Get-ChildItem Web", []),
    ],
)
def test_a_powershell_call_fires_rules(rules, project, line, names):
    assert sent_for(event_for(project, "PowerShell", command=line)) == names


def test_powershell_inside_bash_fires_rules(rules, project):
    assert sent_for(event_for(project, "Bash", command=r"pwsh -c 'Remove-Item tests\a.py'")) == ["testing"]


def test_a_powershell_call_is_paused(rules, project):
    assert Conversation(project).tool("PreToolUse", "PowerShell", {"command": "npm.cmd publish"}).declined


def test_a_powershell_edit_leaves_a_command_owing(library, project):
    write(library, {"keymaps/acts.yaml": "testing: {paths: 'src/**', requires: npm test, commands: git commit}"})
    agent = Conversation(project)
    agent.tool("PostToolUse", "PowerShell", {"command": r"Set-Content src\a.js x"})
    assert not agent.tool("PreToolUse", "PowerShell", {"command": "npm.cmd test; if ($?) { git commit }"}).declined
    agent.tool("PostToolUse", "PowerShell", {"command": r"Set-Content src\a.js y"})
    assert "npm test" in agent.tool("PreToolUse", "PowerShell", {"command": "git.exe commit"}).declined


@pytest.mark.parametrize(
    ("host", "tool", "cwd", "shell"),
    [
        ("claude", "Bash", r"C:\p", ""),
        ("claude", "PowerShell", "/p", "powershell"),
        ("codex", "Bash", r"C:\p", "powershell"),
        ("codex", "Bash", "/p", ""),
        ("gemini", "run_shell_command", r"c:\p", "powershell"),
        ("copilot", "powershell", "/p", "powershell"),
        ("copilot", "Bash", r"\\server\share", "powershell"),
    ],
)
def test_each_hosts_shell_is_known(host, tool, cwd, shell):
    assert load_host(host).read_tool({"tool_name": tool, "tool_input": {"command": "ls"}}, cwd).shell == shell


def test_case_counts_where_the_file_system_has_it(rules, project):
    expected = ["testing"] if (project / "TESTS").exists() else []
    assert sent_for(event_for(project, "Write", file_path="TESTS/b.PY")) == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "names"),
    [
        ("Write", {"file_path": "TESTS/new.PY"}, ["testing"]),
        ("Bash", {"command": "rm -r TESTS"}, ["testing"]),
        ("Edit", {"file_path": "WEB/A.js"}, ["Web/AGENTS.md"]),
        ("PowerShell", {"command": r"ac web\a.js x"}, ["Web/AGENTS.md"]),
    ],
)
def test_case_is_ignored_where_the_file_system_has_none(rules, no_case, project, tool, arguments, names):
    assert sent_for(event_for(str(project).upper(), tool, **arguments)) == names


def test_the_agents_own_read_of_an_instruction_is_noticed(rules, project):
    path = r".instroute\Instructions\GIT.md" if (project / "TESTS").exists() else r".instroute\instructions\git.md"
    agent = Conversation(project)
    agent.prompt("hello")
    agent.tool("PreToolUse", "PowerShell", {"command": f"gc {path}"})
    assert "read git itself" in CliRunner().invoke(main, ["stats"]).output


def test_a_prompt_may_name_a_path_in_another_case(rules, no_case, project):
    prompt = f"look at {project / 'tests' / 'a.py'}".upper()
    assert sent_for(Event("prompt", prompt=prompt, cwd=str(project))) == ["testing"]


def test_plugins_get_one_path_for_one_file(rules, no_case, project):
    assert event_for(project, "Read", file_path="web/A.JS").tool.paths == [str(project / "Web" / "a.js")]


@pytest.mark.windows
@pytest.mark.parametrize("form", [r"{}:{}\TESTS/a.PY", "/{}{}/tests/a.py", r"\\?\{}:{}\tests\a.py"])
def test_each_windows_spelling_fires(rules, project, form):
    below = str(project)[2:].replace("\\", "/" if form.startswith("/") else "\\")
    path = form.format(project.drive[0].lower(), below)
    assert sent_for(event_for(project, "Edit", file_path=path)) == ["testing"]
    assert sent_for(event_for(project, "Bash", command=f"cat '{path}'")) == ["testing"]
    assert sent_for(event_for(project, "PowerShell", command=f"gc {path}")) == ["testing"]
    assert sent_for(Event("prompt", prompt=f"look at {path}:12", cwd=str(project))) == ["testing"]


def test_a_mapped_file_is_guarded_under_another_spelling(library, project):
    if not os.path.exists(str(project).upper()):
        pytest.skip("needs a file system that ignores case")
    source = "".join(f"def function_{number}():\n" + "    x = 1\n" * 40 for number in range(200))
    write(project, {"Big.py": source})
    agent = Conversation(project)
    assert agent.read(project / "Big.py") != source
    assert not agent.may_write(str(project / "big.PY").swapcase())
