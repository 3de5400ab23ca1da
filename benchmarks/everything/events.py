"""Every event of Claude Code's, and a prompt and a call from each other host. Each run is a new conversation."""

import json
import uuid
from functools import partial

from benchmarks.everything.workspace import Workspace, require


def send(name: str, expected: str, space: Workspace, host: str = "claude", **fields: object) -> float:
    event = {"hook_event_name": name, "session_id": str(uuid.uuid4()), "cwd": str(space.root)}
    event |= {"transcript_path": str(space.transcript), **fields}
    command = space.command.replace("--host claude", f"--host {host}")
    return space.seconds(["sh", "-c", command], expected, json.dumps(event))


def prompt(name: str, host: str, space: Workspace) -> float:
    return send(name, space.topic.path.name, space, host, prompt=space.prompt)


def copilot_prompt(space: Workspace) -> float:
    fields = {"sessionId": str(uuid.uuid4()), "prompt": space.prompt, "transformedPrompt": space.prompt}
    return send("UserPromptSubmit", space.topic.path.name, space, "copilot", **fields)


def plain_prompt(space: Workspace) -> float:
    command = [space.installed.instroute.with_name("instroute-hook"), "--host", "plain"]
    return space.seconds(command, space.topic.path.name, space.prompt)


def before_tool(tool: str, space: Workspace) -> float:
    stem = space.topic.path.stem
    arguments = {
        "Edit": {"file_path": f"src/{stem}/main.py"},
        "Bash": {"command": f"cd src && tool {stem} | head"},
        "PowerShell": {"command": f"Set-Location src; tool {stem} | Select-Object -First 5"},
        "Agent": {"prompt": space.prompt},
    }[tool]
    return send("PreToolUse", space.topic.path.name, space, tool_name=tool, tool_input=arguments, tool_use_id="call")


def other_hosts_call(name: str, host: str, tool: str, space: Workspace) -> float:
    fields = {"tool_name": tool, "tool_input": {"command": f"tool {space.topic.path.stem}"}, "tool_response": {}}
    return send(name, space.topic.path.name, space, host, **fields)


def copilot_call(space: Workspace) -> float:
    arguments = json.dumps({"command": f"tool {space.topic.path.stem}"})
    fields = {"sessionId": str(uuid.uuid4()), "toolName": "bash", "toolArgs": arguments}
    return send("PreToolUse", space.topic.path.name, space, "copilot", **fields)


def banned_call(tool: str, expected: str, space: Workspace, **arguments: str) -> float:
    return send("PreToolUse", expected, space, tool_name=tool, tool_input=arguments, tool_use_id="call")


def misspelt_prompt(space: Workspace) -> float:
    return send("UserPromptSubmit", "duty.md", space, prompt="Please look at the dirigbile and fix it.")


def after_an_edit(name: str, expected: str, space: Workspace, **fields: object) -> float:
    """The edit is one for which a rule requires a command."""
    session = str(uuid.uuid4())
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(space.root / "duty/main.py")}, "tool_use_id": "edit"}
    send("PreToolUse", "duty.md", space, session_id=session, **edit)
    space.write("duty/main.py", session)
    send("PostToolUse", "", space, session_id=session, tool_response={}, **edit)
    return send(name, expected, space, session_id=session, **fields)


def after_read(name: str, expected: str, space: Workspace, **fields: object) -> float:
    path = space.root / name
    response = {"type": "text", "file": {"content": path.read_text()}}
    fields |= {"tool_name": "Read", "tool_input": {"file_path": str(path)}, "tool_response": response}
    return send("PostToolUse", expected, space, **fields)


def second_read(space: Workspace) -> float:
    session = str(uuid.uuid4())
    after_read("guide.md", "", space, session_id=session, tool_use_id="call_0")
    return after_read("guide.md", "(?i)unchanged", space, session_id=session, tool_use_id="call_1")


def failed_read(space: Workspace) -> float:
    fields = {"tool_name": "Read", "tool_input": {"file_path": str(space.root / "code.py")}}
    return send("PostToolUseFailure", "step_0", space, error="File content exceeds maximum allowed size", **fields)


def checkpoint(name: str, space: Workspace) -> float:
    for old in space.home.glob(".local/share/**/checkpoint-*.md"):
        old.unlink()
    seconds = send(name, "", space, compact_summary="The work so far.")
    require(f"Request {space.files - 1}", space.output("memory get checkpoint"))
    return seconds


CASES = {
    "SessionStart, with memory": partial(send, "SessionStart", r"Memory: [\d,]+ notes", source="startup"),
    "SubagentStart": partial(send, "SubagentStart", "area-0", agent_id="one"),
    "UserPromptSubmit": partial(prompt, "UserPromptSubmit", "claude"),
    "UserPromptSubmit, 20 KB": lambda space: space.long_prompt().seconds(),
    "UserPromptSubmit, after an edit": lambda space: space.prompt_after_an_edit().seconds(),
    "UserPromptSubmit, with a typo": misspelt_prompt,
    "PreToolUse, no rule": lambda space: space.shell_call().seconds(),
    "PreToolUse, a rule for a command": partial(before_tool, "Bash"),
    "PreToolUse, a rule for a PowerShell command": partial(before_tool, "PowerShell"),
    "PreToolUse, a rule for a path": partial(before_tool, "Edit"),
    "PreToolUse, a denied command": partial(banned_call, "Bash", "pnpm.md forbids", command="npm install x"),
    "PreToolUse, an edit that `writes` holds": partial(
        banned_call, "Write", "typed.md has a rule against", file_path="a.ts", content="let a: any"
    ),
    "PreToolUse, a commit that a duty holds": partial(
        after_an_edit, "PreToolUse", "make lint", tool_name="Bash", tool_input={"command": "git commit -am x"}
    ),
    "PreToolUse, a subagent's task": partial(before_tool, "Agent"),
    "PostToolUse, a first read, with read_once": partial(after_read, "guide.md", ""),
    "PostToolUse, a map": partial(after_read, "code.py", "this is a MAP"),
    "PostToolUse, a second read": second_read,
    "PostToolUseFailure, a map": failed_read,
    "PostToolBatch": partial(after_an_edit, "PostToolBatch", ""),
    "Stop, nothing owed": partial(send, "Stop", ""),
    "Stop, a duty skipped": partial(after_an_edit, "Stop", "make verify"),
    "PostCompact, a checkpoint": partial(checkpoint, "PostCompact"),
    "SessionEnd, a checkpoint": partial(checkpoint, "SessionEnd"),
    "a prompt from Codex": partial(prompt, "UserPromptSubmit", "codex"),
    "a prompt from Gemini CLI": partial(prompt, "BeforeAgent", "gemini"),
    "a prompt from Copilot CLI": copilot_prompt,
    "a prompt as plain text": plain_prompt,
    "a rule for a command, in Codex": partial(other_hosts_call, "PreToolUse", "codex", "Bash"),
    "a rule for a command, in Gemini CLI": partial(other_hosts_call, "AfterTool", "gemini", "run_shell_command"),
    "a rule for a command, in Copilot CLI": copilot_call,
}
