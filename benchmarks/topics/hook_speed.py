"""The registered command as a whole process, against `python -c pass` in the same environment."""

import argparse
import json
import shlex
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.libraries import Writer
from benchmarks.timing import Process, interleaved_medians
from tests.hosts.installation import (
    Installation,
    bare_environment,
    build_wheel,
    injected_text,
    output_of,
    prompt_event,
    registered_command,
)

MEMORY_TARGET = 30  # MB, with a warm index
# The index distrusts a file that changed a moment ago. A person's next prompt never comes that soon.
SETTLE_SECONDS = 0.2
REQUESTS = (
    "Please update the {} settings, and check that the tests still pass.",
    "Why does {} fail when the list is empty? Find the cause and fix it.",
    "Add a short section on {} to the guide, with one example.",
)
CHECKOUT_FILES = 5000
DUTY = "---\ncommands: [git commit]\nrequires: [make test]\n---\nTest each change.\n"
ROW = "{:<40}{:>9}{:>10}{:>8}{:>8}{:>9}{:>8}  {}"


class Project:
    """An initialised project with a generated library. Each method prepares one run of the hook."""

    def __init__(self, folder: Path, installed: Installation, files: int, pattern_every: int | None = None):
        home = Path(tempfile.mkdtemp(dir=folder))
        self.root = home / "project"
        self.root.mkdir()
        self.env = bare_environment(home)
        output_of(installed.instroute, "init", "--starter", "none", cwd=self.root, env=self.env)
        self.instroute = installed.instroute
        self.command = registered_command(self.root)
        self.baseline = Process([installed.python, "-c", "pass"], self.root, self.env)

        self.writer = Writer(seed=files)
        self.topics = self.writer.library(self.root / ".instroute/instructions", files, pattern_every)
        self.pick = self.writer.random.choice
        time.sleep(SETTLE_SECONDS)
        # A fault would inject too, by way of the full prompt. This command fails if there is one.
        output_of(installed.instroute, "list", cwd=self.root, env=self.env)

    def compile_index(self) -> None:
        """The hook leaves a huge library to `instroute compile`."""
        replace(self.short_prompt(), check=None).seconds()
        output_of(self.instroute, "compile", cwd=self.root, env=self.env)

    def short_prompt(self) -> Process:
        return self.submit(self.request())

    def prompt_of_unknown_words(self) -> Process:
        """Each of its made-up words might be a typo."""
        return self.submit(self.writer.sentence(self.pick(self.pick(self.topics).keywords)))

    def long_prompt(self) -> Process:
        return self.submit(f"{self.request()}\n\n{self.writer.prose(20_000)}")

    def prompt_for_a_pattern(self) -> Process:
        topic = self.pick([topic for topic in self.topics if topic.ticket_prefix])
        return self.submit(self.writer.sentence() + f" See {topic.ticket_prefix}-142.", topic.path.name)

    def prompt_after_an_edit(self) -> Process:
        """The prompt is a keyword that the edit adds, so a stale index cannot pass."""
        path, keyword = self.pick(self.topics).path, f"zq{self.writer.random.getrandbits(32)}"
        text = path.read_text().replace("keywords: [", f"keywords: [{keyword}, ")
        path.write_text(f"{text}- {self.writer.sentence()}\n")
        time.sleep(SETTLE_SECONDS)
        return self.submit(self.writer.sentence(keyword), path.name)

    def prompt_after_a_new_file(self) -> Process:
        topic = self.writer.instruction(self.root / ".instroute/instructions", len(self.topics), with_pattern=False)
        self.topics.append(topic)
        time.sleep(SETTLE_SECONDS)
        return self.submit(self.writer.sentence(" ".join(topic.keywords)), topic.path.name)

    def call_within_a_turn(self) -> Process:
        """A command that fires nothing, after the turn's prompt has been answered."""
        session = str(uuid.uuid4())
        self.submit(self.request(), session=session).seconds()
        return self.shell_call(session=session)

    def whole_call(self) -> Process:
        """All that Claude Code runs for one command that fires nothing: before it, after it and after its batch."""
        session = str(uuid.uuid4())
        self.submit(self.request(), session=session).seconds()
        call = {"tool_name": "Bash", "tool_input": {"command": "ls src"}, "tool_use_id": "call"}
        lines = []
        for name in ("PreToolUse", "PostToolUse", "PostToolBatch"):
            path = self.root.parent / f"{name}.json"
            path.write_text(json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(self.root), **call}))
            lines.append(f"sh -c {shlex.quote(self.command)} < {shlex.quote(str(path))}")
        return Process(["sh", "-c", "; ".join(lines)], self.root, self.env, check=check_silent)

    def small_read(self) -> Process:
        path = self.root / "notes.txt"
        path.write_text(self.writer.prose(4000))
        return self.read(path, lambda reply: reply == "")

    def large_read(self) -> Process:
        """Of the standard library's argparse.py, which is about 100 KB."""
        return self.read(Path(argparse.__file__), lambda reply: "this is a MAP" in reply)

    def add_rules_for_acts(self) -> None:
        """Each file gets a glob and a command, and every tenth a command of git's."""
        rules = {
            topic.path.relative_to(self.root / ".instroute/instructions").as_posix(): {
                "paths": [f"src/{topic.path.stem}/**/*.{{py,ts}}"],
                "commands": [f"{'tool' if number % 10 else 'git'} {topic.path.stem}"],
            }
            for number, topic in enumerate(self.topics)
        }
        next(iter(rules.values()))["commands"].append("git commit")
        (self.root / ".instroute/keymaps").mkdir(exist_ok=True)
        (self.root / ".instroute/keymaps/acts.yaml").write_text(json.dumps(rules))
        time.sleep(SETTLE_SECONDS)

    def add_duty(self) -> None:
        """Make the project a large checkout with a duty, and with one edit that no check has seen."""
        (self.root / ".instroute/instructions/duty.md").write_text(DUTY)
        self.add_files("src", CHECKOUT_FILES)
        self.commit()
        (self.root / "src0/0.py").write_text("edited")

    def commit(self) -> None:
        time.sleep(1)  # git reads each file again that is as new as its index
        for arguments in ("init", "add -A", "-c user.name=a -c user.email=a@example.com commit -m start"):
            output_of("git", *arguments.split(), cwd=self.root, env=self.env)

    def add_files(self, name: str, count: int) -> None:
        """Spread the files over 20 top folders."""
        for number in range(count):
            path = self.root / f"{name}{number % 20}/{number}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"value = {number}\n" * 200)

    def held_commit(self) -> Process:
        return self.shell_call("git add -A && git commit -m work", "no run of `make test`")

    def add_bans(self, count: int) -> None:
        """Half of them deny a command, and half object to a text in any TypeScript or Python file."""
        bans = {}
        for number, topic in enumerate(self.topics[:count]):
            name = topic.path.relative_to(self.root / ".instroute/instructions").as_posix()
            if number % 2:
                bans[name] = {"commands": [f"git {topic.path.stem}"], "deny": True}
            else:
                bans[name] = {"paths": ["**/*.{py,ts}"], "writes": [rf"\b{topic.path.stem}_old\("]}
        first, second = list(bans)[:2]
        bans[first]["writes"].append(r"\bprint\(secret")
        bans[second]["commands"].append("git push --force")
        (self.root / ".instroute/keymaps").mkdir(exist_ok=True)
        (self.root / ".instroute/keymaps/bans.yaml").write_text(json.dumps(bans))
        time.sleep(SETTLE_SECONDS)

    def edit(self, last_line: str = "") -> Process:
        """It adds 10 KB of the standard library's argparse.py to a file, within a turn, and is not held."""
        session = str(uuid.uuid4())
        self.submit(self.request(), session=session).seconds()
        (self.root / "a.py").write_text("first\n")
        code = Path(argparse.__file__).read_text()[20_000:30_000]
        change = {"file_path": str(self.root / "a.py"), "old_string": "first", "new_string": code + last_line}
        event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": change}
        event |= {"session_id": session, "cwd": str(self.root)}
        return Process(["sh", "-c", self.command], self.root, self.env, json.dumps(event), check_silent)

    def shell_call(
        self, command: str = "cd src && git status | head -5", expected: str = "", session: str = ""
    ) -> Process:
        def check(reply: str) -> None:
            if bool(reply) != bool(expected) or expected not in reply:
                raise RuntimeError(f"Unexpected answer to {command}: {reply[:300]!r}")

        event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        event |= {"session_id": session or str(uuid.uuid4()), "cwd": str(self.root)}
        return Process(["sh", "-c", self.command], self.root, self.env, json.dumps(event), check)

    def read(self, path: Path, is_right: Callable[[str], bool]) -> Process:
        def check(reply: str) -> None:
            if not is_right(reply):
                raise RuntimeError(f"Unexpected answer to a read of {path}: {reply[:300]!r}")

        event = {
            "hook_event_name": "PostToolUse",
            "session_id": str(uuid.uuid4()),
            "cwd": str(self.root),
            "tool_name": "Read",
            "tool_input": {"file_path": str(path)},
            "tool_response": {"type": "text", "file": {"content": path.read_text()}},
        }
        return Process(["sh", "-c", self.command], self.root, self.env, json.dumps(event), check)

    def request(self) -> str:
        return self.pick(REQUESTS).format(self.pick(self.pick(self.topics).keywords))

    def submit(self, prompt: str, expected: str = ".md", session: str = "") -> Process:
        """By default each run is a new session, so that no text counts as sent."""
        event = prompt_event(self.root, prompt, session=session or str(uuid.uuid4()))
        return Process(["sh", "-c", self.command], self.root, self.env, event, partial(check_sent, expected))


