"""`instroute doctor`: checking whether each host would run the hook here, and saying what to do if not."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from instroute.errors import InstrouteError
from instroute.events import OFF_VALUES, On
from instroute.hosts import DEFAULT_HOST
from instroute.hosts.setup import HostSetup, InstalledPlugin, Registration, host_setup, host_setups, hosts_in_use
from instroute.project.ignore import same_place_in_other_worktrees
from instroute.project.root import find_libraries, find_root
from instroute.routing.plugin_access import Plugins
from instroute.routing.router import Router
from instroute.setup.hook_command import IMPORT_HOOK, python_failure
from instroute.setup.hook_trial import TrialError, try_command
from instroute.setup.settings_file import SettingsFile
from instroute.text.display import counted

MAX_COMMANDS = 5  # reported for one file


class Diagnosis(NamedTuple):
    """One finding of `doctor`."""

    host: str  # "" for a finding on the project as a whole
    status: str  # "ok", "warning" or "fault"
    message: str
    remedy: str = ""
    milliseconds: int | None = None


class _HostHooks(NamedTuple):
    """Every place from which one host could take the hook."""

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


def run_checks(cwd: Path) -> list[Diagnosis]:
    outer_library = _find_outer_library(cwd)
    findings = list(_check_routing(cwd, outer_library))
    try:
        subscriptions = Plugins(cwd=cwd).subscriptions()
        findings += _check_library(Router(cwd=cwd))
    except InstrouteError as error:
        subscriptions = {}
        findings.append(Diagnosis("", "fault", str(error), "instroute check"))

    root = _root_to_check(cwd, outer_library)
    all_hooks = _find_all_hooks(root)
    for hooks in all_hooks:
        findings += _check_host(hooks, subscriptions, root, cwd)
    if not any(hooks.has_hook for hooks in all_hooks):
        findings.append(_no_hook_fault(root, outer_library))
    return list(dict.fromkeys(findings))


def _find_outer_library(cwd: Path) -> Path | None:
    """Find the library that the hook uses in `cwd`, if it belongs to a project around this repository."""
    libraries = dict(find_libraries(None, str(cwd)))
    if "project" not in libraries:
        return None
    library = Path(libraries["project"])
    if library.parent == Path(find_root(cwd)):
        return None
    return library


def _root_to_check(cwd: Path, outer_library: Path | None) -> Path:
    """Return the folder whose hooks are checked. In a nested repository with none, it is the outer project."""
    root = Path(find_root(cwd))
    if outer_library and not _has_project_hook(root) and _has_project_hook(outer_library.parent):
        return outer_library.parent
    return root


def _has_project_hook(root: Path) -> bool:
    return any(set(hooks.scopes) - {"user"} for hooks in _find_all_hooks(root))


def _find_all_hooks(root: Path) -> list[_HostHooks]:
    return [_find_hooks(host, root) for host in host_setups().values()]


def _find_hooks(host: HostSetup, root: Path) -> _HostHooks:
    # A file that serves two scopes counts as the later one.
    scopes = {host.settings_path(scope, root): scope for scope in ("shared", "local", "user")}
    scopes |= dict.fromkeys(host.inherited_settings(root), "local")
    registrations = []
    unreadable = []
    for path, scope in scopes.items():
        try:
            settings = SettingsFile(path, host)
        except (InstrouteError, OSError) as error:
            unreadable.append(Diagnosis(host.name, "fault", str(error)))
            continue
        if path == host.settings_path("shared", root) and settings.has_shared_entry():
            scope = "shared"
        entries = settings.entries()
        if entries:
            registrations.append(Registration(scope, path, entries))
    return _HostHooks(host, registrations, unreadable, host.installed_plugins(root))


def _check_routing(cwd: Path, outer_library: Path | None) -> Iterator[Diagnosis]:
    if os.environ.get("INSTROUTE", "").lower() in OFF_VALUES:
        yield Diagnosis("", "fault", "The variable INSTROUTE switches the hook off.", "unset INSTROUTE")
    if outer_library:
        yield Diagnosis("", "ok", f"{find_root(cwd)} has no library of its own, so the hook uses {outer_library}.")


def _check_library(router: Router) -> Iterator[Diagnosis]:
    """Errors in the library are no fault, as the hook goes on with the other files."""
    if not router.libraries:
        yield Diagnosis("", "fault", "There is no library (.instroute/) here, so nothing is sent.", "instroute init")
    elif faults := router.read(lambda index: index.header.faults):
        message = f"The library has {counted(len(faults), 'error')}, so some rules may not be sent."
        yield Diagnosis("", "warning", message, "instroute check")


def _no_hook_fault(root: Path, outer_library: Path | None) -> Diagnosis:
    remedy = "instroute init"
    if outer_library:  # `init` would make a library that hides it
        remedy = host_setup(DEFAULT_HOST).cli_command("install")
    return Diagnosis("", "fault", f"No coding agent has the hook in {root}.", remedy)


def _check_host(hooks: _HostHooks, subscriptions: dict[str, list[On]], root: Path, cwd: Path) -> Iterator[Diagnosis]:
    host = hooks.host
    yield from hooks.unreadable
    yield from _check_plugins(hooks, root)
    for registration in hooks.registrations:
        yield from _check_entries(host, registration, root)
        yield from _check_permission(host, registration, root)
    if hooks.registrations:
        yield from _check_coverage(host, subscriptions)
        yield from _check_reach(hooks, root, cwd)
    elif not hooks.unreadable and not hooks.has_plugin and host in hosts_in_use(root):
        message = f"The project uses {host.title}, which has no hook."
        yield Diagnosis(host.name, "warning", message, host.cli_command("install"))


def _check_entries(host: HostSetup, registration: Registration, root: Path) -> Iterator[Diagnosis]:
    commands = list(dict.fromkeys(entry.command for entry in registration.entries))
    for command in commands[:MAX_COMMANDS]:
        try:
            milliseconds = try_command(host, command, root)
        except TrialError as error:
            yield _registration_fault(host, registration, str(error), error.remedy)
        else:
            message = f"{registration.path}: Answered a prompt in {milliseconds} ms."
            yield Diagnosis(host.name, "ok", message, milliseconds=milliseconds)
    present = [entry.trigger for entry in registration.entries]
    missing = [trigger.event for trigger in host.triggers if trigger not in present]
    if missing:
        problem = f"The hook is missing or out of date for these events: {', '.join(missing)}."
        yield _registration_fault(host, registration, problem)


def _check_permission(host: HostSetup, registration: Registration, root: Path) -> Iterator[Diagnosis]:
    """Check that the host's own settings let it run the entries."""
    for obstacle in host.switched_off(registration, root):
        yield _registration_fault(host, registration, obstacle.problem, obstacle.remedy)
    if registration.scope != "user" and not host.trusts(root):
        # A warning, as a host can also be told to trust a folder for one run.
        message = f"{host.title} has no record that you trust this folder."
        yield Diagnosis(host.name, "warning", message, f"Start {host.title} in {root}, and say that you trust it.")
    events = [entry.trigger.event for entry in host.unapproved(registration)]
    if events:
        problem = f"Not approved, or switched off, for these events: {', '.join(events)}."
        yield _registration_fault(host, registration, problem, host.approval)


