"""`instroute init` sets a project up, through `setup.initialize`."""

from pathlib import Path

import click

from instroute.hosts import DEFAULT_HOST
from instroute.hosts.setup import host_setups
from instroute.project.files import one_writer
from instroute.setup.plugin_plans import plugin_options
from instroute.setup.starters import STARTERS
from instroute.terminal import examples, json_option, say_json, say_lines


@click.command("init", epilog=examples("init", "init --host codex --starter code"))
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--starter",
    type=click.Choice(STARTERS),
    help="The ready-made rules to copy in. The default is `notes` in an Obsidian vault, "
    "`none` if the project has rules of its own, and otherwise `code`.",
)
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(list(host_setups())),
    help=f"A coding agent to register with. By default: each that the project uses, or else {DEFAULT_HOST}.",
)
@click.option("--adopt", is_flag=True, help="Also send other tools' rules, such as those in .cursor/rules.")
@json_option
def command(
    folder: Path | None, starter: str | None, hosts: tuple[str, ...], adopt: bool, as_json: bool, **options: object
) -> None:
    """Create .instroute/ for your rules, and register the hook.

    This sets up FOLDER, or else the project that you are in. It is safe to run again.
    The hook goes in the project's own settings, such as .claude/settings.local.json, and not in your home folder.
    """
    # Imported late, since `instroute --help` loads every command.
    from instroute.cli.init_report import report_json, report_text
    from instroute.setup.initialize import initialize

    with one_writer():
        done = initialize(folder, starter, hosts=hosts, adopt=adopt, options=options)
    if as_json:
        say_json(report_json(done))
    else:
        say_lines(report_text(done))


for option in plugin_options():
    command.params.insert(-1, option)  # --json stays last
