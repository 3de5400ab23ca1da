"""The shell lines that Claude Code takes for a Read, and after which it adds a rule or a nested CLAUDE.md.

Which they are depends on its version and even on their output. So this is only a reason to wait for the host, and only
the transcript shows that a text has arrived.
"""

from __future__ import annotations

from instroute.events import Tool
from instroute.project.root import stored_path

_FIRST_VERSION = [2, 1, 358]  # the oldest that is known to do it
# The words before the file's name, without their digits.
_VIEWERS = ("cat", "cat -n", "nl", "head", "head -", "head -n", "tail", "tail -", "tail -n", "sed -n p", "sed -n ,p")
_NO_DIGITS_OR_QUOTES = str.maketrans("", "", "0123456789'\"")
_NOT_PLAIN = frozenset("|&<>$`*?{\\#~\0")


def viewed_files(tool: Tool, cwd: str, version: str) -> list[str]:
    """Return the files of a line that only shows files, one at a time. Any other line has none."""
    numbers = version.split(".")
    if not all(map(str.isdecimal, numbers)) or list(map(int, numbers)) < _FIRST_VERSION:
        return []
    line = tool.command.replace("&&", ";").replace("\n", ";")
    if tool.name != "Bash" or tool.input.get("run_in_background") or not _NOT_PLAIN.isdisjoint(line):
        return []
    files = []
    for words in map(str.split, line.split(";")):
        if not words or words[0] == "echo":
            continue
        if " ".join(words[:-1]).translate(_NO_DIGITS_OR_QUOTES).strip() not in _VIEWERS:
            return []
        files.append(stored_path(words[-1].strip("'\""), cwd))
    return files
