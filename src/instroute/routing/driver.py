"""The driver, which takes each event of a conversation from one state to the next.

The hook, `Conversation` and `replay` all use it. They differ only in where the events come from and the state is kept.
"""

from __future__ import annotations

from instroute.hosts import load_host
from instroute.index.cache import IndexSource, with_nested_files
from instroute.routing import advance
from instroute.routing.state import State
from instroute.routing.steps import SIGNS_OF_AN_INSTRUCTION, Answer, Subscribers, answer_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instroute.events import Event, SizeCap
    from instroute.index.reader import Entry, Index
    from instroute.routing.state import Context


_MAX_HELD_CALLS = 100  # in one turn
# A call that has one of these in its command or paths may have changed a rule.
_GIT_UPDATES = ("checkout", "switch", "pull", "merge", "rebase", "cherry-pick", "git apply", "git am")
_GIT_UNDOS = ("stash", "reset", "restore", "revert")
_SIGNS_OF_A_CHANGE = SIGNS_OF_AN_INSTRUCTION + _GIT_UPDATES + _GIT_UNDOS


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
        self, source: IndexSource, cap: SizeCap, store: StateStore, main_store: StateStore | None = None
    ) -> None:
        self._source = source
        self._cap = cap
        self._store = store
        self._main_store = main_store

    def answer(
        self, event: Event, state: State, *, in_same_batch: bool = False, explain: bool = False
    ) -> tuple[Answer | None, State]:
        """Return the answer and the next state, which the caller saves. A prompt that a machine wrote gets None."""
        if event.is_users_prompt and _is_from_machine(event.prompt):
            return None, advance.expect_request(advance.release(state, event))
        state = advance.begin(state, event, in_same_batch=in_same_batch)
        event = event.replace(forked=state.history.forked, prompted_at=state.history.prompted_at)
        key = self._source.key(event.host)
        if not key.libraries:
            return Answer(), state
        plugins = Subscribers(event, state.plugins)

        def answer_from(index: Index) -> tuple[Answer, State]:
            index = with_nested_files(index, key, event, [*state.context.sent, *state.history.recent])
            return self._answer_from(index, event, advance.fit_to_index(state, index), plugins, explain)

        return self._source.read_at(key, answer_from, glance=_is_checked_enough(event, state))

    def _answer_from(
        self, index: Index, event: Event, state: State, plugins: Subscribers, explain: bool
    ) -> tuple[Answer, State]:
        def run_steps(may_hold: bool) -> Answer:
            return answer_event(index, event, state, plugins, self._cap, may_hold, explain)

        main_store = None
        if self._main_store and event.tool and index.has("duties"):
            main_store = self._main_store
            state = advance.with_duties_of(state, main_store.load())

        def share_duties(after: State) -> bool:
            """Count a subagent's edits and commands as the main agent's. Return False if they could not be stored."""
            return main_store is None or main_store.save(advance.with_duties_of(main_store.load(), after))

        may_hold = not event.was_held and len(state.context.held_calls) < _MAX_HELD_CALLS
        answer = run_steps(may_hold)
        if added := _added_by_host(index, event, answer, state.context):
            state = advance.note_added(state, added)
            answer = run_steps(may_hold)
        after = advance.advance(state, event, answer)
        if answer.hold.is_by_instruction:
            if self._store.save(after) and share_duties(after):
                return answer, after
            # A hold that is not stored would meet every repeat, as only `deny: true` may.
            answer = run_steps(may_hold=False)
            after = advance.advance(state, event, answer)
        share_duties(after)
        return answer, after


def _is_from_machine(prompt: str) -> bool:
    from instroute.text.prompts import is_from_machine  # a tool call does without it

    return is_from_machine(prompt)


def _is_checked_enough(event: Event, state: State) -> bool:
    """Return whether a quick check of the index will do. Prompts and calls that may change a rule check every file."""
    if event.kind in ("start", "prompt") or state.context.native is None:
        return False
    if event.tool is None or event.tool.kind == "read":
        return True
    touched = " ".join([event.tool.command, *event.tool.paths]).lower()
    # Before an edit of an instruction, the check shows whether someone else has changed it.
    signs = SIGNS_OF_AN_INSTRUCTION if event.kind == "before_tool" else _SIGNS_OF_A_CHANGE
    return not any(sign in touched for sign in signs)


def _added_by_host(index: Index, event: Event, answer: Answer, context: Context) -> list[Entry]:
    """Return the answer's files whose current text the host has added already, where no event said so."""
    if event.kind == "start" or not event.transcript:  # a compaction may not be in the transcript yet
        return []
    chosen = [*answer.plan.selected, *answer.plan.pointers, *answer.plan.overflow]
    lacking = [entry for entry in chosen if index.is_host_rule(entry.number) and not context.contains(entry)]
    added = lacking and _parts_of(load_host(event.host).added_texts(event))
    if not added:
        return []
    return [entry for entry in lacking if _parts_of([section.text for section in entry.sections]) <= added]


def _parts_of(texts: list[str]) -> set[str]:
    from instroute.text.paragraphs import fingerprints, headings  # few events get here

    return {part for text in texts for part in (*fingerprints(text), *headings(text))}
