"""`instroute plugins` lists the installed plugins."""

from typing import Any

import click

from instroute.contract.discovery import installed_plugins
from instroute.routing.plugin_access import Plugins
from instroute.terminal import examples, exit_on, json_option, library_option, say, say_json, say_table


@click.command("plugins", epilog=examples("plugins"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """List instroute's plugins, and say which are on."""
    registry = Plugins(library)
    plugins = _list_plugins(registry)
    if as_json:
        say_json({"plugins": plugins, "faults": registry.faults})
    elif plugins:
        say_table(["plugin", "status", "events that it gets", "functions that it defines"], list(map(_row, plugins)))
    else:
        say("No plugins are installed.")
    exit_on(registry.faults)


def _list_plugins(registry: Plugins) -> list[dict[str, Any]]:
    subscriptions = registry.subscriptions()
    plugins = []
    for name, module in installed_plugins().items():
        events = [subscription.event for subscription in subscriptions.get(name, ())]
        plugin = {
            "name": name,
            "module": module,
            "status": registry.status(name),
            "hooks": registry.hooks(name),
            "events": list(dict.fromkeys(events)),
        }
        plugins.append(plugin)
    return plugins


def _row(plugin: dict[str, Any]) -> list[str]:
    hooks = [hook.removeprefix("instroute_") for hook in plugin["hooks"]]
    return [plugin["name"], plugin["status"], ", ".join(plugin["events"]), ", ".join(hooks)]
