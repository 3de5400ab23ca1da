"""Copilot CLI's settings, and what can keep it from running a hook."""

from functools import partial
from pathlib import Path
from typing import Any

from instroute.hosts.config_files import check_switch, is_in_any, read_list
from instroute.hosts.copilot.protocol import HOST
from instroute.hosts.installed_plugin import InstalledPlugin
from instroute.hosts.native import DependOn, NativeContext
from instroute.hosts.setup import HostSetup, Obstacle, Registration
from instroute.storage.json_values import text_at


class CopilotCliSetup(HostSetup):
    protocol = HOST
    title = "Copilot CLI"
    position = 4

    signs_of_use = (".github/copilot-instructions.md", ".github/instructions", ".github/copilot", ".github/hooks")
    instruction_files = (".github/copilot-instructions.md",)

    local_settings = ".github/hooks/instroute.json"
    shared_settings = local_settings
    user_settings = "hooks/instroute.json"
    folder_variable = "COPILOT_HOME"

    blank_settings = '{\n  "version": 1\n}\n'
    groups_handlers = False
    command_key = "bash"
    windows_command_key = "powershell"

    approval = "Copilot CLI runs a project's hooks only in a folder that you have trusted."

    @property
    def _user_configs(self) -> list[Path]:
        return [self.user_folder / "config.json", self.user_folder / "settings.json"]

    def native_context(self, start: Path, depend_on: DependOn) -> NativeContext:
        from instroute.hosts.copilot.native import load_native
        from instroute.hosts.native_reader import read_native

        return read_native(partial(load_native, self.user_folder), start, depend_on)

    def nested_context(self, start: Path, folder: Path, depend_on: DependOn) -> NativeContext:
        from instroute.hosts.copilot.native import load_nested
        from instroute.hosts.native_reader import read_native

        return read_native(partial(load_nested, folder), start, depend_on)

    def _configs(self, root: Path) -> list[Path]:
        folder = root / ".github/copilot"
        return [*self._user_configs, folder / "settings.json", folder / "settings.local.json"]

    def installed_plugins(self, root: Path) -> list[InstalledPlugin]:
        from instroute.hosts.copilot.plugin import find_plugins

        return find_plugins(self.user_folder, self._configs(root))

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        return check_switch([*self._configs(root), registration.path], "disableAllHooks", off=[True])

    def trusts(self, root: Path) -> bool:
        folders = []
        for path in self._user_configs:
            folders += read_list(path, "trustedFolders")
        return is_in_any(root, map(str, folders))

    def trial_payload(self, session: str, cwd: str, prompt: str) -> dict[str, str]:
        return {"sessionId": session, "cwd": cwd, "prompt": prompt}

    def context_in(self, reply: dict[str, Any]) -> str:
        return text_at(reply, "additionalContext")


SETUP = CopilotCliSetup()
