"""Rate limits, outages, queues and slow models are waited for, and Stop ends the wait."""

import pytest

from skilltrial.simulator import Faults, Simulator, running, say
from tests.support.api import task, wait_until
from tests.support.scripts import error, refusing
from tests.support.workloads import AGENT, assert_whole, start_judged


@pytest.fixture
def model(service):
    """An endpoint of which the service has learnt nothing yet."""
    simulator = Simulator(record=True)
    with running(simulator) as url:
        service.settings["openai_base_url"] = url
        yield simulator


def waiting(api, test):
    return wait_until(lambda: api.get(f"/v1/tests/{test}")["waiting"])


def test_an_outage_longer_than_all_retries_heals_by_itself(api, model):
    model.script = refusing(error(502))
    test = start_judged(api, model)
    assert "is not answering" in waiting(api, test)
    wait_until(lambda: model.received > 7 * 20)
    model.script = AGENT
    assert assert_whole(api, test, runs=6)["waiting"] is None


@pytest.mark.parametrize(("status", "told"), [(503, "is not serving"), (429, "did not lift")])
def test_the_wait_has_an_end(api, model, service, status, told):
    service.settings["max_wait_seconds"] = 0
    model.script = refusing(error(status))
    test = api.benchmark(task())
    assert (test["stop_reason"], test["runs_done"]) == ("provider_unavailable", 0) and told in test["stop_detail"]


@pytest.mark.parametrize(("status", "told"), [(429, "Rate limited"), (503, "not answering")])
def test_stop_ends_the_wait_of_runs_in_progress(api, model, status, told):
    pause = {"Retry-After": "60"} if status == 429 else None
    model.script = lambda body: refusing(error(status, headers=pause))(body) if model.served >= 6 else AGENT(body)
    test = start_judged(api, model)
    assert told in waiting(api, test)
    api.post(f"/v1/tests/{test}/stop")
    assert api.wait(test)["stop_reason"] == "requested"
    model.script = AGENT
    api.post(f"/v1/tests/{test}/continue")
    assert_whole(api, test, runs=6)


def test_stop_does_not_wait_for_a_model_that_has_yet_to_answer(api, model, monkeypatch):
    monkeypatch.setattr("app.engine.providers.request.STOP_GRACE_SECONDS", 0.1)
    model.hold()
    test = start_judged(api, model)
    model.wait_until_parked(7)
    api.post(f"/v1/tests/{test}/stop")
    assert (api.wait(test)["status"], model.served) == ("stopped", 0)


def test_a_slow_server_with_one_slot_generates_no_reply_twice(api, model, service):
    service.settings["model_timeout_seconds"] = 0.4
    model.faults, model.script = Faults(latency=0.2, slots=1), lambda _: say("done")
    assert_whole(api, api.benchmark(task(), repeats=5)["id"], runs=10)
    assert model.received == 10


def test_a_models_own_limit_on_calls_holds(api, model, service):
    service.settings["models"] = {"agent": {"model": "small", "max_calls": 2}}
    model.script, mind = AGENT, api.mind()
    model.hold()
    test = api.start(mind, api.skill(mind, task()))
    model.wait_until_parked(2)
    model.release()
    assert_whole(api, test, runs=6)
    assert model.peak_in_flight == 2
