"""An MCP server as a source."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

from mcp import Client, MCPError
from mcp_types import INVALID_PARAMS, RequestParamsMeta
from mcp_types import Tool as McpTool

from app.domain.base import JsonObject
from app.domain.guards import storable
from app.domain.source_settings import McpSettings
from app.engine.sources.base import Mistake, Offer, Person, Source, SourceFailure, SourceReply
from app.engine.sources.credentials import Credentials
from app.engine.sources.mcp_link import Link
from app.engine.sources.mcp_replies import query_reply, tool_error, tool_reply
from app.settings import Settings

TOKEN_META = "skilltrial/token"
MAX_PAGES = 100


def create(name: str, source: McpSettings, settings: Settings) -> Source:
    return McpSource(source, Credentials(name, source, settings))


class McpSource:
    def __init__(self, settings: McpSettings, credentials: Credentials) -> None:
        self.settings = settings
        self.credentials = credentials
        self._links: dict[object, Link] = {}
        self._unfinished: set[Link] = set()

    def session(self, person: Person) -> "McpSession":
        return McpSession(self, person)

    def link(self, session: "McpSession") -> Link:
        """Each run has an HTTP session or a process of its own, so that no run sees what another left there."""
        owner = self if self.settings.command and self.settings.shared else session
        link = self._links.get(owner)
        if link is None or not link.is_open or link.task.done():
            link = self._links[owner] = Link(self.settings, session.sign, replaces=link)
            self._unfinished.add(link)
            link.task.add_done_callback(lambda _: self._unfinished.discard(link))
        return link

    def release(self, session: "McpSession") -> None:
        if link := self._links.pop(session, None):
            link.close()

    async def aclose(self) -> None:
        for link in self._unfinished:
            link.close()
        await asyncio.gather(*(link.task for link in self._unfinished), return_exceptions=True)


class McpSession:
    def __init__(self, source: McpSource, person: Person) -> None:
        self._source = source
        self._settings = source.settings
        self._person = person
        self._secrets = source.credentials.secrets()

    async def offers(self) -> list[Offer]:
        tools: dict[str, McpTool] = {}
        cursor = None
        for _ in range(MAX_PAGES):
            async with self._client() as client:
                page = await client.list_tools(cursor=cursor, meta=self._meta())
            tools.update((tool.name, tool) for tool in page.tools)
            if not (cursor := page.next_cursor):
                return [self._offer(tool) for tool in tools.values()]
        raise SourceFailure(f"its list of tools has more than {MAX_PAGES} pages")

    async def call(self, tool: str, arguments: JsonObject) -> SourceReply:
        try:
            json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:
            raise Mistake("The arguments are not valid JSON text.") from None
        async with self._client() as client:
            try:
                result = await client.call_tool(tool, arguments, meta=self._meta())
            except MCPError as error:
                if error.code == INVALID_PARAMS:
                    raise tool_error(error.message, self._secrets) from None
                raise
        if tool in self._settings.query_tools:
            return await asyncio.to_thread(query_reply, result, self._secrets, self._settings.max_rows)
        return await asyncio.to_thread(tool_reply, result, self._secrets)

    async def aclose(self) -> None:
        self._source.release(self)

    def sign(self) -> str:
        token = self._source.credentials.token(self._person)
        self._secrets.add(token)
        return token

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Client]:
        """After a failure the link is closed, so the next try starts afresh."""
        link = self._source.link(self)
        try:
            client = await link.client()
            async with asyncio.timeout(self._settings.timeout_seconds):
                yield client
        except (Mistake, SourceFailure):
            raise
        except Exception as error:
            if not link.survives(error):
                link.close()
            raise (error if isinstance(error, TimeoutError) else link.explain(error)) from None

    def _meta(self) -> RequestParamsMeta | None:
        """Stdio has no headers."""
        return cast(RequestParamsMeta, {TOKEN_META: self.sign()}) if self._settings.command else None

    def _offer(self, tool: McpTool) -> Offer:
        declared = self._settings.query_tools.get(tool.name)
        if declared and declared.argument not in tool.input_schema.get("properties", [declared.argument]):
            raise SourceFailure(f"its query tool {tool.name} has no argument named {declared.argument}")
        marked = self._settings.trust_annotations and tool.annotations and tool.annotations.read_only_hint
        return Offer(
            name=tool.name,
            description=storable(self._secrets.hide_in_data(tool.description or "")),
            parameters={"type": "object", "properties": {}, **tool.input_schema},
            only_reads=tool.name in self._settings.read_only_tools or bool(marked),
        )
