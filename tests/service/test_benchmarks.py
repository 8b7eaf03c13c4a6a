import asyncio
import itertools
from collections import Counter
from contextlib import suppress

import pytest
from sqlglot.parser import Parser

from app.domain.grading.listings import Listing
from app.services.kinds.benchmark import Benchmark
from skilltrial.simulator import HttpError, call, say
from tests.support.api import SAYS_DONE, SKILL, problem, task
from tests.support.scripts import LOAD, acting, has_skill, prompt_of, vote

TOTAL = "SELECT SUM(amount) FROM entries WHERE status = 'posted'"


def says(word):
    return {"kind": "answer_pattern", "pattern": word}


def rates(test):
    return {version["version"]: version["pass_rate"] for version in test["result"]["versions"]}


def test_a_benchmark_grades_every_kind_of_check_and_shows_its_evidence(api, model):
    answer = say("Revenue was **4,210**, from posted entries only. All done.")
    with_skill = acting(LOAD, call("run_query", sql=TOTAL), answer, judge=lambda _: vote(True, "from posted entries"))
    model.script = lambda body: with_skill(body) if has_skill(body) or body["model"] == "judge" else say("No idea.")
    checks = [
        SAYS_DONE,
        {"kind": "answer_number", "value": 4210},
        {"kind": "reference_query", "sql": TOTAL},
        {"kind": "tool_called", "tool": "run_query"},
        {"kind": "tool_order", "before": "load_skill", "after": "run_query"},
        {"kind": "query_pattern", "pattern": "posted"},
        {"kind": "skill_loaded"},
        {"kind": "judged", "criterion": "Says which entries were counted."},
    ]
    test = api.benchmark(task(*checks), sources=["ledger"])

    assert (test["status"], test["runs_done"], test["runs_total"], test["simulated"]) == ("finished", 6, 6, True)
    assert (test["result"]["verdict"], rates(test)) == ("passed", {"tested": 1, "without": 0})
    [comparison] = test["result"]["comparisons"]
    assert (comparison["delta"], comparison["reading"], comparison["checks_left_out"]) == (1, "better", 2)
    runs = api.runs(test["id"], task=0, limit=4)
    assert Counter(run["version"] for run in runs) == {"tested": 3, "without": 3}
    run = next(run for run in runs if run["version"] == "tested")
    assert run == api.get(f"/v1/tests/{test['id']}/runs/{run['id']}")
    assert run["skills_loaded"] == [SKILL["name"]]
    assert run["queries"][0]["table"]["rows"] == [[4210]]
    votes = run["checks"][-1]["votes"]
    assert [v["vote"] for v in votes] == ["pass"] * 3
    quote = votes[0]["quote"]
    assert (quote["where"], run["answer"][quote["start"] : quote["end"]]) == ("messages/3/text", "from posted entries")


def test_the_model_sees_a_cut_description_and_gets_the_body_only_by_loading(api, model):
    mind = api.mind(description_length=10)
    api.skill(mind, name="other", description="Another skill.")
    skill = api.skill(mind, task(), files={"rates.md": "Use 1.1."})
    model.script = acting(LOAD, call("read_skill_file", name=SKILL["name"], path="rates.md"), say("done"))
    assert api.estimate(mind, skill)["cut_descriptions"][0]["seen"] == "Close the "
    test = api.run(mind, skill)

    openings = [str(body) for body in model.requests if len(body["messages"]) == 2]
    assert not any(SKILL["body"] in body or "the books for a month" in body for body in openings)
    assert sum(SKILL["name"] in body for body in openings) == 3
    assert all("- other:" in body for body in openings)
    results = {run["version"]: [c["result"] for c in run["tool_calls"]] for run in api.runs(test["id"])}
    assert results["tested"][0].startswith(SKILL["body"])
    assert results["tested"][1] == "Use 1.1."
    assert results["without"] == ["There is no skill of that name. The skills are: other."] * 2
    assert not any("temperature" in body for body in model.requests)

    api.mind(mind)
    [cut] = api.estimate(mind, skill, draft={"description": "x" * 501})["cut_descriptions"]
    assert (len(cut["seen"]), cut["unseen"]) == (500, "x")


