"""Options and output for commands, both instroute's own and those of plugins, laid out for a narrow terminal."""

import json
import os
import re
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TypeVar

import click

from instroute.errors import Fault
from instroute.text.display import one_line, printable

T = TypeVar("T")
C = TypeVar("C", bound=click.Command)
_MAX_SEPARATE_FAULTS = 2  # with one message
_MAX_OTHER_PLACES = 5
_SECONDS_BEFORE_PROGRESS = 0.5
WIDTH = 80

# The headings in `instroute --help`.
SETTING_UP = "Setting up"
WRITING_RULES = "Writing and testing rules"
SAVING_TOKENS = "Saving tokens"
SEEING_RESULTS = "Seeing what was sent and saved"
KEEPING_NOTES = "Keeping notes"

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
library_option = click.option(
    "--library",
    type=click.Path(exists=True, file_okay=False),
    envvar="INSTROUTE_LIBRARY",
    help="Use this folder of rules, in place of the usual ones.",
)
_GAP = "  "
_MIN_LAST_COLUMN = 30
# A command is one word: in backticks, or from a colon to the end of the text.
_WORD = r" *(?:(?<=: )instroute (?!.*\. [A-Z]).*|(?:`[^`]*`|[^ ])+)"


def listed_under(heading: str) -> Callable[[C], C]:
    """Put a plugin's command under this heading in `instroute --help`."""

    def mark(command: C) -> C:
        vars(command)["help_heading"] = heading
        return command

    return mark


def examples(*commands: str) -> str:
    """Return a command's `epilog`. Each example is what follows "instroute"."""
    return "\n".join(["\b", "Examples:", *(f"  instroute {command}" for command in commands)])


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """Colour `text`, unless the user has turned colours off. `click.echo` removes them for a pipe or a file."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, fg=colour, bold=bold or None)


def say(text: str = "") -> None:
    """Print `text` with its control characters escaped, since it may come from a file or a prompt."""
    click.echo(printable(text))


def say_paragraph(text: str, indent: str = "", hanging: str = "") -> None:
    """Print text in lines that fit a narrow terminal. `indent` is for the first line, and `hanging` for the others."""
    say("\n".join(_wrapped(one_line(text), indent, hanging)))


def say_lines(text: str) -> None:
    """Print a report with one statement a line. Long lines are wrapped only on a terminal."""
    for line in printable(text).split("\n"):
        indent = " " * (len(line) - len(line.lstrip(" ")))
        click.echo(_fitted(line, hanging=indent + "  "))


def say_result(text: str, colour: str | None = None) -> None:
    """Print the sentence that a command's output leads with."""
    click.echo(styled("\n".join(_wrapped(one_line(text))), colour, bold=True))


def say_next(lead: str, command: str, indent: str = "") -> None:
    """Print a command to run next. It is never broken, so that it can be copied."""
    lines = _wrapped(one_line(lead), indent, indent)
    command = printable(command)
    separator = " "
    if columns(f"{lines[-1]} {command}") > WIDTH:
        separator = "\n  "
    click.echo("\n".join(lines) + separator + styled(command, "cyan"))


def say_json(value: object) -> None:
    """Print `value` as JSON. It may contain faults."""
    click.echo(json.dumps(value, indent=2, default=Fault.as_json))


