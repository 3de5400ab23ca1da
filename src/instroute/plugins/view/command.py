"""The command `view`. `instroute --help` loads this module, so it imports the others late."""

from pathlib import Path

import click

from instroute.terminal import SEEING_RESULTS, examples, listed_under, say, say_lines


@listed_under(SEEING_RESULTS)
@click.command("view", epilog=examples("view", "view --output report.html --no-open"))
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the page to this file.")
@click.option("--no-open", is_flag=True, help="Do not open it in the browser.")
def command(output: Path | None, no_open: bool) -> None:
    """Open a page of findings, holds, savings, rules and notes.

    It is one private HTML file, which needs no server and no network.
    """
    from instroute.plugins.audit.report import audit_folder
    from instroute.plugins.view.html_page import choose_file, open_in_browser, render_page, write_page
    from instroute.project.root import find_root
    from instroute.toolkit.replay import replay

    root = Path(find_root(Path.cwd()))
    file = choose_file(output, root)
    page = render_page(root, replay(root, timelines=True), audit_folder(root))
    write_page(choose_file(output, root), page)  # asked again, since a replay can take minutes
    say_lines(f"Wrote {file}")
    say("It contains your prompts and notes, so only you can read it.")
    if no_open or not open_in_browser(file):
        say("Open it in a browser.")
