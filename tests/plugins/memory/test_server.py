"""The MCP server."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from support import write

from instroute import Memory
from instroute.plugins.memory.mcp_server import build_server
from instroute.text.tokens import count_tokens


def test_the_official_mcp_client_makes_a_round_trip(vault, library):
    async def converse():
        server = StdioServerParameters(command=sys.executable, args=["-m", "instroute", "mcp"], env=dict(os.environ))
        async with Client(server) as client:

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            tools = [[tool.name, tool.description, tool.input_schema] for tool in (await client.list_tools()).tools]
            assert count_tokens(json.dumps(tools, separators=(",", ":"))) < 400
            id = await call("memory_add", title="Use UTC", body="Zebra time.", type="decision")
            assert await call("memory_search", query="zebra") == Memory().search("zebra").text != "No note matches."
            assert await call("memory_timeline", id=id) == Memory().timeline(id).text
            assert (await call("memory_get", ids=[id])).endswith("Zebra time.")
            assert "No note has the id" in await call("memory_get", ids=["1"])
            assert "GIT-RULE" in await call("instructions", query="commit this")
            assert "STYLE-RULE" in await call("instructions", query="style")

    asyncio.run(converse())


def test_a_model_closes_and_replaces_with_ids_as_numbers(vault):
    write(vault, {f"{number}.md": "---\ntype: task\n---\nZebra" for number in range(60)})
    task = min(note.id for note in Memory().notes() if note.type == "task")
    assert task.startswith("0")

    async def converse():
        async with Client(build_server()) as client:

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            closed = await call("memory_close", id=int(task), reason="With API_KEY=hunter2")
            assert "(closed by " in closed and "has [redacted]" in closed
            assert await call("memory_close", id=task) == closed.split("\n")[0]
            for ids in ([int(task)], int(task), task, [float(task)], json.dumps([task])):
                assert await call("memory_get", ids=ids) == Memory().get(task).text
            assert await call("memory_timeline", id=int(task)) == Memory().timeline(task).text
            old = await call("memory_add", title="Use Redis", type="decision", replaces=None)
            new, warning = (await call("memory_add", title="New", body="token=hunter2", replaces=int(old))).split("\n")
            assert "has [redacted]" in warning and "hunter2" not in await call("memory_get", ids=[new])
            assert await call("memory_add", title="New", body="token=hunter2", replaces=old) == new
            assert f"(replaced by {new})" in await call("memory_search", query="redis")
            assert "No note has the id" in await call("memory_close", id=7)
            for name, argument in [("memory_close", "id"), ("memory_get", "ids"), ("memory_add", "title")]:
                assert (await call(name)).endswith(f'The argument "{argument}" is missing.')
            assert 'no argument "until"' in await call("memory_search", query="redis", until="2027-01-01")

    asyncio.run(converse())
