"""Reading a project's past conversations, and running them through its library."""

from instroute.hosts.recordings import Call, Offer, Prompt, Recording, Request
from instroute.replay.report import (
    BusyTrigger,
    ConversationReport,
    DutyReport,
    HoldReport,
    InstructionReport,
    Lesson,
    Moment,
    ReadSaving,
    Report,
    Totals,
)
from instroute.replay.run import replay
from instroute.replay.sources import past_conversations

__all__ = [
    "BusyTrigger",
    "Call",
    "ConversationReport",
    "DutyReport",
    "HoldReport",
    "InstructionReport",
    "Lesson",
    "Moment",
    "Offer",
    "Prompt",
    "ReadSaving",
    "Recording",
    "Report",
    "Request",
    "Totals",
    "past_conversations",
    "replay",
]
