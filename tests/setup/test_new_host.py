"""A host is one folder: adding it to a copy of the package is all that `init`, `doctor` and the hook need."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from init_support import put
from support import write

import instroute

PROTOCOL = """
from instroute.events import SizeCap
from instroute.hosts import Host, Trigger
from instroute.storage.json_values import write_object


class Acme(Host):
    name = "acme"
    cap = SizeCap(10_000)
    tool_kinds = {"sh": "shell"}
    triggers = (Trigger(event="onAsk", kind="prompt"), Trigger(event="onCall", kind="before_tool", matcher="sh"))

    def render(self, event, reply):
        return write_object({"say": reply.context})


HOST = Acme()
"""
SETUP = """
from instroute.hosts.acme.protocol import HOST
from instroute.hosts.config_files import check_switch
from instroute.hosts.setup import HostSetup


class AcmeSetup(HostSetup):
    protocol = HOST
    title = "Acme"
    signs_of_use = ("ACME.md",)
    instruction_files = ("ACME.md",)
    local_settings = ".acme/hooks.json"
    shared_settings = local_settings
    user_settings = "hooks.json"
    folder_variable = "ACME_HOME"
    groups_handlers = False
    command_key = "run"

    def switched_off(self, registration, root):
        return check_switch([self.user_folder / "config.toml"], "hooks.on", off=[False])

    def context_in(self, reply):
        return reply["say"]


SETUP = AcmeSetup()
"""


@pytest.fixture
def run(tmp_path):
    """Runs the command line of a copy of the package that has the host `acme`, and returns its JSON."""
    package = tmp_path / "copy/instroute"
    shutil.copytree(Path(instroute.__file__).parent, package)
    write(package / "hosts/acme", {"__init__.py": "", "protocol.py": PROTOCOL, "setup.py": SETUP})

    def run(*arguments):
        command = [sys.executable, "-m", "instroute", *arguments, "--json"]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.posix("sh")
def test_a_fifth_host_is_set_up_checked_answered_and_removed(project, home, run):
    put("ACME.md", "Our rules.")
    initialized = run("init")
    assert initialized["starter"] == "none"
    assert [hook["host"] for hook in initialized["hooks"]] == ["acme"]

    put(".instroute/instructions/git.md", "---\nkeywords: [commit]\n---\nSign every commit.\n")
    (handler,) = json.loads((project / ".acme/hooks.json").read_text())["hooks"]["onAsk"]
    payload = {"hook_event_name": "onAsk", "session_id": "s", "cwd": str(project), "prompt": "commit this"}
    hook = subprocess.run(handler["run"], shell=True, input=json.dumps(payload), capture_output=True, text=True)
    assert "Sign every commit." in json.loads(hook.stdout)["say"]

    healthy = run("doctor")
    assert healthy["ok"]
    assert "Answered a prompt" in healthy["findings"][0]["message"]

    put(home / ".acme/config.toml", "hooks.on = false")
    (fault,) = [finding for finding in run("doctor")["findings"] if finding["status"] == "fault"]
    assert "switched off by hooks.on" in fault["message"]

    assert run("uninstall", "--host", "acme")["outcome"] == "removed"
    assert not (project / ".acme").exists()
