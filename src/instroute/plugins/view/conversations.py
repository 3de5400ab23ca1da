"""The conversations as the page's script gets them, cut to a size at which it stays quick."""

import re
from collections.abc import Sequence
from itertools import groupby

from instroute.text.display import counted, one_line, shortened
from instroute.text.prices import show_dollars
from instroute.toolkit.replay import ConversationReport, Moment, Report, Totals

_MAX_CONVERSATIONS = 300
_MAX_MOMENTS = 200  # in each
_TITLE_CHARACTERS = 100
_MIN_TITLE_CHARACTERS = 20  # a shorter prompt, such as "/review" or "go on", tells no conversation from another
_BEFORE_A_PLAN = re.compile(r"^Implement the following plan:[\s#]*(?:Plan:\s*)?")  # Claude Code's words


def list_conversations(report: Report) -> list[dict[str, object]]:
    return [_as_json(one, in_money=bool(report.totals.bill)) for one in report.conversations[:_MAX_CONVERSATIONS]]


def _as_json(conversation: ConversationReport, in_money: bool) -> dict[str, object]:
    totals = conversation.totals
    saved, change = _saving(totals, in_money)
    return {
        "id": conversation.id,
        "title": _title(conversation),
        "started": conversation.started,
        "facts": [conversation.host, counted(conversation.prompts, "prompt"), counted(totals.requests, "request")],
        "saved": saved,
        "change": change,
        "tokens": f"{totals.tokens_with:,} with instroute, {totals.tokens_without:,} without",
        "timeline": _timeline(conversation.timeline),
    }


def _saving(totals: Totals, in_money: bool) -> tuple[float, str]:
    """Return it as a number and in words. Only money shows what holds add."""
    if in_money:
        saved, amount = totals.dollars_saved, show_dollars(abs(totals.dollars_saved))
    else:
        saved = totals.tokens_without - totals.tokens_with
        amount = counted(abs(saved), "token")
    if not saved:
        return 0, "No change"
    return saved, f"{amount} {'less' if saved > 0 else 'more'}"


def _title(conversation: ConversationReport) -> str:
    prompts = [moment.text for moment in conversation.timeline if moment.kind == "prompt" and moment.text]
    titles = [one_line(_BEFORE_A_PLAN.sub("", prompt).partition("\n#")[0]) for prompt in prompts]
    telling = [title for title in titles if len(title) >= _MIN_TITLE_CHARACTERS]
    return shortened([*telling, *titles, conversation.id][0], _TITLE_CHARACTERS)


def _timeline(moments: Sequence[Moment]) -> list[dict[str, object]]:
    """Return a line for each moment that fits, and one for each run of the others. Holds and replies fit first."""
    by_interest = sorted(range(len(moments)), key=lambda at: (not moments[at].held, not moments[at].tokens))
    shown = set(by_interest[:_MAX_MOMENTS])
    lines: list[dict[str, object]] = []
    for is_shown, numbers in groupby(range(len(moments)), key=lambda number: number in shown):
        run = [moments[number] for number in numbers]
        if is_shown:
            lines += map(_line, run)
        else:
            lines.append(_line(Moment("gap", -1, f"{counted(len(run), 'step')} left out, to keep the page quick")))
    return lines


def _line(moment: Moment) -> dict[str, object]:
    """The reasons go as lists of pairs, since a script would reorder names that are numbers."""
    reasons = {key: list(getattr(moment, key).items()) for key in ("sent", "named", "unsent", "holds")}
    return moment._asdict() | reasons
