"""Running a project's past conversations through its library."""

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

__all__ = [
    "BusyTrigger",
    "ConversationReport",
    "DutyReport",
    "HoldReport",
    "InstructionReport",
    "Lesson",
    "Moment",
    "ReadSaving",
    "Report",
    "Totals",
    "replay",
]
