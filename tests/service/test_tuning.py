import json
from pathlib import Path

from app.formats.readers.questions import find_questions
from app.formats.readers.skills import read_skill_folder
from skilltrial.simulator import say
from tests.support.api import problem
from tests.support.triggers import (
    LOAD_RIVAL,
    asked,
    is_writer,
    listed_description,
    questions,
    routing,
    skill_with_rival,
)

EXAMPLE_SKILLS = Path(__file__).parents[2] / "examples/ledger/skills"
TRAINING = questions(["close april", "lock may"], ["chase acme"], set="training")
HELD_OUT = questions(["freeze june", "seal july"], ["remind globex"], set="held_out")
CUT_OFF = say("…") | {"finish_reason": "length"}


def tune(api, description="close", mind=None, **request):
    mind, skill = skill_with_rival(api, mind, description=description)
    return api.run(mind, skill, "tuning", **{"questions": TRAINING + HELD_OUT, **request})


def test_tuning_turns_a_mechanisms_words_into_the_askers_and_saves_nothing(api, model):
    mind = api.mind()
    packages = {folder.name: read_skill_folder(folder).value for folder in EXAMPLE_SKILLS.iterdir()}
    skills = {name: api.skill(mind, **package.text().model_dump()) for name, package in packages.items()}
    skill, mechanism = skills["monthly-close"], "Aggregates posted journal rows, joined to FX tables."
    api.post(f"/v1/skills/{skill}/revisions", {"description": mechanism})
    saved = api.get(f"/v1/skills/{skill}")
    asking = [question.model_dump() for question in find_questions(packages["monthly-close"]).value]
    test = api.run(mind, skill, "tuning", questions=asking)

    result = test["result"]
    original, best = result["descriptions"][0], result["descriptions"][result["best"]]
    assert (original["description"], result["best_description"]) == (mechanism, best["description"])
    assert best["held_out"]["accuracy"] > original["held_out"]["accuracy"]
    score = result["selection_score"]
    assert (score["before"], score["after"]) == (original["held_out"]["accuracy"], best["held_out"]["accuracy"])
    assert "selection score" in result["summary"]
    assert api.get(f"/v1/skills/{skill}") == saved

    held_out = [question["text"] for question in result["questions"] if question["set"] == "held_out"]
    briefs = [" ".join(m["content"] for m in sent["messages"]) for sent in model.requests if is_writer(sent)]
    assert (len(held_out), bool(briefs)) == (8, True)
    assert not [text for text in held_out for brief in briefs if text in brief]
    assert api.estimate(mind, skill, "tuning", questions=result["questions"])["questions"] == result["questions"]


def test_the_writer_is_told_the_same_however_the_held_out_questions_fare(api, model):
    briefs = []
    for held_out in (HELD_OUT, questions(["close june", "close july"], ["close globex"], set="held_out")):
        model.script, model.requests = routing("seal", "freeze"), []
        tune(api, questions=TRAINING + held_out, descriptions_to_try=3)
        briefs.append([sent for sent in model.requests if is_writer(sent)])
    assert briefs[0] == briefs[1]
    first, second = (json.loads(asked(sent)) for sent in briefs[0])
    assert ([mistake["request"] for mistake in first["missed"]], first["loaded_wrongly"]) == (["lock may"], [])
    assert second["earlier_descriptions"] == [{"description": "close", "mistakes": 1}]


def test_the_best_has_the_highest_held_out_accuracy_and_the_shorter_wins_a_tie(api, model):
    model.script = routing("freeze seal at length", "freeze seal", "seal", "close lock", otherwise=LOAD_RIVAL)
    test = tune(api)

    result = test["result"]
    assert (result["best"], result["best_description"], result["ending"]) == (2, "freeze seal", "training_all_right")
    assert "It tied with rewrite 1 on the held-out questions, and the shorter wins" in result["summary"]
    assert [question["text"] for question in result["descriptions"][2]["taken"]] == ["freeze june", "seal july"]
    assert (result["selection_score"]["reading"], result["final_score"]) == ("no_clear_difference", None)
    rounds = [event for event in api.events(test["id"]) if event["event"] == "round"]
    assert [(event["round"], event["runs_done"]) for event in rounds] == [(n, 18 * n) for n in range(1, 6)]
    assert [event["held_out_accuracy"] for event in rounds] == [1 / 3, 1, 1, 2 / 3, 1 / 3]


