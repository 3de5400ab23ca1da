"""The memory plugin keeps notes across conversations. It does nothing until `instroute memory init`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from instroute import AddContext, On, hookimpl

if TYPE_CHECKING:
    import click

    from instroute import Event, Project, Session


@hookimpl
def instroute_subscribe(project: Project) -> list[On]:
    from instroute.plugins.memory.location import MemoryLocation

    if project.root is None:
        return []
    location = MemoryLocation(project.root)
    project.depend_on(location.settings_file)
    if not location.is_enabled():
        return []
    return [On("start"), On("compacted"), On("end")]


@hookimpl
def instroute_event(event: Event, session: Session) -> AddContext | None:
    from instroute.plugins.memory.location import MemoryLocation

    # With no host, this is `assemble`: its model has no memory tools, and its system text must stay the same.
    if not event.host or event.agent_id:
        return None
    location = MemoryLocation(event.project)
    if not location.is_enabled():
        return None
    if _needs_checkpoint(event):
        from instroute.plugins.memory.checkpoint_writer import save_checkpoint

        save_checkpoint(location, event)
    if not _needs_snapshot(event, session):
        return None
    from instroute.plugins.memory.snapshot import build_snapshot

    session.state["sent"] = True
    return AddContext(build_snapshot(location))


@hookimpl
def instroute_commands() -> list[click.Command]:
    from instroute.plugins.memory.commands import mcp, memory

    return [memory, mcp]


def _needs_checkpoint(event: Event) -> bool:
    # After a compaction, "start" comes before "compacted", and its snapshot must have a checkpoint to point to.
    return event.kind != "start" or event.source == "compact"


def _needs_snapshot(event: Event, session: Session) -> bool:
    if event.kind != "start" or not event.takes_text:
        return False
    if event.source in ("resume", "fork"):  # the context has one already
        return False
    return not session.state.get("sent")
