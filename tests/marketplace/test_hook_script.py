"""The plugin's commands, run as a host runs them. A stand-in for uv "installs" this checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, write

from instroute.hosts.setup import host_setup

pytestmark = pytest.mark.posix("the plugin does not run on Windows")

HOOKS = json.loads((ROOT / "plugin/hooks.json").read_text())["hooks"]
RULE = "Sign every commit with a haiku."
PYTHONS = ("python3.13", "python3.12", "python3.11", "python3.14", "python3", "python")
UV = """#!/bin/sh
echo "$PWD" >>"$HOME/builds"
while [ -e "$HOME/slow" ]; do sleep 0.1; done
[ -e "$HOME/offline" ] && echo 'ERROR: no "index"' && exit 1
echo "import site; site.addsitedir('{packages}')" >"$(echo "${{4%/bin/python}}"/lib/*/site-packages)/checkout.pth"
"""


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
    path.chmod(0o755)


class Plugin:
    def __init__(self, home, project):
        self.home = home
        self.project = project
        self.store = home / "my agent/plugins"
        self.data = self.store / "data/instroute-instroute"
        self.path = f"{home}/programs:{os.defpath}"
        program(home / "programs/uv", UV.format(packages=sysconfig.get_path("purelib")))
        (home / "programs" / PYTHONS[0]).symlink_to(Path(sys.executable).resolve())
        write(project / ".instroute", {"instructions/haiku.md": f"---\nkeywords: [commit]\n---\n{RULE}\n"})
        self.root = self.install("1")

    def install(self, version):
        """Its pyproject.toml is one that pip refuses at once."""
        root = self.store / "cache/instroute/instroute" / version
        for folder in ("plugin", "bin"):
            shutil.copytree(ROOT / folder, root / folder)
        write(root, {"pyproject.toml": f"version {version}", "src/a": "", "instructions/a": "", "keymaps/a": ""})
        return root

    def send(self, event="UserPromptSubmit", session="a", root=None, shell="sh", **variables):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.project), "prompt": "commit"}
        variables |= {"CLAUDE_PLUGIN_ROOT": str(root or self.root), "CLAUDE_PLUGIN_DATA": str(self.data)}
        done = subprocess.run(
            [shutil.which(shell), "-c", HOOKS[event][0]["hooks"][0]["command"]],
            input=json.dumps(payload),
            env=os.environ | {"PATH": self.path} | variables,
            capture_output=True,
            text=True,
            timeout=80,
        )
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    def gets_rule(self, **options):
        return RULE in str(self.send(**options))

    def remove_python(self):
        for name in (*PYTHONS, "uv"):
            program(self.home / "programs" / name, "#!/bin/sh\nexit 1")

    @property
    def builds(self):
        return (self.home / "builds").read_text().splitlines()


@pytest.fixture
def plugin(home, project):
    return Plugin(home, project)


def test_it_has_the_events_that_init_registers():
    registered = {trigger.event: trigger.matcher for trigger in host_setup("claude").triggers}

    assert {event: group.get("matcher") for event, [group] in HOOKS.items()} == registered
    for event, [group] in HOOKS.items():
        [handler] = group["hooks"]
        assert handler["command"] == f'set -- {event}; command . "${{CLAUDE_PLUGIN_ROOT}}/plugin/hook.sh"; exit 0'
        assert "args" not in handler


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_conversations_that_race_share_one_build(plugin, shell):
    with ThreadPoolExecutor() as pool:
        start = pool.submit(plugin.send, "SessionStart", "other", shell=shell)
        prompts = [pool.submit(plugin.gets_rule, session=session, shell=shell) for session in "abc"]

    assert "systemMessage" not in start.result()
    assert all(prompt.result() for prompt in prompts)
    assert len(plugin.builds) == 1


def test_a_project_cannot_steer_it(plugin, project):
    mark = project / "steered"
    for name in (*PYTHONS, "uv", "find", "cat", "date"):
        for folder in (".", "tools", ".venv/bin"):
            program(project / folder / name, f"#!/bin/sh\n: >'{mark}'")
    modules = ("instroute.py", "venv.py", "sitecustomize.py")
    write(project, dict.fromkeys(modules, f"open({str(mark)!r}, 'w')"))
    plugin.path = f":.:tools:{project}/.venv/bin:{plugin.path}"

    assert plugin.gets_rule(PYTHONPATH=".")
    assert plugin.gets_rule(PYTHONPATH=".", session="b")
    assert plugin.builds == ["/"]
    assert not mark.exists()


def test_the_user_is_told_once_and_the_next_start_tries_again(plugin, home):
    programs = shutil.copytree(home / "programs", home / "working", symlinks=True)
    plugin.remove_python()

    assert plugin.send("SessionStart") == plugin.send("PreToolUse") == {}
    assert "no Python 3.11" in plugin.send()["systemMessage"]
    assert plugin.send() == plugin.send("SessionStart", "b") == plugin.send(session="b") == {}

    plugin.path = f"{programs}:{os.defpath}"
    plugin.send("SessionStart", "c")
    assert plugin.gets_rule(session="c")


def test_copilot_is_asked_to_tell_the_user(plugin):
    plugin.remove_python()

    assert "no Python 3.11" in plugin.send(COPILOT_PLUGIN_ROOT=str(plugin.root))["additionalContext"]


def test_a_slow_build_lets_the_prompt_go_and_finishes_behind_it(plugin, home):
    script = plugin.root / "plugin/start.sh"
    script.write_text(script.read_text().replace("FIRST_WAIT=45", "FIRST_WAIT=1"))
    (home / "slow").touch()
    try:
        assert "has not finished" in plugin.send()["systemMessage"]
    finally:
        (home / "slow").unlink()

    deadline = time.monotonic() + 60
    while (plugin.data / "problem").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert plugin.gets_rule()


def test_a_failed_upgrade_leaves_the_previous_version_in_use(plugin, home):
    plugin.send("SessionStart")
    new = plugin.install("2")
    (home / "offline").touch()

    reply = plugin.send(root=new)

    assert RULE in reply["hookSpecificOutput"]["additionalContext"]
    assert 'the previous version stays in use. ERROR: no "index"' in reply["systemMessage"]
    assert "previous version" not in str(plugin.send(root=new))
    assert len(list(plugin.data.glob("environments/*"))) == 1


def test_upgrades_keep_two_environments_and_what_init_wrote(plugin, project):
    plugin.send("SessionStart")
    subprocess.run([plugin.root / "bin/instroute", "init", "--host", "codex"], check=True, capture_output=True)

    for version in "23":
        assert plugin.gets_rule(root=plugin.install(version), session=version)

    assert sorted(link.name for link in plugin.data.glob("versions/*")) == ["2", "3"]
    assert len(list(plugin.data.glob("environments/*"))) == 2
    assert f"{plugin.data}/current/bin/python" in (project / ".codex/hooks.json").read_text()


def test_a_plugin_whose_folder_is_gone_blocks_nothing(plugin):
    shutil.rmtree(plugin.root)

    assert plugin.send() == plugin.send("PreToolUse") == {}


@pytest.mark.powershell
def test_in_powershell_it_blocks_nothing(plugin):
    assert plugin.send("PreToolUse", shell="pwsh", POWERSHELL_TELEMETRY_OPTOUT="1") == {}
