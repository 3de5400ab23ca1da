"""Finding the instructions that the host has added by itself, where no event said so."""

from __future__ import annotations

from instroute.hosts import load_host
from instroute.routing.state import digests_of
from instroute.text.paragraphs import fingerprints, headings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from instroute.events import Event
    from instroute.index.reader import Entry


def found_in_transcript(entries: Iterable[Entry], event: Event) -> dict[str, frozenset[str]]:
    """Return the section digests of each of `entries` whose current text the host has added to the context."""
    added = _parts_of(load_host(event.host).added_texts(event))
    if not added:
        return {}
    found = [entry for entry in entries if _parts_of(section.text for section in entry.sections) <= added]
    return {entry.name: digests_of(entry.sections) for entry in found}


def _parts_of(texts: Iterable[str]) -> set[str]:
    return {part for text in texts for part in (*fingerprints(text), *headings(text))}
