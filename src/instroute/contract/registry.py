"""Loading and calling plugins, so that one which fails loses only its own answer.

pluggy finds and checks the implementations, but they are called from here. pluggy's own call would stop at the first
plugin that raises, give every plugin the same arguments, and not say which plugin gave which answer.
"""

from __future__ import annotations

import marshal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pluggy

from instroute.contract import hookspecs
from instroute.contract.discovery import GROUP
from instroute.contract.session import Project, Session, Settings
from instroute.errors import Fault, InstrouteError
from instroute.events import AddContext, Decline, Event, On, PluginResults

if TYPE_CHECKING:
    import click

T = TypeVar("T")
Answers = list[tuple[str, Any]]  # each is a plugin's name and its answer

# These run only at the user's command, so an opt-in plugin answers them even before it is turned on.
_SETUP_HOOKS = ("instroute_commands", "instroute_init_options", "instroute_init", "instroute_uninstall")
_SESSION_HOOKS = ("instroute_event", "instroute_tool_result")


class _Call(NamedTuple):
    """One call of a hook."""

    hook: str
    check: Callable[[Any], Any]  # returns an answer as the caller wants it, or None to ignore it, or raises
    arguments: Callable[[str, Answers], Mapping[str, object]]  # is given a plugin's name and the answers so far
    first_only: bool = False
    refusals: tuple[type[Exception], ...] = ()  # exceptions that are passed on to the caller


