"""Decides when a read of a large file gets a map, and holds writes over a file that was only mapped."""

import os

from instroute import Decline, Event, Session, Settings, Tool
from instroute.plugins.summarize.write_guard import WriteGuard
from instroute.text.estimate import likely_tokens
from instroute.text.files import read_text

_DEFAULT_MIN_BYTES = 40_000  # from this size, maps save tokens even if most are followed by a whole read
_MAX_WASTED_MAPS = 2
_HOST_READ_LIMIT = 256_000  # bytes

# The keys of `session.state`. Each value is a set of paths.
_ASKED = "asked"  # the agent asked for the whole file
_MAPPED = "mapped"  # it got a map
_WASTED = "wasted"  # it got a map, and then read the whole file anyway
_HELD = "held"  # a shell line that would replace it was held


def min_bytes(settings: Settings) -> int:
    """Return the size from which a whole read gets a map."""
    return max(1, settings.checked("min_bytes", _DEFAULT_MIN_BYTES))


def answer_read(event: Event, session: Session, tool: Tool) -> str | None:
    """Return the text that replaces the read's result, or None to leave the result alone."""
    try:
        guard = WriteGuard(event, session, tool.paths[0])
        file_map = _offer_map(event, session, tool, guard)
        if file_map is not None:
            return file_map
        if guard.blocks_write():
            return _follow_read_after_map(session, tool, guard)
    except OSError:
        pass  # without a working guard, only the real text is safe
    return None


def check_write(event: Event, session: Session, tool: Tool) -> Decline | None:
    """Hold a write over a file that the agent knows only from a map."""
    path = tool.paths[0]
    if _unread_kind(event, session, path) is None:
        return None
    return _hold(path, "Write.")


def check_shell(event: Event, session: Session, tool: Tool) -> Decline | None:
    """Hold a shell line that would overwrite a file that the agent knows only from a map.

    Programs often rewrite logs and data on purpose, so it is never held for a log, and only once for data.
    """
    from instroute.shell.line import ShellLine  # its grammar is slow to load

    for written in ShellLine(tool.command, event.cwd, tool.shell).overwritten:
        path = os.path.normpath(os.path.join(event.cwd, written))
        kind = _unread_kind(event, session, path)
        if kind in (None, "log") or path in _paths(session, _HELD):
            continue
        if kind != "data":
            return _hold(path, "run this. If none of its text is wanted, move it aside in an earlier call.")
        _add_path(session, _HELD, path)
        return _hold(path, "run this. If none of its text is wanted, run this again now.")
    return None


def _unread_kind(event: Event, session: Session, path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    try:
        return WriteGuard(event, session, path).unread_kind()
    except OSError:
        return None  # without a working guard, no map was given either


def _hold(path: str, next_step: str) -> Decline:
    return Decline(
        f"Only a map of {path} was shown, so replacing the file would lose text that was never read. "
        f"Use Edit, or Read all of it first (in ranges if it is long) and then {next_step}"
    )


def _offer_map(event: Event, session: Session, tool: Tool, guard: WriteGuard) -> str | None:
    """Return a map if this is the first whole read of a file that suits one, and set the guard."""
    if tool.ranged:
        return None
    path = tool.paths[0]
    asked_before = guard.has_record() or path in _paths(session, _ASKED)
    _add_path(session, _ASKED, path)
    if asked_before or not _may_map(event, session, tool):
        return None

    from instroute.plugins.summarize.read_map import map_for_read  # other reads, and writes, need not wait for this

    file_map = map_for_read(event, session, tool)
    if file_map is None:
        return None
    guard.note_map(file_map.kind)
    session.watch(path)  # the guard must still apply if the file shrinks below `min_bytes`
    _add_path(session, _MAPPED, path)
    session.record_saving(_tokens_read(tool) - likely_tokens(file_map.text))
    session.notify(f"{os.path.basename(path)} was sent as a map")
    return file_map.text


def _may_map(event: Event, session: Session, tool: Tool) -> bool:
    if tool.content is None and not tool.truncated:
        return False  # not text, or the host did not show it
    if not event.session_id:
        return False  # the guard could not tell which conversation got the map
    if len(_paths(session, _WASTED)) >= _MAX_WASTED_MAPS:
        return False
    return os.path.getsize(tool.paths[0]) >= min_bytes(session.settings)


def _follow_read_after_map(session: Session, tool: Tool, guard: WriteGuard) -> str | None:
    """Record what the agent has now read of a mapped file. Return the text if the host withheld it."""
    path = tool.paths[0]
    withheld_text = _withheld_text(tool)
    if withheld_text:
        guard.note_whole_file()
    elif tool.lines is not None:
        guard.note_lines(*tool.lines)

    if guard.has_record():
        session.record_saving(-_tokens_read(tool))
    wanted_all = not tool.ranged or not guard.blocks_write()
    if wanted_all and path in _paths(session, _MAPPED):
        _add_path(session, _WASTED, path)
    return withheld_text


def _withheld_text(tool: Tool) -> str | None:
    """Return the file's text if the host withheld it, in the belief that the earlier read had sent it."""
    if not tool.withheld or tool.ranged:
        return None
    path = tool.paths[0]
    if os.path.getsize(path) >= _HOST_READ_LIMIT:
        return None
    return read_text(path, path, _HOST_READ_LIMIT)


def _tokens_read(tool: Tool) -> int:
    return likely_tokens(tool.content or "")


def _paths(session: Session, key: str) -> set[str]:
    return set(session.state.get(key, ()))


def _add_path(session: Session, key: str, path: str) -> None:
    session.state.setdefault(key, set()).add(path)