def say_table(heads: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """Print aligned columns, with numbers to the right. A row that is too wide takes more lines."""
    cells = [heads, *(list(map(_cell_text, row)) for row in rows)]
    to_right = [isinstance(cell, int) for cell in next(iter(rows), heads)]
    widths = _column_widths(cells, to_right)
    head, *body = (_row_text(row, widths, to_right) for row in cells)
    click.echo("\n".join([styled(head, bold=True), *body]))


def _cell_text(cell: str | int) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return printable(cell.replace("\n", " ").replace("\t", " "))


def say_faults(faults: Sequence[Fault], label: str = "", *, err: bool = True) -> None:
    """Print faults as "file:line: label: message", and a message that many share only once."""
    by_message: dict[str, list[str]] = {}
    for fault in faults:
        by_message.setdefault(fault.message, []).append(_place_of(fault))
    colour = "yellow" if label == "warning" else "red"
    for message, repeated in by_message.items():
        places = list(dict.fromkeys(repeated))
        others = []
        if len(places) > _MAX_SEPARATE_FAULTS:
            places, others = places[:1], places[1:]
        for place in places:
            lead = " ".join(f"{part}:" for part in (place, label) if part)
            say_labelled(lead, message, colour, err=err)
        if others:
            listed = ", ".join(others[:_MAX_OTHER_PLACES])
            if len(others) > _MAX_OTHER_PLACES:
                listed += ", …"
            click.echo(_fitted(f"  The same in {len(others):,} more places: {listed}", err=err), err=err)


def _place_of(fault: Fault) -> str:
    if fault.line:
        return one_line(f"{fault.file}:{fault.line}")
    return one_line(fault.file)


def say_labelled(label: str, text: str, colour: str, hanging: str = "  ", *, err: bool = False) -> None:
    """Print a statement after a coloured label. It is wrapped only on a terminal."""
    label = printable(label)
    lines = _fitted(f" {one_line(text)}" if label else one_line(text), label, hanging, err=err)
    click.echo(styled(label, colour) + lines.removeprefix(label), err=err)


def _fitted(line: str, indent: str = "", hanging: str = "  ", *, err: bool = False) -> str:
    """Wrap `line` on a terminal. In a pipe it stays whole, for editors and grep."""
    stream = sys.stderr if err else sys.stdout
    if not stream.isatty():
        return indent + line
    return "\n".join(_wrapped(line, indent, hanging))


def _wrapped(text: str, indent: str = "", hanging: str = "") -> list[str]:
    """Wrap printable text. Spaces in the path of the working folder or the home folder are not break points."""
    with suppress(OSError):  # the working folder may be gone
        for name in re.split(r"[/\\]", os.getcwd() + os.sep + os.path.expanduser("~")):
            text = text.replace(name, name.replace(" ", "\0"))
    return [line.replace("\0", " ") for line in _wrap(text, WIDTH, indent, hanging)]


def exit_on(faults: Sequence[Fault]) -> None:
    """Print the faults, and end with status 1 if there is one."""
    say_faults(faults)
    if faults:
        raise click.exceptions.Exit(1)


def with_progress(items: Sequence[T], label: str) -> Iterator[T]:
    """Yield `items`, and show a bar on a terminal once they have taken half a second."""
    start = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - start > _SECONDS_BEFORE_PROGRESS and sys.stderr.isatty():
            with click.progressbar(items[done:], label=label, file=sys.stderr) as bar:
                yield from bar
            return
        yield item


def columns(text: str) -> int:
    """Return how wide `text` is in a terminal."""
    if text.isascii():
        return len(text)
    return sum(map(_character_columns, text))


def _wrap(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    """Break one line into several. A path or a command that is wider than `width` stays whole."""
    lines = []
    line = indent
    for word in _words(text, width - len(hanging)):
        if line.strip() and columns(line + word) > width:
            lines.append(line)
            line = _hung(word.lstrip(" "), hanging, width)
        else:
            line += word
    return [*lines, line]


def _row_text(row: Sequence[str], widths: Sequence[int], to_right: Sequence[bool]) -> str:
    lines: list[str] = []
    for parts in zip_longest(*map(_cell_lines, row, widths, to_right), fillvalue=""):
        lines += _placed(parts, widths)
    return "\n".join(lines)


def _hung(word: str, hanging: str, width: int) -> str:
    """Indent the first word of a continuation line, by less than `hanging` if only that makes it fit."""
    room = width - columns(word)
    if room < 0:
        return hanging + word
    return hanging[:room] + word


def _character_columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 1


def _words(text: str, room: int) -> Iterator[str]:
    """Yield each word with the spaces before it. Prose in a script without spaces may break anywhere."""
    for word in re.findall(_WORD, text):
        bare = word.lstrip(" ")
        may_be_copied = bare.isascii() or re.search(r"[/\\` ]|\.[a-z]", bare)
        if columns(bare) <= room or may_be_copied:
            yield word
        else:
            yield from re.findall(r" *[!-~]+| *.", word)


def _column_widths(rows: Sequence[Sequence[str]], to_right: Sequence[bool]) -> list[int]:
    """Narrow the widest columns of text until the last column has room."""
    *widths, last = (max(map(columns, column)) for column in zip(*rows, strict=True))
    room = WIDTH - len(_GAP) * len(widths)
    while sum(widths) + min(last, _MIN_LAST_COLUMN) > room:
        narrowable = [at for at, each in enumerate(widths) if not to_right[at] and each > columns(rows[0][at])]
        if not narrowable:
            break
        widths[max(narrowable, key=widths.__getitem__)] -= 1
    return [*widths, min(last, max(room - sum(widths), 1))]


def _cell_lines(cell: str, room: int, to_right: bool) -> list[str]:
    if to_right:
        return [" " * (room - columns(cell)) + cell]
    if " " not in cell:  # a name stays whole, in any script
        return [cell]
    return _wrap(cell, room)


def _placed(cells: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    """Yield the lines of one row. After a cell that is wider than its column, the row continues on the next line."""
    line = ""
    start = 0
    for cell, room in zip(cells, widths, strict=True):
        place = max(0, min(start, WIDTH - columns(cell)))
        start += room + len(_GAP)
        if not cell:
            continue
        if line and columns(line + _GAP) > place:
            yield line
            line = ""
        line += " " * (place - columns(line)) + cell
    yield line
