"""What a test keeps when its worker is restarted or dies."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from skilltrial.simulator import call, say
from tests.conftest import LEDGER
from tests.support.api import Api, task, wait_until
from tests.support.backends import backend
from tests.support.scripts import acting, is_judge
from tests.support.service import running_service
from tests.support.workloads import assert_whole, start_judged


@pytest.fixture
def restart(http, model, model_url, tmp_path):
    """Ends the service, if one runs, and starts another on the same database with these settings."""
    with backend() as storage, ExitStack() as stack:

        def start(**settings):
            stack.close()
            wait_until(lambda: model.in_flight == 0)
            model.requests.clear()
            model.release()
            service = stack.enter_context(running_service(tmp_path, model_url, drain_seconds=0, **storage, **settings))
            api = Api(http, service.url, org="local")
            api.service = service
            return api

        yield start


def test_a_restart_keeps_the_judges_and_the_sampling_that_a_test_began_with(restart, model):
    api = restart(temperature=0.5, max_model_calls=1, models={"judge": {"model": "strict"}})
    model.hold(after=2)
    test = start_judged(api, model)
    model.wait_until_parked()
    api = restart(judge_model="lenient", temperature=1.5, models={"judge": {"model": "lenient"}})
    assert assert_whole(api, test, runs=6)["judge_models"] == ["judge"] * 3
    assert {body["model"] for body in model.requests if is_judge(body)} == {"strict"}
    assert {body["temperature"] for body in model.requests} == {0.5}


def test_a_run_goes_on_from_the_tool_results_that_it_saw_though_the_data_has_changed(restart, model, tmp_path):
    def change_the_ledger(sql):
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
            ledger.executescript(sql)

    change_the_ledger(LEDGER)
    sources = {"ledger": {"kind": "sql", "url": f"sqlite:///{tmp_path}/ledger.db"}}
    api = restart(sources=sources)
    count = call("run_query", sql="SELECT COUNT(*) FROM entries")
    model.script = acting(count, count, say("done"))
    model.hold(after=12)
    mind = api.mind(sources=["ledger"])
    test = api.start(mind, api.skill(mind, task()))
    model.wait_until_parked(6)
    had_a_reply_to_it = sum(len(body["messages"]) == 6 for body in model.requests)
    change_the_ledger("DELETE FROM entries")

    api = restart(sources=sources)
    assert_whole(api, test, runs=6)
    assert sum("[[3]]" in run["tool_calls"][0]["result"] for run in api.runs(test)) >= had_a_reply_to_it > 0


def test_tests_are_kept_unless_the_operator_says_for_how_long(restart, model):
    api = restart()
    old, recent = (api.wait(start_judged(api, model))["id"] for _ in range(2))
    api.service.sql(f"UPDATE tests SET ended_at = '2020-01-01 00:00:00.000000' WHERE id = '{old}'")
    restart()  # whose housekeeping has ended by the time that the next one starts
    api = restart()
    assert len(api.get("/v1/tests")["items"]) == 2
    api = restart(keep_tests_days=30)
    wait_until(lambda: [test["id"] for test in api.get("/v1/tests")["items"]] == [recent])
