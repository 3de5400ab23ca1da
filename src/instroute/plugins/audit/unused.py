"""The finding `unused`: what Claude Code describes in every request, and many conversations never called."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from instroute.hosts.claude.native.context import ClaudeContext
from instroute.plugins.audit.findings import Finding
from instroute.plugins.audit.past import PastConversation
from instroute.text.display import counted
from instroute.text.prices import Prices
from instroute.toolkit.replay import Offer

_MIN_CONVERSATIONS = 20
_MIN_TIMES_OFFERED = 10  # only newer clients record their offers
_MIN_REQUESTS = 3  # a shorter conversation did no work
_MIN_TOKENS = 15  # of one name
_MIN_TOKENS_IN_ALL = 100
_SETTINGS = ".claude/settings.local.json"
# Claude Code works without these tools. With each is what it would then lack.
_OPTIONAL_TOOLS = {
    "Workflow": "workflows of several agents",
    "ScheduleWakeup": "/loop without an interval",
    "ReportFindings": "the list in which a code review shows its findings",
    "ListAgents": "finding other agents and sessions to message",
    "Monitor": "watching a command's output in the background",
    "NotebookEdit": "editing a notebook by its cells",
    "CronCreate": "scheduled prompts",
}
# Claude Code turns to these by itself, as in plan mode.
_OWN_SUBAGENTS = ("claude", "general-purpose", "Explore", "Plan", "statusline-setup", "claude-code-guide")
_LOSSES = {
    "skill": "The model then sees only their names, and will seldom choose one unasked. You can still call them.",
    "subagent": "Neither you nor the model can then start them in this project.",
    "MCP server": "Their tools are then gone in this project.",
}


def find_unused(past: list[PastConversation], context: ClaudeContext, prices: Prices) -> Iterator[Finding]:
    """`past` has the oldest conversation first. Only what the latest one was offered can still be a cost."""
    listed = [one for one in past if one.offers and one.requests >= _MIN_REQUESTS]
    if not listed or len(past) < _MIN_CONVERSATIONS:
        return
    called = {_short_name(name) for one in past for name in one.called}
    sizes = [_sizes(one) for one in listed]
    times_offered = Counter(offer for offers in sizes for offer in offers)
    unused = [
        offer
        for offer, tokens in sizes[-1].most_common()
        if tokens >= _MIN_TOKENS and times_offered[offer] >= _MIN_TIMES_OFFERED
        if _short_name(offer.name) not in called and _can_be_turned_off(offer, context)
    ]
    for kind in dict.fromkeys(offer.kind for offer in unused):
        offers = [offer for offer in unused if offer.kind == kind]
        tokens = {offer.name: sizes[-1][offer] for offer in offers}
        if sum(tokens.values()) < _MIN_TOKENS_IN_ALL:
            continue
        dollars = 0.0
        for one, offered in zip(listed, sizes, strict=True):
            size = sum(offered[offer] for offer in offers)
            dollars += prices.dollars(cache_write_1h=size, cache_read=size * (one.requests - 1))
        message = _describe(kind, tokens, min(times_offered[offer] for offer in offers), listed[-1], context)
        settings = _settings(kind, list(tokens), listed[-1])
        yield Finding("unused", context.paths.start / _SETTINGS, 0, message, dollars, tokens, settings)


def _sizes(conversation: PastConversation) -> Counter[Offer]:
    """Return the tokens of each offer, where a server's tools and instructions are one."""
    sizes: Counter[Offer] = Counter()
    for offer, tokens in conversation.offers.items():
        if offer.kind == "server":
            offer = Offer("MCP server", _server_prefix(offer.name))
        elif offer.name.startswith("mcp__"):
            offer = Offer("MCP server", _short_name(offer.name))
        sizes[offer] += tokens
    return sizes


def _server_prefix(server: str) -> str:
    return "mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", server)


def _short_name(name: str) -> str:
    """Return an MCP tool's server, or a name without its plugin, since the model may call a skill by that."""
    if name.startswith("mcp__"):
        return "__".join(name.split("__")[:2])
    return name.rpartition(":")[2].lower()


def _can_be_turned_off(offer: Offer, context: ClaudeContext) -> bool:
    """Return whether a setting that is not there yet would remove it, and break nothing else."""
    if offer.kind == "skill":
        # `skillOverrides` has no effect on a plugin's skills.
        is_from_plugin = ":" in offer.name and not any(line.startswith(f"- {offer.name}") for line in context.skills)
        return not is_from_plugin and offer.name not in context.settings.skill_overrides
    if _deny_rule(offer.kind, offer.name) in context.settings.denied:
        return False
    if offer.kind == "tool":
        return offer.name in _OPTIONAL_TOOLS
    return offer.name not in _OWN_SUBAGENTS


def _deny_rule(kind: str, name: str) -> str:
    if kind == "subagent":
        return f"Agent({name})"
    return name


def _settings(kind: str, names: list[str], latest: PastConversation) -> dict[str, Any]:
    if kind == "skill":
        return {"skillOverrides": dict.fromkeys(names, "name-only")}
    settings: dict[str, Any] = {"permissions": {"deny": [_deny_rule(kind, name) for name in names]}}
    # Denying its tools leaves a server's instructions, and only these give the name by which to stop it.
    servers = [offer.name for offer in latest.offers if offer.kind == "server" and _server_prefix(offer.name) in names]
    if servers:
        settings["deniedMcpServers"] = [{"serverName": server} for server in servers]
    return settings


def _describe(
    kind: str, tokens: dict[str, int], conversations: int, latest: PastConversation, context: ClaudeContext
) -> str:
    evidence = (
        f"Every request pays {sum(tokens.values()):,} tokens for {counted(len(tokens), kind)} "
        f"that nobody called in {conversations:,} conversations."
    )
    remedy = "To stop that, add the settings below to this file."
    if kind == "tool":
        return f"{evidence} {remedy} You lose: {'; '.join(_OPTIONAL_TOOLS[name] for name in tokens)}."
    bare = {offer.name for offer, size in latest.offers.items() if offer.kind == "skill" and not size}
    if kind == "skill" and bare - context.settings.skill_overrides.keys():
        remedy = "The list is full, so other skills have lost their descriptions. To make room, add the settings below."
    return f"{evidence} {remedy} {_LOSSES[kind]}"
