"""Routing from Python: `Router` answers single prompts, and `Conversation` remembers what was sent."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import TypeVar

from instroute.events import NO_CAP, Event, SizeCap
from instroute.hosts import load_host
from instroute.index import IndexKey
from instroute.index.cache import IndexSource
from instroute.index.reader import Index
from instroute.project.root import find_libraries
from instroute.routing import names_of
from instroute.routing.driver import Driver, StateStore
from instroute.routing.messages import skill_line
from instroute.routing.steps import Answer
from instroute.values import SECTION_GAP, Record

T = TypeVar("T")


class Router(IndexSource):
    """Routes prompts against `library`, or else against the user's library and the project's around `cwd`.

    It follows edits to the files by itself, and keeps nothing from one prompt to the next.
    """

    @staticmethod
    def over(index: bytes) -> Router:
        """Return a router on an index that was compiled in memory."""
        return FixedRouter(Index(io.BytesIO(index)), find_libraries(".", "."), ".")

    def route(self, prompt: str, *, cap: SizeCap = NO_CAP, host: str = "", explain: bool = False) -> Routed:
        """Return what the first prompt of a conversation would bring."""
        event = Event("prompt", prompt=prompt, cwd=self._cwd, host=host)
        store = StateStore()
        answer, _ = self.driver(cap, store).answer(event, store.load(), explain=explain)
        return Routed(answer or Answer())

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

        if not self.libraries:
            return ""
        return self.read(read_text)

    def driver(self, cap: SizeCap, store: StateStore, main_store: StateStore | None = None) -> Driver:
        """Return a driver that answers one agent's events from these libraries."""
        return Driver(self, cap, store, main_store)


class FixedRouter(Router):
    """A router on an index that was compiled in memory. It does not follow edits."""

    def __init__(self, index: Index, libraries: list[tuple[str, str]], cwd: str | os.PathLike[str]) -> None:
        super().__init__(cwd=cwd)
        self._index = index
        self._libraries = libraries

    @property
    def libraries(self) -> list[tuple[str, str]]:
        return self._libraries

    def read_at(self, key: IndexKey, reader: Callable[[Index], T], glance: bool = False) -> T:
        return reader(self._index)


class Conversation:
    """Routes events one after another, and sends each text once, as the hook does."""

    def __init__(self, router: Router, host: str = "") -> None:
        self._host = host
        self._store = StateStore()
        self._driver = router.driver(load_host(host).cap if host else NO_CAP, self._store)

    def send(self, event: Event) -> Routed:
        event = event.replace(host=event.host or self._host)
        answer, state = self._driver.answer(event, self._store.load())
        self._store.save(state)
        return Routed(answer or Answer())


class Routed(Record):
    """The answer to one event, as `Router.route` and `Conversation.send` return it."""

    def __init__(self, answer: Answer) -> None:
        plan = answer.plan
        packed = answer.packed
        self.names = names_of(plan.chosen, plan.rest)  # best first
        self.reason = plan.reason
        self.pointers = names_of(packed.pointers)  # named, not selected
        self.overflow = answer.crowded_out
        self.text = packed.text  # what the model sees
        self.tokens = packed.tokens  # of `text`, from compiled counts; it errs a little high
        self.extra_tokens = packed.extra_tokens  # those of them that went on reminders, pointers and the catalogue
        self.library_tokens = answer.library_tokens  # of every instruction together
        self.moved_tokens = answer.moved_tokens  # what the host would have loaded in their place without instroute
        self.sent = packed.forms
        self.empty = [entry.label for entry in plan.selected if not entry.tokens]  # the files that have no text
        self.keywords = plan.triggers_by_name
        self.candidates = list(answer.candidates)  # with `explain`: every file that the prompt says anything for
        self.faults = list(answer.faults)
        self.held = bool(answer.hold)  # the call may not run, or the turn may not end
        self.objections = list(answer.hold.objections)  # the reasons for that

        self._reasons = {name: plan.why(name) for name in self.sent}

    def plus(self, later: Routed) -> Routed:
        """Return this answer and a later one of the same conversation as one."""
        return self.replace(
            names=list(dict.fromkeys(self.names + later.names)),
            pointers=self.pointers + later.pointers,
            overflow=self.overflow + later.overflow,
            text=SECTION_GAP.join(filter(None, [self.text, later.text])),
            tokens=self.tokens + later.tokens,
            extra_tokens=self.extra_tokens + later.extra_tokens,
            sent=self.sent | later.sent,
            empty=self.empty + later.empty,
            faults=self.faults + later.faults,
            _reasons=later._reasons | self._reasons,
        )

    def why(self, name: str) -> str:
        """Say what brought a file that was sent."""
        return self._reasons[name]
