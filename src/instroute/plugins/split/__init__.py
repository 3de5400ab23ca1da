"""`instroute split` makes a long Markdown file a core and one instruction for each topic. `join` takes that back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute import hookimpl

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    import click

    from instroute.toolkit.setup import InitPlan


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.split.command import join_command, split_command

    return [split_command, join_command]


@hookimpl
def instroute_planned_files(plan: Path) -> dict[Path, str]:
    from instroute.plugins.split.trial import planned_files

    return planned_files(plan)


@hookimpl
def instroute_init_options() -> list[click.Option]:
    from instroute.plugins.split.split_skill import init_options

    return init_options()


@hookimpl
def instroute_init(root: Path, options: Mapping[str, object]) -> InitPlan:
    from instroute.plugins.split.split_skill import plan_skill

    return plan_skill(root, options)
