"""Plays an agent's part against the real hook, in a throw-away HOME and project: `make demo`."""

import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import uuid
from datetime import UTC, datetime
from pathlib import Path

import click

GUIDE = "# Shop\n\nRun the tests with `make tests`.\n"
# Each rule's triggers, and its text.
RULES = {
    "money": ("keywords: [refund, invoice]", "Amounts are whole cents. Never use a float."),
    "pnpm": ("commands: [npm install]\ndeny: true", "Use pnpm, never npm."),
    "checks": ("commands: [git commit]\nrequires: [make test]", "Run `make test` before every commit."),
}
WIDTH = 80


class Project:
    def __init__(self, folder: Path, name: str) -> None:
        self.root = folder / name
        self.root.mkdir()
        self.environment = {"HOME": str(folder), "PATH": os.defpath, "PYTHONUTF8": "1"}

    def run(self, *command: str, stdin: str = "") -> str:
        return subprocess.check_output(command, input=stdin, cwd=self.root, env=self.environment, encoding="utf-8")

    def instroute(self, *arguments: str) -> str:
        return self.run(sys.executable, "-m", "instroute", *arguments)

    def ask_hook(self, event: str, **fields: object) -> dict[str, str]:
        """Run the registered command as Claude Code does."""
        settings = json.loads((self.root / ".claude/settings.local.json").read_text(encoding="utf-8"))
        command = settings["hooks"][event][0]["hooks"][0]["command"]
        payload = {"hook_event_name": event, "session_id": "demo", "cwd": str(self.root), **fields}
        reply = json.loads(self.run("sh", "-c", command, stdin=json.dumps(payload)) or "{}")
        return reply.get("hookSpecificOutput", {})


def prompt(project: Project, text: str) -> None:
    click.echo(f"You:    {text}")
    show(project.ask_hook("UserPromptSubmit", prompt=text).get("additionalContext", ""))


def call(project: Project, tool: str, **arguments: str) -> None:
    use = {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
    reply = project.ask_hook("PreToolUse", **use)
    reason = reply.get("permissionDecisionReason", "")
    if not reason:
        project.ask_hook("PostToolUse", **use)
    project.ask_hook("PostToolBatch", tool_calls=[])

    (subject,) = arguments.values()
    outcome = click.style("held", fg="yellow") if reason else click.style("runs", fg="green")
    click.echo(f"Agent:  {f'{tool} {subject}':<50}{outcome}")
    show(reason or reply.get("additionalContext", ""))


def show(text: str) -> None:
    """Print the rules that the model gets, without instroute's own words around them."""
    for _, rule in RULES.values():
        if rule in text:
            click.secho(f"        | {rule}", fg="cyan")


def record_failure(project: Project, name: str) -> None:
    """Write a past conversation, as Claude Code would, in which the agent followed the guide."""
    use = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": "make tests"}}
    error = "Exit code 2\nmake: *** No rule to make target 'tests'.  Stop."
    result = {"type": "tool_result", "tool_use_id": name, "content": error, "is_error": True}
    common = {"cwd": str(project.root), "timestamp": datetime.now(UTC).isoformat()}
    rows = [
        {"type": role, "uuid": name + role, "message": {"id": name, "content": [block]}, **common}
        for role, block in (("assistant", use), ("user", result))
    ]
    folder = project.root.parent / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def demonstrate(project: Project) -> None:
    click.echo("A made-up project. The hook is real, and | marks a rule that the model gets.")

    heading("1. `instroute audit` finds the wrong line in your past conversations.")
    (project.root / "CLAUDE.md").write_text(GUIDE, encoding="utf-8")
    for number in range(4):
        record_failure(project, f"past{number}")
    (finding,) = json.loads(project.instroute("audit", "--json"))["findings"]
    click.echo(textwrap.fill(f"{finding['file']}:{finding['line']}: {finding['message']}", WIDTH))

    project.instroute("init", "--starter", "none")
    for name, (triggers, text) in RULES.items():
        path = project.root / f".instroute/instructions/{name}.md"
        path.write_text(f"---\n{triggers}\n---\n{text}\n", encoding="utf-8")

    heading("2. A rule comes with the prompt that needs it.")
    prompt(project, "Let customers ask for refunds")

    heading("3. A ban holds the wrong call.")
    call(project, "Bash", command="npm install stripe")
    call(project, "Bash", command="pnpm add stripe")

    heading("4. A duty holds the commit until the tests have run.")
    call(project, "Edit", file_path="billing/refunds.js")
    call(project, "Bash", command="git commit -am 'Add refunds'")
    call(project, "Bash", command="make test && git commit -am 'Add refunds'")

    click.echo('\nIn your project, tell your agent: "Run `instroute brief` and follow it."')


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="instroute-demo-") as temporary:
        demonstrate(Project(Path(temporary).resolve(), "shop"))
