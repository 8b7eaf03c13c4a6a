import time

import pytest

from app.domain.access import Permission
from skilltrial.simulator import call, say
from tests.support.api import SAYS_DONE, problem, task
from tests.support.scripts import LOAD, acting, error, has_skill, is_grading, is_judge, prompt_of, refusing, vote

JUDGED = {"kind": "judged", "criterion": "Is done."}
TASK = task(SAYS_DONE, JUDGED) | {"files": {"notes.txt": "one"}}
AGENT = acting(LOAD, say("All done here."), judge=lambda _: vote(True, "All done here."))


@pytest.fixture
def tested(api, model):
    """A Mind and its skill, benchmarked once against no skill."""
    model.script = AGENT
    mind = api.mind()
    skill = api.skill(mind, TASK)
    api.run(mind, skill)
    model.requests.clear()
    return mind, skill


def retest(api, mind, skill, **request):
    return api.run(mind, skill, **{"draft": {"body": "Edited."}, "compare_with": "without", "reuse": True} | request)


def offers_reuse(api, mind, skill, **request):
    return "reusing" in api.estimate(mind, skill, reuse=True, **request)["summary"]


def reused(test):
    return [(version["reused_runs"], version["reused_grades"]) for version in test["result"]["versions"]]


def work_done(model):
    """The chats that began, and the runs that were judged."""
    chats = [body for body in model.requests if not is_judge(body) and len(body["messages"]) == 2]
    return len(chats), sum(is_grading(body) for body in model.requests)


def test_an_edit_runs_only_the_tested_version_and_the_estimate_and_result_say_so(api, model, tested):
    fresh, saving = api.estimate(*tested), api.estimate(*tested, reuse=True)
    assert "reusing 3 earlier baseline runs with their grades" in saving["summary"]
    assert "reusing" not in fresh["summary"]
    assert saving["tokens"] < 0.6 * fresh["tokens"]

    test = retest(api, *tested)
    assert (reused(test), work_done(model), test["runs_done"], test["runs_total"]) == ([(0, 0), (3, 3)], (3, 3), 6, 6)
    assert all(has_skill(body) for body in model.requests if not is_judge(body))
    assert "reusing 3 earlier" in str(api.get(f"/v1/tests/{test['id']}/report")["blocks"])
    assert reused(retest(api, *tested, reuse=False)) == [(0, 0), (0, 0)]


def test_the_last_tested_text_serves_as_the_previous_one(api, model, tested):
    assert (reused(retest(api, *tested, compare_with="both")), work_done(model)) == ([(0, 0), (3, 3), (3, 3)], (3, 3))
    api.post(f"/v1/skills/{tested[1]}/revisions", {"body": "Never tested."})
    assert not offers_reuse(api, *tested, draft={"body": "Edited."}, compare_with="previous")


def test_no_chat_counts_twice(api, tested):
    retest(api, *tested)
    assert reused(retest(api, *tested, repeats=5))[1] == (3, 3)
    assert reused(retest(api, *tested, tasks=[TASK] * 2))[1] == (5, 5)


def test_reused_runs_outlive_the_test_that_they_came_from(api, tested):
    mind, skill = tested
    [first] = api.get(f"/v1/skills/{skill}/tests")["items"]
    second = retest(api, mind, skill)
    api.delete(f"/v1/tests/{first['id']}")
    assert {run["answer"] for run in api.runs(second["id"])} == {"All done here."}
    assert reused(retest(api, mind, skill))[1] == (3, 3)


def change_mind(**changes):
    return lambda api, service, mind: api.mind(mind, **changes) and None


def change_settings(**changes):
    return lambda api, service, mind: service.settings.update(changes)


def change_task(**changes):
    return lambda *_: {"tasks": [TASK | changes]}


