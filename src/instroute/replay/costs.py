"""What the instructions cost in a recorded conversation, without instroute and with it.

A text stays in the context, and is paid for in every request, until a compaction.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.recordings import Call, Compaction, Recording, Request, Usage
from instroute.replay.library import HostLibrary
from instroute.replay.player import Answered, OwnRead
from instroute.replay.report import Totals
from instroute.text.prices import Prices
from instroute.text.tokens import count_tokens

_CACHE_HIT = 0.9  # of the first request that had a text: a later one that read this much from the cache read the text
reply_tokens = lru_cache(maxsize=2000)(count_tokens)  # most replies recur in many conversations


class Cost(NamedTuple):
    carried: int  # tokens, counted once for each request that contains them
    dollars: float


class Pricing:
    """Prices text in one recording. A position is an index into its steps, and -1 is before the first."""

    def __init__(self, recording: Recording, prices: Prices, tokens_billed: float) -> None:
        self._steps = recording.steps
        self._prices = prices
        self.usages = [step.usage for step in recording.steps if isinstance(step, Request)]
        # Without a recorded bill nothing is priced, or its saving would be set against the others' bills.
        self.tokens_billed = tokens_billed if any(usage.input for usage in self.usages) else 0
        self.context_starts = [-1, *(at for at, step in enumerate(recording.steps) if isinstance(step, Compaction))]
        self._total = Usage(*map(sum, zip(*self.usages, strict=True)))

    def carrying(self, texts: Iterable[tuple[int, int]]) -> Cost:
        """Return the cost of some texts, each given by its position and its tokens.

        The first request after a text, and each cache miss, write it anew.
        """
        carried = 0
        read = 0
        for position, tokens in texts:
            usages = self._usages_after(position)
            carried += tokens * len(usages)
            read += tokens * sum(usage.cache_read >= _CACHE_HIT * usages[0].input for usage in usages[1:])
        dollars = self._writing(carried - read) + self._prices.dollars(cache_read=read)
        return Cost(carried, dollars * self.tokens_billed)

    def extra_request(self, positions: list[int]) -> float:
        """Return the cost of the holds of one batch: the model reads its context again, and repeats the calls."""
        earlier = (step for step in self._steps[positions[0] :: -1] if isinstance(step, Request))
        context = next(earlier, Request()).usage.input
        calls = [step for step in map(self._steps.__getitem__, positions) if isinstance(step, Call)]
        written = sum(call.input_tokens for call in calls) * self.tokens_billed
        return self._prices.dollars(cache_read=context, output=written)

    def bill(self) -> float:
        """Return the recorded bill. Some clients record too little output, so what the transcript shows is a floor."""
        total = self._total
        if not total.input:
            return 0
        shown = sum(step.reply_tokens for step in self._steps if isinstance(step, Request))
        shown += sum(step.input_tokens for step in self._steps if isinstance(step, Call))
        output = max(total.output, shown * self.tokens_billed)
        return self._prices.dollars(**total._replace(output=round(output))._asdict())

    def _writing(self, tokens: float) -> float:
        """Return the cost of writing `tokens` to the cache, at the mean price of this conversation's own writes."""
        short, long = self._total.cache_write, self._total.cache_write_1h
        if not short + long:  # a provider that reports no write to its cache charges nothing extra for one
            return self._prices.dollars(uncached=tokens)
        return self._prices.dollars(cache_write=short, cache_write_1h=long) * tokens / (short + long)

    def _usages_after(self, position: int) -> list[Usage]:
        end = next((start for start in self.context_starts if start > position), len(self._steps))
        return [step.usage for step in self._steps[position + 1 : end] if isinstance(step, Request)]


def totals_of(
    recording: Recording, library: HostLibrary, pricing: Pricing, answers: Sequence[Answered], reads: Sequence[OwnRead]
) -> Totals:
    at_start = library.tokens_at_start
    on_demand = list(_loaded_on_demand(recording, library))
    unsplit = [(start, at_start + library.index.view.moved_tokens) for start in pricing.context_starts]
    split = [(start, at_start) for start in pricing.context_starts]
    texts = [(one.position, one.answer.packed.text) for one in answers if one.answer.packed.text]
    replies = [(position, reply_tokens(text) + library.setup.tokens_around_reply) for position, text in texts]
    fetched = [(read.position, read.tokens) for read in reads]

    without = pricing.carrying(unsplit + on_demand)
    with_hook = pricing.carrying(split + on_demand + replies + fetched)
    holds = _holds_by_request(answers)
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


def _holds_by_request(answers: Sequence[Answered]) -> list[list[int]]:
    """Return the positions of the holds. Those of one batch are together, since one more request repeats them all."""
    holds: dict[tuple[int, bool], list[int]] = {}
    for one in answers:
        if one.answer.hold and not one.event.agent_id:  # a subagent's requests are not in the bill
            holds.setdefault((one.request, one.answer.hold.at_turn_end), []).append(one.position)
    return list(holds.values())


def _loaded_on_demand(recording: Recording, library: HostLibrary) -> Iterator[tuple[int, int]]:
    in_context: set[Path] = set()
    for position, step in enumerate(recording.steps):
        if isinstance(step, Compaction):
            in_context.clear()
        elif isinstance(step, Call) and not step.failed:
            loaded = library.loaded_by(step.tool)
            yield from ((position, tokens) for path, tokens in loaded.items() if path not in in_context)
            in_context.update(loaded)
