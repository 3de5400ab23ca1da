"""The summarize plugin answers a read of a large file with a map of it.

The hook and `instroute --help` load this module, so each function imports what it needs when it is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute import AddContext, Decline, Event, On, Session, Settings, hookimpl

if TYPE_CHECKING:
    from pathlib import Path

    import click

    from instroute import Outline


@hookimpl
def instroute_subscribe(settings: Settings) -> list[On]:
    from instroute.plugins.summarize.large_reads import min_bytes

    size = min_bytes(settings)
    return [
        On("after_tool", "read", size),
        On("tool_failed", "read", size),
        On("before_tool", "write", size),
        On("before_tool", "shell", size),
    ]


@hookimpl
def instroute_tool_result(event: Event, session: Session) -> str | None:
    from instroute.plugins.summarize.large_reads import answer_read

    tool = event.tool
    if tool is None or tool.kind != "read":
        return None
    return answer_read(event, session, tool)


@hookimpl
def instroute_event(event: Event, session: Session) -> AddContext | Decline | None:
    from instroute.plugins.summarize.large_reads import answer_read, check_shell, check_write

    tool = event.tool
    if tool is None:
        return None
    if event.kind == "before_tool" and tool.kind == "write":
        return check_write(event, session, tool)
    if event.kind == "before_tool" and tool.kind == "shell":
        return check_shell(event, session, tool)
    if event.kind == "tool_failed" and tool.truncated:
        # The host refused the file for its size. There is no result to replace, so the map follows the error.
        file_map = answer_read(event, session, tool)
        if file_map:
            return AddContext(file_map)
    return None


@hookimpl(trylast=True)
def instroute_outline(path: Path, text: str) -> Outline:
    from instroute.plugins.summarize.summary import builtin_outline

    return builtin_outline(path, text)


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.summarize.command import command

    return [command]
