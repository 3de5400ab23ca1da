"""Finding each host's `setup.py`."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from instroute.errors import InstrouteError
from instroute.hosts import Host, Trigger, host_names, load_host
from instroute.hosts.installed_plugin import InstalledPlugin
from instroute.hosts.native import DependOn, NativeContext
from instroute.hosts.recordings import Recording
from instroute.storage.json_values import object_at, text_at

SCOPES = ("local", "shared", "user")
_FOR_ANY_HOST = "AGENTS.md"


class HookEntry(NamedTuple):
    """One of instroute's handlers in a settings file."""

    keys: Sequence[str | int]  # that lead to it: hooks.EVENT[GROUP].hooks[N], or hooks.EVENT[N]
    trigger: Trigger
    command: str  # the one for this system
    handler: dict[str, Any]


class Registration(NamedTuple):
    """All of instroute's entries in one settings file."""

    scope: str
    path: Path
    entries: list[HookEntry]


class Obstacle(NamedTuple):
    """Something that keeps a host from running a hook that is registered."""

    problem: str
    remedy: str


class HostSetup:
    """A host's `setup.py` subclasses this, and names an instance SETUP."""

    protocol: Host
    title: str  # as its makers write it
    position: int = 100  # in every list of hosts; those with the same one go by name

    # What it reads in a project, from the project's root.
    signs_of_use: tuple[str, ...]
    instruction_files: tuple[str, ...] = ()  # loaded on every turn
    files_to_split: tuple[str, ...] = ()  # those of them for which `init` suggests `split`

    # Where its settings are.
    local_settings: str  # from the project's root
    shared_settings: str  # the same file, if it has no personal one
    user_settings: str  # from `user_folder`
    folder_variable: str  # the environment variable that moves `user_folder`

    # The shape of its settings.
    blank_settings: str = "{}\n"
    allows_comments: bool = False
    groups_handlers: bool = True  # False if an event lists the handlers themselves
    command_key: str = "command"
    non_event_keys: tuple[str, ...] = ()  # in "hooks"

    # On Windows, it runs a command in PowerShell.
    windows_command_key: str = ""  # if it takes the command from another key there
    git_bash_variable: str = ""  # if it prefers Git Bash: the environment variable that can name its bash.exe

    tokens_billed: float = 1  # by its provider, for one token of cl100k_base

    # The tokens of its own words around a text that it adds to the context.
    tokens_around_files: int = 0  # around all of those that it loads at the start
    tokens_around_file: int = 0  # and around each file, besides its path; 0 if it does not name them
    tokens_around_reply: int = 0  # of a hook

    approval: str = ""  # tells the user what to do before it will run a project's new hook
    approves_each_entry: bool = False  # the user's own too, and again once it has moved

    @property
    def name(self) -> str:
        return self.protocol.name

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        return self.protocol.triggers

    @property
    def has_personal_file(self) -> bool:
        return self.local_settings != self.shared_settings

    @property
    def user_folder(self) -> Path:
        moved = os.environ.get(self.folder_variable)
        if moved:
            return Path(moved).absolute()
        return Path.home() / f".{self.name}"

    def settings_path(self, scope: str, root: Path) -> Path:
        if scope == "user":
            return self.user_folder / self.user_settings
        if scope == "shared":
            return root / self.shared_settings
        return root / self.local_settings

    def native_context(self, start: Path, depend_on: DependOn) -> NativeContext:
        """Return what it loads by itself when it is launched in `start`. In doubt, a file is left out."""
        return NativeContext()

    def nested_context(self, start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
        """Return the files that it adds once the agent works in `folder`, and those there that it has turned off."""
        return NativeContext()

    def find_transcripts(self, root: Path) -> list[Path]:
        """Return the transcripts of the conversations that were held in the project at `root`."""
        return []

    def read_transcript(self, path: Path) -> Recording | None:
        """Return the conversation at `path`, or None if that is no transcript of this host. Raises OSError."""
        return None

    def installed_plugins(self, root: Path) -> list[InstalledPlugin]:
        """Return instroute's installations as this host's plugin that apply in `root`, enabled or not."""
        return []

    def has_plugin(self, root: Path) -> bool:
        """Return whether a plugin brings the hook in `root`."""
        return any(plugin.brings_hook for plugin in self.installed_plugins(root))

    # The rest is for `doctor`.

    def inherited_settings(self, root: Path) -> list[Path]:
        """Return the personal files of other folders that the host also reads when it starts in `root`."""
        return []

    def finds_hook_from_subfolder(self, root: Path, scopes: list[str]) -> bool:
        """Return whether, started below `root`, it runs a hook that is registered there at `scopes`."""
        return True

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        """Return the host's own settings that turn this registration off."""
        return []

    def trusts(self, root: Path) -> bool:
        """Return False if the host runs hooks only in trusted folders, and has no record of this one."""
        return True

    def unapproved(self, registration: Registration) -> list[HookEntry]:
        """Return the entries that the host skips until the user approves them."""
        return []

    def owns_variable(self, name: str) -> bool:
        """Return whether the environment variable `name` is one that this host sets or reads."""
        return name.startswith(self.name.upper())

    def trial_payload(self, session: str, cwd: str, prompt: str) -> dict[str, str]:
        """Return what the host sends to the hook for a prompt."""
        event = next(trigger.event for trigger in self.triggers if trigger.kind == "prompt")
        return {"hook_event_name": event, "session_id": session, "cwd": cwd, "prompt": prompt}

    def context_in(self, reply: dict[str, Any]) -> str:
        """Return the text that the host gives its model for the hook's `reply` to a prompt."""
        return text_at(object_at(reply, "hookSpecificOutput"), "additionalContext")


def host_setups() -> dict[str, HostSetup]:
    """Return, by name, the hosts that have a hook to register."""
    setups: list[HostSetup] = []
    for name in host_names():
        if load_host(name).triggers:
            setups.append(import_module(f"instroute.hosts.{name}.setup").SETUP)
    setups.sort(key=lambda setup: setup.position)
    return {setup.name: setup for setup in setups}


def host_setup(name: str) -> HostSetup:
    setups = host_setups()
    if name not in setups:
        raise InstrouteError(f'"{name}" is not a host that can be set up. Choose from: {", ".join(setups)}.')
    return setups[name]


def hosts_in_use(root: Path) -> list[HostSetup]:
    """Return the hosts that the project shows signs of."""
    return [host for host in host_setups().values() if _is_in_use(host, root)]


def _is_in_use(host: HostSetup, root: Path) -> bool:
    if any(os.path.lexists(root / sign) for sign in host.signs_of_use):
        return True
    # This file names no host, so it stands for all that the user has.
    return (root / _FOR_ANY_HOST).exists() and host.user_folder.is_dir()
