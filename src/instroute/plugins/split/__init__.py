"""`instroute split` divides a long Markdown file, and `instroute join` puts it back together.

The core is what stays in the file, and is always loaded. A topic is a part that moves to an instruction of its own,
with a link in its place. A plan says which lines go to which topic. To read on, start at `splitting` or `joining`.
"""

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
    import click

    summary = "Add a skill with which your agent splits a long instruction file."
    return [click.Option(["--split-skill"], is_flag=True, help=summary)]


@hookimpl
def instroute_init(root: Path, options: Mapping[str, object]) -> InitPlan:
    from instroute.plugins.split.split_skill import plan_skill

    return plan_skill(root, options)
