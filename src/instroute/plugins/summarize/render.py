"""Renders an outline as the largest map that fits a token budget."""

from bisect import bisect_left
from collections.abc import Callable

from instroute import InstrouteError, Outline
from instroute.plugins.summarize.growing_map import GrowingMap, TokenCounter, flatten
from instroute.text.display import counted, one_line
from instroute.text.estimate import estimate_tokens
from instroute.text.tokens import count_tokens

MAX_BYTES = 10_000_000  # a larger file gets no map, since making one would keep the agent waiting

# The sizes of a map that is given no budget, in estimated tokens.
_DEFAULT_SHARE_OF_FILE = 0.05
_SMALL_FILE_ALLOWANCE = 400
_PROSE_HEADINGS_ALLOWANCE = 4000  # applies if it is more than the share of the file
_MOST_LABELS = 1000  # except in code

_FIRST_GUESS = 16


def render(
    outline: Outline,
    text: str,
    name: str,
    *,
    budget: int | None = None,
    query: str | None = None,
    count: TokenCounter = count_tokens,
    query_share: float = 1,
) -> str:
    """Return the map of `text`, followed by the parts that match `query`.

    With a budget, `count` of the result is within it, and the matches may take `query_share` of it.
    A budget too small for the heading raises InstrouteError.
    Without a budget, every part of code is named, and `count` is not called.
    """
    heading = one_line(f"{name}: {outline.title}, {counted(count_lines(text), 'line')}")
    matches = None
    parts = outline.parts
    if query and query.strip():
        from instroute.plugins.summarize.query_matches import QueryMatches  # only a query needs the stemmer

        matches = QueryMatches(query, outline, text)
        parts = matches.parts_beside(parts)
    file_map = GrowingMap(heading, outline.kind, flatten(parts))
    excerpt = ""
    if budget is None:
        if matches:
            excerpt = matches.show_without_budget()
        return file_map.show(_default_steps(file_map, text)) + excerpt

    # The matches get their room first, beside the shortest map. The map then grows into what is left.
    shortest_map = file_map.show(0)
    if matches:
        excerpt = matches.show(budget * query_share - count(shortest_map) - 1, count)  # joining can add a token
    needed = count(shortest_map + excerpt)
    if needed > budget:
        raise InstrouteError(f"a budget of {budget} tokens fits no map. Give at least {needed}.", name)

    def with_matches(steps: int) -> str:
        return file_map.show(steps) + excerpt

    return with_matches(_most_that_fit(with_matches, file_map.total_steps, budget, count))


def count_lines(text: str) -> int:
    """Count lines as `grep -n` and an agent's Read do: only a line feed ends one."""
    line_feeds = text.count("\n")
    if text and not text.endswith("\n"):
        return line_feeds + 1
    return line_feeds


def _default_steps(file_map: GrowingMap, text: str) -> int:
    """Return the number of steps to show when there is no budget."""
    labels = len(file_map.parts)
    if file_map.kind == "code":
        return labels

    allowance = max(estimate_tokens(text) * _DEFAULT_SHARE_OF_FILE, _SMALL_FILE_ALLOWANCE)
    steps = min(labels, _MOST_LABELS)
    if file_map.kind == "prose":
        steps = _most_that_fit(file_map.show, steps, max(allowance, _PROSE_HEADINGS_ALLOWANCE), estimate_tokens)
    if steps < labels:
        return steps

    def with_details(details: int) -> str:
        return file_map.show(labels + details)

    return labels + _most_that_fit(with_details, file_map.total_steps - labels, allowance, estimate_tokens)


def _most_that_fit(show: Callable[[int], str], limit: int, budget: float, count: TokenCounter) -> int:
    """Return the largest size up to `limit` for which `show(size)` is within `budget`, or else 0."""

    def is_too_long(size: int) -> bool:
        return count(show(size)) > budget

    # Doubling first keeps the work near the size of the answer, however large `limit` is.
    low = 0
    high = min(_FIRST_GUESS, limit)
    while high > low and not is_too_long(high):
        low = high
        high = min(high * 2, limit)
    untried = range(low + 1, high)
    return low + bisect_left(untried, True, key=is_too_long)
