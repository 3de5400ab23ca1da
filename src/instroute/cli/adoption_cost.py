"""What routing more folders of rules would have cost, found by replaying past work with and without them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.recordings import Recording, Request
from instroute.replay.costs import add_totals
from instroute.replay.report import Totals
from instroute.replay.run import Replayer
from instroute.replay.sources import commits_as_conversations, read_transcript, transcripts_of
from instroute.setup.scaffold import ConfigFile
from instroute.text.display import counted

# These keep `init` quick.
_MAX_COMMITS = 100
_MAX_TRANSCRIPTS = 30
_MAX_TRANSCRIPT_BYTES = 10_000_000  # together


class AdoptionCost(NamedTuple):
    replayed: int
    unit: str  # "conversation" or "commit"
    tokens: int  # added to the mean request
    most_tokens: int  # the same, in the conversation or commit to which most is added
    share_of_bill: float | None  # None if no bill was recorded

    def sentence(self) -> str:
        lead = f"Over {counted(self.replayed, f'recent {self.unit}')} here, that would have added"
        if self.tokens <= 0:
            return f"{lead} no tokens."
        text = f"{lead} {counted(self.tokens, 'token')} to the mean request"
        if self.most_tokens > self.tokens:
            text += f" ({self.most_tokens:,} in the worst {self.unit})"
        if self.share_of_bill and self.share_of_bill >= 0.001:
            text += f", and {self.share_of_bill:.1%} to the bill"
        if self.unit == "commit":
            text += ". A real conversation reads more files, so it usually gets more"
        return f"{text}."


class PastWork:
    """The project's latest conversations, or else its latest commits."""

    def __init__(self, root: Path, config: ConfigFile) -> None:
        self._root = root
        self._config = config
        self._totals: dict[tuple[str, ...], list[Totals]] = {}

    def cost_of(self, folders: Sequence[str], *, beside: Sequence[str]) -> AdoptionCost | None:
        """Return what `folders` add once those in `beside` are routed, or None if there is nothing to replay."""
        if not folders or not self._recordings:
            return None
        each_before = self._totals_with(*beside)
        each_after = self._totals_with(*beside, *folders)
        before, after = add_totals(each_before), add_totals(each_after)
        share = None
        if after.bill:
            share = (after.dollars_with - before.dollars_with) / after.bill
        return AdoptionCost(
            replayed=len(each_after),
            unit="conversation" if self._conversations else "commit",
            tokens=_added_tokens(before, after),
            most_tokens=max(map(_added_tokens, each_before, each_after)),
            share_of_bill=share,
        )

    def _totals_with(self, *folders: str) -> list[Totals]:
        if folders not in self._totals:
            text = self._config.with_sources(folders)
            replayer = Replayer(self._root, {self._root / self._config.name: text})
            replayer.add(self._recordings)
            self._totals[folders] = [outcome.report.totals for outcome in replayer.outcomes]
        return self._totals[folders]

    @cached_property
    def _recordings(self) -> list[Recording]:
        return self._conversations or commits_as_conversations(self._root)[:_MAX_COMMITS]

    @cached_property
    def _conversations(self) -> list[Recording]:
        recordings = []
        room = _MAX_TRANSCRIPT_BYTES
        for path in transcripts_of(self._root)[:_MAX_TRANSCRIPTS]:
            size = path.stat().st_size
            if size > room:
                continue
            room -= size
            recording = read_transcript(path, self._root)
            if recording and any(isinstance(step, Request) for step in recording.steps):
                recordings.append(recording)
        return recordings


def _added_tokens(before: Totals, after: Totals) -> int:
    return after.tokens_with - before.tokens_with
