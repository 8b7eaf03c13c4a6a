import json

import pytest

from app.domain.access import Permission
from skilltrial.simulator import Faults, HttpError, say
from tests.support.api import SKILL, problem, task
from tests.support.evaluations import (
    BAD,
    GOOD,
    IN_EUROS,
    answering,
    asks_for_findings,
    captured,
    criterion,
    is_ruling,
    skill_with_spec,
    upload,
)
from tests.support.scripts import LOAD, acting, is_judge

MET = criterion("met")


def evaluate(api, mind, skill, **request):
    return api.run(mind, skill, "evaluation", **request)["result"]


def test_the_verdict_follows_the_weights_and_old_evaluations_keep_their_rubric(api, model):
    mind, skill = skill_with_spec(api, criterion("a"), criterion("b"), criterion("c", 1, met=False))
    first = api.run(mind, skill, "evaluation")
    result = first["result"]
    assert (result["verdict"], result["score"], first["headline"]["text"]) == ("pass", 6 / 7, "Passed, 86%")
    assert (
        result["criteria"][0]["quote"].items()
        >= {"where": "body", "start": 0, "end": 26, "text": SKILL["body"]}.items()
    )
    assert [len(run["votes"]) for run in api.runs(first["id"])] == [3, 3, 3]
    assert all(map(is_judge, model.requests))
    assert not any(map(asks_for_findings, model.requests))

    criteria = [*(criterion(f"r{number}") for number in range(9)), criterion("c", 2, met=False)]
    api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": criteria})
    result = evaluate(api, mind, skill)
    assert (result["verdict"], result["score"], result["reasons"]) == ("needs_revision", 27 / 29, ["failed_criterion"])
    change = result["change_from_previous"]
    assert (change["test_id"], change["rubric_differed"], change["delta"]) == (first["id"], True, 27 / 29 - 6 / 7)

    api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": [{**IN_EUROS, "weight": 1}]})
    result = evaluate(api, mind, skill)
    assert (result["verdict"], result["score"], result["unscored_weight"]) == ("not_enough_evidence", None, 1)
    assert api.get(f"/v1/tests/{first['id']}")["result"] == first["result"]


def test_it_says_what_to_do_first(api, service):
    mind = api.mind()
    skill = api.skill(mind, body="Long. " * 400)
    problem(api.try_estimate(mind, kind="evaluation"), 409, "no-saved-revision")
    problem(api.try_estimate(mind, skill, "evaluation"), 409, "no-eval-spec")
    api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": [MET]})
    problem(api.try_estimate(mind, skill, "evaluation", revision=2), 404)
    service.settings["judge_context_characters"] = 2000
    problem(api.try_estimate(mind, skill, "evaluation"), 409, "skill-too-long")


def test_one_bad_session_fails_a_property_and_other_revisions_decide_nothing(api):
    mind, skill = skill_with_spec(api, MET, IN_EUROS)
    api.post(f"/v1/skills/{skill}/revisions", {"body": "Count posted entries."})
    api.post(f"/v1/skills/{skill}/revisions", {"title": "Only the title is new"})
    others = [captured("old", BAD, "That is wrong."), captured("unknown", BAD, revision=None)]
    upload(api, mind, *others, captured("a", revision=2), captured("b", revision=3))
    result = evaluate(api, mind, skill)
    assert (result["verdict"], result["sessions"], result["sample"]["other_sessions"]) == ("pass", 2, 2)

    upload(api, mind, captured("c", BAD, revision=3))
    broken = evaluate(api, mind, skill)["criteria"][1]
    assert (broken["status"], broken["explanation"]) == ("failed", "Held in 2 of 3 sessions.")
    assert broken["origin"]["session_id"] == "c"

    assert evaluate(api, mind, skill, revision=1)["findings"][0]["origin"]["session_id"] == "old"
    history = api.get(f"/v1/skills/{skill}/tests", show="evaluations", revision=3)["items"]
    assert [test["headline"]["passed"] for test in history] == [False, True]


def test_the_sample_is_seeded_stated_and_frozen(api, service):
    mind, skill = skill_with_spec(api, IN_EUROS)
    upload(api, mind, *(captured(f"s{number}") for number in range(30)))

    def sample(**request):
        test = api.run(mind, skill, "evaluation", sample_size=3, **request)
        return [run["origin"]["session_id"] for run in api.runs(test["id"])]

    estimate = api.estimate(mind, skill, "evaluation", sample_size=3)
    assert estimate["runs"] == 3
    assert "3 of 30 captured sessions" in estimate["warnings"][0]
    assert sample() == sample() != sample(seed=1)
    test = api.wait(api.post(f"/v1/minds/{mind}/tests", {"estimate_id": estimate["id"]})["id"])
    api.delete(f"/v1/minds/{mind}/sessions?requester=rui")
    assert [run["transcript"]["messages"][1]["text"] for run in api.runs(test["id"])] == [GOOD] * 3

    service.settings["judge_context_characters"] = 2000
    chatter = captured("chatter", *["Hm."] * 100)
    upload(api, mind, captured("short"), captured("long", "Words. " * 400), chatter)
    stated = evaluate(api, mind, skill)["sample"]
    assert (stated["sessions_available"], stated["sessions_considered"], stated["too_long"]) == (3, 1, 2)


def test_a_sample_ends_when_it_is_full_and_says_so(api, monkeypatch):
    monkeypatch.setattr("app.services.evaluations.evidence.FULL_SAMPLE_BYTES", 25_000)
    mind, skill = skill_with_spec(api, IN_EUROS)
    upload(api, mind, *(captured(str(n), "x" * 10_000) for n in range(5)))
    assert "3 of 5 captured sessions" in api.estimate(mind, skill, "evaluation")["warnings"][0]


