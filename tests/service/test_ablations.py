import itertools

import pytest

from skilltrial.simulator import say
from tests.conftest import ORGANISATIONS
from tests.support.api import problem
from tests.support.experiments import add_skill, reciting, task_on
from tests.unit.test_example import SKILLS, TASKS, make_ledger

BODY = """\
## Rule
Say alpha and beta.
## Echo
Say beta.
## Habit
Say gamma.
## Manners
Be kind to colleagues.
"""
NO_GAMMA = task_on("taxes") | {"checks": [{"kind": "answer_pattern", "pattern": "gamma", "negate": True}]}


@pytest.fixture
def ablate(api, model):
    model.script = reciting
    mind = api.mind()
    skill = add_skill(api, mind, "taxes", task_on("taxes", "alpha", "beta"), NO_GAMMA, body=BODY)
    return lambda **request: api.run(mind, skill, "ablation", **request)


def readings(test):
    return {each["heading"]: (each["reading"], each["checked"]) for each in test["result"]["sections"]}


def test_each_section_is_read_against_one_shared_whole(api, ablate):
    test = ablate()
    assert readings(test) == {
        "Rule": ("needed", True),
        "Echo": ("no_effect_seen", True),
        "Habit": ("harmful", True),
        "Manners": ("no_effect_seen", False),
    }
    rule, echo, _, manners = test["result"]["sections"]
    assert rule["delta"] == 0.25 and rule["text"] == "## Rule\nSay alpha and beta.\n" and rule["tokens"] == 7
    assert "up to 58 points" in echo["explanation"] and manners["explanation"].startswith("Not tested")
    assert test["runs_done"] == 5 * 2 * 3 + 2 * 2 * 6 and test["result"]["standing"] == "failed"

    proposal = api.post(f"/v1/tests/{test['id']}/proposals")
    assert proposal["draft"]["body"] == "## Rule\nSay alpha and beta.\n## Manners\nBe kind to colleagues.\n"


def test_the_estimate_allows_for_the_runs_that_confirm(api):
    mind = api.mind()
    assert api.estimate(mind, api.skill(mind, task_on("taxes"), body=BODY), "ablation")["runs"] == 2 * 5 * 3


def test_a_section_is_needed_only_if_fresh_runs_say_so_too(api, model, ablate):
    unlucky = itertools.count()

    def script(body):
        loaded = body["messages"][-1]["content"]
        return say("No.") if "alpha" in loaded and "kind" not in loaded and next(unlucky) < 6 else reciting(body)

    model.script = script
    test = ablate(sections=["Manners"])
    [manners] = test["result"]["sections"]
    assert (manners["reading"], manners["confirmation"]["repeated"]) == ("no_effect_seen", False)
    problem(api.request("POST", f"/v1/tests/{test['id']}/proposals"), 409, "nothing-failed")


def test_a_skill_that_never_loads_says_nothing_of_its_sections(model, ablate):
    model.script = lambda _: say("No.")
    result = ablate()["result"]
    assert (result["standing"], result["draft"]) == ("undecided", None)
    assert {section["reading"] for section in result["sections"]} == {None}


def test_the_ledger_example_needs_its_recipes_and_has_one_section_that_no_check_looks_at(start_service, tmp_path):
    make_ledger(tmp_path / "ledger.db").check_returncode()
    source = {"kind": "sql", "url": f"sqlite:///{tmp_path}/ledger.db", "organisations": ORGANISATIONS}
    api, skill = start_service(sources={"ledger": source}), SKILLS[0]
    mind = api.mind(sources=["ledger"])
    saved = api.skill(mind, *(each.model_dump() for each in TASKS), description=skill.description, body=skill.body)
    sections = api.run(mind, saved, "ablation")["result"]["sections"]

    needed = {each["heading"]: each["confirmation"]["tasks"] for each in sections if each["reading"] == "needed"}
    assert needed == {
        "What counts": [0],
        "Revenue, expenses and operating profit": [0, 1],
        "Revenue by region": [2],
        "Receivables": [3],
        "Lock a period": [4],
    }
    assert [each["heading"] for each in sections if not each["checked"]] == ["Monthly close"]
