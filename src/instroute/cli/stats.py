"""`instroute stats`."""

import click

from instroute.authoring.stats import Stats, gather_stats
from instroute.cli.inputs import router_for
from instroute.cli.stats_output import say_stats
from instroute.terminal import examples, json_option, library_option, say_json, say_next
from instroute.text.tokens import ENCODING


@click.command("stats", epilog=examples("stats"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """Show what was sent lately, how often, and why."""
    stats = gather_stats(router_for(library))
    if as_json:
        say_json(_as_json(stats))
    elif stats.prompts:
        say_stats(stats)
    else:
        say_next("No conversation has used this library yet. For your past ones:", "instroute replay")


def _as_json(stats: Stats) -> dict[str, object]:
    tokens = stats.tokens | {"everything": stats.everything}
    return {
        "conversations": stats.conversations,
        "contexts": stats.contexts,
        "prompts": stats.prompts,
        "requests": stats.requests,
        "extra_requests": stats.extra_requests,
        "sent": [file._asdict() for file in stats.sent],
        "never_sent": stats.never_sent,
        "duties": stats.duties,
        "tokens": {
            **{kind: {"added": amount} for kind, amount in tokens.items()},
            "pointers_reminders_catalogue": stats.extra_tokens,
        },
        "plugins": {name: tokens._asdict() for name, tokens in stats.plugins.items()},
        "suggestions": [suggestion._asdict() for suggestion in stats.suggestions],
        "encoding": ENCODING,
    }
