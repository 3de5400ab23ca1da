"""Reading every settings file from which a host could take the hook."""

from pathlib import Path
from typing import NamedTuple

from instroute.errors import InstrouteError
from instroute.hosts.installed_plugin import InstalledPlugin
from instroute.hosts.setup import HostSetup, Registration
from instroute.setup.doctor.findings import Diagnosis
from instroute.setup.settings_file import read_settings


class HostHooks(NamedTuple):
    host: HostSetup
    registrations: list[Registration]
    unreadable: list[Diagnosis]
    plugins: list[InstalledPlugin]

    @property
    def has_plugin(self) -> bool:
        return any(plugin.brings_hook for plugin in self.plugins)

    @property
    def has_hook(self) -> bool:
        return bool(self.registrations) or self.has_plugin

    @property
    def scopes(self) -> list[str]:
        return [registration.scope for registration in self.registrations]


def find_hooks(host: HostSetup, root: Path) -> HostHooks:
    registrations = []
    unreadable = []
    for path, scope in _scopes_by_file(host, root).items():
        try:
            settings = read_settings(path, host)
        except (InstrouteError, OSError) as error:
            unreadable.append(Diagnosis(host.name, "fault", str(error)))
            continue
        if path == host.settings_path("shared", root) and settings.has_shared_entry():
            scope = "shared"
        entries = settings.entries()
        if entries:
            registrations.append(Registration(scope, path, entries))
    return HostHooks(host, registrations, unreadable, host.installed_plugins(root))


def _scopes_by_file(host: HostSetup, root: Path) -> dict[Path, str]:
    scopes = {}
    for scope in ("shared", "local", "user"):  # a file that serves two scopes counts as the later
        scopes[host.settings_path(scope, root)] = scope
    for path in host.inherited_settings(root):
        scopes[path] = "local"
    return scopes
