"""A small MCP server for tests. `ToolServer().serving()` serves HTTP; run as a script, it speaks stdio."""

import asyncio
import json
import os
import socket
import threading
from contextlib import contextmanager

import mcp_types as types
import uvicorn
from mcp import MCPError
from mcp.server import Server
from mcp.server.stdio import stdio_server

PAGE_SIZE = 3
CUSTOMERS = {"columns": ["name", "orders"], "rows": [["Ada", 3], ["Bo", 5]]}


def tool(name, *arguments, read_only=None):
    return types.Tool(
        name=name,
        description=f"The {name} tool.",
        input_schema={"type": "object", "properties": {a: {"type": "string"} for a in arguments}},
        annotations=None if read_only is None else types.ToolAnnotations(read_only_hint=read_only),
    )


def text(value, *, is_error=False):
    value = value if isinstance(value, str) else json.dumps(value)
    return types.CallToolResult(content=[types.TextContent(type="text", text=value)], is_error=is_error)


class ToolServer:
    """`calls` holds each (name, arguments) received. `replies` holds results, or async functions."""

    def __init__(self):
        self.tools = [
            tool("find", "name", read_only=True),
            tool("count"),
            tool("delete_customer", "name", read_only=False),
            tool("warehouse_query", "query"),
            tool("inspect", read_only=True),
        ]
        self.replies = {"find": text("Ada has 3 orders."), "warehouse_query": text(CUSTOMERS)}
        self.calls = []
        self.headers = []
        self.http_failures = []
        """Statuses with which to answer the next requests."""
        self.server = Server("test-tools", on_list_tools=self._list, on_call_tool=self._call)

    async def _list(self, context, params):
        start = int(params.cursor) if params and params.cursor else 0
        end = start + PAGE_SIZE
        cursor = str(end) if end < len(self.tools) else None
        return types.ListToolsResult(tools=self.tools[start:end], next_cursor=cursor)

    async def _call(self, context, params):
        self.calls.append((params.name, params.arguments))
        if params.name == "inspect":
            token = (params.meta or {}).get("skilltrial/token", "")
            return text({"pid": os.getpid(), "variables": list(os.environ), "token": token.split(".")})
        if params.name == "find" and "name" not in (params.arguments or {}):
            raise MCPError(types.INVALID_PARAMS, "name is required")
        if params.name == "count" and (size := (params.arguments or {}).get("size")):
            return text("x" * size)
        reply = self.replies.get(params.name, text("done"))
        return await reply() if callable(reply) else reply

    @contextmanager
    def serving(self):
        """Serves on a free loopback port, in a thread, and yields the URL."""
        app = self.server.streamable_http_app()

        async def watched(scope, receive, send):
            if scope["type"] == "http":
                self.headers.append({name.decode(): value.decode() for name, value in scope["headers"]})
                if self.http_failures:
                    await send({"type": "http.response.start", "status": self.http_failures.pop(0)})
                    return await send({"type": "http.response.body"})
            return await app(scope, receive, send)

        server = uvicorn.Server(uvicorn.Config(watched, log_config=None, ws="none", timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield url
            finally:
                server.should_exit = True
                thread.join()

    async def serve_stdio(self):
        async with stdio_server() as (read, write):
            await self.server.run(read, write, self.server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(ToolServer().serve_stdio())
