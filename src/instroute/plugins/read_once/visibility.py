"""Checking in Claude Code's transcript that an earlier read still stands.

No hook hears of a rewind, or of an edit that the host refuses before it runs.
"""

from collections.abc import Iterator
from typing import Any

from instroute import Event
from instroute.hosts.claude.transcripts import blocks_of, lines_backwards, live_branch, rows_of, transcript_of
from instroute.project.root import stored_path
from instroute.storage.json_values import object_at, text_at
from instroute.toolkit.hosts import tool_kinds


def read_still_stands(event: Event, read_id: str, path: str) -> bool:
    """Return False if the read was rewound, or if an edit of `path` has failed since."""
    transcript = transcript_of(event)
    failed_calls = set()
    for block in _live_blocks_backwards(transcript):
        if block.get("is_error"):
            failed_calls.add(text_at(block, "tool_use_id"))
        elif block.get("id") == read_id:
            return True
        elif text_at(block, "id") in failed_calls and _is_edit_of(block, path, event.cwd):
            return False
    # A read that is off the live branch was rewound. One that is nowhere has not been written yet.
    return not _mentions_call(transcript, read_id)


def _live_blocks_backwards(transcript: str) -> Iterator[dict[str, Any]]:
    rows = rows_of(lines_backwards(transcript))
    for row in live_branch(rows):
        yield from blocks_of(row)


def _is_edit_of(call: dict[str, Any], path: str, cwd: str) -> bool:
    kind = tool_kinds("claude").get(text_at(call, "name"))
    if kind != "edit":
        return False
    edited = text_at(object_at(call, "input"), "file_path")
    return stored_path(edited, cwd) == path


def _mentions_call(transcript: str, call_id: str) -> bool:
    quoted_id = f'"{call_id}"'.encode()
    return any(quoted_id in line for line in lines_backwards(transcript))
