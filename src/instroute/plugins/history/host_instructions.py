"""What Claude Code loaded along the way: path rules, nested CLAUDE.md files and skills.

The client's rows do not show these, so a trim would lose them. The client loads a rule again only after a call that
touches a matching file, which may be an edit, and a skill never.
"""

from collections.abc import Iterator, Set

from instroute.hosts.claude.transcripts import Row, blocks_of, lines_backwards, live_branch, rows_of
from instroute.storage.json_values import blocks_in, object_at, text_at
from instroute.text.prompts import escape_closing_tags

_OPEN = "<system-reminder>\nLoaded earlier in this conversation:\n"  # register.ts looks for this
_CLOSE = "\n</system-reminder>"
_SKILL_START = "Base directory for this skill:"


def is_carried(text: str) -> bool:
    """Return whether `text` is an instruction that an earlier trim carried over."""
    return text.startswith(_OPEN)


def loaded_by_host(transcript: str, call_ids: Set[str]) -> list[str]:
    """Return a text for each instruction that was loaded since the last compaction, oldest first."""
    rows = list(_since_compaction(transcript))
    live = {row.get("uuid") for row in live_branch(rows)}
    texts = []
    for row in reversed(rows):
        # The skill of a parallel call lies beside the branch.
        if row.get("uuid") in live or text_at(row, "sourceToolUseID") in call_ids:
            texts += _instructions_in(row)
    return [_OPEN + escape_closing_tags(text) + _CLOSE for text in texts]


def latest_versions(texts: list[str]) -> list[str]:
    """Keep the last text of each file. Its first line names it."""
    by_first_line = {text.removeprefix(_OPEN).partition("\n")[0]: text for text in texts}
    return list(by_first_line.values())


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
        return [f"Contents of {text_at(file, 'path')}:\n\n{text_at(file, 'content')}"]  # as the client words it
    if attachment.get("type") == "invoked_skills":  # which a summary brought back
        return [text_at(skill, "content") for skill in blocks_in(attachment.get("skills"))]
    if not row.get("isMeta"):
        return []
    text = "\n".join(text_at(block, "text") for block in blocks_of(row))
    if "sourceToolUseID" in row or text.startswith(_SKILL_START):
        return [text] if text.strip() else []
    return []
