"""Claude Code's transcripts, as recordings.

Rows are taken in the order of the file. So a branch that a rewind abandoned counts too: it was paid for.
"""

import re
import zlib
from pathlib import Path

from instroute.hosts.claude.native.paths import SLUG_LENGTH, slug
from instroute.hosts.claude.protocol import HOST
from instroute.hosts.recordings import Call, Compaction, HostText, Prompt, Read, Recording, Request, Step, Usage
from instroute.hosts.transcript_files import Row, TranscriptFile, is_held_in, opening_rows, project_folders
from instroute.hosts.transcript_steps import (
    content_tokens,
    count_at,
    is_own_text,
    recorded_tool,
    text_in,
    time_of,
    value_tokens,
)
from instroute.storage.json_values import blocks_in, object_at, text_at

_COPIES_OF_REQUESTS = (b'{"type":"api-request',)
# The model gets these as the user's words, but no prompt hook does. A built-in command starts with its name.
_LOCAL_STARTS = ("<command-name>", "<local-command-", "<bash-", "<user-memory-input>", "[Request interrupted")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)")
_INSTRUCTION_ATTACHMENTS = ("instructions", "nested_memory")
_HOOK_ATTACHMENTS = ("hook_additional_context", "hook_success")
# Older clients do not record what the model got for an attachment. It gets most of the text of these.
_LARGE_ATTACHMENTS = ("file", "directory", "edited_text_file", "skill_listing", "invoked_skills", "diagnostics")


def find_transcripts(user_folder: Path, root: Path) -> list[Path]:
    folders = project_folders(root)
    slugs = tuple(slug(str(folder))[:SLUG_LENGTH] for folder in folders)
    found: list[Path] = []
    for folder in (user_folder / "projects").glob("*"):
        # "app/api" and its neighbour "app-api" have the same slug, so a transcript's own rows decide.
        if folder.name.startswith(slugs):
            found += [path for path in folder.glob("*.jsonl") if is_held_in(_first_cwd(path), folders)]
    return sorted(found)


def _first_cwd(path: Path) -> str:
    """Return "" for a subagent's transcript, which older clients put beside the others."""
    for row in opening_rows(path):
        if text_at(row, "cwd"):
            return "" if row.get("isSidechain") else text_at(row, "cwd")
    return ""


def read_transcript(path: Path) -> Recording | None:
    file = TranscriptFile(path, unwanted=_COPIES_OF_REQUESTS)
    reader = _Reader()
    for row in file.rows():
        reader.add(row)
    if not any(isinstance(step, Prompt | Request) for step in reader.steps):
        return None
    launched_in = _launch_folder(reader.first_cwd, path)
    is_partial = file.is_partial or reader.is_partial
    return Recording(path.stem, HOST.name, launched_in, reader.started, reader.steps, is_partial)


def _launch_folder(cwd: str, transcript: Path) -> str:
    """After /clear, the first row may be from a folder that the agent had moved to."""
    for folder in (Path(cwd), *Path(cwd).parents):
        if slug(str(folder)) == transcript.parent.name:
            return str(folder)
    return cwd


