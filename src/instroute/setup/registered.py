"""Finding out where the hook is registered."""

from pathlib import Path

from instroute.errors import InstrouteError
from instroute.hosts.setup import SCOPES, HostSetup, host_setups
from instroute.project.boundary import stays_inside
from instroute.setup.settings_file import read_settings


def hook_scopes(root: Path) -> dict[str, list[str]]:
    """Return, by host name, the scopes that have the hook: "local", "shared", "user" or "plugin"."""
    scopes = {}
    for name, host in host_setups().items():
        scopes[name] = settings_scopes(host, root)
        if host.has_plugin(root):
            scopes[name].append("plugin")
    return scopes


def settings_scopes(host: HostSetup, root: Path) -> list[str]:
    scopes = [scope for scope in SCOPES if _has_hook(host, scope, root)]
    if "local" in scopes and not host.has_personal_file:
        return ["local"]  # one file serves both scopes, and nothing says that it is committed
    return scopes


def _has_hook(host: HostSetup, scope: str, root: Path) -> bool:
    path = host.settings_path(scope, root)
    if scope != "user" and not stays_inside(path, root):
        return False
    try:
        return bool(read_settings(path, host).entries())
    except InstrouteError:  # the host cannot read it either
        return False
