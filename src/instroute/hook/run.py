"""One event, from stdin to stdout: parse, reconcile the state, answer, render, advance."""

from __future__ import annotations

import os
import sys

from instroute.events import Event, Reply
from instroute.hook.reconcile import reconcile
from instroute.hook.replies import faults_to_tell, reply_for, with_task
from instroute.hook.state_store import StateFile, main_agent_event, parent_event, task_event
from instroute.hosts import load_host
from instroute.routing import advance
from instroute.routing.router import Router
from instroute.routing.usage import usage_after

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Tool
    from instroute.hosts import Host
    from instroute.routing.state import State
    from instroute.routing.steps import Answer


def run(host_name: str, library: str | None) -> None:
    stdin = sys.stdin.buffer.read().decode("utf-8", "replace").removeprefix("\ufeff")
    try:
        host = load_host(host_name).actual_host(stdin)
        event = host.parse(stdin)
    except ValueError as error:
        print(f"instroute: {error}", file=sys.stderr)
        return
    if event is None:
        return
    try:
        _handle(host, event, stdin, Router(library, cwd=event.project, wait=False))
    except BrokenPipeError:
        return  # the host has stopped waiting
    except Exception as error:
        _report_bug(host, event, error)


def _handle(host: Host, event: Event, stdin: str, router: Router) -> None:
    libraries = router.libraries
    if not libraries:
        return
    _, library = libraries[-1]
    with StateFile(event) as stored, StateFile(main_agent_event(event)) as main:
        state, to_answer = reconcile(host, event, stdin, stored.load())
        if to_answer is None:
            stored.save(state)
            return
        event = to_answer
        answer = router.answer(event, state, host.cap, main_state=main.load if event.agent_id else None)
        if answer.plan.pauses or answer.plan.missing:
            answer = _record_hold(host, event, state, answer, library, stored, main)
        faults = faults_to_tell(event, answer, state)
        reply = reply_for(answer, faults)
        if event.kind == "before_tool" and event.tool and event.tool.task and not reply.decline:
            reply = with_task(reply, event.tool, _answer_task(host, event, event.tool, state, router, library))
        # Printed before the state is saved: sending twice is better than not at all.
        _print(host, event, reply)
        state = advance.note_told(_next_state(host, event, state, answer, library), faults)
        stored.save(state)
        _share_duties(event, answer, main)


def _record_hold(
    host: Host, event: Event, state: State, answer: Answer, library: str, stored: StateFile, main: StateFile
) -> Answer:
    """Store a hold of a call or a turn before making it. One that cannot be stored would meet every retry."""
    from instroute.hook.pauses import may_hold, without_hold

    held = _next_state(host, event, state, answer, library)
    if may_hold(event, state.context) and stored.save(held) and _share_duties(event, answer, main):
        return answer
    return without_hold(event, answer)


def _share_duties(event: Event, answer: Answer, main: StateFile) -> bool:
    """Count a subagent's edits and commands as the main agent's. Return False if they could not be stored."""
    if not event.agent_id or answer.owed is None:
        return True
    return main.save(advance.note_duties(main.load(), answer))


def _answer_task(host: Host, event: Event, call: Tool, parent: State, router: Router, library: str) -> Answer:
    """Route the task that an agent gives a subagent, which no prompt hook sees."""
    task = task_event(event, call.id).replace(prompt=call.task)
    inherited = advance.hand_down(parent)
    with StateFile(parent_event(event)) as stored:
        stored.save(inherited)
    with StateFile(task) as stored:
        state = advance.begin(inherited if call.forks else stored.load(), task)
        answer = router.answer(task, state, host.cap)
        stored.save(_next_state(host, task, state, answer, library))
    return answer


def _next_state(host: Host, event: Event, before: State, answer: Answer, library: str) -> State:
    state = advance.note_turn(advance.advance(before, answer), event)
    if event.tool:
        state = advance.note_call(state, before.context, event.tool, answer)
    if event.kind == "prompt" and not event.source and answer.packed.text and host.drops_blocked_replies:
        state = advance.note_unconfirmed(state, before, event, _size_of(event.transcript))
    if host.is_lost_on_resume(event):
        state = advance.note_lost_on_resume(state, event, [*answer.packed.forms, *answer.plan.loaded])
    usage = usage_after(
        state, event, answer, library, has_batch_end=host.has_batch_end, loads_own_files=host.loads_own_files(event)
    )
    return advance.note_usage(state, usage)


def _size_of(transcript: str) -> int:
    try:
        return os.path.getsize(transcript)
    except (OSError, ValueError):
        return 0  # it does not exist before the first prompt


def _print(host: Host, event: Event, reply: Reply) -> None:
    if reply != Reply() and not sys.stdout.closed:
        sys.stdout.buffer.write(host.render(event, reply).encode())
        sys.stdout.close()  # a host can read only one reply


def _report_bug(host: Host, event: Event, error: Exception) -> None:
    """Hosts hide a hook's stderr, so the user is told with each prompt, though not with each tool call."""
    from instroute.storage.error_log import unexpected_fault

    message = f"instroute: {unexpected_fault('the hook', error)}"
    print(message, file=sys.stderr)
    if event.kind == "prompt" and event.session_id:
        _print(host, event, Reply(notice=message))
