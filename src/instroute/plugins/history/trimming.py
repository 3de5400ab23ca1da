"""`instroute.trim`, which fits messages into a budget with the token counter and the strategy that plugins choose."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

from instroute import Plugins, Trimmed
from instroute.plugins.history.counting import TokenCounter, count_messages
from instroute.plugins.history.epochs import trim_in_epochs
from instroute.plugins.history.message_formats import as_dict
from instroute.plugins.history.pairing import without_thinking
from instroute.text.tokens import count_tokens


def trim(messages: Iterable[Any], budget: int = 4000, *, count: TokenCounter | None = None) -> Trimmed:
    """Fit Anthropic messages, OpenAI chat messages or Responses items into `budget` tokens.

    `count` counts the tokens of a text. Raises BudgetError if the system messages and a useful part of the latest
    request cannot fit.
    """
    given = list(messages)
    trimmer = Trimmer(count)
    trimmed = trimmer.fit(given, int(budget))  # callers often pass a float, as a share of the context window
    if trimmed.messages != given:
        _remove_thinking(trimmed, given, trimmer.count)
    return trimmed


class Trimmer:
    """Trims with the token counter and the strategy that the plugins choose."""

    def __init__(self, count: TokenCounter | None = None) -> None:
        self._plugins = Plugins()
        expected_type: Any = Callable
        self.count: TokenCounter = (
            count or self._plugins.first("instroute_token_counter", expected_type) or count_tokens
        )

    def fit(self, messages: list[Any], budget: int) -> Trimmed:
        """Trim `messages`. Later messages keep their thinking, and the caller must decide whether it is still valid."""
        trimmed = self._plugins.first(
            "instroute_trim", Trimmed, messages=list(messages), budget=budget, count=self.count
        )
        if trimmed is not None and not trimmed.tokens:
            trimmed.tokens = count_messages(trimmed.messages, self.count)
        if trimmed is None or trimmed.tokens > budget:  # this plugin is off, or another's strategy overshot
            trimmed = trim_in_epochs(messages, budget, self.count)
        for fault in self._plugins.faults:
            warnings.warn(str(fault), stacklevel=3)
        return trimmed


def _remove_thinking(trimmed: Trimmed, given: list[Any], count: TokenCounter) -> None:
    """Remove all thinking. Its signature is valid only after the history that it followed, which has now changed."""
    changed = set()
    for index, original in enumerate(trimmed.messages):
        message = as_dict(original)
        stripped = without_thinking(message)
        if stripped is not message:
            trimmed.messages[index] = stripped
            changed.add(id(original))
    if changed:
        positions = {position for position, message in enumerate(given) if id(message) in changed}
        trimmed.clipped = sorted(positions.union(trimmed.clipped) - set(trimmed.dropped))
        trimmed.tokens = count_messages(trimmed.messages, count)
