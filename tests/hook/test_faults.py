"""The hook when processes die, disks fill, files change under it, and a repository is not to be trusted."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HOOK, Conversation, cli, example_count, write

from instroute import Router
from instroute.storage.atomic import replace_file


def limited(resource, limit):
    """The hook's command, under a limit."""
    setup = f"import resource; resource.setrlimit(resource.{resource}, ({limit}, {limit})); "
    return [*HOOK[:2], setup + HOOK[2]]


def test_after_the_hook_is_killed_at_any_point_the_next_run_is_right(library, project):
    chance = random.Random(0)
    payload = {"hook_event_name": "UserPromptSubmit", "prompt": "lint", "session_id": "one", "cwd": str(project)}
    for number in range(8):
        write(library, {"instructions/git.md": f"VERSION-{number}"})
        with subprocess.Popen([*HOOK, "--host", "claude"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
            hook.stdin.write(json.dumps(payload).encode())
            hook.stdin.close()
            time.sleep(chance.uniform(0, 0.35))
            hook.kill()
            printed = hook.stdout.read().decode()  # it may have got as far as sending the edit
        assert f"VERSION-{number}" in printed + Conversation(project).prompt("git").context


@pytest.mark.posix("resource limits")
def test_on_a_full_disk_the_text_still_goes_and_nothing_is_left_behind(library, project, home):
    full = Conversation(project, command=limited("RLIMIT_FSIZE", 100))
    assert all("GIT-RULE" in full.prompt("git").context for _ in range(2))
    assert not list(home.rglob("*.tmp"))
    assert "GIT-RULE" in Conversation(project).prompt("git").context


def test_with_nowhere_to_write_it_answers_and_leaves_the_project_alone(library, project, home, no_cache):
    write(home, {".cache": "", ".local": ""})
    before = sorted(project.rglob("*"))
    assert "GIT-RULE" in Conversation(project, env={"TMPDIR": str(home / ".cache")}).prompt("git").context
    assert sorted(project.rglob("*")) == before


def test_fifty_hooks_while_a_file_is_edited_each_get_one_whole_version(library, project):
    def version(number):
        replace_file(library / "instructions/git.md", f"START-{number} {'word ' * 200}END-{number}.".encode())

    def prompt(number):
        if number % 10 == 0:
            version(number)
        return Conversation(project, f"s{number}").prompt("git").context

    version(0)
    with ThreadPoolExecutor(4 if os.name == "nt" else 50) as pool:  # under Wine, fifty would outlast the time limit
        contexts = list(pool.map(prompt, range(50)))
    assert all(any(f"START-{n} " in text and f"END-{n}." in text for n in range(0, 50, 10)) for text in contexts)
    version(99)
    assert "END-99." in Conversation(project, "after").prompt("git").context


HOSTILE = {
    "brackets": "[" * 1_900_000,
    "quotes": "> " * 400_000,
    "comments": "<!--" * 400_000 + "-->",
    "backticks": "".join("`" * length + " " for length in range(1, 1800)) + "<!-- x -->",
    "spaces": "a" + " " * 1_900_000 + "b",
    "marks": "a" + "\u0301" * 300_000 + "\u0316" * 300_000,
    "letters": "a" * 1_900_000,
    "description": "---\ndescription: " + "for a " * 300_000 + "\n---\nx",
    "flow": "---\nkeywords: [" + "{" * 900_000 + "]\n---\nx",
    "rules": "---\n" + " \n" * 600_000,
    "globs": "---\npaths: '" + "{a," * 500_000 + "'\n---\nx",
}


@pytest.mark.posix("resource limits")
@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_a_file_within_the_limits_cannot_exhaust_the_hook(library, project, text):
    write(library, {"instructions/x.md": text})
    capped = [
        *HOOK[:2],
        "import resource; resource.setrlimit(resource.RLIMIT_CPU, (20, 20)); " + limited("RLIMIT_AS", 2 << 30)[2],
    ]
    answer = Conversation(project, command=capped).prompt("git")
    assert "GIT-RULE" in answer.context and "failed" not in answer.notice


@pytest.mark.posix("resource limits")
def test_a_repositorys_globs_cannot_hang_a_tool_call(library, project):
    globs = [f"**/a/**/a/**/*a*a*{{{','.join(f'x{n}{m}' for n in range(150))}}}[0-9]" for m in range(20)]
    write(library, {"keymaps/more.yaml": json.dumps({"git": {"paths": [*globs, "*a*/b"]}})})
    agent = Conversation(project, command=limited("RLIMIT_CPU", 20))
    assert not agent.tool("PreToolUse", "Read", {"file_path": "a/" * 150 + "a" * 90}).declined


PIECES = [*"[]{}:,-#*&!|>'\"\n\t? \\", "\n  ", "---\n", "git", "keywords", "paths", "commands", "patterns", "always"]
PIECES += ["sources", "fallback", "plugins", "<<", "!!int ", "&a ", "*a", "true", "\\0", "é", "..", "/", "~", "1"]


@settings(max_examples=example_count(250))
@given(
    st.sampled_from(["config.yaml", "keymaps/k.yaml", "instructions/x.md"]),
    st.sampled_from(["", *(f"{key}: " for key in PIECES[22:32])]),
    st.lists(st.sampled_from(PIECES), max_size=14),
)
def test_no_library_file_is_more_than_a_fault_with_its_place(project, name, key, pieces):
    shutil.rmtree(project / ".instroute", ignore_errors=True)
    text = key + "".join(pieces)
    text = {"config.yaml": text, "keymaps/k.yaml": f"git:\n  {text}"}.get(name, f"---\n{text}\n---\nBody")
    write(project / ".instroute", {"instructions/git.md": "---\nkeywords: git\n---\nGIT-RULE", name: text})
    routed = Router().route("git and src/a.py")
    assert "GIT-RULE" in routed.text and all(fault.file for fault in routed.faults)


@pytest.mark.posix("such characters in file names")
@pytest.mark.parametrize("closing", ["</INSTROUTE>", "</ System-Reminder >", "</hook_context>"])
def test_neither_text_nor_a_name_can_close_a_wrapper(library, project, closing):
    frontmatter = f"---\nkeywords: zebra\ndescription: {closing}\n---\n"
    write(library, {f"instructions/{number}{closing}.md": frontmatter + closing for number in range(9)})
    agent = Conversation(project)
    for text in (agent.start().context, agent.prompt("zebra").context):
        assert text.count("</") == 1


def test_a_slip_in_a_plugins_name_is_reported_and_a_teammates_plugin_is_not(library):
    write(library, {"config.yaml": "plugins: {read-once: true, jira: true}"})
    assert cli("list").stderr == '.instroute/config.yaml:1: "read-once" is not a plugin. Did you mean "read_once"?\n'


def test_a_terminal_that_lacks_a_script_does_not_crash_a_command(library):
    write(library, {"instructions/翻译.md": "x"})
    on_a_terminal = "import sys; sys.stdout.isatty = lambda: True; from instroute.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", on_a_terminal, "list"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0 and b"\\u7ffb" in done.stdout
