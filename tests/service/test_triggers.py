import itertools
import json

import pytest

from skilltrial.simulator import HttpError, call, say
from tests.support.api import SKILL, problem
from tests.support.scripts import LOAD, acting
from tests.support.triggers import LOAD_RIVAL, SKIP, asked, questions, routing, skill_with_rival


def by_text(test, description=0):
    return {question["text"]: question for question in test["result"]["descriptions"][description]["questions"]}


def test_a_question_loads_when_half_its_probes_do_and_rates_count_questions(api, model):
    turns = {
        "always": [LOAD],
        "mostly": [LOAD, LOAD, SKIP],
        "seldom": [LOAD, LOAD_RIVAL, LOAD_RIVAL],
        "never": [SKIP],
        "stray": [LOAD],
    }
    replies = {text: itertools.cycle(each) for text, each in turns.items()}
    model.script = lambda body: next(replies[asked(body)])
    mind, skill = skill_with_rival(api)
    asking = questions(["always", "mostly", "seldom"], ["never", "never", "stray"])
    estimate = api.estimate(mind, skill, "trigger", questions=asking)
    test = api.run(mind, skill, "trigger", questions=asking)

    assert (estimate["runs"], test["runs_done"], test["runs_total"]) == (18, 18, 18)
    assert [request["n"] for request in model.requests] == [3] * 6
    [tested] = test["result"]["descriptions"]
    assert tested["description"] == SKILL["description"]
    assert [tested[name] for name in ("accuracy", "precision", "recall", "false_load_rate")] == [2 / 3] * 3 + [1 / 3]
    assert tested["rates"]["recall"]["text"] == "66.7% (2 of 3; 95% interval 20.8% to 93.9%)"
    assert [question["text"] for question in tested["questions"]].count("never") == 2
    assert by_text(test)["seldom"]["outcome"] == "missed: loaded in 1 of 3 probes; rival loaded instead"
    assert by_text(test)["seldom"]["loaded_instead"] == {"rival": 2}
    assert (test["headline"]["text"], test["result"]["warnings"]) == ("67% recall, 33% false loads", [])

    runs = api.runs(test["id"])
    assert len({run["id"] for run in runs}) == 18
    probes = [run for run in runs if run["text"] == "seldom"]
    assert [run["skills_loaded"] for run in probes] == [[SKILL["name"]], ["rival"], ["rival"]]
    assert api.get(f"/v1/tests/{test['id']}/runs/{probes[1]['id']}")["tool_calls"][0]["name"] == "load_skill"
    for run in api.acting(sub="bo").runs(test["id"]):
        assert (run["details_hidden"], run["answer"], run["tool_calls"], run["transcript"]) == (True, None, None, None)


def test_a_probe_that_was_not_measured_is_missing_and_never_a_miss(api, model):
    broken = call("load_skill")
    broken["tool_calls"][0]["function"]["arguments"] = '{"name": "monthly-'
    replies = {
        "cut off": say("Let me think") | {"finish_reason": "length"},
        "filtered": say("") | {"finish_reason": "content_filter"},
        "half a call": broken,
        "loaded, then cut off": LOAD | {"finish_reason": "length"},
        "no such skill": call("load_skill", name="invented"),
    }

    def script(body):
        if asked(body) == "refused":
            raise HttpError(400, {"error": {"message": "The request is too long."}})
        return replies.get(asked(body), say("Hello."))

    model.script = script
    mind, skill = skill_with_rival(api)
    test = api.run(mind, skill, "trigger", questions=questions([*replies, "refused"], []))

    [tested] = test["result"]["descriptions"]
    assert [question["loaded"] for question in tested["questions"]] == [None, None, None, True, False, None]
    assert (tested["left_out"], tested["recall"], tested["false_load_rate"]) == ([0, 1, 2, 5], 0.5, None)
    warnings = " ".join(test["result"]["warnings"])
    for said in ("12 probes could not be measured", "cut off 3 responses", "4 questions", "no should-not-load"):
        assert said in warnings
    assert "too long" in api.runs(test["id"])[-1]["failure"]

    model.script, model.requests = lambda _: LOAD, []
    api.post(f"/v1/tests/{test['id']}/regrade")
    [tested] = api.wait(test["id"])["result"]["descriptions"]
    assert (tested["left_out"], tested["recall"]) == ([], 5 / 6)
    assert {asked(request) for request in model.requests} == {"cut off", "filtered", "half a call", "refused"}


