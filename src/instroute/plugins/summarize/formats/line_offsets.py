"""Converts between offsets and lines without splitting the whole text."""

from collections.abc import Iterator
from functools import cached_property

_BLOCK = 2048


class Lines:
    """Turns offsets in a text into line numbers, which count from 1."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def last(self) -> int:
        return self.at(max(len(self.text) - 1, 0))

    def at(self, offset: int) -> int:
        """Return the number of the line that contains `offset`."""
        block = offset // _BLOCK
        return self._first_line_of_block[block] + self.text.count("\n", block * _BLOCK, offset)

    def between(self, start: int, end: int) -> tuple[int, int]:
        """Return the first and the last line of the text between two offsets."""
        return self.at(start), self.at(max(start, end - 1))

    @cached_property
    def _first_line_of_block(self) -> list[int]:
        numbers = [1]
        for start in range(0, len(self.text), _BLOCK):
            line_feeds = self.text.count("\n", start, start + _BLOCK)
            numbers.append(numbers[-1] + line_feeds)
        return numbers


def line_end(text: str, offset: int) -> int:
    """Return the offset of the first line that starts after `offset`, or of the text's end."""
    line_feed = text.find("\n", offset)
    if line_feed < 0:
        return len(text)
    return line_feed + 1


def chunks(text: str, size: int, start: int = 0) -> Iterator[tuple[int, int]]:
    """Cut `text` into runs of whole lines, each of just over `size` characters."""
    while start < len(text):
        end = line_end(text, start + size)
        yield start, end
        start = end
