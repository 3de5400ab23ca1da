"""Compacting a Claude Code conversation by trimming it. The installed register.ts runs `main`, by this module's name.

Claude Code passes the conversation as rows, without the path rules, nested CLAUDE.md files and skills that it loaded.
These are read from the transcript and carried over, because Claude Code loads a rule again only after a call that
touches a matching file, which may be an edit, and never loads a skill again.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from instroute import InstrouteError, Plugins
from instroute.hosts.claude.transcripts import Row, blocks_of, lines_backwards, live_branch, rows_of, typed_in_mid_turn
from instroute.plugins.history.counting import count_messages
from instroute.plugins.history.message_formats import Block, Message, blocks_of_type, text_block, text_of
from instroute.plugins.history.trimming import trim
from instroute.storage.json_values import blocks_in, object_at, text_at
from instroute.text.prompts import escape_closing_tags
from instroute.toolkit.replies import without_instructions

ClientRow = dict[str, Any]  # Claude Code gives and takes a row for each block of a message
_DEFAULT_BUDGET = 20_000
# With a manual thinking budget, a model thinks no more in a turn that does not start with thinking.
_NEW_TURN: list[Message] = [
    {"role": "assistant", "content": "[The conversation was compacted here, before I had acted on the last results.]"},
    {"role": "user", "content": "<system-reminder>\nGo on from the last results.\n</system-reminder>"},
]
_OPEN = "<system-reminder>\nLoaded earlier in this conversation:\n"  # register.ts looks for this
_CLOSE = "\n</system-reminder>"
_SKILL_START = "Base directory for this skill:"


def main() -> None:
    """Read rows from stdin and write trimmed ones to stdout. After any status but 0, Claude Code summarises instead."""
    try:
        settings = Plugins().settings("history")
        if not settings.checked("enabled", True):
            raise InstrouteError("The history plugin is off.")
        rows = json.load(sys.stdin.buffer)
        transcript = sys.argv[1]
        if not os.path.isfile(transcript):
            raise InstrouteError("Trimming needs the session's transcript, and none is saved.")
        budget = settings.checked("compaction_budget", _DEFAULT_BUDGET)
        compacted = compact(rows, transcript, budget)
    except InstrouteError as error:
        sys.exit(str(error))
    json.dump(compacted, sys.stdout)


def compact(rows: list[ClientRow], transcript: str, budget: int) -> list[ClientRow]:
    """Trim Claude Code's rows, and add from the transcript what they lack.

    Every row is built anew, because an original row has a handle that brings back two things: its thinking, which is
    invalid in a changed history, and the hook's text, which the hook sends again after a compaction.
    """
    conversation = [row for row in rows if not _is_from_earlier_trim(row)]
    messages = _messages_from_rows(conversation, typed_in_mid_turn(transcript))
    instructions = [{"role": "user", "content": text} for text in _host_instructions(rows, transcript)]
    trimmed = trim(messages, budget)
    if 2 * trimmed.tokens + count_messages(instructions) >= count_messages(messages):
        raise InstrouteError("Trimming would free less than half of the conversation.")

    compacted = [*instructions, *trimmed.messages]
    if rows[-1].get("toolResults"):
        compacted += _NEW_TURN
    return [_row_from_message(message) for message in compacted]


def _is_from_earlier_trim(row: ClientRow) -> bool:
    opens_new_turn = not row["toolUses"] and {"role": row["role"], "content": row["text"]} in _NEW_TURN
    return opens_new_turn or _is_carried(row)


def _is_carried(row: ClientRow) -> bool:
    """Return whether `row` is an instruction that an earlier trim carried over."""
    return bool(row["role"] == "user" and row["text"].startswith(_OPEN))


def _messages_from_rows(rows: list[ClientRow], typed_after: dict[str, list[str]]) -> list[Message]:
    """Join rows into messages, and add what the user typed in mid-turn, which `typed_after` has by call id."""
    messages = []
    for (role, _), neighbours in groupby(rows, lambda row: (row["role"], bool(row.get("toolResults")))):
        blocks = []
        typed = []
        for row in neighbours:
            for result in row.get("toolResults", ()):
                blocks.append(_result_block(result))
                typed += typed_after.get(result["tool_use_id"], [])
            if row["text"]:
                blocks.append(text_block(row["text"]))
            for use in row["toolUses"]:
                blocks.append(
                    {"type": "tool_use", "id": use["tool_use_id"], "name": use["tool"], "input": use["input"]}
                )
        messages.append({"role": role, "content": blocks})
        messages.append({"role": "user", "content": [text_block(text) for text in typed if text]})
    return [message for message in messages if message["content"]]


def _row_from_message(message: Message) -> ClientRow:
    row: ClientRow = {"role": message["role"], "text": text_of(message), "toolUses": []}
    for block in blocks_of_type(message, "tool_use"):
        row["toolUses"].append({"tool_use_id": block["id"], "tool": block["name"], "input": block["input"]})
    for block in blocks_of_type(message, "tool_result"):
        result = {"tool_use_id": block["tool_use_id"], "text": text_of(block), "isError": block["is_error"]}
        row.setdefault("toolResults", []).append(result)
    return row


def _result_block(result: dict[str, Any]) -> Block:
    text = result["text"]
    if result["isError"]:
        text = without_instructions(text)
    return {
        "type": "tool_result",
        "tool_use_id": result["tool_use_id"],
        "content": text,
        "is_error": result["isError"],
    }


def _host_instructions(rows: list[ClientRow], transcript: str) -> Iterable[str]:
    """Return the latest text of each instruction that an earlier trim carried over or Claude Code has loaded since."""
    texts = [row["text"] for row in rows if _is_carried(row)]
    call_ids = {call["tool_use_id"] for row in rows for call in row["toolUses"]}
    texts += _loaded_since_compaction(transcript, call_ids)
    by_file = {text.removeprefix(_OPEN).partition("\n")[0]: text for text in texts}  # the first line names the file
    return by_file.values()


def _loaded_since_compaction(transcript: str, call_ids: set[str]) -> Iterator[str]:
    rows = list(_since_compaction(transcript))
    live = {row.get("uuid") for row in live_branch(rows)}
    for row in reversed(rows):
        # A skill that a parallel call loaded is not on the live branch.
        if row.get("uuid") in live or text_at(row, "sourceToolUseID") in call_ids:
            for text in _instructions_in(row):
                yield _OPEN + escape_closing_tags(text) + _CLOSE


def _since_compaction(transcript: str) -> Iterator[Row]:
    for row in rows_of(lines_backwards(transcript)):
        yield row
        if row.get("subtype") == "compact_boundary":
            return


def _instructions_in(row: Row) -> list[str]:
    attachment = object_at(row, "attachment")
    if attachment.get("type") == "nested_memory":
        file = object_at(attachment, "content")
        if not text_at(file, "content"):  # register.ts left it out as a second copy
            return []
        return [f"Contents of {text_at(file, 'path')}:\n\n{text_at(file, 'content')}"]  # as Claude Code words it
    if attachment.get("type") == "invoked_skills":  # which a summary brought back
        return [text_at(skill, "content") for skill in blocks_in(attachment.get("skills"))]
    if not row.get("isMeta"):
        return []
    text = "\n".join(text_at(block, "text") for block in blocks_of(row))
    is_skill = "sourceToolUseID" in row or text.startswith(_SKILL_START)
    if is_skill and text.strip():
        return [text]
    return []
