"""The report of `instroute stats`."""

import textwrap

from instroute.authoring.stats import SentFile, Stats
from instroute.routing.usage import BASELINE, READ, ROUTED, SHORTENED
from instroute.storage.folders import KEPT_DAYS
from instroute.terminal import WIDTH, say, say_next, say_paragraph, say_result, say_table
from instroute.text.display import counted
from instroute.text.tokens import ENCODING

_MIN_REASONS_WIDTH = 20
_TOKEN_LABELS = {
    ROUTED: "sent by instroute",
    READ: "instructions that the agent read itself",
    BASELINE: "split topics that were not loaded at the start",
    SHORTENED: "kept out by plugins",
}


def say_stats(stats: Stats) -> None:
    say_result(_summary(stats))
    say()
    _say_tokens(stats)
    say()
    _say_files(stats)
    if stats.duties:
        say()
        say_table(["duty", "times asked for"], list(stats.duties.items()))
    if stats.plugins:
        say()
        say_table(["plugin", "tokens added", "saved"], [(name, *tokens) for name, tokens in stats.plugins.items()])
    for suggestion in stats.suggestions:
        say()
        say_paragraph(suggestion.why)
        say(f"    {suggestion.paste}")
    say()
    say_next("For what that saves or costs:", "instroute replay")


def _summary(stats: Stats) -> str:
    times = sum(file.times for file in stats.sent)
    period = f"In {counted(stats.conversations, 'conversation')} of the last {KEPT_DAYS} days"
    if not times:
        return f"{period}, instroute sent no instruction."
    return f"{period}, instroute sent an instruction {counted(times, 'time')}."


def _say_tokens(stats: Stats) -> None:
    rows = [(label, stats.tokens[kind]) for kind, label in _TOKEN_LABELS.items() if stats.tokens[kind]]
    if rows:
        say_table(["text", "tokens"], rows)
        say()
    notes = [
        f"There were {counted(stats.prompts, 'prompt')}, {counted(stats.contexts, 'context')}",
        f"and about {counted(stats.requests, 'request')} to the model.",
        f"Of the tokens sent ({ENCODING}), {stats.extra_tokens:,} were pointers, reminders and the catalogue.",
    ]
    if stats.extra_requests:
        extra = counted(stats.extra_requests, "extra request")
        notes.append(f"Holds and the agent's own reads of instructions caused {extra}.")
    say_paragraph(" ".join(notes))


def _say_files(stats: Stats) -> None:
    if stats.sent:
        name_width = max(len("instruction"), *(len(file.name) for file in stats.sent))
        width = max(WIDTH - name_width - len("  99,999  "), _MIN_REASONS_WIDTH)
        rows = [(file.name, file.times, _describe_reasons(file, width)) for file in stats.sent]
        say_table(["instruction", "times", "why"], rows)
    if stats.never_sent:
        say_paragraph(f"Never sent: {', '.join(stats.never_sent)}")


def _describe_reasons(file: SentFile, width: int) -> str:
    reasons = [f"{why} {times}x" for why, times in file.why.items()]
    return textwrap.wrap("; ".join(reasons), width, max_lines=1)[0]
