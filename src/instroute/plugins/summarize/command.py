"""The `instroute summarize` command."""

import click

from instroute import Fault, InstrouteError
from instroute.terminal import SAVING_TOKENS, examples, exit_on, json_option, listed_under, say, say_json
from instroute.text.tokens import ENCODING

_JSON_FIELDS = ("kind", "lines", "tokens", "file_tokens", "text")


@listed_under(SAVING_TOKENS)
@click.command("summarize", epilog=examples("summarize src/billing.py", 'summarize build.log --query "timeout"'))
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--budget", type=click.IntRange(min=1), metavar="N", help="At most N tokens for each file.")
@click.option("--query", metavar="TEXT", help="Also show the parts that match, in full.")
@json_option
def command(files: tuple[str, ...], budget: int | None, query: str | None, as_json: bool) -> None:
    """Print a map of each file: what is in it, and on which lines."""
    from instroute.plugins.summarize.summary import summarize  # `instroute --help` need not wait for this

    maps = []
    faults: list[Fault] = []
    for file in files:
        try:
            summary = summarize(file, budget, query)
        except InstrouteError as error:
            faults.append(error.fault)
            continue
        faults += summary.faults
        if as_json:
            maps.append({"path": file} | {name: getattr(summary, name) for name in _JSON_FIELDS})
        elif len(files) > 1:
            say(f"==> {file} <==\n{summary.text}\n")
        else:
            say(summary.text)

    if as_json:
        fault_rows = [fault.as_json() for fault in faults]
        say_json({"maps": maps, "encoding": ENCODING, "faults": fault_rows})
    exit_on(faults)
