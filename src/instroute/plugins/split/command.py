"""The commands `split` and `join`. `instroute --help` loads this module, so it imports the others late."""

from pathlib import Path

import click

from instroute.project.files import one_writer, write_new
from instroute.terminal import SAVING_TOKENS, examples, json_option, listed_under, say, say_json, say_lines

_MAX_CONVERSATIONS = 100  # the latest, so that `split` stays quick


@listed_under(SAVING_TOKENS)
@click.command("split", epilog=examples("split CLAUDE.md", "split CLAUDE.md --write"))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="Save the plan to this new file.")
@click.option("--plan", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Use this saved plan.")
@click.option("--write", is_flag=True, help="Carry the plan out.")
@click.option("--undo", is_flag=True, help="Take the last split back, if nothing was edited since.")
@click.option("--brief", is_flag=True, help="Print what an agent needs in order to write the plan.")
@json_option
def split_command(
    file: Path, save: Path | None, plan: Path | None, write: bool, undo: bool, brief: bool, as_json: bool
) -> None:
    """Split a long CLAUDE.md into a core and topics.

    FILE may be any Markdown file of the project. Without --write, this only shows the plan.
    """
    if undo and (save or plan or write):
        raise click.UsageError("--undo goes without --save, --plan and --write.")
    if brief:
        from instroute.plugins.split.agent_brief import brief_for

        say(brief_for(file))
    elif undo:
        with one_writer():
            _undo(file, as_json)
    elif write:
        with one_writer():
            _split(file, save, plan, write, as_json)
    else:
        _split(file, save, plan, write, as_json)


def _split(file: Path, save: Path | None, plan: Path | None, write: bool, as_json: bool) -> None:
    from instroute.plugins.split import split_output as output
    from instroute.plugins.split.applying import write_split
    from instroute.plugins.split.splitting import plan_split
    from instroute.plugins.split.topic_plan import dump_plan
    from instroute.toolkit.replay import replay

    split = plan_split(file, plan)
    trial = without_hook = None
    if split.topics:
        if save:
            write_new(save, dump_plan(split.source, split.topics))
        trial = replay(split.root, planned=split.files, latest=_MAX_CONVERSATIONS)
        if write:
            without_hook = write_split(split)

    if as_json:
        output.print_split_json(split, trial, without_hook)
    elif trial is None:
        output.print_why_whole(split, file)
    else:
        output.print_topics(split, trial)
        if without_hook:
            output.print_outcome(without_hook, file)
        else:
            output.print_next_step(file, save or plan)


def _undo(file: Path, as_json: bool) -> None:
    from instroute.plugins.split.applying import undo_split

    removed = undo_split(file)
    if as_json:
        say_json({"file": str(file), "removed": removed})
    else:
        say_lines(f"Restored {file}, and removed its topics: {', '.join(removed)}.")


@listed_under(SAVING_TOKENS)
@click.command("join", epilog=examples("join CLAUDE.md"))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Without a record of a split, take the instructions that FILE links to.")
@json_option
def join_command(file: Path, force: bool, as_json: bool) -> None:
    """Put the topics of a split file back into it.

    They go back as they are now, with every edit, and their files are removed.
    """
    from instroute.plugins.split.joining import join_file
    from instroute.plugins.split.split_output import print_joined

    with one_writer():
        joined = join_file(file, force=force)
    if as_json:
        say_json({"file": str(file), "removed": list(joined.dropped), **joined._asdict()})
    else:
        print_joined(joined, file)
