"""Sampling a model, from the journal where its replies are already saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import structlog

from app.domain.errors import Conflict
from app.domain.model_settings import Route
from app.domain.testing.lifecycle import Halt, StopReason
from app.domain.usage import Usage, add_usage
from app.engine.journal import Journal, together
from app.engine.providers.base import Completion, Prompt, Reply, add_tokens
from app.engine.providers.budget import TokenBudget
from app.engine.providers.faults import ProviderFailure
from app.engine.providers.pool import ModelPool
from app.engine.providers.request import ProviderRequest
from app.engine.providers.slots import Lane
from app.settings import Settings

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Samples:
    replies: list[Reply]
    """Fewer than were asked for when the provider failed."""
    requests: list[int]
    """For each reply, the number of the request that it answers."""
    failure: str | None
    tokens: int | None
    usage: Usage | None
    seconds: float


@dataclass(frozen=True, slots=True)
class ModelCalls:
    """The calls of one piece of work. `key` names a step in its journal, and must be the same on a replay."""

    pool: ModelPool
    settings: Settings
    journal: Journal
    lane: Lane
    budget: TokenBudget = field(default_factory=TokenBudget)

    @property
    def judge_models(self) -> list[str]:
        if not self.settings.judge_models:
            raise Halt(StopReason.UNKNOWN_JUDGE_MODEL, "No judge model is set. Set SKILLTRIAL_JUDGE_MODEL.")
        return self.settings.judge_models

    async def sample(self, key: str, prompt: Prompt, count: int = 1, questions: Sequence[str] = ()) -> Samples:
        """`count` independent replies to one prompt, in one request where the provider allows it.

        Where it takes several, each request can have a question of its own in place of the prompt's.
        """
        route = self.route(prompt.model)

        async def request(index: int, replies: int) -> tuple[int, Completion | ProviderFailure]:
            own = replace(prompt, question=questions[index]) if questions else prompt
            return index, await self._complete(f"{key}/{index}", own, route, replies)

        outcomes = []
        sent_singly = not (await self.pool.provider(route.endpoint)).gives_many(route.model)
        if self.journal.recall(f"{key}/0") or not (sent_singly or self._any_saved(key, count)):
            outcomes.append(await request(0, count))
        if all(isinstance(outcome, Completion) for _, outcome in outcomes):
            have = sum(len(outcome.replies) for _, outcome in outcomes if isinstance(outcome, Completion))
            outcomes += await together(request(index, 1) for index in range(have, count))
        done = {index: outcome for index, outcome in outcomes if isinstance(outcome, Completion)}
        return Samples(
            replies=[reply for completion in done.values() for reply in completion.replies][:count],
            requests=[index for index, completion in done.items() for _ in completion.replies][:count],
            failure=next((str(outcome) for _, outcome in outcomes if isinstance(outcome, ProviderFailure)), None),
            tokens=add_tokens(completion.tokens for completion in done.values()),
            usage=add_usage(completion.usage for completion in done.values()),
            seconds=max((completion.seconds for completion in done.values()), default=0),
        )

    def route(self, model: str) -> Route:
        try:
            return self.settings.route(model)
        except Conflict as refusal:
            raise Halt(StopReason.WRONG_KEY, refusal.detail) from None

    def _any_saved(self, key: str, count: int) -> bool:
        return any(self.journal.recall(f"{key}/{index}") for index in range(1, count))

    async def _complete(self, key: str, prompt: Prompt, route: Route, count: int) -> Completion | ProviderFailure:
        if saved := self.journal.recall(key):
            return Completion.model_validate(saved)
        try:
            async with self.pool.warming.turn(self.lane, prompt):
                request = ProviderRequest(self.pool, self.settings, self.journal, self.lane, self.budget, route)
                return await request.complete(key, prompt, count)
        except ProviderFailure as failure:
            log.warning("giving up on a model call", model=prompt.model)
            return failure
