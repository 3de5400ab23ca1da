"""One replay: reading each conversation, and adding up what came of it to a report."""

import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from instroute.hosts.recordings import Prompt, Recording, Request
from instroute.index.reader import Index
from instroute.project.root import find_libraries
from instroute.replay.context import cheaper_reads, context_parts
from instroute.replay.costs import Pricing, add_totals, reply_tokens, totals_of
from instroute.replay.holds import holds_in
from instroute.replay.lessons import best_lessons, missing_examples
from instroute.replay.library import HostLibrary, PlannedFiles, has_writes
from instroute.replay.player import Answered, own_reads, play
from instroute.replay.report import (
    BusyTrigger,
    ConversationReport,
    DutyReport,
    HoldReport,
    InstructionReport,
    ReadSaving,
    Report,
    Totals,
    verdict_on,
)
from instroute.replay.sources import (
    commits_as_conversations,
    named_transcripts,
    read_transcript,
    transcripts_of,
    without_copies,
)
from instroute.replay.timeline import timeline_of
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
    if replayer.conversations or transcripts:
        return replayer.report(TRANSCRIPTS)
    replayer.add(commits_as_conversations(root))
    return replayer.report(COMMITS)


class _Arrival(NamedTuple):
    why: str
    request: int  # the first that had it, from 1
    tokens: int  # of the reply that brought it
    is_only_named: bool


