"""The data's conversations as recordings, with one step for each event."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from instroute.hosts import load_host
from instroute.hosts.recordings import Call, Compaction, HostText, Prompt, Read, Recording, Request, Step, Usage
from instroute.replay.sources import moved_to

RECORDED_ROOT = "/repo"


def recordings_in(file: Path, root: Path) -> Iterator[Recording]:
    for conversation in map(json.loads, file.read_bytes().splitlines()):
        steps = [_step(position, event) for position, event in enumerate(conversation["events"])]
        yield moved_to(root, Recording(conversation["id"], "claude", RECORDED_ROOT, 0, steps))


def _step(position: int, event: dict) -> Step:
    match event["kind"]:
        case "prompt":
            return Prompt(event["text"], event["tokens"], in_mid_turn=event["origin"] == "queued")
        case "request":
            reply_tokens = event["text_tokens"] + event["thinking_tokens"]
            # The data does not say how long a write was kept. In the transcripts, nearly all are kept for an hour.
            uncached, written, read, output = event["usage"]
            usage = Usage(uncached, cache_write_1h=written, cache_read=read, output=output)
            return Request(usage, reply_tokens, datetime.fromisoformat(event["time"]).timestamp())
        case "tool":
            return _call(position, event)
        case "compact":
            return Compaction()
    return HostText(event["tokens"])


def _call(position: int, event: dict) -> Call:
    use = {"tool_use_id": str(position), "tool_name": event["name"], "tool_input": event["input"], "cwd": event["cwd"]}
    tool = load_host("claude").parse(json.dumps({"hook_event_name": "PreToolUse", **use})).tool
    read = None
    if size := event.get("read"):  # its text was not kept, so the size stands for its digest
        read = Read(size["bytes"], not tool.ranged, str(size["bytes"]))
    return Call(
        tool, event["cwd"], event["input_tokens"], event.get("result_tokens", 0), bool(event.get("error")), read
    )
