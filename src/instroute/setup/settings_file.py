"""Finding and editing instroute's own entries in a host's settings files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from instroute.errors import InstrouteError
from instroute.hosts import Trigger
from instroute.hosts.setup import NAME, SCOPES, HookEntry, HostSetup, host_setups
from instroute.project.boundary import check_destination, stays_inside
from instroute.project.files import read_text
from instroute.setup.hook_command import command_in, is_hook_command, portable_forms
from instroute.setup.json_text import JsonText, Keys
from instroute.setup.shells import SH

T = TypeVar("T")

MAX_ENTRIES = 100  # of instroute's own, as each edit parses the file again
_REMEDY = "Mend it and run the command again; nothing was changed."
_SHAPES: dict[type, str] = {dict: "an object, in { }", list: "a list, in [ ]"}


class SettingsFile(JsonText):
    """A host's settings file, which is edited in memory. It may be missing. One that the host cannot use is refused."""

    def __init__(self, path: Path, host: HostSetup) -> None:
        self.path = path
        self.host = host
        self.blank = None  # the file's text, if it had no JSON yet
        text = self.as_read = read_text(path)
        if not text.strip("\ufeff \t\r\n"):
            self.blank = text
            text += host.blank_settings
        try:
            super().__init__(text, comments=host.allows_comments)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at")
            if text.startswith(("//", "/*"), error.pos) and not host.allows_comments:
                cause = f"{host.title} allows no comments here"
            message = f"This is not valid JSON (column {error.colno}: {cause}). {_REMEDY}"
            raise InstrouteError(message, path, error.lineno) from None
        except RecursionError:
            raise InstrouteError(f"This is nested too deeply to read. {_REMEDY}", path, 1) from None
        if len(self.entries()) > MAX_ENTRIES:
            raise InstrouteError(f"This has over {MAX_ENTRIES} entries for instroute's hook. {_REMEDY}", path)

    def entries(self) -> list[HookEntry]:
        return [entry for entry in self._all_entries() if self._is_own(entry)]

    def has_shared_entry(self) -> bool:
        shared = portable_forms(self.host.name, "shared", SH)
        return any(entry.handler[self.host.command_key] in shared for entry in self.entries())

    def other_handlers(self) -> list[Keys]:
        """Return the keys of the handlers that are not instroute's."""
        return [entry.keys for entry in self._all_entries() if not self._is_own(entry)]

    def empty_containers(self) -> list[list[str]]:
        """Return the keys of "hooks" if that is empty, or else of its empty events."""
        hooks = self.value.get("hooks")
        if hooks is None:
            return []
        if not hooks:
            return [["hooks"]]
        return [["hooks", event] for event in hooks if not hooks[event]]

    def register(self, commands: dict[str, str]) -> None:
        """Leave exactly one entry for each of the host's triggers. `commands` are its command fields."""
        missing = list(self.host.triggers)
        surplus = []
        for entry in self.entries():
            if entry.trigger not in missing:
                surplus.append(entry)
                continue
            missing.remove(entry.trigger)
            self._update_entry(entry, commands)
        for trigger in missing:
            self._add_entry(trigger, commands)
        for entry in reversed(surplus):
            self._remove_entry(entry, keep=[])

    def unregister(self, keep: list[list[str]]) -> None:
        """Take out every entry, and the containers that this empties, except those in `keep`."""
        for entry in reversed(self.entries()):
            self._remove_entry(entry, keep)
        if self.value.get("hooks") == {} and ["hooks"] not in keep:
            self.remove(["hooks"])

    def _is_own(self, entry: HookEntry) -> bool:
        return is_hook_command(entry.handler.get(self.host.command_key))

    def _all_entries(self) -> Iterator[HookEntry]:
        settings = self._expect(self.value, dict, [])
        hooks = self._expect(settings.get("hooks", {}), dict, ["hooks"])
        for event in hooks:
            if event in self.host.non_event_keys:
                continue
            groups = self._expect(hooks[event], list, ["hooks", event])
            for index, group in enumerate(groups):
                yield from self._entries_in(group, event, index)

    def _entries_in(self, value: object, event: str, group_index: int) -> Iterator[HookEntry]:
        group_keys: Keys = ["hooks", event, group_index]
        group = self._expect(value, dict, group_keys)
        trigger = self._trigger(event, group.get("matcher"))
        if not self.host.groups_handlers:
            yield HookEntry(group_keys, trigger, command_in(group, self.host), group)
            return
        handlers = self._expect(group.get("hooks", []), list, [*group_keys, "hooks"])
        for index, handler in enumerate(handlers):
            keys = [*group_keys, "hooks", index]
            handler = self._expect(handler, dict, keys)
            yield HookEntry(keys, trigger, command_in(handler, self.host), handler)

    def _trigger(self, event: str, matcher: object) -> Trigger:
        kind = self.host.protocol.kind_of(event) or ""
        if matcher in (None, "", "*"):
            return Trigger(event=event, kind=kind)
        return Trigger(event=event, kind=kind, matcher=str(matcher))

    def _update_entry(self, entry: HookEntry, commands: dict[str, str]) -> None:
        """Edit the entry in place, which keeps its position and whatever the user added, such as a timeout."""
        for key, command in commands.items():
            if key not in entry.handler:
                self.append(entry.keys, command, key=key)
            elif entry.handler[key] != command:
                self.replace([*entry.keys, key], command)
        if self.host.names_handlers and "name" not in entry.handler:
            self.append(entry.keys, NAME, key="name")
        windows_key = self.host.windows_command_key
        if windows_key not in commands and is_hook_command(entry.handler.get(windows_key)):
            self.remove([*entry.keys, windows_key])

    def _add_entry(self, trigger: Trigger, commands: dict[str, str]) -> None:
        group = _new_group(self.host, trigger, commands)
        settings = self.value
        if "hooks" not in settings:
            self.append([], {trigger.event: [group]}, key="hooks")
        elif trigger.event not in settings["hooks"]:
            self.append(["hooks"], [group], key=trigger.event)
        else:
            self.append(["hooks", trigger.event], group)

    def _remove_entry(self, entry: HookEntry, keep: list[list[str]]) -> None:
        """Take out the handler, with its group and its event if nothing else is in them."""
        _, event, group_index, *_ = entry.keys
        groups = self.value["hooks"][event]
        if self.host.groups_handlers and len(groups[group_index]["hooks"]) > 1:
            self.remove(entry.keys)
        elif len(groups) > 1 or ["hooks", event] in keep:
            self.remove(["hooks", event, group_index])
        else:
            self.remove(["hooks", event])

    def _expect(self, value: object, kind: type[T], keys: Keys) -> T:
        if isinstance(value, kind):
            return value
        message = f"{_describe(keys)} must be {_SHAPES[kind]}. {_REMEDY}"
        raise InstrouteError(message, self.path, self.line(keys))