CHANGES = {
    "the Mind's model": change_mind(model="another"),
    "the default model": change_settings(model="another"),
    "what a model's name stands for": change_settings(models={"agent": {"model": "another"}}),
    "the model's address": change_settings(openai_base_url="http://127.0.0.1:1/v1"),
    "the temperature": change_settings(temperature=0.3),
    "the step limit": change_settings(max_steps=7),
    "the instructions": change_mind(instructions="Be terse."),
    "the length of descriptions": change_mind(description_length=10),
    "a tool": change_mind(sources=["ledger"]),
    "another skill": lambda api, service, mind: api.skill(mind, name="another") and None,
    "the prompt": change_task(prompt="Close the books for April."),
    "a file": change_task(files={"notes.txt": "two"}),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_nothing_is_reused_after_a_change_to_what_shaped_the_runs(api, service, tested, change):
    assert offers_reuse(api, *tested)
    assert not offers_reuse(api, *tested, **change(api, service, tested[0]) or {})


def test_a_change_to_what_the_user_knows_or_to_who_plays_them_prevents_reuse(api, service):
    mind = api.mind()
    skill = api.skill(mind, task() | {"user": {"knows": "March"}})
    api.run(mind, skill)
    assert offers_reuse(api, mind, skill)
    assert not offers_reuse(api, mind, skill, tasks=[task() | {"user": {"knows": "April"}}])
    service.settings["judge_model"] = "another"
    assert not offers_reuse(api, mind, skill)


def test_a_change_to_the_body_of_another_skill_prevents_reuse(api, model):
    model.script = AGENT
    mind = api.mind()
    other, skill = api.skill(mind, name="another"), api.skill(mind, TASK)
    api.run(mind, skill)
    api.post(f"/v1/skills/{other}/revisions", {"body": "Changed."})
    assert reused(retest(api, mind, skill))[1] == (0, 0)


@pytest.mark.parametrize(
    "change",
    [
        change_task(checks=[JUDGED]),
        change_task(reference="Done."),
        change_settings(judge_model="another-judge"),
        change_settings(judge_context_characters=5000),
    ],
    ids=["checks", "reference", "judges", "how much judges see"],
)
def test_new_checks_or_judges_grade_the_earlier_chats_anew_once(api, model, service, tested, change):
    request = change(api, service, tested[0]) or {}
    assert (reused(retest(api, *tested, **request))[1], work_done(model)) == ((3, 0), (3, 6))
    assert reused(retest(api, *tested, **request))[1] == (3, 3)


def test_an_upgrade_that_rewords_the_judges_instructions_grades_anew(api, tested, monkeypatch):
    monkeypatch.setattr("app.engine.reuse._JUDGING", "reworded")
    assert "grading 3 of them anew" in api.estimate(*tested, reuse=True)["summary"]


def test_grades_that_rest_on_the_tested_text_are_not_reused(api, model):
    def judge(body):
        return (
            vote(True, "done") if "The skill's text, which" in body["messages"][-1]["content"] else vote("needs_skill")
        )

    model.script = acting(LOAD, say("done"), judge=judge)
    mind = api.mind()
    skill = api.skill(mind, TASK)
    api.run(mind, skill)
    assert reused(retest(api, mind, skill))[1] == (3, 0)


def test_grades_that_rest_on_a_reference_query_are_not_reused(api, model):
    model.script = AGENT
    mind = api.mind(sources=["ledger"])
    skill = api.skill(mind, task({"kind": "reference_query", "sql": "SELECT 1"}))
    api.run(mind, skill)
    assert reused(retest(api, mind, skill))[1] == (3, 0)


def test_an_ungraded_run_is_not_reused(api, model):
    model.script = acting(LOAD, refusing(error(400)))
    test = api.benchmark(task())
    assert not offers_reuse(api, test["mind_id"], test["skill_id"])


def test_a_run_that_called_a_live_source_is_not_reused(api, model):
    model.script = acting(call("run_query", sql="SELECT 1"), say("done"))
    mind = api.mind(sources=["ledger"])
    skill = api.skill(mind, task())
    api.run(mind, skill)
    assert reused(retest(api, mind, skill))[1] == (0, 0)


def test_a_run_is_reused_for_a_day_and_reuse_does_not_make_it_younger(api, tested, monkeypatch):
    ended = time.time()

    def hours_later(hours):
        monkeypatch.setattr("app.services.testing.reuse.clock", lambda: ended + hours * 3600)
        return reused(retest(api, *tested, tasks=[TASK | {"checks": [SAYS_DONE]}]))[1]

    assert [hours_later(23), hours_later(24)] == [(3, 0), (0, 0)]


def test_nothing_is_reused_from_a_test_that_the_caller_may_not_see(api, tested):
    assert offers_reuse(api.acting(sub="bo", chats_of=["ada"]), *tested)
    assert not offers_reuse(api.acting(sub="bo"), *tested)
    assert not offers_reuse(api.without(Permission.VIEW), *tested)
    rival = api.acting(org="rival")
    for caller, twin in ((api, api.mind()), (rival, rival.mind(tested[0]))):
        assert not offers_reuse(caller, twin, caller.skill(twin, TASK))


def test_some_tasks_run_by_number_or_for_having_failed_and_that_unlocks_no_promotion(api, model):
    broken = {"Two", "Three"}
    model.script = acting(LOAD, lambda body: say("no" if prompt_of(body) in broken else "done"))
    mind = api.mind()
    skill = api.skill(mind, *(task(prompt=name) | {"title": name} for name in ("One", "Two", "Three")))

    problem(api.try_estimate(mind, skill, only_failed=True), 409, "no-failed-tasks")
    assert "no task 4" in problem(api.try_estimate(mind, skill, only_tasks=[4]), 422)["detail"]
    assert api.run(mind, skill, only_tasks=[3, 1, 2])["result"]["selection"] is None
    broken.remove("Two")
    test = api.run(mind, skill, only_failed=True)
    report = api.get(f"/v1/tests/{test['id']}/report")
    assert (test["runs_total"], test["result"]["selection"]) == (12, {"numbers": [2, 3], "of": 3})
    assert report["decision"]["summary"].startswith("Only 2 of 3 tasks (2, 3) ran.")
    assert test["headline"]["text"].endswith("on 2 of 3 tasks")
    assert "3. Three" in str(report["blocks"])

    broken.clear()
    last = api.run(mind, skill, only_failed=True)["result"]
    assert (last["standing"], [each["title"] for each in last["tasks"]]) == ("passed", ["Three"])
    problem(api.try_estimate(mind, skill, only_failed=True), 409, "no-failed-tasks")
    problem(api.request("POST", f"/v1/skills/{skill}/promote", {"revision": 1}), 409)
