"""What in an administrator's settings files keeps Claude Code from running the hook."""

from pathlib import Path

from instroute.events import OFF_VALUES
from instroute.hosts.config_files import check_policy, managed_path, read_config, read_list, read_setting
from instroute.hosts.installed_plugin import NAME
from instroute.hosts.setup import Obstacle
from instroute.storage.json_values import object_at

_PLUGINS_ONLY = "strictPluginOnlyCustomization"  # true, or a list of what it covers


def policy_obstacles(*, is_plugin: bool) -> list[Obstacle]:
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
    """The administrator's own hooks run, and so do those of a plugin that they turn on."""
    plugins = object_at(read_config(path), "enabledPlugins")
    if any(enabled and name.startswith(f"{NAME}@") for name, enabled in plugins.items()):
        return True
    return NAME in str(read_setting(path, "hooks"))
