"""The finding `unused`: what Claude Code describes in every request, and many conversations never called."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from instroute.hosts.claude.native.context import ClaudeContext
from instroute.hosts.claude.native.page import Page
from instroute.plugins.audit.findings import Finding
from instroute.plugins.audit.past import PastConversation, server_prefix
from instroute.text.display import counted
from instroute.text.prices import Prices
from instroute.toolkit.replay import Offer

_MIN_CONVERSATIONS = 20
_MIN_TIMES_OFFERED = 10  # only newer clients record their offers
_MIN_REQUESTS = 3  # a shorter conversation did no work
_MIN_TOKENS = 15  # of one name
_MIN_TOKENS_IN_ALL = 300  # of one kind; less is not worth a setting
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


class _Usage:
    """What the conversations were offered, and what they called."""

    def __init__(self, past: list[PastConversation]) -> None:
        self.listed = [one for one in past if one.offers and one.requests >= _MIN_REQUESTS]
        self.sizes = list(map(_sizes, self.listed))
        self.times_offered = Counter(chain.from_iterable(self.sizes))
        self._called = {_short_name(name) for one in past for name in one.called}

    def is_unused(self, offer: Offer) -> bool:
        is_often_offered = self.times_offered[offer] >= _MIN_TIMES_OFFERED
        return is_often_offered and _short_name(offer.name) not in self._called

    def dollars(self, offers: list[Offer], prices: Prices) -> float:
        dollars = 0.0
        for conversation, sizes in zip(self.listed, self.sizes, strict=True):
            tokens = sum(sizes[offer] for offer in offers)
            dollars += prices.dollars(cache_write_1h=tokens, cache_read=tokens * (conversation.requests - 1))
        return dollars


def find_unused(
    past: list[PastConversation], pages: list[Page], context: ClaudeContext, prices: Prices
) -> Iterator[Finding]:
    """`past` has the oldest conversation first. Only what the latest one was offered can still be a cost."""
    usage = _Usage(past)
    if not usage.listed or len(past) < _MIN_CONVERSATIONS:
        return
    latest = usage.listed[-1]
    for kind, offers in _unused_by_kind(usage, pages, context).items():
        tokens = {offer.name: usage.sizes[-1][offer] for offer in offers}
        if sum(tokens.values()) >= _MIN_TOKENS_IN_ALL:
            message = _describe(kind, tokens, min(usage.times_offered[offer] for offer in offers))
            dollars = usage.dollars(offers, prices)
            settings = _settings(kind, list(tokens), latest)
            yield Finding("unused", context.paths.start / _SETTINGS, 0, message, dollars, tokens, settings)


def _unused_by_kind(usage: _Usage, pages: list[Page], context: ClaudeContext) -> dict[str, list[Offer]]:
    """A subagent or a server that one of `pages` names may be needed, and may even run without a call of its own."""
    named = {word for page in pages for word in re.findall(r"[\w-]+", page.source.lower())}
    unused = defaultdict(list)
    for offer, tokens in usage.sizes[-1].most_common():
        is_a_cost = tokens >= _MIN_TOKENS and usage.is_unused(offer)
        if is_a_cost and _can_be_turned_off(offer, usage.listed[-1], named, context):
            unused[offer.kind].append(offer)
    return unused


def _sizes(conversation: PastConversation) -> Counter[Offer]:
    """Return the tokens of each offer, where a server's tools and instructions are one."""
    sizes: Counter[Offer] = Counter()
    for offer, tokens in conversation.offers.items():
        if offer.kind == "server":
            offer = Offer("MCP server", server_prefix(offer.name))
        elif offer.name.startswith("mcp__"):
            offer = Offer("MCP server", _short_name(offer.name))
        sizes[offer] += tokens
    return sizes


def _short_name(name: str) -> str:
    """Return an MCP tool's server, or a name without its plugin, since the model may call a skill by that."""
    if name.startswith("mcp__"):
        return "__".join(name.split("__")[:2])
    return name.rpartition(":")[2].lower()


def _can_be_turned_off(offer: Offer, latest: PastConversation, named: set[str], context: ClaudeContext) -> bool:
    """Return whether a setting that is not there yet would save its tokens, and break nothing else."""
    if offer.kind == "skill":
        return _can_be_shortened(offer.name, latest, context)
    if _deny_rule(offer.kind, offer.name) in context.settings.denied:
        return False
    if offer.kind == "tool":
        return offer.name in _OPTIONAL_TOOLS
    return offer.name not in _OWN_SUBAGENTS and _short_name(offer.name).removeprefix("mcp__").lower() not in named


def _can_be_shortened(skill: str, latest: PastConversation, context: ClaudeContext) -> bool:
    """`skillOverrides` has no effect on a plugin's skills. In a full list, the room would go to another skill."""
    overrides = context.settings.skill_overrides
    is_from_plugin = ":" in skill and not any(line.startswith(f"- {skill}") for line in context.skills)
    undescribed = {offer.name for offer, tokens in latest.offers.items() if offer.kind == "skill" and not tokens}
    return not is_from_plugin and skill not in overrides and undescribed <= overrides.keys()


def _deny_rule(kind: str, name: str) -> str:
    if kind == "subagent":
        return f"Agent({name})"
    return name


def _settings(kind: str, names: list[str], latest: PastConversation) -> dict[str, Any]:
    if kind == "skill":
        return {"skillOverrides": dict.fromkeys(names, "name-only")}
    settings: dict[str, Any] = {"permissions": {"deny": [_deny_rule(kind, name) for name in names]}}
    # Denying its tools leaves a server's instructions, and only these give the name by which to stop it.
    servers = [offer.name for offer in latest.offers if offer.kind == "server" and server_prefix(offer.name) in names]
    if servers:
        settings["deniedMcpServers"] = [{"serverName": server} for server in servers]
    return settings


def _describe(kind: str, tokens: dict[str, int], conversations: int) -> str:
    loss = _LOSSES.get(kind) or f"You lose: {'; '.join(_OPTIONAL_TOOLS[name] for name in tokens)}."
    return (
        f"Every request pays {sum(tokens.values()):,} tokens for {counted(len(tokens), kind)} that nobody called in "
        f"{conversations:,} conversations. To stop that, add the settings below to this file. {loss}"
    )
