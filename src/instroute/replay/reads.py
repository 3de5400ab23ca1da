"""What cheaper reads would have saved. These are upper bounds, since an agent may ask for the text after all."""

from collections.abc import Iterator
from typing import NamedTuple

from instroute.hosts.recordings import Call, Compaction, Recording, Request
from instroute.replay.costs import Pricing
from instroute.replay.report import ReadSaving

_MAP_SIZES = (40_000, 10_000)  # bytes
_MAP_SHARE = 0.05  # of a file's tokens, as measured on code
_NEVER_MAPPED = (".md", ".mdx", ".txt", ".rst")  # prose may hold instructions
_NOTICE_TOKENS = 60  # that come with a map, or in place of a text
_RECENT_READS = 20
_RECENT_SECONDS = 20 * 60
_MAX_DIFF_SHARE = 0.5

_Savings = Iterator[tuple[int, int]]  # each a position, and the tokens saved there


class _WholeRead(NamedTuple):
    digest: str
    number: int  # among the reads
    time: float
    edited_tokens: int = 0  # of the agent's edits of that file since


def read_savings(recording: Recording, pricing: Pricing) -> list[ReadSaving]:
    ways = {f"maps from {size // 1000} KB": _saved_by_maps(recording, size) for size in _MAP_SIZES}
    ways["read_once"] = _saved_on_rereads(recording)
    savings = []
    for label, saved in ways.items():
        costs = [pricing.carrying(position, tokens) for position, tokens in saved if tokens > 0]
        savings.append(ReadSaving(label, len(costs), sum(cost.dollars for cost in costs)))
    return savings


def _saved_by_maps(recording: Recording, min_bytes: int) -> _Savings:
    """Only a file's first whole read in a context gets a map."""
    asked: set[str] = set()
    for position, step in enumerate(recording.steps):
        if isinstance(step, Compaction):
            asked.clear()
        elif isinstance(step, Call) and step.read and step.read.is_whole and step.tool.paths:
            path = step.tool.paths[0]
            if step.read.size >= min_bytes and path not in asked and not path.lower().endswith(_NEVER_MAPPED):
                yield position, round(step.result_tokens * (1 - _MAP_SHARE)) - _NOTICE_TOKENS
            asked.add(path)


def _saved_on_rereads(recording: Recording) -> _Savings:
    earlier: dict[str, _WholeRead] = {}
    reads = 0
    time = 0.0
    for position, step in enumerate(recording.steps):
        if isinstance(step, Compaction):
            earlier.clear()
        elif isinstance(step, Request):
            time = step.time
        elif isinstance(step, Call) and step.tool.paths and not step.failed:
            reads += step.read is not None
            yield position, _follow_call(step, earlier, reads, time)


def _follow_call(call: Call, earlier: dict[str, _WholeRead], reads: int, time: float) -> int:
    """Bring `earlier` up to date, and return the tokens that a notice or a diff would have saved on this call."""
    path = call.tool.paths[0]
    if call.tool.kind in ("edit", "write") and path in earlier:
        earlier[path] = earlier[path]._replace(edited_tokens=earlier[path].edited_tokens + call.input_tokens)
    if not call.read or not call.read.is_whole:
        return 0
    now = _WholeRead(call.read.digest, reads, time)
    before = earlier.pop(path, None)
    if before and _is_recent(before, now) and _has_short_diff(before, now, call.result_tokens):
        return call.result_tokens - before.edited_tokens - _NOTICE_TOKENS  # and the next read gets the text
    earlier[path] = now
    return 0


def _is_recent(before: _WholeRead, now: _WholeRead) -> bool:
    return now.number - before.number < _RECENT_READS and now.time - before.time < _RECENT_SECONDS


def _has_short_diff(before: _WholeRead, now: _WholeRead, tokens: int) -> bool:
    """A diff is about as long as the edits. A change by other means has no known size."""
    return before.digest == now.digest or 0 < before.edited_tokens < _MAX_DIFF_SHARE * tokens
