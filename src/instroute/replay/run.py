"""One replay: reading each conversation, and adding their outcomes up to a report."""

import os
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from instroute.hosts.recordings import Recording, Request
from instroute.index.reader import Entry, Index
from instroute.project.root import find_libraries
from instroute.replay.costs import add_totals
from instroute.replay.lessons import best_lessons
from instroute.replay.library import HostLibrary, PlannedFiles, has_writes
from instroute.replay.outcome import Outcome, outcome_of
from instroute.replay.report import (
    BusyTrigger,
    DutyReport,
    HoldReport,
    InstructionReport,
    ReadSaving,
    Report,
    verdict_on,
)
from instroute.replay.sources import (
    commits_as_conversations,
    named_transcripts,
    read_transcript,
    transcripts_of,
    without_copies,
)
from instroute.terminal import with_progress
from instroute.text.prices import Prices
from instroute.values import EMPTY

TRANSCRIPTS = "transcripts"
COMMITS = "git log"
_UNITS = {TRANSCRIPTS: "conversation", COMMITS: "commit"}
_NEARLY_ALWAYS = 0.8
_MIN_CONVERSATIONS = 5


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
    with_texts = has_writes(find_libraries(library, str(root)))
    replayer.add(read_transcript(path, root, with_texts) for path in with_progress(paths, "Replaying"))
    if replayer.outcomes or transcripts:
        return replayer.report(TRANSCRIPTS)
    replayer.add(commits_as_conversations(root))
    return replayer.report(COMMITS)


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
        self._unplanned: dict[str, HostLibrary] = {}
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
                self.outcomes.append(self._outcome_of(own))

    def _outcome_of(self, recording: Recording) -> Outcome:
        """A plan is charged only for itself, so its baseline is the library as it is now."""
        host = recording.host
        outcome = outcome_of(recording, self.library_for(host), self._prices, self._timelines)
        if not self._planned:
            return outcome
        if host not in self._unplanned:
            self._unplanned[host] = HostLibrary(self._root, self._sources, host, EMPTY)
        now = outcome_of(recording, self._unplanned[host], self._prices, with_timeline=False)
        totals = outcome.report.totals.against(now.report.totals)
        return outcome._replace(report=outcome.report._replace(totals=totals))

    def library_for(self, host: str) -> HostLibrary:
        if host not in self._libraries:
            self._libraries[host] = HostLibrary(self._root, self._sources, host, self._planned)
            self._prices = Prices(*self._libraries[host].index.config.prices)
        return self._libraries[host]

    def report(self, source: str) -> Report:
        outcomes = sorted(self.outcomes, key=lambda outcome: -outcome.report.started)
        indexes = [library.index for library in self._libraries.values()]
        totals = add_totals(outcome.report.totals for outcome in outcomes)
        duties = duty_reports(outcomes, indexes)
        subject = "instroute"
        if self._planned:
            subject = "this split"
        report = Report(
            source=source,
            verdict=verdict_on(totals, len(outcomes), _UNITS[source], subject),
            totals=totals,
            conversations=[outcome.report for outcome in outcomes],
            instructions=instruction_reports(outcomes, indexes, sees_commands=source == TRANSCRIPTS),
            busy_triggers=busy_triggers(outcomes, duties),
            duties=duties if source == TRANSCRIPTS else [],
            holds=latest_holds(outcomes),
            context=mean_context(outcomes),
            read_savings=total_read_savings(outcomes) if totals.bill else [],
            prices=self._prices,
            skipped=self._skipped,
            partial=sum(outcome.is_partial for outcome in outcomes),
            faults=indexes[0].faults if indexes else [],
            file_to_split=self._file_to_split(),
        )
        if self._planned:
            return report
        return report._replace(lessons=best_lessons(_examples_in(outcomes), self._library))

    def _file_to_split(self) -> Path | None:
        if any(library.index.view.moved for library in self._libraries.values()):
            return None
        files = (library.host_files.longest_in_project for library in self._libraries.values())
        return max(filter(None, files), key=os.path.getsize, default=None)