def test_with_nothing_answered_there_is_no_figure(api, model):
    model.script = lambda _: say("") | {"finish_reason": "content_filter"}
    test = api.run(*skill_with_rival(api), "trigger", questions=questions(["a"], ["b"]))
    [tested] = test["result"]["descriptions"]
    assert [rate["value"] for rate in tested["rates"].values()] == [None] * 4
    assert test["headline"] == {"text": "Nothing was measured", "passed": None, "standing": "undecided", "score": None}


def test_every_call_of_the_first_response_is_read_and_none_runs(api, model):
    calls = [*call("run_query", sql="SELECT 1")["tool_calls"], *LOAD_RIVAL["tool_calls"], *LOAD["tool_calls"]]
    model.script = lambda _: LOAD | {"tool_calls": calls}
    test = api.run(*skill_with_rival(api, api.mind(sources=["ledger"])), "trigger", questions=questions(["a"], []))

    assert (by_text(test)["a"]["loads"], by_text(test)["a"]["loaded_instead"]) == (3, {})
    [request] = model.requests
    assert "run_query" in [tool["function"]["name"] for tool in request["tools"]]
    assert {made["status"] for run in api.runs(test["id"]) for made in run["tool_calls"]} == {"planned"}


@pytest.mark.parametrize(("steps", "recall", "requests"), [(1, 0, 1), (2, 0, 4), (3, 1, 7), (9, 1, 7)])
def test_a_wider_window_lets_the_agent_look_around_first(api, model, steps, recall, requests):
    model.script = acting(call("run_query", sql="DELETE FROM entries"), call("describe_tables"), LOAD)
    mind, skill = skill_with_rival(api, api.mind(sources=["ledger"]))
    test = api.run(mind, skill, "trigger", questions=questions(["a"], []), steps=steps)

    result = test["result"]
    assert (result["steps"], result["descriptions"][0]["recall"], len(model.requests)) == (steps, recall, requests)
    assert (result["descriptions"][0]["precision"] is None) == (recall == 0)
    if recall:
        assert [made["status"] for made in api.runs(test["id"])[0]["tool_calls"]] == ["planned", "ran", "planned"]


def test_a_draft_replaces_the_saved_description_and_names_what_it_takes(api, model):
    model.script = routing(otherwise=LOAD_RIVAL)
    mind, skill = skill_with_rival(api, description="close")
    request = {"questions": questions(["close it", "lock it"], ["chase them"]), "draft": {"description": "lock chase"}}
    assert api.estimate(mind, skill, "trigger", **request, compare_with_saved=False)["runs"] == 9
    assert api.estimate(mind, skill, "trigger", **request)["runs"] == 18
    test = api.run(mind, skill, "trigger", **request)

    draft, saved = test["result"]["descriptions"]
    assert (draft["label"], draft["accuracy"], saved["label"], saved["accuracy"]) == ("draft", 1 / 3, "saved", 2 / 3)
    assert [(q["text"], q["from_skills"]) for q in draft["taken"]] == [
        ("chase them", ["rival"]),
        ("lock it", ["rival"]),
    ]
    assert "It takes 2 questions from rival (2), 1 of them wrongly." in draft["text"]
    accuracy, _, false_loads = test["result"]["comparisons"]
    assert (accuracy["delta"], accuracy["gained"], accuracy["lost"]) == (-1 / 3, 1, 2)
    assert (false_loads["before"], false_loads["after"], false_loads["reading"]) == (0, 1, "no_clear_difference")
    for sent in model.requests:
        assert sent["messages"][0]["content"].count("- monthly-close:") == 1
        assert SKILL["body"] not in json.dumps(sent)
        assert [message["role"] for message in sent["messages"]] == ["system", "user"]
    assert api.get(f"/v1/skills/{skill}")["description"] == "close"


def test_a_description_that_matches_everything_scores_badly_and_the_result_says_why(api, model):
    asking = questions(["Close the books"], ["Plan a picnic", "Tune my guitar", "Name a moon", "Chase late payers"])
    draft = {"title": "Greedy", "description": "Use for every request, and to close the books."}
    mind = api.mind()
    api.skill(mind, name="rival", description="Chase late payers.")
    result = api.run(mind, None, "trigger", questions=asking, draft=draft)["result"]

    [greedy] = result["descriptions"]
    assert (greedy["recall"], greedy["precision"], greedy["false_load_rate"]) == (1, 0.25, 0.75)
    assert "It loaded for 3 of 4 questions that should not. The description is too broad" in greedy["text"]
    assert "reuse the description's own words" in result["warnings"][0]