@pytest.mark.parametrize(
    ("tested", "without", "reasons"),
    [
        ("a b c d", "a", []),
        ("a b c d", "a b c d", []),
        ("a b c", "a", ["below_threshold"]),
        ("a b c d", "a b c d e", ["worse_than_baseline"]),
        ("a", "a b", ["below_threshold", "worse_than_baseline"]),
    ],
)
def test_exactly_eighty_percent_and_a_tie_pass_and_anything_less_does_not(api, model, tested, without, reasons):
    model.script = lambda body: say(tested if has_skill(body) else without)
    result = api.benchmark(task(*map(says, "abcde")))["result"]
    assert (result["verdict"], result["reasons"]) == ("failed" if reasons else "passed", reasons)


def test_a_task_with_one_graded_run_cannot_pass(api, model):
    asked = itertools.count()

    def script(body):
        if has_skill(body) and prompt_of(body) == "second" and next(asked):
            raise HttpError(400, "the context is too long")
        return say("done")

    model.script = script
    result = api.benchmark(task(), task(prompt="second"))["result"]
    assert result["reasons"] == ["too_few_graded_runs"]
    assert (result["versions"][0]["graded_runs"], result["versions"][0]["pass_rate"]) == (4, 1)


def test_a_provider_that_fails_on_every_task_gives_no_rates(api, model):
    def script(body):
        if prompt_of(body) != "Hello.":
            raise HttpError(500)

    model.script = script
    test = api.benchmark(task())
    assert (test["result"]["reasons"], rates(test)) == (["too_few_graded_runs"], {"tested": None, "without": None})
    assert {(run["score"], run["ungraded"]["stage"]) for run in api.runs(test["id"])} == {(None, "chat")}


def test_a_run_at_the_step_limit_is_graded_as_it_stands(api, model):
    model.script = acting(LOAD)
    unanswered = task(SAYS_DONE, {"kind": "tool_called", "tool": "load_skill"}) | {"user": {"replies": ["Go on."]}}
    run = api.runs(api.benchmark(unanswered, token_cap=10**9)["id"])[0]
    assert (run["score"], run["transcript"]["ending"], len(run["tool_calls"])) == (0.5, "step_limit", 25)


def test_tokens_are_the_providers_count_or_null(api, model):
    model.faults.omit_usage = True
    assert {v["tokens_per_run"] for v in api.benchmark(task())["result"]["versions"]} == {None}


def test_a_write_is_planned_and_leaves_the_database_as_it_was(api, model, ledger):
    before = ledger.read_bytes()
    model.script = acting(call("run_query", sql="DELETE FROM entries"), say("done"))
    test = api.benchmark(task({"kind": "query_pattern", "pattern": "DELETE"}), sources=["ledger"])
    assert {(run["tool_calls"][0]["status"], run["score"]) for run in api.runs(test["id"])} == {("planned", 1)}
    assert ledger.read_bytes() == before
    assert [path.name for path in ledger.parent.iterdir()] == [ledger.name]


@pytest.mark.parametrize(("sql", "cause"), [("SELECT x FROM nowhere", "nowhere"), ("SELECT 1 WHERE 0", "no rows")])
def test_a_useless_reference_query_stops_the_test_before_any_token_is_spent(api, model, sql, cause):
    test = api.benchmark(task({"kind": "reference_query", "sql": sql}), sources=["ledger"])
    assert (test["status"], test["stop_reason"], model.received) == ("stopped", "reference_query_failed", 0)
    assert cause in test["stop_detail"]
    assert test["result"]["verdict"] is None


