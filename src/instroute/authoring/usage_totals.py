"""Adding up what `routing.usage` counted in each stored conversation."""

from collections import Counter
from typing import NamedTuple

from instroute.hook.state_file import stored_states
from instroute.routing.usage import with_request_counted


class UsageTotals(NamedTuple):
    conversations: int
    counts: Counter[tuple[str, ...]]  # a key is the kind of count, and then any names that it is by
    saved_by_plugin: Counter[str]  # tokens

    def total(self, kind: str) -> int:
        return self.counts[kind,]

    def breakdown(self, kind: str) -> dict[tuple[str, ...], int]:
        """Return the counts of one kind by their names, largest first."""
        found = {}
        for key, amount in self.counts.most_common():
            if key[0] == kind:
                found[key[1:]] = amount
        return found

    def by_name(self, kind: str) -> dict[str, int]:
        """Return the breakdown of a kind that is counted by one name only."""
        return {names[0]: amount for names, amount in self.breakdown(kind).items()}


def add_up_usage(library_folder: str) -> UsageTotals:
    sessions = set()
    counts: Counter[tuple[str, ...]] = Counter()
    saved_by_plugin: Counter[str] = Counter()
    for state in stored_states(library_folder):
        if not (state.history.prompts or state.usage.agent):
            continue  # it was opened and left, so nothing reached a model
        counts.update(with_request_counted(state.usage).counts)
        saved_by_plugin.update(state.plugins.saved)
        if state.history.prompts:
            sessions.add(state.usage.session)
    return UsageTotals(len(sessions), counts, saved_by_plugin)
