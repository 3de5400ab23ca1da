"""All the checks: those on the project, and then each host's."""

import os
from collections.abc import Iterator
from pathlib import Path

from instroute.errors import InstrouteError
from instroute.events import OFF_VALUES, On
from instroute.hosts import DEFAULT_HOST
from instroute.hosts.setup import HostSetup, Registration, host_setup, host_setups, hosts_in_use
from instroute.project.ignore import same_place_in_other_worktrees
from instroute.project.root import find_libraries, find_root
from instroute.routing.plugin_access import Plugins
from instroute.routing.router import Router
from instroute.setup.doctor.coverage import check_coverage
from instroute.setup.doctor.findings import Diagnosis, install_command, registration_fault
from instroute.setup.doctor.host_plugin import check_plugins
from instroute.setup.doctor.registrations import HostHooks, find_hooks
from instroute.setup.doctor.trial import try_command
from instroute.text.display import counted

MAX_COMMANDS = 5  # reported for one file


def run_checks(cwd: Path) -> list[Diagnosis]:
    outer_library = _find_outer_library(cwd)
    findings = list(_check_routing(cwd, outer_library))
    try:
        subscriptions = Plugins(cwd=cwd).subscriptions()
        findings += _check_library(cwd)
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


def _find_all_hooks(root: Path) -> list[HostHooks]:
    return [find_hooks(host, root) for host in host_setups().values()]


def _check_routing(cwd: Path, outer_library: Path | None) -> Iterator[Diagnosis]:
    if os.environ.get("INSTROUTE", "").lower() in OFF_VALUES:
        yield Diagnosis("", "fault", "The variable INSTROUTE switches the hook off.", "unset INSTROUTE")
    if not find_libraries(None, str(cwd)):
        yield Diagnosis("", "fault", "There is no library here, so nothing is sent.", "instroute init")
    if outer_library:
        yield Diagnosis("", "ok", f"{find_root(cwd)} has no library of its own, so the hook uses {outer_library}.")


def _check_library(cwd: Path) -> Iterator[Diagnosis]:
    """A warning, as the hook goes on with the other files."""
    if not find_libraries(None, str(cwd)):
        return
    faults = Router(cwd=cwd).read(lambda index: index.header.faults)
    if faults:
        message = f"The library has {counted(len(faults), 'error')}, so some rules may not be sent."
        yield Diagnosis("", "warning", message, "instroute check")


def _no_hook_fault(root: Path, outer_library: Path | None) -> Diagnosis:
    remedy = "instroute init"
    if outer_library:  # `init` would make a library that hides it
        remedy = install_command(host_setup(DEFAULT_HOST))
    return Diagnosis("", "fault", f"No coding agent has the hook in {root}.", remedy)


def _check_host(hooks: HostHooks, subscriptions: dict[str, list[On]], root: Path, cwd: Path) -> Iterator[Diagnosis]:
    host = hooks.host
    yield from hooks.unreadable
    yield from check_plugins(hooks, root)
    for registration in hooks.registrations:
        yield from _check_entries(host, registration, root)
        yield from _check_permission(host, registration, root)
    if hooks.registrations:
        yield from check_coverage(hooks, subscriptions)
        yield from _check_reach(hooks, root, cwd)
    elif not hooks.unreadable and not hooks.has_plugin and host in hosts_in_use(root):
        message = f"The project uses {host.title}, which has no hook."
        yield Diagnosis(host.name, "warning", message, install_command(host))


def _check_entries(host: HostSetup, registration: Registration, root: Path) -> Iterator[Diagnosis]:
    commands = list(dict.fromkeys(entry.command for entry in registration.entries))
    for command in commands[:MAX_COMMANDS]:
        yield try_command(host, registration, command, root)
    present = [entry.trigger for entry in registration.entries]
    missing = [trigger.event for trigger in host.triggers if trigger not in present]
    if missing:
        problem = f"The entry is missing or out of date for {', '.join(missing)}."
        yield registration_fault(host, registration, problem)


def _check_permission(host: HostSetup, registration: Registration, root: Path) -> Iterator[Diagnosis]:
    """Check that the host's own settings let it run the entries."""
    for obstacle in host.switched_off(registration, root):
        yield registration_fault(host, registration, obstacle.problem, obstacle.remedy)
    if registration.scope != "user" and not host.trusts(root):
        # A warning, as a host can also be told to trust a folder for one run.
        message = f"{host.title} has no record that you trust this folder."
        yield Diagnosis(host.name, "warning", message, f"Start {host.title} in {root}, and say that you trust it.")
    events = [entry.trigger.event for entry in host.unapproved(registration)]
    if events:
        problem = f"Not approved, or switched off: {', '.join(events)}."
        yield registration_fault(host, registration, problem, host.approval)


def _check_reach(hooks: HostHooks, root: Path, cwd: Path) -> Iterator[Diagnosis]:
    """Warn of the launches that a project's hook would miss, and a user's would not."""
    if "user" in hooks.scopes or hooks.has_plugin:
        return
    host = hooks.host
    remedy = install_command(host, "user")
    if not _is_found_from(cwd, hooks, root):
        message = f"Started in this subfolder, {host.title} can miss the hook in {root}."
        yield Diagnosis(host.name, "warning", message, remedy)
    for worktree in same_place_in_other_worktrees(root, root):
        if worktree.is_dir() and not find_hooks(host, worktree).registrations:
            yield Diagnosis(host.name, "warning", f"The worktree {worktree} has no hook.", remedy)


def _is_found_from(cwd: Path, hooks: HostHooks, root: Path) -> bool:
    if cwd == root:
        return True
    if Path(find_root(cwd)) != root:  # a host looks no higher than the top of the nested repository
        return False
    return hooks.host.finds_hook_from_subfolder(root, hooks.scopes)
