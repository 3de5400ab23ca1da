"""Counting what a conversation was sent, for `last` and `stats`. The counts contain no word of a prompt or call.

No event announces a request to the model. A request is due after a prompt or a batch of tool calls, and it is counted
when the next event shows that the model has answered.
"""

from __future__ import annotations

import time

from instroute.events import SILENT_KINDS, TURN_END
from instroute.routing import names_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from instroute.events import Event
    from instroute.hosts import Host
    from instroute.routing.state import State, Usage
    from instroute.routing.steps import Answer

    Counts = list[tuple[tuple[str, ...], int]]

# The kinds of tokens that instroute adds to a context or keeps out of it.
ROUTED = "routed"  # the hook's replies
READ = "read"  # instructions that the agent read by itself
BASELINE = "baseline"  # the topics that the host would have loaded
SHORTENED = "shortened"  # what plugins kept out

_KEPT_REPLIES = 100


def usage_after(state: State, host: Host, event: Event, answer: Answer, library: str) -> Usage:
    """Return the conversation's usage with this answer added."""
    packed = answer.packed
    usage = _with_requests(state.usage, event, answer, host.has_batch_end)
    added = _reply_counts(answer, state)
    if event.is_users_prompt:
        added += _prompt_counts(answer)
    reaches_model = usage.request_is_due or state.usage.request_is_due
    if reaches_model and not usage.context_is_counted and event.kind not in SILENT_KINDS:
        usage = usage.replace(context_is_counted=True)
        added.append((("contexts",), 1))
        if host.loads_own_files(event):
            added.append((("added", BASELINE), answer.moved_tokens))
    if packed.text or answer.skipped:
        replies = [*usage.replies, _describe_reply(event, answer, state.history.prompts)]
        usage = usage.replace(replies=replies[-_KEPT_REPLIES:])
    return usage.replace(
        library=library,
        host=event.host,
        session=event.session_id,
        agent=event.agent_id,
        time=time.time(),
        counts=summed(usage.counts, added),
        names_in_context=usage.names_in_context.union(packed.forms),
    )


def with_request_counted(usage: Usage) -> Usage:
    """Count the request that is due, if one is."""
    if not usage.request_is_due:
        return usage
    added: Counts = [(("requests",), 1), (("extra requests",), int(usage.request_is_extra))]
    return usage.replace(counts=summed(usage.counts, added), request_is_due=False, request_is_extra=False)


def with_empty_context(usage: Usage) -> Usage:
    """A request that was due is made twice: for the summary, and then in the new context."""
    return with_request_counted(usage).replace(
        request_is_due=usage.request_is_due, context_is_counted=False, names_in_context=frozenset()
    )


def _with_requests(usage: Usage, event: Event, answer: Answer, has_batch_end: bool) -> Usage:
    """Count the request that `event` proves, and note the one that it leads to."""
    if event.is_users_prompt or event.kind in ("before_tool", TURN_END):
        usage = with_request_counted(usage)
    if answer.hold or answer.own.reading:
        usage = usage.replace(request_is_extra=True)
    if _leads_to_request(event, bool(answer.hold), has_batch_end):
        usage = usage.replace(request_is_due=True)
    return usage


def _leads_to_request(event: Event, is_held: bool, has_batch_end: bool) -> bool:
    if event.kind == TURN_END:
        return is_held
    if event.tool is None:
        return event.is_users_prompt or event.source == "subagent"
    # Where no event ends a batch, any finished call may have been its last.
    return not has_batch_end and (is_held or event.kind != "before_tool")


def summed(totals: Mapping[Any, int], added: Iterable[tuple[Any, int]]) -> dict[Any, int]:
    sums = dict(totals)
    for key, amount in added:
        if amount:
            sums[key] = sums.get(key, 0) + amount
    return sums


def _reply_counts(answer: Answer, state: State) -> Counts:
    packed = answer.packed
    counts: Counts = [
        (("added", ROUTED), packed.tokens),
        (("added", SHORTENED), sum(answer.plugins.saved.values())),
        (("extra tokens",), packed.extra_tokens),
    ]
    if not answer.hold:
        counts.append((("added", READ), sum(entry.tokens for entry in answer.own.reading)))
    for plugin, tokens in packed.plugin_tokens.items():
        counts.append((("plugin", plugin), tokens))
    for name in packed.forms:
        counts.append((("sent", name, answer.plan.why(name)), 1))
        if name not in state.usage.names_in_context:
            counts.append((("contexts with", name), 1))
    counts += [(("duty", name), 1) for name in answer.hold.missing]
    counts += [(("held", one.name, one.cause), 1) for one in answer.hold.objections if one.name]
    counts += [(("overruled", one.name, one.cause), 1) for one in answer.skipped]
    counts += [(("fetched", entry.name), 1) for entry in answer.own.reading if entry.name not in state.context.sent]
    return counts


def _prompt_counts(answer: Answer) -> Counts:
    counts: Counts = [(("prompts",), 1)]
    for name, keywords in answer.plan.triggers_by_name.items():
        counts += [(("keyword", name, keyword), 1) for keyword in keywords]
    return counts


def _describe_reply(event: Event, answer: Answer, prompts: int) -> dict[str, Any]:
    packed = answer.packed
    return {
        "prompt": prompts,
        "event": event.source or event.kind,
        "sent": {name: (form, answer.plan.why(name)) for name, form in packed.forms.items()},
        "pointers": names_of(packed.pointers),
        "overflow": answer.crowded_out,
        "reminders": names_of(packed.reminders),
        "missing": answer.hold.missing,
        "held": [
            {"cause": objection.cause, "name": objection.name, "details": list(objection.details)}
            for objection in answer.hold.objections
            if objection.name
        ],
        "skipped": {objection.name: objection.details for objection in answer.skipped},
        "tokens": packed.tokens,
    }
