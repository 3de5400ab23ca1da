"""Counts a log's lines by template: their words, with the values that change masked.

For speed, lines are first grouped by a cheap fingerprint, and only the first of each group is analysed.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from instroute.plugins.summarize.formats.log_lines import (
    Severity,
    may_be_an_error,
    message_of,
    severity_of,
    template_words,
    traceback_above,
)

_LINE = re.compile(r"(.*)\n?")
_MAX_KINDS = 15_000  # past this, only errors start new templates
_MAX_KINDS_WITH_ERRORS = 200_000
_HEX_DIGITS = b"0123456789abcdefABCD"  # E and F are levels in glog
_MIN_VALUES_OF_A_VARIABLE = 6


@dataclass(slots=True)
class Template:
    severity: Severity
    words: tuple[str, ...]
    first_line: int
    last_line: int
    offset: int  # of the first line
    count: int = 0


class LogTemplates:
    """The `templates` of a log. If it has too many, some lines go uncounted, and at worst some errors too."""

    def __init__(self, text: str) -> None:
        self.has_every_line = True
        self.has_every_error = True
        self._text = text
        self._by_fingerprint: dict[bytes, Template] = {}
        self._by_words: dict[tuple[Severity, tuple[str, ...]], Template] = {}
        lines = zip(_LINE.finditer(text), _fingerprints(text), strict=False)
        for number, (line, fingerprint) in enumerate(lines, 1):
            if fingerprint not in self._by_fingerprint:
                if not self._admits(line[1]):
                    continue
                self._by_fingerprint[fingerprint] = self._template(line[1], number, line.start())
            template = self._by_fingerprint[fingerprint]
            template.count += 1
            template.last_line = number
        entries = [template for template in self._by_words.values() if template.severity != Severity.FRAME]
        self.templates = _merge_by(entries, lambda template: (template.severity, len(template.words)))

    def _admits(self, line: str) -> bool:
        """Return whether a new kind of line gets a template, and note an error that does not."""
        if len(self._by_fingerprint) < _MAX_KINDS:
            return True
        self.has_every_line = False
        if not may_be_an_error(line):
            return False
        if len(self._by_fingerprint) >= _MAX_KINDS_WITH_ERRORS:
            self.has_every_error = False
        return self.has_every_error

    def _template(self, line: str, number: int, offset: int) -> Template:
        message = message_of(line)
        severity = severity_of(message)
        if severity > Severity.ERROR and traceback_above(self._text, offset, message):
            severity = Severity.ERROR
        words = template_words(message)
        template = Template(severity, words, number, number, offset)
        return self._by_words.setdefault((severity, words), template)


def _fingerprints(text: str) -> Iterator[bytes]:
    """Return each line without its hexadecimal digits, which makes most lines of a log equal."""
    data = text.encode(errors="replace")
    # A 5xx status and "0 errors" must stay apart from other numbers.
    data = data.replace(b'" 5', b'" \1')
    data = data.replace(b" 0 ", b" \2 ")
    return io.BytesIO(data.translate(None, _HEX_DIGITS) + b"\n")


def _merge_by(templates: list[Template], key: Callable[[Template], object]) -> list[Template]:
    """Group `templates` by `key`, and merge within each group."""
    groups = defaultdict(list)
    for template in templates:
        groups[key(template)].append(template)
    return [template for group in groups.values() for template in _merge(group)]


def _merge(group: list[Template]) -> list[Template]:
    """Merge templates of equal length into one, if many differ only in a few words, such as a user's name."""
    if len(group) < _MIN_VALUES_OF_A_VARIABLE:
        return group
    rows = [template.words for template in group]
    value_counts = [len(set(column)) for column in zip(*rows, strict=True)]
    varying = [position for position, count in enumerate(value_counts) if count > 1]
    steadiest = min(varying, key=lambda position: value_counts[position])
    enough_values = max(_MIN_VALUES_OF_A_VARIABLE, len(group) // 20)
    if value_counts[steadiest] >= enough_values and len(varying) * 2 <= len(value_counts):
        return [_with_wildcards(group, varying)]
    return _merge_by(group, lambda template: template.words[steadiest])


def _with_wildcards(group: list[Template], positions: list[int]) -> Template:
    first = min(group, key=lambda template: template.first_line)
    words = list(first.words)
    for position in positions:
        words[position] = "*"
    return replace(
        first,
        words=tuple(words),
        last_line=max(template.last_line for template in group),
        count=sum(template.count for template in group),
    )
