"""What the audit keeps of a past conversation. It stays in memory, and is never stored."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from instroute.plugins.audit.usage_errors import usage_error
from instroute.text.prices import Prices
from instroute.toolkit.replay import Call, Offer, Prompt, Recording, Request

_USAGE_CHARACTERS = 500  # after an error, in which a program shows how it is used


class Run(NamedTuple):
    """A shell line that the agent ran, or tried to."""

    line: str
    shell: str
    error: str  # the lines of its output around a usage error
    has_run: bool  # it was not refused or cancelled
    failed: bool
    time: float
    dollars: float  # of the request in which the agent wrote it


class PastConversation(NamedTuple):
    started: float
    requests: int
    runs: list[Run]
    offers: Mapping[Offer, int]
    called: set[str]  # the names of tools, skills and subagents


def summed_up(recording: Recording, prices: Prices) -> PastConversation:
    requests = 0
    request = Request()
    runs = []
    called: set[str] = set()
    for step in recording.steps:
        if isinstance(step, Request):
            requests += 1
            request = step
        elif isinstance(step, Prompt) and step.text.startswith("/"):
            called.add(step.text.split()[0].removeprefix("/"))
        elif isinstance(step, Call):
            called.update(_names_called(step))
            if step.tool.kind == "shell":
                runs.append(_as_run(step, request, prices))
    return PastConversation(recording.started, requests, runs, recording.offers, called)


def _as_run(call: Call, request: Request, prices: Prices) -> Run:
    tool = call.tool
    has_run = not call.failed or tool.exit_code is not None
    dollars = prices.dollars(**request.usage._asdict())
    error = ""
    if found := usage_error(call.output):
        start = call.output.rfind("\n", 0, found.start()) + 1
        error = call.output[start : found.end() + _USAGE_CHARACTERS]
    return Run(tool.command, tool.shell, error, has_run, call.failed, request.time, dollars)


def _names_called(call: Call) -> Iterator[str]:
    yield call.tool.name
    for key in ("skill", "subagent_type"):
        yield str(call.tool.input.get(key, "")).removeprefix("/")
    if server := call.tool.input.get("server"):  # whose resources are read
        yield server_prefix(str(server))
    for inner in call.delegated or ():
        yield from _names_called(inner)


def server_prefix(server: str) -> str:
    """Return what the names of an MCP server's tools start with."""
    return "mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", server)
