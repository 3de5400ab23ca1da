"""Plays an agent's part against the real hook, in a throw-away HOME and project: `make demo`."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
import uuid
from pathlib import Path

import click

# Each rule's triggers, and its text.
RULES = {
    "money": ("keywords: [refund, invoice]", "Amounts are whole cents. Never use a float."),
    "migrations": ("paths: [db/migrations/**]\npause: true", "Never edit a merged migration. Add a new one."),
    "checks": ("commands: [git commit]\nrequires: [make test]", "Run `make test` before every commit."),
    "releases": ("keywords: [release]", "Tag each release, and sign the tag."),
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
    """Print what the model gets, without its wrapper, and of instroute's own notices only the first sentence."""
    rules = [rule for _, rule in RULES.values()]
    wrapped = text.partition("<instroute>")[2]
    for line in wrapped.splitlines()[1:-1]:
        if line and line not in rules:
            line = "".join(line.partition(". ")[:2])
        for part in textwrap.wrap(line, WIDTH - 10):
            click.secho(f"        | {part}", fg="cyan")


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def demonstrate(project: Project) -> None:
    project.instroute("init", "--starter", "none")
    for name, (triggers, text) in RULES.items():
        path = project.root / f".instroute/instructions/{name}.md"
        path.write_text(f"---\n{triggers}\n---\n{text}\n", encoding="utf-8")
    click.echo(f"A project with {len(RULES)} rules. The hook is real, and | marks what the model gets.")

    heading("1. A rule comes with the prompt that needs it.")
    prompt(project, "Let customers ask for refunds")

    heading("2. A rule comes before the edit, although no prompt named it.")
    call(project, "Edit", file_path="db/migrations/0007_orders.sql")
    call(project, "Write", file_path="db/migrations/0008_refunds.sql")

    heading("3. A commit is held until the tests have run.")
    call(project, "Bash", command="git commit -am 'Add refunds'")
    call(project, "Bash", command="make test")
    call(project, "Bash", command="git commit -am 'Add refunds'")

    unsent = [name for name in RULES if name not in project.instroute("last")]
    click.echo(f"\nNot needed, so never sent: {', '.join(unsent)}.")
    click.echo("To try it on your own conversations: instroute replay --plan CLAUDE.md")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="instroute-demo-") as temporary:
        demonstrate(Project(Path(temporary).resolve(), "shop"))
