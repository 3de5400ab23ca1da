"""What a plugin is given with each event."""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeVar

from instroute.errors import InstrouteError
from instroute.storage.folders import PLUGIN_PREFIX, expire, private_folder
from instroute.storage.stamps import Watch
from instroute.text.display import one_line

PLACE = "\0place"  # the key under which the compiler notes the entry's file and line
FROM_PROJECT = "\0project"  # the key under which it lists the settings that came from a project
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", list: "a list of texts"}
T = TypeVar("T")


class Settings(dict[str, Any]):
    """A plugin's entry under `plugins:` in config.yaml.

    It has "enabled": True if the entry is `true`, or has any settings.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self._place = self.pop(PLACE, ("config.yaml", 0))
        self._from_project = self.pop(FROM_PROJECT, ())

    def users_own(self) -> Settings:
        """Return the entry without what a project has added to it."""
        own = {key: value for key, value in self.items() if key not in self._from_project}
        return Settings(own | {PLACE: self._place})

    def checked(self, key: str, default: T) -> T:
        """Return the value of `key`, which must be of the same kind as `default`. One text may stand for a list."""
        value: Any = self.get(key)
        if value is None:
            return default
        if isinstance(default, list) and isinstance(value, str):
            value = [value]
        if isinstance(default, float) and type(value) is int:
            value = float(value)
        if not _is_like(value, default):
            raise InstrouteError(f'"{key}" should be {_KINDS[type(default)]}.', *self._place)
        checked: T = value
        return checked


def _is_like(value: object, default: object) -> bool:
    if type(value) is not type(default):
        return False
    return not isinstance(value, list) or all(type(item) is str for item in value)


class Project:
    """The project that a plugin subscribes for.

    `root` is the folder that contains `.instroute`, or None if only the user's library, or a named one, is in use.
    """

    def __init__(self, libraries: Iterable[tuple[str, str]] = (), watch: Watch | None = None) -> None:
        library = dict(libraries).get("project")
        self.root = os.path.dirname(library) if library else None
        self._watch = watch or Watch()

    def depend_on(self, path: str | os.PathLike[str]) -> None:
        """Have the plugin subscribe again when `path` appears, changes or is removed. Call this before reading it."""
        self._watch.add(os.path.abspath(path))


class OtherPlugins(Protocol):
    def first(self, hook: str, kind: type[T], **arguments: object) -> T | None:
        """Return the first answer to `hook` from any plugin that is on. It must be a `kind`."""


class Session:
    """A plugin's view of one agent's conversation.

    settings: its entry under `plugins:` in config.yaml.
    state: its own notes, emptied when the context ends (a compaction or /clear). It may contain
        strings, numbers, bytes, None, lists, tuples, sets and dicts, and should contain no prompt text.
    plugins: the other plugins, for `plugins.first(hook, kind, ...)`.
    """

    def __init__(self, name: str, settings: Settings, stored: bytes | None, plugins: OtherPlugins) -> None:
        self._name = name
        self.plugins = plugins
        self.settings = settings
        self.state: dict[str, Any] = marshal.loads(stored) if stored else {}
        self.notices: list[str] = []
        self.saved = 0
        self.watched: set[str] = set()

    def folder(self) -> str:
        """Return a private folder for files that outlive a context. They expire after 30 days. Raises OSError."""
        folder = private_folder("state", PLUGIN_PREFIX + self._name)
        if folder is None:
            raise OSError("no private folder can be written")
        expire(folder)
        return folder

    def watch(self, path: str) -> None:
        """Get events for `path` from now on, even if it is smaller than the subscription's `min_bytes`."""
        self.watched.add("" + path)  # anything but text raises here, as a fault of the plugin

    def notify(self, line: str) -> None:
        """Show the user one line, unless config.yaml says `notify: false`."""
        self.notices.append(one_line(line))

    def record_saving(self, tokens: int) -> None:
        """Count the tokens that this plugin saved. A negative number counts a cost."""
        self.saved += int(tokens)
