"""One request to a model, seen through to its reply: paced, timed, retried, and ended by Stop."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import ExitStack

from app import metrics
from app.domain.model_settings import Route
from app.domain.testing.lifecycle import Halt, StopReason
from app.domain.transcript import Message
from app.domain.usage import ModelUsage, Usage
from app.engine.journal import Interrupted, Journal
from app.engine.providers.base import Completion, Prompt, Reply
from app.engine.providers.budget import TokenBudget
from app.engine.providers.faults import Fault, ProviderFailure, refuses_everything
from app.engine.providers.pool import ModelPool
from app.engine.providers.slots import Lane
from app.engine.providers.truncation import require_whole_prompt
from app.settings import Settings

RETRIES = 8
TIMEOUT_RETRIES = 1
QUIET_RETRIES = 3
NOTICEABLE_SECONDS = 5
LONGEST_BACKOFF = 32
STOP_GRACE_SECONDS = 3
"""How long Stop waits for a model that is slow, failing or rate limited."""
WATCH_SECONDS = 0.25


class ProviderRequest:
    def __init__(
        self, pool: ModelPool, settings: Settings, journal: Journal, lane: Lane, budget: TokenBudget, route: Route
    ) -> None:
        self._pool = pool
        self._settings = settings
        self._journal = journal
        self._lane = lane
        self._budget = budget
        self._route = route
        self._traffic = pool.traffic[route.endpoint]
        self._began = time.monotonic()
        self._faults = self._timeouts = self._pauses = 0
        self._others_are_served = False

    async def complete(self, key: str, prompt: Prompt, count: int) -> Completion:
        """The reply, once it is saved under `key`. Raises ProviderFailure if this request alone cannot be served."""
        try:
            return await self._retry(key, prompt, count)
        except (Interrupted, Halt):
            self._traffic.leave()
            raise

    async def _retry(self, key: str, prompt: Prompt, count: int) -> Completion:
        while True:
            try:
                return await self._attempt(key, prompt, count)
            except Fault as fault:
                if own_doing := _agents_own_doing(prompt, fault):
                    await self._save(key, prompt, own_doing)
                    return own_doing
                await self._give_up_if_hopeless(prompt, fault)
                metrics.MODEL_RETRIES.inc()
                await self._journal.pause(self._backoff(fault))

    async def _give_up_if_hopeless(self, prompt: Prompt, fault: Fault) -> None:
        if fault.kind == "rate_limit":
            if self._traffic.rate.is_limited or (fault.retry_after or 0) > NOTICEABLE_SECONDS:
                self._journal.report_wait(prompt.model, _rate_limited(prompt))
            self._require_patience(f"The rate limit did not lift ({fault}).")
        elif fault.may_pass:
            await self._bear(prompt, fault)
        else:
            accepted_earlier = fault.kind == "rejected" and prompt.replies
            its_own = accepted_earlier or fault.kind in ("filtered", "malformed_call")
            if its_own or await self._serves_a_greeting(prompt):
                raise _failure(fault)
            self._require_patience(self._outage(fault))

    async def _bear(self, prompt: Prompt, fault: Fault) -> None:
        """An outage is waited out. A fault that only this request meets is not."""
        self._faults += 1
        self._timeouts += fault.kind == "timeout"
        if self._faults > QUIET_RETRIES:
            # An address that has never answered is most likely wrong.
            if fault.kind in ("unreachable", "garbled") and not self._traffic.answers:
                raise Halt(StopReason.PROVIDER_UNAVAILABLE, self._outage(fault))
            self._journal.report_wait(prompt.model, f"Waiting for {prompt.model}, which is not answering")
        if fault.kind in ("unreachable", "down"):
            self._require_patience(self._outage(fault))
        elif self._others_are_served:
            raise _failure(fault)
        elif self._faults % (RETRIES + 1) == 0 or self._timeouts > TIMEOUT_RETRIES:
            # If they are, the request still gets one more attempt: an outage may have ended just now.
            self._others_are_served = await self._serves_a_greeting(prompt)
            if not self._others_are_served:
                self._timeouts = 0
                self._require_patience(self._outage(fault))

    def _outage(self, fault: Fault) -> str:
        address = self._route.endpoint.url_setting
        return f"The model endpoint is not serving ({fault}). Check {address} and the provider."

    async def _serves_a_greeting(self, prompt: Prompt) -> bool:
        """Whether the fault lies in what the request holds. The same request with nothing in it tells."""
        hello = [Message(role="user", text="Hello.")]
        greeting = Prompt(prompt.model, "Be brief.", hello, prompt.role, prompt.tools, prompt.shape)
        try:
            await self._attempt(None, greeting, 1)
        except Fault as fault:
            if fault.kind in ("rejected", "forbidden", "context_overflow"):
                raise refuses_everything(prompt, fault) from None
            return not fault.may_pass
        return True

    def _require_patience(self, detail: str) -> None:
        if time.monotonic() - max(self._began, self._traffic.answered_at) > self._settings.max_wait_seconds:
            raise Halt(StopReason.PROVIDER_UNAVAILABLE, detail)

    def _backoff(self, fault: Fault) -> float:
        self._pauses += 1
        if fault.retry_after:
            return fault.retry_after * random.uniform(1, 1.2)
        doubled = min(1 << (self._pauses - 1), LONGEST_BACKOFF)
        return self._settings.retry_seconds * doubled * random.uniform(0.5, 1)

    async def _attempt(self, key: str | None, prompt: Prompt, count: int) -> Completion:
        # The slot is kept until the reply is committed, so a crash repeats only the calls in flight.
        with ExitStack() as held:
            with _Watch(self._mind_stop_while_queued):
                await self._budget.reserve(prompt, held)
                await self._pool.take_slot(self._route, self._lane, held)
            self._journal.check()
            try:
                completion = await self._send(prompt, count)
            except Fault as fault:
                metrics.MODEL_FAULTS.labels(fault.kind).inc()
                if fault.kind == "timeout":  # the provider bills it all the same
                    self._journal.spend(prompt.tokens)
                raise
            metrics.count_call(prompt.role, completion.tokens)
            self._journal.report_wait(prompt.model, _rate_limited(prompt) if self._traffic.rate.is_limited else None)
            require_whole_prompt(prompt, completion)
            await self._save(key, prompt, completion)
            return completion

    async def _send(self, prompt: Prompt, count: int) -> Completion:
        route, traffic, configured = self._route, self._traffic, self._settings.model_timeout_seconds
        provider = await self._pool.provider(route.endpoint)
        sent = silent_since = time.monotonic()
        answers_before = traffic.answers

        def check() -> None:
            nonlocal silent_since
            # While the server answers those who may be ahead in its queue, this reply is not overdue.
            if traffic.answers - answers_before <= 2 * traffic.peak_in_flight:
                silent_since = max(silent_since, traffic.answered_at)
            now = time.monotonic()
            if now - silent_since > traffic.timeout(route.model, configured) * (1 + self._timeouts):
                raise Fault("timeout", f"no reply in {now - sent:.1f} s")
            self._mind_stop(now - sent)

        with traffic.sending(self._settings.retry_seconds), metrics.CALLS_IN_FLIGHT.track_inprogress(), _Watch(check):
            completion = await provider.complete(prompt, count, route)
        completion = completion.model_copy(update={"seconds": time.monotonic() - sent})
        traffic.count_answer(route.model, completion, configured)
        return completion

    def _mind_stop_while_queued(self) -> None:
        self._journal.check()
        self._mind_stop(time.monotonic() - self._began)

    def _mind_stop(self, waited: float) -> None:
        """Stop lets runs in progress finish, unless they would keep the Mind for long."""
        soon = self._settings.model_timeout_seconds / 20
        if waited > soon or not self._traffic.answers_within(self._route.model, soon):
            self._journal.give_way(STOP_GRACE_SECONDS)

    async def _save(self, key: str | None, prompt: Prompt, completion: Completion) -> None:
        # The token cap must hold even with a provider that reports no usage.
        spent = completion.tokens or prompt.tokens
        self._budget.learn(prompt, spent)
        if key is None:
            self._journal.spend(spent)
        else:
            step = completion.model_dump(exclude_defaults=True)
            usage = ModelUsage(
                role=prompt.role,
                provider=self._route.endpoint.provider,
                model=self._route.model,
                requests=1,
                uncounted_requests=completion.usage is None,
                tokens=completion.usage or Usage(),
            )
            await self._journal.save(key, step, tokens=spent, usage=usage, simulated=completion.simulated)


def _failure(fault: Fault) -> ProviderFailure:
    return ProviderFailure(f"The model provider failed ({fault}).")


def _rate_limited(prompt: Prompt) -> str:
    return f"Rate limited by the provider of {prompt.model}"


def _agents_own_doing(prompt: Prompt, fault: Fault) -> Completion | None:
    """Some refusals are the end of the agent's chat, which is graded as it stands."""
    if fault.kind == "malformed_call" and prompt.role == "agent":
        return Completion(replies=[Reply(ending="malformed_call")])
    if fault.kind == "context_overflow" and prompt.replies:
        return Completion(replies=[Reply(ending="context_overflow")], tokens=0, usage=Usage())
    return None


class _Watch:
    """Calls `check` every so often. What it raises ends the block."""

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        self._raised: Exception | None = None

    def __enter__(self) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._task, self._earlier_cancellations = task, task.cancelling()
        self._timer = task.get_loop().call_later(WATCH_SECONDS, self._look)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._timer.cancel()
        # A cancellation that came from elsewhere goes on.
        if self._raised and self._task.uncancel() <= self._earlier_cancellations and kind is asyncio.CancelledError:
            raise self._raised from None

    def _look(self) -> None:
        try:
            self._check()
        except Exception as error:
            self._raised = error
            self._task.cancel()
        else:
            self._timer = self._task.get_loop().call_later(WATCH_SECONDS, self._look)
