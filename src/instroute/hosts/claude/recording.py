"""Finding Claude Code's transcripts, and reading each as a recording.

Rows are taken in the order of the file, so a branch that a rewind abandoned counts too: it was paid for.
"""

import zlib
from contextlib import suppress
from pathlib import Path

from instroute.events import Tool
from instroute.hosts.claude.native.paths import SLUG_LENGTH, slug
from instroute.hosts.claude.offers import offers_in
from instroute.hosts.claude.protocol import HOST
from instroute.hosts.claude.transcripts import blocks_of, command_as_typed, reply_id
from instroute.hosts.claude.viewers import viewed_files
from instroute.hosts.config_files import as_list
from instroute.hosts.recordings import (
    Call,
    Compaction,
    HostText,
    Interruption,
    Offer,
    Prompt,
    Read,
    Recording,
    Request,
    Usage,
)
from instroute.hosts.transcripts import (
    Recorder,
    Row,
    TranscriptFile,
    content_tokens,
    count_at,
    is_in_project,
    is_own_text,
    opening_rows,
    project_folders,
    text_in,
    time_of,
    value_tokens,
)
from instroute.storage.json_values import blocks_in, object_at, text_at

_COPIES_OF_REQUESTS = (b'{"type":"api-request',)
_CREATED = "File created successfully"  # a subagent's result says no more than this
_INTERRUPTED = "[Request interrupted"
# The model gets these as the user's words, but no prompt hook does. A built-in command starts with its name.
_LOCAL_STARTS = ("<command-name>", "<local-command-", "<bash-", "<user-memory-input>", _INTERRUPTED)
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
            found += [path for path in folder.glob("*.jsonl") if is_in_project(_first_cwd(path), folders)]
    return found


def _first_cwd(path: Path) -> str:
    """Return "" for a subagent's transcript, which older clients put beside the others."""
    for row in opening_rows(path):
        if row.get("isSidechain"):
            break
        if text_at(row, "cwd"):
            return text_at(row, "cwd")
    return ""


def read_transcript(path: Path, with_texts: bool) -> Recording | None:
    file = TranscriptFile(path, unwanted=_COPIES_OF_REQUESTS)
    reader = _Reader(with_texts, path.with_suffix("") / "subagents")
    for row in file.rows():
        if not row.get("isSidechain"):
            reader.add(row)
    if not reader.has_conversation:
        return None
    launched_in = _launch_folder(reader.first_cwd, path)
    is_partial = file.is_partial or reader.is_partial
    return Recording(path.stem, HOST.name, launched_in, reader.started, reader.steps, is_partial, offers=reader.offers)


def _launch_folder(cwd: str, transcript: Path) -> str:
    """Return the folder that Claude Code started in. After /clear, the first row may name a folder below it."""
    for folder in (Path(cwd), *Path(cwd).parents):
        if slug(str(folder)) == transcript.parent.name:
            return str(folder)
    return cwd


