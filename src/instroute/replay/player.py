"""Giving one recorded conversation to the router, event by event, as its host would."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from instroute.events import TURN_END, Event
from instroute.hosts.recordings import Call, Compaction, Prompt, Recording, Request
from instroute.replay.library import HostLibrary
from instroute.routing import advance
from instroute.routing.state import State
from instroute.routing.steps import Answer
from instroute.text.prompts import is_from_machine


class Answered(NamedTuple):
    position: int  # of the last step before the answer reaches the context; -1 is before the first
    event: Event
    answer: Answer
    in_context: Sequence[str] = ()  # the files that it asked for and the model now has, if only through another file

    @property
    def holds(self) -> bool:
        """Whether it declines a call, or makes a turn go on."""
        return self.answer.plan.pauses or (self.event.kind == TURN_END and bool(self.answer.packed.text))


def play(recording: Recording, library: HostLibrary) -> Iterator[Answered]:
    """The agent does what it really did, whatever the answers say."""
    state = State()
    request_of_last_event = 0
    for position, request, event in _events(recording, str(library.root)):
        event.host = recording.host
        event.project = str(library.root)
        state = advance.begin(state, event, in_same_batch=event.tool is not None and request == request_of_last_event)
        answer = library.answer(event, state)
        before = state.context
        state = advance.advance(state, answer)
        if event.tool:
            state = advance.note_call(state, before, event.tool, answer)
        request_of_last_event = request
        wanted = (*answer.plan.always, *answer.plan.selected)
        yield Answered(position, event, answer, [entry.name for entry in wanted if state.context.holds(entry)])


def _events(recording: Recording, root: str) -> Iterator[tuple[int, int, Event]]:
    """Yield each event after its position and the number of requests so far."""
    requests = 0
    turn_end = Event(TURN_END, cwd=root, routes=False)
    yield -1, requests, Event("start", source="startup", cwd=root)
    for position, step in enumerate(recording.steps):
        match step:
            case Request():
                requests += 1
            case Compaction():
                yield position, requests, Event("start", source="compact", cwd=root)
            case Prompt() if not is_from_machine(step.text):
                if requests and not step.in_mid_turn:
                    yield position - 1, requests, turn_end
                yield position, requests, Event("prompt", prompt=step.text, cwd=root)
            case Call():
                yield position, requests, Event("before_tool", tool=step.tool, cwd=step.cwd)
                yield position, requests, _after(step)
    yield len(recording.steps) - 1, requests, turn_end


def _after(call: Call) -> Event:
    tool = call.tool
    if call.read:
        tool = tool.replace(content="not recorded", ranged=not call.read.is_whole)
    return Event("tool_failed" if call.failed else "after_tool", tool=tool, cwd=call.cwd, routes=False)
