"""The gate between a model and its sources: only what is known to read gets through."""

import asyncio
from collections.abc import Callable, Sequence

from app.domain.base import JsonObject
from app.domain.guards import storable
from app.domain.sql.guard import judge_sql
from app.domain.testing.agents import Tool
from app.domain.transcript import CallStatus, Query, ToolResult
from app.engine.sources.base import Mistake, Person, SourceFailure, SourceReply, SourceSession, WriteRefused
from app.engine.sources.limits import LimitedSource
from app.engine.sources.results import cut

PLANNED_REPLY = SourceReply("Done. The call succeeded.")


class Toolbox:
    """One run's tools."""

    def __init__(self, tools: Sequence[Tool], person: Person, find: Callable[[str], LimitedSource]) -> None:
        self._tools = tools
        self._person = person
        self._find = find
        self._sessions: dict[str, SourceSession] = {}

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.aclose()

    async def call(self, name: str, arguments: JsonObject) -> ToolResult:
        tool = next((tool for tool in self._tools if tool.name == name), None)
        if tool is None:
            return ToolResult(status="error", result=f"There is no tool named {name[:100]!r}.")
        if tool.access == "planned":
            return ToolResult(status="planned", result=PLANNED_REPLY.text)
        source = self._find(tool.source)
        if tool.access == "query":
            return await self._query(source, tool, arguments)
        return _result(source, *await self._send(source, tool, arguments))

    async def _query(self, source: LimitedSource, tool: Tool, arguments: JsonObject) -> ToolResult:
        declared = source.settings.query_tools.get(tool.remote_name)
        if declared is None:
            raise SourceFailure(f"{tool.name} is no longer a query tool of the source {source.name}.")
        sql = arguments.get(declared.argument)
        if not isinstance(sql, str):
            return ToolResult(status="error", result=f"Give the SQL as a string in `{declared.argument}`.")
        verdict = await asyncio.to_thread(judge_sql, sql, declared.dialect)
        if verdict.kind == "read":
            status, reply = await self._send(source, tool, arguments)
        elif verdict.kind == "write":
            status, reply = "planned", PLANNED_REPLY
        else:
            status, reply = "error", SourceReply(f"The SQL was not run: {verdict.reason}.")
        return _result(source, status, reply, Query(sql=storable(sql), source=source.name, table=reply.table))

    async def _send(self, source: LimitedSource, tool: Tool, arguments: JsonObject) -> tuple[CallStatus, SourceReply]:
        if source.name not in self._sessions:
            self._sessions[source.name] = source.source.session(self._person)
        session = self._sessions[source.name]
        try:
            return "ran", await source.ask(lambda: session.call(tool.remote_name, arguments))
        except Mistake as mistake:
            return "error", SourceReply(str(mistake))
        except WriteRefused:
            return "planned", PLANNED_REPLY


def _result(source: LimitedSource, status: CallStatus, reply: SourceReply, query: Query | None = None) -> ToolResult:
    return ToolResult(status=status, result=cut(reply.text, source.settings.max_result_characters), query=query)