def open_to_edit(root: Path, host: HostSetup, scope: str) -> SettingsFile:
    """Read the settings for `scope`, once it is clear that they may be written back."""
    path = host.settings_path(scope, root)
    # The user's own symlinks, as into a folder of dotfiles, may lead anywhere.
    if scope != "user":
        check_destination(path, root)
    return SettingsFile(path, host)


def _new_group(host: HostSetup, trigger: Trigger, commands: dict[str, str]) -> dict[str, object]:
    """Return the item to add to an event's list: a group of one handler, or the handler itself."""
    group: dict[str, object] = {}
    if trigger.matcher:
        group["matcher"] = trigger.matcher
    handler = {"type": "command", **commands}
    if host.names_handlers:
        handler["name"] = NAME
    if host.groups_handlers:
        group["hooks"] = [handler]
    else:
        group.update(handler)
    return group


def _describe(keys: Keys) -> str:
    """Name a value for a message, such as "hooks.Stop[0]"."""
    if not keys:
        return "The file"
    name = str(keys[0])
    for key in keys[1:]:
        if isinstance(key, int):
            name += f"[{key}]"
        else:
            name += f".{key}"
    return f'"{name}"'


def hook_scopes(root: Path) -> dict[str, list[str]]:
    """Return, by host name, the scopes that have the hook: "local", "shared", "user" or "plugin"."""
    scopes = {}
    for name, host in host_setups().items():
        scopes[name] = settings_scopes(host, root)
        if host.has_plugin(root):
            scopes[name].append("plugin")
    return scopes


def settings_scopes(host: HostSetup, root: Path) -> list[str]:
    scopes = [scope for scope in SCOPES if _has_hook(host, scope, root)]
    if "local" in scopes and not host.has_personal_file:
        return ["local"]  # one file serves both scopes, and nothing says that it is committed
    return scopes


def _has_hook(host: HostSetup, scope: str, root: Path) -> bool:
    path = host.settings_path(scope, root)
    if scope != "user" and not stays_inside(path, root):
        return False
    try:
        return bool(SettingsFile(path, host).entries())
    except InstrouteError:  # the host cannot read it either
        return False
