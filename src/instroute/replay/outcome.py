"""What came of replaying one conversation. It is small, so that many can be kept."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from instroute.events import Event
from instroute.hosts.recordings import Prompt, Recording
from instroute.replay.context import context_parts, read_savings
from instroute.replay.costs import Pricing, reply_tokens, totals_of
from instroute.replay.holds import describe, holds_in
from instroute.replay.lessons import missing_examples
from instroute.replay.library import HostLibrary
from instroute.replay.player import Answered, OwnRead, own_reads, play
from instroute.replay.report import ConversationReport, HoldReport, Moment, ReadSaving
from instroute.text.display import shortened
from instroute.text.prices import Prices
from instroute.text.secrets import redacted_start

_MAX_TEXT = 300  # characters of a prompt or a command


class Arrival(NamedTuple):
    why: str
    request: int  # the first that had it, from 1
    tokens: int  # of the reply that brought it


class Outcome(NamedTuple):
    report: ConversationReport
    arrivals: dict[str, Arrival]  # each instruction's first
    fired: set[tuple[str, str]]  # instructions, each with a trigger
    missed: list[OwnRead]  # the instructions that the agent read without having been sent them
    examples: list[tuple[str, str]]  # some of those, each with the prompt that needed it
    occasions: Counter[str]  # for each duty
    skipped: Counter[str]
    holds: list[HoldReport]
    context: Counter[str]
    read_savings: list[ReadSaving]
    is_partial: bool


def outcome_of(recording: Recording, library: HostLibrary, prices: Prices, with_timeline: bool) -> Outcome:
    answers = list(play(recording, library))
    reads = own_reads(recording, library.index, answers)
    pricing = Pricing(recording, prices, library.setup.tokens_billed)
    totals = totals_of(recording, library, pricing, answers, reads)
    timeline = []
    if with_timeline:
        timeline = [_moment(one) for one in answers if _is_worth_showing(one)]
    prompts = sum(isinstance(step, Prompt) for step in recording.steps)
    occasions, skipped = _count_duties(answers)
    return Outcome(
        report=ConversationReport(recording.id, recording.host, recording.started, prompts, totals, timeline),
        arrivals=_arrivals(answers),
        fired=_fired(answers),
        missed=[read for read in reads if not read.was_sent],
        examples=missing_examples(recording, library, answers, reads),
        occasions=occasions,
        skipped=skipped,
        holds=list(holds_in(recording, answers)),
        context=context_parts(recording, totals.tokens_without, library.setup.tokens_billed),
        read_savings=read_savings(recording, pricing),
        is_partial=recording.is_partial,
    )


def _is_worth_showing(answered: Answered) -> bool:
    return answered.event.kind in ("start", "prompt") or bool(answered.answer.packed.text)


def _moment(answered: Answered) -> Moment:
    event, answer = answered.event, answered.answer
    return Moment(
        kind=_kind_of(event),
        request=answered.request,
        text=shortened(redacted_start(describe(event), 2 * _MAX_TEXT), _MAX_TEXT),
        sent={name: answer.plan.why(name) for name in _names_sent(answered)},
        missing=answer.hold.missing,
        tokens=reply_tokens(answer.packed.text),
        held=bool(answer.hold),
    )


def _names_sent(answered: Answered) -> list[str]:
    """Return the files whose text was sent, and the skills, which are only ever named."""
    packed = answered.answer.packed
    names = [delivery.entry.name for delivery in packed.deliveries if delivery.form != "named"]
    return names + [skill.name for skill in packed.skills]


def _kind_of(event: Event) -> str:
    if event.tool:
        return "call"
    if event.source == "compact":
        return "compaction"
    return event.kind


def _arrivals(answers: Sequence[Answered]) -> dict[str, Arrival]:
    arrivals: dict[str, Arrival] = {}
    for answered in answers:
        answer = answered.answer
        request = answered.request + 1
        for name in (*_names_sent(answered), *answered.in_context):
            if name not in arrivals:
                arrivals[name] = Arrival(answer.plan.why(name), request, reply_tokens(answer.packed.text))
    return arrivals


def _fired(answers: Sequence[Answered]) -> set[tuple[str, str]]:
    fired: set[tuple[str, str]] = set()
    for answered in answers:
        for name, triggers in answered.answer.plan.triggers_by_name.items():
            fired.update((name, trigger) for trigger in triggers)
    return fired


def _count_duties(answers: Sequence[Answered]) -> tuple[Counter[str], Counter[str]]:
    """Return how often each duty was checked after an edit, and how often a command was missing then."""
    occasions: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    edited: set[str] = set()
    for answered in answers:
        changes = answered.answer.duties
        if changes is None:
            continue
        edited |= changes.renewed
        due = edited.intersection(changes.checked)
        occasions.update(due)
        skipped.update(due.intersection(objection.name for objection in (*changes.due, *changes.skipped)))
        edited -= due
    return occasions, skipped
