"""`instroute replay`. `instroute --help` loads this module, so those that do the work load late."""

from pathlib import Path

import click

from instroute.errors import InstrouteError
from instroute.project.boundary import real_path
from instroute.project.root import find_root
from instroute.terminal import examples, exit_on, json_option, library_option, say_json


@click.command("replay", epilog=examples("replay", "replay --plan CLAUDE.md"))
@click.argument("transcripts", metavar="[TRANSCRIPT]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--plan",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Try a split that is not written yet: a saved plan, or the file to split.",
)
@library_option
@json_option
def command(transcripts: tuple[Path, ...], plan: Path | None, library: str | None, as_json: bool) -> None:
    """Run past conversations through the library.

    It takes this project's Claude Code and Codex conversations, or the files and folders that you name.
    Without any, it takes the latest commits. Nothing is changed, and nothing in a transcript is run.
    """
    from instroute.cli.replay_output import report_as_json, say_report
    from instroute.replay.run import replay

    root = Path(find_root(real_path(Path.cwd())))
    report = replay(root, transcripts, planned=_planned_files(plan) if plan else {}, library=library)
    if transcripts and not report.conversations:
        raise InstrouteError("This holds no conversation. Name a transcript of Claude Code or Codex.", transcripts[0])
    if as_json:
        say_json(report_as_json(report))
    else:
        say_report(report, plan)
    exit_on(report.faults)


def _planned_files(plan: Path) -> dict[Path, str]:
    from instroute.routing.plugin_access import Plugins

    plugins = Plugins()
    files = plugins.first("instroute_planned_files", dict, plan=plan)
    if files is None:
        exit_on(plugins.faults)
        raise InstrouteError("No plugin can read this plan. See whether `instroute plugins` shows one as off.", plan)
    return files
