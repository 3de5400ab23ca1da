"""Listing what a conversation in one folder loads before its first prompt, and working out what that costs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from instroute import Event, Fault, Router
from instroute.hosts.claude.native.context import ClaudeContext, load_context
from instroute.plugins.audit.findings import find_problems, short_path
from instroute.text.prices import Prices
from instroute.text.tokens import count_tokens
from instroute.toolkit.prices import prices_in_use


class LoadedText(NamedTuple):
    name: str
    kind: str
    tokens: int
    when: str = ""  # "nested", "paths" or "approval", for one that loads on demand


class Cost(NamedTuple):
    """The cost of a conversation, in tokens at the input price."""

    requests: int
    uncached: int
    cached: int


class Audit(NamedTuple):
    always: list[LoadedText]
    on_demand: list[LoadedText]
    dropped_memory_lines: list[int]
    findings: list[tuple[str, Fault]]  # each with its kind, sorted by file and line
    prices: Prices

    @property
    def tokens(self) -> int:
        return sum(text.tokens for text in self.always)

    def cost(self, requests: int) -> Cost:
        # Nearly all that Claude Code writes to the cache is kept for an hour.
        dollars = self.prices.dollars(cache_write_1h=self.tokens, cache_read=self.tokens * (requests - 1))
        return Cost(requests, uncached=self.tokens * requests, cached=round(self.prices.as_input_tokens(dollars)))


def audit_folder(folder: Path) -> Audit:
    context = load_context(folder)
    texts = [*_loaded_by_claude(context), *_sent_by_instroute(folder)]
    dropped_lines = []
    if context.memory.index:
        dropped_lines = [line.number for line in context.memory.index.dropped]
    return Audit(
        always=[text for text in texts if not text.when],
        on_demand=[text for text in texts if text.when],
        dropped_memory_lines=dropped_lines,
        findings=find_problems(context),
        prices=prices_in_use(cwd=folder),
    )


def _loaded_by_claude(context: ClaudeContext) -> Iterator[LoadedText]:
    for file in context.instructions:
        name = short_path(file.page.path, context.paths.start)
        yield LoadedText(name, file.kind, count_tokens(file.page.text), file.when)
    if context.memory.index:
        yield LoadedText("MEMORY.md", "memory", count_tokens(context.memory.index.text))
    if context.skills:
        name = f"skill descriptions ({len(context.skills):,})"
        yield LoadedText(name, "skills", count_tokens("\n".join(context.skills)))


def _sent_by_instroute(folder: Path) -> Iterator[LoadedText]:
    conversation = Router(cwd=folder).conversation("claude")
    reply = conversation.send(Event("start", source="startup"))
    if reply.text:
        yield LoadedText("instroute: always, catalogue", "instroute", count_tokens(reply.text))
