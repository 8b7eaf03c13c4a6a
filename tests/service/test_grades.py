"""Grades through the whole service: when the judges are asked, and what is refused or left ungraded."""

import pytest

from app.domain.grading.checks import AnswerNumber
from skilltrial.simulator import call, say
from tests.support.api import SAYS_DONE, SKILL, problem, task
from tests.support.scripts import LOAD, acting, criteria_of, has_skill, is_control, is_grading, is_judge, vote

NET = {"kind": "answer_number", "value": 4210}
UNCLEAR = "Gross was $4,210 and net was $5,000."


def grades(api, test):
    return {tuple(check["passed"] for check in run["checks"]) for run in api.runs(test["id"])}


@pytest.mark.parametrize(("conclusion", "passed"), [("$4,210", True), ("$5,000", False)])
def test_an_answer_with_gross_and_net_is_graded_by_its_conclusion_without_a_judge(api, model, conclusion, passed):
    model.script = acting(LOAD, say(f"Gross was $5,000 and net $4,210. So revenue was {conclusion}."))
    assert grades(api, api.benchmark(task(NET))) == {(passed,)}
    assert not any(map(is_judge, model.requests))


@pytest.mark.parametrize(
    ("reply", "passed"), [(vote(False, "net was $5,000"), False), (vote(False), True), (vote(True), True)]
)
def test_an_unclear_value_goes_to_the_judges_in_the_runs_one_request(api, model, reply, passed):
    model.script = acting(LOAD, say(UNCLEAR), judge=lambda _: reply)
    assert grades(api, api.benchmark(task(NET, NET))) == {(passed, passed)}
    asked = [body for body in model.requests if is_grading(body)]
    assert [len(criteria_of(body)) for body in asked] == [2] * 6
    assert any(map(is_control, model.requests))


def test_a_value_in_tagged_reasoning_is_not_stated(api, model):
    model.script = acting(LOAD, say("Let me see.\n<think>maybe 4,210</think>\nI do not know."))
    assert grades(api, api.benchmark(task(NET))) == {(False,)}


def test_an_empty_answer_passes_no_result_check(api, model):
    model.script = acting(LOAD, say(" "))
    checks = [SAYS_DONE | {"negate": True}, {"kind": "judged", "criterion": "Is never rude."}]
    test = api.benchmark(task(*checks, {"kind": "tool_called", "tool": "load_skill"}))
    assert grades(api, test) == {(False, False, True)}


@pytest.mark.parametrize(("sort", "grade"), [("3 - n", True), ("n DESC", True), ("n", False), ("n DESC, name", False)])
def test_order_by_fixes_the_order_but_for_ties_even_on_a_column_that_is_not_selected(api, model, sort, grade):
    scores = "(SELECT 'Ann' AS name, 2 AS n UNION ALL SELECT 'Bo', 2 UNION ALL SELECT 'Cy', 1)"
    model.script = acting(LOAD, say("1. Bo\n2. Ann\n3. Cy"))
    check = {"kind": "reference_query", "sql": f"SELECT name FROM {scores} ORDER BY {sort}"}
    assert grades(api, api.benchmark(task(check), sources=["ledger"])) == {(grade,)}


@pytest.mark.parametrize("value", ["CAST(x'ff41' AS TEXT)", "x'ff41'"])
def test_sql_that_returns_bytes_that_are_not_utf8_is_graded(api, model, value):
    sql = f"SELECT {value}"
    model.script = acting(LOAD, call("run_query", sql=sql), say("done"))
    checks = [{"kind": "reference_query", "sql": sql, "match": match} for match in ("rows", "values")]
    assert grades(api, api.benchmark(task(*checks), sources=["ledger"])) == {(True, False)}


def test_an_sql_error_that_is_not_utf8_leaves_only_its_run_ungraded(api, model):
    queries = ["SELECT json_extract('{}', CAST(x'ff' AS TEXT))"]
    model.script = acting(LOAD, lambda _: call("run_query", sql=queries.pop() if queries else "SELECT 1"), say("done"))
    test = api.benchmark(task(), sources=["ledger"])
    [ungraded] = [run["ungraded"] for run in api.runs(test["id"]) if run["ungraded"]]
    assert (test["status"], ungraded["stage"], "not UTF-8" in ungraded["cause"]) == ("finished", "source", True)


