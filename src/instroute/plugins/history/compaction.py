"""Doing Claude Code's compaction with the trimmer. register.ts runs `main` with the transcript's path."""

import json
import os
import sys
from itertools import groupby
from typing import Any

from instroute import InstrouteError, Plugins
from instroute.hosts.claude.transcripts import typed_in_mid_turn
from instroute.plugins.history.api import trim
from instroute.plugins.history.counting import count_messages
from instroute.plugins.history.host_instructions import is_carried, latest_versions, loaded_by_host
from instroute.plugins.history.messages import Block, Message, blocks_of, blocks_of_type, text_of
from instroute.toolkit.replies import without_instructions

ClientRow = dict[str, Any]  # what the client gives and takes: a row for each block of a message
_DEFAULT_BUDGET = 20_000
# With a manual thinking budget, a model thinks no more in a turn that does not start with thinking.
_NEW_TURN: list[Message] = [
    {"role": "assistant", "content": "[The conversation was compacted here, before I had acted on the last results.]"},
    {"role": "user", "content": "<system-reminder>\nGo on from the last results.\n</system-reminder>"},
]


def main() -> None:
    """Read rows on stdin and write trimmed ones to stdout. Any status but 0 leaves the compaction to the client."""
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
    """Trim the client's rows, and add from the transcript what they lack.

    Every row is built anew. The client's own has a handle that brings back its thinking, which is valid only after the
    history that it was made in, and the hook's text, which the hook sends again after a compaction.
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
    if row["role"] == "user" and is_carried(row["text"]):
        return True
    return not row["toolUses"] and {"role": row["role"], "content": row["text"]} in _NEW_TURN


def _host_instructions(rows: list[ClientRow], transcript: str) -> list[str]:
    carried = [row["text"] for row in rows if row["role"] == "user" and is_carried(row["text"])]
    call_ids = {call["tool_use_id"] for row in rows for call in row["toolUses"]}
    return latest_versions(carried + loaded_by_host(transcript, call_ids))


def _messages_from_rows(rows: list[ClientRow], typed_after: dict[str, list[str]]) -> list[Message]:
    """The rows lack what the user typed in mid-turn, which `typed_after` gives by call id."""
    messages = []
    for _, neighbours in groupby(rows, _role_and_has_results):
        group = list(neighbours)
        messages.append(_message_from_rows(group[0]["role"], group))
        messages.append(_message_from_rows("user", _rows_typed_after(group, typed_after)))
    return [message for message in messages if message["content"]]


def _role_and_has_results(row: ClientRow) -> tuple[str, bool]:
    return row["role"], bool(row.get("toolResults"))


def _rows_typed_after(rows: list[ClientRow], typed_after: dict[str, list[str]]) -> list[ClientRow]:
    texts = []
    for row in rows:
        for result in row.get("toolResults", ()):
            texts += typed_after.get(result["tool_use_id"], [])
    return [_row_from_message({"role": "user", "content": text}) for text in texts]


def _message_from_rows(role: str, rows: list[ClientRow]) -> Message:
    blocks: list[Block] = []
    for row in rows:
        blocks += map(_result_block, row.get("toolResults", ()))
        blocks += blocks_of({"content": row["text"]})
        blocks += map(_call_block, row["toolUses"])
    return {"role": role, "content": blocks}


def _row_from_message(message: Message) -> ClientRow:
    calls = [_client_call(block) for block in blocks_of_type(message, "tool_use")]
    results = [_client_result(block) for block in blocks_of_type(message, "tool_result")]
    row = {"role": message["role"], "text": text_of(message), "toolUses": calls}
    if results:
        row["toolResults"] = results
    return row


def _call_block(call: dict[str, Any]) -> Block:
    return {
        "type": "tool_use",
        "id": call["tool_use_id"],
        "name": call["tool"],
        "input": call["input"],
    }


def _client_call(block: Block) -> dict[str, Any]:
    return {
        "tool_use_id": block["id"],
        "tool": block["name"],
        "input": block["input"],
    }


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


def _client_result(block: Block) -> dict[str, Any]:
    return {
        "tool_use_id": block["tool_use_id"],
        "text": text_of(block),
        "isError": block["is_error"],
    }
