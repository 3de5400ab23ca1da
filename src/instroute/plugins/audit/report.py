"""The audit of one folder: what is wrong, what a conversation loads before its first prompt, and what that costs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from instroute import Event, Router
from instroute.hosts.claude.native.context import ClaudeContext, load_context
from instroute.plugins.audit.failing_commands import find_failing_commands
from instroute.plugins.audit.findings import Finding, check_files, short_path
from instroute.plugins.audit.instruction_files import instruction_pages, pages_matching
from instroute.plugins.audit.past import PastConversation, summed_up
from instroute.plugins.audit.stale_paths import find_stale_paths
from instroute.plugins.audit.unused import find_unused
from instroute.project.root import find_root
from instroute.text.display import counted
from instroute.text.prices import Prices
from instroute.text.tokens import count_tokens
from instroute.toolkit.prices import prices_in_use
from instroute.toolkit.replay import past_conversations

_SKILLS = (".claude/skills/*/SKILL.md", ".claude/commands/**/*.md")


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
    findings: list[Finding]  # the costliest first
    conversations: int  # that were read
    start: Path  # the folder, from which paths are shown
    prices: Prices

    @property
    def tokens(self) -> int:
        return sum(text.tokens for text in self.always)

    @property
    def verdict(self) -> str:
        """The sentence that sums the findings up."""
        findings = counted(len(self.findings), "finding")
        if not self.conversations:
            return f"{findings} in the instructions. There is no past conversation to read yet."
        return f"{findings} in the instructions and {counted(self.conversations, 'past conversation')}."

    def file_of(self, finding: Finding) -> str:
        return short_path(finding.path, self.start)

    def cost(self, requests: int) -> Cost:
        # Nearly all that Claude Code writes to the cache is kept for an hour.
        dollars = self.prices.dollars(cache_write_1h=self.tokens, cache_read=self.tokens * (requests - 1))
        return Cost(requests, uncached=self.tokens * requests, cached=round(self.prices.as_input_tokens(dollars)))


def audit_folder(folder: Path, latest: int | None = None) -> Audit:
    """`latest` limits the number of past conversations that are read. This changes nothing."""
    context = load_context(folder)
    prices = prices_in_use(cwd=folder)
    root = Path(find_root(context.paths.start))
    past = [summed_up(recording, prices) for recording in past_conversations(root, latest)]
    past.sort(key=lambda conversation: conversation.started)
    texts = [*_loaded_by_claude(context), *_sent_by_instroute(folder)]
    dropped_lines = []
    if context.memory.index:
        dropped_lines = [line.number for line in context.memory.index.dropped]
    return Audit(
        always=[text for text in texts if not text.when],
        on_demand=[text for text in texts if text.when],
        dropped_memory_lines=dropped_lines,
        findings=_findings(context, root, past, prices),
        conversations=len(past),
        start=context.paths.start,
        prices=prices,
    )


def _findings(context: ClaudeContext, root: Path, past: list[PastConversation], prices: Prices) -> list[Finding]:
    pages = instruction_pages(context, root)
    in_files = sorted({finding[:4]: finding for finding in check_files(context)}.values(), key=lambda one: one[1:4])
    dead_links = {(one.path, one.line) for one in in_files if one.kind == "dead-link"}
    findings = [
        *find_failing_commands(past, pages, root),
        *find_unused(past, pages + pages_matching(_SKILLS, root), context, prices),
        *(one for one in find_stale_paths(pages, root) if (one.path, one.line) not in dead_links),
        *in_files,
    ]
    return sorted(findings, key=lambda finding: -finding.dollars)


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
