"""Answers a read of a file whose text the model still has with a notice: "unchanged", or a diff."""

import difflib
import os
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from instroute import Event, Session, Tool
from instroute.project.root import stored_path
from instroute.storage.atomic import replace_file
from instroute.storage.json_values import object_at, text_at
from instroute.storage.records import digest
from instroute.text.estimate import likely_tokens
from instroute.toolkit.hosts import tool_kinds

# Hosts drop old results without notice, so only a recent read counts.
_RECENT_SECONDS = 20 * 60
_RECENT_READS = 20

_MAX_DIFF_SHARE = 0.5
_MAX_DIFF_LINES = 3000  # difflib takes quadratic time
_MIN_SAVED_CHARACTERS = 600

# `session.state` has these keys, and a `_FullRead` as a dict under each file's absolute path.
_READ_COUNT = "reads"
_SHORTENED_PATHS = "shortened"

_UNCHANGED_START = "[instroute: this file is unchanged"
_DIFF_START = "[instroute: this is a DIFF"

_UNCHANGED = (
    f"{_UNCHANGED_START} since you read it above. This line is not its text. "
    "Read it once more if you need the text again.]"
)
_DIFF_PREFACE = (
    f"{_DIFF_START} against the text that you read above, not the file's text. "
    "Ignore any line numbers in the margin. Read it once more for the whole text.]"
)

_MARGIN = r"^[ \t\d→]*+"  # the host's line numbers, which a model may copy too
_NOTICE = re.compile(f"{_MARGIN}(?:{re.escape(_UNCHANGED_START)}|{re.escape(_DIFF_START)})", re.MULTILINE)


class _FullRead(NamedTuple):
    """A read that gave the model a file's whole text."""

    digest: str
    time: float
    reads: int  # the number of reads in this context, up to this one
    id: str


def answer_read(event: Event, session: Session, tool: Tool) -> str | None:
    """Return the notice that replaces the read's result, or None to leave the result alone."""
    session.state[_READ_COUNT] = session.state.get(_READ_COUNT, 0) + 1
    path = tool.paths[0]
    text = tool.content
    if text is None or tool.ranged or tool.truncated:
        return None

    earlier = _pop_recent_read(session, path)  # it is forgotten, so the next read after a notice gets the text
    with suppress(OSError):
        copy = os.path.join(session.folder(), digest(event.session_id, event.agent_id, path))
        if earlier is not None:
            notice = _notice_for(text, earlier, copy)
            if notice is not None and _read_still_stands(event, earlier.id, path):
                _report_saving(session, path, text, notice)
                return notice
        _take_back_saving(session, path, text)
        _save_copy(copy, text)
        read = _FullRead(digest(text), time.time(), session.state[_READ_COUNT], tool.id)
        session.state[path] = read._asdict()
    return None


def contains_notice(content: str) -> bool:
    return _NOTICE.search(content) is not None


def _pop_recent_read(session: Session, path: str) -> _FullRead | None:
    if path not in session.state:
        return None
    read = _FullRead(**session.state.pop(path))
    if time.time() - read.time >= _RECENT_SECONDS:
        return None
    if session.state[_READ_COUNT] - read.reads >= _RECENT_READS:
        return None
    return read


def _notice_for(text: str, earlier: _FullRead, copy: str) -> str | None:
    """Return a notice that can stand for `text`, if one is short enough to be worth it."""
    if digest(text) == earlier.digest:
        return _UNCHANGED
    with open(copy, "rb") as file:
        old_text = file.read().decode("utf-8", "replace")
    if digest(old_text) != earlier.digest:
        return None
    if max(old_text.count("\n"), text.count("\n")) > _MAX_DIFF_LINES:
        return None
    notice = _diff_notice(old_text, text)
    if len(notice) >= _MAX_DIFF_SHARE * len(text):
        return None
    if len(text) - len(notice) <= _MIN_SAVED_CHARACTERS:
        return None
    return notice


def _diff_notice(old: str, new: str) -> str:
    diff = difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="")
    _old_name, _new_name, *hunks = diff
    return "\n".join([_DIFF_PREFACE, *hunks])


def _read_still_stands(event: Event, read_id: str, path: str) -> bool:
    """Return False if the read was rewound, or if an edit of `path` has failed since.

    Only Claude Code's transcript can tell: no hook hears of a rewind, or of an edit that is refused before it runs.
    """
    # First reads and writes need not wait for this import.
    from instroute.hosts.claude.transcripts import blocks_of, lines_backwards, live_branch, rows_of, transcript_of

    transcript = transcript_of(event)
    failed_calls = set()
    for row in live_branch(rows_of(lines_backwards(transcript))):
        for block in blocks_of(row):
            if block.get("is_error"):
                failed_calls.add(text_at(block, "tool_use_id"))
            elif block.get("id") == read_id:
                return True
            elif text_at(block, "id") in failed_calls and _is_edit_of(block, path, event.cwd):
                return False
    # A read that is off the live branch was rewound. One that is nowhere has not been written yet.
    quoted_id = f'"{read_id}"'.encode()
    return not any(quoted_id in line for line in lines_backwards(transcript))


def _is_edit_of(call: dict[str, Any], path: str, cwd: str) -> bool:
    kind = tool_kinds("claude").get(text_at(call, "name"))
    if kind != "edit":
        return False
    edited = text_at(object_at(call, "input"), "file_path")
    return stored_path(edited, cwd) == path


def _report_saving(session: Session, path: str, text: str, notice: str) -> None:
    session.record_saving(likely_tokens(text) - likely_tokens(notice))
    session.state.setdefault(_SHORTENED_PATHS, set()).add(path)
    name = os.path.basename(path)
    if notice == _UNCHANGED:
        session.notify(f"{name} is unchanged")
    else:
        session.notify(f"{name} went as a diff")


def _take_back_saving(session: Session, path: str, text: str) -> None:
    """Count `text` as a cost, if the last read of this file got a notice."""
    shortened = session.state.get(_SHORTENED_PATHS, set())
    if path in shortened:
        shortened.remove(path)
        session.record_saving(-likely_tokens(text))


def _save_copy(copy: str, text: str) -> None:
    _delete_old_copies(os.path.dirname(copy))
    replace_file(copy, text.encode("utf-8", "replace"), private=True)


def _delete_old_copies(folder: str) -> None:
    for copy in list(os.scandir(folder)):
        with suppress(FileNotFoundError, PermissionError):
            if time.time() - copy.stat().st_mtime > _RECENT_SECONDS:
                os.unlink(copy)
