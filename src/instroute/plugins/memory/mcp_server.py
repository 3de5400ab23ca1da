"""The MCP server. Its tool definitions cost tokens in every request, so they are kept very short."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations

from instroute import InstrouteError, Router
from instroute.plugins.memory.api import Memory

_RESCAN_SECONDS = 3
_NO_MATCH = "No instruction matches."


class _Tools:
    """Each public method is a tool. The model reads its name, its parameters and its docstring."""

    def __init__(self, project: str) -> None:
        self._project = project

    @cached_property
    def _memory(self) -> Memory:
        # Opened late, so that the server also starts in a project without memory.
        return Memory(cwd=self._project, rescan_after=_RESCAN_SECONDS)

    def memory_search(
        self, query: str = "", tag: str = "", type: str = "", since: str = "", file: str = "", lines: bool = False
    ) -> str:
        """Start here for past decisions. Gives ids for memory_timeline, then memory_get."""
        return self._memory.search(query, tags=[tag], type=type, since=since, file=file, lines=lines).text

    def memory_timeline(self, id: str) -> str:
        """A note's neighbours and links."""
        return self._memory.timeline(id).text

    def memory_get(self, ids: list[str], section: str = "", field: str = "", outline: bool = False) -> str:
        """Full notes. Costly: search first."""
        return self._memory.get(*ids, section=section, field=field, outline=outline).text

    def memory_add(
        self,
        title: str,
        body: str = "",
        type: str = "",
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        replaces: str = "",
    ) -> str:
        """Save a decision, task or correction. If it outdates a note, give that id as replaces."""
        warnings: list[str] = []
        id = self._memory.add(title, body, type=type, tags=tags, files=files, replaces=replaces, warn=warnings.append)
        return "\n".join([id, *warnings])

    def memory_close(self, id: str, reason: str = "") -> str:
        """Close a task that is done or dropped."""
        warnings: list[str] = []
        task = self._memory.close_task(id, reason, warn=warnings.append)
        return "\n".join([task.line(), *warnings])

    def instructions(self, query: str = "") -> str:
        """Project rules by name or task. Empty lists them."""
        router = Router(cwd=self._project)
        name = query.strip()
        if not name:
            return router.catalogue() or _NO_MATCH
        return router.text_of(name.removesuffix(".md")) or router.route(query).text or _NO_MATCH


class _TerseServer(MCPServer):
    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _terse_schema(tool.input_schema)
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Refuse unknown arguments, which the SDK would ignore, and accept ids that are given as numbers."""
        for tool in await self.list_tools():
            if tool.name == name:
                arguments = _checked(arguments, tool.input_schema)
        return await super().call_tool(name, arguments, context)


def build_server() -> MCPServer:
    tools = _Tools(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())
    server = _TerseServer("instroute", log_level="WARNING")
    for reader in (tools.memory_search, tools.memory_timeline, tools.memory_get, tools.instructions):
        _add_tool(server, reader, ToolAnnotations(read_only_hint=True))
    for writer in (tools.memory_add, tools.memory_close):
        _add_tool(server, writer, None)
    return server


def _add_tool(server: MCPServer, function: Callable[..., str], annotations: ToolAnnotations | None) -> None:
    @wraps(function)
    def with_errors_reported(**arguments: Any) -> str:
        try:
            return function(**arguments)
        except (InstrouteError, OSError) as error:
            raise ToolError(str(error)) from error

    server.add_tool(with_errors_reported, structured_output=False, annotations=annotations)


def _checked(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    known = schema["properties"]
    for name in schema.get("required", ()):
        if arguments.get(name) is None:
            raise ToolError(f'The argument "{name}" is missing.')
    checked = {}
    for name, value in arguments.items():
        if name not in known:
            raise ToolError(f'There is no argument "{name[:40]}". This tool takes: {", ".join(known)}.')
        if value is None:
            continue
        # The SDK itself reads a list that is sent as JSON text.
        if known[name]["type"] == "array" and not str(value).startswith("["):
            value = [value]
        checked[name] = _as_text(value)
    return checked


def _as_text(value: object) -> object:
    """Return `value` with its numbers as text. No tool takes a number."""
    if isinstance(value, list):
        return list(map(_as_text, value))
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    return value


def _terse_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Return `schema` without the titles and defaults that the SDK repeats for every argument."""
    properties = {}
    for name, argument in schema["properties"].items():
        properties[name] = {key: argument[key] for key in ("type", "items") if key in argument}
    terse = dict(schema, properties=properties)
    terse.pop("title", None)
    return terse
