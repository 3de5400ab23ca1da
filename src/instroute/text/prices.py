"""What tokens cost, and how prices and dollars are shown."""

from collections.abc import Mapping
from typing import NamedTuple, Self

# The usual multiples of the input price. They stay the same when the default prices change.
_RATIOS = {"input": 1, "cache_write": 1.25, "cache_read": 0.1, "output": 5, "cache_write_1h": 2}


class Prices(NamedTuple):
    """Dollars for a million tokens. The defaults are the list prices of Claude Code's default model."""

    input: float = 4.0
    cache_write: float = 5.0  # to a cache that lasts five minutes, or of which the transcript does not say
    cache_read: float = 0.2
    output: float = 20.0
    cache_write_1h: float = 8.0

    @classmethod
    def given(cls, prices: Mapping[str, float]) -> Self:
        """Return `prices`, where those left out follow from `input`, and a lone `cache_write` covers every write."""
        implied = {}
        if "input" in prices:
            implied = {name: round(prices["input"] * ratio, 9) for name, ratio in _RATIOS.items()}
        if "cache_write" in prices:
            implied["cache_write_1h"] = prices["cache_write"]
        return cls(**{**implied, **prices})

    def dollars(
        self,
        *,
        uncached: float = 0,
        cache_write: float = 0,
        cache_read: float = 0,
        output: float = 0,
        cache_write_1h: float = 0,
    ) -> float:
        written = cache_write * self.cache_write + cache_write_1h * self.cache_write_1h
        return (uncached * self.input + written + cache_read * self.cache_read + output * self.output) / 1_000_000

    def as_input_tokens(self, dollars: float) -> float:
        """Return how many uncached input tokens cost that much."""
        return dollars * 1_000_000 / self.input


def describe_prices(prices: Prices) -> str:
    """Return the sentence that states the prices, and the one that says where to set them. The caller wraps them."""
    listed = (
        f"${prices.input:g} input, ${prices.cache_write:g} cache write (${prices.cache_write_1h:g} for an hour), "
        f"${prices.cache_read:g} cache read, ${prices.output:g} output"
    )
    return f"Prices for a million tokens: {listed}. Set yours with `prices` in config.yaml."


def show_dollars(amount: float) -> str:
    """Return an amount as in "$1,234.50" or "-$0.25". One under ten cents keeps two figures, as in "$0.0042"."""
    sign = "-" if amount < 0 else ""
    size = abs(amount)
    if not size or size >= 0.1:
        return f"{sign}${size:,.2f}"
    exponent = int(f"{size:.1e}".partition("e")[2])
    return f"{sign}${size:.{1 - exponent}f}"
