"""The commands `instroute memory` and `instroute mcp`. Each imports its work when it runs, to keep `--help` quick."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from instroute import InstrouteError
from instroute.terminal import (
    KEEPING_NOTES,
    examples,
    json_option,
    listed_under,
    say,
    say_faults,
    say_json,
    say_lines,
    with_progress,
)
from instroute.text.files import decode_piped

if TYPE_CHECKING:
    from instroute.plugins.memory.answers import Fetched, Found, Timeline
    from instroute.plugins.memory.api import Memory

_MAX_FAULTS = 3

tag_option = click.option("--tag", "tags", multiple=True, metavar="TAG", help="A tag of the note. May be repeated.")


@listed_under(KEEPING_NOTES)
@click.group(epilog=examples("memory init", "memory search retry policy"))
def memory() -> None:
    """Keep notes across conversations, and find them cheaply."""


@memory.command(epilog=examples("memory init", "memory init --dir ~/vault"))
@click.option("--dir", "folder", type=click.Path(exists=True, file_okay=False), help="Use an existing folder of notes.")
@json_option
def init(folder: str | None, as_json: bool) -> None:
    """Turn memory on for this project."""
    from instroute.plugins.memory.memory_init import set_up

    text, done = set_up(folder)
    if as_json:
        say_json(done)
    else:
        say_lines(text)


@memory.command(epilog=examples("memory search retries --type decision", "memory search -- --force"))
@click.argument("query", nargs=-1)
@tag_option
@click.option("--type", help="Only notes of this type.")
@click.option("--since", metavar="DATE", help="Only notes from this day on.")
@click.option("--file", metavar="PATH", help="Only notes about this file or folder.")
@click.option("--lines", is_flag=True, help="Add the matching lines.")
@click.option("--limit", type=click.IntRange(1), default=7, show_default=True, help="The most notes to list.")
@json_option
def search(query: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """Find notes: one line for each, with its id."""
    notes = _open_memory()
    _show(notes.search(" ".join(query), **filters), as_json)
    say_faults(notes.faults[:_MAX_FAULTS])


@memory.command(epilog=examples("memory timeline ID"))
@click.argument("id")
@json_option
def timeline(id: str, as_json: bool) -> None:
    """Show what came before and after a note, and its links."""
    _show(_open_memory().timeline(id), as_json)


@memory.command(epilog=examples("memory get ID", "memory get ID --outline"))
@click.argument("ids", nargs=-1, required=True)
@click.option("--section", metavar="HEADING", help="Only this section.")
@click.option("--field", metavar="NAME", help="Only this frontmatter field.")
@click.option("--outline", is_flag=True, help="Only the headings.")
@click.option("--budget", type=click.IntRange(1), default=4000, show_default=True, help="The most tokens to print.")
@json_option
def get(ids: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Print notes in full."""
    _show(_open_memory().get(*ids, **options), as_json)


@memory.command(epilog=examples('memory add "Retry twice" --type decision < note.md'))
@click.argument("title")
@click.option("--type", help="Such as decision, task or correction.", default="")
@click.option("--replaces", metavar="ID", help="The note that this one outdates.")
@tag_option
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file that it is about. May be repeated.")
@json_option
def add(title: str, as_json: bool, **fields: Any) -> None:
    """Save the text on stdin as a note, and print its id."""
    note_id = _open_memory().add(title, _read_stdin(), warn=_warn, **fields)
    if as_json:
        say_json({"id": note_id})
    else:
        say(note_id)


@memory.command(epilog=examples('memory close ID "Shipped in 2.1"'))
@click.argument("id")
@click.argument("reason", default="")
@json_option
def close(id: str, reason: str, as_json: bool) -> None:
    """Close a task, by adding a note that says so."""
    task = _open_memory().close_task(id, reason, warn=_warn)
    if as_json:
        say_json(task._asdict())
    else:
        say(task.line())


@listed_under(KEEPING_NOTES)
@click.command(epilog=examples("mcp    # as the command of a server in an MCP client"))
def mcp() -> None:
    """Run the MCP server for the notes and the instructions."""
    try:
        from instroute.plugins.memory.mcp_server import build_server
    except ImportError as error:
        raise InstrouteError(f"This needs the MCP SDK ({error}). Install instroute with its extra: [mcp].") from error
    build_server().run("stdio")


def _open_memory() -> Memory:
    from instroute.plugins.memory.api import Memory

    return Memory(progress=lambda paths: with_progress(paths, "Indexing notes"))


def _warn(message: str) -> None:
    click.echo(message, err=True)


def _read_stdin() -> str:
    if sys.stdin.isatty():
        return ""
    try:
        return decode_piped(sys.stdin.buffer.read())
    except UnicodeDecodeError as error:
        raise InstrouteError("The body on stdin is not UTF-8 text. Convert it, and add it again.") from error


def _show(answer: Found | Timeline | Fetched, as_json: bool) -> None:
    if as_json:
        say_json(answer.as_json())
    else:
        say(answer.text)
