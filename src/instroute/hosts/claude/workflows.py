"""The subagents that a workflow's script starts. No event holds their task, but their transcript does."""

import glob
import os
from itertools import takewhile

from instroute.storage.json_values import object_at, read_object, text_at

_PREAMBLE_START = "[Workflow harness"


def transcript_path(session_transcript: str, agent_id: str) -> str:
    """Return "" until it has been written, which is only after SubagentStart."""
    folder = glob.escape(session_transcript.removesuffix(".jsonl"))
    name = glob.escape(f"agent-{agent_id}.jsonl")
    return next(glob.iglob(os.path.join(folder, "subagents", "workflows", "*", name)), "")


def task_of(session_transcript: str, agent_id: str) -> str:
    """Return the messages that the subagent started with."""
    try:
        with open(transcript_path(session_transcript, agent_id), encoding="utf-8") as file:
            rows = list(takewhile(lambda row: row.get("type") == "user", map(read_object, file)))
    except (OSError, ValueError):
        return ""
    messages = [text_at(object_at(row, "message"), "content") for row in rows]
    return "\n".join(map(_without_preamble, messages))


def _without_preamble(message: str) -> str:
    if message.startswith(_PREAMBLE_START):
        _, _, message = message.partition("\n")
    return message
