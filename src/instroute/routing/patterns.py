"""Running a library's regular expressions, which are not trusted to finish."""

from __future__ import annotations

import time

from instroute.errors import Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.index import Pattern
    from instroute.index.reader import Index

_SECONDS_EACH = 0.1
_SECONDS_IN_ALL = 1.0
_CHARACTERS_PER_SECOND = 5_000_000


class Searcher:
    """Runs the patterns of one event within a time limit. `size` is the length of the event's text."""

    def __init__(self, size: int) -> None:
        self.faults: list[Fault] = []
        self._extra_seconds = size / _CHARACTERS_PER_SECOND
        self._deadline = time.monotonic() + _SECONDS_IN_ALL + self._extra_seconds
        self._is_out_of_time = False

    def find(self, pattern: Pattern, text: str, *, case_counts: bool = False, most: int | None = 1) -> list[int] | None:
        """Return where the first `most` matches start, or None, and a fault, if the time ran out."""
        if time.monotonic() > self._deadline:
            if not self._is_out_of_time:
                self._add_fault(pattern, "no time was left for the patterns from here on. Use fewer, or keywords.")
            self._is_out_of_time = True
            return None
        # These are slow to import, and most events never get here.
        from itertools import islice

        from instroute.text.patterns import compile_pattern

        compiled = compile_pattern(pattern.expression, case_counts=case_counts)
        try:
            matches = compiled.finditer(text, timeout=_SECONDS_EACH + self._extra_seconds)
            return [match.start() for match in islice(matches, most)]
        except (TimeoutError, MemoryError):
            self._add_fault(pattern, f'the pattern "{pattern.expression}" took too long. Remove its nested repeats.')
            return None

    def _add_fault(self, pattern: Pattern, message: str) -> None:
        self.faults.append(Fault(pattern.file, pattern.line, message))


def find_patterns(index: Index, text: str) -> tuple[list[Pattern], list[Fault]]:
    """Return the patterns that match `text`, and a fault for each that took too long."""
    folded = text.casefold()
    searcher = Searcher(len(text))
    matched = [pattern for pattern in index.patterns() if may_match(pattern, folded) and searcher.find(pattern, text)]
    return matched, searcher.faults


def may_match(pattern: Pattern, folded: str) -> bool:
    return all(any(needle in folded for needle in choices) for choices in pattern.needles)
