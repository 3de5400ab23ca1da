"""What the stored conversations say about how a library is used."""

from collections import defaultdict
from typing import NamedTuple

from instroute.authoring.suggestions import Suggestion, TriggersByName, suggest_changes
from instroute.authoring.usage_totals import UsageTotals, add_up_usage
from instroute.index.reader import Index
from instroute.routing.router import Router
from instroute.routing.usage import BASELINE, READ, ROUTED, SHORTENED


class SentFile(NamedTuple):
    name: str
    times: int
    why: dict[str, int]  # the times for each reason, most frequent first


class PluginTokens(NamedTuple):
    added: int
    saved: int


class Stats(NamedTuple):
    conversations: int
    contexts: int
    prompts: int
    requests: int  # to the model
    extra_requests: int  # those of them that instroute caused
    sent: list[SentFile]
    never_sent: list[str]
    duties: dict[str, int]  # how often each file's `requires` had to be asked for
    tokens: dict[str, int]  # by the kinds in `routing.usage`; each text counts once in a context
    everything: int  # the tokens of today's whole library in every context
    extra_tokens: int  # of pointers, reminders and the catalogue
    plugins: dict[str, PluginTokens]
    suggestions: list[Suggestion]


def gather_stats(router: Router) -> Stats:
    _, folder = router.libraries[-1]
    usage = add_up_usage(folder)
    files = router.read(_triggers_by_name)
    library_tokens = router.read(lambda index: index.view.tokens)
    contexts = usage.total("contexts")
    sent = _sent_files(usage)
    sent_names = {file.name for file in sent}
    return Stats(
        conversations=usage.conversations,
        contexts=contexts,
        prompts=usage.total("prompts"),
        requests=usage.total("requests"),
        extra_requests=usage.total("extra requests"),
        sent=sent,
        never_sent=[name for name in files if name not in sent_names],
        duties=usage.by_name("duty"),
        tokens={kind: usage.counts["added", kind] for kind in (BASELINE, SHORTENED, ROUTED, READ)},
        everything=library_tokens * contexts,
        extra_tokens=usage.total("extra tokens"),
        plugins=_plugin_tokens(usage),
        suggestions=suggest_changes(usage, files),
    )


def _triggers_by_name(index: Index) -> TriggersByName:
    return {entry.name: entry.triggers for entry in index.entries() if not entry.fault}


def _sent_files(usage: UsageTotals) -> list[SentFile]:
    """Return the files that were sent, most frequent first."""
    reasons: dict[str, dict[str, int]] = defaultdict(dict)
    for (name, why), times in usage.breakdown("sent").items():
        reasons[name][why] = times
    files = [SentFile(name, sum(why.values()), why) for name, why in reasons.items()]
    return sorted(files, key=lambda file: (-file.times, file.name))


def _plugin_tokens(usage: UsageTotals) -> dict[str, PluginTokens]:
    added = usage.by_name("plugin")
    plugins = {}
    for name in sorted({*added, *usage.saved_by_plugin}):
        tokens = PluginTokens(added.get(name, 0), usage.saved_by_plugin[name])
        if tokens.added or tokens.saved:
            plugins[name] = tokens
    return plugins
