"""The timeline of one conversation: what came at each prompt and call, what did not, and why."""

from collections.abc import Sequence

from instroute.events import Event
from instroute.replay.costs import reply_tokens
from instroute.replay.holds import describe, why_held
from instroute.replay.player import Answered
from instroute.replay.report import Moment
from instroute.routing import BATCH
from instroute.text.display import shortened
from instroute.text.prompts import unwrapped
from instroute.text.secrets import redacted_start

_MAX_TEXT = 300  # characters of a prompt or a command
_MAX_UNSENT = 10


def timeline_of(answers: Sequence[Answered]) -> list[Moment]:
    return [_moment(one) for one in answers if _is_worth_showing(one)]


def _is_worth_showing(answered: Answered) -> bool:
    return answered.event.kind in ("start", "prompt") or bool(answered.answer.packed.text or answered.answer.hold)


def _moment(answered: Answered) -> Moment:
    event, answer = answered.event, answered.answer
    sent = {name: answer.plan.why(name) for name, form in answer.packed.forms.items() if form != "named"}
    reasons = _reasons_against(answered)
    named = _only_named(answered, reasons)
    unsent = [name for name in reasons if name not in sent and name not in named]
    return Moment(
        kind=_kind_of(event),
        request=answered.request,
        text=_text_of(answered),
        sent=sent,
        named=named,
        unsent={name: reasons[name] for name in unsent[:_MAX_UNSENT]},
        holds={one.name: why_held(one) for one in answer.hold.objections if one.cause != BATCH},
        tokens=reply_tokens(answer.packed.text),
        held=bool(answer.hold),
    )


def _text_of(answered: Answered) -> str:
    text = unwrapped(describe(answered.event)).strip()
    if not text and answered.answer.packed.has_catalogue:
        return "The list of the library's topics"
    return shortened(redacted_start(text, 2 * _MAX_TEXT), _MAX_TEXT)


def _reasons_against(answered: Answered) -> dict[str, str]:
    """Return why each candidate would not come, in the words of `route --explain`."""
    reasons = {candidate.name: candidate.why for candidate in answered.answer.candidates}
    return reasons | {entry.name: "the model has it already" for entry in answered.answer.plan.chosen}


def _only_named(answered: Answered, reasons: dict[str, str]) -> dict[str, str]:
    packed = answered.answer.packed
    named = {name: "it is too long for the room in a reply" for name, form in packed.forms.items() if form == "named"}
    named |= {skill.name: "it is a skill, which the model opens itself" for skill in packed.skills}
    for entry in (*packed.pointers, *answered.answer.plan.overflow):
        named[entry.name] = reasons.get(entry.name, "it matches, but a call brings only so many files (max_files)")
    return named


def _kind_of(event: Event) -> str:
    if event.tool:
        return "call"
    if event.source == "compact":
        return "compaction"
    return event.kind
