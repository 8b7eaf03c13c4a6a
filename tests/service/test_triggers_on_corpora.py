import json

from skilltrial.simulator import say
from tests.support.api import SKILL, problem
from tests.support.sessions import jsonl
from tests.support.triggers import asked, is_writer, routing, skill_with_rival

LOADED_EARLIER = [
    {"role": "user", "content": "Close February."},
    {
        "role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "load_skill", "arguments": {"name": SKILL["name"]}}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": SKILL["body"]},
    say("February is closed."),
]


def upload(api, skill, cases):
    lines = jsonl(*({"id": f"case-{number}", **case} for number, case in enumerate(cases)))
    return api.post(f"/v1/skills/{skill}/corpora", content=lines)["id"]


def case(request, expect_skill, **fields):
    return {"request": request, "expect_skill": expect_skill, **fields}


def test_a_corpus_gives_activation_with_its_interval_its_misses_and_what_was_observed(api, model):
    model.script = routing()
    mind, skill = skill_with_rival(api, description="close")
    agreed = {"labels": [True, True], "source": "chat"}
    cases = [
        *(case(f"close secret {n}", True, note="by name", observed_load=n < 30, **agreed) for n in range(41)),
        *(case(f"freeze secret {n}", True, note="secret goal", observed_load=False, **agreed) for n in range(199)),
        *(case(f"chase secret {n}", False, labels=[False, False]) for n in range(10)),
        case("secret, unsettled", None),
    ]
    corpus = upload(api, skill, cases)
    assert "secret" not in json.dumps(api.estimate(mind, skill, "trigger", corpus_id=corpus))
    test = api.run(mind, skill, "trigger", corpus_id=corpus, probes=1)

    result = test["result"]
    [tested] = result["descriptions"]
    assert (test["runs_done"], result["corpus"]["unsettled"], result["corpus"]["kappa"]) == (250, 1, 1)
    assert "17.1% (41 of 240; 95% interval 12.8% to 22.4%)" in result["summary"]
    assert "kappa is 1.00" in result["summary"]
    assert tested["misses_by_note"] == [{"name": "secret goal", "missed": 199, "of": 199}]
    assert tested["misses_by_source"] == [{"name": "chat", "missed": 199, "of": 240}]
    [seen] = tested["observed"]
    assert (seen["observed"]["count"], seen["replayed"]["count"], seen["replayed"]["of"]) == (30, 41, 240)
    assert (sum(not q["passed"] for q in tested["questions"]), tested["questions_not_listed"]) == (199, 50)
    assert "kappa is 1.00" in api.get(f"/v1/tests/{test['id']}/comparison", against=test["id"])["method"][1]

    blind = api.without("sessions.view")
    for form in ("json", "markdown", "junit", "csv", "html"):
        path = f"/v1/tests/{test['id']}/export?format={form}"
        whole, hidden = (caller.request("GET", path) for caller in (api, blind))
        assert (whole.status_code, hidden.status_code) == (200, 200)
        assert "secret" in whole.text and "secret" not in hidden.text
        assert form == "csv" or "kappa is 1.00" in whole.text
        assert form in ("junit", "csv") or ("secret goal" in whole.text and seen["text"] in whole.text)
    shown = blind.get(f"/v1/tests/{test['id']}")
    assert (shown["result"]["text_hidden"], shown["result"]["descriptions"][0]["recall"]) == (True, 41 / 240)
    assert "secret" not in json.dumps([shown, blind.runs(test["id"])])
    assert problem(blind.try_estimate(mind, skill, "trigger", corpus_id=corpus), 403)["permission"] == "sessions.view"


def test_earlier_turns_are_replayed_without_the_skills_own_text_or_their_cases_are_left_out(api, model):
    mind, skill = skill_with_rival(api)
    corpus = upload(api, skill, [case("And March?", True, turns=LOADED_EARLIER), case("And March?", False)])
    replayed = api.run(mind, skill, "trigger", corpus_id=corpus)["result"]

    longest = max((sent["messages"] for sent in model.requests), key=len)
    assert [message["content"] for message in longest[1:]] == ["Close February.", "February is closed.", "And March?"]
    assert (replayed["corpus"]["replayed_with_turns"], replayed["other_skills"]) == (1, ["rival"])
    opening = api.run(mind, skill, "trigger", corpus_id=corpus, earlier_turns="opening_only")
    assert (opening["runs_done"], opening["result"]["corpus"]["left_out_for_turns"]) == (3, 1)
    assert "Only opening requests" in opening["result"]["method"][-1]


def test_a_tuning_on_a_corpus_is_scored_on_a_third_part_that_the_writer_never_saw(api, model):
    model.script = routing("freeze secret")
    mind, skill = skill_with_rival(api, description="close")
    cases = [case(f"{word} {number}.", word == "freeze") for word in ("freeze", "chase") for number in range(30)]
    test = api.run(mind, skill, "tuning", corpus_id=upload(api, skill, cases), probes=1)

    result = test["result"]
    final = result["final_score"]
    assert (final["questions"], final["before"], final["after"], final["reading"]) == (12, 0.5, 1, "better")
    assert (result["selection_score"]["questions"], result["questions"]) == (12, [])
    [brief] = [asked(sent) for sent in model.requests if is_writer(sent)]
    assert {q["set"] for q in result["descriptions"][0]["questions"] if q["text"] in brief} == {"training"}
    assert "secret" not in json.dumps(api.without("sessions.view").get(f"/v1/tests/{test['id']}"))


def test_a_corpus_with_nothing_to_test_or_with_opposite_labels_is_refused(api):
    mind, skill = skill_with_rival(api)
    for cases, status, cause in [
        ([case("a", None)], 409, "no settled case"),
        ([case("a", True), case("a", False)], 422, "'case-0' and 'case-1'"),
    ]:
        refused = api.try_estimate(mind, skill, "trigger", corpus_id=upload(api, skill, cases))
        assert cause in problem(refused, status)["detail"]