def instruction_reports(
    outcomes: Sequence[Outcome], indexes: Iterable[Index], sees_commands: bool
) -> list[InstructionReport]:
    reports: dict[str, InstructionReport] = {}
    for index in indexes:
        left_to_host = {*index.view.native, *index.view.host_rules, *index.view.skills}
        for entry in index.entries():
            report = _instruction_report(entry, outcomes, entry.number in index.view.moved, sees_commands)
            is_ours = report.conversations or not (entry.fault or entry.number in left_to_host)
            if is_ours and (report.was_loaded or entry.name not in reports):
                reports[entry.name] = report
    for outcome in outcomes:
        for name in outcome.arrivals.keys() - reports.keys():  # nested files, which no index has
            reports[name] = _arrival_report(name, outcomes)
    return sorted(reports.values(), key=lambda report: (-report.conversations, report.name))


def _instruction_report(
    entry: Entry, outcomes: Sequence[Outcome], was_loaded: bool, sees_commands: bool
) -> InstructionReport:
    report = _arrival_report(entry.name, outcomes)
    waits_for_commands = any(entry.triggers[key] for key in ("commands", "tools", "requires"))
    is_untested = waits_for_commands and not sees_commands and not report.conversations
    return report._replace(tokens=entry.tokens, was_loaded=was_loaded, is_untested=is_untested)


def _arrival_report(name: str, outcomes: Sequence[Outcome]) -> InstructionReport:
    arrivals = [outcome.arrivals[name] for outcome in outcomes if name in outcome.arrivals]
    return InstructionReport(
        name=name,
        tokens=max((arrival.tokens for arrival in arrivals), default=0),
        conversations=len(arrivals),
        triggers=dict(Counter(arrival.why for arrival in arrivals).most_common()),
        median_request=statistics.median_low(arrival.request for arrival in arrivals) if arrivals else None,
        read_by_agent=sum(any(read.name == name for read in outcome.missed) for outcome in outcomes),
        was_loaded=False,
        is_untested=False,
        only_named=sum(arrival.is_only_named for arrival in arrivals),
    )


def busy_triggers(outcomes: Sequence[Outcome], duties: Sequence[DutyReport]) -> list[BusyTrigger]:
    """A duty's triggers are meant to fire all the time."""
    if len(outcomes) < _MIN_CONVERSATIONS:
        return []
    counts = Counter(pair for outcome in outcomes for pair in outcome.fired)
    exempt = {duty.name for duty in duties}
    busy = [
        BusyTrigger(name, trigger, count) for (name, trigger), count in sorted(counts.items()) if name not in exempt
    ]
    return [one for one in busy if one.conversations >= _NEARLY_ALWAYS * len(outcomes)]


def duty_reports(outcomes: Sequence[Outcome], indexes: Iterable[Index]) -> list[DutyReport]:
    duties = {duty.name: duty for index in indexes for duty in index.acts.duties()}
    reports = []
    for name, duty in sorted(duties.items()):
        occasions = sum(outcome.occasions[name] for outcome in outcomes)
        skipped = sum(outcome.skipped[name] for outcome in outcomes)
        reports.append(DutyReport(name, [rule.written for rule in duty.requires], occasions, skipped))
    return reports


def latest_holds(outcomes: Sequence[Outcome]) -> list[HoldReport]:
    """A commit that stands for a conversation has no transcript, and its holds are not real ones."""
    holds = [hold for outcome in outcomes for hold in outcome.holds if hold.transcript]
    return sorted(holds, key=lambda hold: hold.time, reverse=True)


def _examples_in(outcomes: Sequence[Outcome]) -> list[tuple[str, str]]:
    return [example for outcome in outcomes for example in outcome.examples]


def mean_context(outcomes: Sequence[Outcome]) -> dict[str, int]:
    carried = sum((outcome.context for outcome in outcomes), Counter[str]())
    requests = sum(outcome.report.totals.requests for outcome in outcomes if outcome.context)
    means = {part: round(tokens / requests) for part, tokens in carried.most_common()}
    return {part: tokens for part, tokens in means.items() if tokens}


def total_read_savings(outcomes: Sequence[Outcome]) -> list[ReadSaving]:
    savings = []
    for same_way in zip(*(outcome.read_savings for outcome in outcomes), strict=True):
        reads = sum(saving.reads for saving in same_way)
        savings.append(ReadSaving(same_way[0].label, reads, sum(saving.dollars for saving in same_way)))
    return savings
