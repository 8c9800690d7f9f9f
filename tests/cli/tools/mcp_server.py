"""An MCP server on stdin and stdout, with just enough of the protocol for the tests."""

import json
import os
import sys
from typing import Any

Json = dict[str, Any]

ADD: Json = {
    "type": "object",
    "properties": {
        "a": {"type": "integer", "description": "A number."},
        "b": {"type": "integer"},
    },
    "required": ["a"],
}
TOOLS: list[Json] = [
    {"name": "add", "description": "Adds two numbers.", "inputSchema": ADD},
    {"name": "env", "inputSchema": {"type": "object"}},
]


def answer(method: str, params: Json) -> Json:
    if method == "initialize":
        about = {"name": "test", "version": "1"}
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": about,
        }
    if method == "tools/list":
        return {"tools": TOOLS}
    arguments = params["arguments"]
    if params["name"] == "add":
        return {
            "content": [],
            "structuredContent": {"sum": arguments["a"] + arguments.get("b", 0)},
        }
    value = os.environ.get(arguments["name"])
    return {
        "content": [{"type": "text", "text": value or "not set"}],
        "isError": value is None,
    }


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params", {}))
        print(
            json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}),
            flush=True,
        )
