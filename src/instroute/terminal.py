"""Options and output for commands, instroute's own and plugins'."""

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
    help="Read only this library folder.",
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
    """Colour text, unless the user wants none. `click.echo` takes it off again for a pipe or a file."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, fg=colour, bold=bold or None)


def say(text: str = "") -> None:
    """Print text that may hold the user's own."""
    click.echo(printable(text))


def say_paragraph(text: str, indent: str = "", hanging: str = "") -> None:
    """Print text in lines that fit a narrow terminal. `indent` is for the first line, and `hanging` for the others."""
    say("\n".join(_wrapped(one_line(text), indent, hanging)))


def say_lines(text: str) -> None:
    """Print a report that has a statement in each line. Only a terminal gets the long ones broken."""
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
    separator = " " if columns(f"{lines[-1]} {command}") <= WIDTH else "\n  "
    click.echo("\n".join(lines) + separator + styled(command, "cyan"))


def say_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say_table(heads: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """Print aligned columns, with numbers to the right. A row that is too wide takes more lines."""
    cells = [[_cell_text(cell) for cell in row] for row in rows]
    to_right = [isinstance(cell, int) for cell in (rows[0] if rows else heads)]
    head, *body = table_lines([heads, *cells], to_right, WIDTH)
    click.echo(styled("\n".join(head), bold=True))
    for lines in body:
        click.echo("\n".join(lines))


def _cell_text(cell: str | int) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return printable(cell.replace("\n", " ").replace("\t", " "))


def say_faults(faults: Sequence[Fault], label: str = "", *, err: bool = True) -> None:
    """Print faults as "file:line: label: message", and a message that many share only once."""
    by_message: dict[str, list[str]] = {}
    for fault in faults:
        by_message.setdefault(fault.message, []).append(_place_of(fault))
    for message, repeated in by_message.items():
        places = list(dict.fromkeys(repeated))
        shown = len(places) if len(places) <= _MAX_SEPARATE_FAULTS else 1
        for place in places[:shown]:
            lead = " ".join(f"{part}:" for part in (place, label) if part)
            say_labelled(lead, message, "yellow" if label == "warning" else "red", err=err)
        if others := places[shown:]:
            more = ", …" if len(others) > _MAX_OTHER_PLACES else ""
            text = f"  The same in {len(others):,} more places: {', '.join(others[:_MAX_OTHER_PLACES])}{more}"
            click.echo(_fitted(text, err=err), err=err)


def _place_of(fault: Fault) -> str:
    return one_line(f"{fault.file}:{fault.line}" if fault.line else fault.file)


def say_labelled(label: str, text: str, colour: str, hanging: str = "  ", *, err: bool = False) -> None:
    """Print a statement after a coloured label. Only a terminal gets it broken into lines."""
    label = printable(label)
    lines = _fitted(f" {one_line(text)}" if label else one_line(text), label, hanging, err=err)
    click.echo(styled(label, colour) + lines.removeprefix(label), err=err)


def _fitted(line: str, indent: str = "", hanging: str = "  ", *, err: bool = False) -> str:
    """Break a line for a terminal. In a pipe it stays whole, for editors and grep."""
    stream = sys.stderr if err else sys.stdout
    if not stream.isatty():
        return indent + line
    return "\n".join(_wrapped(line, indent, hanging))


def _wrapped(text: str, indent: str = "", hanging: str = "") -> list[str]:
    """Break printable text, but not at a space in the name of this folder, the home folder or one above them."""
    with suppress(OSError):  # the working folder may be gone
        for name in re.split(r"[/\\]", os.getcwd() + os.sep + os.path.expanduser("~")):
            text = text.replace(name, name.replace(" ", "\0"))
    return [line.replace("\0", " ") for line in wrap(text, WIDTH, indent, hanging)]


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


def wrap(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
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


def table_lines(rows: Sequence[Sequence[str]], to_right: Sequence[bool], width: int) -> list[list[str]]:
    """Return the lines of each row. The first row has the heads."""
    widths = _column_widths(rows, to_right, width)
    table = []
    for row in rows:
        cells = list(map(_cell_lines, row, widths, to_right))
        table.append([line for parts in zip_longest(*cells, fillvalue="") for line in _placed(parts, widths, width)])
    return table


def _hung(word: str, hanging: str, width: int) -> str:
    """Indent a long word less, if it then fits."""
    room = width - columns(word)
    return (hanging[:room] if room >= 0 else hanging) + word


def _character_columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _words(text: str, room: int) -> Iterator[str]:
    """Yield each word with the spaces before it. Prose in a script without spaces may break anywhere."""
    for word in re.findall(_WORD, text):
        bare = word.lstrip(" ")
        may_be_copied = bare.isascii() or re.search(r"[/\\` ]|\.[a-z]", bare)
        if columns(bare) <= room or may_be_copied:
            yield word
        else:
            yield from re.findall(r" *[!-~]+| *.", word)


def _column_widths(rows: Sequence[Sequence[str]], to_right: Sequence[bool], width: int) -> list[int]:
    """Narrow the widest columns of text until the last column has room."""
    *widths, last = (max(map(columns, column)) for column in zip(*rows, strict=True))
    room = width - len(_GAP) * len(widths)
    while sum(widths) + min(last, _MIN_LAST_COLUMN) > room:
        narrowable = [at for at, each in enumerate(widths) if not to_right[at] and each > columns(rows[0][at])]
        if not narrowable:
            break
        widths[max(narrowable, key=widths.__getitem__)] -= 1
    return [*widths, min(last, max(room - sum(widths), 1))]


def _cell_lines(cell: str, room: int, to_right: bool) -> list[str]:
    if to_right:
        return [" " * (room - columns(cell)) + cell]
    return wrap(cell, room) if " " in cell else [cell]  # a name stays whole, in any script


def _placed(cells: Sequence[str], widths: Sequence[int], width: int) -> Iterator[str]:
    """Put each cell in its column. After one that runs over, the row goes on in the next line."""
    line = ""
    start = 0
    for cell, room in zip(cells, widths, strict=True):
        place = max(0, min(start, width - columns(cell)))
        start += room + len(_GAP)
        if not cell:
            continue
        if line and columns(line + _GAP) > place:
            yield line
            line = ""
        line += " " * (place - columns(line)) + cell
    yield line
