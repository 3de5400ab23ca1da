"""`instroute last` shows the replies of the latest conversation."""

import time
from typing import Any

import click

from instroute.cli.inputs import router_for
from instroute.cli.reply_rows import HEADS, HOLD_CAUSES, pointer_rows, sent_row
from instroute.hook.state_file import stored_states
from instroute.routing.state import State
from instroute.terminal import examples, json_option, library_option, say, say_json, say_next, say_table

_OCCASIONS = {
    "before_tool": "before a call",
    "after_tool": "after a call",
    "tool_failed": "after a call",
    "compact": "compaction",
}


@click.command("last", epilog=examples("last"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """Show what was sent and held in the latest conversation."""
    _, folder = router_for(library).libraries[-1]
    state = _latest_conversation(folder)
    if as_json:
        say_json(_as_json(state))
    elif state:
        _report(state)
    else:
        say("No conversation has used this library yet.")


def _latest_conversation(library: str) -> State | None:
    for state in stored_states(library):
        if state.history.prompts and not state.usage.agent:
            return state
    return None


def _as_json(state: State | None) -> dict[str, object]:
    if state is None:
        return {"host": None, "session": None, "time": None, "replies": []}
    usage = state.usage
    return {"host": usage.host, "session": usage.session, "time": usage.time, "replies": usage.replies}


def _report(state: State) -> None:
    usage = state.usage
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(usage.time))
    tokens = sum(reply["tokens"] for reply in usage.replies)
    say(f"{usage.host}, {when}. Prompts: {state.history.prompts:,}. Tokens sent: {tokens:,}.\n")
    rows = []
    for reply in usage.replies:
        occasion = _occasion_of(reply)
        rows += [[occasion, *row] for row in _rows(reply)]
    if rows:
        say_table(["when", *HEADS], rows)
    else:
        say_next("No instruction was sent. To see why:", 'instroute route --explain "PROMPT"')


def _occasion_of(reply: dict[str, Any]) -> str:
    event: str = reply["event"]
    if event == "prompt":
        return f"prompt {reply['prompt']}"
    return _OCCASIONS.get(event, event.replace("_", " "))


def _rows(reply: dict[str, Any]) -> list[list[str]]:
    rows = [[held["name"], "held", _why_held(**held)] for held in reply["held"]]
    rows += [_overruled_row(name, commands) for name, commands in reply["skipped"].items()]
    rows += [sent_row(name, form, why) for name, (form, why) in reply["sent"].items()]
    rows += [[name, "reminder", "matched again"] for name in reply["reminders"]]
    rows += pointer_rows(reply["pointers"], reply.get("overflow", []))
    return rows


def _why_held(cause: str, name: str, details: list[str]) -> str:
    if details:
        return f"{HOLD_CAUSES[cause]}: {', '.join(details)}"
    return HOLD_CAUSES[cause]


def _overruled_row(name: str, commands: list[str]) -> list[str]:
    """Describe a hold after which the agent went on. Only a duty has `commands`."""
    if commands:
        return [name, "skipped", f"the agent went on without {', '.join(commands)}"]
    return [name, "overruled", "the agent repeated the call, and it was let through"]
