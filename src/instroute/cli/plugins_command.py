"""`instroute plugins`."""

from typing import NamedTuple

import click

from instroute.contract.discovery import installed_plugins
from instroute.routing.plugin_access import Plugins
from instroute.terminal import examples, exit_on, json_option, library_option, say, say_json, say_table


class _ListedPlugin(NamedTuple):
    name: str
    module: str
    status: str
    hooks: list[str]
    events: list[str]


@click.command("plugins", epilog=examples("plugins"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """List the installed plugins, with their hooks and faults."""
    registry = Plugins(library)
    plugins = _list_plugins(registry)
    if as_json:
        listed = [plugin._asdict() for plugin in plugins]
        faults = [fault.as_json() for fault in registry.faults]
        say_json({"plugins": listed, "faults": faults})
    elif plugins:
        say_table(["plugin", "status", "events", "hooks"], [_row(plugin) for plugin in plugins])
    else:
        say("No plugins are installed.")
    exit_on(registry.faults)


def _list_plugins(registry: Plugins) -> list[_ListedPlugin]:
    subscriptions = registry.subscriptions()
    plugins = []
    for name, module in installed_plugins().items():
        events = [subscription.event for subscription in subscriptions.get(name, ())]
        plugin = _ListedPlugin(
            name=name,
            module=module,
            status=registry.status(name),
            hooks=registry.hooks(name),
            events=list(dict.fromkeys(events)),
        )
        plugins.append(plugin)
    return plugins


def _row(plugin: _ListedPlugin) -> list[str]:
    hooks = [hook.removeprefix("instroute_") for hook in plugin.hooks]
    return [plugin.name, plugin.status, ", ".join(plugin.events), ", ".join(hooks)]