def check_sent(expected: str, reply: str) -> None:
    if expected not in injected_text(reply):
        raise RuntimeError(f"The hook did not inject {expected}. Its reply began: {reply[:300]!r}")


def check_silent(reply: str) -> None:
    if reply:
        raise RuntimeError(f"The hook answered a call that fires nothing: {reply[:300]!r}")


def report(
    case: str,
    project: Project,
    prepare: Callable[[Project], Process],
    target: float,
    memory_target: int | None = MEMORY_TARGET,
    rounds: int = 60,
) -> None:
    hook, baseline = interleaved_medians(lambda: prepare(project).seconds(), project.baseline.seconds, rounds=rounds)
    megabytes = max(prepare(project).peak_megabytes() for _ in range(3))
    met = hook / baseline <= target and (memory_target is None or megabytes < memory_target)
    times = f"{hook * 1000:.1f}", f"{baseline * 1000:.1f}", f"{hook / baseline:.2f}x", f"{target}x"
    memory = f"{megabytes:.1f}", memory_target or "-"
    print(ROW.format(case, *times, *memory, "met" if met else "MISSED"), flush=True)


def install_wheel(folder: Path) -> Installation:
    installed = Installation(folder / "environment")
    installed.pip("install", "--compile", build_wheel(folder / "dist"))
    if found := list(installed.site_packages.glob("*.pth")):
        raise RuntimeError(f"{found[0].name} slows every start of Python, which would flatter the ratios.")
    return installed


