"""The one place where an exception in a command becomes a message."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from instroute.errors import Fault, InstrouteError
from instroute.terminal import say_faults, say_labelled

_HANDLED_BY_CLICK = (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError, EOFError)


@contextmanager
def error_boundary(ctx: click.Context) -> Iterator[None]:
    """Print an exception as a fault, and exit with status 1."""
    try:
        yield
    except click.UsageError as error:
        if error.ctx and not isinstance(error, click.exceptions.NoArgsIsHelpError):
            _say_usage_error(error, error.ctx)
            raise click.exceptions.Exit(error.exit_code) from error
        raise
    except _HANDLED_BY_CLICK:
        raise
    except Exception as error:
        say_faults([_fault_for(error, ctx.invoked_subcommand)])
        raise click.exceptions.Exit(1) from error


def _say_usage_error(error: click.UsageError, ctx: click.Context) -> None:
    """Click would put the mistake last, in one line of any length."""
    say_labelled("Error:", error.format_message(), "red", err=True)
    click.echo(f"{ctx.get_usage()}\nFor options and examples: {ctx.command_path} --help", err=True)


def _fault_for(error: Exception, command: str | None) -> Fault:
    if isinstance(error, OSError) and error.filename:
        return Fault(str(error.filename), 0, f"{error.strerror}.")
    if isinstance(error, InstrouteError):
        return error.fault
    if isinstance(error, OSError):
        return Fault("", 0, str(error))

    from instroute.storage.error_log import unexpected_fault  # slow to import, and rarely needed

    step = f"instroute {command}" if command else "instroute"
    return unexpected_fault(step, error)
