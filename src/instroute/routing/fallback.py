"""The full prompt: what is sent when a fault keeps routing from choosing.

Each fault brings it once in a context. After that, whatever compiles is routed.
"""

from __future__ import annotations

from instroute.errors import Fault
from instroute.routing import Plan
from instroute.routing.evidence import gather_evidence
from instroute.storage.records import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from instroute.events import Event
    from instroute.index.reader import Entry, Index
    from instroute.routing import Matches
    from instroute.routing.state import Context

_ROOM_FOR_FALLBACK_FILE = 0.8  # of `max_tokens`


def after_library_faults(
    plan: Plan, index: Index, unreadable: list[tuple[int, Fault]], matches: Matches, context: Context
) -> Plan:
    """Return `plan` without its unreadable files, and with the full prompt of each library that has a new fault.

    `unreadable` has the fault of each such file, after the number of its library.
    """
    fatal = [(library, Fault(*row)) for library, row in index.header.fatal_errors.items()]
    new = [(library, fault) for library, fault in fatal + unreadable if _is_new(fault, context)]
    plan = plan.replace(selected=[entry for entry in plan.selected if not entry.fault])
    if not new:
        return plan
    evidence = matches.evidence or gather_evidence(index, "")
    ranked = sorted(range(index.header.size), key=evidence.order)
    plan = _with_full_prompt(plan, index, {library for library, _ in new}, ranked)
    return plan.replace(causes=[fault for _, fault in new])


def after_crash(index: Index, event: Event, fault: Fault, context: Context) -> Plan:
    """Return the plan for an event whose routing raised an exception."""
    if not event.takes_text or not _is_new(fault, context):
        return Plan()
    every_library = set(range(index.header.library_count))
    return _with_full_prompt(Plan(causes=[fault]), index, every_library, range(index.header.size))


def _is_new(fault: Fault, context: Context) -> bool:
    return digest(str(fault)) not in context.fell_back


def _with_full_prompt(plan: Plan, index: Index, libraries: set[int], ranked: Iterable[int]) -> Plan:
    """Make `plan` send all of `libraries`, with what matters most first. `ranked` orders every file."""
    fallbacks = index.header.fallbacks
    fallback_files = [index.entry(fallbacks[library]) for library in sorted(libraries & fallbacks.keys())]
    # A fallback file that can go whole stands for all of its library.
    room = index.config.max_tokens * _ROOM_FOR_FALLBACK_FILE
    replaced = {entry.library for entry in fallback_files if entry.tokens < room}

    defaults = _readable(map(index.entry, index.view.defaults), libraries)
    first = {entry.number: entry for entry in (*defaults, *plan.selected)}
    present = index.view.native.union(index.view.always, index.view.skills, index.view.host_rules, first)
    others = (index.entry(number) for number in ranked if number not in present)
    return plan.replace(
        reason="fallback",
        selected=_outside(first.values(), replaced) + fallback_files,
        rest=_readable(others, libraries - fallbacks.keys()),
        pointers=_outside(plan.pointers, libraries),
        overflow=_outside(plan.overflow, libraries),
    )


def _readable(entries: Iterable[Entry], libraries: set[int]) -> list[Entry]:
    return [entry for entry in entries if entry.library in libraries and not entry.fault]


def _outside(entries: Iterable[Entry], libraries: set[int]) -> list[Entry]:
    return [entry for entry in entries if entry.library not in libraries]
