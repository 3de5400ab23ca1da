"""The instruction tokens of one conversation, without instroute and with it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from instroute.hosts.recordings import Call, Compaction, Recording
from instroute.replay.costs import Cost, Pricing
from instroute.replay.library import HostLibrary
from instroute.replay.own_reads import OwnRead
from instroute.replay.player import Answered
from instroute.replay.report import Totals
from instroute.text.tokens import count_tokens

reply_tokens = lru_cache(maxsize=2000)(count_tokens)  # most replies recur in many conversations


def totals_of(
    recording: Recording, library: HostLibrary, pricing: Pricing, answers: Sequence[Answered], reads: Sequence[OwnRead]
) -> Totals:
    at_start = library.host_files.tokens_at_start
    on_demand = list(_loaded_on_demand(recording, library))
    unsplit = [(start, at_start + library.index.view.moved_tokens) for start in pricing.context_starts]
    split = [(start, at_start) for start in pricing.context_starts]
    texts = [(one.position, one.answer.packed.text) for one in answers if one.answer.packed.text]
    replies = [(position, reply_tokens(text) + library.setup.tokens_around_reply) for position, text in texts]
    fetched = [(read.position, read.tokens) for read in reads]

    without = _cost_of(unsplit + on_demand, pricing)
    with_hook = _cost_of(split + on_demand + replies + fetched, pricing)
    holds = [one.position for one in answers if one.holds]
    return Totals(
        requests=len(pricing.usages),
        carried_without=without.carried,
        carried_with=with_hook.carried,
        dollars_without=without.dollars,
        dollars_with=with_hook.dollars + sum(map(pricing.extra_request, holds)),
        bill=pricing.bill(),
        extra_requests=len(holds),
    )


def add_totals(parts: Iterable[Totals]) -> Totals:
    return Totals(*map(sum, zip(*parts, strict=True)))


def _cost_of(texts: list[tuple[int, int]], pricing: Pricing) -> Cost:
    """Each text is given by its position and its tokens."""
    costs = [pricing.carrying(position, tokens) for position, tokens in texts]
    return Cost(sum(cost.carried for cost in costs), sum(cost.dollars for cost in costs))


def _loaded_on_demand(recording: Recording, library: HostLibrary) -> Iterator[tuple[int, int]]:
    in_context: set[Path] = set()
    for position, step in enumerate(recording.steps):
        if isinstance(step, Compaction):
            in_context.clear()
        elif isinstance(step, Call) and not step.failed:
            loaded = library.host_files.loaded_by(step.tool)
            yield from ((position, tokens) for path, tokens in loaded.items() if path not in in_context)
            in_context.update(loaded)
