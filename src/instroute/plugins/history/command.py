"""The command `instroute trim`."""

import click

from instroute import InstrouteError
from instroute.terminal import SAVING_TOKENS, examples, listed_under, say_json
from instroute.text.display import counted


@listed_under(SAVING_TOKENS)
@click.command("trim", epilog=examples("trim conversation.json --budget 8000"))
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@click.option("--budget", type=click.IntRange(min=1), default=4000, metavar="N", help="At most N tokens (4000).")
@click.option("--json", "as_json", is_flag=True, help="Print one object with the messages and the report.")
def command(file: str, budget: int, as_json: bool) -> None:
    """Print a conversation as JSON, trimmed to a token budget.

    FILE has Anthropic or OpenAI messages, or is a Claude Code transcript. "-" reads standard input.
    """
    # These are imported late because `instroute --help` loads this module too.
    from instroute.plugins.history.conversation_file import read_messages
    from instroute.plugins.history.trimming import trim

    name = "<stdin>" if file == "-" else file
    with click.open_file(file, "rb") as stream:
        messages = read_messages(stream, name)
    try:
        trimmed = trim(messages, budget)
    except InstrouteError as error:
        if error.fault.file:
            raise
        raise InstrouteError(error.fault.message, name) from None

    if as_json:
        say_json({"messages": trimmed.messages, "report": trimmed.report})
    else:
        say_json(trimmed.messages)
        changes = f"{len(trimmed.dropped):,} dropped, {len(trimmed.clipped):,} clipped"
        click.echo(
            f"{counted(len(messages), 'message')}: {changes}; {trimmed.tokens:,} of {budget:,} tokens.", err=True
        )
