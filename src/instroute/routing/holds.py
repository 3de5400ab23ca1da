"""Making a hold out of objections: the plan that sends their instructions, and the lines that say why."""

from __future__ import annotations

from instroute.events import TURN_END
from instroute.routing import BATCH, DENY, DENY_ONCE, DUTY, FAILED, PAUSE, Hold, Objection, Plan
from instroute.routing.messages import estimated, quoted
from instroute.routing.state import call_digest
from instroute.text.display import one_line, shortened
from instroute.text.prompts import HELD, escape_closing_tags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from instroute.events import Event, Tool
    from instroute.index.reader import Entry, Index
    from instroute.routing.duties import Review
    from instroute.routing.messages import Piece
    from instroute.routing.state import Context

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
_MAX_REASON = 160  # characters


def with_bans(
    plan: Plan, index: Index, call: Tool, objections: Sequence[Objection], context: Context, may_hold: bool
) -> Plan:
    """Hold the call for the objections of `deny` and `writes`. A final one needs no state, and overrides all else."""
    final = [objection for objection in objections if objection.cause == DENY]
    if final:
        return _with_texts(Plan(), index, final).replace(hold=Hold(objections=final))
    once = [objection for objection in objections if objection.name not in context.resting]
    if context.has_held(call) or call_digest(call) in context.awaiting_leave:
        return plan.replace(insisted=once)
    if once and may_hold:
        return _with_texts(plan, index, once).replace(hold=plan.hold.plus(once))
    return plan


def with_duty_hold(plan: Plan, index: Index, event: Event, review: Review, context: Context, may_hold: bool) -> Plan:
    """Hold the call or the turn for what is due, and send the duties' own instructions with that."""
    if review.due and (may_hold or event.takes_text):
        plan = _with_texts(plan, index, review.due)
    if not may_hold:
        return plan
    if review.due:
        return plan.replace(hold=plan.hold.plus(review.due).replace(at_turn_end=event.kind == TURN_END))
    waiting = [Objection(cause=BATCH, name=name) for name in context.unseen_duties.intersection(review.checked)]
    if waiting and not plan.hold:
        return plan.replace(hold=plan.hold.plus(waiting), reminders=())
    return plan


def _with_texts(plan: Plan, index: Index, objections: Sequence[Objection]) -> Plan:
    """Add the instructions that object, after those that hold the call already. `pack` skips what the model has."""
    numbers = {number for objection in objections if (number := index.number(objection.name)) is not None}
    left_to_host = index.view.native.union(index.view.skills)
    own = [index.entry(number) for number in sorted(numbers - left_to_host)]
    holding = {objection.name for objection in plan.hold.objections}

    def others(entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.number not in numbers]

    selected = [*others(plan.selected), *(entry for entry in own if not entry.fault)]
    selected.sort(key=lambda entry: (entry.name not in holding, entry.number not in numbers))
    return plan.replace(selected=selected, reminders=(), pointers=others(plan.pointers), overflow=others(plan.overflow))


def headline(hold: Hold) -> Piece:
    """Return the sentence that goes before the frame of a hold. A host may show the user only that line."""
    subject = "the end of this turn" if hold.at_turn_end else "this call"
    return estimated(escape_closing_tags(f"{HELD} {subject}: {why(hold.objections)}."))


def preface(hold: Hold) -> list[Piece]:
    """Return the lines that tell the model why it is held, and what to do."""
    lines = [*_ban_lines(hold), *_duty_lines(hold)]
    if not lines and hold.because_of(PAUSE):
        lines.append(_PAUSED)
    if not lines and hold.because_of(BATCH):
        lines.append(_WAITING)
    if lines and hold.in_script:
        lines.append(_IN_SCRIPT)
    return [estimated(escape_closing_tags(line)) for line in lines]


def _ban_lines(hold: Hold) -> list[str]:
    objections = hold.because_of(DENY, DENY_ONCE)
    if not objections:
        return []
    lines = [_DENIED if hold.because_of(DENY) else _DENIED_ONCE]
    for objection in objections:
        if objection.quote:
            lines.append(f"{_AGAINST} {objection.file}, in this line: {objection.quote}")
        else:
            lines.append(f"{_AGAINST} {objection.file}.")
    return lines


def _duty_lines(hold: Hold) -> list[str]:
    objections = hold.because_of(DUTY, FAILED)
    if not objections:
        return []
    lines = [_AT_THE_END if hold.at_turn_end else _BEFORE_A_CALL]
    return lines + [f"{_DUTY_LINES[one.cause]} {one.name!r}: {quoted(one.details)}" for one in objections]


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
    return paragraph.startswith((_DENIED, _DENIED_ONCE, _AGAINST, _BEFORE_A_CALL, *_DUTY_LINES.values()))
