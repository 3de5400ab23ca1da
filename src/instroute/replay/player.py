"""Playing one recorded conversation to the driver, event by event, as its host would."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from instroute.events import TURN_END, Event
from instroute.hosts.recordings import Call, Compaction, Interruption, Prompt, Recording, Request, Step
from instroute.index.reader import Index
from instroute.project.root import stored_path
from instroute.replay.library import HostLibrary
from instroute.routing import DENY_ONCE, Plan
from instroute.routing.advance import insist
from instroute.routing.bans import with_bans
from instroute.routing.driver import StateStore
from instroute.routing.duty_calls import could_write
from instroute.routing.state import State
from instroute.routing.steps import Answer
from instroute.routing.tool_rules import patched_files
from instroute.shell.line import ShellLine
from instroute.text.prompts import is_from_machine


class Answered(NamedTuple):
    position: int  # of the last step before the answer reaches the context; -1 is before the first
    request: int  # how many requests came before the event
    event: Event
    answer: Answer
    in_context: Sequence[str] = ()  # the files that it asked for and the model now has, if only through another file


def play(recording: Recording, library: HostLibrary, explain: bool = False) -> Iterator[Answered]:
    """Yield the answer to each event. The agent does what it really did, whatever the answers say."""
    store = StateStore()
    driver = library.router.driver(library.host.cap, store)
    batch = 0  # the request that made the last call
    subagents: dict[int, State] = {}  # by the position of the call that started each
    for position, request, event in _events(recording, str(library.root)):
        event.host = recording.host
        event.takes_late_text = True
        event.project = str(library.root)
        event.is_recorded = True
        if event.agent_id:  # only the duties are shared with the main agent
            subagent = library.router.driver(library.host.cap, StateStore(), store)
            answer, _ = subagent.answer(event, StateStore().load())
            plan, subagents[position] = _bans_in_subagent(library.index, event, subagents.get(position, State()))
            if answer:
                yield Answered(position, request, event, Answer(plan=plan, duties=answer.duties))
            continue
        in_same_batch = library.host.has_batch_end and event.tool is not None and request == batch
        batch = request
        answer, state = driver.answer(event, store.load(), in_same_batch=in_same_batch, explain=explain)
        if answer and event.tool and (objections := answer.hold.because_of(DENY_ONCE)):
            state = insist(state, event.tool, objections)  # the call was made, after all
        store.save(state)
        if answer:
            wanted = (*answer.plan.always, *answer.plan.selected)
            in_context = [entry.name for entry in wanted if state.context.contains(entry)]
            yield Answered(position, request, event, answer, in_context)


def _bans_in_subagent(index: Index, event: Event, state: State) -> tuple[Plan, State]:
    """Return a plan with only the hold that `deny` and `writes` would have made, and the subagent's next state."""
    if not index.has("bans") or event.tool is None:
        return Plan(), state
    hold = with_bans(Plan(), index, event, event.tool, state.context, may_hold=True).hold
    return Plan(hold=hold), insist(state, event.tool, hold.because_of(DENY_ONCE))


def _events(recording: Recording, root: str) -> Iterator[tuple[int, int, Event]]:
    """Yield each event after its position and the number of requests so far."""
    requests = 0
    turn_ends = set(_turn_ends(recording.steps))
    yield -1, requests, Event("start", source="startup", cwd=root)
    for position, step in enumerate(recording.steps):
        match step:
            case Request():
                requests += 1
            case Compaction():
                yield position, requests, Event("start", source="compact", cwd=root)
            case Prompt() if not is_from_machine(step.text):
                yield position, requests, Event("prompt", prompt=step.text, cwd=root)
            case Call():
                yield from ((position, requests, event) for event in _events_of(step))
        if position in turn_ends:
            yield position, requests, Event(TURN_END, cwd=root, takes_text=False)


def _turn_ends(steps: Sequence[Step]) -> Iterator[int]:
    """Yield the last position of each turn that ended with an answer, and was not interrupted or cut off."""
    has_answered = False
    for position, step in enumerate(steps):
        if isinstance(step, Request | Call | Interruption):
            has_answered = isinstance(step, Request)
        elif isinstance(step, Prompt) and not step.in_mid_turn and not is_from_machine(step.text):
            if has_answered:
                yield position - 1
            has_answered = False
    if has_answered:
        yield len(steps) - 1


def _events_of(call: Call) -> Iterator[Event]:
    """A subagent's edits and commands count as soon as it starts, and no duty holds them."""
    yield Event("before_tool", tool=call.tool.replace(changed=[], exit_code=None, in_background=False), cwd=call.cwd)
    for delegated in call.delegated or ():
        if delegated.tool.kind in ("shell", "edit", "write"):
            yield _after(delegated).replace(agent_id="subagent")
    yield _after(call)


def _after(call: Call) -> Event:
    tool = call.tool
    if call.read:
        tool = tool.replace(content="not recorded", ranged=not call.read.is_whole)
    kind = "tool_failed" if call.failed else "after_tool"
    return Event(kind, tool=tool, cwd=call.cwd, takes_text=False)


class OwnRead(NamedTuple):
    """An instruction that the agent read by itself. Its text was in the context, so it was not saved."""

    position: int
    name: str
    tokens: int
    was_sent: bool  # before that, in the same context


def own_reads(recording: Recording, index: Index, answers: Iterable[Answered]) -> list[OwnRead]:
    reads = []
    sent: set[str] = set()
    for position, _, event, answer, in_context in answers:
        if event.kind == "start":
            sent.clear()
        if event.kind == "after_tool" and isinstance(call := recording.steps[position], Call):
            numbers = set(index.numbers_at(_files_read(call))) - index.view.skills.keys() - index.view.native
            for entry in map(index.entry, sorted(numbers)):
                tokens = min(entry.tokens, call.result_tokens)
                reads.append(OwnRead(position, entry.name, tokens, entry.name in sent))
        sent.update(name for name, form in answer.packed.forms.items() if form == "whole")
        sent.update(in_context)
    return reads


def _files_read(call: Call) -> list[str]:
    if call.tool.kind == "read":
        return call.tool.paths
    if call.tool.kind == "shell" and ".md" in call.tool.command.lower():
        paths = ShellLine(call.tool.command, call.cwd, call.tool.shell).read
        return [stored_path(path, call.cwd) for path in paths]
    return []


def files_written(event: Event) -> list[str]:
    """Return the files that an event's call edits, as far as the call or the host says."""
    tool = event.tool
    if tool is None or not could_write(tool):
        return []
    paths = tool.paths + tool.changed + patched_files(tool.command)
    if tool.kind == "shell":
        paths += ShellLine(tool.command, event.cwd, tool.shell).written
    return [stored_path(path, event.cwd) for path in paths]
