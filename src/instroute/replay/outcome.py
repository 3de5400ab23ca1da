"""What came of replaying one conversation. It is small, so that many can be kept."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from instroute.hosts.recordings import Prompt, Recording
from instroute.replay.context import context_parts, read_savings
from instroute.replay.costs import Pricing, reply_tokens, totals_of
from instroute.replay.holds import holds_in
from instroute.replay.lessons import missing_examples
from instroute.replay.library import HostLibrary
from instroute.replay.player import Answered, OwnRead, own_reads, play
from instroute.replay.report import ConversationReport, HoldReport, ReadSaving
from instroute.replay.timeline import timeline_of
from instroute.text.prices import Prices


class Arrival(NamedTuple):
    why: str
    request: int  # the first that had it, from 1
    tokens: int  # of the reply that brought it
    is_only_named: bool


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
    answers = list(play(recording, library, explain=with_timeline))
    reads = own_reads(recording, library.index, answers)
    pricing = Pricing(recording, prices, library.setup.tokens_billed)
    totals = totals_of(recording, library, pricing, answers, reads)
    timeline = []
    if with_timeline:
        timeline = timeline_of(answers)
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


def _arrivals(answers: Sequence[Answered]) -> dict[str, Arrival]:
    """An instruction that is only named at first may still come with its text."""
    named: dict[str, Arrival] = {}
    sent: dict[str, Arrival] = {}
    for answered in answers:
        answer = answered.answer
        forms = dict.fromkeys(answered.in_context, "whole") | answer.packed.forms
        for name, form in forms.items():
            arrivals = named if form == "named" else sent
            is_new = name not in arrivals and (name in answer.packed.forms or name not in named)
            if is_new:
                tokens = reply_tokens(answer.packed.text)
                arrivals[name] = Arrival(answer.plan.why(name), answered.request + 1, tokens, form == "named")
    return named | sent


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
