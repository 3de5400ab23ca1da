"""Loading and calling plugins so that one which fails costs only its own contribution.

pluggy finds and checks the implementations. Its own call stops at the first plugin that raises, and gives
every plugin the same arguments, so they are called from here.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import Any, NamedTuple

import pluggy

from instroute.contract import hookspecs
from instroute.contract.discovery import GROUP
from instroute.errors import Fault, InstrouteError


class PluginAnswer(NamedTuple):
    plugin: str
    value: Any


class Call(NamedTuple):
    """One call of a hook."""

    hook: str
    check: Callable[[Any], Any]  # returns an answer as the caller wants it, or None to pass over it, or raises
    arguments: Callable[[str, list[PluginAnswer]], Mapping[str, object]]  # for a plugin, after the answers so far
    first_only: bool = False
    refusals: tuple[type[Exception], ...] = ()  # exceptions that are meant for the caller


class Manager:
    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.failures: list[tuple[str, str]] = []  # each a plugin and a step
        self._pluggy = pluggy.PluginManager(GROUP)
        self._pluggy.add_hookspecs(hookspecs)

    def is_loaded(self, name: str) -> bool:
        return self._pluggy.has_plugin(name)

    def load(self, name: str, plugin: object) -> None:
        """Register `plugin`, which may be given as "module" or "module:attribute"."""
        with self.contained(name, "loading"):
            if isinstance(plugin, str):
                plugin = _import(plugin)
            try:
                self._pluggy.register(plugin, name)
                self._pluggy.check_pending()
            except pluggy.PluginValidationError:
                self._pluggy.unregister(name=name)
                raise

    def is_opt_in(self, name: str) -> bool:
        return getattr(self._pluggy.get_plugin(name), "instroute_opt_in", False) is True

    def hooks_of(self, name: str) -> list[str]:
        if not self.is_loaded(name):
            return []
        callers = self._pluggy.get_hookcallers(self._pluggy.get_plugin(name)) or []
        return sorted({caller.name for caller in callers})

    def call(self, call: Call, only: Collection[str]) -> list[PluginAnswer]:
        """Return the answers that are not None, after any wrappers have had their say."""
        implementations = sorted(getattr(self._pluggy.hook, call.hook).get_hookimpls(), key=_call_order)
        wrappers = []
        plain = []
        for implementation in implementations:
            if implementation.plugin_name not in only:
                continue
            if implementation.wrapper or implementation.hookwrapper:
                wrappers.append(implementation)
            else:
                plain.append(implementation)

        entered = [(wrapper, self._enter(wrapper, call)) for wrapper in wrappers]
        answers = self._call_each(plain, call)
        for wrapper, generator in reversed(entered):
            if generator:
                answers = self._leave(wrapper, generator, call, answers)
        return answers

    @contextmanager
    def contained(self, name: str, step: str, refusals: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        """Turn an exception in a plugin's code into a fault."""
        try:
            with redirect_stdout(sys.stderr):  # stdout carries the reply to the host
                yield
        except refusals:
            raise
        except (Exception, SystemExit) as error:
            self.failures.append((name, step))
            self.faults.append(_fault(name, step, error))

    def _call_each(self, implementations: list[pluggy.HookImpl], call: Call) -> list[PluginAnswer]:
        answers: list[PluginAnswer] = []
        for implementation in implementations:
            with self.contained(implementation.plugin_name, call.hook, call.refusals):
                value = _invoke(implementation, call, answers)
                if value is not None:
                    value = call.check(value)
                if value is not None:
                    answers.append(PluginAnswer(implementation.plugin_name, value))
            if answers and call.first_only:
                break
        return answers

    def _enter(self, wrapper: pluggy.HookImpl, call: Call) -> Generator[None, Any, Any] | None:
        """Run a wrapper up to its `yield`."""
        with self.contained(wrapper.plugin_name, call.hook, call.refusals):
            generator: Generator[None, Any, Any] = _invoke(wrapper, call, [])
            next(generator)
            return generator
        return None

    def _leave(
        self, wrapper: pluggy.HookImpl, generator: Generator[None, Any, Any], call: Call, answers: list[PluginAnswer]
    ) -> list[PluginAnswer]:
        """Give a wrapper the answers, and return those that it makes of them. If it returns None, they stand."""
        values = [answer.value for answer in answers]
        with self.contained(wrapper.plugin_name, call.hook, call.refusals):
            result = _finish(wrapper, generator, next(iter(values), None) if call.first_only else values)
            if result is not None:
                wrapped = _with_authors([result] if call.first_only else list(result), answers, wrapper.plugin_name)
                return [PluginAnswer(plugin, call.check(value)) for plugin, value in wrapped if value is not None]
        return answers


def _with_authors(values: list[Any], before: list[PluginAnswer], wrapper: str) -> list[PluginAnswer]:
    """An answer that a wrapper kept, or rewrote in its place, is still its plugin's. One that it added is its own."""
    kept = {id(answer.value): answer.plugin for answer in before}
    in_place = [answer.plugin for answer in before] if len(values) == len(before) else [wrapper] * len(values)
    return [PluginAnswer(kept.get(id(value), plugin), value) for value, plugin in zip(values, in_place, strict=True)]


def _import(path: str) -> object:
    module, _, attributes = path.partition(":")
    plugin: object = import_module(module.strip())
    for attribute in attributes.replace(".", " ").split():
        plugin = getattr(plugin, attribute)
    return plugin


def _call_order(implementation: pluggy.HookImpl) -> tuple[bool, bool, str]:
    return not implementation.tryfirst, implementation.trylast, implementation.plugin_name


def _invoke(implementation: pluggy.HookImpl, call: Call, answers: list[PluginAnswer]) -> Any:
    arguments = call.arguments(implementation.plugin_name, answers)
    return implementation.function(*[arguments[name] for name in implementation.argnames])


def _finish(wrapper: pluggy.HookImpl, generator: Generator[None, Any, Any], result: object) -> Any:
    outcome = pluggy.Result.from_call(lambda: result)  # what an old-style wrapper is given
    try:
        generator.send(result if wrapper.wrapper else outcome)
    except StopIteration as stop:
        return stop.value if wrapper.wrapper else outcome.get_result()
    raise TypeError("a wrapper may yield only once")


def _fault(name: str, step: str, error: BaseException) -> Fault:
    import traceback

    from instroute.storage.error_log import log_error

    if isinstance(error, InstrouteError):  # the plugin's own words, such as on a bad setting
        return Fault(error.fault.file, error.fault.line, f'plugin "{name}": {error.fault.message}')
    remedy = f'Update it, or set "plugins: {{{name}: false}}" in config.yaml.'
    message = f'plugin "{name}" failed in {step} {log_error(error)} {remedy}'
    ours = (__file__.removesuffix("manager.py"), "<frozen", pluggy.__path__[0])
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(ours):
            return Fault(frame.filename, frame.lineno or 0, message)
    return Fault("", 0, message)
