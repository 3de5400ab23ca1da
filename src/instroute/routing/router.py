"""The public form of an answer."""

from __future__ import annotations

import io
import os

from instroute.events import NO_CAP, Event
from instroute.hosts import load_host
from instroute.index.cache import IndexKey, open_index, with_nested_files
from instroute.index.reader import Index
from instroute.library import SECTION_GAP
from instroute.project.root import find_libraries
from instroute.routing.advance import advance, begin
from instroute.routing.messages import skill_line
from instroute.routing.state import State
from instroute.routing.steps import Answer, Subscribers, answer_event
from instroute.storage.records import Damaged
from instroute.text.prompts import is_from_machine
from instroute.values import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from instroute.events import SizeCap

    T = TypeVar("T")

# A call that has one of these in its command or paths may have changed a rule.
_RULE_FILES = (".md", ".markdown", "instroute")
_GIT_UPDATES = ("checkout", "switch", "pull", "merge", "rebase", "cherry-pick", "git apply", "git am")
_GIT_UNDOS = ("stash", "reset", "restore", "revert")
_SIGNS_OF_A_CHANGE = _RULE_FILES + _GIT_UPDATES + _GIT_UNDOS


class Router:
    """Routes prompts against `library`, or else against the user's library and the project's around `cwd`.

    It follows edits to the files by itself, and keeps nothing from one prompt to the next.
    The hook does not `wait` for a huge library to compile.
    """

    def __init__(
        self, library: str | os.PathLike[str] | None = None, *, cwd: str | os.PathLike[str] = ".", wait: bool = True
    ) -> None:
        self._library = os.path.abspath(library) if library else None
        self._cwd = os.path.abspath(cwd)
        self._wait = wait
        self._compiled: bytes | None = None

    @classmethod
    def over(cls, index: bytes) -> Router:
        """Return a router on an index that was compiled in memory."""
        router = cls(".")
        router._compiled = index
        return router

    @property
    def libraries(self) -> list[tuple[str, str]]:
        """The kind ("user", "project" or "named") and the folder of each library in use."""
        return find_libraries(self._library, self._cwd)

    def route(self, prompt: str, *, cap: SizeCap = NO_CAP, host: str = "", explain: bool = False) -> Routed:
        """Return what the first prompt of a conversation would bring."""
        if is_from_machine(prompt):
            return _public(Answer())
        event = Event("prompt", prompt=prompt, cwd=self._cwd, host=host)
        return _public(self.answer(event, begin(State(), event), cap, explain=explain))

    def conversation(self, host: str = "") -> Conversation:
        """Start a conversation in memory, within the size cap of `host` if one is named."""
        return Conversation(self, host)

    def catalogue(self) -> str:
        """Return the list of topics that starts a context."""
        if not self.libraries:
            return ""
        text, _ = self.read(Index.catalogue)
        return text

    def text_of(self, name: str) -> str:
        """Return all the text of the instruction called `name`, or "" if there is none."""

        def read_text(index: Index) -> str:
            number = index.number(name)
            if number is None:
                return ""
            if number in index.view.skills:
                return skill_line(index.entry(number), "")[0]
            return SECTION_GAP.join(section.text for section in index.entry(number).sections)

        return self.read(read_text) if self.libraries else ""

    def answer(
        self,
        event: Event,
        state: State,
        cap: SizeCap,
        *,
        main_state: Callable[[], State] | None = None,
        explain: bool = False,
    ) -> Answer:
        """Return what `event` brings to the conversation that `state` describes.

        In a subagent, `main_state` loads that of the main agent, which keeps the duties.
        """
        libraries = self.libraries
        if not libraries:
            return Answer()
        event = event.replace(forked=state.history.forked, prompted_at=state.history.prompted_at)
        plugins = Subscribers(event, state.plugins)

        def answer(index: Index) -> Answer:
            index = with_nested_files(
                index, self._key(libraries, event.host), event, [*state.context.sent, *state.history.recent]
            )
            return answer_event(index, event, state, plugins, cap, main_state or (lambda: state), explain)

        return self._read(libraries, event.host, answer, glance=_is_checked_enough(event, state))

    def read(self, reader: Callable[[Index], T], host: str = "") -> T:
        """Call `reader` with the current index. Damage shows only when it is read, so `reader` may run twice."""
        return self._read(self.libraries, host, reader)

    def _key(self, libraries: list[tuple[str, str]], host: str) -> IndexKey:
        return IndexKey(libraries=libraries, host=host, start=self._cwd if host else "")

    def _read(
        self, libraries: list[tuple[str, str]], host: str, reader: Callable[[Index], T], glance: bool = False
    ) -> T:
        if self._compiled:
            return reader(Index(io.BytesIO(self._compiled)))
        key = self._key(libraries, host)
        try:
            with open_index(key, wait=self._wait, glance=glance) as index:
                return reader(index)
        except Damaged:
            with open_index(key, rebuild=True, wait=self._wait) as index:
                return reader(index)


class Conversation:
    """Routes events one after another, and sends each text once, as the hook does."""

    def __init__(self, router: Router, host: str = "") -> None:
        self._router = router
        self._host = host
        self._cap = load_host(host).cap if host else NO_CAP
        self._state = State()

    def send(self, event: Event) -> Routed:
        if is_from_machine(event.prompt):
            return _public(Answer())
        event = event.replace(host=event.host or self._host)
        state = begin(self._state, event)
        answer = self._router.answer(event, state, self._cap)
        self._state = advance(state, answer)
        return _public(answer)


def _is_checked_enough(event: Event, state: State) -> bool:
    """A turn's prompt has every file checked. Its calls need that again only after one that may have changed a rule."""
    if event.kind in ("start", "prompt") or state.context.native is None:
        return False
    if event.tool is None or event.kind == "before_tool" or event.tool.kind == "read":
        return True
    touched = " ".join([event.tool.command, *event.tool.paths]).lower()
    return not any(sign in touched for sign in _SIGNS_OF_A_CHANGE)


def _public(answer: Answer) -> Routed:

    return Routed(answer)


class Routed(Record):
    """The answer to one event, as `Router.route` and `Conversation.send` return it."""

    def __init__(self, answer: Answer) -> None:
        plan = answer.plan
        packed = answer.packed
        self.names = [entry.name for entry in (*plan.chosen, *plan.rest)]  # best first
        self.reason = plan.reason
        self.pointers = [entry.name for entry in packed.pointers]  # named, not selected
        self.overflow = [entry.name for entry in packed.pointers if entry.number in plan.crowded_out]
        self.text = packed.text  # what the model sees
        self.tokens = packed.tokens  # of `text`, from compiled counts; it errs a little high
        self.extra_tokens = packed.extra_tokens  # those of them that went on reminders, pointers and the catalogue
        self.library_tokens = answer.library_tokens  # of every instruction together
        self.moved_tokens = answer.moved_tokens  # what the host would have loaded in their place without instroute
        self.sent = packed.forms
        self.keywords = plan.triggers_by_name
        self.candidates = list(answer.candidates)  # with `explain`: every file that the prompt says anything for
        self.faults = list(answer.faults)

        self._reasons = {name: plan.why(name) for name in self.sent}

    def why(self, name: str) -> str:
        """Say what brought a file that was sent."""
        return self._reasons[name]
