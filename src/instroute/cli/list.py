"""`instroute list` shows the instructions of the libraries in use."""

import textwrap

import click

from instroute.cli.inputs import router_for
from instroute.library.schema import ONCE, SENDING_KEYS, item_text
from instroute.routing.inventory import Inventory, ListedFile, read_inventory
from instroute.terminal import (
    examples,
    exit_on,
    json_option,
    library_option,
    say,
    say_faults,
    say_json,
    say_lines,
    say_next,
    say_paragraph,
    say_result,
    say_table,
)
from instroute.text.display import counted
from instroute.text.tokens import ENCODING

_TRIGGERS_WIDTH = 70
_MARKS = {
    "[always]": "is sent at the start of every conversation.",
    "[default]": "is sent when a prompt matches no instruction.",
    "[deny]": "forbids the edits, commands and tools that it names.",
    "[deny once]": "holds an edit, command or tool that it names, but lets a repeat run.",
    "[pause]": "holds an edit, command or tool that it names, until the agent has read it.",
    "[user]": "is from your own library, which applies to every project.",
}


@click.command("list", epilog=examples("list"))
@library_option
@json_option
def command(library: str | None, as_json: bool) -> None:
    """List the instructions, with their sizes and what brings each."""
    router = router_for(library)
    inventory = read_inventory(router)
    if as_json:
        say_json(_as_json(inventory))
    else:
        _, folder = router.libraries[-1]
        _report(inventory, folder)
    exit_on(inventory.faults)


def _as_json(inventory: Inventory) -> dict[str, object]:
    return {
        "instructions": [_file_as_json(file) for file in inventory.files],
        "tokens": inventory.tokens,
        "encoding": ENCODING,
        "left_out": [file._asdict() for file in inventory.left_out],
        "faults": inventory.faults,
        "warnings": inventory.warnings,
    }


def _file_as_json(file: ListedFile) -> dict[str, object]:
    fields = file._asdict()
    del fields["triggers"]
    return fields | file.triggers


def _report(inventory: Inventory, folder: str) -> None:
    if inventory.files:
        _report_files(inventory)
    else:
        say_paragraph(f"No instructions yet. Add Markdown files to {folder}/instructions.")
        say_next("To start one:", "instroute new NAME")
    if inventory.left_out:
        say("")
        say_table(["left out", "why"], [(file.name, file.why) for file in inventory.left_out])
    say_faults(inventory.warnings, "warning")


def _report_files(inventory: Inventory) -> None:
    rows = [(file.name, file.tokens, _describe_triggers(file)) for file in inventory.files]
    say_result(f"{counted(len(rows), 'instruction')}, {inventory.tokens:,} tokens.")
    say()
    say_table(["instruction", "tokens", "what brings it: keywords, paths and `commands`"], rows)
    meanings = [f"{mark} {meaning}" for mark, meaning in _MARKS.items() if any(mark in row[2] for row in rows)]
    if meanings:
        say_lines("\n".join(["", *meanings]))


def _describe_triggers(file: ListedFile) -> str:
    marks = []
    values: list[str] = []
    for name, key in SENDING_KEYS.items():
        if key.is_list:
            values += [key.listed_as.format(item_text(item)) for item in file.triggers[name]]
        elif file.triggers[name] == ONCE:
            marks.append(f"[{name} {ONCE}]")
        elif file.triggers[name]:
            marks.append(key.listed_as)
    if file.library == "user":
        marks.append("[user]")
    text = " ".join([*sorted(marks), ", ".join(values)])
    return textwrap.shorten(text, _TRIGGERS_WIDTH, placeholder=" …") or "a prompt that is like its text"
