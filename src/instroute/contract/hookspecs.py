"""The whole plugin contract. A plugin is a module named in the entry-point group `instroute`.

Beside its hooks it may set `instroute_opt_in = True`. It is then off until the user's own config.yaml turns it on.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from pathlib import Path

    import click

    from instroute.contract.results import InitPlan, Outline, Trimmed, UninstallPlan
    from instroute.contract.session import Project, Session, Settings
    from instroute.events import AddContext, Decline, Event, On

hookspec = pluggy.HookspecMarker("instroute")
hookimpl = pluggy.HookimplMarker("instroute")


@hookspec
def instroute_subscribe(settings: Settings, project: Project) -> list[On] | None:
    """Return the events that this plugin wants. It is asked when the library is compiled."""


@hookspec
def instroute_rescore(event: Event, candidates: dict[str, float]) -> dict[str, float] | None:
    """Return new text-match scores for a prompt, by instruction name."""


@hookspec
def instroute_event(event: Event, session: Session) -> AddContext | Decline | None:
    """Answer a subscribed event."""


@hookspec
def instroute_tool_result(event: Event, session: Session) -> str | None:
    """Return text to replace the result of a subscribed read. The first answer wins."""


@hookspec
def instroute_outline(path: Path, text: str) -> Outline | None:
    """Return the structure of a file, for its map. The first answer wins."""


@hookspec
def instroute_commands() -> list[click.Command] | None:
    """Return subcommands of `instroute`."""


@hookspec
def instroute_init_options() -> list[click.Option] | None:
    """Return more options for `instroute init`."""


@hookspec
def instroute_init(root: Path, options: Mapping[str, Any]) -> InitPlan | None:
    """Plan this plugin's part of `instroute init`, and write nothing. `options` has the values of plugins' options."""


@hookspec
def instroute_uninstall(root: Path, host: str, scope: str) -> UninstallPlan | None:
    """Plan this plugin's part of `instroute uninstall`, and delete nothing. `scope` is "local", "shared" or "user"."""


@hookspec
def instroute_planned_files(plan: Path) -> dict[Path, str] | None:
    """Return the text of each file that `plan` would write, for `replay --plan`. The first answer wins."""


@hookspec
def instroute_trim(messages: list[Any], budget: int, count: Callable[[str], int]) -> Trimmed | None:
    """Fit a conversation into `budget` tokens. The first answer wins."""


@hookspec
def instroute_token_counter() -> Callable[[str], int] | None:
    """Return the function by which trimming counts the tokens of a text. The first answer wins."""
