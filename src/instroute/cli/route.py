"""`instroute route` shows what a first prompt would be sent, or what would become of a call."""

import click

from instroute.cli.inputs import read_prompt, router_for
from instroute.cli.reply_rows import HEADS, pointer_rows, sent_row
from instroute.cli.trial_call import DutyEffect, make_call, say_verdict, try_call
from instroute.hosts import DEFAULT_HOST, host_names, load_host
from instroute.index.reader import Index
from instroute.routing.explain import Candidate
from instroute.routing.router import Routed
from instroute.terminal import (
    examples,
    exit_on,
    json_option,
    library_option,
    say,
    say_json,
    say_lines,
    say_paragraph,
    say_table,
)
from instroute.text.tokens import ENCODING

_MAX_EXPLAINED = 10
_JSON_KEYS = ("names", "reason", "pointers", "text", "tokens", "library_tokens", "moved_tokens", "sent", "keywords")
_VERDICTS = {"selected": "selected", "pointed": "only named", "dropped": "not sent"}
_OBJECTION_KEYS = ("name", "cause", "details", "quote")
_EXAMPLES = examples(
    'route "commit this"',
    'route --explain "why is the build slow?"',
    'route --command "npm install x"',
    'route --edit src/a.ts "let a: any"',
)


@click.command("route", epilog=_EXAMPLES)
@click.argument("prompt", nargs=-1)
@click.option("--command", "line", metavar="LINE", help="Try a shell command in place of a prompt. It is not run.")
@click.option("--edit", "path", metavar="FILE", help="Try an edit that adds PROMPT to FILE. The file is not changed.")
@click.option("--tool", metavar="NAME", help="Try a call of this tool, with PROMPT as its argument.")
@click.option(
    "--host",
    type=click.Choice(host_names()),
    default=DEFAULT_HOST,
    help="The coding agent. Each has its own size limit, and loads some rules by itself.",
)
@click.option("--text", "show_text", is_flag=True, help="Print only what the model would see.")
@click.option("--explain", is_flag=True, help="Say why each instruction was selected or not.")
@library_option
@json_option
def command(
    prompt: tuple[str, ...],
    line: str | None,
    path: str | None,
    tool: str | None,
    host: str,
    show_text: bool,
    explain: bool,
    library: str | None,
    as_json: bool,
) -> None:
    """Show what a prompt, a command or an edit would bring, and why. "-" reads stdin."""
    call = make_call(host, prompt, line, path, tool)
    if call and explain:
        raise click.UsageError("--explain is for a prompt. Leave it out.")
    router = router_for(library)
    duties: list[DutyEffect] = []
    if call:
        routed, duties = try_call(router, host, call)
    else:
        routed = router.route(read_prompt(prompt), cap=load_host(host).cap, host=host, explain=explain)
    if as_json:
        say_json(_as_json(routed, duties, explain))
    elif show_text:
        say(routed.text)
    elif call:
        say_verdict(routed, duties)
        _say_files(routed, otherwise="No instruction would be sent.")
    else:
        _say_files(routed, otherwise="Nothing matches, so no instruction is sent.")
        _say_candidates(routed.candidates)
        _, catalogue_tokens = router.read(Index.catalogue, host)
        say_paragraph(_compare(routed, catalogue_tokens))
    exit_on(routed.faults)


def _as_json(routed: Routed, duties: list[DutyEffect], explain: bool) -> dict[str, object]:
    report = {key: getattr(routed, key) for key in _JSON_KEYS}
    report["held"] = routed.held
    report["objections"] = [{key: getattr(one, key) for key in _OBJECTION_KEYS} for one in routed.objections]
    report["duties"] = [duty._asdict() for duty in duties]
    if explain:
        report["candidates"] = [candidate._asdict() for candidate in routed.candidates]
    report["encoding"] = ENCODING
    report["faults"] = routed.faults
    return report


def _say_candidates(candidates: list[Candidate]) -> None:
    if not candidates:
        return
    for candidate in candidates[:_MAX_EXPLAINED]:
        say_lines(f"{candidate.name}: {_VERDICTS[candidate.verdict]}, because {candidate.why}")
        say_lines(f"  {_describe_evidence(candidate)}")
    unlisted = len(candidates) - _MAX_EXPLAINED
    if unlisted > 0:
        say(f"{unlisted:,} more scored less; --json lists them.")
    say()


def _describe_evidence(candidate: Candidate) -> str:
    parts = [f"score {candidate.score:.2f}"]
    if candidate.keywords:
        parts.append("keywords: " + ", ".join(candidate.keywords))
    if candidate.terms:
        parts.append("words: " + ", ".join(candidate.terms))
    if candidate.respelt:
        parts.append("respelt: " + ", ".join(f"{typo} as {word}" for typo, word in candidate.respelt.items()))
    return "; ".join(parts)


def _say_files(routed: Routed, otherwise: str) -> None:
    rows = [sent_row(name, form, routed.why(name)) for name, form in routed.sent.items()]
    rows += pointer_rows(routed.pointers, routed.overflow)
    if rows:
        say_table(HEADS, rows)
        say()
    else:
        say(otherwise)


def _compare(routed: Routed, catalogue_tokens: int) -> str:
    """Compare the tokens of a first prompt's reply with what the host would have loaded without instroute."""
    tokens = routed.tokens + catalogue_tokens
    moved = routed.moved_tokens
    brought = f"{tokens:,} tokens"
    if catalogue_tokens:
        brought += f", {catalogue_tokens:,} of them for the list of instructions that starts a conversation"
    if not moved and not tokens:
        return "Costs no tokens."
    if not moved:
        return f"Costs {brought}. Without instroute, your agent would load none of this."
    comparison = f"{brought}, against {moved:,} for the topics in the unsplit file"
    if tokens >= moved:
        return f"{comparison}: a cost of {tokens - moved:,}."
    if routed.reason != "match" or not routed.sent:
        return f"{comparison}. If this prompt needs one of them, that is a miss and no saving."
    return f"{comparison}: {moved - tokens:,} fewer, until the work brings more topics."
