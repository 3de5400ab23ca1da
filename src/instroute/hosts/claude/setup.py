"""Claude Code's settings and plugins, and what can keep it from running a hook."""

import re
from pathlib import Path

from instroute.events import OFF_VALUES
from instroute.hosts.claude.native.paths import FOLDER_VARIABLE, LOCAL_SETTINGS, SHARED_SETTINGS
from instroute.hosts.claude.protocol import HOST
from instroute.hosts.config_files import (
    as_list,
    check_policy,
    check_switch,
    enables_plugin,
    is_plugin_enabled,
    managed_path,
    read_config,
    read_list,
    read_setting,
)
from instroute.hosts.setup import NAME, HostSetup, InstalledPlugin, Obstacle, Registration
from instroute.project.boundary import real_path
from instroute.project.worktrees import main_checkout
from instroute.storage.json_values import object_at, text_at

_PLUGINS_ONLY = "strictPluginOnlyCustomization"  # true, or a list of what it covers


class ClaudeCodeSetup(HostSetup):
    protocol = HOST
    title = "Claude Code"
    position = 1

    signs_of_use = (".claude", "CLAUDE.md", "CLAUDE.local.md")
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    rule_folders = (".claude/rules", ".claude/skills")

    native_module = "instroute.hosts.claude.native.context"
    recording_module = "instroute.hosts.claude.recording"

    local_settings = LOCAL_SETTINGS
    shared_settings = SHARED_SETTINGS
    user_settings = "settings.json"
    folder_variable = FOLDER_VARIABLE

    git_bash_variable = "CLAUDE_CODE_GIT_BASH_PATH"

    tokens_billed = 1.17  # measured on 270 conversations
    tokens_around_files = 43
    tokens_around_file = 15
    tokens_around_reply = 12  # 7 for newer models, and 17 for older ones

    def installed_plugins(self, root: Path) -> list[InstalledPlugin]:
        user, shared, local = self._settings_files(root)
        settings = [user, shared, *self.inherited_settings(root), local]
        store = self.user_folder / "plugins"
        plugins = []
        for plugin_id, records in object_at(read_config(store / "installed_plugins.json"), "plugins").items():
            if not plugin_id.startswith(f"{NAME}@"):
                continue
            data = store / "data" / re.sub(r"[^\w-]", "-", plugin_id)
            enabled = is_plugin_enabled(plugin_id, settings, default=False)
            for record in as_list(records):
                if isinstance(record, dict) and _applies(text_at(record, "projectPath"), root):
                    folder = Path(text_at(record, "installPath"))
                    plugins.append(InstalledPlugin(plugin_id, folder, data, enabled, text_at(record, "scope")))
        return plugins

    def inherited_settings(self, root: Path) -> list[Path]:
        # In a worktree, it also reads the personal file of the main checkout.
        main = Path(main_checkout(root))
        if main != root and (main / ".git").is_dir():
            return [main / self.local_settings]
        return []

    def finds_hook_from_subfolder(self, root: Path, scopes: list[str]) -> bool:
        # It looks for the personal file at the top of the repository, but for the shared one only where it starts.
        return "local" in scopes and (root / ".git").exists()

    def switched_off(self, registration: Registration, root: Path) -> list[Obstacle]:
        paths = self._settings_files(root)
        obstacles = check_switch(paths, "disableAllHooks", off=[True])
        obstacles += check_switch(paths, "env.INSTROUTE", off=OFF_VALUES)
        return obstacles + _policy_obstacles(is_plugin=not registration.entries)

    def _settings_files(self, root: Path) -> list[Path]:
        return [self.settings_path(scope, root) for scope in ("user", "shared", "local")]


def _applies(project: str, root: Path) -> bool:
    """Return whether a plugin that is installed for `project`, or for every project, is in use in `root`."""
    return not project or real_path(project) in (real_path(root), real_path(main_checkout(root)))


def _policy_obstacles(*, is_plugin: bool) -> list[Obstacle]:
    """Return what in an administrator's settings keeps Claude Code from running the hook."""
    paths = _managed_files()
    obstacles = check_policy(paths, "disableAllHooks", off=[True])
    obstacles += check_policy(paths, "env.INSTROUTE", off=OFF_VALUES)
    if any(map(_brings_hook, paths)):
        return obstacles
    obstacles += check_policy(paths, "allowManagedHooksOnly", off=[True])
    if not is_plugin:
        lists = [read_list(path, _PLUGINS_ONLY) for path in paths]
        obstacles += check_policy(paths, _PLUGINS_ONLY, off=[True, *(names for names in lists if "hooks" in names)])
    return obstacles


def _managed_files() -> list[Path]:
    folder = managed_path(
        linux="/etc/claude-code",
        macos="/Library/Application Support/ClaudeCode",
        windows="C:/Program Files/ClaudeCode",
    )
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/[!.]*.json"))]


def _brings_hook(path: Path) -> bool:
    """Return whether an administrator's file registers the hook or turns its plugin on. Such a hook always runs."""
    return enables_plugin(path) or NAME in str(read_setting(path, "hooks"))


SETUP = ClaudeCodeSetup()
