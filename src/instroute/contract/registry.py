"""Asking the plugins: one method for each way in which a hook is called."""

from __future__ import annotations

import marshal
from typing import TYPE_CHECKING, Any, TypeVar

from instroute.contract.manager import Call, Manager, PluginAnswer
from instroute.contract.session import Project, Session, Settings
from instroute.errors import InstrouteError
from instroute.events import AddContext, Decline, Event, On, PluginResults

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    import click

T = TypeVar("T")
# The user runs these.
_SETUP_HOOKS = ("instroute_commands", "instroute_init_options", "instroute_init", "instroute_uninstall")
_SESSION_STEPS = ("instroute_event", "instroute_tool_result")


class Registry:
    """`plugins` maps names to import paths, or to the plugins themselves. `settings` is from config.yaml.

    With `only`, just those are loaded and told of events. The others are loaded if one of them calls `first`.
    """

    def __init__(
        self,
        plugins: Mapping[str, object],
        settings: Mapping[str, dict[str, Any]],
        only: list[str] | None = None,
        project: Project | None = None,
    ) -> None:
        self._manager = Manager()
        self.faults = self._manager.faults
        self._plugins = plugins
        self._settings = settings
        self._project = project or Project()
        self._subscribers = list(plugins) if only is None else only
        self.waiting: set[str] = set()  # the opt-in plugins that the user has not turned on
        self._load(self._subscribers)

    def settings(self, name: str) -> Settings:
        settings = Settings(self._settings.get(name, {}))
        return settings.users_own() if self._manager.is_opt_in(name) else settings

    def status(self, name: str) -> str:
        if any(plugin == name for plugin, _ in self._manager.failures):
            return "failed"
        return "on" if self._manager.is_loaded(name) and name not in self.waiting else "off"

    def hooks(self, name: str) -> list[str]:
        return self._manager.hooks_of(name)

    def first(self, hook: str, kind: type[T], **arguments: object) -> T | None:
        """Return the first answer to `hook`, which must be a `kind`. An InstrouteError is a refusal, and is raised."""
        answers = self._ask_all(hook, kind, arguments, first_only=True)
        return answers[0] if answers else None

    def collect(self, hook: str, kind: type[T], **arguments: object) -> list[T]:
        """Return every answer to `hook`, as `first` returns one."""
        return self._ask_all(hook, kind, arguments, first_only=False)

    def subscriptions(self) -> dict[str, list[On]]:
        def arguments(name: str, _: object) -> dict[str, object]:
            return {"settings": self.settings(name), "project": self._project}

        wanted: dict[str, list[On]] = {}
        for name, events in self._call(Call("instroute_subscribe", _list_of(On), arguments)):
            if events:
                wanted.setdefault(name, []).extend(events)
        return wanted

    def commands(self) -> list[click.Command]:
        import click

        answers = self._call(Call("instroute_commands", _list_of(click.Command), lambda *_: {}))
        return [command for answer in answers for command in answer.value]

    def rescore(self, event: Event, candidates: dict[str, float]) -> dict[str, float]:
        """Return the scores that plugins changed. Each plugin sees the changes of those before it."""

        def arguments(_: str, earlier: list[PluginAnswer]) -> dict[str, object]:
            return {"event": event, "candidates": candidates | _merged(earlier)}

        return _merged(self._call(Call("instroute_rescore", _scores, arguments), self._subscribers))

    def answer(self, event: Event, states: Mapping[str, bytes]) -> PluginResults:
        """Tell the plugins of `event`. Nothing is kept of the session of one that fails at it."""
        sessions: dict[str, Session] = {}

        def arguments(name: str, _: object) -> dict[str, object]:
            if name not in sessions:
                sessions[name] = Session(name, self.settings(name), states.get(name), self)
            return {"event": event, "session": sessions[name]}

        earlier_failures = len(self._manager.failures)
        call = Call("instroute_event", _instance_of(AddContext, Decline), arguments)
        answers = self._call(call, self._subscribers)
        if event.kind == "after_tool":
            call = Call("instroute_tool_result", _text_or_none, arguments, first_only=True)
            answers += self._call(call, self._subscribers)
        stored = self._marshal_states(sessions)
        answers = [answer for answer in answers if answer.plugin in stored or answer.plugin not in sessions]
        failed = {name for name, step in self._manager.failures[earlier_failures:] if step in _SESSION_STEPS}
        sound = {name: session for name, session in sessions.items() if name in stored and name not in failed}
        return PluginResults(
            additions=_additions(answers),
            declines=_declines(answers) if event.kind == "before_tool" else [],
            result=next((value for _, value in answers if isinstance(value, str)), ""),
            notices=[line for session in sound.values() for line in session.notices],
            states={name: stored[name] for name in sound},
            saved={name: session.saved for name, session in sound.items()},
            watched={name: session.watched for name, session in sound.items()},
            faults=list(self.faults),
        )

    def _load(self, names: list[str]) -> None:
        for name in names:
            if name in self.waiting or self.status(name) != "off" or self._is_turned_off(name):
                continue
            self._manager.load(name, self._plugins[name])
            if self._manager.is_opt_in(name) and not self.settings(name).get("enabled"):
                self.waiting.add(name)

    def _is_turned_off(self, name: str) -> bool:
        return self.settings(name).get("enabled") is False

    def _call(self, call: Call, only: list[str] | None = None) -> list[PluginAnswer]:
        names = set(self._plugins if only is None else only)
        return self._manager.call(call, names if call.hook in _SETUP_HOOKS else names - self.waiting)

    def _ask_all(self, hook: str, kind: type[T], arguments: Mapping[str, object], *, first_only: bool) -> list[T]:
        self._load(list(self._plugins))
        call = Call(hook, _instance_of(kind), lambda *_: arguments, first_only, refusals=(InstrouteError,))
        return [answer.value for answer in self._call(call)]

    def _marshal_states(self, sessions: dict[str, Session]) -> dict[str, bytes]:
        stored = {}
        for name, session in sessions.items():
            with self._manager.contained(name, "storing session.state"):
                stored[name] = marshal.dumps(session.state)
        return stored


def _additions(answers: list[PluginAnswer]) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    for name, value in answers:
        if isinstance(value, AddContext):
            texts.setdefault(name, []).append(value.text)
    return {name: "\n\n".join(parts) for name, parts in texts.items()}


def _declines(answers: list[PluginAnswer]) -> list[str]:
    reasons = []
    for name, value in answers:
        if isinstance(value, Decline):
            reasons.append(value.reason or f"The {name} plugin declined this call.")
    return reasons


def _merged(answers: list[PluginAnswer]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for answer in answers:
        scores |= answer.value
    return scores


# These check an answer.


def _expect(value: Any, *kinds: type) -> Any:
    if not isinstance(value, kinds):
        raise TypeError(f"it returned a {type(value).__name__}, which this hook may not")
    return value


def _instance_of(*kinds: type) -> Callable[[Any], Any]:
    return lambda value: _expect(value, *kinds)


def _list_of(kind: type) -> Callable[[Any], list[Any]]:
    return lambda values: [_expect(value, kind) for value in _expect(values, list, tuple)]


def _text_or_none(value: Any) -> str | None:
    return _expect(value, str) or None


def _scores(value: Any) -> dict[str, float]:
    return {_expect(name, str): float(score) for name, score in _expect(value, dict).items()}