class _Reader:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.first_cwd = ""
        self.started = 0.0
        self.is_partial = False
        self._cwd = ""
        self._seen: set[str] = set()
        self._reply_id = ""
        self._request = (0, Request())  # the latest, and its place in `steps`
        self._boundary: int | None = None  # the place of a compaction whose summary is still to come
        self._open_calls: dict[str, tuple[int, Call]] = {}

    def add(self, row: Row) -> None:
        uuid = text_at(row, "uuid")
        if not uuid or uuid in self._seen or row.get("isSidechain"):
            return
        self._seen.add(uuid)
        self._cwd = text_at(row, "cwd") or self._cwd
        self.first_cwd = self.first_cwd or self._cwd
        self.started = self.started or time_of(row)

        kind = row.get("type")
        if kind == "assistant":
            self._add_reply(row)
        elif kind == "user":
            self._add_user_row(row)
        elif kind == "attachment":
            self._add_attachment(row)
        elif row.get("subtype") == "compact_boundary":
            self._boundary = len(self.steps)
            self.steps.append(Compaction())
        elif "message" in row:
            self.is_partial = True  # of a kind that a newer client added

    def _add_reply(self, row: Row) -> None:
        """Each block of a reply has a row of its own, and only the last has the whole usage."""
        message = object_at(row, "message")
        if row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        reply_id = text_at(message, "id") or row["uuid"]
        if reply_id != self._reply_id:
            self._reply_id = reply_id
            self._request = (len(self.steps), Request(time=time_of(row), id=row["uuid"]))
            self.steps.append(Request())

        place, request = self._request
        tokens = request.reply_tokens
        for block in blocks_in(message.get("content")):
            if block.get("type") == "tool_use":
                self._add_call(block)
            else:
                tokens += value_tokens(block.get("text") or block.get("thinking"))
        self.is_partial |= "usage" not in message
        request = request._replace(usage=_usage(object_at(message, "usage")), reply_tokens=tokens)
        self._request = (place, request)
        self.steps[place] = request

    def _add_call(self, block: Row) -> None:
        arguments = object_at(block, "input")
        tool = recorded_tool(HOST, text_at(block, "id"), text_at(block, "name"), arguments, self._cwd)
        call = Call(tool, self._cwd, value_tokens(arguments), failed=True)  # until its result says otherwise
        self._open_calls[tool.id] = (len(self.steps), call)
        self.steps.append(call)

    def _add_result(self, block: Row, details: Row) -> None:
        opened = self._open_calls.pop(text_at(block, "tool_use_id"), None)
        if opened is None:
            return
        place, call = opened
        content = block.get("content")
        failed = bool(block.get("is_error"))
        tokens = 0 if failed and is_own_text(text_in(content)) else content_tokens(content)
        read = _read_in(call, details) if call.tool.kind == "read" and not failed else None
        self.steps[place] = call._replace(result_tokens=tokens, failed=failed, read=read)

    def _add_user_row(self, row: Row) -> None:
        others = []
        has_results = False
        for block in blocks_in(object_at(row, "message").get("content")):
            if block.get("type") == "tool_result":
                has_results = True
                self._add_result(block, object_at(row, "toolUseResult"))
            else:
                others.append(block)
        if row.get("isCompactSummary"):
            self._add_summary(content_tokens(others))
        elif others:
            self._add_message(others, is_typed=not has_results and not row.get("isMeta"))

    def _add_summary(self, tokens: int) -> None:
        if self._boundary is None:  # older clients write none
            self.steps.append(Compaction(tokens))
        else:
            self.steps[self._boundary] = Compaction(tokens)
        self._boundary = None

    def _add_message(self, blocks: list[Row], is_typed: bool) -> None:
        text = text_in(blocks)
        if is_typed and not text.startswith(_LOCAL_STARTS):
            self.steps.append(Prompt(_as_typed(text), content_tokens(blocks)))
        elif text.startswith("<command-name>/clear<") and self._reply_id:
            self.steps.append(Compaction())  # older clients went on in the same file
        elif not is_own_text(text):
            self.steps.append(HostText(content_tokens(blocks)))

    def _add_attachment(self, row: Row) -> None:
        attachment = object_at(row, "attachment")
        if attachment.get("type") == "queued_command":
            prompt = attachment.get("prompt")
            self.steps.append(Prompt(text_in(prompt), content_tokens(prompt), in_mid_turn=True))
        elif tokens := _attachment_tokens(attachment, row.get("rendered")):
            self.steps.append(HostText(tokens))


def _usage(usage: Row) -> Usage:
    return Usage(
        uncached=count_at(usage, "input_tokens"),
        cache_write=count_at(usage, "cache_creation_input_tokens"),
        cache_read=count_at(usage, "cache_read_input_tokens"),
        output=count_at(usage, "output_tokens"),
    )


def _read_in(call: Call, details: Row) -> Read | None:
    text = text_at(object_at(details, "file"), "content")
    if details.get("type") != "text" or text.startswith("[instroute: "):  # a map or a notice took the text's place
        return None
    data = text.encode(errors="replace")
    return Read(len(data), is_whole=not call.tool.ranged, digest=f"{zlib.crc32(data):08x}")


def _as_typed(text: str) -> str:
    """A skill or a custom command is stored in tags, but the hook got "/name arguments"."""
    name = _COMMAND_NAME.search(text) if text.startswith("<command-message>") else None
    if name is None:
        return text
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{name[1]} {arguments}".strip()


def _attachment_tokens(attachment: Row, rendered: object) -> int:
    kind = attachment.get("type")
    if kind in _INSTRUCTION_ATTACHMENTS:
        return 0
    if kind in _HOOK_ATTACHMENTS:
        content = attachment.get("content")
        texts = content if isinstance(content, list) else [content]
        return value_tokens([text for text in texts if isinstance(text, str) and not is_own_text(text)])
    if rendered is None:
        return value_tokens(attachment) if kind in _LARGE_ATTACHMENTS else 0
    contents = [message.get("content") for message in blocks_in(rendered)]
    return sum(content_tokens(content) for content in contents if not is_own_text(text_in(content)))
