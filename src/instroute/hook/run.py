"""One event, from stdin to stdout: parse it, reconcile the state, answer, print the reply and save the state."""

from __future__ import annotations

import os
import sys

from instroute.events import TURN_END, Event, Reply
from instroute.hook.state_file import StateFile, is_in_same_batch, main_agent_event, parent_event, reconcile, task_event
from instroute.hosts import load_host
from instroute.index.cache import IndexSource
from instroute.routing import PLUGIN, advance, names_of
from instroute.routing.driver import Driver
from instroute.routing.usage import usage_after
from instroute.storage.records import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Tool
    from instroute.hosts import Host
    from instroute.routing.state import State
    from instroute.routing.steps import Answer

_MAX_FAULT_LINES = 3
_MAX_NAMES = 6
_MAX_SUBJECT = 40  # characters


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
        source = IndexSource(library, cwd=event.project, wait=False)
        if libraries := source.libraries:
            _, folder = libraries[-1]
            _Hook(host, source, folder).handle(event, stdin)
    except BrokenPipeError:
        return  # the host has stopped waiting
    except Exception as error:
        _report_bug(host, event, error)


class _Hook:
    """Adds to the driver what only a live host needs: stored state, subagents and a printed reply."""

    def __init__(self, host: Host, source: IndexSource, library: str) -> None:
        self._host = host
        self._source = source
        self._library = library

    def handle(self, event: Event, stdin: str) -> None:
        with StateFile(event) as store, StateFile(main_agent_event(event)) as main_store:
            state, to_answer = reconcile(self._host, event, stdin, store.load())
            if to_answer:
                driver = Driver(self._source, self._host.cap, store, main_store if event.agent_id else None)
                state = self._answer(driver, to_answer, state)
            store.save(state)

    def _answer(self, driver: Driver, event: Event, before: State) -> State:
        answer, state = driver.answer(event, before, in_same_batch=is_in_same_batch(self._host, event, before))
        if answer is None:
            return state
        faults = _faults_to_tell(event, answer, state)
        reply = _reply_for(event, answer, faults)
        if event.kind == "before_tool" and event.tool and event.tool.task and not answer.hold:
            reply = self._with_task(reply, event, event.tool, before)
        # Printed before the state is saved: sending twice is better than not at all.
        _print(self._host, event, reply)
        return advance.note_told(self._with_host_notes(event, answer, before, state), faults)

    def _with_task(self, reply: Reply, event: Event, call: Tool, parent: State) -> Reply:
        """Route a subagent's task, which no prompt hook sees. The text goes into the task, so only it gets that."""
        task = task_event(event, call.id).replace(prompt=call.task)
        inherited = advance.hand_down(parent)
        with StateFile(parent_event(event)) as store:
            store.save(inherited)
        with StateFile(task) as store:
            before = inherited if call.forks else store.load()
            answer, state = Driver(self._source, self._host.cap, store).answer(task, before)
            if answer is None:
                return reply
            store.save(self._with_host_notes(task, answer, before, state))
        if not answer.packed.text:
            return reply
        notice = reply.notice or _notice(task, answer, _causes(answer))
        return reply.replace(task=f"{call.task}\n\n{answer.packed.text}", notice=notice)

    def _with_host_notes(self, event: Event, answer: Answer, before: State, state: State) -> State:
        """Record how the host may yet lose the reply, and add the reply to the counts."""
        host = self._host
        state = advance.note_host(state, turn_id=event.turn_id)
        if event.is_users_prompt and answer.packed.text and host.drops_blocked_replies:
            state = advance.note_unconfirmed(state, before, event, _size_of(event.transcript))
        if host.is_lost_on_resume(event):
            kept = names_of(answer.own.known)  # the agent's own calls
            by_host = set(names_of(answer.plan.loaded)).difference(kept)
            state = advance.note_lost_on_resume(state, event, [*answer.packed.forms, *by_host])
        return advance.note_usage(state, usage_after(state, host, event, answer, self._library))


def _faults_to_tell(event: Event, answer: Answer, state: State) -> list[str]:
    """Return the faults that brought the full prompt, and then the others that the user has not seen."""
    faults = _causes(answer)
    if event.kind not in ("start", TURN_END) and not event.agent_id:  # the user may see no notice from those
        found = map(str, [*answer.faults, *answer.warnings])
        faults += [fault for fault in found if digest(fault) not in state.history.told]
    return list(dict.fromkeys(faults))


def _causes(answer: Answer) -> list[str]:
    return list(dict.fromkeys(map(str, answer.plan.causes)))


def _reply_for(event: Event, answer: Answer, faults: list[str]) -> Reply:
    hold = answer.hold
    context = answer.packed.text
    reasons = [reason for objection in hold.because_of(PLUGIN) for reason in objection.details]
    if hold.is_by_instruction and not hold.at_turn_end:
        if hold.in_script:  # which may swallow the reason, so the text goes beside it
            reasons.insert(0, context.partition("\n")[0])
        else:
            reasons.insert(0, context)
            context = ""
    notice = _notice(event, answer, faults)
    return Reply(context=context, notice=notice, decline="\n\n".join(reasons), result=answer.plugins.result)


def _notice(event: Event, answer: Answer, faults: list[str]) -> str:
    """Return the lines for the user."""
    lines = faults[:_MAX_FAULT_LINES]
    if len(faults) > _MAX_FAULT_LINES:
        lines.append(f"{len(faults) - _MAX_FAULT_LINES} more faults. `instroute list` shows them all.")
    if answer.packed.deliveries and answer.plan.causes:
        lines[0] += f" Sent all instructions ({answer.packed.tokens:,} tokens). Checks may be off until it is mended."
    elif answer.packed.forms and answer.notify and not answer.hold.is_by_instruction:
        lines.append(_what_was_sent(answer))
    if answer.notify:
        lines += [*_what_was_held(event, answer), *answer.plugins.notices]
    return "\n".join(f"instroute: {line}" for line in lines)


def _what_was_sent(answer: Answer) -> str:
    names = list(answer.packed.forms)
    if len(names) > _MAX_NAMES:
        names[_MAX_NAMES:] = [f"{len(names) - _MAX_NAMES} more"]
    return f"{', '.join(names)} ({answer.packed.tokens:,} tokens)"


def _what_was_held(event: Event, answer: Answer) -> list[str]:
    """Return a line on a hold, or on what the agent skipped after one. A duty that was done gets none."""
    if not (answer.hold.is_by_instruction or answer.skipped):
        return []
    from instroute.routing.holds import why

    if answer.skipped:
        return [f"the agent went on with {_subject(event)}, although {why(answer.skipped)}"]
    return [f"held {_subject(event)}: {why(answer.hold.objections)}"]


def _subject(event: Event) -> str:
    from instroute.text.display import one_line, shortened

    tool = event.tool
    if tool is None:
        return "the end of the turn"
    if tool.kind == "shell":
        return f"`{shortened(one_line(tool.command[: _MAX_SUBJECT * 4]), _MAX_SUBJECT)}`"
    names = [os.path.basename(path) for path in tool.paths]
    return shortened(one_line(" ".join([tool.name, *names])), _MAX_SUBJECT)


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
    """Log a bug. Hosts hide a hook's stderr, so a prompt also gets a notice for the user."""
    from instroute.storage.error_log import unexpected_fault

    message = f"instroute: {unexpected_fault('the hook', error)}"
    print(message, file=sys.stderr)
    if event.kind == "prompt" and event.session_id:
        _print(host, event, Reply(notice=message))