class Registry:
    """The plugins, with one method for each way in which a hook is called.

    `plugins` maps names to import paths, or to the plugins themselves. `settings` is from config.yaml.
    With `only`, just those are loaded and told of events. The others are loaded if one of them calls `first`.
    """

    def __init__(
        self,
        plugins: Mapping[str, object],
        settings: Mapping[str, dict[str, Any]],
        only: list[str] | None = None,
        project: Project | None = None,
    ) -> None:
        self.faults: list[Fault] = []
        self.waiting: set[str] = set()  # the opt-in plugins that the user has not turned on
        self._failures: list[tuple[str, str]] = []  # each is a plugin's name and the step at which it failed
        self._plugins = plugins
        self._settings = settings
        self._project = project or Project()
        self._subscribers = list(plugins) if only is None else only
        self._pluggy = pluggy.PluginManager(GROUP)
        self._pluggy.add_hookspecs(hookspecs)
        self._load(self._subscribers)

    def settings(self, name: str) -> Settings:
        settings = Settings(self._settings.get(name, {}))
        if self._is_opt_in(name):
            return settings.users_own()
        return settings

    def status(self, name: str) -> str:
        if name in dict(self._failures):
            return "failed"
        if self._pluggy.has_plugin(name) and name not in self.waiting:
            return "on"
        return "off"

    def hooks(self, name: str) -> list[str]:
        if not self._pluggy.has_plugin(name):
            return []
        callers = self._pluggy.get_hookcallers(self._pluggy.get_plugin(name)) or []
        return sorted({caller.name for caller in callers})

    def first(self, hook: str, kind: type[T], **arguments: object) -> T | None:
        """Return the first answer to `hook`, which must be a `kind`. A plugin's InstrouteError is raised."""
        return next(iter(self._ask_all(hook, kind, arguments, first_only=True)), None)

    def collect(self, hook: str, kind: type[T], **arguments: object) -> list[T]:
        """Return every answer to `hook`, each of which must be a `kind`. A plugin's InstrouteError is raised."""
        return self._ask_all(hook, kind, arguments, first_only=False)

    def subscriptions(self) -> dict[str, list[On]]:
        def arguments(name: str, _: object) -> dict[str, object]:
            return {"settings": self.settings(name), "project": self._project}

        wanted: dict[str, list[On]] = {}
        for name, events in self._call(_Call("instroute_subscribe", _list_of(On), arguments), self._plugins):
            if events:
                wanted.setdefault(name, []).extend(events)
        return wanted

    def commands(self) -> list[click.Command]:
        import click

        answers = self._call(_Call("instroute_commands", _list_of(click.Command), lambda *_: {}), self._plugins)
        return [command for _, commands in answers for command in commands]

    def rescore(self, event: Event, candidates: dict[str, float]) -> dict[str, float]:
        """Return the scores that plugins changed. Each plugin sees the changes of those before it."""

        def arguments(_: str, earlier: Answers) -> dict[str, object]:
            return {"event": event, "candidates": candidates | _merged(earlier)}

        return _merged(self._call(_Call("instroute_rescore", _scores, arguments), self._subscribers))

    def answer(self, event: Event, states: Mapping[str, bytes]) -> PluginResults:
        """Tell the plugins of `event`. If one fails, the changes to its session are dropped."""
        sessions: dict[str, Session] = {}

        def arguments(name: str, _: object) -> dict[str, object]:
            if name not in sessions:
                sessions[name] = Session(name, self.settings(name), states.get(name), self)
            return {"event": event, "session": sessions[name]}

        earlier_failures = len(self._failures)
        call = _Call("instroute_event", _instance_of(AddContext, Decline), arguments)
        answers = self._call(call, self._subscribers)
        if event.kind == "after_tool":
            call = _Call("instroute_tool_result", _text_or_none, arguments, first_only=True)
            answers += self._call(call, self._subscribers)
        failed = {name for name, step in self._failures[earlier_failures:] if step in _SESSION_HOOKS}

        stored = self._marshal_states(sessions)
        unstored = sessions.keys() - stored.keys()
        answers = [(name, value) for name, value in answers if name not in unstored]
        sound = {name: sessions[name] for name in stored if name not in failed}
        return _results(event, answers, sound, stored, self.faults)

    def _is_opt_in(self, name: str) -> bool:
        return getattr(self._pluggy.get_plugin(name), "instroute_opt_in", False) is True

    def _load(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.waiting or self.status(name) != "off" or self.settings(name).get("enabled") is False:
                continue
            with self._contained(name, "loading"):
                self._register(name, self._plugins[name])
            if self._is_opt_in(name) and not self.settings(name).get("enabled"):
                self.waiting.add(name)

    def _register(self, name: str, plugin: object) -> None:
        if isinstance(plugin, str):
            module, _, attributes = plugin.partition(":")
            plugin = import_module(module.strip())
            for attribute in attributes.replace(".", " ").split():
                plugin = getattr(plugin, attribute)
        try:
            self._pluggy.register(plugin, name)
            self._pluggy.check_pending()
        except pluggy.PluginValidationError:
            self._pluggy.unregister(name=name)
            raise

    def _ask_all(self, hook: str, kind: type[T], arguments: Mapping[str, object], *, first_only: bool) -> list[T]:
        self._load(self._plugins)
        call = _Call(hook, _instance_of(kind), lambda *_: arguments, first_only, refusals=(InstrouteError,))
        return [value for _, value in self._call(call, self._plugins)]

    def _call(self, call: _Call, names: Iterable[str]) -> Answers:
        """Return the answers of these plugins that are not None, as the wrappers among them leave them."""
        asked = set(names)
        if call.hook not in _SETUP_HOOKS:
            asked -= self.waiting
        implementations = getattr(self._pluggy.hook, call.hook).get_hookimpls()
        chosen = [implementation for implementation in implementations if implementation.plugin_name in asked]
        return self._run(sorted(chosen, key=_call_order), call)

    def _run(self, implementations: list[pluggy.HookImpl], call: _Call) -> Answers:
        if implementations and _is_wrapper(implementations[0]):
            return self._run_wrapper(implementations[0], implementations[1:], call)
        answers: Answers = []
        for implementation in implementations:
            with self._contained(implementation.plugin_name, call.hook, call.refusals):
                value = _invoke(implementation, call, answers)
                answers += _checked([(implementation.plugin_name, value)], call)
            if answers and call.first_only:
                break
        return answers

    def _run_wrapper(self, wrapper: pluggy.HookImpl, others: list[pluggy.HookImpl], call: _Call) -> Answers:
        """Run `others` at the wrapper's `yield`. If it fails or returns None, their answers stand."""
        has_yielded = False
        with self._contained(wrapper.plugin_name, call.hook, call.refusals):
            generator = _invoke(wrapper, call, [])
            next(generator)
            has_yielded = True
        answers = self._run(others, call)
        if has_yielded:
            with self._contained(wrapper.plugin_name, call.hook, call.refusals):
                answers = _resume(wrapper, generator, call, answers)
        return answers

    def _marshal_states(self, sessions: dict[str, Session]) -> dict[str, bytes]:
        stored = {}
        for name, session in sessions.items():
            with self._contained(name, "storing session.state"):
                stored[name] = marshal.dumps(session.state)
        return stored

    @contextmanager
    def _contained(self, name: str, step: str, refusals: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        """Turn an exception in a plugin's code into a fault."""
        try:
            with redirect_stdout(sys.stderr):  # stdout carries the reply to the host
                yield
        except refusals:
            raise
        except (Exception, SystemExit) as error:
            self._failures.append((name, step))
            self.faults.append(_fault(name, step, error))


def _is_wrapper(implementation: pluggy.HookImpl) -> bool:
    return implementation.wrapper or implementation.hookwrapper


def _call_order(implementation: pluggy.HookImpl) -> tuple[bool, bool, bool, str]:
    name = implementation.plugin_name
    return not _is_wrapper(implementation), not implementation.tryfirst, implementation.trylast, name


def _invoke(implementation: pluggy.HookImpl, call: _Call, answers: Answers) -> Any:
    arguments = call.arguments(implementation.plugin_name, answers)
    return implementation.function(*[arguments[name] for name in implementation.argnames])


def _checked(answers: Answers, call: _Call) -> Answers:
    checked = [(name, call.check(value)) for name, value in answers if value is not None]
    return [(name, value) for name, value in checked if value is not None]


def _resume(wrapper: pluggy.HookImpl, generator: Any, call: _Call, answers: Answers) -> Answers:
    """Send the answers to a wrapper that waits at its `yield`, and return what it makes of them."""
    values = [value for _, value in answers]
    if call.first_only:
        result = [_send(wrapper, generator, next(iter(values), None))]
    else:
        result = _send(wrapper, generator, values)
    if result is None or (call.first_only and result[0] is None):
        return answers
    return _checked(_with_authors(list(result), answers, wrapper.plugin_name), call)


def _send(wrapper: pluggy.HookImpl, generator: Any, result: object) -> Any:
    outcome = pluggy.Result.from_call(lambda: result)  # an old-style wrapper is given this, and changes it in place
    try:
        generator.send(result if wrapper.wrapper else outcome)
    except StopIteration as stop:
        return stop.value if wrapper.wrapper else outcome.get_result()
    raise TypeError("a wrapper may yield only once")


def _with_authors(values: list[Any], before: Answers, wrapper: str) -> Answers:
    """An answer that a wrapper kept, or rewrote in its place, is still its plugin's. One that it added is its own."""
    kept = {id(value): name for name, value in before}
    authors = [name for name, _ in before]
    if len(values) != len(before):
        authors = [wrapper] * len(values)
    return [(kept.get(id(value), author), value) for value, author in zip(values, authors, strict=True)]


def _fault(name: str, step: str, error: BaseException) -> Fault:
    """Describe a plugin's failure, at the last line of its own code that ran."""
    import traceback

    from instroute.storage.error_log import log_error

    if isinstance(error, InstrouteError):  # the plugin's own words, such as on a bad setting
        return Fault(error.fault.file, error.fault.line, f'plugin "{name}": {error.fault.message}')
    remedy = f'Update it, or set "plugins: {{{name}: false}}" in config.yaml.'
    message = f'plugin "{name}" failed in {step} {log_error(error)} {remedy}'
    ours = (__file__.removesuffix("registry.py"), "<frozen", pluggy.__path__[0])
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(ours):
            return Fault(frame.filename, frame.lineno or 0, message)
    return Fault("", 0, message)


def _results(
    event: Event, answers: Answers, sessions: dict[str, Session], states: dict[str, bytes], faults: list[Fault]
) -> PluginResults:
    return PluginResults(
        additions=_additions(answers),
        declines=_declines(answers) if event.kind == "before_tool" else [],
        result=next((value for _, value in answers if isinstance(value, str)), ""),
        notices=[line for session in sessions.values() for line in session.notices],
        states={name: states[name] for name in sessions},
        saved={name: session.saved for name, session in sessions.items()},
        watched={name: session.watched for name, session in sessions.items()},
        faults=list(faults),
    )


def _additions(answers: Answers) -> dict[str, str]:
    texts: dict[str, list[str]] = {}
    for name, value in answers:
        if isinstance(value, AddContext):
            texts.setdefault(name, []).append(value.text)
    return {name: "\n\n".join(parts) for name, parts in texts.items()}


def _declines(answers: Answers) -> list[str]:
    reasons = []
    for name, value in answers:
        if isinstance(value, Decline):
            reasons.append(value.reason or f"The {name} plugin held this call.")
    return reasons


def _merged(answers: Answers) -> dict[str, float]:
    scores: dict[str, float] = {}
    for _, changed in answers:
        scores |= changed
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