def test_an_exception_in_a_check_leaves_only_its_run_ungraded_until_it_is_regraded(api, model, monkeypatch):
    faults, grade = [ZeroDivisionError()], AnswerNumber.grade

    async def faulty(check, context):
        if faults:
            raise faults.pop()
        return await grade(check, context)

    monkeypatch.setattr(AnswerNumber, "grade", faulty)
    model.script = acting(LOAD, say("4,210"))
    test = api.benchmark(task(NET))
    [ungraded] = [run["ungraded"] for run in api.runs(test["id"]) if run["ungraded"]]
    assert (test["status"], "ZeroDivisionError" in ungraded["cause"]) == ("finished", True)
    chats = len(model.requests)
    api.post(f"/v1/tests/{test['id']}/regrade")
    assert (grades(api, api.wait(test["id"])), len(model.requests)) == ({(True,)}, chats)


@pytest.mark.parametrize(
    ("check", "sources", "cause"),
    [
        ({"kind": "tool_called", "tool": "run_sql", "max": 0}, ["ledger"], "The nearest name is run_query"),
        ({"kind": "tool_order", "before": "load_skill", "after": "run_query"}, [], 'no tool "run_query"'),
        ({"kind": "tool_called", "tool": "read_input_file"}, [], 'no tool "read_input_file"'),
        ({"kind": "query_pattern", "pattern": "DROP", "negate": True}, [], "no tool that takes SQL"),
        ({"kind": "skill_loaded", "skill": "monthly_close", "negate": True}, [], "nearest name is monthly-close"),
    ],
)
def test_a_check_on_a_tool_or_skill_that_the_runs_lack_is_refused_before_any_token(api, model, check, sources, cause):
    mind = api.mind(sources=sources)
    refusal = problem(api.try_estimate(mind, api.skill(mind, task(SAYS_DONE, check))), 422)
    assert "Check 2 of the task" in refusal["detail"]
    assert cause in refusal["detail"]
    assert not model.requests


def test_a_check_may_name_any_skill_that_the_agent_can_load(api):
    mind = api.mind()
    api.skill(mind, name="rival")
    checks = ({"kind": "skill_loaded", "skill": name} for name in ("rival", "monthly-close"))
    assert api.estimate(mind, api.skill(mind, task(*checks)))["runs"] == 6


def test_when_to_use_follows_the_description_and_a_users_skill_is_not_listed(api, model):
    mind = api.mind()
    api.skill(mind, name="deploy", front_matter={"disable-model-invocation": True})
    skill = api.skill(mind, task(), description="Closes books.", front_matter={"when_to_use": "At month end."})
    model.script = acting(LOAD, say("done"))
    api.run(mind, skill)
    assert all("Closes books. At month end." in str(body) for body in filter(has_skill, model.requests))
    assert any(map(has_skill, model.requests))
    trigger = api.run(mind, skill, "trigger", questions=[{"text": "Close March", "should_load": True}])
    assert "deploy" not in str([model.requests, trigger["result"]])


def test_a_skill_that_only_its_user_loads_starts_loaded_and_has_no_trigger_test(api, model):
    mind = api.mind()
    judged = {"kind": "judged", "criterion": "Says done."}
    skill = api.skill(mind, task({"kind": "skill_loaded"}, judged), front_matter={"disable-model-invocation": True})
    model.script = acting(say("It is done"), judge=lambda _: vote(True, "is done"))
    test = api.run(mind, skill)
    assert [version["loaded_runs"] for version in test["result"]["versions"]] == [3, 0]
    shown = [body for body in model.requests if SKILL["body"] in body["messages"][0]["content"]]
    assert len(shown) == sum(SKILL["body"] in str(body) for body in model.requests) == 3
    assert not any(map(has_skill, model.requests))

    asking = [{"text": "Close March", "should_load": True}]
    problem(api.try_estimate(mind, skill, "trigger", questions=asking), 409, "skill-not-listed")
