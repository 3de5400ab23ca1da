"""Finding the installed plugins."""

from instroute.storage.folders import package_folders
from instroute.storage.memo import remembered

GROUP = "instroute"


def installed_plugins() -> dict[str, str]:
    """Return each plugin's name and import path. Scanning is slow, so the result is cached until a package changes."""
    return remembered("plugins", package_folders(), _scan_entry_points)


def _scan_entry_points() -> dict[str, str]:
    from importlib.metadata import distributions

    plugins: dict[str, str] = {}
    for distribution in distributions(path=package_folders()):
        for entry in distribution.entry_points.select(group=GROUP):
            plugins.setdefault(entry.name, entry.value)
    return dict(sorted(plugins.items()))
