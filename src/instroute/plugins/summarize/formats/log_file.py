"""Outlines a log. Errors come first, at the top level and with their causes, so that a small budget keeps them."""

from collections import Counter

from instroute import Outline, Part
from instroute.plugins.summarize.formats.folding import clip, part_budget
from instroute.plugins.summarize.formats.line_offsets import Lines, chunks
from instroute.plugins.summarize.formats.log_lines import (
    MAX_LINE,
    MAX_TRACEBACK,
    PYTHON_TRACEBACK,
    Severity,
    innermost_frame,
    message_of,
    root_cause,
    time_of,
    traceback_above,
    traceback_below,
)
from instroute.plugins.summarize.formats.log_templates import LogTemplates, Template
from instroute.text.display import counted

_MAX_ERRORS = 80
_MAX_TEMPLATES = 30
_MAX_RANGES = 10
_MAX_TRACEBACK_LINES = 200
_GROUP_NAMES = {Severity.WARNING: "warnings", Severity.ROUTINE: "other lines"}


def outline(text: str) -> Outline:
    log = LogTemplates(text)
    errors = _errors_of(log)
    parts = _error_parts(errors, text, log.has_every_line)
    budget = min(part_budget(text) // 2, _MAX_TEMPLATES)
    for severity, name in _GROUP_NAMES.items():
        templates = [template for template in log.templates if template.severity == severity]
        if templates:
            parts.append(_group_part(name, templates, budget, log.has_every_line))
    parts += _timeline(Lines(text), min(budget // 2, _MAX_RANGES))

    title = "Log, errors first" if errors else "Log, no error found"
    if not log.has_every_line:
        title += ", too varied to count in full"
    if not log.has_every_error:
        title += " or to tell all errors apart"
    return Outline("log", title, parts)


def _errors_of(log: LogTemplates) -> list[Template]:
    errors = [template for template in log.templates if template.severity <= Severity.ERROR]
    if not log.has_every_line:
        return errors
    # Each traceback is listed under its exception, so the first line that they all share is left out.
    return [error for error in errors if not " ".join(error.words).startswith(PYTHON_TRACEBACK)]


def _error_parts(errors: list[Template], text: str, is_exact: bool) -> list[Part]:
    ranked = _rank(errors)
    parts: list[Part] = []
    previous_count = 0
    for error in sorted(ranked[:_MAX_ERRORS], key=lambda error: error.first_line):
        # Skip a line inside the previous error's traceback, unless it also occurs without that error.
        if parts and error.first_line <= parts[-1].end and error.count <= previous_count:
            continue
        part = _error_part(error, text)
        part.label += _describe_repeats(error, is_exact)
        parts.append(part)
        previous_count = error.count
    if len(ranked) > _MAX_ERRORS:
        lines = [error.first_line for error in ranked[_MAX_ERRORS:]]
        parts.append(Part(f"{counted(len(lines), 'more kind')} of error", min(lines), max(lines)))
    return parts


def _rank(errors: list[Template]) -> list[Template]:
    """Sort the worst first, but interleave errors by their first words, so that one family cannot fill the map."""
    worst_first = sorted(errors, key=lambda error: (error.severity, -error.count, error.first_line))
    family_sizes: Counter[tuple[str, ...]] = Counter()
    turns = {}
    for error in worst_first:
        family = error.words[:3]
        family_sizes[family] += 1
        turns[error.first_line] = family_sizes[family]
    return sorted(worst_first, key=lambda error: turns[error.first_line])


def _error_part(error: Template, text: str) -> Part:
    line, *following = text[error.offset : error.offset + MAX_TRACEBACK].split("\n")
    message = message_of(line)
    part = Part(clip(message, 200), error.first_line, error.first_line)
    trace = traceback_above(text, error.offset, message)
    if trace:
        part.start -= len(trace)
    elif trace := traceback_below(message, list(map(message_of, following[:_MAX_TRACEBACK_LINES]))):
        part.end += len(trace)
        part.label = clip(message, 110)
        if cause := root_cause(trace):
            part.label += f" → {clip(cause, 90)}"
    if frame := innermost_frame(trace):
        part.label += f" at {frame[-45:]}"
    part.detail = _error_detail(line, trace)
    return part


def _error_detail(line: str, trace: list[str]) -> str:
    if len(trace) > 8:
        trace = [*trace[:3], "…", *trace[-4:]]
    pieces = [time_of(line), *(clip(frame, 100) for frame in trace)]
    return " ⏎ ".join(filter(None, pieces))


def _group_part(name: str, templates: list[Template], budget: int, is_exact: bool) -> Part:
    commonest_first = sorted(templates, key=lambda template: -template.count)
    children = []
    for template in commonest_first[:budget]:
        label = clip(" ".join(template.words), 120) + _describe_repeats(template, is_exact)
        children.append(Part(label, template.first_line, template.first_line))
    total = sum(template.count for template in templates)
    label = f"{name}: {total:,}"
    if not is_exact:
        label += "+"
    label += f" in {counted(len(templates), 'kind')}"
    if len(templates) > budget:
        label += ", the commonest below"
    return Part(label, 0, 0, children)


def _describe_repeats(template: Template, is_exact: bool) -> str:
    if template.count == 1:
        return ""
    if is_exact:
        return f" ({template.count:,} times, last at {template.last_line})"
    return f" ({template.count:,}+ times)"


def _timeline(lines: Lines, count: int) -> list[Part]:
    """Return about `count` line ranges by time, if the lines have times, and the log's last line."""
    text = lines.text
    ranges = []
    for start, end in chunks(text, len(text) // count):
        if time := time_of(text[start:end], 4000):
            ranges.append(Part(f"from {time}", *lines.between(start, end)))
    last_line = text[-MAX_LINE:].rstrip().rpartition("\n")[2]
    last_entry = clip(f"{time_of(last_line)} {message_of(last_line)}", 140)
    ending = Part(f"ends: {last_entry}", lines.last, lines.last)
    if len(ranges) < 2:
        return [ending]
    return [Part("by time", 1, lines.last, ranges), ending]
