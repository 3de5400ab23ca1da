"""Reads the lines of a log: the time, severity and template of each, and the traceback of an error."""

import re
from enum import IntEnum

MAX_LINE = 1000  # the rest of a longer line is ignored
PYTHON_TRACEBACK = "Traceback (most recent call last)"
MAX_TRACEBACK = 16_000  # characters

_PYTHON_EXCEPTION = re.compile(r"(?:\w++\.)*+[A-Z]\w*+(?:: |$)")
_PYTHON_CHAINING = ("During handling of", "The above exception")
_GO_PANIC = ("panic:", "fatal error:")
_GO_FRAME = re.compile(r"goroutine \d|[\w./*()-]+\(.*\)\s*$")
_CAUSE = re.compile(r"(?:Caused by: )?[\w.$]*(?:Error|Exception|Interrupt|Exit)\b")
_LOCATION = re.compile(r'File "(?P<python_file>[^"]+)", line (\d+)|([^\s(]+\.\w+):(\d+)')


class Severity(IntEnum):
    FATAL = 0
    ERROR = 1
    WARNING = 2
    ROUTINE = 3
    FRAME = 4  # a blank line, or one that continues the line above


_COLOUR = re.compile(r"\x1b\[[\d;]*+[A-Za-z]")
_TIME = re.compile(
    r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:[A-Z][a-z]{2} +\d\d? |\d++[-/]\w++[-/]\d++[T :_]+)?"
    r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d)?"
)
_LEADING_TIME = re.compile(rf"\A\[?{_TIME.pattern}\]? ?")
_VALUE = re.compile(r"(?<![\w.])(?:[a-fA-F]*+\d[\w.:+~-]*+)|\d++")
_LEVEL = re.compile(
    r"\b(TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERR(?:OR)?|SEVERE|FATAL|CRIT(?:ICAL)?|PANIC|EMERG)\b"
    r"|(?i:(?:(?:level|severity)\W?[=:] ?\W?|[\[:](?=\w++\]))(trace|debug|info|notice|warn|err|fatal|crit|panic|emerg))"
)
_GLOG = re.compile(r"[FEWI]\d{4} \d\d:")
_BY_GLOG_LETTER = {"F": Severity.FATAL, "E": Severity.ERROR, "W": Severity.WARNING, "I": Severity.ROUTINE}
_BY_LEVEL_PREFIX = {
    "war": Severity.WARNING,
    "err": Severity.ERROR,
    "sev": Severity.ERROR,
    "fat": Severity.FATAL,
    "cri": Severity.FATAL,
    "pan": Severity.FATAL,
    "eme": Severity.FATAL,
}
_FATAL = re.compile(r"\b(?:fatal|panic(?:ked)?|segfault)\b")
_ERROR = re.compile(
    r"""(?<![\w/.-])(?<!\b0\ )(?<!\bno\ )(?:errors?|fail(?:ed|ures?)?|exception|traceback)(?![\w/-]|\.\w)
    (?!["']?\ ?[=:]\ ?(?:0\b|null|none|nil|false|""|\[\]))
    |\w(?:error|exception)(?::|$)|http/[\d.]+"\ 5\d\d\b""",
    re.VERBOSE,
)
_FRAME = re.compile(r'\s+(?:at |File "|\.\.\. \d|\S+\.go:\d|from \S+:\d|\d+: |raise |throw |[~^]+$)')
_ERROR_HINT = re.compile(r'err|fatal|fail|exception|panic|crit|severe|emerg|traceback|segf|" 5|^[ef]\d{4} ')


def message_of(line: str) -> str:
    """Return `line` without its colours and the time that it opens with."""
    line = _COLOUR.sub("", line[:MAX_LINE])
    return _LEADING_TIME.sub("", line, count=1)


def time_of(text: str, reach: int = 120) -> str:
    time = _TIME.search(text, 0, reach)
    if time is None:
        return ""
    return time[0]


def may_be_an_error(line: str) -> bool:
    """Return whether `line` has any sign of an error. This is much quicker than `severity_of`."""
    return bool(_ERROR_HINT.search(line[:MAX_LINE].lower()))


def severity_of(message: str) -> Severity:
    """Judge a message by the level that it states, or else by the words in it."""
    if not message.strip() or _FRAME.match(message):
        return Severity.FRAME
    if _GLOG.match(message):
        return _BY_GLOG_LETTER[message[0]]
    level = _LEVEL.search(message, 0, 200)
    if level is None:
        return _severity_by_words(message.lower())
    name = level[1] or level[2]
    return _BY_LEVEL_PREFIX.get(name[:3].lower(), Severity.ROUTINE)


def _severity_by_words(message: str) -> Severity:
    if _FATAL.search(message):
        return Severity.FATAL
    if _ERROR.search(message):
        return Severity.ERROR
    if "warning" in message:
        return Severity.WARNING
    if message.startswith("\t") or message[:4].isspace():
        return Severity.FRAME
    return Severity.ROUTINE


def template_words(message: str) -> tuple[str, ...]:
    """Return the first words of `message`, with # for each number and identifier."""
    masked = _VALUE.sub("#", message[:300])
    spaced = masked.replace('","', '", "')  # minified JSON would be one word
    return tuple(spaced.split()[:30])


def traceback_above(text: str, offset: int, message: str) -> list[str]:
    """Return the traceback above `message`, the line at `offset`, if that line is a Python exception."""
    if not _PYTHON_EXCEPTION.match(message):
        return []
    start = text.rfind(PYTHON_TRACEBACK, max(offset - MAX_TRACEBACK, 0), offset)
    if start < 0:
        return []
    trace = text[start:offset].split("\n")[:-1]
    if all(_is_indented(message_of(line)) for line in trace[1:]):
        return trace
    return []


def traceback_below(error: str, following: list[str]) -> list[str]:
    """Return the traceback below `error`: those of the `following` messages that belong to it."""
    length = 0
    in_python_frames = error.startswith(PYTHON_TRACEBACK)
    for position, line in enumerate(following):
        if not line.strip() or line.startswith(_PYTHON_CHAINING):
            continue
        follows_a_gap = length < position
        if line.startswith(PYTHON_TRACEBACK) and (position == 0 or follows_a_gap):
            in_python_frames = True
        elif in_python_frames and not _is_indented(line):
            in_python_frames = False  # this is the exception, whatever its name
        elif not _continues(error, line, position, has_frames=length > 0):
            break
        length = position + 1
    return following[:length]


def _continues(error: str, line: str, position: int, has_frames: bool) -> bool:
    if _is_indented(line):
        return has_frames or severity_of(line) == Severity.FRAME
    if line.startswith("Caused by"):
        return True
    if position == 0 and _CAUSE.match(line) and not _CAUSE.match(error):
        return True
    return error.startswith(_GO_PANIC) and bool(_GO_FRAME.match(line))


def root_cause(trace: list[str]) -> str:
    """Return the last line that names an exception, or "" if there is none."""
    return next(filter(_CAUSE.match, reversed(trace)), "")


def innermost_frame(trace: list[str]) -> str:
    """Return where the error was raised, as "file:line", or "" if the traceback does not say."""
    frames = filter(_is_indented, trace)
    locations = list(filter(None, map(_LOCATION.search, frames)))
    if not locations:
        return ""
    innermost = locations[0]
    if innermost["python_file"]:  # Python lists it last
        innermost = locations[-1]
    return ":".join(filter(None, innermost.groups()))


def _is_indented(line: str) -> bool:
    return line[:1].isspace()
