"""A generated project in which every input is in proportion to the number of instruction files."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from benchmarks.timing import Process
from benchmarks.topics.hook_speed import SETTLE_SECONDS, Project
from tests.hosts.installation import Installation, output_of
from tests.transcript_support import ClaudeTranscript

CONFIG = "plugins: {summarize: {min_bytes: 5000}, read_once: true}\n"
DUTY = "---\nkeywords: [dirigible]\npaths: [duty/**]\nrequires: [make verify]\n---\nVerify each change.\n"
DUTY_AT_COMMIT = "---\ncommands: [git commit]\npaths: [duty/**]\nrequires: [make lint]\n---\nLint first.\n"
BANS = {
    "pnpm": "---\ncommands: [npm install, '!npm install -g']\ndeny: true\n---\nUse pnpm.\n",
    "typed": "---\npaths: ['**/*.ts']\nwrites: [': any']\n---\nGive each value a type.\n",
}
INPUTS = """\
For each instruction file there are 4 notes, 4 messages, 2 labelled prompts, 1 past conversation, 10 lines of
MEMORY.md (beyond 200), 1 KB of CLAUDE.md, and 2 KB of each file that is mapped.
For every five there is a transcript."""


def require(expected: str, output: str) -> None:
    """An empty `expected` asks for no output at all."""
    if not re.search(expected or r"\A\Z", output):
        raise RuntimeError(f"Expected {expected!r}, but the output began: {output[:500]!r}")


class Workspace(Project):
    def __init__(self, folder: Path, installed: Installation, files: int) -> None:
        super().__init__(folder, installed, files)
        self.installed, self.files, self.home = installed, files, Path(self.env["HOME"])
        self.topic = self.topics[-1]
        self.prompt = self.writer.sentence(self.topic.keywords[0])
        self.messages = [message for turn in range(files) for message in self._turn(turn)]
        self.items = [item for turn in range(files) for item in self._responses_turn(turn)]
        self.transcript = self.root / "transcript.jsonl"
        self.memory_index = self.home / ".claude/projects" / re.sub(r"\W|_", "-", str(self.root)) / "memory/MEMORY.md"

        self.write(self.home / ".config/instroute/config.yaml", CONFIG)
        self.write(".instroute/instructions/duty.md", DUTY)
        self.write("duty/main.py", "")
        for name, text in BANS.items():
            self.write(f".instroute/instructions/{name}.md", text)
        self.add_rules_for_acts()
        self.write(".instroute/instructions/committing.md", DUTY_AT_COMMIT)
        self._write_files_to_map()
        self._write_texts()
        self._write_notes()
        self.write_memory_index()
        self.commit()
        self.output("memory init --dir ../notes")
        time.sleep(SETTLE_SECONDS)
        self.note_id = self.output("memory add Zeppelin --type decision", "We chose the zeppelin.").strip()
        for _ in range(files):
            self.short_prompt().seconds()

    def write(self, name: str | Path, text: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def output(self, arguments: str, stdin: str = "") -> str:
        return output_of(self.installed.instroute, *arguments.split(), cwd=self.root, env=self.env, input=stdin)

    def seconds(self, command: list[str | Path], expected: str, stdin: str = "", **variables: str) -> float:
        process = Process(command, self.root, self.env | variables, stdin, lambda output: require(expected, output))
        try:
            return process.seconds()
        except subprocess.CalledProcessError as error:
            raise RuntimeError(f"{command} failed:\n{(error.stdout + error.stderr).decode()}") from None

    def new_task(self) -> str:
        """Return the id of an open task."""
        return self.output("memory add Moor --type task").strip()

    def write_memory_index(self) -> None:
        """Past the host's limit of 200 lines even in the smallest project, so that there is something to prune."""
        names = [f"topic-{number}.md" for number in range(200 + 10 * self.files)]
        self.write(self.memory_index, "".join(f"- [A topic]({name})\n" for name in names))
        for topic in map(self.memory_index.with_name, names):
            if not topic.exists():
                self.write(topic, f"---\ntype: project\n---\n{self.writer.sentence()}\n")
                os.utime(topic, (0, 0))  # only old topics are pruned
        self.memory_index.with_name("MEMORY-archive.md").unlink(missing_ok=True)

    def _turn(self, number: int) -> list[dict]:
        call = {"type": "tool_use", "id": f"call_{number}", "name": "Bash", "input": {"command": "make test"}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": self.writer.prose(3000)}
        return [
            {"role": "user", "content": f"Request {number}. {self.writer.sentence()}"},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
            {"role": "assistant", "content": self.writer.prose(400)},
        ]

    def _responses_turn(self, number: int) -> list[dict]:
        call = {"type": "function_call", "call_id": f"call_{number}", "name": "shell", "arguments": "{}"}
        result = {"type": "function_call_output", "call_id": call["call_id"], "output": self.writer.prose(3000)}
        prompt, _, _, reply = self.messages[4 * number : 4 * number + 4]
        return [prompt, call, result, reply]

    def _describe_a_folder(self, name: str) -> str:
        """Make a folder, and return a section on it. `split` moves only what it can give a trigger."""
        self.write(f"packages/{name}/main.py", "")
        return f"## {name.title()} architecture\n\nThe code is in `packages/{name}/`.\n\n{self.writer.prose(850)}\n\n"

    def _write_texts(self) -> None:
        writer = self.writer
        sections = [self._describe_a_folder(topic.keywords[0]) for topic in self.topics]
        self.write("CLAUDE.md", "# Project\n\n" + "".join(sections))
        self.write("messages.json", json.dumps(self.messages))
        transcript = ClaudeTranscript(self.root)
        for number in range(self.files):
            transcript.prompt(f"Request {number}. {writer.sentence()}")
            transcript.call("Bash", {"command": "make test"}, writer.prose(3000))
            transcript.reply(writer.prose(400))
        self.write(self.transcript, transcript.text())
        for _ in range(max(3, self.files // 5)):
            past = ClaudeTranscript(self.root).prompt(self.prompt).read(self.root / "guide.md", writer.prose(3000))
            past.call("Bash", {"command": "git diff --files"}, "error: unknown option --files", is_error=True)
            past.reply(writer.prose(400)).save(self.home)
        library = self.root / ".instroute/instructions"
        cases = (
            {"prompt": writer.sentence(word), "expect": [topic.path.relative_to(library).with_suffix("").as_posix()]}
            for topic in self.topics
            for word in topic.keywords[:2]
        )
        self.write("cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases))

    def _write_notes(self) -> None:
        for number in range(4 * self.files):
            head = f"title: {self.writer.words(5)}\ntype: {self.pick(['decision', 'note', 'task'])}"
            body = f"{self.writer.prose(800)}\nSee [[note-{number // 2}]]."
            self.write(f"../notes/note-{number}.md", f"---\n{head}\n---\n{body}\n")

    def _write_files_to_map(self) -> None:
        words, pick = self.writer.words, self.pick
        pieces = {
            "code.py": lambda at: f"def step_{at}(total):\n" + f"    total += {at}  # {words(6)}\n" * 8 + "\n\n",
            "guide.md": lambda at: f"## {words(3)}\n\n{self.writer.prose(600)}\n\n",
            "rows.csv": lambda at: f"{at},{words(1)},{words(5)}\n",
            "rows.jsonl": lambda at: json.dumps({"id": at, "tags": words(3).split(), "text": words(8)}) + "\n",
            "keys.yaml": lambda at: f"key_{at}:\n  size: {at}\n  text: {words(8)}\n",
            "app.log": lambda at: f"2027-01-01 10:00:{at % 60:02} {pick(['INFO', 'ERROR'])} job {at}: {words(2)}\n",
        }
        for name, piece in pieces.items():
            parts, size = [], 0
            while size < 2000 * self.files:
                parts.append(piece(len(parts)))
                size += len(parts[-1])
            self.write(name, "".join(parts))
