"""Checking instroute's installation as a host's plugin."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from instroute.hosts.installed_plugin import InstalledPlugin
from instroute.hosts.setup import Registration
from instroute.setup.doctor.findings import Diagnosis
from instroute.setup.doctor.registrations import HostHooks
from instroute.setup.interpreter import IMPORT_HOOK, last_line


def check_plugins(hooks: HostHooks, root: Path) -> Iterator[Diagnosis]:
    host = hooks.host
    for plugin in hooks.plugins:
        if not plugin.enabled:
            status = "ok" if hooks.has_hook else "warning"
            remedy = "" if hooks.has_hook else plugin.command(host.name, "enable")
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
    done = subprocess.run([plugin.python, "-I", "-c", IMPORT_HOOK], capture_output=True, text=True, errors="replace")
    if done.returncode:
        remedy = f"Delete {plugin.data}, and start a new conversation."
        return Diagnosis(host, "fault", f"{name} cannot start the hook. {last_line(done.stderr)}", remedy)
    return Diagnosis(host, "ok", f"{name} brings the hook, and its environment starts.")
