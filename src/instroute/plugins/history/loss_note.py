"""Writing the one note that says what is open and what was left out: the calls, and the paths and identifiers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from instroute.plugins.history.counting import Contents, Meter
from instroute.plugins.history.lost_calls import Call, list_calls
from instroute.plugins.history.message_formats import Message, role_of
from instroute.plugins.history.pairing import tool_parts
from instroute.plugins.history.steps import Step

# No spaces, quotes or brackets, so that nothing a tool printed can read as a sentence of the assistant's.
_SPACE_FOR_OTHERS = re.sub(rb"[^\w@~/.-]", b" ", bytes(range(256)))
_NAME_LIKE = re.compile(
    r"""
    \w[_/]\w                    # snake_case, or a path
    | [a-z][A-Z]                # camelCase
    | [A-Za-z]\d | \d[A-Za-z]   # a code or a hash
    | \w\w\.[A-Za-z]            # a file's name, or a dotted one
    | ^\d{4}-\d\d               # a date
    | ^_\w                      # a private name
    """,
    re.VERBOSE,
)
_NOT_DATA = re.compile(
    r"""
    "encrypted_\w+":[ ]"[^"]*
    | "[A-Za-z_-]+\d?":   # a key, unless it has a number or a path in it, as "card_4421" does
    | '[A-Za-z_-]+\d?':
    | \\[nrt]             # or its letter would join the next word
    """,
    re.VERBOSE,
)
_ID_KEYS = ("id", "call_id")  # ids look like names, but mean nothing to the model
_MIN_NAME_LENGTH = 4
_MAX_NAME_LENGTH = 120
# The note stays in the cached prefix while the conversation goes on, so this must stay true.
_STILL_OPEN = "The latest request is still open unless a later reply finished it."
_CALLS_SHARE = 0.5  # of the note
_MIN_CALLS_TOKENS = 80
_MAX_OVERRUN_TOKENS = 8  # names often cost less together than apart

_CHARACTERS_READ_PER_TOKEN = 250  # how far back to look, for each token of the note
_MAX_CHARACTERS_PER_TEXT = 20_000
_OVERHEAD_PER_TEXT = 100  # in characters, so that very many short texts end the search too

_SEEN_WEIGHT = 1
_USED_WEIGHT = 3  # a name that the agent itself used is likelier to be needed than one that it was shown
_DECAY_STEPS = 6  # a name this many steps old counts a quarter


def write_note(
    steps: list[Step], kept: list[Message], dropped: int, calls: dict[str, list[Call]], tokens: int, meter: Meter
) -> str:
    """Return a note of at most `tokens`, or "" if none fits.

    `kept` is what remains of `steps`, and `dropped` counts the rest. `calls` has the calls that are gone, by heading.
    """
    loss = "Long texts were shortened"
    if dropped:
        loss = f"{dropped:,} earlier messages were left out"
    opening = f"{loss} to save space. {_STILL_OPEN}"
    room = tokens - meter.count_text(f"[{opening}]")
    with_calls = opening + list_calls(calls, min(room, max(int(room * _CALLS_SHARE), _MIN_CALLS_TOKENS)), meter)
    if meter.count_text(f"[{with_calls}]") <= tokens:
        opening = with_calls

    candidates = _names_by_likely_use(steps, tokens * _CHARACTERS_READ_PER_TOKEN)
    room = tokens - meter.count_text(f"[{opening} They mentioned: ]")
    visible = "\n".join([opening, *(text for message in kept for text in Contents(message).texts)])
    names = _choose_names(candidates, visible, room, meter)
    while names:
        note = f"[{opening} They mentioned: {' '.join(names)}]"
        if meter.count_text(note) <= tokens:
            return note
        surplus = len(names) // 50 + 1
        del names[-surplus:]

    note = f"[{opening}]"
    if meter.count_text(note) <= tokens:
        return note
    return ""


def _choose_names(candidates: list[str], visible: str, room: int, meter: Meter) -> list[str]:
    """Fill about `room` tokens with names that are neither in `visible` nor part of another name."""
    listed = ""
    costs: dict[str, int] = {}
    for name in candidates:
        if room < 2:
            break
        if name in listed or name in visible:
            continue
        cost = meter.count_text(f" {name}")
        if cost <= room + _MAX_OVERRUN_TOKENS:
            listed += f" {name}"
            room -= cost
            for part in list(filter(name.__contains__, costs)):
                room += costs.pop(part)
            costs[name] = cost
    return list(costs)


def _names_by_likely_use(steps: list[Step], characters_to_read: int) -> list[str]:
    scores: defaultdict[str, float] = defaultdict(float)
    name_in = cache(_name_in)
    for age, step in enumerate(reversed(steps)):
        recency = 1 / (1 + age / _DECAY_STEPS) ** 2
        for text, weight in _weighted_texts(step):
            text = text[:_MAX_CHARACTERS_PER_TEXT]
            characters_to_read -= len(text) + _OVERHEAD_PER_TEXT
            for name in dict.fromkeys(filter(None, map(name_in, _words(text)))):
                scores[name] += weight * recency
        if characters_to_read < 0:
            break
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _words(text: str) -> list[str]:
    """Return the words of `text`, without JSON's keys. This is several times as fast as a pattern."""
    if '":' in text or "':" in text:
        text = _NOT_DATA.sub(" ", text)
    return text.encode("ascii", "replace").translate(_SPACE_FOR_OTHERS).decode().split()


def _name_in(word: str) -> str:
    """Return `word` without the punctuation after it if it looks like a name, or else nothing."""
    if word.isalpha() and word[1:].islower():  # most words are, and the pattern is slow
        return ""
    name = word.rstrip(".-/")
    if _MIN_NAME_LENGTH <= len(name) <= _MAX_NAME_LENGTH and _NAME_LIKE.search(name):
        return name
    return ""


def _weighted_texts(step: Step) -> Iterator[tuple[str, int]]:
    """Yield each text in a step that may have names in it, with the weight of those names."""
    for message in step.messages:
        weight = _USED_WEIGHT if role_of(message) == "assistant" else _SEEN_WEIGHT
        ids = [call_id for call_id, _ in tool_parts(message)]
        blanked = {key: "" for key in _ID_KEYS if key in message}
        for text in Contents(message | blanked).texts:
            if text not in ids:
                yield text, weight
