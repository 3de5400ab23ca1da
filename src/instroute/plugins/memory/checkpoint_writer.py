"""Writing a conversation's checkpoint."""

import re
from pathlib import Path
from typing import NamedTuple

from instroute import Event
from instroute.plugins.memory import checkpoints
from instroute.plugins.memory.activity import Activity, read_activity
from instroute.plugins.memory.location import MemoryLocation
from instroute.storage.atomic import replace_file
from instroute.storage.records import digest
from instroute.text.display import one_line, printable
from instroute.text.paths import from_root
from instroute.text.secrets import redacted

_MAX_ITEMS = 30
_ITEM_CHARACTERS = 400
_SUMMARY_CHARACTERS = 12_000
_REDACTION_MARGIN = 2000  # characters past a cut, since half a secret may not look like one
_TODOS = "Open to-dos"
_SUMMARY_HEADING = "\n## Summary\n"
_ANALYSIS_AND_TAGS = re.compile(r"\A\s*<analysis>.*?</analysis>|</?summary>", re.DOTALL)


class Checkpoint(NamedTuple):
    lists: dict[str, list[str]]  # the lines under each heading
    summary: str


def save_checkpoint(location: MemoryLocation, event: Event) -> None:
    conversation = digest(event.host, event.session_id)[:8]
    path = location.checkpoints / f"{checkpoints.TYPE}-{conversation}.md"
    activity = read_activity(event.transcript)
    earlier = _read_checkpoint(path)
    checkpoint = Checkpoint(
        lists=_updated_lists(earlier, activity, location.root),
        summary=_updated_summary(earlier, activity, event),
    )
    if checkpoint.lists or checkpoint.summary:
        location.make_private(location.checkpoints)
        replace_file(path, _render(checkpoint).encode(), private=True)
    checkpoints.delete_expired(location)


def _read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        return Checkpoint({}, "")
    text = path.read_text(encoding="utf-8", errors="replace")
    head, _, summary = text.partition(_SUMMARY_HEADING)
    lists = {}
    for section in head.split("\n## ")[1:]:
        heading, *lines = section.strip().split("\n")
        lists[heading] = lines
    return Checkpoint(lists, summary.strip())


def _render(checkpoint: Checkpoint) -> str:
    text = "# Checkpoint\n"
    for heading, lines in checkpoint.lists.items():
        text += f"\n## {heading}\n"
        text += "\n".join(lines) + "\n"
    if checkpoint.summary:
        text += f"{_SUMMARY_HEADING}{checkpoint.summary}\n"
    return text


def _updated_lists(earlier: Checkpoint, activity: Activity, root: Path) -> dict[str, list[str]]:
    """List the activity. Where the transcript was not read in full, the earlier lines are kept before it."""
    items_by_heading = {
        _TODOS: activity.open_todos,
        "Requests": activity.requests,
        "Files changed": [from_root(file, str(root)) for file in activity.changed_files],
    }
    is_partial = activity.timed_out or not activity.requests
    lists = {}
    for heading, items in items_by_heading.items():
        lines = [_list_item(item) for item in _first_and_latest(items)]
        replaces_earlier = heading == _TODOS and bool(lines)
        if is_partial and not replaces_earlier:
            earlier_lines = earlier.lists.get(heading, [])
            lines = _first_and_latest(earlier_lines + lines)
        if lines:
            lists[heading] = lines
    return lists


def _updated_summary(earlier: Checkpoint, activity: Activity, event: Event) -> str:
    from_host = _ANALYSIS_AND_TAGS.sub("", event.summary).strip()
    # The transcript's copy comes last, because it may lag behind.
    summary = from_host or earlier.summary or activity.summary
    return printable(_redact_and_cut(summary, _SUMMARY_CHARACTERS))


def _first_and_latest(items: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(items))
    if len(distinct) <= _MAX_ITEMS:
        return distinct
    latest = distinct[-(_MAX_ITEMS - 1) :]
    return [distinct[0], *latest]


def _list_item(text: str) -> str:
    return "- " + one_line(_redact_and_cut(text, _ITEM_CHARACTERS))


def _redact_and_cut(text: str, length: int) -> str:
    clean = redacted(text[: length + _REDACTION_MARGIN])
    if len(clean) <= length:
        return clean
    return clean[:length] + "…"
