"""`instroute compile`."""

import click

from instroute.errors import InstrouteError
from instroute.terminal import examples, say, say_result
from instroute.text.display import one_line


@click.command("compile", epilog=examples("compile"))
def command() -> None:
    """Index a library that is too large for the hook to index.

    The hook tells you when this is needed. You can run it in any folder.
    """
    from instroute.index.compiler.workload import compile_postponed  # `instroute --help` loads every command

    outcomes = list(compile_postponed())
    if not outcomes:
        say("Nothing is waiting to be compiled.")
    for library, is_saved in outcomes:
        if not is_saved:
            raise InstrouteError("could not be compiled. Check the disk's space, and run `instroute check`.", library)
        say_result(one_line(f"Compiled {library}."))
