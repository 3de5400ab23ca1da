"""`instroute check` prints what `cli.checks` finds."""

import click

from instroute.cli.compiled_library import compile_in_memory
from instroute.cli.inputs import router_for
from instroute.errors import Fault
from instroute.terminal import examples, json_option, library_option, say_faults, say_json, say_result
from instroute.text.display import counted


@click.command("check", epilog=examples("check", "check --strict"))
@click.argument("files", nargs=-1, expose_value=False)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@library_option
@json_option
def command(strict: bool, library: str | None, as_json: bool) -> None:
    """Find mistakes in the library.

    FILES, as pre-commit passes them, are ignored: an edit to one file can break another.
    """
    # Imported late, since `instroute --help` loads every command.
    from instroute.cli.checks import find_errors, find_warnings

    compiled = compile_in_memory(router_for(library).libraries)
    errors = find_errors(compiled)
    warnings = find_warnings(compiled)
    if as_json:
        say_json({"errors": errors, "warnings": warnings})
    else:
        _report(len(compiled.instructions), errors, warnings)
    if errors or (strict and warnings):
        raise click.exceptions.Exit(1)


def _report(instructions: int, errors: list[Fault], warnings: list[Fault]) -> None:
    counts = [
        counted(instructions, "instruction"),
        counted(len(errors), "error"),
        counted(len(warnings), "warning"),
    ]
    colour = "green"
    if errors:
        colour = "red"
    elif warnings:
        colour = "yellow"
    say_result(", ".join(counts) + ".", colour)
    say_faults(errors, "error", err=False)
    said = {fault.row() for fault in errors}
    say_faults([fault for fault in warnings if fault.row() not in said], "warning", err=False)
