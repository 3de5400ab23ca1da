"""What fills the context of a recorded conversation."""

from collections import Counter

from instroute.hosts.recordings import Call, Compaction, HostText, Prompt, Recording, Request, Step

_BY_TOOL = {"read": "file reads", "edit": "edits", "write": "edits", "shell": "shell", "agent": "subagents' results"}
_HOSTS_OWN = "the host's own prompt and tools"


def context_parts(recording: Recording, instruction_tokens: int, tokens_billed: float) -> Counter[str]:
    """Return the provider's tokens by what they are, added up over the requests."""
    carried: Counter[str] = Counter()
    held = Counter(instructions=instruction_tokens)
    hosts_own = None
    for step in recording.steps:
        if isinstance(step, Compaction):
            held = Counter(instructions=instruction_tokens)
        if isinstance(step, Request) and step.usage.input:
            size = step.usage.input
            if hosts_own is None:  # no transcript has it, but the first request holds little else
                hosts_own = max(0, size - round(held.total() * tokens_billed))
            carried.update(_parts_of_request(size, min(size, hosts_own), held, tokens_billed))
        part, tokens = _added_by(step)
        held[part] += tokens
    return carried


def _parts_of_request(size: int, hosts_own: int, held: Counter[str], tokens_billed: float) -> dict[str, int]:
    """The parts add up to `size`, although they are estimates, and a host may have dropped old results."""
    scale = min(tokens_billed, (size - hosts_own) / max(1, held.total()))
    parts = {part: int(tokens * scale) for part, tokens in held.items()}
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
