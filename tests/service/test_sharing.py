"""How tests share a worker's calls, and the limits that keep one caller from taking them all."""

import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from app.domain.access import Caller
from app.engine.providers import Prompt
from app.engine.providers.budget import TokenBudget
from app.services.context import MOST_WAITING_REQUESTS
from app.services.testing.lifecycle import EVALUATIONS_AT_ONCE
from app.services.threads import compute
from skilltrial.simulator import say
from tests.support.api import problem, task, wait_until
from tests.support.evaluations import criterion, skill_with_spec
from tests.support.scripts import prompt_of


def start(api, name, repeats=3):
    mind = api.mind()
    test = api.start(mind, api.skill(mind, task(prompt=name)), repeats=repeats, token_cap=10**9)
    wait_until(lambda: api.get(f"/v1/tests/{test}")["status"] == "running")
    return test


def calls_until_done(model, name):
    """How many calls each prompt got, up to the last of this one."""
    prompts = [prompt_of(body) for body in model.requests]
    return Counter(prompts[: len(prompts) - prompts[::-1].index(name)])


def test_the_minds_of_an_organisation_take_turns(start_service, model):
    api = start_service(max_model_calls=8)
    model.script = lambda _: say("done")
    model.hold()
    start(api, "large", repeats=20)
    model.wait_until_parked(8)
    small = start(api, "small")
    model.release()
    api.wait(small)
    prompts = [prompt_of(body) for body in model.requests]
    assert "small" in prompts[8:12], "it is served before the eight calls that were already waiting"


def test_an_organisation_gets_its_half_however_many_minds_another_has(start_service, model):
    busy = start_service(max_model_calls=4)
    model.script = lambda _: say("done")
    model.hold()
    for _ in range(12):
        start(busy, "busy")
    other = busy.acting(org="other")
    small = start(other, "small")
    model.release()
    other.wait(small)
    assert calls_until_done(model, "small")["busy"] <= 4 + 2 * 6


def test_calls_in_flight_count_against_the_token_cap(api, model):
    model.script = lambda _: say("done " * 8000)
    test = api.benchmark(task(), repeats=15, token_cap=50_000)
    one_call = test["tokens_used"] / model.served
    assert test["stop_reason"] == "token_cap"
    assert 50_000 <= test["tokens_used"] < 50_000 + one_call


@pytest.mark.anyio
async def test_near_the_cap_only_the_worker_with_the_earliest_work_calls():
    async def call(budget):
        with ExitStack() as held:
            await budget.reserve(Prompt("agent", "Help.", []), held)
            await asyncio.Future()

    first, second = TokenBudget(lambda: [1, 2]), TokenBudget(lambda: [3])
    for budget in (first, second):
        budget.update(20_000, {1, 2, 3})
    calls = [asyncio.create_task(call(budget)) for budget in (first, first, second)]
    await asyncio.sleep(0)
    assert (len(first._in_flight), len(second._in_flight)) == (1, 0)
    for each in calls:
        each.cancel()


@pytest.mark.anyio
async def test_one_organisations_computations_cannot_take_every_thread():
    release = threading.Event()
    busy = [asyncio.create_task(compute(Caller(user="ada", org="busy"), release.wait, 20)) for _ in range(40)]
    try:
        await asyncio.sleep(0)
        assert await asyncio.wait_for(compute(Caller(user="bo", org="other"), int), 10) == 0
    finally:
        release.set()
        await asyncio.gather(*busy)


def test_a_mind_runs_only_so_many_evaluations_at_once(api, model):
    model.hold()
    mind, skill = skill_with_spec(api, criterion("met"))
    for _ in range(EVALUATIONS_AT_ONCE):
        api.start(mind, skill, "evaluation")
    one_more = {"estimate_id": api.estimate(mind, skill, "evaluation")["id"]}
    problem(api.request("POST", f"/v1/minds/{mind}/tests", one_more), 409, "mind-busy")


def test_only_so_many_of_an_organisations_requests_wait_for_the_writer(api, model):
    mind = api.mind()
    draft = "POST", f"/v1/minds/{mind}/drafts/questions", {"skill_id": api.skill(mind)}
    model.hold()
    with ThreadPoolExecutor(MOST_WAITING_REQUESTS) as threads:
        waiting = [threads.submit(api.request, *draft) for _ in range(MOST_WAITING_REQUESTS)]
        model.wait_until_parked(MOST_WAITING_REQUESTS)
        refused = api.request(*draft)
        model.release()
    problem(refused, 429, "too-many-requests")
    assert all(reply.result().is_success for reply in waiting) and api.request(*draft).is_success


def test_each_version_goes_first_as_often_as_the_others(api, model):
    model.script = lambda _: say("done")
    runs = api.runs(api.benchmark(task(), task(title="Close April"), repeats=3)["id"])
    assert Counter(run["version"] for run in runs[::2]) == {"tested": 3, "without": 3}
    assert all({first["version"], second["version"]} == {"tested", "without"} for first, second in pairs(runs))


def pairs(runs):
    return zip(runs[::2], runs[1::2], strict=True)
