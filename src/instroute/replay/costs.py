"""What text costs in a recorded conversation. It stays in the context, and is paid for, until a compaction."""

from typing import NamedTuple

from instroute.hosts.recordings import Call, Compaction, Recording, Request, Usage
from instroute.text.prices import Prices

_CACHE_HIT = 0.9  # of the first request that had a text: a later one that read this much from the cache read the text


class Cost(NamedTuple):
    carried: int  # tokens, counted once for each request that holds them
    dollars: float


class Pricing:
    """Positions are among the recording's steps, and -1 is before the first."""

    def __init__(self, recording: Recording, prices: Prices, tokens_billed: float) -> None:
        self._steps = recording.steps
        self._prices = prices
        self.usages = [step.usage for step in recording.steps if isinstance(step, Request)]
        # Without a recorded bill nothing is priced, or its saving would be set against the others' bills.
        self._tokens_billed = tokens_billed if any(usage.input for usage in self.usages) else 0
        self.context_starts = [-1, *(at for at, step in enumerate(recording.steps) if isinstance(step, Compaction))]
        # A provider that reports no write to its cache charges nothing extra for one.
        self._charges_writes = any(usage.cache_write for usage in self.usages)

    def carrying(self, position: int, tokens: int) -> Cost:
        """The first request writes a text to the cache, and so does each later one that really missed the cache."""
        usages = self._usages_after(position)
        hits = sum(usage.cache_read >= _CACHE_HIT * usages[0].input for usage in usages[1:])
        billed = tokens * self._tokens_billed
        written = billed * (len(usages) - hits)
        if self._charges_writes:
            dollars = self._prices.dollars(cache_write=written, cache_read=billed * hits)
        else:
            dollars = self._prices.dollars(uncached=written, cache_read=billed * hits)
        return Cost(tokens * len(usages), dollars)

    def extra_request(self, position: int) -> float:
        """After a hold the model reads its context once more, and writes its call again."""
        earlier = (step for step in self._steps[position::-1] if isinstance(step, Request))
        context = next(earlier, Request()).usage.input
        step = self._steps[position]
        written = step.input_tokens * self._tokens_billed if isinstance(step, Call) else 0
        return self._prices.dollars(cache_read=context, output=written)

    def bill(self) -> float:
        """Some clients record too little output, so it counts as at least what the transcript shows of it."""
        total = Usage(*map(sum, zip(*self.usages, strict=True)))
        if not total.input:
            return 0
        shown = sum(step.reply_tokens for step in self._steps if isinstance(step, Request))
        shown += sum(step.input_tokens for step in self._steps if isinstance(step, Call))
        output = max(total.output, shown * self._tokens_billed)
        return self._prices.dollars(**total._replace(output=round(output))._asdict())

    def _usages_after(self, position: int) -> list[Usage]:
        end = next((start for start in self.context_starts if start > position), len(self._steps))
        return [step.usage for step in self._steps[position + 1 : end] if isinstance(step, Request)]
