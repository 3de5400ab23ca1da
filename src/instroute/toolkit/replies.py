"""The hook's own words, where they turn up in a conversation."""

import re

from instroute.routing.holds import NOT_RUN, is_reason_for_hold
from instroute.routing.messages import framed
from instroute.text.prompts import HELD
from instroute.values import SECTION_GAP

_HELD = f"{NOT_RUN}, so that some instructions would come first. Repeat it if it follows them."
_HELD_RESULT = re.compile(f"(?:{HELD} [^\n]*\n)?" + framed([(f"({NOT_RUN}.*?)", 0)]), re.DOTALL)


def without_instructions(result: str) -> str:
    """Cut the result of a held call down to the reason for the hold. Any other text stays as it is."""
    return _HELD_RESULT.sub(_reason_alone, result)


def _reason_alone(result: re.Match[str]) -> str:
    kept = [part for part in result[1].split(SECTION_GAP) if is_reason_for_hold(part)]
    return SECTION_GAP.join(kept) or _HELD
