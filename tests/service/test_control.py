"""Stop, Continue, regrade and delete, and the token cap."""

import pytest

from app.domain.access import Permission
from app.domain.testing.lifecycle import Outcome
from app.services.running.recorder import Write, _fence
from app.store.work import Lease
from skilltrial.simulator import HttpError
from tests.support.api import problem, task, wait_until
from tests.support.scripts import is_control, is_grading, is_judge
from tests.support.workloads import AGENT, assert_whole, race_the_controls, start_judged


def stopped_early(api, model):
    model.hold()
    test = start_judged(api, model)
    model.wait_until_parked(7)
    api.post(f"/v1/tests/{test}/stop")
    model.faults.rate_limited = 1
    model.release()
    stopped = api.wait(test)
    model.faults.rate_limited = 0
    assert (stopped["status"], stopped["runs_done"]) == ("stopped", 0)
    return stopped


def test_stop_lets_runs_in_progress_finish_and_continue_runs_only_the_rest(api, model, service):
    model.hold()
    test = start_judged(api, model, tasks=10)
    model.wait_until_parked(16)
    assert api.post(f"/v1/tests/{test}/stop")["status"] == "stopping"
    model.release()
    stopped = api.wait(test)
    assert (stopped["status"], stopped["stop_reason"], stopped["result"]["verdict"]) == ("stopped", "requested", None)
    assert (stopped["runs_done"], model.received) == (15, 15 * 3 + 1)
    assert sum(version["graded_runs"] for version in stopped["result"]["versions"]) == 15

    service.settings.update(judge_model="another-judge", temperature=0.5)
    model.requests.clear()
    api.post(f"/v1/tests/{test}/continue")
    assert assert_whole(api, test, runs=60)["judge_models"] == ["another-judge"] * 3
    assert (len(model.requests), sum(map(is_control, model.requests))) == (45 * 3 + 1, 1)
    assert {body["model"] for body in model.requests if is_judge(body)} == {"another-judge"}
    assert {body.get("temperature") for body in model.requests} == {0.5}


def test_runs_in_progress_get_their_control_though_the_stop_caught_it_unanswered(api, model):
    refused = []

    def script(body):
        if is_control(body) and not refused:
            refused.append(body)
            raise HttpError(429, "", {"Retry-After": "60"})
        return AGENT(body)

    model.script = script
    test = start_judged(api, model)
    wait_until(lambda: model.served == 12)
    api.post(f"/v1/tests/{test}/stop")
    assert_whole(api, test, runs=6)


def test_continue_is_for_the_starter_and_needs_the_minds_slot(api, model):
    test = stopped_early(api, model)
    path = f"/v1/tests/{test['id']}"
    problem(api.acting(sub="bob").request("POST", f"{path}/continue"), 403, "starter-only")
    problem(api.request("POST", f"{path}/stop"), 409, "wrong-state")
    model.hold()
    other = api.start(test["mind_id"], test["skill_id"])
    assert problem(api.request("POST", f"{path}/continue"), 409, "mind-busy")["test_id"] == other
    problem(api.request("POST", f"/v1/tests/{other}/continue"), 409, "wrong-state")


def test_continue_hides_the_old_result_but_leaves_it_for_a_reader_who_is_half_way(api, model, service):
    test = stopped_early(api, model)["id"]
    model.hold()
    assert api.post(f"/v1/tests/{test}/continue")["result"] is None
    assert service.sql(f"SELECT COUNT(*) FROM test_results WHERE test_id = '{test}'") == [(1,)]


def test_delete_waits_for_rest_and_leaves_nothing(api, model, service):
    model.hold()
    test = start_judged(api, model, token_cap=2000)
    model.wait_until_parked()
    api.post(f"/v1/tests/{test}/stream-tickets")
    problem(api.request("DELETE", f"/v1/tests/{test}"), 409, "wrong-state")
    model.release()
    api.wait(test)

    def rows():
        tables = ("work", "steps", "events", "test_inputs", "test_results", "stream_tickets")
        return [service.sql(f"SELECT COUNT(*) FROM {table} WHERE test_id = '{test}'")[0][0] for table in tables]

    assert all(rows())
    api.delete(f"/v1/tests/{test}")
    assert not any(rows())
    for tail in ("", "/runs", "/events"):
        problem(api.request("GET", f"/v1/tests/{test}{tail}"), 404)


