"""Finding instroute among Copilot CLI's installed plugins."""

from collections.abc import Sequence
from pathlib import Path

from instroute.hosts.config_files import is_plugin_enabled, read_list
from instroute.hosts.installed_plugin import NAME, InstalledPlugin
from instroute.storage.json_values import text_at


def find_plugins(user_folder: Path, settings: Sequence[Path]) -> list[InstalledPlugin]:
    plugins = []
    for record in read_list(user_folder / "config.json", "installedPlugins"):
        if not isinstance(record, dict) or record.get("name") != NAME:
            continue
        marketplace = text_at(record, "marketplace")
        plugin_id = f"{NAME}@{marketplace}"
        data = user_folder / "plugin-data" / marketplace / NAME
        enabled = is_plugin_enabled(plugin_id, settings, default=bool(record.get("enabled")))
        plugins.append(InstalledPlugin(plugin_id, Path(text_at(record, "cache_path")), data, enabled))
    return plugins
