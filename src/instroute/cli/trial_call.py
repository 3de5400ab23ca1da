"""Trying a call for `instroute route`: whether it would be held, and what it means for the duties.

The call is the first of a conversation in memory. Its event is not live, so git is not asked and no record is written.
"""

import os
from typing import NamedTuple

import click

from instroute.cli.inputs import read_prompt
from instroute.events import Edit, Event, Tool
from instroute.hosts import load_host
from instroute.index.reader import Index
from instroute.project.root import stored_path
from instroute.routing import DENY, DUTY
from instroute.routing.driver import StateStore
from instroute.routing.duties import review_duties
from instroute.routing.holds import why
from instroute.routing.router import Routed, Router
from instroute.routing.state import Duties, State
from instroute.routing.steps import Answer
from instroute.terminal import say, say_lines, say_paragraph, say_result

_EFFECTS = {
    "due": "This trial assumes that a file has changed since that last ran.",
    "owed": "This call changes a file, so that would have to run afterwards.",
    "met": "This call runs all of that.",
    "partly met": "This call runs only part of that.",
}


class DutyEffect(NamedTuple):
    name: str
    requires: list[str]
    effect: str  # one of _EFFECTS


def make_call(host: str, words: tuple[str, ...], line: str | None, path: str | None, name: str | None) -> Tool | None:
    """Return the call that the arguments describe, or None if they are a prompt."""
    options = [option for option in (line, path, name) if option is not None]
    if len(options) > 1 or not (options or words):
        raise click.UsageError("Give a PROMPT, or one of --command, --edit and --tool.")
    if line is not None:
        if words:
            raise click.UsageError("Put the whole line after --command in quotes.")
        return Tool("shell", name=_tool_name(host, "shell"), command=read_prompt((line,)))
    if path is not None:
        edit = Edit(path=stored_path(path, os.getcwd()), added=read_prompt(words), removed="")
        return Tool("edit", name=_tool_name(host, "edit"), paths=[edit.path], edits=[edit])
    if name is not None:
        return Tool("other", name=name, input={"text": read_prompt(words)})
    return None


def _tool_name(host: str, kind: str) -> str:
    return next((name for name, its_kind in load_host(host).tool_kinds.items() if its_kind == kind), "")


def try_call(router: Router, host: str, call: Tool) -> tuple[Routed, list[DutyEffect]]:
    """Answer a call as if every duty had a change that has not been checked."""
    event = Event("before_tool", cwd=os.getcwd(), host=host, tool=call)
    owed = {key: DUTY for duty in router.read(lambda index: index.acts.duties(), host) for key in duty.keys}
    state = State(duties=Duties(owed=owed))
    answer, _ = router.driver(load_host(host).cap, StateStore()).answer(event, state)
    return Routed(answer or Answer()), router.read(lambda index: _effects(index, event, state.duties), host)


def _effects(index: Index, event: Event, duties: Duties) -> list[DutyEffect]:
    due = {objection.name for objection in review_duties(index, event, duties).due}
    after = review_duties(index, event.replace(kind="after_tool"), duties)
    effects = []
    for duty in index.acts.duties():
        unmet = after.if_run.owed.keys() & duty.keys
        if duty.name in due:
            effect = "due"
        elif not unmet:
            effect = "met"
        elif len(unmet) < len(duty.keys):
            effect = "partly met"
        elif duty.name in after.renewed:
            effect = "owed"
        else:
            continue
        effects.append(DutyEffect(duty.name, [one.written for one in duty.requires], effect))
    return effects


def say_verdict(routed: Routed, duties: list[DutyEffect]) -> None:
    if not routed.held:
        say_result("The call would run.")
    elif any(objection.cause == DENY for objection in routed.objections):
        say_result("The call would be held every time.")
    else:
        say_result("The call would be held once. If the agent repeats it, it would run.")
    for objection in routed.objections:
        say_lines(f"  {why([objection]) or ' '.join(objection.details)}")  # a plugin gives its own reasons
    for duty in duties:
        say_paragraph(f"The instruction {duty.name} requires: {', '.join(duty.requires)}. {_EFFECTS[duty.effect]}")
    say()
