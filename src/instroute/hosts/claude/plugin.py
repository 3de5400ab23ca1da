"""Finding instroute among Claude Code's installed plugins."""

import re
from collections.abc import Sequence
from pathlib import Path

from instroute.hosts.config_files import is_plugin_enabled, read_config
from instroute.hosts.installed_plugin import NAME, InstalledPlugin
from instroute.project.boundary import real_path
from instroute.project.worktrees import main_checkout
from instroute.storage.json_values import object_at, text_at


def find_plugins(user_folder: Path, root: Path, settings: Sequence[Path]) -> list[InstalledPlugin]:
    """Return the installations that apply in `root`. A project's settings can name a plugin that is not installed."""
    store = user_folder / "plugins"
    plugins = []
    for plugin_id, records in object_at(read_config(store / "installed_plugins.json"), "plugins").items():
        if not plugin_id.startswith(f"{NAME}@") or not isinstance(records, list):
            continue
        data = store / "data" / re.sub(r"[^\w-]", "-", plugin_id)
        enabled = is_plugin_enabled(plugin_id, settings, default=False)
        for record in records:
            if isinstance(record, dict) and _applies(text_at(record, "projectPath"), root):
                folder = Path(text_at(record, "installPath"))
                plugins.append(InstalledPlugin(plugin_id, folder, data, enabled, text_at(record, "scope")))
    return plugins


def _applies(project: str, root: Path) -> bool:
    return not project or real_path(project) in (real_path(root), real_path(main_checkout(root)))
