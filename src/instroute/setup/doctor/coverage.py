"""Checking that the registered entries bring the events that plugins ask for."""

import re
from collections.abc import Iterator, Sequence

from instroute.events import On
from instroute.hosts import Trigger
from instroute.hosts.setup import HostSetup
from instroute.setup.doctor.findings import Diagnosis, install_command
from instroute.setup.doctor.registrations import HostHooks


def check_coverage(hooks: HostHooks, subscriptions: dict[str, list[On]]) -> Iterator[Diagnosis]:
    registered = []
    for registration in hooks.registrations:
        registered += [entry.trigger for entry in registration.entries]
    for plugin, wanted in subscriptions.items():
        missed = [on for on in wanted if not _is_covered(on, registered, hooks.host)]
        yield from _warnings(hooks, plugin, missed)


def _warnings(hooks: HostHooks, plugin: str, missed: list[On]) -> Iterator[Diagnosis]:
    host = hooks.host
    unregistered = [on for on in missed if _is_covered(on, host.triggers, host)]
    if unregistered:
        yield Diagnosis(host.name, "warning", _missing(plugin, unregistered), install_command(host, hooks.scopes[0]))
    lacking = [on for on in missed if on not in unregistered]
    if lacking:
        cause = f"{host.title} does not give them to instroute, so there is nothing to mend."
        yield Diagnosis(host.name, "warning", f"{_missing(plugin, lacking)} {cause}")


def _missing(plugin: str, missed: list[On]) -> str:
    events = ", ".join(dict.fromkeys(map(_describe, missed)))
    return f"No hook brings the plugin {plugin} these events: {events}."


def _is_covered(wanted: On, triggers: Sequence[Trigger], host: HostSetup) -> bool:
    for trigger in triggers:
        if wanted.event not in host.protocol.kinds_from(trigger):
            continue
        if wanted.tool is None or wanted.tool in _tool_kinds(trigger.matcher, host):
            return True
    return False


def _tool_kinds(matcher: str | None, host: HostSetup) -> set[str]:
    if matcher is None:
        return {*host.protocol.tool_kinds.values(), "other"}
    names = re.findall(r"\w+", matcher)
    return {host.protocol.tool_kinds.get(name, "other") for name in names}


def _describe(wanted: On) -> str:
    if wanted.tool:
        return f"{wanted.event} ({wanted.tool})"
    return wanted.event
