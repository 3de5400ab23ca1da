"""What fills the context of a recorded conversation, and how much of that cheaper reads would have saved."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from instroute.hosts.recordings import Call, Compaction, HostText, Interruption, Prompt, Recording, Request, Step

_BY_TOOL = {"read": "file reads", "edit": "edits", "write": "edits", "shell": "shell", "agent": "subagents' results"}
_HOSTS_OWN = "the host's own prompt and tools"
_MAP_SIZES = (40_000, 10_000)  # bytes
_MAP_SHARE = 0.05  # of a file's tokens, as measured on code
_NEVER_MAPPED = (".md", ".mdx", ".txt", ".rst")  # prose may contain instructions
_NOTICE_TOKENS = 60  # that come with a map, or in place of a text
_RECENT_READS = 20
_RECENT_SECONDS = 20 * 60
_MAX_DIFF_SHARE = 0.5

_Savings = Iterator[tuple[int, int]]  # each a position, and the tokens saved there


def context_parts(recording: Recording, instruction_tokens: int, tokens_billed: float) -> Counter[str]:
    """Return the provider's tokens by what they are, added up over the requests."""
    carried: Counter[str] = Counter()
    in_context = Counter(instructions=instruction_tokens)
    hosts_own = None
    for step in recording.steps:
        if isinstance(step, Compaction):
            in_context = Counter(instructions=instruction_tokens)
        if isinstance(step, Request) and step.usage.input:
            size = step.usage.input
            if hosts_own is None:  # no transcript has it, but the first request has little else
                hosts_own = max(0, size - round(in_context.total() * tokens_billed))
            carried.update(_parts_of_request(size, min(size, hosts_own), in_context, tokens_billed))
        part, tokens = _added_by(step)
        in_context[part] += tokens
    return carried


def _parts_of_request(size: int, hosts_own: int, in_context: Counter[str], tokens_billed: float) -> dict[str, int]:
    """The parts add up to `size`, although they are estimates, and a host may have dropped old results."""
    scale = min(tokens_billed, (size - hosts_own) / max(1, in_context.total()))
    parts = {part: int(tokens * scale) for part, tokens in in_context.items()}
    parts[_HOSTS_OWN] = hosts_own
    parts["not in the transcript"] = size - sum(parts.values())
    return parts


def _added_by(step: Step) -> tuple[str, int]:
    match step:
        case Prompt():
            return "prompts", step.tokens
        case Request():
            return "replies and thinking", step.reply_tokens
        case Call():
            return _BY_TOOL.get(step.tool.kind, "other tools"), step.input_tokens + step.result_tokens
        case HostText():
            return "skills, reminders and summaries", step.tokens
        case Compaction():
            return "skills, reminders and summaries", step.summary_tokens
        case Interruption():
            return "prompts", 0


class _WholeRead(NamedTuple):
    digest: str
    number: int  # among the reads
    time: float
    edited_tokens: int = 0  # of the agent's edits of that file since


def cheaper_reads(recording: Recording) -> dict[str, _Savings]:
    """Return upper bounds, by label, since an agent may ask for the whole text after all."""
    ways = {f"maps from {size // 1000} KB": _saved_by_maps(recording, size) for size in _MAP_SIZES}
    return ways | {"read_once": _saved_on_rereads(recording)}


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
