"""The event PostToolBatch, which Claude Code sends after all the calls of one message, before the next request."""

import os
import sys

from instroute.errors import InstrouteError
from instroute.project.root import checkouts_around
from instroute.project.worktrees import main_checkout
from instroute.storage.json_values import object_at, read_object
from instroute.text.files import read_text

_MAX_SETTINGS_BYTES = 4_000_000


def is_registered(project: str) -> bool:
    """Return whether the hook is registered for PostToolBatch. Earlier releases did not register it."""
    if sys.argv[-2:] == ["--scope", "plugin"]:
        return True
    user_folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    checkout = next(checkouts_around(project), project)
    paths = [os.path.join(user_folder, "settings.json"), os.path.join(project, ".claude", "settings.json")]
    for folder in (project, checkout, main_checkout(checkout)):
        paths.append(os.path.join(folder, ".claude", "settings.local.json"))
    return any(map(_has_entry, paths))


def _has_entry(path: str) -> bool:
    try:
        settings = read_object(read_text(path, path, _MAX_SETTINGS_BYTES))
    except (InstrouteError, ValueError):
        return False
    entries = object_at(settings, "hooks").get("PostToolBatch")
    return "instroute" in str(entries)