def test_tuning_ends_early_when_training_is_all_right(api, model):
    model.script = routing()
    test = tune(api, "close lock")
    assert (test["runs_done"], test["runs_total"], test["result"]["best_description"]) == (18, 18, "close lock")
    assert not any(map(is_writer, model.requests))


def test_unanswered_training_questions_are_not_taken_for_all_right(api, model):
    route = routing()
    model.script = lambda body: CUT_OFF if asked(body) in [q["text"] for q in TRAINING] else route(body)
    test = tune(api)
    result = test["result"]
    assert (result["ending"], result["descriptions"][0]["training"]["accuracy"]) == ("training_unanswered", None)

    model.script = routing("close lock seal")
    api.post(f"/v1/tests/{test['id']}/regrade")
    assert api.wait(test["id"])["result"]["best_description"] == "close lock seal"


def test_a_description_cannot_win_by_going_unmeasured_on_a_hard_question(api, model):
    route = routing("freeze etc etc")
    hard = ("freeze etc etc", "seal july")
    model.script = lambda body: CUT_OFF if (listed_description(body), asked(body)) == hard else route(body)
    result = tune(api, "freeze", descriptions_to_try=2)["result"]
    assert [each["held_out"]["accuracy"] for each in result["descriptions"]] == [2 / 3, 1]
    assert (result["best"], "went unanswered" in result["warnings"][-1]) == (0, True)


def test_an_overlong_original_competes_cut_and_an_overlong_rewrite_is_asked_for_again(api, model):
    model.script = routing("close lock freeze seal", "close lock")
    result = tune(api, "close xxxxxx lock", api.mind(description_length=12))["result"]
    assert [each["description"] for each in result["descriptions"]] == ["close xxxxxx", "close lock"]
    assert "the limit is 12" in asked([sent for sent in model.requests if is_writer(sent)][-1])


def test_a_writer_with_nothing_usable_ends_the_tuning_and_can_be_asked_again(api, model):
    model.script = routing("close")
    test = tune(api)
    result = test["result"]
    assert (result["ending"], result["best_description"]) == ("writer_failed", "close")
    assert "has been tried" in result["writer_failure"]
    assert api.acting(sub="bo").get(f"/v1/tests/{test['id']}")["result"]["writer_failure"] is None

    model.script = routing("close lock seal")
    api.post(f"/v1/tests/{test['id']}/regrade")
    assert api.wait(test["id"])["result"]["best_description"] == "close lock seal"


def test_questions_that_cannot_be_split_are_refused(api):
    mind, skill = skill_with_rival(api)
    for asking, cause in [
        (questions("ab", "c"), "at least 2 should-not-load"),
        (questions("aa", "cd"), "repeats count as one"),
        (questions("ab", "cd", set="held_out"), "`training` has no should-load"),
        (TRAINING + questions("x", "y"), "every question a `set`"),
    ]:
        assert cause in problem(api.try_estimate(mind, skill, "tuning", questions=asking), 422)["detail"]


def test_a_trigger_test_says_when_its_questions_tuned_the_description(api, model):
    model.script = routing("close lock freeze seal period")
    tuning = tune(api)

    def warnings(description, asking):
        request = {"draft": {"description": description}, "questions": asking}
        return " ".join(api.run(tuning["mind_id"], tuning["skill_id"], "trigger", **request)["result"]["warnings"])

    fresh = questions(["close the year"], ["book a flight"])
    assert "tuned on 6 of these 8 questions" in warnings("Close lock, freeze or seal.", TRAINING + HELD_OUT + fresh)
    assert "tuned" not in warnings(tuning["result"]["best_description"], fresh)
    assert "tuned" not in warnings("close the books", TRAINING + HELD_OUT)
