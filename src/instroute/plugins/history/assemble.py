"""`instroute.assemble` builds a whole request, with the parts that stay the same first, so that they can be cached.

In a turn's first call the prompt is an argument, and in each later call it is in the history. Both give one request.
"""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from instroute import Event, Fault, InstrouteError, Routed, Router, Trimmed
from instroute.plugins.history.attachments import attach
from instroute.plugins.history.counting import MESSAGE_TOKENS, count_messages
from instroute.plugins.history.message_formats import (
    OPENAI,
    RESPONSES,
    SYSTEM_ROLES,
    TEXT_TYPES,
    Block,
    Message,
    as_dict,
    as_responses_item,
    blocks_of,
    blocks_of_type,
    format_of,
    text_block,
    text_of,
)
from instroute.plugins.history.pairing import calls_in, without_thinking
from instroute.plugins.history.providers import Parts, anthropic_request, openai_messages
from instroute.plugins.history.steps import REPLY, REQUEST, SYSTEM, Step, group_into_steps, kinds_in
from instroute.plugins.history.trimming import Trimmer
from instroute.text.files import FilePath
from instroute.text.tokens import count_tokens

_REQUESTS_LOOKED_BACK = 3
_FILES_BUDGET = 20_000
# The request is outside the budget, so this takes its place while the history is trimmed.
_STAND_IN = text_block("[The current request.]")


class Tokens(NamedTuple):
    before: int
    after: int


@dataclass
class Assembled:
    """A request, and what went into it."""

    parts: Parts
    tokens: dict[str, Tokens]  # by part
    routed: Routed
    trimmed: Trimmed
    summarized: list[str]
    left_out: list[str]
    faults: list[Fault]

    @property
    def turn(self) -> list[str]:
        """The texts of the user's turn: the files, the routed instructions and the prompt."""
        return [block["text"] for block in self.parts.turn if block["type"] in TEXT_TYPES]

    @property
    def saved(self) -> float:
        """Return the share of tokens saved, against every instruction, the whole history and the whole files."""
        before, after = map(sum, zip(*self.tokens.values(), strict=True))
        return 1 - after / before

    def for_anthropic(self, *, cache: bool = False, tools: Iterable[Any] = ()) -> dict[str, Any]:
        """Return arguments for `messages.create`. `tools` are passed on, and their cache marks count too."""
        return anthropic_request(self.parts, cache=cache, tools=list(tools))

    def for_openai(self) -> dict[str, Any]:
        """Return arguments for `chat.completions.create`."""
        return {"messages": openai_messages(self.parts, OPENAI)}

    def for_responses(self) -> dict[str, Any]:
        """Return arguments for OpenAI's `responses.create`."""
        return {"input": list(map(as_responses_item, openai_messages(self.parts, RESPONSES)))}


class _Turn(NamedTuple):
    request: list[Block]  # the user's own
    position: int  # of the request in the history, or the history's length for a new prompt
    earlier_requests: list[str]  # latest first


def assemble(
    prompt: str,
    *,
    history: Iterable[Any] = (),
    files: Iterable[FilePath] | FilePath = (),
    library: FilePath | None = None,
    system: str | list[Block] = "",
    budget: int = 4000,
    summarize_over: int = 16_000,
    files_budget: int | None = None,
    pointers: bool = False,
) -> Assembled:
    """Route instructions for `prompt`, trim `history` to `budget` tokens, and summarize files over a size in bytes.

    The prompt and the system text are never shortened, and are outside the budget. The files together get
    `files_budget` tokens. `pointers` is for a model that has a tool to open the library's files by their paths.
    """
    given = list(history)
    steps = group_into_steps(given)
    turn = _current_turn(prompt, steps, len(given))

    leading = list(takewhile(lambda message: message.get("role") in SYSTEM_ROLES, map(as_dict, given)))
    system_messages = _as_system_messages(system) + leading
    earlier, since, trimmed = _trim_around(turn, given, len(leading), budget)

    request = {"role": "user", "content": turn.request}
    requests = _without_blanks([text_of(request), *turn.earlier_requests[:_REQUESTS_LOOKED_BACK]]) or [""]
    always, routed = _route(Router(library), requests, pointers)
    if files_budget is None:
        files_budget = max(_FILES_BUDGET, summarize_over)  # so that a raised limit still lets a file go whole
    attached = attach(_distinct_names(files), requests, summarize_over, files_budget)

    found = _faults_of(always, pointers) + _faults_of(routed, pointers) + attached.faults
    faults = {str(fault): fault for fault in found}
    for message in faults:
        warnings.warn(message, stacklevel=2)

    added = _without_blanks([*attached.texts, routed.text])
    system_tokens = count_messages(system_messages)
    prompt_tokens = count_messages([request]) - MESSAGE_TOKENS
    history_tokens = count_messages(given[len(leading) :])
    if turn.position < len(given):
        history_tokens -= prompt_tokens + MESSAGE_TOKENS
    return Assembled(
        parts=Parts(
            format=format_of(kinds_in(steps)),
            system=system_messages + _as_system_messages(always.text),
            earlier=earlier,
            turn=[*map(text_block, added), *turn.request],
            since=since,
        ),
        tokens={
            "system": Tokens(system_tokens, system_tokens),
            "instructions": _instruction_tokens(always, routed),
            "history": Tokens(history_tokens, trimmed.tokens),
            "files": Tokens(attached.whole_tokens, sum(map(count_tokens, attached.texts))),
            "prompt": Tokens(prompt_tokens, prompt_tokens),
        },
        routed=routed,
        trimmed=trimmed,
        summarized=attached.summarized,
        left_out=attached.left_out,
        faults=list(faults.values()),
    )


