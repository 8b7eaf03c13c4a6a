"""What a process keeps for its model calls: clients, each endpoint's traffic, and slots."""

import asyncio
import math
from collections import defaultdict
from contextlib import ExitStack, suppress

from app.domain.errors import Conflict
from app.domain.model_settings import Endpoint, Route
from app.domain.testing.lifecycle import Halt
from app.engine.providers.base import Provider
from app.engine.providers.slots import Lane, Slots
from app.engine.providers.traffic import Traffic
from app.engine.providers.warming import Warming
from app.settings import Settings


class ModelPool:
    def __init__(self, max_calls: int) -> None:
        self.traffic: defaultdict[Endpoint, Traffic] = defaultdict(Traffic)
        self.warming = Warming()
        self._max_calls = max_calls
        self._slots = Slots(max_calls)
        self._model_slots: dict[Route, Slots] = {}
        self._providers: dict[Endpoint, Provider] = {}
        self._connecting = asyncio.Lock()

    async def provider(self, endpoint: Endpoint) -> Provider:
        if endpoint not in self._providers:
            async with self._connecting:
                if endpoint not in self._providers:
                    # Importing an SDK takes seconds, in which leases must still be renewed.
                    self._providers[endpoint] = await asyncio.to_thread(_connect, endpoint)
        return self._providers[endpoint]

    async def load_sdks(self, settings: Settings) -> None:
        """Slow, so a command leaves it to its first model call, and a server does it before its first request."""
        for name in filter(None, (settings.model, *settings.judge_models)):
            with suppress(Conflict, Halt):  # the first test reports it
                await self.provider(settings.route(name).endpoint)

    def limits(self, model: str | None, settings: Settings) -> tuple[int, float]:
        """The most calls to a model at once, and in a second as far as this process has found out."""
        if model is None or not settings.has_endpoint:
            return self._max_calls, math.inf
        route = settings.route(model)
        return min(self._max_calls, route.max_calls or self._max_calls), self.traffic[route.endpoint].rate.allowed

    async def take_slot(self, route: Route, lane: Lane, held: ExitStack) -> None:
        """Room for one request, within the limits of the model, its endpoint and the process, until `held` closes."""
        if route.max_calls:
            own = self._model_slots.setdefault(route, Slots(route.max_calls))
            await own.acquire(lane)
            held.callback(own.release, lane)
        await self.traffic[route.endpoint].acquire(self._slots, lane)
        held.callback(self._slots.release, lane)

    async def aclose(self) -> None:
        for provider in self._providers.values():
            await provider.aclose()


def _connect(endpoint: Endpoint) -> Provider:
    if endpoint.is_plain:
        from app.engine.providers.chat_completions import ChatCompletions

        return ChatCompletions(endpoint)
    from app.engine.providers.named import NamedProvider

    return NamedProvider(endpoint)
