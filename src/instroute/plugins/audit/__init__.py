"""`instroute audit` shows what Claude Code loads before the first prompt, what that costs, and what to mend."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute import hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.audit.command import command

    return [command]
