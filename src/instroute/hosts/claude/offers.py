"""Reading the lists of tools, skills, subagents and MCP servers that a transcript says the model was given."""

import json
import re

from instroute.hosts.config_files import as_list
from instroute.hosts.recordings import Offer
from instroute.hosts.transcripts import Row, value_tokens
from instroute.storage.json_values import blocks_in, text_at

# For each type of attachment: what it lists, how the keys of their names end, and the key of their texts.
_LISTS = {
    "deferred_tools_delta": ("tool", "Names", "addedLines"),
    "agent_listing_delta": ("subagent", "Types", "addedLines"),
    "mcp_instructions_delta": ("server", "Names", "addedBlocks"),
}
_SKILL_NAME = re.compile(r"^- (\S+?)(?=: | \(|$)", re.MULTILINE)


def offers_in(attachment: Row) -> dict[Offer, int]:
    """Return what an attachment offers, with the tokens of each. Of a skill, only the description counts."""
    attachment_type = text_at(attachment, "type")
    if attachment_type == "skill_listing":
        _, *parts = _SKILL_NAME.split(text_at(attachment, "content"))
        return _counted("skill", parts[::2], [description.strip() for description in parts[1::2]])
    if attachment_type == "prompt_snapshot":
        tools = blocks_in(attachment.get("tools"))
        return {Offer("tool", text_at(tool, "name")): value_tokens(json.dumps(tool.get("schema"))) for tool in tools}
    if attachment_type in _LISTS:
        kind, names, texts = _LISTS[attachment_type]
        removed = {Offer(kind, str(name)): 0 for name in as_list(attachment.get(f"removed{names}"))}
        return removed | _counted(kind, as_list(attachment.get(f"added{names}")), as_list(attachment.get(texts)))
    return {}


def _counted(kind: str, names: list[str], texts: list[str]) -> dict[Offer, int]:
    return {Offer(kind, str(name)): value_tokens(text) for name, text in zip(names, texts, strict=False)}
