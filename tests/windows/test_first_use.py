"""A first use on Windows: the installed programs, the default folders, and a path that needs care."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import NOTES, Conversation, write

pytestmark = pytest.mark.windows

SCRIPTS = Path(sys.executable).parent
INSTALLED_HOOK = [SCRIPTS / "instroute-hook.exe"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    root = tmp_path / "My Проект"
    root.mkdir()
    monkeypatch.chdir(root)
    return root


def instroute(*arguments):
    done = subprocess.run([SCRIPTS / "instroute.exe", *arguments], input=b"", capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.decode()


def test_init_gives_a_library_that_checks_routes_and_is_sent(project):
    instroute("init", "--starter", "notes")
    instroute("check")
    assert json.loads(instroute("route", "--json", "Commit this"))["names"] == ["git"]
    assert "# Git and backup" in Conversation(project, command=INSTALLED_HOOK).prompt("Commit this").context


def test_the_users_library_and_the_state_are_in_appdata(project, home, no_cache):
    write(home / "AppData/Roaming/instroute", NOTES)
    assert "GIT-RULE" in Conversation(project).prompt("commit").context
    assert {"indexes", "ledgers"} <= set(os.listdir(home / "AppData/Local/instroute"))
    assert os.listdir(home) == ["AppData"]


def test_a_file_is_named_as_on_other_systems_and_arrives_unchanged(project, library):
    write(library, {"instructions/git.md": "\ufeff# Git\r\n\r\nПравило 漢 →\r\n"})
    context = Conversation(project).prompt("commit").context
    assert "From .instroute/instructions/git.md:\n\n# Git\n\nПравило 漢 →\n" in context


def test_of_several_hooks_at_once_only_one_sends_the_rule(project, library):
    conversation = Conversation(project)
    conversation.start()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(conversation.prompt, ["commit"] * 4))
    assert sum("GIT-RULE" in answer.context for answer in answers) == 1
