"""The pacing of calls to one endpoint. `simulate` plays 16 callers against a provider, on a simulated clock."""

import asyncio
import heapq
import itertools
import math
import random
from bisect import bisect_left
from contextlib import suppress

import pytest

from app.engine.providers.base import Completion
from app.engine.providers.faults import Fault
from app.engine.providers.rate_limit import RateLimit
from app.engine.providers.slots import Lane, Slots
from app.engine.providers.traffic import Traffic

PER_MINUTE = 60
SECONDS = 600
SETTLED = 70


def sliding(counted, now):
    """A limiter gives the seconds until a request would be accepted, from the times of those that it counted."""
    return max(0, counted[-PER_MINUTE] + 60 - now) if len(counted) >= PER_MINUTE else 0


def fixed(counted, now):
    began = now - (now + 17) % 60
    return began + 60 - now if len(counted) - bisect_left(counted, began) >= PER_MINUTE else 0


def bucket(counted, now):
    level, then = PER_MINUTE, 0
    for time in counted:
        level, then = max(-1, min(PER_MINUTE, level + time - then) - 1), time
    return max(0, 1 - (level + now - then))


def simulate(limiter, *, counts_refusals=False, says_when=False, latency=1.0, seconds=SECONDS):
    """When each request was sent, and whether it was accepted."""
    random.seed(0)
    rate, counted, sent, order = RateLimit(), [], [], itertools.count()
    events = [(0, next(order), None) for _ in range(16)]
    while events[0][0] < seconds:
        now, _, refusal = heapq.heappop(events)
        if refusal:
            stretch, wait = refusal
            rate.refuse(stretch, now, min(60, math.ceil(wait)) if says_when else None, 0.25)
        if now < rate.next_at:
            heapq.heappush(events, (rate.next_at, next(order), None))
            continue
        stretch, wait = rate.send(now), limiter(counted, now)
        sent.append((now, not wait))
        counted += [now] * (counts_refusals or not wait)
        back = now + (0.02 if wait else latency * random.uniform(0.5, 1.5))
        heapq.heappush(events, (back, next(order), wait and (stretch, wait)))
    return sent


@pytest.mark.parametrize("latency", [0.05, 5])
@pytest.mark.parametrize("says_when", [False, True])
@pytest.mark.parametrize("counts_refusals", [False, True])
@pytest.mark.parametrize("limiter", [sliding, fixed, bucket])
def test_most_of_the_allowed_rate_is_used_and_few_requests_are_refused(limiter, counts_refusals, says_when, latency):
    sent = simulate(limiter, counts_refusals=counts_refusals, says_when=says_when, latency=latency)
    settled = [accepted for time, accepted in sent if time > SETTLED]
    assert sum(settled) >= 0.7 * (SECONDS - SETTLED) * PER_MINUTE / 60
    assert settled.count(False) < 0.15 * len(settled)


def test_calls_speed_up_again_once_the_limit_is_lifted():
    sent = simulate(lambda counted, now: now < 120 and sliding(counted, now), seconds=300)
    assert sum(time > 240 for time, _ in sent) > 0.9 * 16 * 60


def test_refusals_that_come_at_any_rate_bring_calls_to_no_standstill():
    sent = simulate(lambda *_: random.random() < 0.2, seconds=300)
    assert sum(accepted for _, accepted in sent) > 0.3 * 16 * 300


async def is_let_through(traffic):
    calling = asyncio.create_task(traffic.acquire(Slots(1), Lane("acme", "finance")))
    await asyncio.sleep(0)
    return not calling.cancel()


@pytest.mark.anyio
async def test_refusals_hold_back_the_endpoints_other_calls():
    traffic = Traffic()
    assert await is_let_through(traffic)
    for _ in range(2):
        with suppress(Fault), traffic.sending(first_wait=0):
            raise Fault("rate_limit", "Slow down.", retry_after=60)
    assert not await is_let_through(traffic)


@pytest.mark.anyio
async def test_a_server_that_queues_gets_fewer_calls_at_once_until_it_is_quick_again():
    traffic = Traffic()

    def answer_in(*seconds):
        for each in seconds:
            traffic.count_answer("model", Completion(replies=[], seconds=each), timeout=600)

    with traffic.sending(first_wait=0):
        answer_in(1, 100)
        assert not await is_let_through(traffic)
        answer_in(1, 1, 1, 1)
        assert await is_let_through(traffic)
