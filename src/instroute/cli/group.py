"""Finding and listing the subcommands, and turning their exceptions into messages. Each is imported when needed."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import click

from instroute.contract.discovery import installed_plugins
from instroute.errors import Fault, InstrouteError, did_you_mean
from instroute.terminal import (
    KEEPING_NOTES,
    SAVING_TOKENS,
    SEEING_RESULTS,
    SETTING_UP,
    WRITING_RULES,
    say_faults,
    say_labelled,
    styled,
)
from instroute.text.display import one_line

# The commands under each heading of --help. Each is the `command` of the module with its name.
_CORE_COMMANDS: dict[str, tuple[str, ...]] = {
    SETTING_UP: ("init", "brief", "install", "uninstall", "doctor", "compile", "plugins"),
    WRITING_RULES: ("new", "learn", "list", "route", "check", "eval", "schema"),
    SAVING_TOKENS: (),
    SEEING_RESULTS: ("last", "stats", "replay"),
    KEEPING_NOTES: (),
}
_CORE_NAMES = [name for names in _CORE_COMMANDS.values() for name in names]
_HANDLED_BY_CLICK = (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError, EOFError)


class LazyGroup(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        _set_encodings()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_CORE_NAMES, *_plugin_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _CORE_NAMES:
            # Most commands are named after their plugin, so ask that one first: the others may not need to load.
            commands, _ = _ask_plugins(only=cmd_name)
            return commands.get(cmd_name) or _plugin_commands().get(cmd_name)
        command: click.Command = import_module(f"instroute.cli.{cmd_name}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Suggest a command for an unknown name. Click cannot, since the commands are loaded lazily."""
        name = args[0]
        is_unknown = not name.startswith("-") and self.get_command(ctx, name) is None
        if is_unknown and not ctx.resilient_parsing:
            _warn_of_failed_plugins()
            suggestion = did_you_mean(name, self.list_commands(ctx), "")
            ctx.fail(one_line(f'No such command "{name}". {suggestion}'))
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Open with what instroute is for, and put the commands before the options."""
        formatter.write_text(self.help or "")
        formatter.write_paragraph()
        self.format_usage(ctx, formatter)
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(self.epilog or "")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _warn_of_failed_plugins()
        for heading, names in _sections().items():
            rows = self._help_rows(ctx, names, formatter.width)
            if rows:
                with formatter.section(styled(one_line(heading), bold=True)):
                    formatter.write_dl(rows)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _error_boundary(ctx):  # --help is answered here, and imports every command
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _error_boundary(ctx):
            return super().invoke(ctx)

    def _help_rows(self, ctx: click.Context, names: Sequence[str], width: int) -> list[tuple[str, str]]:
        """Return each command's name and summary. The names are padded, so that all sections line up."""
        name_width = max(map(len, self.list_commands(ctx)))
        summary_width = width - name_width - 6  # as in click's own list
        rows = []
        for name in names:
            command = _plugin_commands().get(name) or self.get_command(ctx, name)
            if command and not command.hidden:
                rows.append((name.ljust(name_width), command.get_short_help_str(summary_width)))
        return rows


def _set_encodings() -> None:
    """Write UTF-8 to a pipe or a file. On a terminal, escape the characters that its encoding lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _sections() -> dict[str, list[str]]:
    """Return the commands under each heading."""
    sections = {heading: list(names) for heading, names in _CORE_COMMANDS.items()}
    for name, command in _plugin_commands().items():
        heading = getattr(command, "help_heading", None) or "From plugins"
        sections.setdefault(str(heading), []).append(name)
    return sections


def _plugin_commands() -> dict[str, click.Command]:
    """Return the commands that plugins add. A plugin cannot replace a core command."""
    commands, _ = _ask_plugins()
    return {name: command for name, command in commands.items() if name not in _CORE_NAMES}


def _warn_of_failed_plugins() -> None:
    """Say why some commands may be missing."""
    _, faults = _ask_plugins()
    say_faults(faults, "warning")


@cache
def _ask_plugins(only: str | None = None) -> tuple[dict[str, click.Command], list[Fault]]:
    """Ask every installed plugin for its commands, or just the plugin called `only`."""
    # Imported late, since most core commands do without pluggy.
    from instroute.contract.registry import Registry

    plugins = {name: module for name, module in installed_plugins().items() if only in (None, name)}
    registry = Registry(plugins, {})
    commands = {command.name or "": command for command in registry.commands()}
    return commands, registry.faults


@contextmanager
def _error_boundary(ctx: click.Context) -> Iterator[None]:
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
    """Print the mistake first, and wrapped. Click would print it last, in one line of any length."""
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

    return unexpected_fault(f"instroute {command or ''}".strip(), error)
