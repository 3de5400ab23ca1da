"""The lines that say why a call or a turn is held, for the model and for the user."""

from __future__ import annotations

from instroute.routing import BATCH, DENY, DENY_ONCE, DUTY, FAILED, PAUSE, Hold, Objection
from instroute.routing.messages import estimated, quoted
from instroute.text.display import one_line, shortened
from instroute.text.prompts import HELD, escape_closing_tags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.routing.messages import Piece

NOT_RUN = "This call was not run"
_PAUSED = (
    f"{NOT_RUN}, so that the instructions below come first. Repeat it if it follows them; it will not be held again. "
    "Calls made in parallel with it may have run, unless held too: check them against these instructions."
)
_WAITING = (
    f"{NOT_RUN}, so that the instructions that came with a parallel call come first. Repeat it if it follows them; "
    "it will not be held again."
)
_BEFORE_A_CALL = (
    f"{NOT_RUN}, nor any part of it. Do what is asked below, and then repeat the call. If the user said otherwise, or "
    "it does not apply or cannot be done, repeat the call now: it will run. Tell the user when you finish."
)
_AT_THE_END = (
    "Before you finish, run what is missing. If the user said otherwise or it does not apply, say so and finish. "
    "Either way, give your whole answer again, since the user may see only your last message."
)
_DENIED = (
    f"{NOT_RUN}, and it will be denied every time. Do not work around that with another command or tool. Do what the "
    "instruction says instead, or else ask the user."
)
_DENIED_ONCE = (
    f"{NOT_RUN}. Do not work around that with another command or tool. Follow the instruction, or else ask the user. "
    "If the user wants just this, or the instruction does not apply here, repeat the same call and it will run."
)
_AGAINST = "The call goes against the instruction"
_IN_SCRIPT = "The steps of your script before this call have run, so do not repeat them. Those after it have not."
_DUTY_LINES = {
    DUTY: "No run was seen since the last change, so run what is required by the instruction",
    FAILED: "The last run failed, so mend the cause and run again what is required by the instruction",
}
_ADVICE = {DENY: _DENIED, DENY_ONCE: _DENIED_ONCE, DUTY: _BEFORE_A_CALL, FAILED: _BEFORE_A_CALL}
_MAX_REASON = 160  # characters


def headline(hold: Hold) -> Piece:
    """Return the sentence that goes before the frame of a hold. A host may show the user only that line."""
    subject = "the end of this turn" if hold.at_turn_end else "this call"
    return estimated(escape_closing_tags(f"{HELD} {subject}: {why(hold.objections)}."))


def preface(hold: Hold) -> list[Piece]:
    """Return the lines that tell the model why it is held, and what to do."""
    lines = []
    for objection in hold.because_of(*_ADVICE):
        lines += [_AT_THE_END if hold.at_turn_end else _ADVICE[objection.cause], _detail(objection)]
    if not lines:
        lines.append(_PAUSED if hold.because_of(PAUSE) else _WAITING)
    if hold.in_script:
        lines.append(_IN_SCRIPT)
    return [estimated(escape_closing_tags(line)) for line in dict.fromkeys(lines)]


def _detail(objection: Objection) -> str:
    if objection.cause in _DUTY_LINES:
        return f"{_DUTY_LINES[objection.cause]} {objection.name!r}: {quoted(objection.details)}"
    if objection.quote:
        return f"{_AGAINST} {objection.file}, in this line: {objection.quote}"
    return f"{_AGAINST} {objection.file}."


def why(objections: Sequence[Objection]) -> str:
    """Say in a few words what the instructions object to."""
    reasons = [_reason(objection) for objection in objections if objection.name]
    return shortened(one_line("; ".join(reasons)), _MAX_REASON)


def _reason(objection: Objection) -> str:
    if objection.quote:
        return f"{objection.file} has a rule against `{objection.quote}`"
    commands = quoted(objection.details)
    return {
        DENY: f"{objection.file} forbids it",
        DENY_ONCE: f"{objection.file} has a rule against it",
        DUTY: f"no run of {commands} was seen since the last change ({objection.name})",
        FAILED: f"the last run of {commands} failed ({objection.name})",
        PAUSE: f"the agent must first read an instruction ({objection.name})",
        BATCH: f"the agent must first read why a parallel call was held ({objection.name})",
    }[objection.cause]


def is_reason_for_hold(paragraph: str) -> bool:
    """Return whether a paragraph says why a call was held, and is still true without the instruction's text."""
    return paragraph.startswith((_AGAINST, *_ADVICE.values(), *_DUTY_LINES.values()))