class _Reader(Recorder):
    def __init__(self, with_texts: bool, subagents_folder: Path | None = None) -> None:
        super().__init__(HOST, with_texts)
        self._subagents_folder = subagents_folder
        self._subagents: dict[str, _Reader] = {}  # by the id of the call that started each
        self.first_cwd = ""
        self.started = 0.0
        self.is_partial = False
        self.offers: dict[Offer, int] = {}
        self._cwd = ""
        self._version = ""
        self._seen: set[str] = set()
        self._reply_id = ""
        self._boundary: int | None = None  # the place of a compaction whose summary is still to come

    def add(self, row: Row) -> None:
        uuid = text_at(row, "uuid")
        if not uuid or uuid in self._seen:
            return
        self._seen.add(uuid)
        self._cwd = text_at(row, "cwd") or self._cwd
        self._version = text_at(row, "version")
        self.first_cwd = self.first_cwd or self._cwd
        self.started = self.started or time_of(row)
        self._add_by_type(row)

    def _add_by_type(self, row: Row) -> None:
        kind = row.get("type")
        if kind == "assistant":
            self._add_reply(row)
        elif kind == "user":
            self._add_user_row(row)
        elif kind == "attachment":
            self._add_attachment(row)
        elif kind == "progress" and self._subagents_folder:
            self._add_progress(row)
        elif row.get("subtype") == "compact_boundary":
            self._boundary = len(self.steps)
            self.steps.append(Compaction())
        elif "message" in row:
            self.is_partial = True  # of a kind that a newer client added

    def _add_progress(self, row: Row) -> None:
        """Older clients copy a subagent's rows into the main transcript."""
        if copied := object_at(object_at(row, "data"), "message"):
            subagent = self._subagents.setdefault(text_at(row, "parentToolUseID"), _Reader(self.with_texts))
            subagent.add({"cwd": self._cwd} | copied)

    def _delegated(self, call_id: str, agent_id: str) -> list[Call] | None:
        """Return the calls of a subagent, or None if they are not recorded."""
        subagent = self._subagents.pop(call_id, _Reader(self.with_texts))
        if self._subagents_folder and agent_id.isalnum() and not subagent.steps:
            file = TranscriptFile(self._subagents_folder / f"agent-{agent_id}.jsonl", unwanted=_COPIES_OF_REQUESTS)
            with suppress(OSError):
                for row in file.rows():
                    subagent.add(row)
        if not subagent.has_conversation:
            return None
        return [step for step in subagent.steps if isinstance(step, Call)]

    def _add_reply(self, row: Row) -> None:
        """Add one block of a reply. Each has a row of its own, and only the last has the whole usage."""
        message = object_at(row, "message")
        if row.get("isApiErrorMessage"):
            self.steps.append(Interruption())
            return
        if message.get("model") == "<synthetic>":
            return
        if reply_id(row) != self._reply_id:
            self._reply_id = reply_id(row)
            self.start_request(Request(time=time_of(row), id=row["uuid"]))

        tokens = self.request.reply_tokens
        for block in blocks_of(row):
            if block.get("type") == "tool_use":
                self._add_call(block)
            else:
                tokens += value_tokens(block.get("text") or block.get("thinking"))
        self.is_partial |= "usage" not in message
        self.update_request(usage=_usage(object_at(message, "usage")), reply_tokens=tokens)

    def _add_call(self, block: Row) -> None:
        arguments = object_at(block, "input")
        tool = self.recorded_tool(text_at(block, "id"), text_at(block, "name"), arguments, self._cwd)
        tool.viewed = viewed_files(tool, self._cwd, self._version)
        self.open_call(tool, self._cwd, value_tokens(arguments))

    def _add_result(self, block: Row, details: Row) -> None:
        call_id = text_at(block, "tool_use_id")
        if call_id not in self.open_calls:
            return
        _, call = self.open_calls[call_id]
        failed = bool(block.get("is_error"))
        content = block.get("content")
        found: dict[str, object] = {}
        if call.tool.kind == "read" and not failed:
            found["read"] = _read_in(call, details)
        elif call.tool.kind == "shell":
            found["tool"] = _as_it_ended(call, details, text_in(content) if failed else "")
        elif call.tool.edits:
            found["tool"] = _with_old_text(call.tool, details, text_in(content))
        elif call.tool.kind == "agent":
            found["delegated"] = self._delegated(call_id, text_at(details, "agentId"))
        self.close_call(call_id, content, failed=failed, **found)

    def _add_user_row(self, row: Row) -> None:
        others = []
        has_results = False
        for block in blocks_of(row):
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
            if text.startswith("<command-message>"):  # a skill or a custom command
                text = command_as_typed(text)
            self.steps.append(Prompt(text, content_tokens(blocks)))
        elif text.startswith("<command-name>/clear<") and self._reply_id:
            self.steps.append(Compaction())  # older clients went on in the same file
        elif not is_own_text(text):
            self.steps.append(HostText(content_tokens(blocks)))
        if text.startswith(_INTERRUPTED):
            self.steps.append(Interruption())

    def _add_attachment(self, row: Row) -> None:
        attachment = object_at(row, "attachment")
        self.offers |= offers_in(attachment)
        if attachment.get("type") == "queued_command":
            prompt = attachment.get("prompt")
            self.steps.append(Prompt(text_in(prompt), content_tokens(prompt), in_mid_turn=True))
        elif tokens := _attachment_tokens(attachment, row.get("rendered")):
            self.steps.append(HostText(tokens))


def _usage(usage: Row) -> Usage:
    writes = object_at(usage, "cache_creation")  # older clients record only the sum
    for_an_hour = count_at(writes, "ephemeral_1h_input_tokens")
    others = count_at(usage, "cache_creation_input_tokens") - for_an_hour
    return Usage(
        uncached=count_at(usage, "input_tokens"),
        cache_write=max(others, count_at(writes, "ephemeral_5m_input_tokens")),
        cache_write_1h=for_an_hour,
        cache_read=count_at(usage, "cache_read_input_tokens"),
        output=count_at(usage, "output_tokens"),
    )


def _as_it_ended(call: Call, details: Row, error: str) -> Tool:
    """Return the tool of a shell call, with what the hook would learn from its result."""
    payload = {"tool_name": call.tool.name, "tool_input": call.tool.input, "tool_response": details, "error": error}
    tool = call.tool.replace(changed=HOST.read_tool(payload, call.cwd).changed)
    HOST.read_outcome(tool, payload)
    return tool


def _with_old_text(tool: Tool, details: Row, result: str) -> Tool:
    """Return the tool of an edit or a write, with what the hook would have found in the file."""
    old = text_at(details, "originalFile")
    if tool.kind == "edit":
        return tool.replace(edits=[edit.within(old) for edit in tool.edits])
    if details.get("originalFile") == old or details.get("type") == "create" or result.startswith(_CREATED):
        return tool.replace(edits=[edit.replace(removed=old) for edit in tool.edits])
    return tool


def _read_in(call: Call, details: Row) -> Read | None:
    text = text_at(object_at(details, "file"), "content")
    if details.get("type") != "text" or text.startswith("[instroute: "):  # a map or a notice took the text's place
        return None
    data = text.encode(errors="replace")
    return Read(len(data), is_whole=not call.tool.ranged, digest=f"{zlib.crc32(data):08x}")


def _attachment_tokens(attachment: Row, rendered: object) -> int:
    kind = attachment.get("type")
    if kind in _INSTRUCTION_ATTACHMENTS:
        return 0
    if kind in _HOOK_ATTACHMENTS:
        return _hook_tokens(attachment.get("content"))
    if rendered is None and kind in _LARGE_ATTACHMENTS:
        return value_tokens(attachment)
    contents = [message.get("content") for message in blocks_in(rendered)]
    return sum(content_tokens(content) for content in contents if not is_own_text(text_in(content)))


def _hook_tokens(content: object) -> int:
    """Count what other hooks added, which is one text or a list of them."""
    texts = as_list(content) or [content]
    return value_tokens([text for text in texts if isinstance(text, str) and not is_own_text(text)])