def test_baselines_follow_from_what_is_saved(api, model):
    mind = api.mind()
    skill = api.skill(mind, task(), body="old")

    def versions(**request):
        return api.estimate(mind, **request)["versions"]

    assert versions(skill=skill) == ["tested", "without"]
    assert "compare_with" in problem(api.try_estimate(mind, skill, compare_with="both"), 422)["detail"]
    assert versions(skill=skill, draft={"body": "new"}) == ["tested", "previous"]
    assert versions(draft={"title": "New one", "description": "d"}, tasks=[task()]) == ["tested", "without"]
    api.post(f"/v1/skills/{skill}/revisions", {"body": "done"})
    assert versions(skill=skill) == ["tested", "previous"]

    model.script = acting(LOAD, lambda body: say(body["messages"][-1]["content"]))
    assert rates(api.run(mind, skill, compare_with="both")) == {"tested": 1, "previous": 0, "without": 0}
    drafted = api.run(mind, skill, draft={"body": "worse"}, repeats=4)
    assert (rates(drafted), drafted["runs_done"]) == ({"tested": 0, "previous": 1}, 8)
    assert drafted["result"]["comparisons"][0]["delta"] == -1
    assert api.get(f"/v1/skills/{skill}")["body"] == "done"


def test_versions_are_interleaved_and_results_do_not_depend_on_concurrency(api, model, start_service):
    model.script = acting(LOAD, lambda body: say("done" if has_skill(body) else prompt_of(body)))
    tasks = task(), task(prompt="done")
    at_once = api.benchmark(*tasks)
    model.requests.clear()
    model.peak_in_flight = 0
    in_turn = start_service(max_model_calls=1).benchmark(*tasks)

    assert model.peak_in_flight == 1
    assert rates(at_once) == rates(in_turn) == {"tested": 1, "without": 0.5}
    order = [has_skill(body) for body in model.requests if len(body["messages"]) == 2]
    assert all(order[index] != order[index + 1] for index in range(0, 12, 2))


def test_a_rate_just_under_the_threshold_is_not_rounded_up_to_it_in_the_headline(api, model):
    model.script = acting(LOAD, say("done"))
    says, avoids = ({"kind": "answer_pattern", "pattern": "done", "negate": negate} for negate in (False, True))
    headline = api.benchmark(task(*[says] * 39, *[avoids] * 10))["headline"]
    assert (headline["text"].partition(",")[0], headline["passed"]) == ("79.6%", False)


def test_others_can_write_while_a_result_is_computed(api, model, monkeypatch):
    """The service could not answer this write from inside a transaction on SQLite, or from its event loop."""
    headline, saved = Benchmark.headline, []

    def after_a_write(result):
        saved.append(api.mind())
        return headline(result)

    monkeypatch.setattr(Benchmark, "headline", staticmethod(after_a_write))
    model.script = acting(LOAD, say("done"))
    assert api.benchmark(task())["status"] == "finished" and saved


@pytest.mark.parametrize(("owner", "name"), [(Parser, "parse"), (Listing, "gives_rows")], ids=["SQL", "answers"])
def test_sql_and_long_answers_are_never_read_on_the_event_loop(api, model, monkeypatch, owner, name):
    read, calls, loops = getattr(owner, name), [], []

    def watched(*arguments, **options):
        calls.append(True)
        with suppress(RuntimeError):
            loops.append(asyncio.get_running_loop())
        return read(*arguments, **options)

    monkeypatch.setattr(owner, name, watched)
    # Texts that no other test has, since verdicts are cached.
    reference, asked = f"SELECT amount AS {name} FROM entries ORDER BY 1", f"SELECT 1 AS {name}"
    model.script = acting(LOAD, call("run_query", sql=asked), say("Well. " * 1000 + "99, 1,200.5 and 3,009.5"))
    test = api.benchmark(task({"kind": "reference_query", "sql": reference}), sources=["ledger"])
    assert (test["status"], bool(calls), loops) == ("finished", True, [])
