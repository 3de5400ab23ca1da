"""The conversations, instructions and notes that the page shows, cut to a size at which it stays quick."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from instroute import InstrouteError, Memory, Router
from instroute.terminal import with_progress
from instroute.text.display import counted
from instroute.toolkit.library import SENDING_KEYS, Inventory, ListedFile, item_text, read_inventory
from instroute.toolkit.replay import BusyTrigger, ConversationReport, InstructionReport, Moment, Report

_MAX_CONVERSATIONS = 300
_MAX_MOMENTS = 200  # in each
_TITLE_CHARACTERS = 100
_MAX_INSTRUCTIONS = 1000
_MAX_NOTES = 10_000
_NOTE_TITLE_CHARACTERS = 200
_MAX_TAGS = 20
_NOTE_CHARACTERS = 20_000
_TOTAL_CHARACTERS = 8_000_000
_OPENING_CHARACTERS = 300  # of each older note, once the total is reached


class Instruction(NamedTuple):
    file: ListedFile
    flags: list[str]  # such as "always"
    triggers: dict[str, list[str]]  # the values of each key that has some
    arrivals: InstructionReport | None
    busy_triggers: list[BusyTrigger]


class Library(NamedTuple):
    exists: bool
    inventory: Inventory
    instructions: list[Instruction]  # most frequent first


class Notes(NamedTuple):
    notes: list[dict[str, object]]  # latest first
    total: int = 0
    cut: int = 0  # the number of notes that are shown only in part
    unreadable: int = 0
    problem: str = ""  # why there is no memory, and what to do


def list_conversations(report: Report) -> list[dict[str, object]]:
    holds = defaultdict(list)
    for hold in report.holds:
        holds[hold.conversation].append({"name": hold.instruction, "call": hold.call, "why": hold.why})
    shown = report.conversations[:_MAX_CONVERSATIONS]
    return [_as_json(one) | {"holds": holds[one.id][:_MAX_MOMENTS]} for one in shown]


def _as_json(conversation: ConversationReport) -> dict[str, object]:
    timeline = conversation.timeline
    prompts = (moment.text for moment in timeline if moment.kind == "prompt" and moment.text)
    return {
        "title": _title(next(prompts, conversation.id)),
        "host": conversation.host,
        "started": conversation.started,
        "prompts": conversation.prompts,
        "requests": conversation.totals.requests,
        "tokensWithout": conversation.totals.tokens_without,
        "tokensWith": conversation.totals.tokens_with,
        "tokensSaved": conversation.totals.tokens_without - conversation.totals.tokens_with,
        "timeline": _timeline(timeline),
    }


def _title(prompt: str) -> str:
    if len(prompt) <= _TITLE_CHARACTERS:
        return prompt
    return prompt[:_TITLE_CHARACTERS] + "…"


def _timeline(moments: Sequence[Moment]) -> list[dict[str, object]]:
    """Return a line for each moment that fits, and one for each run of the others. Moments with a reply fit first."""
    replies_first = sorted(range(len(moments)), key=lambda number: not _has_reply(moments[number]))
    shown = set(replies_first[:_MAX_MOMENTS])
    lines: list[dict[str, object]] = []
    for is_shown, numbers in groupby(range(len(moments)), key=lambda number: number in shown):
        run = [moments[number] for number in numbers]
        if is_shown:
            lines += map(_line, run)
        else:
            lines.append({"kind": "gap", "text": f"{counted(len(run), 'step')} left out, to keep the page quick"})
    return lines


def _has_reply(moment: Moment) -> bool:
    return bool(moment.sent or moment.missing or moment.held or moment.tokens)


def _line(moment: Moment) -> dict[str, object]:
    return {
        "kind": moment.kind,
        "request": moment.request,
        "text": moment.text,
        "sent": list(moment.sent.items()),
        "missing": list(moment.missing.items()),
        "tokens": moment.tokens,
        "held": moment.held,
    }


def list_library(root: Path, report: Report) -> Library:
    router = Router(cwd=root)
    inventory = read_inventory(router)
    arrivals = {one.name: one for one in report.instructions}
    frequency = {one.name: one.conversations for one in report.instructions}
    files = sorted(inventory.files, key=lambda file: (-frequency.get(file.name, 0), file.name))
    instructions = [_describe(file, arrivals.get(file.name), report) for file in files[:_MAX_INSTRUCTIONS]]
    return Library(bool(router.libraries), inventory, instructions)


def _describe(file: ListedFile, arrivals: InstructionReport | None, report: Report) -> Instruction:
    given = [name for name in SENDING_KEYS if file.triggers[name]]
    triggers = {name: list(map(item_text, file.triggers[name])) for name in given if SENDING_KEYS[name].is_list}
    flags = [_flag_text(name, file.triggers[name]) for name in given if name not in triggers]
    busy_triggers = [busy for busy in report.busy_triggers if busy.name == file.name]
    return Instruction(file, flags, triggers, arrivals, busy_triggers)


def _flag_text(name: str, value: object) -> str:
    if value is True:
        return name
    return f"{name} {value}"


def list_notes(root: Path) -> Notes:
    try:
        memory = Memory(cwd=root, progress=lambda paths: with_progress(paths, "Indexing notes"))
        return _read_notes(memory)
    except InstrouteError as error:
        return Notes([], problem=str(error))


def _read_notes(memory: Memory) -> Notes:
    listed = memory.notes()
    notes: list[dict[str, object]] = []
    room = _TOTAL_CHARACTERS
    cut = 0
    for note in with_progress(listed[:_MAX_NOTES], "Reading notes"):
        content = memory.read(note)
        text = content.text[: _NOTE_CHARACTERS if room > 0 else _OPENING_CHARACTERS]
        room -= len(text)
        is_cut = len(text) < len(content.text)
        cut += is_cut
        notes.append(
            {
                "id": note.id,
                "day": note.day,
                "type": note.type,
                "title": note.title[:_NOTE_TITLE_CHARACTERS],
                "file": Path(note.path).relative_to(memory.folder).as_posix(),
                "tags": content.tags[:_MAX_TAGS],
                "text": text,
                "isCut": is_cut,
            }
        )
    return Notes(notes, len(listed), cut, len(memory.faults))
