"""Codex's settings, and what can keep it from running a hook."""

import hashlib
import json
import re
from functools import partial
from pathlib import Path

from instroute.hosts.codex.protocol import HOST
from instroute.hosts.config_files import check_policy, check_switch, is_in_any, managed_path, read_config
from instroute.hosts.installed_plugin import NAME
from instroute.hosts.native import DependOn, NativeContext
from instroute.hosts.recordings import Recording
from instroute.hosts.setup import HookEntry, HostSetup, Obstacle, Registration
from instroute.storage.json_values import object_at

_WINDOWS_KEY = "commandWindows"
_DEFAULT_TIMEOUT = 600  # seconds
_DEFAULT_END_TIMEOUT = 1
_MAX_END_TIMEOUT = 3


class CodexSetup(HostSetup):
    protocol = HOST
    title = "Codex"
    position = 2

    signs_of_use = (".codex",)
    instruction_files = ("AGENTS.md",)
    files_to_split = ("AGENTS.md",)

    local_settings = ".codex/hooks.json"
    shared_settings = local_settings
    user_settings = "hooks.json"
    folder_variable = "CODEX_HOME"

    windows_command_key = _WINDOWS_KEY

    tokens_around_files = 28  # with the path of a project's folder, at a usual length

    approval = "Codex skips a new, changed or moved hook until you approve it: start Codex here and run /hooks."
    approves_each_entry = True

    @property
    def _user_config(self) -> Path:
        return self.user_folder / "config.toml"

    def native_context(self, start: Path, depend_on: DependOn) -> NativeContext:
        from instroute.hosts.codex.native import load_native
        from instroute.hosts.native_reader import read_native

        return read_native(partial(load_native, self.user_folder), start, depend_on)

    def nested_context(self, start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
        from instroute.hosts.codex.native import load_nested
        from instroute.hosts.native_reader import read_native

        return read_native(partial(load_nested, folder), start, depend_on)

    def find_transcripts(self, root: Path) -> list[Path]:
        from instroute.hosts.codex.recording import find_transcripts

        return find_transcripts(self.user_folder, root)

    def read_transcript(self, path: Path) -> Recording | None:
        from instroute.hosts.codex.recording import read_transcript

        return read_transcript(path)

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        paths = [self._user_config, root / ".codex/config.toml"]
        folder = managed_path(linux="/etc/codex", macos="/etc/codex", windows="C:/ProgramData/OpenAI/Codex")
        requirements = [folder / "requirements.toml"]
        obstacles = check_switch(paths, "features.hooks", off=[False])
        obstacles += check_policy(requirements, "features.hooks", off=[False])
        if NAME not in str(read_config(requirements[0]).get("hooks")):
            obstacles += check_policy(requirements, "allow_managed_hooks_only", off=[True])
        return obstacles

    def trusts(self, root: Path) -> bool:
        projects = object_at(read_config(self._user_config), "projects")
        trusted = []
        for folder in projects:
            if object_at(projects, folder).get("trust_level") == "trusted":
                trusted.append(folder)
        return is_in_any(root, trusted)

    def unapproved(self, registration: Registration) -> list[HookEntry]:
        hooks = object_at(read_config(self._user_config), "hooks")
        approvals = object_at(hooks, "state")
        skipped = []
        for entry in registration.entries:
            approval = object_at(approvals, _approval_key(registration.path, entry))
            if approval.get("enabled") is False or approval.get("trusted_hash") != _approval_hash(entry):
                skipped.append(entry)
        return skipped


def _approval_key(path: Path, entry: HookEntry) -> str:
    _, _, group_index, _, handler_index = entry.keys
    return f"{path}:{_snake_case(entry.trigger.event)}:{group_index}:{handler_index}"


def _approval_hash(entry: HookEntry) -> str:
    """Return what Codex records on approving an entry: a digest of it, with the defaults filled in."""
    handler = {"async": False} | entry.handler | {"command": entry.command, "timeout": _timeout(entry)}
    handler.pop(_WINDOWS_KEY, None)  # only the command for this system counts
    identity = {
        "event_name": _snake_case(entry.trigger.event),
        "hooks": [handler],
    }
    if entry.trigger.matcher:
        identity["matcher"] = entry.trigger.matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode(errors="replace"))
    return f"sha256:{digest.hexdigest()}"


def _timeout(entry: HookEntry) -> int:
    """Return the timeout that Codex applies. It waits only briefly at the end of a session."""
    is_end = entry.trigger.kind == "end"
    given = entry.handler.get("timeout")  # the settings' numbers are all read as floats
    if not isinstance(given, float) or not given.is_integer():
        return _DEFAULT_END_TIMEOUT if is_end else _DEFAULT_TIMEOUT
    return min(int(given), _MAX_END_TIMEOUT) if is_end else int(given)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


SETUP = CodexSetup()
