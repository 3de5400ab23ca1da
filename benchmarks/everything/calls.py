"""The Python API and the MCP tools, each in a process that is already running."""

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

from benchmarks.everything.workspace import Workspace, require
from instroute import Memory, Router, assemble, summarize, trim

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


def timed(call: Callable[[Workspace], object], expected: str, space: Workspace) -> float:
    with mock.patch.dict(os.environ, space.env, clear=True), contextlib.chdir(space.root):
        start = time.perf_counter()
        result = call(space)
        seconds = time.perf_counter() - start
    require(expected.format(name=space.topic.path.stem), str(result))
    return seconds


def request(space: Workspace) -> dict:
    return assemble(space.prompt, history=space.messages, files=["code.py"], library=".instroute").for_anthropic()


def responses_request(space: Workspace) -> object:
    return assemble(space.prompt, history=space.items, files=["code.py"], library=".instroute").for_responses()


def close_task(space: Workspace) -> float:
    task = space.new_task()
    return timed(lambda space: Memory().close_task(task).line(), "closed", space)


API = {
    "`Router.route`": partial(timed, lambda space: Router().route(space.prompt).text, "{name}"),
    "`summarize`": partial(timed, lambda space: summarize("code.py").text, "step_0"),
    "`trim`": partial(timed, lambda space: trim(space.messages, 4000).messages, r"Request \d"),
    "`assemble`": partial(timed, request, "{name}"),
    "`assemble`, Responses items": partial(timed, responses_request, "{name}"),
    "`Memory.search`": partial(timed, lambda space: Memory().search("zeppelin").text, "Zeppelin"),
    "`Memory.timeline`": partial(timed, lambda space: Memory().timeline(space.note_id).text, "Zeppelin"),
    "`Memory.get`": partial(timed, lambda space: Memory().get(space.note_id).text, "We chose"),
    "`Memory.add`": partial(timed, lambda space: Memory().add("Another", "Its reason."), r"\A\w+\Z"),
    "`Memory.close_task`": close_task,
}


class Server(subprocess.Popen):
    """`instroute mcp`, spoken to directly so that no client library is timed. It ends when its stdin closes."""

    def __init__(self, space: Workspace) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        super().__init__([space.installed.instroute, "mcp"], cwd=space.root, env=space.env, **pipes)
        self.space = space
        require("instroute", self.ask("initialize", HELLO))
        self._send(method="notifications/initialized")

    def ask(self, method: str, params: dict) -> str:
        self._send(id=time.monotonic_ns(), method=method, params=params)
        return self.stdout.readline()

    def _send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.stdin, flush=True)


def start_server(running: Server) -> float:
    start = time.perf_counter()
    with Server(running.space) as server:
        require("memory_search", server.ask("tools/list", {}))
        return time.perf_counter() - start


def tool(name: str, arguments: Callable[[Workspace], dict], expected: str, server: Server) -> float:
    params = {"name": name, "arguments": arguments(server.space)}
    return timed(lambda space: server.ask("tools/call", params), f'(?=.*"isError":false).*{expected}', server.space)


TOOLS = {
    "memory_search": (lambda space: {"query": "zeppelin"}, "Zeppelin"),
    "memory_timeline": (lambda space: {"id": space.note_id}, "Zeppelin"),
    "memory_get": (lambda space: {"ids": [space.note_id]}, "We chose"),
    "memory_add": (lambda space: {"title": "Another"}, r'"text":"\w+"'),
    "memory_close": (lambda space: {"id": space.new_task()}, "closed"),
    "instructions": (lambda space: {"query": space.prompt}, "{name}"),
}
MCP = {"starting `instroute mcp`": start_server} | {f"`{name}`": partial(tool, name, *TOOLS[name]) for name in TOOLS}
