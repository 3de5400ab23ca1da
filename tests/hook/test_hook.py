import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import DATA, HOOK, Conversation, run_hook, write


@pytest.fixture
def conversation(library, project):
    return Conversation(project)


def recorded(name, project):
    return json.loads((DATA / f"payloads/claude-{name}.json").read_text()) | {"cwd": str(project)}


def test_new_text_comes_with_one_quiet_line_unless_turned_off(conversation, library):
    answer = conversation.prompt("commit the pytest fix")
    assert answer.output["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert re.fullmatch(r"instroute: (git, testing|testing, git) \(\d+ tokens\)", answer.notice)
    write(library, {"config.yaml": "notify: false"})
    assert list(conversation.prompt("lint").output) == ["hookSpecificOutput"]


def test_text_goes_once_and_a_reminder_waits_ten_prompts(conversation):
    answers = [conversation.prompt("commit") for _ in range(13)]
    assert [number for number, one in enumerate(answers) if "GIT-RULE" in one.context] == [0]
    assert [number for number, one in enumerate(answers) if "Still applies" in one.context] == [10]
    assert [number for number, one in enumerate(answers) if one.notice] == [0]


def test_defaults_go_once_and_get_no_reminder(conversation):
    assert "SAFETY-RULE" in conversation.prompt("hello").context
    assert conversation.prompt("hello again").output == {}


def test_what_is_already_there_uses_no_slot(conversation):
    conversation.prompt("git")
    context = conversation.prompt("git delete lint publish").context
    assert context.count("-RULE") == 3 and "GIT-RULE" not in context


def test_only_edited_text_goes_again(conversation, library):
    def after_saving(text):
        write(library, {"instructions/git.md": text})
        return conversation.prompt("git").context

    after_saving("# A\nFIRST\n# B\nSECOND\n")
    edited = after_saving("# A\nFIRST\n# B\nCHANGED\n")
    assert "CHANGED" in edited and "edited" in edited and "FIRST" not in edited
    assert "SECOND" in after_saving("# A\nFIRST\n# B\nSECOND\n")
    assert "Text was removed" in after_saving("# A\nFIRST\n")
    assert "a section that was sent is gone" in after_saving("# C\nTHIRD\n")


def test_matches_past_the_slots_and_pointers_are_named_once(conversation, library):
    write(library, {f"instructions/z{number}.md": "---\nkeywords: zebra\n---\nText" for number in range(9)})
    context = conversation.prompt("zebra").context
    assert all(f"z{number}.md" in context for number in range(9))


def test_conversations_do_not_share_a_ledger(conversation, project):
    conversation.prompt("git")
    assert "GIT-RULE" in Conversation(project, session="../other").prompt("git").context


def test_always_goes_at_the_start_and_not_again_on_resume(conversation, library):
    write(library, {"keymaps/more.yaml": "style: {always: true}"})
    assert "STYLE-RULE" in conversation.start().context
    assert "STYLE-RULE" not in conversation.prompt("git").context
    assert conversation.start("resume").output == {}


def test_compaction_restores_always_and_the_latest_matches_and_names_the_others(conversation, library):
    write(library, {"keymaps/more.yaml": "style: {always: true}"})
    for prompt in ("publish", "delete", "pytest", "git"):
        conversation.prompt(prompt)
    context = conversation.start("compact").context
    assert re.findall(r"\w+-RULE", context) == ["STYLE-RULE", "GIT-RULE", "TESTING-RULE", "SAFETY-RULE"]
    assert "release.md" in context
    assert re.findall(r"\w+-RULE", conversation.prompt("git publish").context) == ["RELEASE-RULE"]


def test_clear_empties_the_ledger(conversation):
    conversation.prompt("git")
    assert "GIT-RULE" not in conversation.start("clear").context
    assert "GIT-RULE" in conversation.prompt("git").context


@pytest.mark.parametrize("name", ["shell-notification", "subagent-notification"])
def test_a_machines_message_routes_nothing(library, project, name):
    assert run_hook(recorded(f"UserPromptSubmit-{name}", project)).output == {}


def test_recorded_payloads_are_understood(library, project):
    write(library, {"keymaps/more.yaml": "style: {always: true}\nrelease: [ship]"})
    assert "STYLE-RULE" in run_hook(recorded("SessionStart-startup", project)).context
    assert "SAFETY-RULE" in run_hook(recorded("UserPromptSubmit", project)).context
    assert "RELEASE-RULE" in run_hook(recorded("UserPromptSubmit-slash-command", project)).context


def test_the_launch_folder_decides_the_library_wherever_the_agent_goes(library, project, tmp_path):
    elsewhere = Conversation(tmp_path, env={"CLAUDE_PROJECT_DIR": str(project)})
    assert "GIT-RULE" in elsewhere.prompt("git").context


def test_a_second_registration_adds_nothing(library, project):
    payload = recorded("UserPromptSubmit", project) | {"prompt": "git delete lint publish pytest"}
    assert run_hook(payload).context.count("-RULE") == 3
    assert run_hook(payload, command=[sys.executable, "-I", *HOOK[1:]]).output == {}


def test_it_can_be_switched_off(library, project):
    assert Conversation(project, env={"INSTROUTE": "off"}).prompt("git").output == {}


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"hello",
        b'{"prompt": "git',
        b"[]",
        b"\xff\xfe",
        b"[" * 100_000,
        b"{}",
        b'{"hook_event_name": "UserPromptSubmit"}',
    ],
    ids=lambda stdin: repr(stdin[:20]),
)
def test_unusable_input_gets_silence(library, stdin):
    assert run_hook(stdin).output == {}


