"""A test's token cap as one worker keeps it: a call goes only if the calls in flight leave room for it."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import ExitStack
from math import inf

from app.engine.providers.base import Prompt

UNSEEN_REPLY_TOKENS = 16_000
"""What a call is taken to cost beyond its prompt, until its model has answered once."""
LEAST_REPLY_TOKENS = 500


class TokenBudget:
    def __init__(self, own_work: Callable[[], Collection[int]] = tuple) -> None:
        """`own_work` gives the positions of the work that this worker holds. With no `update`, there is no cap."""
        self._own_work = own_work
        self._leased: set[int] = set()
        self._left = inf
        self._in_flight: list[int] = []
        self._largest_reply: dict[tuple[str, str], int] = {}
        self._changed = asyncio.Event()

    def update(self, tokens_left: int, leased: set[int]) -> None:
        """`leased` has the positions of the work that any worker holds."""
        self._left, self._leased = min(self._left, tokens_left), leased
        self._changed.set()

    def learn(self, prompt: Prompt, tokens: int) -> None:
        largest = self._largest_reply.get((prompt.role, prompt.model), LEAST_REPLY_TOKENS)
        self._largest_reply[prompt.role, prompt.model] = max(largest, tokens - prompt.tokens)

    async def reserve(self, prompt: Prompt, held: ExitStack) -> None:
        """`held` is to be closed once the call's tokens are counted."""
        while not self._has_room(cost := prompt.tokens + self._allowance(prompt)):
            self._changed.clear()
            await self._changed.wait()
        self._in_flight.append(cost)
        held.callback(self._release, cost)

    def _release(self, cost: int) -> None:
        self._in_flight.remove(cost)
        self._changed.set()

    def _allowance(self, prompt: Prompt) -> int:
        largest = self._largest_reply.get((prompt.role, prompt.model))
        return UNSEEN_REPLY_TOKENS if largest is None else 2 * largest

    def _has_room(self, cost: int) -> bool:
        if sum(self._in_flight) + cost * (1 + len(self._leased)) <= self._left:
            return True  # whoever holds the work
        own = self._own_work()
        others = self._leased.difference(own)
        # Each piece of work that another worker holds may have a call like this one in flight.
        if sum(self._in_flight) + cost * (1 + len(others)) <= self._left:
            return True
        # Near the cap calls go one at a time, from the worker that holds the earliest work.
        return not self._in_flight and min(own, default=0) < min(others, default=inf)
