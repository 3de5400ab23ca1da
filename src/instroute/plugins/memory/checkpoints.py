"""Finding checkpoints, and deleting old ones. Each is a Markdown file in the private folder that `get` reads."""

import time
from contextlib import suppress

from instroute import InstrouteError
from instroute.plugins.memory.answers import NoteInfo
from instroute.plugins.memory.location import MemoryLocation
from instroute.storage.folders import DAY, KEPT_DAYS, expire

TYPE = "checkpoint"
_TITLE = "An earlier conversation"


def delete_expired(location: MemoryLocation) -> None:
    """Delete the old checkpoints of every project, including those that the user no longer works in."""
    all_projects = location.home.parent
    for folder in all_projects.glob(f"*/{location.checkpoints.name}"):
        expire(str(folder))


def list_checkpoints(location: MemoryLocation) -> list[NoteInfo]:
    """List the checkpoints, latest first, and delete those that have expired."""
    delete_expired(location)
    written_at = {}
    for path in location.checkpoints.glob(f"{TYPE}-*.md"):
        with suppress(FileNotFoundError):
            written_at[path] = path.stat().st_mtime
    found = []
    for path, seconds in sorted(written_at.items(), key=lambda item: -item[1]):
        if time.time() - seconds < KEPT_DAYS * DAY:
            day = time.strftime("%Y-%m-%d", time.localtime(seconds))
            found.append(NoteInfo(id=path.stem, date=day, type=TYPE, title=_TITLE, label=TYPE, path=str(path)))
    return found


def find_checkpoint(location: MemoryLocation, checkpoint_id: str) -> NoteInfo:
    """Find a checkpoint by its id. The id "checkpoint" alone stands for the latest."""
    for checkpoint in list_checkpoints(location):
        if checkpoint_id in (TYPE, checkpoint.id):
            return checkpoint
    raise InstrouteError(f'There is no "{checkpoint_id[:40]}". Checkpoints expire after {KEPT_DAYS} days.')