class Replayer:
    """Takes one conversation at a time, so that only the running sums stay in memory."""

    def __init__(
        self, root: Path, planned: PlannedFiles = EMPTY, library: str | None = None, timelines: bool = False
    ) -> None:
        self._root = root
        self._planned = planned
        self._library = library
        self._timelines = timelines
        self._libraries: dict[str, HostLibrary] = {}
        self._unplanned: dict[str, HostLibrary] = {}
        self._prices = Prices()
        self._request_ids: set[str] = set()

        self.conversations: list[ConversationReport] = []
        self._unread = 0
        self._partial = 0
        self._arrivals: dict[str, list[_Arrival]] = defaultdict(list)  # by instruction, its first in each conversation
        self._fired = Counter[tuple[str, str]]()  # conversations, by instruction and trigger
        self._missed = Counter[str]()  # conversations in which the agent read an instruction that it was not sent
        self._examples: list[tuple[str, str]] = []  # some of those, each with the prompt that needed it
        self._occasions = Counter[str]()  # on which each duty was checked after an edit
        self._skips = Counter[str]()  # and on which a command was missing then
        self._holds: list[HoldReport] = []
        self._context = Counter[str]()
        self._billed_requests = 0
        self._read_savings: dict[str, list[float]] = defaultdict(list)  # the dollars of each read, by label

    def add(self, recordings: Iterable[Recording | None]) -> None:
        """Replay `recordings`, which should come latest first. None stands for a transcript that could not be read."""
        for recording in recordings:
            if recording is None:
                self._unread += 1
                continue
            own = without_copies(recording, self._request_ids)
            if any(isinstance(step, Request) for step in own.steps):
                self._replay(own)

    def library_for(self, host: str) -> HostLibrary:
        if host not in self._libraries:
            self._libraries[host] = HostLibrary(self._root, self._library, host, self._planned)
            if self._planned:
                self._unplanned[host] = HostLibrary(self._root, self._library, host, EMPTY)
            self._prices = Prices(*self._libraries[host].index.config.prices)
        return self._libraries[host]

    def _replay(self, recording: Recording) -> None:
        library = self.library_for(recording.host)
        answers = list(play(recording, library, explain=self._timelines))
        reads = own_reads(recording, library.index, answers)
        pricing = Pricing(recording, self._prices, library.setup.tokens_billed)
        totals = totals_of(recording, library, pricing, answers, reads)

        self._partial += recording.is_partial
        self._count_arrivals(answers)
        self._count_duties(answers)
        self._missed.update({read.name for read in reads if not read.was_sent})
        if not self._planned:  # `learn` cannot add to a file that is not written
            self._examples += missing_examples(library, answers, reads)
        if recording.path:  # a commit has no transcript, and its holds are not real ones
            self._holds += holds_in(recording, answers)
        self._count_context(recording, pricing, totals)

        if now := self._unplanned.get(recording.host):  # a plan is charged only for itself
            today = list(play(recording, now))
            totals = totals.against(totals_of(recording, now, pricing, today, own_reads(recording, now.index, today)))
        prompts = sum(isinstance(step, Prompt) for step in recording.steps)
        report = ConversationReport(recording.id, recording.host, recording.started, prompts, totals)
        if self._timelines:
            report = report._replace(timeline=timeline_of(answers))
        self.conversations.append(report)

    def _count_context(self, recording: Recording, pricing: Pricing, totals: Totals) -> None:
        if parts := context_parts(recording, totals.tokens_without, pricing.tokens_billed):
            self._context += parts
            self._billed_requests += totals.requests
        for label, reads in cheaper_reads(recording).items():
            saved = [pricing.carrying([(at, tokens)]).dollars for at, tokens in reads if tokens > 0]
            self._read_savings[label] += saved

    def _count_arrivals(self, answers: Sequence[Answered]) -> None:
        """An instruction that is only named at first may still come with its text."""
        named: dict[str, _Arrival] = {}
        sent: dict[str, _Arrival] = {}
        fired: set[tuple[str, str]] = set()
        for _, request, _, answer, in_context in answers:
            for name, triggers in answer.plan.triggers_by_name.items():
                fired.update((name, trigger) for trigger in triggers)
            forms = dict.fromkeys(in_context, "whole") | answer.packed.forms
            for name, form in forms.items():
                arrivals = named if form == "named" else sent
                if name not in arrivals and (name in answer.packed.forms or name not in named):
                    tokens = reply_tokens(answer.packed.text)
                    arrivals[name] = _Arrival(answer.plan.why(name), request + 1, tokens, form == "named")
        self._fired.update(fired)
        for name, arrival in (named | sent).items():
            self._arrivals[name].append(arrival)

    def _count_duties(self, answers: Sequence[Answered]) -> None:
        edited: set[str] = set()
        for changes in filter(None, (one.answer.duties for one in answers)):
            edited |= changes.renewed
            due = edited.intersection(changes.checked)
            self._occasions.update(due)
            self._skips.update(due.intersection(objection.name for objection in (*changes.due, *changes.skipped)))
            edited -= due

    def report(self, source: str) -> Report:
        indexes = [library.index for library in self._libraries.values()]
        totals = add_totals(conversation.totals for conversation in self.conversations)
        duties = self._duty_reports(indexes)
        subject = "instroute"
        if self._planned:
            subject = "this split"
        savings = [ReadSaving(label, len(saved), sum(saved)) for label, saved in self._read_savings.items()]
        return Report(
            source=source,
            verdict=verdict_on(totals, len(self.conversations), _UNITS[source], subject),
            totals=totals,
            conversations=sorted(self.conversations, key=lambda conversation: -conversation.started),
            instructions=self._instruction_reports(indexes, sees_commands=source == TRANSCRIPTS),
            busy_triggers=self._busy_triggers(duties),
            duties=duties if source == TRANSCRIPTS else [],
            holds=sorted(self._holds, key=lambda hold: hold.time, reverse=True),
            context=self._mean_context(),
            read_savings=savings if totals.bill else [],
            prices=self._prices,
            skipped=self._unread,
            partial=self._partial,
            faults=next((index.faults for index in indexes), []),
            file_to_split=self._file_to_split(),
            lessons=best_lessons(self._examples, self._library),
        )

    def _file_to_split(self) -> Path | None:
        if any(library.index.view.moved for library in self._libraries.values()):
            return None
        files = (library.longest_in_project for library in self._libraries.values())
        return max(filter(None, files), key=os.path.getsize, default=None)

    def _instruction_reports(self, indexes: Iterable[Index], sees_commands: bool) -> list[InstructionReport]:
        """Report all that arrived, which includes nested files, and each other file that is instroute's to send."""
        reports = {name: _arrival_report(name, arrivals) for name, arrivals in self._arrivals.items()}
        for index in indexes:
            left_to_host = {*index.view.native, *index.view.host_rules, *index.view.skills}
            for entry in index.entries():
                if entry.name not in reports and (entry.fault or entry.number in left_to_host):
                    continue
                waits = not sees_commands and any(map(entry.triggers.get, ("commands", "tools", "requires")))
                report = reports.get(entry.name, InstructionReport(entry.name, is_untested=waits))
                reports[entry.name] = report._replace(
                    tokens=entry.tokens,
                    is_check=any(map(entry.triggers.get, ("requires", "deny", "writes"))),
                    read_by_agent=self._missed[entry.name],
                    was_loaded=report.was_loaded or entry.number in index.view.moved,
                )
        return sorted(reports.values(), key=lambda report: (-report.conversations, report.name))

    def _busy_triggers(self, duties: Sequence[DutyReport]) -> list[BusyTrigger]:
        """A duty's triggers are meant to fire all the time."""
        if len(self.conversations) < _MIN_CONVERSATIONS:
            return []
        exempt = {duty.name for duty in duties}
        often = _NEARLY_ALWAYS * len(self.conversations)
        fired = [BusyTrigger(*pair, count) for pair, count in sorted(self._fired.items())]
        return [one for one in fired if one.conversations >= often and one.name not in exempt]

    def _duty_reports(self, indexes: Iterable[Index]) -> list[DutyReport]:
        duties = {duty.name: duty for index in indexes for duty in index.acts.duties()}
        return [
            DutyReport(name, [rule.written for rule in duty.requires], self._occasions[name], self._skips[name])
            for name, duty in sorted(duties.items())
        ]

    def _mean_context(self) -> dict[str, int]:
        means = {part: round(tokens / self._billed_requests) for part, tokens in self._context.most_common()}
        return {part: tokens for part, tokens in means.items() if tokens}


def _arrival_report(name: str, arrivals: Sequence[_Arrival]) -> InstructionReport:
    return InstructionReport(
        name=name,
        tokens=max(arrival.tokens for arrival in arrivals),
        conversations=len(arrivals),
        triggers=dict(Counter(arrival.why for arrival in arrivals).most_common()),
        median_request=statistics.median_low(arrival.request for arrival in arrivals),
        only_named=sum(arrival.is_only_named for arrival in arrivals),
    )
