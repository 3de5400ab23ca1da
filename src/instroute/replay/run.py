"""One replay, from the transcripts to the report."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from instroute.hosts.recordings import Recording, Request
from instroute.project.root import find_libraries
from instroute.replay import tally
from instroute.replay.forks import without_copies
from instroute.replay.lessons import best_lessons
from instroute.replay.library import HostLibrary, PlannedFiles
from instroute.replay.outcome import Outcome, outcome_of
from instroute.replay.report import Report
from instroute.replay.sources import commits_as_conversations, named_transcripts, read_transcript, transcripts_of
from instroute.replay.totals import add_totals
from instroute.replay.verdict import verdict_on
from instroute.terminal import with_progress
from instroute.text.prices import Prices
from instroute.values import EMPTY


def replay(
    root: Path,
    transcripts: Sequence[Path] = (),
    *,
    planned: PlannedFiles = EMPTY,
    library: str | None = None,
    latest: int | None = None,
    timelines: bool = False,
) -> Report:
    """Replay `transcripts`, or else the project's own, or else its commits. This changes nothing.

    The files in `planned` are taken to be written already. `latest` limits the number of the project's transcripts.
    """
    paths = named_transcripts(transcripts) if transcripts else transcripts_of(root)[:latest]
    replayer = Replayer(root, planned, library, timelines)
    replayer.add(read_transcript(path, root) for path in with_progress(paths, "Replaying"))
    if replayer.outcomes or transcripts:
        return replayer.report("transcripts")
    replayer.add(commits_as_conversations(root))
    return replayer.report("git log")


class Replayer:
    """Takes one conversation at a time, so that only their outcomes stay in memory."""

    def __init__(
        self, root: Path, planned: PlannedFiles = EMPTY, library: str | None = None, timelines: bool = False
    ) -> None:
        self._root = root
        self._planned = planned
        self._library = library
        self._timelines = timelines
        self._sources = find_libraries(library, str(root))
        self._prices = Prices()
        self._libraries: dict[str, HostLibrary] = {}
        self._skipped = 0
        self._request_ids: set[str] = set()
        self.outcomes: list[Outcome] = []

    def add(self, recordings: Iterable[Recording | None]) -> None:
        """None stands for a transcript that could not be read."""
        for recording in recordings:
            if recording is None:
                self._skipped += 1
                continue
            own = without_copies(recording, self._request_ids)
            if any(isinstance(step, Request) for step in own.steps):
                library = self.library_for(own.host)
                self.outcomes.append(outcome_of(own, library, self._prices, self._timelines))

    def library_for(self, host: str) -> HostLibrary:
        if host not in self._libraries:
            self._libraries[host] = HostLibrary(self._root, self._sources, host, self._planned)
            self._prices = Prices(*self._libraries[host].index.config.prices)
        return self._libraries[host]

    def report(self, source: str) -> Report:
        outcomes = sorted(self.outcomes, key=lambda outcome: -outcome.report.started)
        indexes = [library.index for library in self._libraries.values()]
        totals = add_totals(outcome.report.totals for outcome in outcomes)
        is_real = source == "transcripts"
        duties = tally.duty_reports(outcomes, indexes)
        examples = [example for outcome in outcomes for example in outcome.examples]
        return Report(
            source=source,
            verdict=verdict_on(totals, len(outcomes), "conversation" if is_real else "commit"),
            totals=totals,
            conversations=[outcome.report for outcome in outcomes],
            instructions=tally.instruction_reports(outcomes, indexes, sees_commands=is_real),
            busy_triggers=tally.busy_triggers(outcomes, duties),
            duties=duties if is_real else [],
            context=tally.mean_context(outcomes),
            read_savings=tally.total_read_savings(outcomes) if totals.bill else [],
            prices=self._prices,
            skipped=self._skipped,
            partial=sum(outcome.is_partial for outcome in outcomes),
            faults=indexes[0].faults if indexes else [],
            file_to_split=None if any(index.view.moved for index in indexes) else self._longest_host_file(),
            lessons=[] if self._planned else best_lessons(examples, self._library),
        )

    def _longest_host_file(self) -> Path | None:
        files = (library.host_files.longest_in_project for library in self._libraries.values())
        return max(filter(None, files), key=os.path.getsize, default=None)
