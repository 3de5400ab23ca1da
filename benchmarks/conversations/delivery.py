"""Whether the model had a section of the instruction file when it needed it."""

import re
from collections.abc import Sequence
from typing import Literal

from instroute.hosts.recordings import Compaction, Request, Step
from instroute.replay.player import Answered

ENOUGH = 0.7  # of a section's characters
HEADING = re.compile(r"#+ ")
LINK_TARGET = re.compile(r"\]\([^)]*\)")


def arrival(
    section: list[str], needed_at: int, steps: Sequence[Step], core: str, replies: list[Answered]
) -> Literal["in time", "late", "never"]:
    """`section` is the lines that the step at `needed_at` needed."""
    context_start = _latest(Compaction, steps[:needed_at])
    in_context = [reply for reply in replies if reply.position >= context_start]
    # The model chose its act in the last request, so later text is in time only if the act was held for it.
    chosen_at = _latest(Request, steps[: needed_at + 1])
    early = [one for one in in_context if one.position < chosen_at or _holds_call_by(needed_at, one)]
    if _is_given(section, core, early):
        return "in time"
    return "late" if _is_given(section, core, in_context) else "never"


def _holds_call_by(position: int, reply: Answered) -> bool:
    return bool(reply.answer.hold) and reply.event.tool is not None and reply.position <= position


def _latest(kind: type, steps: Sequence[Step]) -> int:
    return max((position for position, step in enumerate(steps) if isinstance(step, kind)), default=-1)


def _is_given(section: list[str], core: str, replies: list[Answered]) -> bool:
    context = _letters(core + "".join(reply.answer.packed.text for reply in replies))
    lines = [_letters(line) for line in section if not HEADING.match(line)]
    found = [line for line in lines if line in context]
    return len("".join(found)) >= ENOUGH * len("".join(lines))


def _letters(text: str) -> str:
    """Leave out the markup and the targets of links, which a split can change."""
    return "".join(filter(str.isalnum, LINK_TARGET.sub("", text)))