@pytest.mark.parametrize("omit_usage", [False, True])
def test_the_token_cap_stops_a_test_and_continue_grants_it_afresh(api, model, omit_usage):
    model.faults.omit_usage = omit_usage
    test = api.wait(start_judged(api, model, tasks=5, token_cap=10_000))
    assert (test["status"], test["stop_reason"]) == ("stopped", "token_cap")
    assert "10,000 tokens" in test["stop_detail"]
    while test["status"] == "stopped":
        before = test["tokens_used"]
        api.post(f"/v1/tests/{test['id']}/continue")
        test = api.wait(test["id"])
        assert test["status"] == "finished" or test["tokens_used"] >= before + 10_000
    assert_whole(api, test["id"], runs=30)
    assert sum(not is_control(body) for body in model.requests) == 30 * 3


def test_the_token_cap_is_five_times_the_estimate(api):
    mind = api.mind()
    estimate = api.estimate(mind, api.skill(mind, task()))
    assert estimate["token_cap"] == 5 * estimate["tokens"]


def test_regrading_asks_the_judges_again_and_repeats_no_chat(api, model):
    def script(body):
        if is_grading(body):
            raise HttpError(500)
        return AGENT(body)

    model.script = script
    test = api.wait(start_judged(api, model))["id"]
    assert {run["ungraded"]["stage"] for run in api.runs(test)} == {"judging"}

    model.script, model.requests = AGENT, []
    api.post(f"/v1/tests/{test}/regrade")
    regraded = api.wait(test)
    assert (regraded["runs_done"], regraded["result"]["verdict"]) == (6, "passed")
    assert ([is_judge(body) for body in model.requests], is_control(model.requests[0])) == ([True] * 7, True)
    problem(api.request("POST", f"/v1/tests/{test}/regrade"), 409, "nothing-to-regrade")


def test_an_administrator_lists_stops_and_deletes_across_minds_and_reads_no_result(api, model):
    admin = api.acting(sub="root", permissions=[Permission.ADMIN], minds=[])
    model.hold()
    tests = [start_judged(api, model) for _ in range(2)]
    assert [item["id"] for item in admin.get("/v1/tests", status=["queued", "running"])["items"]] == tests[::-1]
    problem(api.without(Permission.ADMIN).request("GET", "/v1/tests"), 403, "missing-permission")
    stranger = admin.acting(org="elsewhere")
    assert stranger.get("/v1/tests")["items"] == []
    problem(stranger.request("POST", f"/v1/tests/{tests[0]}/stop"), 404)
    problem(admin.acting(act={"sub": "eve"}).request("POST", f"/v1/tests/{tests[0]}/stop"), 403)

    for test in tests:
        assert admin.post(f"/v1/tests/{test}/stop")["result"] is None
    model.release()
    for test in tests:
        api.wait(test)
        problem(admin.request("GET", f"/v1/tests/{test}"), 403)
        admin.delete(f"/v1/tests/{test}")
    assert admin.get("/v1/tests")["items"] == []


def test_a_test_whose_inputs_cannot_be_read_fails_and_frees_its_mind(api, model, service):
    test = stopped_early(api, model)
    service.sql(f"UPDATE test_inputs SET inputs = '{{}}' WHERE test_id = '{test['id']}'")
    api.post(f"/v1/tests/{test['id']}/continue")
    failed = api.wait(test["id"])
    assert (failed["status"], failed["stop_reason"], failed["result"]) == ("failed", "internal_error", None)
    assert api.run(test["mind_id"], test["skill_id"])["status"] == "finished"


def test_work_whose_lease_was_taken_is_ended_and_done_again(start_service, model):
    api = start_service(lease_seconds=1)
    model.hold()
    test = start_judged(api, model)
    model.wait_until_parked(7)
    api.service.sql("UPDATE work SET attempt = attempt + 1, lease_until = 0")
    wait_until(lambda: (model.received, model.in_flight) == (14, 7))
    model.release()
    assert_whole(api, test, runs=6)


def test_work_that_is_finished_and_handed_back_in_one_batch_stays_finished():
    lease, stale = Lease("test", 1, 2), Lease("test", 1, 1)
    writes = [Write(stale, release=True), Write(lease), Write(lease, outcome=Outcome({})), Write(lease, release=True)]
    assert _fence(writes, {("test", 1, 2)}) == [False, True, True, False]


def test_a_small_test_overtakes_a_large_one_that_fills_the_worker(api, model):
    model.hold()
    large = start_judged(api, model, tasks=10, repeats=4)
    model.wait_until_parked(16)
    small = start_judged(api, model)
    wait_until(lambda: api.get(f"/v1/tests/{small}")["status"] == "running")
    model.release()
    ended = assert_whole(api, small, runs=6)["ended_at"]
    assert ended < assert_whole(api, large, runs=80)["ended_at"]


def test_controls_that_race_each_other_and_the_last_run_leave_one_legal_state_and_a_free_mind(api, model):
    for seed in range(4):
        race_the_controls([api], model, seed)
