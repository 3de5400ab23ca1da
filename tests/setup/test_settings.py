"""`init` touches only its own entries in the settings file."""

import json
import os

import pytest
from init_support import SETTINGS, hooks, init, put, refusal
from support import has_mode

from instroute.hosts.setup import host_setup
from instroute.setup.json_text import JsonText

STALE = "'/old env/python' -I -c 'from instroute.hook import main; main()' --host claude || true"


def group(*commands, **more):
    return {**more, "hooks": [{"type": "command", "command": command} for command in commands]}


def events_with(command):
    events = {}
    for trigger in host_setup("claude").triggers:
        matcher = {"matcher": trigger.matcher} if trigger.matcher else {}
        events.setdefault(trigger.event, []).append(group(command, **matcher))
    return events


def registered():
    return json.loads(init("--json"))["hooks"][0]["command"]


@pytest.mark.parametrize("content", [None, "", "\n", "{}", "\ufeff{ }", '{"hooks": {"SessionStart": []}}'])
def test_the_hook_is_registered_for_prompts_and_session_starts(project, content):
    if content is not None:
        put(SETTINGS, content)
    ours = [group(registered())]
    assert hooks(project)["UserPromptSubmit"] == hooks(project)["SessionStart"] == ours
    assert hooks(project) == events_with(registered())


def test_everything_else_stays_byte_for_byte(project):
    original = '\ufeff{\r\n\t"z" : 1.50,\r\n\t"a": ["é", "\\u00e9\\/", 1E3]\r\n}'
    path = put(SETTINGS, original)
    path.chmod(0o640)
    init()
    document = JsonText(path.read_bytes().decode())
    assert document.text.count("\n") == document.text.count("\r\n")
    document.remove(["hooks"])
    assert document.text == original
    assert has_mode(path, 0o640)


def test_other_hooks_keep_their_place_even_if_they_mention_instroute(project):
    theirs = group("lint", "echo instroute-hook --host claude", f"log; {STALE}", "instroute 'unclosed")
    put(SETTINGS, json.dumps({"hooks": {"UserPromptSubmit": [theirs], "Stop": [theirs]}}))
    ours = group(registered())
    assert hooks(project) == events_with(registered()) | {"UserPromptSubmit": [theirs, ours], "Stop": [theirs, ours]}


@pytest.mark.parametrize("stale", [STALE, "/gone/bin/instroute-hook --host claude"])
def test_a_stale_entry_is_repaired_where_it_is(project, stale):
    def settings(command):
        mixed = group(command, "lint")
        mixed["hooks"][0]["timeout"] = 5
        return json.dumps({"hooks": events_with(command) | {"UserPromptSubmit": [mixed]}}, indent=3)

    path = put(SETTINGS, settings(stale))
    assert "Repaired" in init()
    assert path.read_text() == settings(registered())


def test_repeated_and_misplaced_entries_are_taken_out(project):
    events = {
        "UserPromptSubmit": [group(STALE, STALE), group(STALE), group("lint", STALE)],
        "SessionStart": [group(STALE, matcher="startup")],
        "Stop": [group(STALE)],
    }
    put(SETTINGS, json.dumps({"hooks": events}))
    ours = group(registered())
    assert hooks(project) == events_with(registered()) | {"UserPromptSubmit": [ours, group("lint")]}


@pytest.mark.symlinks
def test_a_symlink_within_the_project_is_kept(project):
    put("config/claude.json", "{}")
    (project / ".claude").mkdir()
    (project / SETTINGS).symlink_to("../config/claude.json")
    init()
    assert (project / SETTINGS).is_symlink() and "SessionStart" in hooks(project)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', 3, "not valid JSON"),
        ('{\n// why\n"a": 1}', 2, "allows no comments"),
        ("\n[]", 2, "The file must be an object"),
        ('{\n"hooks": []}', 2, '"hooks" must be an object'),
        ('{"hooks": {\n\n"SessionStart": {}}}', 3, '"hooks.SessionStart" must be a list'),
        ('{"hooks": {"Stop": [\n"lint"]}}', 2, '"hooks.Stop[0]" must be an object'),
        ('{"hooks": {"Stop": [{\n"hooks": null}]}}', 2, '"hooks.Stop[0].hooks" must be a list'),
        ("{}".encode("utf-16"), 1, "Save it as UTF-8"),
        pytest.param("[" * 200_000, 1, "nested too deeply", id="deep"),
    ],
)
def test_unusable_settings_are_refused_with_file_and_line(project, content, line, cause):
    put(SETTINGS, content)
    message = refusal(project)
    assert f"settings.local.json:{line}: " in message and cause in message


@pytest.mark.posix("FIFOs")
def test_a_fifo_is_refused_without_waiting_on_it(project):
    (project / ".claude").mkdir()
    os.mkfifo(project / SETTINGS)
    assert "not a regular file" in refusal(project)


def test_read_only_settings_are_refused(project):
    path = put(SETTINGS, "{}")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("root can write any file")
    assert "read-only" in refusal(project)
