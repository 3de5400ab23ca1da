"""`instroute audit` finds what to mend in the instructions, and shows what loads before the first prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute import hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.audit.command import command

    return [command]
