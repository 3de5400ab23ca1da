"""Looking things up in a host's own configuration files, which are never changed here."""

import json
import os
import sys
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from instroute.errors import InstrouteError
from instroute.hosts.setup import NAME, Obstacle
from instroute.project.boundary import real_path
from instroute.project.files import read_text
from instroute.storage.json_comments import blank_comments
from instroute.storage.json_values import object_at


def read_config(path: Path) -> dict[str, Any]:
    """Read a TOML or JSON file. One that is missing or broken is empty, as the host could not use it either."""
    try:
        text = read_text(path)
        if path.suffix == ".toml":
            return tomllib.loads(text)
        return as_object(json.loads(blank_comments(text.removeprefix("\ufeff"))))
    except (InstrouteError, OSError, ValueError, RecursionError):
        return {}


def as_object(value: object) -> dict[str, Any]:
    """Return a parsed value if it is a mapping, or else an empty one."""
    if isinstance(value, dict):
        return value
    return {}


def as_list(value: object) -> list[Any]:
    """Return a parsed value if it is a list, or else an empty one."""
    if isinstance(value, list):
        return value
    return []


def read_setting(path: Path, dotted_name: str) -> object:
    """Return one setting of a file, such as "features.hooks", or None if it is not set."""
    *parents, name = dotted_name.split(".")
    config = read_config(path)
    for parent in parents:
        config = object_at(config, parent)
    return config.get(name)


def read_list(path: Path, dotted_name: str) -> list[object]:
    return as_list(read_setting(path, dotted_name))


def check_switch(paths: Sequence[Path], dotted_name: str, *, off: Sequence[object]) -> list[Obstacle]:
    """Return an obstacle if a setting has one of the values `off`. A later file overrides an earlier one."""
    for path in reversed(paths):
        value = read_setting(path, dotted_name)
        if value in off:
            return [Obstacle(f"The hook is switched off by {dotted_name}.", f"Take {dotted_name} out of {path}")]
        if value is not None:
            break
    return []


def managed_path(*, linux: str, macos: str, windows: str) -> Path:
    """Return where an administrator keeps a host's settings on this system."""
    path = Path({"darwin": macos, "win32": windows}.get(sys.platform, linux))
    root = os.environ.get("INSTROUTE_SYSTEM_ROOT")
    return Path(root, path.relative_to(path.anchor)) if root else path


def check_policy(paths: Sequence[Path], dotted_name: str, *, off: Sequence[object]) -> list[Obstacle]:
    """Do as `check_switch` does, for files that only an administrator can change."""
    problem = f"The hook is blocked by {dotted_name} in managed settings."
    obstacles = check_switch(paths, dotted_name, off=off)
    return [Obstacle(problem, f"Ask your administrator: {obstacle.remedy}") for obstacle in obstacles]


def is_plugin_enabled(plugin_id: str, settings: Sequence[Path], *, default: bool) -> bool:
    """Return whether the host's plugin is turned on. A later settings file overrides an earlier one."""
    switches: dict[str, object] = {}
    for path in settings:
        switches |= object_at(read_config(path), "enabledPlugins")
    return bool(switches.get(plugin_id, default))


def enables_plugin(path: Path) -> bool:
    """Return whether a settings file turns instroute's plugin on, from any marketplace."""
    plugins = object_at(read_config(path), "enabledPlugins")
    return any(enabled and name.startswith(f"{NAME}@") for name, enabled in plugins.items())


def is_in_any(root: Path, folders: Iterable[str]) -> bool:
    return any(root.is_relative_to(real_path(folder)) for folder in folders)
