"""What happened in one chat, in the form that checks, judges and reviewers read."""

from dataclasses import replace
from itertools import accumulate, takewhile
from typing import Literal

from pydantic import Field

from app.domain.base import JsonObject, Model, part
from app.domain.errors import Refusal
from app.domain.guards import parse_json
from app.domain.workspace import MadeFile

LOAD_SKILL = "load_skill"
READ_SKILL_FILE = "read_skill_file"
SKILL_TOOLS = (LOAD_SKILL, READ_SKILL_FILE)
READ_INPUT_FILE = "read_input_file"
RUN_QUERY = "run_query"
DESCRIBE_TABLES = "describe_tables"

KEPT_TABLE_CHARACTERS = 2000

Cell = str | int | float | bool | None
ChatEnding = Literal["answered", "step_limit", "context_overflow", "malformed_call", "cut_off"]
CallStatus = Literal["ran", "planned", "error"]


class Table(Model):
    columns: list[str]
    rows: list[list[Cell]]
    truncated: bool = False
    """The query returned more rows than the source's limit."""
    rows_not_kept: int = 0
    """Further rows that the checks saw. A finished run keeps only the first few, beside the text that the model got."""

    def first_rows(self) -> "Table":
        sizes = accumulate(len(str(row)) for row in self.rows)
        kept = sum(1 for _ in takewhile(lambda size: size <= KEPT_TABLE_CHARACTERS, sizes))
        rest = self.rows_not_kept + len(self.rows) - kept
        return self.model_copy(update={"rows": self.rows[:kept], "rows_not_kept": rest})


class Reference(Table):
    """What a reference query returned."""

    ranks: list[int] = Field(default_factory=list)
    """Each row's place under the query's ORDER BY, shared by rows that tie. Empty when any order will do."""


class Query(Model):
    sql: str
    source: str
    table: Table | None = None
    """Null when the statement was planned or failed, or its result could not be read as rows."""


class ToolResult(Model):
    status: CallStatus
    """`planned`: not sent, because it might change data. `error`: the model's mistake, told to it."""
    result: str
    """The text that the model got back."""
    query: Query | None = None
    skill: str | None = None
    """The skill whose text `result` holds. Judges never see such a result."""


class ToolCall(ToolResult):
    id: str
    name: str
    arguments: str
    """As the model wrote them: usually JSON, but not always."""

    @property
    def text(self) -> str:
        """The call as judges see and quote it."""
        return f"{self.name}({self.arguments})"

    def as_stored(self) -> "ToolCall":
        if self.query is None or self.query.table is None:
            return self
        return self.model_copy(update={"query": self.query.model_copy(update={"table": self.query.table.first_rows()})})


@part
class Message:
    role: Literal["user", "assistant"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()


class Transcript(Model):
    messages: list[Message]
    ending: ChatEnding = "answered"
    started_with: list[str] = Field(default_factory=list)
    """Skills that were loaded before the first message, as their user would load them."""
    files: list[MadeFile] = Field(default_factory=list)
    """What the run made, changed or deleted in its workspace."""

    def as_stored(self) -> "Transcript":
        """For a chat whose checks are done."""
        messages = [replace(m, calls=tuple(call.as_stored() for call in m.calls)) for m in self.messages]
        return self.model_copy(update={"messages": messages})

    @property
    def file_digests(self) -> frozenset[str]:
        return frozenset(file.digest for file in self.files if file.digest)

    @property
    def request(self) -> str:
        """All that the user said."""
        return "\n".join(message.text for message in self.messages if message.role == "user")

    @property
    def answer(self) -> str:
        """The final answer: empty when the chat ended on a tool call."""
        last = self.messages[-1]
        return last.text if last.role == "assistant" and not last.calls else ""

    @property
    def calls(self) -> list[ToolCall]:
        return [call for message in self.messages for call in message.calls]

    @property
    def queries(self) -> list[Query]:
        return [call.query for call in self.calls if call.query]

    @property
    def skills_loaded(self) -> list[str]:
        by_call = (call.skill for call in self.calls if call.name == LOAD_SKILL and call.skill)
        return list(dict.fromkeys([*self.started_with, *by_call]))


def parse_arguments(arguments: str) -> JsonObject | None:
    """A tool call's arguments, or None when the model did not write a JSON object."""
    try:
        parsed = parse_json(arguments.strip() or "{}")
    except Refusal:
        return None
    return parsed if isinstance(parsed, dict) else None