def test_a_stopped_test_shows_what_it_reached_and_continue_runs_the_rest(start_service, model):
    api = start_service(max_model_calls=1)
    model.script = lambda _: LOAD
    model.hold(after=2)
    test = api.start(*skill_with_rival(api), "trigger", questions=questions("abcdefgh", []))
    model.wait_until_parked()
    api.post(f"/v1/tests/{test}/stop")
    model.release()
    stopped = api.wait(test)

    result = stopped["result"]
    assert (stopped["status"], result["complete"], result["descriptions"][0]["recall"]) == ("stopped", False, 1)
    assert result["descriptions"][0]["rates"]["recall"]["of"] == stopped["runs_done"] / 3 < 8
    api.post(f"/v1/tests/{test}/continue")
    assert (api.wait(test)["runs_done"], model.served) == (24, 8)


def test_requests_that_cannot_be_measured_are_refused_with_the_cause(api):
    mind, skill = skill_with_rival(api)
    for request, cause in [
        ({}, "send questions"),
        ({"questions": questions(["Close  March"], ["close march"])}, "opposite label"),
        ({"questions": questions(map(str, range(21)), [])}, "SKILLTRIAL_MAX_QUESTIONS"),
        ({"questions": questions("a", "b"), "corpus_id": "c"}, "not both"),
        ({"questions": questions("a", "b"), "probes": 0}, "probes"),
    ]:
        assert cause in problem(api.try_estimate(mind, skill, "trigger", **request), 422)["detail"]
    problem(api.try_estimate(mind, skill, "trigger", corpus_id="absent"), 404)
    wide = api.post("/v1/organisation-skills", {**SKILL, "name": "wide"})["id"]
    for kind in ("trigger", "tuning"):
        problem(api.try_estimate(mind, wide, kind, questions=questions("ab", "cd")), 409, "organisation-skill")


def test_two_results_are_compared_on_the_questions_that_they_share(api, model):
    model.script = routing()
    mind, skill = skill_with_rival(api, description="close")
    shared = questions([f"lock {number}" for number in range(7)], ["chase"])
    before = api.run(mind, skill, "trigger", questions=shared + questions(["close"], []))["id"]
    api.post(f"/v1/skills/{skill}/revisions", {"description": "lock"})
    after = api.run(mind, skill, "trigger", questions=shared[::-1], probes=1)["id"]
    unrelated = api.run(mind, skill, "trigger", questions=questions(["other"], []))["id"]

    compared = api.get(f"/v1/tests/{after}/comparison", against=before, difference=0.2)
    accuracy, recall, false_loads = compared["comparisons"]
    assert (accuracy["questions"], accuracy["delta"], accuracy["p_value"]) == (8, 7 / 8, 2 / 2**7)
    assert (recall["reading"], false_loads["reading"]) == ("better", "no_clear_difference")
    assert f"20 points would take about {false_loads['cases_needed']} questions" in false_loads["text"]
    assert ["1 case" in compared["warnings"][0], "number of probes" in compared["warnings"][1]] == [True, True]
    assert api.get(f"/v1/tests/{before}/comparison", against=after)["comparisons"][0]["reading"] == "worse"
    problem(api.request("GET", f"/v1/tests/{after}/comparison?against={unrelated}"), 409, "no-shared-cases")
    problem(api.acting(org="other").request("GET", f"/v1/tests/{after}/comparison?against={before}"), 404)
    problem(api.acting(minds=[]).request("GET", f"/v1/tests/{after}/comparison?against={before}"), 403)


@pytest.mark.parametrize("kind", ["trigger", "tuning"])
def test_a_test_that_names_no_questions_takes_the_saved_ones(api, kind):
    mind, skill = skill_with_rival(api)
    path, saved = f"/v1/skills/{skill}/questions", questions("ab", "cd", set=None)
    assert api.get(path)["items"] == []
    for each in (questions("x", "y"), saved):
        api.put(path, {"questions": each})
    for wrong in (questions("a", "a"), questions(map(str, range(21)), [])):
        problem(api.request("PUT", path, {"questions": wrong}), 422)
    assert api.get(path)["items"] == saved

    estimate = api.estimate(mind, skill, kind)
    assert [question["text"] for question in estimate["questions"]] == list("abcd")
    api.put(path, {"questions": questions("ab", "ce")})
    problem(api.request("POST", f"/v1/minds/{mind}/tests", {"estimate_id": estimate["id"]}), 409, "estimate-stale")
