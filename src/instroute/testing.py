"""Help for testing a plugin without installing it or running a coding agent."""

import marshal
from typing import Any

from instroute.contract.registry import Registry
from instroute.contract.session import Project
from instroute.events import AddContext, Decline, Event
from instroute.routing.steps import wants_event

_NAME = "under-test"


class PluginTester:
    """Runs events through `plugin`, a module or object, as the hook would in one conversation.

    Only events that it subscribes to reach it. A failure, which the hook would contain, is an AssertionError.
    """

    def __init__(self, plugin: object, settings: dict[str, Any] | None = None, project: Project | None = None) -> None:
        self._registry = Registry({_NAME: plugin}, {_NAME: settings or {}}, project=project)
        self._states: dict[str, bytes] = {}
        self.notices: list[str] = []
        self.saved = 0
        self._watched: set[str] = set()
        self.subscriptions = self._registry.subscriptions().get(_NAME, [])
        self._raise_faults()

    @property
    def state(self) -> dict[str, Any]:
        """What the plugin has stored in `session.state`."""
        return dict(marshal.loads(self._states[_NAME])) if _NAME in self._states else {}

    def send(self, event: Event) -> AddContext | Decline | str | None:
        """Return the plugin's answer. A string is what replaces a read's result."""
        if event.source in ("compact", "clear"):
            self._states.clear()
        if not self._wants(event):
            return None
        results = self._registry.answer(event, self._states)
        self._raise_faults()
        self._states.update(results.states)
        self._watched.update(results.watched.get(_NAME, ()))
        self.notices += results.notices
        self.saved += results.saved.get(_NAME, 0)
        if results.declines:
            return Decline(results.declines[0])
        if results.result:
            return results.result
        if results.additions:
            return AddContext(results.additions[_NAME])
        return None

    def rescore(self, event: Event, candidates: dict[str, float]) -> dict[str, float]:
        """Return `candidates`, with the plugin's changes."""
        changed = self._registry.rescore(event, candidates) if self._wants(event) else {}
        self._raise_faults()
        return candidates | changed

    def _wants(self, event: Event) -> bool:
        return wants_event(self.subscriptions, event, self._watched)

    def _raise_faults(self) -> None:
        if self._registry.faults:
            raise AssertionError(str(self._registry.faults.pop()))
