"""`instroute stats`."""

import click

from instroute.authoring.balance import TokenCost
from instroute.authoring.stats import Stats, gather_stats
from instroute.cli.inputs import router_for
from instroute.cli.stats_output import say_stats
from instroute.terminal import examples, json_option, library_option, say_json, say_next
from instroute.text.prices import Prices
from instroute.text.tokens import ENCODING


@click.command("stats", epilog=examples("stats"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """Show what was sent lately, and what that saved or cost."""
    stats = gather_stats(router_for(library))
    if as_json:
        say_json(_as_json(stats))
    elif stats.prompts:
        say_stats(stats)
    else:
        say_next("No conversation has used this library yet. For your past ones:", "instroute replay")


def _as_json(stats: Stats) -> dict[str, object]:
    costs = stats.balance._asdict() | {"everything": stats.everything}
    return {
        "saved_dollars": stats.balance.saved_dollars,
        "conversations": stats.conversations,
        "contexts": stats.contexts,
        "prompts": stats.prompts,
        "requests": stats.requests,
        "extra_requests": stats.extra_requests,
        "sent": [file._asdict() for file in stats.sent],
        "never_sent": stats.never_sent,
        "duties": stats.duties,
        "tokens": {
            **{part: _cost_as_json(cost, stats.prices) for part, cost in costs.items()},
            "pointers_reminders_catalogue": stats.extra_tokens,
        },
        "plugins": {name: tokens._asdict() for name, tokens in stats.plugins.items()},
        "suggestions": [suggestion._asdict() for suggestion in stats.suggestions],
        "prices": stats.prices._asdict(),
        "encoding": ENCODING,
    }


def _cost_as_json(cost: TokenCost, prices: Prices) -> dict[str, float]:
    return cost._asdict() | {"cached": round(prices.as_input_tokens(cost.dollars))}
