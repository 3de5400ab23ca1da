"""Gemini CLI's settings, and what can keep it from running a hook."""

import os
from pathlib import Path

from instroute.hosts.config_files import (
    check_policy,
    check_switch,
    is_in_any,
    managed_path,
    read_config,
    read_list,
    read_setting,
)
from instroute.hosts.gemini.protocol import HOST
from instroute.hosts.setup import HostSetup, Obstacle, Registration


class GeminiCliSetup(HostSetup):
    protocol = HOST
    title = "Gemini CLI"
    position = 3

    signs_of_use = (".gemini", "GEMINI.md")
    instruction_files = ("GEMINI.md",)
    rule_folders = (".gemini/skills", ".agents/skills")

    native_module = "instroute.hosts.gemini.native"

    local_settings = ".gemini/settings.json"
    shared_settings = local_settings
    user_settings = "settings.json"
    folder_variable = "GEMINI_CLI_HOME"

    allows_comments = True
    names_handlers = True
    non_event_keys = ("enabled", "disabled", "notifications")

    approval = "Gemini CLI runs a project's hooks only in a folder that you have trusted."

    @property
    def user_folder(self) -> Path:
        # GEMINI_CLI_HOME replaces the home folder, not ~/.gemini.
        home = os.environ.get(self.folder_variable) or Path.home()
        return Path(home).absolute() / ".gemini"

    def finds_hook_from_subfolder(self, root: Path, scopes: list[str]) -> bool:
        return False

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        system = _system_settings()
        defaults = Path(os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
        paths = [defaults, self.settings_path("user", root), self.settings_path("local", root), system]
        obstacles = check_policy([system], "hooksConfig.enabled", off=[False])
        obstacles = obstacles or check_switch(paths, "hooksConfig.enabled", off=[False])
        names = [entry.handler.get("name", entry.command) for entry in registration.entries]
        for path in paths:
            disabled = read_list(path, "hooksConfig.disabled")
            if any(name in disabled for name in names):
                remedy = f"Take it out of hooksConfig.disabled in {path}"
                obstacles.append(Obstacle("The hook is switched off.", remedy))
        return obstacles

    def trusts(self, root: Path) -> bool:
        if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
            return True
        if read_setting(self.settings_path("user", root), "security.folderTrust.enabled") is False:
            return True
        return self._nearest_trust_rule(root) in ("TRUST_FOLDER", "TRUST_PARENT")

    @property
    def trust_file(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or self.user_folder / "trustedFolders.json")

    def _nearest_trust_rule(self, root: Path) -> object:
        """Of the rules that cover `root`, the one with the longest path decides."""
        rules = read_config(self.trust_file)
        for path in sorted(rules, key=len, reverse=True):
            folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
            if is_in_any(root, [folder]):
                return rules[path]
        return None


def _system_settings() -> Path:
    folder = managed_path(
        linux="/etc/gemini-cli", macos="/Library/Application Support/GeminiCli", windows="C:/ProgramData/gemini-cli"
    )
    return Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or folder / "settings.json")


SETUP = GeminiCliSetup()