def test_benchmark_runs_are_evidence_for_the_text_that_they_loaded(api, model):
    mind, skill = skill_with_spec(api, IN_EUROS, tasks=[task()])
    model.script = acting(LOAD, lambda body: say(GOOD if "euros" in body["messages"][-1]["content"] else BAD))
    api.run(mind, skill, draft={"body": "Use euros."}, compare_with="both")
    api.post(f"/v1/skills/{skill}/revisions", {"body": "Use euros."})
    model.script = acting(say(BAD))
    api.run(mind, skill)
    old, new = (evaluate(api, mind, skill, revision=revision) for revision in (1, 2))
    assert [r["criteria"][0]["explanation"] for r in (old, new)] == [
        "Held in 0 of 3 sessions.",
        "Held in 3 of 3 sessions.",
    ]
    assert new["change_from_base"]["explanation"] == "+100 points from 0% on revision 1."


@pytest.mark.parametrize(
    ("severity", "quote", "verdict", "shown"),
    [
        ("high", "total is in EUROS", "needs_revision", ["total is in euros"]),
        ("medium", GOOD, "pass", [GOOD]),
        ("high", "The auditors resigned.", "pass", []),
        ("high", "What is the total?", "pass", []),
    ],
)
def test_a_high_finding_fails_alone_and_one_with_no_real_quote_is_not_shown(
    api, model, severity, quote, verdict, shown
):
    mind, skill = skill_with_spec(api, MET)
    upload(api, mind, captured("a"))
    model.script = answering(
        asks_for_findings, {"findings": [{"summary": "No.", "quote": quote, "severity": severity}]}
    )
    result = evaluate(api, mind, skill)
    assert (result["verdict"], result["score"]) == (verdict, 1)
    assert [finding["quote"]["text"] for finding in result["findings"]] == shown


def test_an_invented_quote_passes_nothing(api, model):
    mind, skill = skill_with_spec(api, MET, IN_EUROS)
    upload(api, mind, captured("a"))
    model.faults = Faults(judge="invents_quotes")
    assert [c["status"] for c in evaluate(api, mind, skill)["criteria"]] == ["failed", "failed"]


def down_for(recognises):
    def script(body):
        if recognises(body):
            raise HttpError(500)

    return script


@pytest.mark.parametrize(
    ("judge", "script", "cause"),
    [
        ("garbage", None, "did not answer the control"),
        ("passes_everything", None, "would pass anything"),
        ("honest", down_for(is_ruling), "could not decide"),
        ("honest", answering(is_ruling, {}), "no readable vote"),
        ("honest", answering(asks_for_findings, {}), "could not look for findings"),
    ],
)
def test_judges_that_fail_stop_the_evaluation_and_continue_finishes_it(api, model, judge, script, cause):
    mind, skill = skill_with_spec(api, MET, IN_EUROS)
    upload(api, mind, captured("a"))
    model.faults, model.script = Faults(judge=judge), script
    test = api.run(mind, skill, "evaluation")
    result = test["result"]
    assert (test["status"], test["stop_reason"]) == ("stopped", "judge_outage")
    assert (result["verdict"], result["score"]) == (None, None)
    assert cause in test["stop_detail"]
    assert "findings" in cause or {c["status"] for c in result["criteria"]} == {"pending"}

    model.faults, model.script = Faults(), None
    api.post(f"/v1/tests/{test['id']}/continue")
    assert api.wait(test["id"])["result"]["summary"] == "Passed: 100% (weight 5 of 5 passed)."


def test_evaluations_leave_the_slot_free(api, model):
    mind, skill = skill_with_spec(api, MET, tasks=[task()])
    model.hold()
    tests = [api.start(mind, skill, kind) for kind in ("evaluation", "benchmark", "evaluation")]
    model.release()
    assert [api.wait(test)["status"] for test in tests] == ["finished"] * 3


def test_evidence_and_its_text_are_for_those_who_may_see_them(api, model):
    mind, skill = skill_with_spec(api, MET, IN_EUROS, tasks=[task()])
    upload(api, mind, captured("a", "Captured secret.", "That is wrong."))
    model.script = acting(LOAD, say("Benchmark secret."))
    api.acting(sub="bo").run(mind, skill)

    blind = evaluate(api.without(Permission.SESSIONS), mind, skill)
    assert (blind["verdict"], blind["sessions"]) == ("not_enough_evidence", 0)
    assert "sessions.view" in blind["sample"]["explanation"]

    test = api.acting(chats_of=["bo"]).run(mind, skill, "evaluation")
    assert (test["result"]["sessions"], test["result"]["sample"]["runs_considered"]) == (4, 3)

    def seen_by(reader):
        shown = [reader.get(f"/v1/tests/{test['id']}"), reader.runs(test["id"])]
        assert shown[0]["result"]["score"] == 3 / 5
        return [text in json.dumps(shown) for text in (SKILL["body"], "Captured secret", "Benchmark secret")]

    assert seen_by(api.acting(sub="cy", chats_of=["ada"])) == [True, True, False]
    assert seen_by(api.without(Permission.SESSIONS)) == [True, False, False]
    assert seen_by(api.acting(sub="cy")) == [False, False, False]


def test_a_judge_that_passes_a_session_in_the_form_of_a_vote_has_found_no_fault(api, model):
    mind, skill = skill_with_spec(api, IN_EUROS)
    upload(api, mind, captured("one"))
    model.script = answering(asks_for_findings, {"reason": "Nothing went wrong.", "quote": GOOD, "passed": True})
    result = evaluate(api, mind, skill)
    assert (result["verdict"], result["findings"]) == ("pass", [])
