"""Codex's settings, and what can keep it from running a hook."""

import hashlib
import json
import math
import re
import sys
from pathlib import Path

from instroute.hosts.codex.protocol import HOST
from instroute.hosts.config_files import check_policy, check_switch, is_in_any, managed_path, read_config
from instroute.hosts.setup import NAME, HookEntry, HostSetup, Obstacle, Registration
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
    rule_folders = (".agents/skills",)

    native_module = "instroute.hosts.codex.native"
    recording_module = "instroute.hosts.codex.recording"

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

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        folder = managed_path(linux="/etc/codex", macos="/etc/codex", windows="C:/ProgramData/OpenAI/Codex")
        requirements = [folder / "requirements.toml"]
        managed = folder / "managed_config.toml"
        if sys.platform == "win32":
            managed = self.user_folder / managed.name
        paths = [folder / "config.toml", self._user_config, root / ".codex/config.toml", managed]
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
    given = entry.handler.get("timeout")  # the settings' numbers are all read as floats
    default, longest = _DEFAULT_TIMEOUT, math.inf
    if entry.trigger.kind == "end":
        default, longest = _DEFAULT_END_TIMEOUT, _MAX_END_TIMEOUT
    if isinstance(given, float) and given.is_integer():
        return int(min(given, longest))
    return default


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


SETUP = CodexSetup()