def _check_reach(hooks: _HostHooks, root: Path, cwd: Path) -> Iterator[Diagnosis]:
    """Warn of a subfolder or a worktree in which the host would miss the project's hook."""
    if "user" in hooks.scopes or hooks.has_plugin:
        return
    host = hooks.host
    remedy = host.cli_command("install", "user")
    if not _is_found_from(cwd, hooks, root):
        message = f"If you start {host.title} in this subfolder, it can miss the hook in {root}."
        yield Diagnosis(host.name, "warning", message, remedy)
    for worktree in same_place_in_other_worktrees(root, root):
        if worktree.is_dir() and not _find_hooks(host, worktree).registrations:
            yield Diagnosis(host.name, "warning", f"The worktree {worktree} has no hook.", remedy)


def _is_found_from(cwd: Path, hooks: _HostHooks, root: Path) -> bool:
    if cwd == root:
        return True
    if Path(find_root(cwd)) != root:  # a host looks no higher than the top of the nested repository
        return False
    return hooks.host.finds_hook_from_subfolder(root, hooks.scopes)


def _check_plugins(hooks: _HostHooks, root: Path) -> Iterator[Diagnosis]:
    """Check instroute's installations as the host's own plugin."""
    host = hooks.host
    for plugin in hooks.plugins:
        if not plugin.enabled:
            status, remedy = "warning", plugin.command(host.name, "enable")
            if hooks.has_hook:
                status, remedy = "ok", ""
            yield Diagnosis(host.name, status, f"The plugin {plugin.id} is disabled.", remedy)
            continue
        yield _check_environment(host.name, plugin)
        for obstacle in host.switched_off(Registration("user", plugin.folder / "plugin/hooks.json", []), root):
            yield Diagnosis(host.name, "fault", f"The plugin {plugin.id}: {obstacle.problem}", obstacle.remedy)
    if hooks.registrations and hooks.has_plugin:
        message = "The hook runs twice, from the plugin and from the settings. Its text arrives once."
        yield Diagnosis(host.name, "ok", message)


def _check_environment(host: str, plugin: InstalledPlugin) -> Diagnosis:
    name = f"The plugin {plugin.id}"
    if plugin.problem:
        status = "warning" if plugin.brings_hook else "fault"
        return Diagnosis(host, status, f"{name} could not build its environment in {plugin.data}. {plugin.problem}")
    if not plugin.python.exists():
        return Diagnosis(host, "warning", f"{name} has not built its environment yet.", "Start a new conversation.")
    failure = python_failure(plugin.python, IMPORT_HOOK)
    if failure:
        remedy = f"Delete {plugin.data}, and start a new conversation."
        return Diagnosis(host, "fault", f"{name} cannot start the hook. {failure}", remedy)
    return Diagnosis(host, "ok", f"{name} brings the hook, and its environment starts.")


def _check_coverage(host: HostSetup, subscriptions: dict[str, list[On]]) -> Iterator[Diagnosis]:
    """Warn of the events that instroute's plugins ask for, and that this host never reports."""
    events = {kind for trigger in host.triggers for kind in host.protocol.kinds_from(trigger)}
    tools = {*host.protocol.tool_kinds.values(), "other", None}
    for plugin, wanted in subscriptions.items():
        missed = [_describe(on) for on in wanted if on.event not in events or on.tool not in tools]
        if missed:
            problem = f"Part of the plugin {plugin} cannot work in {host.title}, and there is nothing to mend."
            cause = f"{host.title} does not report these events: {', '.join(dict.fromkeys(missed))}."
            yield Diagnosis(host.name, "warning", f"{problem} {cause}")


def _describe(on: On) -> str:
    return f"{on.event} ({on.tool})" if on.tool else on.event


def _registration_fault(host: HostSetup, registration: Registration, problem: str, remedy: str = "") -> Diagnosis:
    """Report a fault in one settings file. By default, the remedy is to install there again."""
    remedy = remedy or host.cli_command("install", registration.scope)
    return Diagnosis(host.name, "fault", f"{registration.path}: {problem}", remedy)