def test_an_unknown_host_or_option_does_not_block(library):
    assert "not a host" in run_hook({}, "--what", host="nobody").stderr


@pytest.mark.parametrize("prompt", ["git \ud83d", "log line /a/b 漢 " * 300_000 + "git"], ids=["surrogate", "5 MB"])
def test_odd_prompts_are_routed(conversation, prompt):
    assert "GIT-RULE" in conversation.prompt(prompt).context


def test_without_a_session_id_text_goes_every_time(library):
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": "git"}
    assert all("GIT-RULE" in run_hook(payload).context for _ in range(2))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"GIT-RULE", b"BAD-RULE"),
        lambda data: data[::-1],
    ],
    ids=["empty", "cut", "changed", "garbage"],
)
def test_damaged_cache_and_state_are_rebuilt(conversation, project, home, damage):
    conversation.prompt("lint")
    for file in filter(os.path.isfile, home.rglob("*")):
        file.write_bytes(damage(file.read_bytes()))
    assert "GIT-RULE" in conversation.prompt("git").context


@pytest.mark.posix("user ids")
def test_with_an_unwritable_home_it_still_caches_and_sends_once(conversation, home, tmp_path, no_cache):
    write(home, {".cache": "a file", ".local": "a file"})
    assert ["GIT-RULE" in conversation.prompt("git").context for _ in range(2)] == [True, False]
    assert len(list((tmp_path / "tmp").glob("instroute-*"))) == 2


def test_twenty_hooks_at_once_on_a_cold_cache_all_answer(library, project):
    with ThreadPoolExecutor(4 if os.name == "nt" else 20) as pool:  # under Wine, twenty would outlast the time limit
        answers = pool.map(lambda number: Conversation(project, f"s{number}").prompt("git"), range(20))
    assert all("GIT-RULE" in answer.context for answer in answers)


def test_state_holds_no_prompt_text_and_expires(conversation, project, home):
    conversation.prompt("git platypus")
    assert not any(b"platypus" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    ledgers = home / ".local/state/instroute/ledgers"
    old = list(ledgers.iterdir())
    for file in old:
        os.utime(file, (0, time.time() - 31 * 24 * 3600))
    Conversation(project, "later").prompt("git")
    assert [file.name for file in old if file.exists()] == ["expired"]


def test_the_warm_path_imports_no_heavy_library(library, project):
    write(library, {"keymaps/more.yaml": "style: {patterns: ['ticket-\\d+']}"})
    conversation = Conversation(project, command=[sys.executable, "-X", "importtime", *HOOK[1:]])
    time.sleep(0.05)  # a stamp from this very moment is not trusted
    conversation.prompt("lint")
    answer = conversation.prompt("git")
    imported = {line.rpartition("|")[2].strip() for line in answer.stderr.partition("| site\n")[2].splitlines()}
    assert "GIT-RULE" in answer.context and "instroute.routing.pack" in imported
    assert not imported & {"pluggy", "yaml", "tiktoken", "click", "re", "regex", "json", "typing", "collections"}
    assert not imported & {"instroute.routing.router", "instroute.routing.holds", "instroute.index.acts"}


def test_a_shell_call_that_writes_nothing_loads_no_step_after_matching(library, project):
    conversation = Conversation(project, command=[sys.executable, "-X", "importtime", *HOOK[1:]])
    time.sleep(0.05)  # a stamp from this very moment is not trusted
    conversation.prompt("lint")
    answers = conversation.prompt("git"), conversation.tool("PreToolUse", "Bash", {"command": "ls"})
    by_prompt, by_call = ({word for word in answer.stderr.split() if ".routing." in word} for answer in answers)
    assert "instroute.routing.steps" in by_call
    assert by_call - by_prompt <= {"instroute.routing.calls"}
    assert not by_call & {"instroute.routing.choose", "instroute.routing.pack", "instroute.routing.messages"}


def test_a_ledger_of_another_version_starts_afresh(library, project):
    other_version = "import instroute.routing.state as state; state.VERSION += 1; "
    assert "GIT-RULE" in Conversation(project, command=[*HOOK[:2], other_version + HOOK[2]]).prompt("git").context
    assert ["GIT-RULE" in Conversation(project).prompt("git").context for _ in range(2)] == [True, False]


def test_a_hook_that_is_stuck_ends_itself(library):
    impatient = "import instroute.hook; instroute.hook._MAX_SECONDS = 1; " + HOOK[2]
    with subprocess.Popen([*HOOK[:2], impatient, "--host", "claude"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(timeout=30) != 2  # which would block the prompt
