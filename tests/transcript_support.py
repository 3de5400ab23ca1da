"""Writing transcripts in the hosts' own formats. Each method adds rows, and returns the writer."""

import json
import re
import uuid
from datetime import UTC, datetime

START = 1_780_000_000


class Transcript:
    def __init__(self, cwd, name=None, start=START):
        self.launched_in = self.cwd = str(cwd)
        self.name = name or str(uuid.uuid4())
        self.start = start
        self.rows = []

    def timestamp(self):
        return datetime.fromtimestamp(self.start + len(self.rows), UTC).isoformat().replace("+00:00", "Z")

    def text(self):
        return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in self.rows)

    def save(self, home):
        """Write it where the host would, and return its path."""
        path = home / self.place()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")
        return path


class ClaudeTranscript(Transcript):
    def place(self):
        return f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', self.launched_in)}/{self.name}.jsonl"

    def row(self, kind, **fields):
        parent = self.rows[-1].get("uuid") if self.rows else None
        row = {"parentUuid": parent, "isSidechain": False, "type": kind, "uuid": f"{self.name}-{len(self.rows)}"}
        self.rows.append(row | {"timestamp": self.timestamp(), "cwd": self.cwd, "sessionId": self.name} | fields)
        return self

    def prompt(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def attachment(self, kind, **fields):
        return self.row("attachment", attachment={"type": kind, **fields})

    def reply(self, *blocks, cache_read=20_000, cache_write=500, output=50, **more_usage):
        """One response of the model. A block is a text, or a call as (id, name, input)."""
        name = f"msg_{self.name}_{len(self.rows)}"
        usage = {"input_tokens": 3, "cache_creation_input_tokens": cache_write, "cache_read_input_tokens": cache_read}
        usage |= more_usage
        for number, block in enumerate(blocks, 1):
            if isinstance(block, str):
                content = {"type": "text", "text": block}
            else:
                content = {"type": "tool_use", **dict(zip(("id", "name", "input"), block, strict=True))}
            so_far = usage | {"output_tokens": output if number == len(blocks) else 1}
            self.row("assistant", message={"id": name, "role": "assistant", "content": [content], "usage": so_far})
        return self

    def result(self, call_id, content, is_error=False, details=None):
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": is_error}
        return self.prompt([block], toolUseResult=details)

    def call(self, name, arguments, content="ok", is_error=False, details=None, **usage):
        """A response with one call, and its result."""
        call_id = f"toolu_{len(self.rows)}"
        return self.reply((call_id, name, arguments), **usage).result(call_id, content, is_error, details)

    def read(self, path, text, limit=None, **usage):
        arguments = {"file_path": str(path)} | ({"limit": limit} if limit else {})
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))
        details = {"type": "text", "file": {"filePath": str(path), "content": text}}
        return self.call("Read", arguments, numbered, details=details, **usage)

    def compact(self, summary="The conversation so far."):
        return self.row("system", subtype="compact_boundary", parentUuid=None).prompt(summary, isCompactSummary=True)


class CodexTranscript(Transcript):
    def __init__(self, cwd, name=None, start=START, source="cli"):
        super().__init__(cwd, name, start)
        self.total = 0
        self.row("session_meta", id=self.name, cwd=self.cwd, source=source)

    def place(self):
        return f".codex/sessions/2026/05/28/rollout-2026-05-28T20-26-40-{self.name}.jsonl"

    def row(self, kind, **payload):
        self.rows.append({"timestamp": self.timestamp(), "type": kind, "payload": payload})
        return self

    def item(self, kind, **fields):
        return self.row("response_item", type=kind, **fields)

    def event(self, kind, **fields):
        return self.row("event_msg", type=kind, **fields)

    def message(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text):
        self.row("turn_context", cwd=self.cwd, turn_id=f"{self.name}-{len(self.rows)}").message("user", text)
        return self.event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": text}]})

    def usage(self, tokens=20_000, cached=15_000):
        self.total += tokens
        last = {"input_tokens": tokens, "cached_input_tokens": cached, "output_tokens": 50}
        info = {"total_token_usage": {"input_tokens": self.total}, "last_token_usage": last}
        return self.event("token_count", info=info)

    def reply(self, text):
        return self.message("assistant", text).usage()

    def call(self, name, arguments, output="ok", **fields):
        """A response with one call, and its result. A free-form tool takes a text."""
        call_id = f"call_{len(self.rows)}"
        if isinstance(arguments, str):
            self.item("custom_tool_call", call_id=call_id, name=name, input=arguments)
            return self.item("custom_tool_call_output", call_id=call_id, output=output).usage()
        self.item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments), **fields)
        return self.item("function_call_output", call_id=call_id, output=output).usage()
