"""Reading Claude Code's transcripts. Plugins may use this.

A transcript has one JSON row a line. Each row names its parent, so the rows form a tree, in which a rewind starts a
new branch. The live branch is the one that ends in the last row.
"""

from __future__ import annotations

import glob
import mmap
import os
import re
import time
from contextlib import suppress
from itertools import islice, takewhile

from instroute.storage.json_values import blocks_in, object_at, read_object, text_at
from instroute.text.prompts import is_from_machine, unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from instroute.events import Event


Row = dict[str, "Any"]
_Block = Row
_Message = Row
_MIN_REQUEST_WORDS = 2  # "/plan add billing" is a request, and "/model opus" is not
_WRITE_LAG = 0.4  # seconds by which the file may trail the conversation
_PREAMBLE = re.compile(r"\A\[Workflow harness.*\n?")  # the first line of a workflow's message


def transcript_of(event: Event) -> str:
    """Return the path of the transcript of the agent that `event` is about. A subagent has its own."""
    if not event.agent_id:
        return event.transcript
    folder = event.transcript.removesuffix(".jsonl")
    usual = os.path.join(folder, "subagents", f"agent-{event.agent_id}.jsonl")
    return _workflow_transcript(event.transcript, event.agent_id) or usual


def lines_backwards(path: str) -> Iterator[bytes]:
    """Yield the lines of a file from its end, without loading it. A missing or empty file has none."""
    if not os.path.isfile(path):
        return
    with (
        suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            yield data[start:end]
            end = start - 1


def rows_of(lines: Iterable[bytes]) -> Iterator[Row]:
    """Parse `lines`, and skip any that is not a whole row, as the last may not be."""
    for line in lines:
        try:
            yield read_object(line.decode())
        except ValueError:
            continue


def live_branch(rows_from_the_end: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows that lead to the last one, latest first, back to the last compaction."""
    parent = None
    for row in rows_from_the_end:
        if "parentUuid" not in row:
            continue
        if parent is not None and row.get("uuid") != parent:
            continue
        yield row
        parent = row["parentUuid"]
        if not parent:
            return


def blocks_of(row: Row) -> list[_Block]:
    message = object_at(row, "message")
    return blocks_in(message.get("content"))


def _results_by_call_id(row: Row) -> dict[str, _Block]:
    results = {}
    for block in blocks_of(row):
        call_id = text_at(block, "tool_use_id")
        if call_id:
            results[call_id] = block
    return results


def request_in(row: Row) -> str:
    """Return what the user typed, or "" if `row` contains something else."""
    texts = []
    for block in _user_blocks(row):
        if block.get("type") == "text":
            texts.append(str(block.get("text", "")))
    text = "\n".join(texts)
    if not text or is_from_machine(text) or text.startswith("[Request interrupted"):
        return ""
    text = unwrapped(text).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        return _command_as_request(text)
    if text.startswith(("<bash-input>", "<user-memory-input>")):  # typed after ! or #, for the host
        return ""
    return text


def command_as_typed(markup: str) -> str:
    """Return "/name arguments" for a slash command, which a transcript stores in tags."""
    name = markup.partition("<command-name>")[2].partition("</command-name>")[0]
    if not name:
        return markup
    arguments = markup.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{name.removeprefix('/')} {arguments}".strip()


def _command_as_request(markup: str) -> str:
    """Return a slash command as it was typed, or "" for one that only steers the host, as /clear does."""
    command = command_as_typed(markup)
    is_built_in = markup.startswith("<command-name>")
    if is_built_in and len(command.split()[1:]) < _MIN_REQUEST_WORDS:
        return ""
    return command


def _user_blocks(row: Row) -> list[_Block]:
    attachment = object_at(row, "attachment")
    if attachment.get("type") == "queued_command":
        return blocks_in(attachment.get("prompt"))
    if row.get("type") != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return []
    return blocks_of(row)


def latest_requests(event: Event, count: int) -> list[str]:
    """Return the user's last `count` messages, and in a subagent its own task too."""
    lag_left = event.prompted_at + _WRITE_LAG - time.time()
    if lag_left > 0:
        time.sleep(min(lag_left, _WRITE_LAG))
    requests: list[str] = []
    for path in dict.fromkeys([event.transcript, transcript_of(event)]):
        requests += islice(_requests_backwards(path), count)
    return requests


def _requests_backwards(path: str) -> Iterator[str]:
    # Most of a transcript is tool results and copies of whole requests, which need not be parsed.
    lines = filter(_may_be_a_request, lines_backwards(path))
    return filter(None, map(request_in, rows_of(lines)))


def _may_be_a_request(line: bytes) -> bool:
    if b'"user"' not in line and b'"queued_command"' not in line:
        return False
    return b'"tool_use_id"' not in line


def added_instructions(path: str) -> list[str]:
    """Return the text of each rule and nested file that Claude Code has added since the last compaction."""
    texts = []
    lines = (line for line in lines_backwards(path) if b'"nested_memory"' in line or b'"compact_boundary"' in line)
    for row in rows_of(lines):
        if row.get("subtype") == "compact_boundary":
            break
        attachment = object_at(row, "attachment")
        if attachment.get("type") == "nested_memory":
            texts.append(text_at(object_at(attachment, "content"), "content"))
    return texts


def typed_in_mid_turn(path: str) -> dict[str, list[str]]:
    """Return the messages that the user typed while the agent worked, since the last compaction.

    The key is the id of the call that came before them.
    """
    time.sleep(_WRITE_LAG)
    typed_after: dict[str, list[str]] = {}
    pending: list[str] = []
    for row in live_branch(rows_of(lines_backwards(path))):
        if row.get("type") == "attachment":
            request = request_in(row)
            if request:
                pending.insert(0, request)
            continue
        call_ids = list(_results_by_call_id(row))
        if pending and call_ids:
            typed_after[call_ids[0]] = pending
            pending = []
    return typed_after


def conversation_in(rows: list[Row]) -> list[_Message]:
    """Return the live branch as Anthropic messages, in which each call has its result."""
    # The rows of parallel calls, and their results, may lie beside the branch.
    distinct_rows = list(_by_uuid(rows).values())
    replies = _blocks_by_reply_id(distinct_rows)
    results: dict[str, _Block] = {}
    for row in distinct_rows:
        results.update(_results_by_call_id(row))

    messages: list[_Message] = []
    for row in _live_rows(rows):
        if row.get("type") == "assistant":
            _append_reply(messages, replies.pop(reply_id(row), []), results)
        else:
            append_blocks(messages, "user", _blocks_from_user(row))
    return messages


def append_blocks(messages: list[_Message], role: str, blocks: list[_Block]) -> None:
    """Add `blocks` to the last of some Anthropic messages if it has `role`, and otherwise as a new message."""
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += blocks
    elif blocks:
        messages.append({"role": role, "content": blocks})


def _append_reply(messages: list[_Message], blocks: list[_Block], results: dict[str, _Block]) -> None:
    """Add a reply and then the results of its calls. A call without a result is left out."""
    kept = []
    answers = []
    for block in blocks:
        if block.get("type") != "tool_use":
            kept.append(block)
        elif text_at(block, "id") in results:
            kept.append(block)
            answers.append(results[block["id"]])
    append_blocks(messages, "assistant", kept)
    append_blocks(messages, "user", answers)


def _blocks_from_user(row: Row) -> list[_Block]:
    """Return what `row` adds to the user's turn, tools' results aside."""
    if row.get("type") == "user" and not row.get("isMeta"):
        return [block for block in blocks_of(row) if block.get("type") != "tool_result"]
    queued = request_in(row)
    if queued:
        return blocks_in(queued)
    return []


def _by_uuid(rows: list[Row]) -> dict[str, Row]:
    return {text_at(row, "uuid"): row for row in rows}


def _blocks_by_reply_id(rows: list[Row]) -> dict[str, list[_Block]]:
    replies: dict[str, list[_Block]] = {}
    for row in rows:
        if row.get("type") == "assistant" and not row.get("isApiErrorMessage"):
            replies.setdefault(reply_id(row), []).extend(blocks_of(row))
    return replies


def reply_id(row: Row) -> str:
    """Return the id that all rows of one reply share."""
    message = object_at(row, "message")
    return text_at(message, "id") or text_at(row, "uuid")


def _live_rows(rows: list[Row]) -> list[Row]:
    """Return the live branch in order, with the rows that its compaction preserved, which lie before the boundary."""
    rows = _without_subagents(rows)
    live = list(live_branch(reversed(rows)))
    live.reverse()
    if not live:
        return []

    compaction = object_at(live[0], "compactMetadata")
    preserved = object_at(compaction, "preservedMessages")
    uuids = preserved.get("uuids")
    if not isinstance(uuids, list):
        return live
    by_uuid = _by_uuid(rows)
    preserved_rows = [by_uuid[uuid] for uuid in map(str, uuids) if uuid in by_uuid]
    index = _index_after(live, preserved.get("anchorUuid"))
    return live[:index] + preserved_rows + live[index:]


def _without_subagents(rows: list[Row]) -> list[Row]:
    """Leave out subagents' rows, unless the transcript is a subagent's own."""
    main_rows = [row for row in rows if not row.get("isSidechain")]
    if any("parentUuid" in row for row in main_rows):
        return main_rows
    return rows


def _index_after(rows: list[Row], uuid: object) -> int:
    """Return the index that follows the row with `uuid`, or 0 if there is none."""
    for index, row in enumerate(rows):
        if row.get("uuid") == uuid:
            return index + 1
    return 0


def _workflow_transcript(session_transcript: str, agent_id: str) -> str:
    """Find the transcript of a subagent that a workflow started. Until after SubagentStart there is none: ""."""
    folder = glob.escape(session_transcript.removesuffix(".jsonl"))
    name = glob.escape(f"agent-{agent_id}.jsonl")
    return next(glob.iglob(os.path.join(folder, "subagents", "workflows", "*", name)), "")


def task_of(session_transcript: str, agent_id: str) -> str:
    """Return the task of a subagent that a workflow started. No event has it, but the transcript does."""
    try:
        with open(_workflow_transcript(session_transcript, agent_id), encoding="utf-8") as file:
            rows = list(takewhile(lambda row: row.get("type") == "user", map(read_object, file)))
    except (OSError, ValueError):
        return ""
    messages = [text_at(object_at(row, "message"), "content") for row in rows]
    return "\n".join(_PREAMBLE.sub("", message) for message in messages)
