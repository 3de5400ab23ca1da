"""Copilot CLI's settings and plugins, and what can keep it from running a hook."""

from pathlib import Path
from typing import Any

from instroute.hosts.config_files import (
    as_object,
    check_policy,
    check_switch,
    enables_plugin,
    is_in_any,
    is_plugin_enabled,
    managed_path,
    read_list,
)
from instroute.hosts.copilot.protocol import HOST
from instroute.hosts.setup import NAME, HostSetup, InstalledPlugin, Obstacle, Registration
from instroute.storage.json_values import text_at


class CopilotCliSetup(HostSetup):
    protocol = HOST
    title = "Copilot CLI"
    position = 4

    signs_of_use = (".github/copilot-instructions.md", ".github/instructions", ".github/copilot", ".github/hooks")
    instruction_files = (".github/copilot-instructions.md",)
    rule_folders = (".github/instructions", ".claude/rules", ".github/skills", ".agents/skills", ".claude/skills")

    native_module = "instroute.hosts.copilot.native"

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

    def _configs(self, root: Path) -> list[Path]:
        folder = root / ".github/copilot"
        return [*self._user_configs, folder / "settings.json", folder / "settings.local.json"]

    def installed_plugins(self, root: Path) -> list[InstalledPlugin]:
        plugins = []
        for record in map(as_object, read_list(self.user_folder / "config.json", "installedPlugins")):
            if record.get("name") != NAME:
                continue
            marketplace = text_at(record, "marketplace")
            plugin_id = f"{NAME}@{marketplace}"
            data = self.user_folder / "plugin-data" / marketplace / NAME
            enabled = is_plugin_enabled(plugin_id, self._configs(root), default=bool(record.get("enabled")))
            plugins.append(InstalledPlugin(plugin_id, Path(text_at(record, "cache_path")), data, enabled))
        return plugins

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        obstacles = check_switch([*self._configs(root), registration.path], "disableAllHooks", off=[True])
        folder = managed_path(
            linux="/etc/github-copilot",
            macos="/Library/Application Support/GitHubCopilot",
            windows="C:/Program Files/GitHubCopilot",
        )
        managed = folder / "managed-settings.json"
        if not enables_plugin(managed):
            obstacles += check_policy([managed], "allowManagedHooksOnly", off=[True])
        return obstacles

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
