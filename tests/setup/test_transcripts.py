"""Finding and reading the hosts' transcripts. tests/hosts/test_replay.py does so with those of the real clients."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from transcript_support import START, ClaudeTranscript, CodexTranscript

from instroute.hosts import transcripts
from instroute.hosts.claude.setup import SETUP as CLAUDE
from instroute.hosts.codex.setup import SETUP as CODEX
from instroute.hosts.recordings import Call, Compaction, HostText, Interruption, Prompt, Request, Usage

PATCH = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
OWN_TEXT = "<instroute>\nA rule.\n</instroute>"
both_hosts = pytest.mark.parametrize(
    ("host", "writer"), [(CLAUDE, ClaudeTranscript), (CODEX, CodexTranscript)], ids=["claude", "codex"]
)


@pytest.fixture
def claude(project):
    return ClaudeTranscript(project)


@pytest.fixture
def codex(project):
    return CodexTranscript(project)


@pytest.fixture
def steps(home):
    def read(transcript, kind=object):
        host = CLAUDE if isinstance(transcript, ClaudeTranscript) else CODEX
        return [step for step in host.read_transcript(transcript.save(home)).steps if isinstance(step, kind)]

    return read


def kinds(steps):
    return [type(step) for step in steps]


@pytest.mark.git
@both_hosts
def test_finds_the_project_its_subfolders_and_its_worktrees_only(host, writer, home, project):
    worktree = project.with_name("elsewhere")
    git = ["git", "-c", "user.name=T", "-c", "user.email=t@example.com"]
    for command in (["init"], ["commit", "--allow-empty", "-m", "First"], ["worktree", "add", worktree]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    ours = [writer(folder).prompt("Hi").save(home) for folder in (project, project / "api", worktree)]
    for name in ("project-api", "project2", "other"):
        writer(project.with_name(name)).prompt("Hi").save(home)

    assert host.find_transcripts(project) == sorted(ours)


@both_hosts
def test_finds_them_in_a_moved_user_folder(host, writer, home, project, monkeypatch):
    assert host.find_transcripts(project) == []
    path = writer(project).prompt("Hi").save(home / "moved")
    monkeypatch.setenv(host.folder_variable, str(home / "moved" / f".{host.name}"))

    assert host.find_transcripts(project) == [path]


def test_finds_an_archived_rollout(codex, home, project):
    path = codex.prompt("Hi").save(home)
    archived = home / ".codex/archived_sessions" / path.name
    os.renames(path, archived)

    assert CODEX.find_transcripts(project) == [archived]


def test_a_compressed_rollout_is_read_and_a_damaged_one_is_not(codex, home, project):
    plain = codex.prompt("Hi").reply("ok").save(home)
    recording = CODEX.read_transcript(plain)
    path = plain.rename(f"{plain}.zst")
    assert CODEX.read_transcript(path) is None

    path.write_bytes(zstandard.compress(path.read_bytes()))

    assert CODEX.find_transcripts(project) == [path]
    assert CODEX.read_transcript(path) == recording


def test_a_subagents_transcript_is_left_out(claude, home, project):
    child = CodexTranscript(project, source={"subagent": "review"})
    for host, transcript in [(CLAUDE, claude.prompt("Look", isSidechain=True)), (CODEX, child.prompt("Look"))]:
        assert host.read_transcript(transcript.save(home)) is None
        assert host.find_transcripts(project) == []


def test_a_host_does_not_take_anothers_transcript(claude, codex, home):
    assert CODEX.read_transcript(claude.prompt("Hi").save(home)) is None
    assert CLAUDE.read_transcript(codex.prompt("Hi").save(home)) is None


def test_the_launch_folder_is_known_after_the_agent_has_left_it(claude, home, project):
    claude.cwd = str(project / "api")

    recording = CLAUDE.read_transcript(claude.prompt("Hi").save(home))

    assert (recording.launched_in, recording.started) == (str(project), START)


def test_the_rows_of_one_reply_are_one_request(claude, steps, project):
    claude.prompt("Go").reply("I will look.", ("a", "Read", {"file_path": "a.py"}), ("b", "Bash", {"command": "ls"}))
    claude.result("b", "Exit code 1", is_error=True).result("a", "text " * 100)

    _, request, read, shell = steps(claude)

    assert request.usage == Usage(3, 500, 20_000, 50)
    assert (read.tool.paths, read.failed) == ([str(project / "a.py")], False)
    assert (shell.tool.command, shell.failed) == ("ls", True)
    assert read.result_tokens == pytest.approx(100, rel=0.2)


def test_prompts_are_as_the_hook_got_them(claude, steps):
    notification = "<task-notification>Done</task-notification>"
    claude.prompt("<command-message>x</command-message>\n<command-name>/ship</command-name>")
    claude.prompt(
        "<command-message>x</command-message><command-name>/ship</command-name><command-args>a</command-args>"
    )
    claude.prompt("The skill's body", isMeta=True).prompt("<command-name>/cost</command-name>")
    claude.prompt("<bash-input>ls</bash-input>").prompt("[Request interrupted by user]").prompt(notification)
    claude.attachment("queued_command", prompt="And this")

    prompts = [(prompt.text, prompt.in_mid_turn) for prompt in steps(claude, Prompt)]

    assert prompts == [("/ship", False), ("/ship a", False), (notification, False), ("And this", True)]


def test_errors_subagents_instructions_and_repeated_rows_add_no_text(claude, steps):
    claude.prompt("Go").attachment("hook_additional_context", content=[OWN_TEXT])
    claude.row("attachment", attachment={"type": "instructions"}, rendered=[{"content": "A rule."}])
    claude.row("assistant", isApiErrorMessage=True, message={"content": "API Error"})
    claude.row("assistant", message={"model": "<synthetic>", "content": "No response requested."})
    claude.prompt("A task", isSidechain=True).prompt(f"Stop hook feedback:\n{OWN_TEXT}", isMeta=True)
    claude.rows.append(claude.rows[0])

    assert kinds(steps(claude)) == [Prompt, Interruption]


def test_an_abandoned_branch_was_paid_for(claude, steps):
    claude.prompt("One").reply("ok").prompt("Two").reply("ok")
    claude.prompt("Two again", parentUuid=claude.rows[1]["uuid"]).reply("ok")

    assert len(steps(claude, Request)) == 3


@both_hosts
def test_a_forks_copy_of_a_request_keeps_its_id(host, writer, project, steps):
    parent = writer(project).prompt("One").reply("ok")
    fork = writer(project)
    fork.rows += [row for row in parent.rows if row["type"] != "session_meta"]
    fork.total = 20_000

    copied, own = steps(fork.prompt("Two").reply("ok"), Request)

    assert copied.id == steps(parent, Request)[0].id != own.id


def test_a_compaction_is_one_step_although_a_hook_speaks_inside_it():
    recording = CLAUDE.read_transcript(Path(__file__).parents[1] / "data/payloads/claude-transcript-auto-compact.jsonl")

    [compaction] = [step for step in recording.steps if isinstance(step, Compaction)]

    assert compaction.summary_tokens > 100
    assert not recording.is_partial


def test_reads_are_compared_by_their_text(claude, steps):
    claude.read("a", "één").read("a", "één").read("a", "two", limit=1).read("a", "[instroute: this is a MAP of a")

    first, same, part, mapped = [call.read for call in steps(claude, Call)]

    assert first == same
    assert (first.size, first.is_whole, part.is_whole, mapped) == (5, True, False, None)
    assert part.digest != first.digest


def test_large_contents_are_counted_but_not_kept(claude, codex, steps):
    image = {"type": "image", "source": {"data": "A" * 1_000_000}}
    claude.call("Write", {"file_path": "a", "content": "word " * 100_000}, [image])
    codex.call("apply_patch", PATCH.replace("+x", "+word\n" * 100_000 + "*** Add File: b.py"))

    [write], [patch] = steps(claude, Call), steps(codex, Call)

    assert write.input_tokens > 90_000 and write.result_tokens < 2_000
    assert len(repr([vars(write.tool), vars(patch.tool)])) < 3_000
    assert "*** Add File: b.py" in patch.tool.command


def test_a_declined_or_unanswered_call_has_failed(claude, codex, steps):
    claude.call("Bash", {"command": "ls"}, OWN_TEXT, is_error=True).reply(("a", "Bash", {"command": "ls"}))
    codex.call("exec_command", {"cmd": "ls"}, f"Command blocked by PreToolUse hook: {OWN_TEXT}")
    codex.item("function_call", call_id="a", name="exec_command", arguments="{}")

    for transcript in (claude, codex):
        assert [(call.failed, call.result_tokens) for call in steps(transcript, Call)] == [(True, 0), (True, 0)]


@pytest.mark.parametrize(
    ("name", "arguments", "seen"),
    [
        ("exec_command", {"cmd": "git status"}, ("Bash", "git status")),
        ("shell_command", {"command": "git status"}, ("Bash", "git status")),
        ("shell", {"command": ["bash", "-lc", "git status"]}, ("Bash", "git status")),
        ("shell", {"command": ["cat", "a b"]}, ("Bash", "cat 'a b'")),
        ("shell", {"command": ["apply_patch", PATCH]}, ("apply_patch", PATCH)),
        ("exec_command", {"cmd": f"apply_patch <<'END'\n{PATCH}\nEND"}, ("apply_patch", PATCH)),
        ("apply_patch", PATCH, ("apply_patch", PATCH)),
        ("apply_patch", {"input": PATCH}, ("apply_patch", PATCH)),
    ],
)
def test_codexs_calls_are_named_as_for_its_hook(codex, steps, name, arguments, seen):
    [call] = steps(codex.call(name, arguments), Call)

    assert (call.tool.name, call.tool.command) == seen


def test_codexs_usage_counts_once_and_without_its_cached_part(codex, steps):
    codex.prompt("Go").call("query", {}, namespace="mcp__db")
    codex.rows.append(codex.rows[-1])
    codex.event("token_count", info=None).reply("Done")

    assert [request.usage for request in steps(codex, Request)] == [Usage(5_000, 0, 15_000, 50)] * 2
    assert steps(codex, Call)[0].tool.name == "mcp__db__query"


def test_an_older_rollout_has_its_usage_before_the_reply(codex, steps):
    codex.message("user", "Go").event("user_message", message="Go").usage(16_000)
    codex.item("function_call", call_id="a", name="shell", arguments="{}").item("function_call_output", call_id="a")
    codex.usage(17_000).message("assistant", "Done")

    assert kinds(steps(codex)) == [Prompt, Request, Call, Request]
    assert [request.usage.input for request in steps(codex, Request)] == [16_000, 17_000]


def test_what_codex_adds_is_told_from_instructions_and_prompts(codex, steps):
    codex.message("user", "# AGENTS.md instructions for /a\n\nA rule.").message("developer", OWN_TEXT)
    codex.message("user", "<environment_context>bash</environment_context>").event("task_started").prompt("Go")
    codex.call("exec_command", {"cmd": "ls"}).prompt("And this").row("compacted", message="So far")

    assert kinds(steps(codex)) == [HostText, Prompt, Request, Call, Prompt, Compaction]
    assert [prompt.in_mid_turn for prompt in steps(codex, Prompt)] == [False, True]


@both_hosts
@pytest.mark.parametrize(("limit", "texts"), [("MAX_LINE_BYTES", ["One", "Three"]), ("MAX_BYTES", ["One"])])
def test_a_huge_line_or_file_is_read_in_part(host, writer, limit, texts, home, project, monkeypatch):
    monkeypatch.setattr(transcripts, limit, 2_000)

    recording = host.read_transcript(writer(project).prompt("One").prompt("x" * 9_000).prompt("Three").save(home))

    assert [step.text for step in recording.steps] == texts
    assert recording.is_partial


@both_hosts
def test_a_transcript_that_is_cut_short_is_read_in_part(host, writer, home, project):
    path = writer(project).prompt("One").prompt("Two").save(home)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")[:-20])

    recording = host.read_transcript(path)

    assert ([step.text for step in recording.steps], recording.is_partial) == (["One"], True)


@both_hosts
@pytest.mark.parametrize("content", [b"", b"\xff\0\xfe", b"[" * 100_000, b'{"cwd": 1, "payload": []}'], ids=range(4))
def test_any_other_file_is_no_transcript(host, writer, content, home, project):
    path = writer(project).save(home)
    path.write_bytes(content)

    assert (host.find_transcripts(project), host.read_transcript(path)) == ([], None)


def places_in(value):
    """Yield each container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def varied_transcripts():
    claude = ClaudeTranscript("/a", "c").prompt("Go").read("a", "x").call("Agent", {"prompt": "Look"}).compact()
    claude.attachment("queued_command", prompt="More").attachment("hook_success", content="x").attachment("file")
    codex = CodexTranscript("/a", "c").prompt("Go").call("shell", {"command": ["ls"], "workdir": "b"}).reply("ok")
    for kind in ("CommandExecution", "FileChange", "McpToolCall"):
        item = {"type": kind, "id": "exec-1", "command": ["ls"], "cwd": "/a", "changes": {"a": {"type": "add"}}}
        codex.event("item_completed", item=item)
    codex.row("compacted", message="So far", replacement_history=[{"content": "Go"}])
    return [(CLAUDE, claude), (CODEX, codex)]


ODD_VALUES = [None, True, -1, 10**400, float("nan"), "", "\0", "\ud800", "0001-01-01", [], [[]], [{}], {"type": []}]


@settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, 1_000), st.sampled_from(ODD_VALUES)), min_size=1, max_size=10))
def test_no_value_in_a_row_is_a_crash(home, changes):
    for host, transcript in varied_transcripts():
        places = list(places_in(transcript.rows))
        for number, value in changes:
            container, key = places[number % len(places)]
            container[key] = value

        recording = host.read_transcript(transcript.save(home))

        for step in recording.steps if recording else ():
            numbers = [value for value in (*step, *getattr(step, "usage", ())) if isinstance(value, int | float)]
            assert min(numbers) >= 0
            json.dumps(numbers, allow_nan=False)
