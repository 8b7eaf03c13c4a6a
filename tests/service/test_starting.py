from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from skilltrial.simulator import say
from tests.support.api import SKILL, problem, task
from tests.support.scripts import LOAD, acting, error, refusing


@pytest.fixture
def mind(api):
    return api.mind()


@pytest.fixture
def skill(api, mind):
    return api.skill(mind, task())


def confirm(api, mind, estimate):
    return api.request("POST", f"/v1/minds/{mind}/tests", {"estimate_id": estimate["id"]})


def test_of_fifty_simultaneous_starts_one_is_accepted(api, model, mind, skill):
    model.hold()
    estimates = [api.estimate(mind, skill) for _ in range(50)]
    with ThreadPoolExecutor(50) as threads:
        replies = list(threads.map(lambda estimate: confirm(api, mind, estimate), estimates))
    assert Counter(reply.status_code for reply in replies) == {202: 1, 409: 49}
    [test] = api.get(f"/v1/minds/{mind}/tests")["items"]
    assert {problem(r, 409, "mind-busy")["test_id"] for r in replies if r.status_code == 409} == {test["id"]}


def test_starting_twice_with_one_estimate_gives_the_same_test(api, mind, skill):
    estimate = api.estimate(mind, skill)
    with ThreadPoolExecutor(8) as threads:
        [test] = set(threads.map(lambda _: confirm(api, mind, estimate).json()["id"], range(8)))
    api.wait(test)
    api.post(f"/v1/skills/{skill}/revisions", {"body": "changed since"})
    assert confirm(api, mind, estimate).json()["id"] == test


@pytest.mark.parametrize("change", ["task", "skill", "mind", "skill list", "time"])
def test_a_stale_estimate_is_refused_with_a_new_one(api, service, mind, skill, change):
    estimate = api.estimate(mind, skill)
    backdate = f"UPDATE estimates SET expires_at = '2020-01-01 00:00:00' WHERE id = '{estimate['id']}'"
    {
        "task": lambda: api.post(f"/v1/skills/{skill}/tasks", task()),
        "skill": lambda: api.post(f"/v1/skills/{skill}/revisions", {"body": "new"}),
        "mind": lambda: api.mind(mind, instructions="new"),
        "skill list": lambda: api.skill(mind, name="another"),
        "time": lambda: service.sql(backdate),
    }[change]()
    fresh = problem(confirm(api, mind, estimate), 409, "estimate-stale")["estimate"]
    assert api.get(f"/v1/minds/{mind}/tests")["items"] == []
    assert confirm(api, mind, fresh).json()["runs_total"] == fresh["runs"] == (12 if change == "task" else 6)


def test_an_estimate_belongs_to_who_asked_and_to_its_mind(api, mind, skill):
    estimate = api.estimate(mind, skill)
    problem(confirm(api.acting(sub="bob"), mind, estimate), 403, "not-your-estimate")
    problem(confirm(api, api.mind(), estimate), 404)


def test_estimates_learn_from_three_earlier_tests(api, model, mind, skill):
    model.script = acting(LOAD, say("done"))
    for _ in range(3):
        assert api.estimate(mind, skill)["basis"] == "typical"
        used = api.run(mind, skill)["tokens_used"]
    estimate = api.estimate(mind, skill, repeats=6)
    assert (estimate["basis"], estimate["model"]) == ("history", "agent")
    assert estimate["tokens"] == pytest.approx(2 * used, rel=0.02)


def test_estimates_do_not_learn_from_tests_whose_chats_broke_off(api, model, mind, skill):
    model.script = acting(LOAD, refusing(error(400)))
    for _ in range(3):
        assert api.run(mind, skill)["result"]["reasons"] == ["too_few_graded_runs"]
    assert api.estimate(mind, skill)["basis"] == "typical"


def test_a_test_keeps_its_inputs_when_they_are_edited_or_deleted(api, model, mind, skill):
    model.script = acting(LOAD, say("done"))
    model.hold()
    test = api.start(mind, skill)
    api.mind(mind, instructions="changed", model="changed")
    api.delete(f"/v1/skills/{skill}")
    model.release()
    assert api.wait(test)["result"]["verdict"] == "passed"
    assert "changed" not in str(model.requests)
    assert api.runs(test)[0]["tool_calls"][0]["result"] == SKILL["body"]


def test_what_cannot_be_tested_is_refused_with_the_reason(api, service, mind):
    chatty = api.mind(kind="chat")
    problem(api.try_estimate(chatty, api.skill(chatty, task())), 409, "mind-not-testable")
    problem(api.try_estimate(mind, api.skill(mind)), 409, "no-tasks")
    problem(api.try_estimate(mind, api.skill(api.mind(), task())), 404)
    sourceless = api.skill(mind, task({"kind": "reference_query", "sql": "SELECT 1"}), name="queries")
    assert "has none" in problem(api.try_estimate(mind, sourceless), 422)["detail"]
    service.settings["model"] = None
    assert (
        "SKILLTRIAL_MODEL"
        in problem(api.try_estimate(mind, api.skill(mind, task(), name="b")), 409, "no-model")["detail"]
    )


def test_events_are_numbered_resumable_and_end_at_rest(api, http, mind, skill):
    test = api.start(mind, skill)
    events = list(api.events(test))
    assert [event["id"] for event in events] == list(range(1, 10))
    assert [(e["event"], e["status"], e["runs_done"], e["runs_total"]) for e in events] == [
        ("status", "queued", 0, 6),
        ("status", "running", 0, 6),
        *[("run", "running", done, 6) for done in range(1, 7)],
        ("status", "finished", 6, 6),
    ]
    assert list(api.events(test, after=4)) == events[4:]
    assert list(api.events(test, after=9)) == []

    ticket = api.post(f"/v1/tests/{test}/stream-tickets")["ticket"]
    assert http.get(f"{api.url}/v1/tests/{test}/events?ticket={ticket}").text.count("event: run") == 6
    problem(http.get(f"{api.url}/v1/tests/{api.start(mind, skill)}/events?ticket={ticket}"), 401)
    problem(http.get(f"{api.url}/v1/tests/{test}?ticket={ticket}"), 401)
    problem(api.request("GET", "/v1/tests/unknown/events"), 404)


def test_a_ticket_expires(api, http, service, mind, skill):
    test = api.run(mind, skill)["id"]
    ticket = api.post(f"/v1/tests/{test}/stream-tickets")["ticket"]
    service.sql(f"UPDATE stream_tickets SET expires_at = '2020-01-01 00:00:00' WHERE test_id = '{test}'")
    problem(http.get(f"{api.url}/v1/tests/{test}/events?ticket={ticket}"), 401)


def test_only_allowed_origins_may_call_from_a_browser(start_service):
    api = start_service(allowed_origins=["https://app.example"])
    for origin, allowed in [("https://app.example", "https://app.example"), ("https://other.example", None)]:
        reply = api.request("GET", "/v1/minds", headers={"Origin": origin})
        assert reply.headers.get("access-control-allow-origin") == allowed
