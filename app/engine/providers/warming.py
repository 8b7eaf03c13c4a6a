"""Timing requests for a provider's prompt cache, which can be read only once a first reply has begun."""

import asyncio
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress
from functools import cache

from pydantic import BaseModel

from app.domain.testing.forecast import CHARACTERS_PER_TOKEN
from app.engine.providers.base import Prompt
from app.engine.providers.slots import Lane
from app.engine.providers.structured import strict_schema

SHORTEST_CACHED = 1024 * CHARACTERS_PER_TOKEN
WARM_SECONDS = 240
"""Providers keep an entry for five minutes from its last use."""
LONGEST_WAIT_SECONDS = 10
"""By then a slow reply has begun."""


class Warming:
    def __init__(self) -> None:
        # In the order of last use, so that the cold ones are at the front.
        self._prefixes: dict[Hashable, tuple[asyncio.Event, float]] = {}

    @asynccontextmanager
    async def turn(self, lane: Lane, prompt: Prompt) -> AsyncIterator[None]:
        """Of the requests that begin alike, one goes first. Those too short to be cached all go at once."""
        shared = _shared_part(prompt)
        if shared is None:
            yield
            return
        warmed, is_first = self._use((lane, prompt.model, hash(prompt.instructions), hash(shared)))
        if not (is_first or warmed.is_set()):
            with suppress(TimeoutError):
                await asyncio.wait_for(warmed.wait(), LONGEST_WAIT_SECONDS)
        try:
            yield
        finally:
            warmed.set()

    def _use(self, prefix: Hashable) -> tuple[asyncio.Event, bool]:
        now = time.monotonic()
        while self._prefixes and self._prefixes[oldest := next(iter(self._prefixes))][1] < now - WARM_SECONDS:
            del self._prefixes[oldest]
        known = self._prefixes.pop(prefix, None)
        warmed = known[0] if known else asyncio.Event()
        self._prefixes[prefix] = warmed, now
        return warmed, known is None


def _shared_part(prompt: Prompt) -> str | None:
    """What follows the instructions in other requests too, if that makes a start long enough to be cached."""
    last = prompt.messages[-1]
    skills = "".join(call.result for call in last.calls if call.skill)
    if len(skills) >= SHORTEST_CACHED:  # a task's repeats that have just loaded the same long skill
        return prompt.messages[0].text + skills
    if prompt.question and prompt.shape:  # the judges of one run
        shared = _schema_text(prompt.shape) + last.text
    else:  # the chats or probes of one version
        shared = "".join(tool.text for tool in prompt.tools)
    return shared if len(prompt.instructions) + len(shared) >= SHORTEST_CACHED else None


@cache
def _schema_text(shape: type[BaseModel]) -> str:
    return str(strict_schema(shape))
