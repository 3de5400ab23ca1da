"""The base class of each host's `setup.py`, and the functions that list the hosts.

A `HostSetup` says all that instroute knows of a host besides the hook's protocol: where its settings are, what it
loads by itself, where its transcripts are, and what can keep it from running the hook.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from instroute.errors import InstrouteError
from instroute.hosts import Host, Trigger, host_names, load_host
from instroute.hosts.native import DependOn, NativeContext
from instroute.hosts.recordings import Recording
from instroute.project.boundary import real_path
from instroute.storage.json_values import object_at, text_at

SCOPES = ("local", "shared", "user")
_FOR_ANY_HOST = "AGENTS.md"
NAME = "instroute"


class HookEntry(NamedTuple):
    """A hook's handler in a settings file."""

    keys: Sequence[str | int]  # its place in the file: hooks.EVENT[GROUP].hooks[N], or hooks.EVENT[N]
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


class InstalledPlugin(NamedTuple):
    """instroute as a host's own plugin, which brings the hook with no entry in any settings file."""

    id: str  # instroute@MARKETPLACE
    folder: Path
    data: Path  # plugin/build.py in the repository says what is in it
    enabled: bool
    scope: str = "user"  # as the host names it

    @property
    def python(self) -> Path:
        return self.data / "current/bin/python"

    @property
    def problem(self) -> str:
        """The reason why its last build failed, with the remedy. It is "" if the build did not fail."""
        if sys.platform == "win32":
            return "It does not run on Windows."
        try:
            return (self.data / "problem").read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            return ""

    @property
    def brings_hook(self) -> bool:
        """Whether it runs the hook. One that is not built yet counts, as the next conversation builds it."""
        return self.enabled and (self.python.exists() or not self.problem)

    def command(self, program: str, action: str) -> str:
        """Return the host's command that will "enable", "disable" or "uninstall" it."""
        command = f"{program} plugin {action} {self.id}"
        if self.scope == "user":
            return command
        return f"{command} --scope {self.scope}"


class HostSetup:
    """A host's `setup.py` subclasses this, and names an instance SETUP."""

    protocol: Host
    title: str  # as its makers write it
    position: int = 100  # its place in lists of hosts; ties are sorted by name

    # What it reads in a project, from the project's root.
    signs_of_use: tuple[str, ...]
    instruction_files: tuple[str, ...] = ()  # loaded on every turn
    rule_folders: tuple[str, ...] = ()  # of rules or skills, which `init` routes without `--adopt`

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
    names_handlers: bool = False  # it shows the user a handler's `name`, or without one the whole command
    non_event_keys: tuple[str, ...] = ()  # keys of "hooks" that name no event

    # On Windows, it runs a command in PowerShell.
    windows_command_key: str = ""  # if it takes the command from another key there
    git_bash_variable: str = ""  # if it prefers Git Bash: the environment variable that can name its bash.exe

    # The names of two modules that are slow to import, and so are loaded on first use. A host may have neither.
    native_module: str = ""  # has `load_native(start, depend_on)` and `load_nested(start, folder, depend_on)`
    recording_module: str = ""  # has `find_transcripts(user_folder, root)` and `read_transcript(path, with_texts)`

    tokens_billed: float = 1  # what its provider bills for one token of cl100k_base

    # The tokens with which it wraps a text that it adds to the context.
    tokens_around_files: int = 0  # once, for all the files that it loads at the start
    tokens_around_file: int = 0  # for each file, not counting its path; 0 if it does not name the files
    tokens_around_reply: int = 0  # for each reply of a hook

    approval: str = ""  # tells the user what to do before it will run a project's new hook
    approves_each_entry: bool = False  # even in the user's own settings, and again if the entry moves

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

    def cli_command(self, action: str, scope: str = "local") -> str:
        """Return the command with which a user can "install" or "uninstall" the hook."""
        command = f"instroute {action} --host {self.name}"
        if scope == "local":
            return command
        return f"{command} --{scope}"

    def native_context(self, start: Path, depend_on: DependOn) -> NativeContext:
        """Return what it loads by itself when it is launched in `start`. In doubt, a file is left out."""
        return self._ask_native_module("load_native", real_path(start), depend_on)

    def nested_context(self, start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
        """Return the files that it adds once the agent works in `folder`, and those there that it has turned off."""
        return self._ask_native_module("load_nested", real_path(start), folder, depend_on)

    def _ask_native_module(self, function: str, *arguments: object) -> NativeContext:
        """Past the reader's limits nothing counts as loaded, as sending a text twice is better than never."""
        if not self.native_module:
            return NativeContext()
        try:
            context: NativeContext = getattr(import_module(self.native_module), function)(*arguments)
        except (InstrouteError, OSError):
            return NativeContext()
        return context

    def find_transcripts(self, root: Path) -> list[Path]:
        """Return the transcripts of the conversations that took place in the project at `root`."""
        if not self.recording_module:
            return []
        return sorted(import_module(self.recording_module).find_transcripts(self.user_folder, root))

    def read_transcript(self, path: Path, with_texts: bool = False) -> Recording | None:
        """Return the conversation at `path`, or None if that is no transcript of this host. Raises OSError.

        Only `with_texts` do its calls have their `edits`, and their whole commands and arguments.
        """
        if not self.recording_module:
            return None
        recording: Recording | None = import_module(self.recording_module).read_transcript(path, with_texts)
        return recording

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
    # AGENTS.md belongs to no one host, so it counts for every host that the user has installed.
    return (root / _FOR_ANY_HOST).exists() and host.user_folder.is_dir()
