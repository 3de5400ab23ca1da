"""`instroute replay` and `audit` as whole processes, on 200 generated conversations of 1 MB each."""

import json
import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.libraries import Topic, Writer
from benchmarks.timing import Process
from tests.hosts.installation import bare_environment, output_of
from tests.transcript_support import START, ClaudeTranscript

CONVERSATIONS = 200
BYTES_EACH = 1_000_000
INSTRUCTIONS = 50
SECONDS_TARGET = 10
MEMORY_TARGET = 300  # MB
COMMANDS = ("git status", "git diff {}", "pytest -q {} | tail -20", "grep -rn TODO {}", "git commit -m Fix {}")
RULES_FOR_ACTS = {
    "commits": "commands: [git commit]\nrequires: [pytest]",
    "testing": "commands: [pytest]",
    "api": "paths: ['src/part1/**']",
}


class Author:
    """Writes conversations in which each prompt is followed by reads, edits and commands."""

    def __init__(self, root: Path, writer: Writer, topics: list[Topic]) -> None:
        self.root = root
        self.writer = writer
        self.topics = topics
        self.random = writer.random
        self.texts = [writer.prose(round(self.random.lognormvariate(8.3, 1))) for _ in range(200)]

    def conversation(self, number: int) -> ClaudeTranscript:
        transcript = ClaudeTranscript(self.root, start=START + number * 3600)
        size = 0
        while size < BYTES_EACH:
            written = len(transcript.rows)
            self.add_turn(transcript)
            size += len(json.dumps(transcript.rows[written:], separators=(",", ":")))
        return transcript

    def add_turn(self, transcript: ClaudeTranscript) -> None:
        keyword = self.random.choice(self.random.choice(self.topics).keywords)
        transcript.prompt(self.writer.sentence(keyword) + self.writer.prose(100))
        for _ in range(self.random.randint(2, 16)):
            path = f"src/part{self.random.randrange(10)}/file{self.random.randrange(20)}.py"
            text = self.random.choice(self.texts)
            cached = 20_000 + 500 * len(transcript.rows)
            kind = self.random.choice(("read", "edit", "shell"))
            if kind == "read":
                transcript.read(self.root / path, text, cache_read=cached)
            elif kind == "edit":
                change = {"file_path": str(self.root / path), "old_string": text[:300], "new_string": text[:500]}
                transcript.call("Edit", change, details={"originalFile": text}, cache_read=cached)
            else:
                command = {"command": self.random.choice(COMMANDS).format(path)}
                transcript.call("Bash", command, text[:2000], details={"stdout": text[:2000]}, cache_read=cached)
        if self.random.random() < 0.05:
            transcript.call("Bash", {"command": "git diff --files"}, "error: unknown option --files", is_error=True)
        transcript.reply(self.writer.prose(600), cache_read=cached)


def check(output: str) -> None:
    report = json.loads(output)
    if len(report["conversations"]) != CONVERSATIONS or not report["totals"]["carried_with"]:
        raise RuntimeError(f"The replay did not do its job: {report['verdict']}")


def check_audit(output: str) -> None:
    if "`git diff --files` failed" not in output:
        raise RuntimeError(f"The audit did not do its job: {output}")


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(data: Path | None) -> None:
    with tempfile.TemporaryDirectory(prefix="instroute-bench-") as temporary:
        home = Path(temporary).resolve()
        root = home / "project"
        root.mkdir()
        env = bare_environment(home)
        instroute = [sys.executable, "-m", "instroute"]
        output_of(*instroute, "init", "--starter", "none", cwd=root, env=env)

        writer = Writer(seed=1)
        library = root / ".instroute/instructions"
        author = Author(root, writer, writer.library(library, INSTRUCTIONS))
        for name, triggers in RULES_FOR_ACTS.items():
            (library / f"{name}.md").write_text(f"---\n{triggers}\n---\n{writer.prose(1000)}", encoding="utf-8")
        size = sum(author.conversation(number).save(home).stat().st_size for number in range(CONVERSATIONS))

        replay = Process([*instroute, "replay", "--json"], root, env, check=check)
        cpu_before = cpu_seconds_of_children()
        seconds = replay.seconds()
        cpu_seconds = cpu_seconds_of_children() - cpu_before
        print(f"{CONVERSATIONS} conversations, {size / 1e6:.0f} MB, {INSTRUCTIONS + len(RULES_FOR_ACTS)} instructions")
        print(f"Time: {seconds:.1f} s, of which {cpu_seconds:.1f} s on a CPU (target: {SECONDS_TARGET} s)")
        print(f"Peak memory: {replay.peak_megabytes():.0f} MB (target: {MEMORY_TARGET} MB)")

        audit = Process([*instroute, "audit"], root, env, check=check_audit)
        print(f"audit: {audit.seconds() / seconds:.2f} of that time (target: 1), and {audit.peak_megabytes():.0f} MB")
