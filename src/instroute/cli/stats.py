"""`instroute stats` adds up what `routing.usage` counted in the stored conversations, and suggests keymap changes."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import click

from instroute.cli.inputs import router_for
from instroute.cli.reply_rows import HOLD_CAUSES, reason_in_words
from instroute.hook.state_file import stored_states
from instroute.routing.inventory import read_inventory
from instroute.routing.router import Router
from instroute.routing.usage import BASELINE, READ, ROUTED, SHORTENED, with_request_counted
from instroute.storage.folders import KEPT_DAYS
from instroute.terminal import (
    examples,
    json_option,
    library_option,
    say,
    say_json,
    say_next,
    say_paragraph,
    say_result,
    say_table,
)
from instroute.text.display import counted, shortened
from instroute.text.tokens import ENCODING
from instroute.text.words import STOP_WORDS, words

_REASONS_WIDTH = 110
_TOKEN_LABELS = {
    ROUTED: "sent by instroute",
    READ: "instructions that the agent read itself",
    BASELINE: "not loaded at the start, because `split` moved it",
    SHORTENED: "kept out by plugins",
}
_MIN_PROMPTS = 10
_MIN_CONTEXTS = 5
_MAX_KEYWORD_SHARE = 0.5  # of the prompts
_ALWAYS_SHARE = 0.8  # of the contexts

Stats = dict[str, Any]  # what --json prints
Suggestion = tuple[str, str]  # the reason, and a line to paste into a keymap
TriggersByName = Mapping[str, Mapping[str, Any]]  # `Entry.triggers` of each instruction


@click.command("stats", epilog=examples("stats"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """Show what was sent lately, how often, and why."""
    stats = _gather(router_for(library))
    if as_json:
        say_json(stats)
    elif stats["prompts"]:
        _report(stats)
    else:
        say_next("No conversation has used this library yet. For your past ones:", "instroute replay")


class _Usage:
    """The counts of all the stored conversations of one library, added up."""

    def __init__(self, library_folder: str) -> None:
        self.sessions = set()
        self.counts: Counter[tuple[str, ...]] = Counter()  # a key is a kind of count, and then any names
        self.saved_by_plugin: Counter[str] = Counter()  # tokens
        for state in stored_states(library_folder):
            if not (state.history.prompts or state.usage.agent):
                continue  # it was opened and left, so nothing reached a model
            self.counts.update(with_request_counted(state.usage).counts)
            self.saved_by_plugin.update(state.plugins.saved)
            if state.history.prompts:
                self.sessions.add(state.usage.session)

    def total(self, kind: str) -> int:
        return self.counts[kind,]

    def breakdown(self, kind: str) -> dict[tuple[str, ...], int]:
        """Return the counts of one kind by their names, largest first."""
        return {key[1:]: amount for key, amount in self.counts.most_common() if key[0] == kind}

    def by_name(self, kind: str) -> dict[str, int]:
        """Return the breakdown of a kind that is counted by one name only."""
        return {names[0]: amount for names, amount in self.breakdown(kind).items()}


def _gather(router: Router) -> Stats:
    _, folder = router.libraries[-1]
    usage = _Usage(folder)
    files = {file.name: file.triggers for file in read_inventory(router).files}
    sent = _sent_files(usage)
    sent_names = {file["name"] for file in sent}
    tokens = {kind: usage.counts["added", kind] for kind in _TOKEN_LABELS}  # a text counts once in a context
    tokens["everything"] = router.read(lambda index: index.view.tokens) * usage.total("contexts")
    suggestions = [
        *_drop_frequent_keywords(usage, files),
        *_send_frequent_files_always(usage, files),
        *_add_keywords_to_fetched_files(usage, files),
    ]
    return {
        "conversations": len(usage.sessions),
        "contexts": usage.total("contexts"),
        "prompts": usage.total("prompts"),
        "requests": usage.total("requests"),
        "extra_requests": usage.total("extra requests"),
        "sent": sent,
        "never_sent": [name for name in files if name not in sent_names],
        "duties": usage.by_name("duty"),
        "holds": [
            {"name": name, "cause": cause, "times": times, "overruled": usage.counts["overruled", name, cause]}
            for (name, cause), times in usage.breakdown("held").items()
        ],
        "tokens": {
            **{kind: {"added": amount} for kind, amount in tokens.items()},
            "pointers_reminders_catalogue": usage.total("extra tokens"),
        },
        "plugins": _plugin_tokens(usage),
        "suggestions": [{"why": why, "paste": paste} for why, paste in suggestions],
        "encoding": ENCODING,
    }


def _sent_files(usage: _Usage) -> list[dict[str, Any]]:
    """Return the files that were sent, most frequent first, each with the times for each reason."""
    reasons: dict[str, dict[str, int]] = defaultdict(dict)
    for (name, why), times in usage.breakdown("sent").items():
        reasons[name][why] = times
    files: list[dict[str, Any]] = [
        {"name": name, "times": sum(why.values()), "why": why} for name, why in reasons.items()
    ]
    return sorted(files, key=lambda file: (-file["times"], file["name"]))


def _plugin_tokens(usage: _Usage) -> dict[str, dict[str, int]]:
    added = usage.by_name("plugin")
    plugins = {}
    for name in sorted({*added, *usage.saved_by_plugin}):
        tokens = {"added": added.get(name, 0), "saved": usage.saved_by_plugin[name]}
        if any(tokens.values()):
            plugins[name] = tokens
    return plugins


def _report(stats: Stats) -> None:
    say_result(_summary(stats))
    say()
    _say_tokens(stats)
    say()
    _say_files(stats)
    if stats["holds"]:
        say()
        holds = [(one["name"], HOLD_CAUSES[one["cause"]], one["times"], one["overruled"]) for one in stats["holds"]]
        say_table(["held by", "why", "times", "agent went on"], holds)
    if stats["plugins"]:
        say()
        rows = [(name, *tokens.values()) for name, tokens in stats["plugins"].items()]
        say_table(["plugin", "tokens added", "tokens saved"], rows)
    for suggestion in stats["suggestions"]:
        say()
        say_paragraph(suggestion["why"])
        say(f"    {suggestion['paste']}")
    say()
    say_next("For what that saves or costs:", "instroute replay")


def _summary(stats: Stats) -> str:
    times = sum(file["times"] for file in stats["sent"])
    period = f"In {counted(stats['conversations'], 'conversation')} of the last {KEPT_DAYS} days"
    if not times:
        return f"{period}, instroute sent no instruction."
    return f"{period}, instroute sent an instruction {counted(times, 'time')}."


def _say_tokens(stats: Stats) -> None:
    tokens = stats["tokens"]
    rows = [(label, tokens[kind]["added"]) for kind, label in _TOKEN_LABELS.items() if tokens[kind]["added"]]
    if rows:
        say_table(["text", "tokens"], rows)
        say()
    extra_tokens = tokens["pointers_reminders_catalogue"]
    notes = [
        f"{counted(stats['prompts'], 'prompt')} led to about {counted(stats['requests'], 'request')} to the model.",
        f"Of the tokens sent, {extra_tokens:,} only named instructions, or reminded the model of them.",
    ]
    if stats["extra_requests"]:
        extra = counted(stats["extra_requests"], "extra request")
        notes.append(f"Held calls, and instructions that the agent had to read itself, caused {extra}.")
    say_paragraph(" ".join(notes))


def _say_files(stats: Stats) -> None:
    if rows := [(file["name"], file["times"], _describe_reasons(file["why"])) for file in stats["sent"]]:
        say_table(["instruction", "times sent", "why"], rows)
    if stats["never_sent"]:
        say_paragraph(f"Never sent: {', '.join(stats['never_sent'])}")


def _describe_reasons(times_by_reason: dict[str, int]) -> str:
    reasons = [f"{reason_in_words(why)} ({times}x)" for why, times in times_by_reason.items()]
    return shortened("; ".join(reasons), _REASONS_WIDTH)


def _drop_frequent_keywords(usage: _Usage, files: TriggersByName) -> Iterator[Suggestion]:
    prompts = usage.total("prompts")
    if prompts < _MIN_PROMPTS:
        return
    for (name, keyword), times in usage.breakdown("keyword").items():
        if name not in files:
            continue
        keywords = files[name]["keywords"]
        if keyword in keywords and times > _MAX_KEYWORD_SHARE * prompts:
            why = f'"{keyword}" matched {times} of {prompts} prompts. To drop it, replace the keywords of {name}:'
            others = [other for other in keywords if other != keyword]
            yield why, _keymap_line(name, keywords=others)


def _send_frequent_files_always(usage: _Usage, files: TriggersByName) -> Iterator[Suggestion]:
    contexts = usage.total("contexts")
    if contexts < _MIN_CONTEXTS:
        return
    for name, times in usage.by_name("contexts with").items():
        if name not in files or files[name]["always"]:
            continue
        if times >= _ALWAYS_SHARE * contexts:
            why = (
                f"{name} was sent in {min(times, contexts) / contexts:.0%} of the conversations. "
                "To send it at the start, and leave room for another match, add this to a keymap:"
            )
            yield why, _keymap_line(name, always=True)


def _add_keywords_to_fetched_files(usage: _Usage, files: TriggersByName) -> Iterator[Suggestion]:
    for name, times in usage.by_name("fetched").items():
        if name not in files:
            continue
        why = (
            f"The agent read {name} itself ({times}x), since instroute had not sent it. "
            "`instroute replay` finds the prompts to save with `instroute learn`. Or add keywords in a keymap:"
        )
        keywords = _keywords_from_name(name, files[name]["keywords"])
        yield why, _keymap_line(name, keywords=keywords)


def _keywords_from_name(name: str, known: list[str]) -> list[str]:
    """Return a keyword made from the file's name. Prompts are not stored, so they cannot supply one."""
    base_name = name.rpartition("/")[2]
    new = [word for word in words(base_name) if word not in STOP_WORDS and word not in known]
    if not new:
        return known
    return [" ".join(new)]


def _keymap_line(name: str, **keys: object) -> str:
    """Return a keymap entry on one line. It is JSON, which is valid YAML and quotes whatever needs it."""
    file = json.dumps(f"{name}.md", ensure_ascii=False)
    entry = json.dumps(keys, ensure_ascii=False)
    return f"{file}: {entry}"
