"""`instroute check` prints what `cli.checks` finds."""

import click

from instroute.cli.inputs import router_for
from instroute.terminal import examples, json_option, library_option, say_faults, say_json, say_result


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
    from instroute.cli.checks import check_library

    checked = check_library(router_for(library))
    if as_json:
        say_json({"errors": checked.errors, "warnings": checked.warnings})
    else:
        colour = "yellow" if checked.warnings else "green"
        say_result(checked.verdict, "red" if checked.errors else colour)
        say_faults(checked.errors, "error", err=False)
        say_faults(checked.warnings, "warning", err=False)
    if checked.errors or (strict and checked.warnings):
        raise click.exceptions.Exit(1)
