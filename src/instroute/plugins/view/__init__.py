"""`instroute view` writes one page: what needs attention, the savings, the conversations, the library and the notes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute import hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.view.command import command

    return [command]
