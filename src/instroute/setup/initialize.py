"""`instroute init`: everything is planned and checked first, so that a refusal leaves no trace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from instroute.contract.results import InitPlan
from instroute.hosts import DEFAULT_HOST
from instroute.hosts.setup import HostSetup, host_setup, host_setups, hosts_in_use
from instroute.project.boundary import check_destination, real_path
from instroute.project.root import PROJECT_LIBRARY, find_root
from instroute.setup.changes import HookChange, apply_changes
from instroute.setup.install import plan_install
from instroute.setup.plugin_plans import plan_for_plugins
from instroute.setup.scaffold import Scaffold, plan_library
from instroute.setup.settings_file import settings_scopes
from instroute.setup.starters import StarterChoice, choose_starter


@dataclass(frozen=True)
class Initialized:
    """What `initialize` did."""

    root: Path
    starter: StarterChoice
    library: Scaffold
    hooks: list[HookChange]
    from_plugins: InitPlan

    @property
    def hosts(self) -> list[HostSetup]:
        return [hook.host for hook in self.hooks]

    @property
    def notes(self) -> list[str]:
        notes = []
        for hook in self.hooks:
            notes += hook.notes
        return notes

    @property
    def written(self) -> list[Path]:
        paths = list(self.library.files)
        for hook in self.hooks:
            paths += hook.files
        paths += self.from_plugins.files
        return list(dict.fromkeys(paths))


def initialize(
    folder: Path | None = None,
    starter: str | None = None,
    *,
    hosts: Sequence[str] = (),
    adopt: bool = False,
    options: Mapping[str, object] | None = None,
) -> Initialized:
    """Set up `folder`, or the project around the working directory. `options` are those that plugins add.

    A folder of rules that none of the hosts loads is routed only with `adopt`.
    """
    # Imported late, since `instroute --help` loads this module and the compiler is slow to import.
    from instroute.index.compiler.build import prepare_word_lists

    root = real_path(folder or find_root(Path.cwd()))
    from_plugins = plan_for_plugins(root, options or {})
    names = [*(hosts or _default_hosts(root)), *from_plugins.hosts]
    hooks = [_plan_hook(root, host_setup(name)) for name in dict.fromkeys(names)]
    choice = choose_starter(root, starter)
    loaded = {folder for hook in hooks for folder in hook.host.rule_folders}
    library = plan_library(root, choice.name, loaded, adopt)
    for path in library.files:
        check_destination(path, root)
    # The library is created atomically, since the next run would take a half-written one for the user's own.
    apply_changes(hooks, {**library.files, **from_plugins.files}, whole=root / PROJECT_LIBRARY)
    prepare_word_lists()
    return Initialized(root, choice, library, hooks, from_plugins)


def _plan_hook(root: Path, host: HostSetup) -> HookChange:
    """Plan the hook's entries. If the host's plugin brings the hook, none is added, but existing ones are repaired."""
    if host.has_plugin(root) and "local" not in settings_scopes(host, root):
        return HookChange(host, "local", host.settings_path("local", root), "plugin")
    change = plan_install(root, host)
    for plugin in host.installed_plugins(root):
        if not plugin.enabled:
            change.notes.append(f"The plugin {plugin.id} is disabled, so the hook in the settings stands in for it.")
    return change


def _default_hosts(root: Path) -> list[str]:
    hosts = hosts_in_use(root) or [host for host in host_setups().values() if host.has_plugin(root)]
    return [host.name for host in hosts] or [DEFAULT_HOST]
