"""What a replay found. Tokens are in cl100k_base, and "carried" tokens count once for each request that had them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from instroute.errors import Fault
from instroute.text.display import counted
from instroute.text.prices import Prices

_SMALLEST_SHARE = 0.0005  # that is not rounded to 0.0%


class Totals(NamedTuple):
    """Instructions in one conversation or in many, without instroute and with it."""

    requests: int = 0
    carried_without: int = 0
    carried_with: int = 0
    dollars_without: float = 0
    dollars_with: float = 0  # with the requests that holds add
    bill: float = 0  # of everything, as recorded; 0 if that is unknown
    extra_requests: int = 0

    @property
    def tokens_without(self) -> int:
        """The instruction tokens in the mean request."""
        return round(self.carried_without / max(1, self.requests))

    @property
    def tokens_with(self) -> int:
        return round(self.carried_with / max(1, self.requests))

    @property
    def dollars_saved(self) -> float:
        """A cost is negative."""
        return self.dollars_without - self.dollars_with

    @property
    def share_of_bill_saved(self) -> float | None:
        return self.dollars_saved / self.bill if self.bill else None

    def against(self, baseline: "Totals") -> "Totals":
        """Return these totals with `baseline`, another replay of the same conversation, as the side without."""
        return self._replace(
            carried_without=baseline.carried_with,
            dollars_without=baseline.dollars_with,
            extra_requests=max(0, self.extra_requests - baseline.extra_requests),
        )


class Moment(NamedTuple):
    """A line of a conversation's timeline."""

    kind: str  # "start", "prompt", "call", "compaction" or "turn_end"
    request: int  # how many requests came before it
    text: str = ""  # the start of the user's own words, or the call in one line
    # Each of these four gives a reason, by the instruction's name.
    sent: Mapping[str, str] = {}  # its text came
    named: Mapping[str, str] = {}  # only its name came
    unsent: Mapping[str, str] = {}  # the prompt had something for it, and it did not come; best first
    holds: Mapping[str, str] = {}  # it objected
    tokens: int = 0  # of the hook's reply
    held: bool = False  # the call or the turn's end was held


class ConversationReport(NamedTuple):
    id: str
    host: str
    started: float  # in seconds since the epoch
    prompts: int
    totals: Totals
    timeline: Sequence[Moment] = ()  # only on request, since it contains the user's words


class InstructionReport(NamedTuple):
    name: str
    tokens: int = 0
    conversations: int = 0  # in which it arrived
    triggers: Mapping[str, int] = {}  # what first brought it, with the number of conversations, most frequent first
    median_request: int | None = None  # the first request that had it, from 1
    read_by_agent: int = 0  # the conversations in which the agent read it without having been sent it
    was_loaded: bool = False  # without instroute the host would load its text, so its absence counts as a saving
    is_untested: bool = False  # it never arrived, but it waits for commands or tools, which commits do not show
    only_named: int = 0  # of `conversations`, those in which only its name came
    is_check: bool = False  # a duty or a ban, whose text need never come


class BusyTrigger(NamedTuple):
    """A trigger that fires in nearly every conversation."""

    name: str  # of its instruction
    trigger: str
    conversations: int


class DutyReport(NamedTuple):
    name: str
    requires: Sequence[str]
    occasions: int  # on which it was due after an edit
    skipped: int


class HoldReport(NamedTuple):
    """One instruction's reason to hold a call or a turn's end. Secrets are redacted."""

    instruction: str
    transcript: str  # the path of the file
    time: str  # of the model's reply, in ISO 8601 and UTC
    why: str
    cause: str  # such as "duty", "failed", "pause" or "deny once"
    conversation: str  # its id
    call: str  # empty at a turn's end
    quote: str  # the line that `writes` matched
    edited: Sequence[str]  # for a duty: the files that made it due, latest first
    commands: Sequence[str]  # that ran since the last of those edits and may be checks, latest first
    earlier_commands: Sequence[str]  # and those that ran between the edits
    has_unread_subagent: bool  # one worked since that edit, and its commands are unknown
    request: int = 0  # how many requests of the conversation came before it


class Lesson(NamedTuple):
    """A prompt after which the agent read an instruction that it had not been sent."""

    name: str  # of the instruction
    prompt: str  # the start of the user's own words
    command: str  # for a POSIX shell; it saves the prompt as an example


class ReadSaving(NamedTuple):
    """What a cheaper way of reading files would have saved at best."""

    label: str
    reads: int
    dollars: float


class Report(NamedTuple):
    source: str  # "transcripts" or "git log"
    verdict: str  # one sentence that says what was saved, or what it cost
    totals: Totals
    conversations: Sequence[ConversationReport]  # latest first
    instructions: Sequence[InstructionReport]  # most frequent first
    busy_triggers: Sequence[BusyTrigger]
    duties: Sequence[DutyReport]
    context: Mapping[str, int]  # the provider's tokens in the mean request, by what they are; largest first
    read_savings: Sequence[ReadSaving]
    prices: Prices
    skipped: int = 0  # transcripts that could not be read
    partial: int = 0  # and those that were read in part
    faults: Sequence[Fault] = ()  # in the library
    file_to_split: Path | None = None  # the project's longest file that a host always loads, if none is split yet
    lessons: Sequence[Lesson] = ()  # for the most often missed instructions first
    holds: Sequence[HoldReport] = ()  # latest first

    @property
    def never_arrived(self) -> list[InstructionReport]:
        return [one for one in self.instructions if not (one.conversations or one.is_untested or one.is_check)]

    @property
    def only_named(self) -> list[InstructionReport]:
        return [one for one in self.instructions if 0 < one.conversations == one.only_named]

    @property
    def tokens_never_sent(self) -> int:
        """The most that a request saves through topics that never arrived. It is a loss if the work needed them."""
        return sum(one.tokens for one in self.never_arrived if one.was_loaded)


def verdict_on(totals: Totals, conversations: int, noun: str, subject: str = "instroute") -> str:
    """Return the one sentence that sums a replay up."""
    if not conversations:
        return "There is no conversation or commit to replay yet."
    lead = f"Over {counted(conversations, noun)}, {subject} would have"
    without, with_hook = totals.tokens_without, totals.tokens_with
    if without == with_hook and not totals.extra_requests:
        return f"{lead} changed nothing: a request has {without:,} tokens of instructions either way."
    return f"{lead} {_on_the_tokens(without, with_hook)}{_on_the_bill(totals)}."


def _on_the_tokens(without: int, with_hook: int) -> str:
    change = f"from {without:,} to {with_hook:,}"
    if with_hook == without:
        return f"left the instructions in a request at {counted(without, 'token')}"
    if with_hook > without:
        return f"added {counted(with_hook - without, 'token')} to the instructions in a request, {change}"
    share = 1 - with_hook / without
    amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
    return f"cut the instructions in a request by {amount}, {change}"


def _on_the_bill(totals: Totals) -> str:
    share = totals.share_of_bill_saved
    if share is None:
        return ""
    if abs(share) < _SMALLEST_SHARE:
        return ", and changed the bill by under 0.1%"
    if share > 0:
        return f", and saved {share:.1%} of the bill"
    if totals.tokens_with < totals.tokens_without:
        return f", but added {-share:.1%} to the bill"
    return f", and added {-share:.1%} to the bill"
