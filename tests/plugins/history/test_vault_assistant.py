"""The vault assistant works on the notes starter, through the official client and a scripted model."""

import json
import os
import subprocess
import sys

import pytest
from providers import parts as p
from providers.server import serving
from support import ROOT, cli, write

from plugins.history.test_examples import INHERITED

COMMAND = [sys.executable, ROOT / "examples/vault_assistant.py", "model"]
NOTES = {"Inbox/Soup.md": "\ufeffLeek\r\nCrème\r\n", "Clippings/Old.md": "CLIPPED", ".obsidian/keys.md": "PRIVATE"}


class Script:
    """A model that makes each turn's calls one by one, and then answers."""

    def __init__(self, turns):
        self.steps = enumerate(call for calls in turns for call in (*calls, None))

    def anthropic(self, request):
        number, call = next(self.steps)
        reply = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
        if call is None:
            return reply | {"content": [p.text("REPLY")], "stop_reason": "end_turn"}
        return reply | {"content": [p.call(f"toolu_{number}", call[0], input=call[1])], "stop_reason": "tool_use"}


@pytest.fixture
def converse(project):
    write(project, NOTES)
    assert cli("init", "--starter", "notes").exit_code == 0

    def run(turns, *attached):
        env = {name: os.environ[name] for name in os.environ if name.startswith(INHERITED)}
        with serving() as provider:
            provider.model = Script(turns.values())
            env |= {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": "mock", "NO_PROXY": "*"}
            prompts = "\n".join(turns).encode()
            done = subprocess.run([*COMMAND, *attached], input=prompts, env=env, capture_output=True, timeout=120)
        assert done.returncode == 0 and done.stdout.count(b"REPLY") == len(turns), done.stderr
        run.said = done.stderr.decode()
        return provider.requests

    return run


def results(request):
    blocks = [block for message in request["messages"] for block in message["content"]]
    return [block for block in blocks if block["type"] == "tool_result"]


def test_each_request_has_its_rules_before_the_tools_change_the_vault(project, converse):
    write(project, {".trash/Old.md": "EARLIER"})
    turns = {
        "link this note": [
            ("read_note", {"path": "Inbox/Soup.md"}),
            ("edit_note", {"path": "Inbox/Soup.md", "old": "Leek\nCrème", "new": "[[Leek]]\nCrème"}),
            ("create_note", {"path": "Plants/Leek.md", "text": "Poireau, préféré\n"}),
        ],
        "clear out everything in Clippings": [
            ("search_notes", {"text": "clippings"}),
            ("trash_note", {"path": "Clippings/Old.md"}),
        ],
        "organize the inbox": [("move_note", {"path": "Inbox/Soup.md", "to": "Recipes/Soup.md"})],
    }
    requests = converse(turns, "Inbox/Soup.md")
    linking = json.dumps(requests[0])
    assert "# Linking" in linking and "Leek" in linking and "# Git" not in linking
    assert "# Safety" in json.dumps(requests[4]["messages"][-1])
    assert results(requests[5])[-1]["content"].splitlines()[1:] == ["Clippings/Old.md"]
    assert not any(result.get("is_error") for result in results(requests[-1]))
    assert (project / "Recipes/Soup.md").read_bytes().decode() == "\ufeff[[Leek]]\r\nCrème\r\n"
    assert (project / "Plants/Leek.md").read_bytes().decode() == "Poireau, préféré\n"
    assert sorted(file.read_bytes() for file in (project / ".trash").iterdir()) == [b"CLIPPED", b"EARLIER"]


def test_the_tools_stay_among_the_visible_notes_and_overwrite_none(project, converse):
    write(project, {"../beside.md": "PRIVATE"})
    refused = [
        ("read_note", {"path": "../beside.md"}),
        ("read_note", {"path": str(project.parent / "beside.md")}),
        ("read_note", {"path": ".obsidian/keys.md"}),
        ("create_note", {"path": ".instroute/instructions/new.md", "text": "x"}),
        ("create_note", {"path": "run.py", "text": "x"}),
        ("create_note", {"path": "Inbox/Soup.md", "text": "x"}),
        ("edit_note", {"path": "Inbox/Soup.md", "old": "e", "new": "x"}),
        ("move_note", {"path": "Clippings/Old.md", "to": "Inbox/Soup.md"}),
        ("move_note", {"path": "Clippings/Old.md", "to": "../out.md"}),
        ("trash_note", {"path": "Clippings"}),
        ("read_note", {}),
    ]
    last = converse({"tidy up": [*refused, ("search_notes", {"text": "private"})]})[-1]
    *errors, search = results(last)
    assert [error["is_error"] for error in errors] == [True] * len(refused)
    assert "Found 0" in search["content"] and "PRIVATE" not in json.dumps(last)
    assert {name: (project / name).read_bytes().decode() for name in NOTES} == NOTES


@pytest.mark.symlinks
def test_a_symlink_does_not_lead_out_of_the_vault(project, converse):
    write(project, {"../beside.md": "PRIVATE"})
    (project / "Link.md").symlink_to(project.parent / "beside.md")
    last = converse({"read it": [("read_note", {"path": "Link.md"}), ("search_notes", {"text": "private"})]})[-1]
    read, search = results(last)
    assert read["is_error"] and "Found 0" in search["content"]


def test_without_a_library_it_says_how_to_start(project):
    done = subprocess.run(COMMAND, input=b"", capture_output=True, timeout=120)
    assert done.returncode == 1 and b"instroute init --starter notes" in done.stderr


def test_a_note_with_capitals_in_its_extension_is_found_and_read(project, converse):
    write(project, {"Inbox/Stew.MD": "BARLEY"})
    calls = [("search_notes", {"text": "barley"}), ("read_note", {"path": "Inbox/Stew.MD"})]
    search, read = results(converse({"find the stew": calls})[-1])
    assert "Inbox/Stew.MD" in search["content"] and read["content"] == "BARLEY"


def test_an_edit_keeps_the_line_ends_of_a_note_that_mixes_them(project, converse):
    (project / "Mixed.md").write_bytes(b"one\r\ntwo\nthree\nfour\r\nfive")
    edits = [{"old": "two\nthree", "new": "2\n3"}, {"old": "four\nfive", "new": "4\n5"}]
    converse({"edit it": [("edit_note", {"path": "Mixed.md", **edit}) for edit in edits]})
    assert (project / "Mixed.md").read_bytes() == b"one\r\n2\n3\n4\r\n5"


def test_the_rules_on_safety_go_whatever_else_matches(converse):
    requests = converse({"bin the Clippings folder": [], "link this note": []})
    assert all("# Safety" in json.dumps(request["system"]) for request in requests)


def test_a_mistyped_note_is_named_without_a_traceback(converse):
    env = os.environ | {"ANTHROPIC_API_KEY": "mock"}
    done = subprocess.run([*COMMAND, "Inbox/Suop.md"], input=b"hello", env=env, capture_output=True, timeout=120)
    assert done.returncode == 1 and done.stderr.startswith(b"Inbox/Suop.md: cannot be read")


def test_an_attached_note_is_followed_until_it_is_trashed(project, converse):
    calls = [
        ("move_note", {"path": "Inbox/Suop.md", "to": "New/Soup.md"}),
        ("move_note", {"path": "Inbox/Soup.md", "to": "Recipes/Soup.md"}),
        ("trash_note", {"path": "Recipes/Soup.md"}),
    ]
    requests = converse({"file it": calls}, "./Inbox/Soup.md")
    assert ["Leek" in json.dumps(request) for request in requests] == [True, True, True, False]
    assert "Recipes/Soup.md is gone" in converse.said and not (project / "New").exists()