def report_duties(project: Project) -> None:
    project.add_duty()
    report("A duty, a prompt", project, Project.short_prompt, 1.85)
    report("A duty, a call that cannot bear on it", project, Project.call_within_a_turn, 1.8)
    report_commit = partial(report, project=project, prepare=Project.held_commit, memory_target=None, rounds=20)
    report_commit("A held commit, 5,000 tracked files", target=12)
    with (project.root / "large.bin").open("wb") as file:
        file.truncate(10**9)
    report_commit("The same, an untracked file of 1 GB", target=12)
    project.add_files("data", 10_000)
    report_commit("The same, and 10,000 untracked files", target=15)


def run(data: Path | None) -> None:
    # A call whose path says "instroute" may change the library, and would take longer than a user's does.
    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        folder = Path(temporary).resolve()
        project = partial(Project, folder, install_wheel(folder))
        print(ROW.format("Medians", "hook ms", "pass ms", "ratio", "target", "peak MB", "target", ""))
        small = project(5)
        report("5 files", small, Project.short_prompt, 1.85)
        report("5 files, made-up words", small, Project.prompt_of_unknown_words, 2.0)
        report("5 files, a call that fires nothing", small, Project.call_within_a_turn, 1.6)

        medium = project(500)
        report("500 files", medium, Project.short_prompt, 2.0)
        report("500 files, made-up words", medium, Project.prompt_of_unknown_words, 2.2)
        report("500 files, a call that fires nothing", medium, Project.call_within_a_turn, 1.6)
        report("500 files, a whole call, three events", medium, Project.whole_call, 4.8)
        report("500 files, a 20 KB prompt", medium, Project.long_prompt, 3)
        report("500 files, a read left alone", medium, Project.small_read, 2.0)
        report("500 files, a map of 100 KB of code", medium, Project.large_read, 12, None, rounds=20)
        report("500 files, after one edit", medium, Project.prompt_after_an_edit, 35, None, rounds=9)
        report("500 files, after one new file", medium, Project.prompt_after_a_new_file, 75, None, rounds=5)

        report("500 files, a command", medium, Project.shell_call, 2.0)
        medium.add_rules_for_acts()
        report("500 rules, a command that is none", medium, Project.shell_call, 3.5)
        report("500 rules, one only in quotes", medium, lambda one: one.shell_call("echo 'git commit'"), 3.5)
        report("500 rules, a prompt", medium, Project.short_prompt, 2.0)

        report_duties(project(5))

        banned = project(500)
        banned.add_bans(100)
        report("100 bans, a call with none of the words", banned, Project.call_within_a_turn, 1.8)
        report("100 bans, a command that is parsed", banned, lambda one: one.shell_call("echo 'git push --force'"), 3.4)
        report("100 bans, 10 KB with none of the words", banned, Project.edit, 2.0)
        report("100 bans, 10 KB that are searched", banned, lambda one: one.edit("# reprint(secret"), 3.4)

        patterned = project(500, pattern_every=10)
        report("500 files, 50 patterns, none matches", patterned, Project.short_prompt, 4)
        report("500 files, 50 patterns, one matches", patterned, Project.prompt_for_a_pattern, 4)

        huge = project(5000)
        huge.compile_index()
        report("5,000 files", huge, Project.short_prompt, 4.5)
        report("5,000 files, a call that fires nothing", huge, Project.call_within_a_turn, 1.6)
        report("5,000 files, after one edit", huge, Project.prompt_after_an_edit, 250, 300, rounds=5)
