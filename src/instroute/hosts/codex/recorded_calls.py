"""The tool calls in Codex's transcripts, under the names and with the input that its hooks get."""

import os
import shlex
from typing import NamedTuple
from urllib.parse import unquote

from instroute.hosts.transcript_files import Row
from instroute.storage.json_values import object_at, read_object, text_at

_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
_PATCH_START = "*** Begin Patch"
_PATCH_END = "*** End Patch"
_PATCH_VERBS = {"add": "Add", "delete": "Delete"}


class HookCall(NamedTuple):
    name: str
    arguments: Row
    cwd: str


def direct_call(item: Row, cwd: str) -> HookCall:
    """Return the call that the model made with the response item `item`."""
    name = text_at(item, "name")
    arguments = _arguments(item)
    if name in _SHELL_TOOLS or item.get("type") == "local_shell_call":
        folder = text_at(arguments, "workdir") or text_at(arguments, "working_directory")
        command = arguments.get("cmd") or arguments.get("command")
        return _shell_call(_command_line(command), os.path.normpath(os.path.join(cwd, folder)))
    if name == "apply_patch":
        return HookCall(name, {"command": text_at(item, "input") or text_at(arguments, "input")}, cwd)
    namespace = text_at(item, "namespace")
    if namespace.startswith("mcp__"):
        name = f"{namespace.removesuffix('__')}__{name.removeprefix('__')}"
    return HookCall(name, arguments, cwd)


def nested_call(item: Row, cwd: str) -> HookCall | None:
    """Return the call that a script made in code mode, from the record of its completion."""
    kind = item.get("type")
    if kind == "CommandExecution":
        folder = unquote(text_at(item, "cwd").removeprefix("file://"))
        return _shell_call(_command_line(item.get("command")), folder or cwd)
    if kind == "FileChange":
        return HookCall("apply_patch", {"command": _patch_of(object_at(item, "changes"))}, cwd)
    if kind == "McpToolCall":
        return HookCall(f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}", object_at(item, "arguments"), cwd)
    return None


def _arguments(item: Row) -> Row:
    try:
        return read_object(text_at(item, "arguments"))
    except ValueError:
        return object_at(item, "action") or object_at(item, "arguments")


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    if words[:1] == ["apply_patch"]:
        return " ".join(words)
    if words[-2:-1] in (["-lc"], ["-c"], ["-Command"]):
        return words[-1]
    return shlex.join(words)


def _shell_call(line: str, cwd: str) -> HookCall:
    """Codex applies a patch itself, even one that was given to the shell."""
    if line.lstrip().startswith("apply_patch") and _PATCH_START in line:
        body = line.partition(_PATCH_START)[2].rpartition(_PATCH_END)[0]
        return HookCall("apply_patch", {"command": f"{_PATCH_START}{body}{_PATCH_END}"}, cwd)
    return HookCall("Bash", {"command": line}, cwd)


def _patch_of(changes: Row) -> str:
    """Return a patch that names the same files, without their lines."""
    lines = [_PATCH_START]
    for path in changes:
        change = object_at(changes, path)
        lines.append(f"*** {_PATCH_VERBS.get(text_at(change, 'type'), 'Update')} File: {path}")
        if text_at(change, "move_path"):
            lines.append(f"*** Move to: {change['move_path']}")
    return "\n".join([*lines, _PATCH_END])