def _as_system_messages(content: str | list[Block]) -> list[Message]:
    if not content:
        return []
    return [{"role": "system", "content": content}]


def _without_blanks(texts: list[str]) -> list[str]:
    return [text for text in texts if text.strip()]


def _route(router: Router, requests: list[str], pointers: bool) -> tuple[Routed, Routed]:
    """Return the instructions that are always sent, and those for the latest request.

    The history has no instructions in it. A request that matches nothing may continue an earlier one, as "go on" does,
    or start something new, so it gets both the latest match and the defaults.
    """
    conversation = router.conversation()

    def send(prompt: str) -> Routed:
        return conversation.send(Event("prompt", prompt=prompt).replace(takes_pointers=pointers))

    always = conversation.send(Event("start", source="startup").replace(takes_pointers=pointers))
    matching = (request for request in requests if router.route(request).reason in ("match", "fallback"))
    prompt = next(matching, requests[0])
    routed = send(prompt)
    if prompt != requests[0]:
        routed = routed.plus(send(requests[0]))
    elif routed.empty and not routed.sent:
        routed = routed.plus(send(""))  # which brings the defaults
    return always, routed


def _faults_of(routed: Routed, pointers: bool) -> list[Fault]:
    """Return the router's faults, and one for each selected instruction of which the model gets nothing."""
    faults = [Fault(file, 0, "was selected, but has no text. Write it, or remove the file.") for file in routed.empty]
    if not pointers:
        problem = "was selected, but is a skill or does not fit. Raise max_tokens, or pass pointers=True."
        faults += [Fault(name, 0, problem) for name, form in routed.sent.items() if form == "named"]
    return routed.faults + faults


def _instruction_tokens(always: Routed, routed: Routed) -> Tokens:
    after = count_tokens(always.text) + count_tokens(routed.text)
    # The library's count lacks the headings, which a program that sent all of it would have needed too.
    before = max(always.library_tokens, after - always.extra_tokens - routed.extra_tokens)
    return Tokens(before, after)


def _distinct_names(files: Iterable[FilePath] | FilePath) -> list[str]:
    if isinstance(files, str | os.PathLike):
        files = [files]
    return list(dict.fromkeys(os.fspath(path) for path in files))


def _current_turn(prompt: str, steps: list[Step], position: int) -> _Turn:
    """Find the request to answer: the latest in the history, or else `prompt`, which would go at `position`."""
    requests = [step for step in steps if step.kind == REQUEST]
    request = []
    # A tool loop may pass its prompt again, or pass none.
    is_repeated = requests and (not prompt.strip() or prompt == text_of(requests[-1].messages[0]))
    if _continues_a_turn(prompt, steps) and is_repeated:
        current = requests.pop()
        request = blocks_of(current.messages[0])
        position = current.positions[0]
    elif prompt.strip():
        request = [text_block(prompt)]
    return _Turn(request, position, [text_of(step.messages[0]) for step in reversed(requests)])


def _continues_a_turn(prompt: str, steps: list[Step]) -> bool:
    """Return whether the history ends in mid-turn. Raises InstrouteError if there is nothing to answer."""
    last = next((step for step in reversed(steps) if step.kind != SYSTEM), Step(REPLY))
    if calls_in(last.messages) and not last.has_results:
        raise InstrouteError("The history ends in a tool call. Add its result, or remove that message.")
    if last.has_results or last.open_calls:
        return True
    if not prompt.strip() and last.kind != REQUEST:
        raise InstrouteError("The prompt is empty. Give one, or end the history in a user message or tool results.")
    return not prompt.strip()


def _trim_around(
    turn: _Turn, history: list[Any], start: int, budget: int
) -> tuple[list[Message], list[Message], Trimmed]:
    """Trim `history` from `start` on, and return what stands before the turn's request, what follows it, and a report.

    Positions in the report count from the start of the whole history.
    """
    # Earlier turns have lost their files and instructions, so their thinking is no longer valid.
    earlier = [without_thinking(as_dict(message)) for message in history[start : turn.position]]
    stand_in = {"role": "user", "content": _STAND_IN["text"]}
    if turn.position < len(history) and (results := blocks_of_type(as_dict(history[turn.position]), "tool_result")):
        stand_in["content"] = [*results, _STAND_IN]
    trimmer = Trimmer()
    stand_in_tokens = count_messages([{"role": "user", "content": [_STAND_IN]}], trimmer.count)
    trimmed = trimmer.fit([*earlier, stand_in, *history[turn.position + 1 :]], int(budget) + stand_in_tokens)

    before, since = _split_at_stand_in(list(map(as_dict, trimmed.messages)), is_new=turn.position >= len(history) - 1)
    trimmed.messages = before + since
    trimmed.tokens = count_messages(trimmed.messages, trimmer.count)
    trimmed.dropped = [start + position for position in trimmed.dropped]
    trimmed.clipped = [start + position for position in trimmed.clipped]
    return before, since, trimmed


def _split_at_stand_in(messages: list[Message], is_new: bool) -> tuple[list[Message], list[Message]]:
    """Return the messages before and after the stand-in, which trimming may have joined to the message before it."""
    for at, message in reversed(list(enumerate(messages))):
        if message.get("role") == "user" and _STAND_IN in blocks_of(message):
            before = messages[:at]
            if rest := [block for block in blocks_of(message) if block != _STAND_IN]:
                before.append(message | {"content": rest})
            return before, messages[at + 1 :]
    return (messages, []) if is_new else ([], messages)  # another plugin's strategy dropped the stand-in
