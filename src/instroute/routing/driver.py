"""The driver, which takes each event of a conversation from one state to the next.

The hook, `Conversation` and `replay` all use it. They differ only in where the events come from and the state is kept.
"""

from __future__ import annotations

from instroute.routing import advance
from instroute.routing.state import State
from instroute.routing.steps import Subscribers, answer_event
from instroute.text.prompts import is_from_machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from instroute.events import Event, SizeCap
    from instroute.index.reader import Index
    from instroute.routing.state import Context, Duties
    from instroute.routing.steps import Answer

    WithIndex = Callable[[Event, State, Callable[[Index], Answer]], Answer]  # calls a function with the event's index

_MAX_HELD_CALLS = 100  # in one turn


class StateStore:
    """Keeps one agent's state in memory. The hook's subclass keeps it in a file."""

    _state = State()

    def load(self) -> State:
        return self._state

    def save(self, state: State) -> bool:
        """Return whether the next event will find the state."""
        self._state = state
        return True


class Driver:
    """Answers the events of one agent. In a subagent, `main_store` is that of the main agent, which has the duties."""

    def __init__(
        self, with_index: WithIndex, cap: SizeCap, store: StateStore, main_store: StateStore | None = None
    ) -> None:
        self._with_index = with_index
        self._cap = cap
        self._store = store
        self._main_store = main_store

    def answer(
        self, event: Event, state: State, *, in_same_batch: bool = False, explain: bool = False
    ) -> tuple[Answer | None, State]:
        """Return the answer and the next state, which the caller saves. A prompt that a machine wrote gets None."""
        if event.is_users_prompt and is_from_machine(event.prompt):
            return None, advance.expect_request(advance.release(state, event))
        state = advance.begin(state, event, in_same_batch=in_same_batch)
        event = event.replace(forked=state.history.forked, prompted_at=state.history.prompted_at)
        plugins = Subscribers(event, state.plugins)

        def run_steps(may_hold: bool) -> Answer:
            def with_index(index: Index) -> Answer:
                nonlocal state
                answer = steps_on(index)
                if added := _added_by_host(index, event, answer, state.context):
                    state = advance.note_added(state, added)
                    return steps_on(index)
                return answer

            def steps_on(index: Index) -> Answer:
                return answer_event(
                    index,
                    event,
                    state,
                    plugins=plugins,
                    cap=self._cap,
                    load_duties=lambda: self._duties(state),
                    may_hold=may_hold,
                    explain=explain,
                )

            return self._with_index(event, state, with_index)

        answer = run_steps(may_hold=not event.was_held and len(state.context.held_calls) < _MAX_HELD_CALLS)
        if answer.hold.is_by_instruction:
            held = advance.advance(state, event, answer)
            if self._store.save(held) and self._share_duties(answer):
                return answer, held
            answer = run_steps(
                may_hold=False
            )  # a hold that is not stored would meet every repeat, as only `deny: true` may
        self._share_duties(answer)
        return answer, advance.advance(state, event, answer)

    def _duties(self, state: State) -> Duties:
        if self._main_store:
            return self._main_store.load().duties
        return state.duties

    def _share_duties(self, answer: Answer) -> bool:
        """Count a subagent's edits and commands as the main agent's. Return False if they could not be stored."""
        if self._main_store is None or answer.duties is None:
            return True
        return self._main_store.save(advance.note_duties(self._main_store.load(), answer))


def _added_by_host(index: Index, event: Event, answer: Answer, context: Context) -> dict[str, frozenset[str]]:
    """Return the section digests of the answer's files that the host has added already, where no event said so."""
    if event.kind == "start" or not event.transcript:  # a compaction may not be in the transcript yet
        return {}
    chosen = [*answer.plan.selected, *answer.plan.pointers, *answer.plan.overflow]
    lacking = [entry for entry in chosen if index.is_host_rule(entry.number) and not context.contains(entry)]
    if not lacking:
        return {}
    from instroute.routing.host_texts import found_in_transcript

    return found_in_transcript(lacking, event)
