"""What the model receives from the real Claude Code after `instroute init --starter notes`."""

import re

import frontmatter
import pytest

from .installation import Installation, build_wheel
from .rig import Rig, shell

pytestmark = pytest.mark.hosts

PROMPT = "Help me organize my inbox and link related notes"
MATCHED = {"organization": 1, "linking": 1}
UNMATCHED_PROMPT = "Who won the 1966 World Cup?"
EVERY_FILE = dict.fromkeys(["safety", "organization", "linking", "standards", "git"], 1)
VOICE = "---\nalways: true\n---\nEverything in this vault is written in British English.\n"


@pytest.fixture
def vault(rig):
    rig.run("instroute", "init", "--starter", "notes")
    return rig


def copies(rig, request):
    """How many times the request holds each instruction, leaving out those that it holds no line of."""
    found = {}
    for path in (rig.project / ".instroute/instructions").glob("*.md"):
        lines = [line for line in frontmatter.load(path).content.splitlines() if len(line) > 40]
        counts = {request.count(line) for line in lines}
        assert len(counts) == 1, f"Only a part of {path.name} arrived."
        if count := counts.pop():
            found[path.stem] = count
    return found


def add_to_library(rig, name, text):
    with (rig.project / ".instroute" / name).open("a") as file:
        file.write(text)


def test_a_prompt_brings_its_files_and_no_other(vault, model):
    run = vault.claude(PROMPT, model=model)

    assert PROMPT in run.last
    assert copies(vault, run.last) == MATCHED


def test_the_same_prompt_again_adds_neither_text_a_second_time(vault, model):
    run = vault.claude(PROMPT, PROMPT, PROMPT, model=model)

    assert run.last.count(PROMPT) == 3
    assert [copies(vault, turn.last) for turn in run.turns] == [MATCHED] * 3


def test_a_resumed_conversation_is_not_sent_the_text_again(vault, model):
    vault.claude(PROMPT, model=model)
    resumed = vault.claude(PROMPT, model=model, args=["--continue"])

    assert resumed.last.count(PROMPT) == 2
    assert copies(vault, resumed.last) == MATCHED


@pytest.mark.parametrize("command", ["/compact", "/clear"])
def test_both_files_are_there_again_once_in_a_new_context(vault, model, command):
    run = vault.claude(PROMPT, command, PROMPT, model=model)

    assert run.last.count(PROMPT) == 1
    assert copies(vault, run.last) == MATCHED


def test_clear_does_not_carry_earlier_matches_over(vault, model):
    run = vault.claude(PROMPT, "/clear", "Commit this", model=model)

    assert copies(vault, run.last) == {"git": 1}


@pytest.mark.parametrize("cause", ["window-nearly-full", "request-too-long"])
def test_compaction_in_mid_turn_restores_the_files_with_no_prompt_after_it(vault, model, cause):
    add_to_library(vault, "instructions/voice.md", VOICE)
    (vault.project / "note.txt").write_text("A note.")
    read = {"tool": "Read", "input": {"file_path": str(vault.project / "note.txt")}}
    if cause == "window-nearly-full":
        last_reply, env = {**read, "usage": 990_000}, {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000"}
    else:
        last_reply, env = {"error": "prompt is too long: 200100 tokens > 200000 maximum"}, {}

    run = vault.claude(PROMPT, model=model, script={PROMPT: [read, read, last_reply]}, env=env)

    assert [request.kind for request in run.requests][-2:] == ["compaction", "turn"]
    assert PROMPT not in run.last
    assert copies(vault, run.last) == {**MATCHED, "voice": 1}


def test_a_prompt_that_matches_nothing_brings_the_defaults(vault, model):
    run = vault.claude(UNMATCHED_PROMPT, model=model)

    assert copies(vault, run.last) == {"safety": 1, "organization": 1}


def test_an_always_file_is_in_every_context_once_and_takes_no_slot(vault, model):
    add_to_library(vault, "instructions/voice.md", VOICE)
    prompt = f"{PROMPT}, then commit"

    turns = vault.claude(prompt, prompt, "/compact", prompt, "/clear", prompt, model=model).turns

    for turn in (turns[0], turns[1], turns[3], turns[5]):
        assert copies(vault, turn.last) == {**MATCHED, "git": 1, "voice": 1}


def test_a_notification_from_a_background_job_routes_nothing(vault, model):
    job = {"command": "sleep 1", "description": "Back up and commit the inbox", "run_in_background": True}
    script = {"Add a backlink": [{"tool": "Bash", "input": job}]}
    args = ["--allowedTools", "Bash"]

    asked, notified = vault.claude("Add a backlink", None, model=model, script=script, args=args).turns

    assert notified.last.count("<task-notification>") > asked.last.count("<task-notification>")
    assert copies(vault, notified.last) == {"linking": 1}
    assert notified.shown == []


def test_the_user_sees_one_quiet_line_and_only_when_new_text_is_sent(vault, model):
    first, repeat = vault.claude(PROMPT, PROMPT, model=model).turns

    [line] = first.shown
    quiet = re.search(r"instroute: (\w+), (\w+) \(\d+ tokens\)$", line)
    assert set(quiet.groups()) == set(MATCHED)
    assert quiet.group() not in first.last
    assert repeat.shown == []


def test_an_edit_takes_effect_on_the_next_prompt(vault):
    edit = shell("echo 'Orphans are listed weekly.' >> .instroute/instructions/linking.md")

    before, after = vault.claude(PROMPT, edit, PROMPT).turns

    assert [turn.last.count("Orphans are listed weekly.") for turn in (before, after)] == [0, 1]


def test_a_broken_keymap_brings_the_full_prompt_and_tells_the_user_where(vault, model):
    [keymap] = (vault.project / ".instroute/keymaps").iterdir()
    keymap.write_text("git.md: [git]\nsafety.md: keywords: delete\nlinking.md: [link]\n")

    run = vault.claude(PROMPT, model=model)

    assert PROMPT in run.last
    assert copies(vault, run.last) == EVERY_FILE
    assert sum(f"keymaps/{keymap.name}:2" in line for line in run.shown) == 1


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


def install_and_init(rig, wheel, folder):
    installation = Installation(folder)
    installation.borrow_dependencies()
    installation.pip("install", "--no-index", "--no-deps", wheel)
    rig.run(installation.python, "-m", "instroute", "init", "--starter", "notes")
    return installation


def test_spaces_and_brackets_in_the_project_and_interpreter_paths_do_no_harm(tmp_path, home, wheel):
    rig = Rig(tmp_path, home, tmp_path / "My Notes (2025) [draft]")
    rig.project.mkdir()
    install_and_init(rig, wheel, tmp_path / "Ann's Tools (x86) [new]")

    assert copies(rig, rig.claude(PROMPT).last) == MATCHED


@pytest.mark.parametrize("gone", ["package", "interpreter"])
def test_the_prompt_still_goes_through_once_the_installation_is_gone(rig, tmp_path, wheel, model, gone):
    installation = install_and_init(rig, wheel, tmp_path / "environment")
    assert copies(rig, rig.claude(PROMPT, model=model).last) == MATCHED

    if gone == "package":
        installation.pip("uninstall", "--yes", "instroute")
    else:
        installation.python.unlink()
    run = rig.claude(PROMPT, model=model)

    assert PROMPT in run.last
    assert copies(rig, run.last) == {}
