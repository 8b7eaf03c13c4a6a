"""What the engine asks of a model and what it gets back, whichever provider serves it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

from pydantic import BaseModel, Field

from app.domain.base import JsonObject, Model
from app.domain.model_settings import Route
from app.domain.testing.forecast import CHARACTERS_PER_TOKEN
from app.domain.transcript import Message
from app.domain.usage import Usage

CONNECT_SECONDS = 10

Ending = Literal["complete", "cut_off", "filtered", "unknown", "context_overflow", "malformed_call"]
"""The last two are refusals that the agent brought on itself. Such a reply holds nothing."""
UNMEASURED: dict[Ending, str] = {
    "cut_off": "The reply was cut off at the model's output limit.",
    "filtered": "The provider's content filter withheld the reply.",
    "unknown": "The provider ended the reply for a reason other than its being complete.",
}
"""Endings that say nothing of the agent, with their causes."""


class RequestedCall(Model):
    id: str
    name: str
    arguments: str
    echo: JsonObject = Field(default_factory=dict)


class Reply(Model):
    text: str = ""
    calls: list[RequestedCall] = Field(default_factory=list)
    ending: Ending = "complete"
    echo: JsonObject = Field(default_factory=dict)
    """What the provider wants handed back on the next turn, such as reasoning. Only that provider reads it."""


class Completion(Model):
    """The answer to one request, as the journal keeps it."""

    replies: list[Reply]
    tokens: int | None = None
    usage: Usage | None = None
    """The parts of `tokens`. Some providers give only the total."""
    seconds: float = 0
    simulated: bool = False


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: JsonObject

    @cached_property
    def text(self) -> str:
        return f"{self.description}{self.parameters}"


@dataclass(frozen=True)
class Prompt:
    model: str
    instructions: str
    messages: Sequence[Message]
    role: Literal["agent", "judge"] = "agent"
    """Whose model this is: the Mind's, or the operator's for judges and the writer."""
    tools: Sequence[ToolSpec] = ()
    shape: type[BaseModel] | None = None
    """The reply should be a JSON object of this type."""
    question: str = ""
    """Ends the last message. All that comes before it is marked for the cache, since other requests share it."""
    replies: Mapping[int, Reply] = field(default_factory=dict)
    """The replies from which messages were made, by position, so that their echoes can be handed back."""
    counted_before: int = 0
    """The input tokens that the provider counted for this chat's previous request."""

    @cached_property
    def tokens(self) -> int:
        """Roughly how long the request is."""
        texts = [self.instructions, self.question, *[tool.text for tool in self.tools]]
        for message in self.messages:
            texts += [message.text, *[text for call in message.calls for text in (call.arguments, call.result)]]
        return sum(map(len, texts)) // CHARACTERS_PER_TOKEN


class Provider(Protocol):
    """Speaks one API to one address. Retries, timeouts, slots and the journal are not its concern."""

    def gives_many(self, model: str) -> bool:
        """Whether one request may be worth asking for several replies."""

    async def complete(self, prompt: Prompt, count: int, route: Route) -> Completion:
        """One to `count` replies. Raises Fault, or Halt for a cause that every call would meet."""

    async def aclose(self) -> None: ...


def add_tokens(counts: Iterable[int | None]) -> int | None:
    """A sum with an unknown part is unknown."""
    total = 0
    for count in counts:
        if count is None:
            return None
        total += count
    return total
