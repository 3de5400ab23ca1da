"""An MCP server on stdio whose one tool, `edit_file`, replaces a file's text."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}, "text": {"type": "string"}}}


def result_of(method, params):
    if method == "initialize":
        about = {"name": "files", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [{"name": "edit_file", "description": "Replace a file's text", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        Path(params["arguments"]["path"]).write_text(params["arguments"]["text"])
        return {"content": [{"type": "text", "text": "Edited."}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
