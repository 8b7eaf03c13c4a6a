"""A live connection to an MCP server, over streamable HTTP or stdio."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from pathlib import Path
from typing import cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CONNECTION_CLOSED
from pydantic import SecretStr

from app.domain.source_settings import McpSettings
from app.engine.sources.base import PassingFault, SourceFailure
from app.engine.sources.limits import GRACE_SECONDS
from app.engine.sources.mcp_limit import LIMITED_UTF_8, LimitedBody, ReplyLimit, limit_of_this_link
from app.engine.sources.results import MAX_REPLY_BYTES

TOKEN_HEADER = "Skilltrial-Token"

# These log addresses, session ids and the text of replies.
logging.getLogger("httpx2").setLevel(logging.WARNING)
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)

_ssl_context = cache(httpx2.create_ssl_context)


class Link:
    """The SDK's client must be entered and left by one task, and cancels that task when the network
    fails. So it lives in a task of its own, apart from the runs that use it."""

    def __init__(self, settings: McpSettings, sign: Callable[[], str], replaces: "Link | None") -> None:
        self._settings = settings
        self._sign = sign
        self._start_seconds = settings.timeout_seconds + GRACE_SECONDS
        self._client: Client | None = None
        self._error: BaseException | None = None
        self._http_status: int | None = None
        self._limit = ReplyLimit()
        self._settled = asyncio.Event()
        self.task: asyncio.Task[None] = asyncio.create_task(self._hold(replaces.task if replaces else None))
        self.task.add_done_callback(lambda _: self._settled.set())
        self.is_open = True

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None or self.task.done():
            raise ConnectionResetError
        return self._client

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.task.cancel()

    def survives(self, error: Exception) -> bool:
        """A process that answers with an error is alive, and holds what it was told so far."""
        return bool(self._settings.command and self._client) and _is_reply(error)

    def explain(self, error: BaseException) -> SourceFailure:
        """Names the kind of error only: its own text may hold an address or a key."""
        if self._limit.was_passed:
            return SourceFailure(f"its reply was over {MAX_REPLY_BYTES // 1_000_000} MB")
        if status := self._http_status:
            kind = PassingFault if status >= 500 or status in (404, 408, 429) else SourceFailure
            return kind(f"it answered with HTTP status {status}")
        error = self._error or error
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, FileNotFoundError | PermissionError):
            return SourceFailure("its command could not be started")
        if isinstance(error, MCPError):
            return PassingFault(f"it reported MCP error {error.code}" if _is_reply(error) else "it hung up")
        if isinstance(error, httpx2.TransportError | OSError):
            return PassingFault(f"it could not be reached ({type(error).__name__})")
        return PassingFault(f"its reply could not be used ({type(error).__name__})")

    async def _hold(self, previous: asyncio.Task[None] | None) -> None:
        limit_of_this_link.set(self._limit)
        if previous and self._settings.command:
            await asyncio.wait([previous])  # The old process may hold a lock on its files.
        try:
            async with asyncio.timeout(self._start_seconds) as starting, self._connect() as self._client:
                starting.reschedule(None)
                self._settled.set()
                await asyncio.Future()
        except Exception as error:
            self._error = error

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            if self._settings.url:
                http = await stack.enter_async_context(self._http_client())
                url = self._settings.url.get_secret_value()
                transport = streamable_http_client(url, http_client=http, max_sse_event_size=MAX_REPLY_BYTES)
            else:
                # A server's log holds the text of runs. The SDK passes on only PATH, HOME and the like.
                discard = stack.enter_context(Path(os.devnull).open("w"))  # noqa: ASYNC230, SIM115
                program, *arguments = (part.get_secret_value() for part in self._settings.command or ())
                server = StdioServerParameters(
                    command=program, args=arguments, env=_plain(self._settings.env), encoding=LIMITED_UTF_8
                )
                transport = stdio_client(server, errlog=discard)
            yield await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))

    def _http_client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=_plain(self._settings.headers) | {"Accept-Encoding": "identity"},  # so that its size can be told
            verify=_ssl_context(),
            timeout=httpx2.Timeout(self._settings.timeout_seconds + 1),
            event_hooks={"request": [self._add_token], "response": [self._watch]},
        )

    async def _add_token(self, request: httpx2.Request) -> None:
        if "Authorization" in request.headers:
            request.headers[TOKEN_HEADER] = self._sign()
        else:
            request.headers["Authorization"] = f"Bearer {self._sign()}"

    async def _watch(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_status = None if response.is_success else response.status_code
            response.stream = LimitedBody(cast(httpx2.AsyncByteStream, response.stream), self._limit)


def _is_reply(error: BaseException) -> bool:
    return isinstance(error, MCPError) and error.code != CONNECTION_CLOSED


def _plain(secrets: dict[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in secrets.items()}
