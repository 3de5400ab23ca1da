"""The history plugin fits a conversation into a token budget, for `trim`, `assemble` and Claude Code's compaction."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from instroute import hookimpl

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from pathlib import Path

    import click

    from instroute import Trimmed
    from instroute.toolkit.setup import InitPlan, UninstallPlan


@hookimpl(trylast=True)
def instroute_trim(messages: list[Any], budget: int, count: Callable[[str], int]) -> Trimmed:
    from instroute.plugins.history.epochs import trim_in_epochs

    return trim_in_epochs(messages, budget, count)


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.history.command import command

    return [command]


@hookimpl
def instroute_init_options() -> list[click.Option]:
    import click

    summary = "Have Claude Code compact by trimming, in place of a summary."
    return [click.Option(["--trim-history"], is_flag=True, help=summary)]


@hookimpl
def instroute_init(root: Path, options: Mapping[str, Any]) -> InitPlan:
    from instroute.plugins.history.compaction_setup import plan_trimming

    return plan_trimming(root, requested=bool(options.get("trim_history")))


@hookimpl
def instroute_uninstall(root: Path, host: str, scope: str) -> UninstallPlan | None:
    from instroute.plugins.history.compaction_setup import plan_removal

    return plan_removal(root, host, scope)
