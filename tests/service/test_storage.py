"""What is stored, how often, and for how long."""

import json

from skilltrial.simulator import call, say
from tests.support.api import problem, task
from tests.support.scripts import acting
from tests.support.world import World


def test_a_skills_files_are_stored_once_for_all_revisions_and_tests_and_go_with_the_last(api, model, service):
    def stored():
        sizes = "SUM(LENGTH(content)) FROM blobs", "SUM(LENGTH(CAST(inputs AS TEXT))) FROM test_inputs"
        return sum(service.sql(f"SELECT {size}")[0][0] or 0 for size in sizes)

    atlas, before, mind = "Tromsø. " * 100_000, stored(), api.mind()
    neighbour, skill = api.skill(mind, name="maps", files={"atlas.md": atlas}), api.skill(mind, task())
    api.post(f"/v1/skills/{neighbour}/revisions", {"body": "Read the atlas."})
    assert api.get(f"/v1/skills/{neighbour}")["files"] == {"atlas.md": atlas}
    model.script = lambda _: say("done")
    tests = [api.run(mind, skill)["id"] for _ in range(2)]
    assert len(atlas) < stored() - before < 1.2 * len(atlas)

    api.delete(f"/v1/skills/{neighbour}")
    api.delete(f"/v1/tests/{tests[0]}")
    model.script = acting(say("done"), call("read_skill_file", name="maps", path="atlas.md"), say("Read."))
    answer = api.post(f"/v1/tests/{tests[1]}/runs/{api.runs(tests[1])[0]['id']}/chat", {"text": "Read it."})
    assert answer["messages"][1]["calls"][0]["result"].startswith(atlas[:5000])
    api.delete(f"/v1/tests/{tests[1]}")
    assert stored() == before


def test_what_is_stored_and_sent_in_pieces_comes_back_whole(api, model, monkeypatch):
    for module in ("app.domain.pieces", "app.store.blobs"):
        monkeypatch.setattr(f"{module}.PIECE", 600)
    monkeypatch.setattr("app.store.blobs._ITEMS_A_BLOB", 2)
    monkeypatch.setattr("app.store.outcomes._SCORES_AT_ONCE", 5)
    monkeypatch.setattr("app.store.corpora._CHARACTERS_AT_ONCE", 100)
    mind, files = api.mind(), {"atlas.md": "".join(f'"Tromsø" {n} 🗺\n' for n in range(300))}
    skill = api.skill(mind, files=files)
    archive = api.request("GET", f"/v1/skills/{skill}/export").content
    imported = api.request("POST", f"/v1/minds/{api.mind()}/skills/import", content=archive)
    assert (imported.status_code, imported.json()["files"]) == (201, files)

    cases = [{"id": f"c{n}", "request": f"Tromsø {n} 🗺", "expect_skill": n % 2 == 0} for n in range(12, 0, -1)]
    lines = "\n".join(map(json.dumps, cases)).encode()
    corpus = api.request("POST", f"/v1/skills/{skill}/corpora", content=lines).json()["id"]
    model.script = lambda _: say("done")
    test = api.run(mind, skill, "trigger", corpus_id=corpus, probes=1)["id"]
    assert [run["text"] for run in api.runs(test)] == [case["request"] for case in cases]


def test_a_long_result_is_stored_in_parts_and_read_only_as_far_as_it_is_wanted(api, model, service, monkeypatch):
    monkeypatch.setattr("app.store.blobs._ITEMS_A_BLOB", 2)
    monkeypatch.setattr("app.store.outcomes._SCORES_AT_ONCE", 5)
    model.script = lambda _: say("done")
    mind, titles = api.mind(), ["One", "Two", "Three"]
    test = api.run(mind, api.skill(mind, *(task(title=title) for title in titles)))
    assert [(each["title"], each["versions"][0]["runs"]) for each in test["result"]["tasks"]] == [
        (t, 3) for t in titles
    ]
    assert service.sql(f"SELECT COUNT(*) FROM test_blobs WHERE test_id = '{test['id']}' AND position = -2") == [(2,)]

    assert api.get(f"/v1/tests/{test['id']}", result=False) == test | {"result": None}
    whole, brief = (api.get(f"/v1/tests/{test['id']}/report", brief=each) for each in (False, True))
    for case in next(block for block in whole["blocks"] if block["title"] == "Tasks")["cases"]:
        assert case["blocks"]
        case["blocks"] = []
    assert brief == whole


def test_files_that_are_too_long_to_edit_stay_out_of_diffs_and_the_editor(api, monkeypatch):
    for module in ("app.domain.skills.text", "app.console.pages.skills"):
        monkeypatch.setattr(f"{module}.MAX_JSON_BYTES", 500)
    mind = api.mind()
    skill = api.skill(mind, files={"atlas.md": "Oslo\n"})
    assert "Oslo" in api.request("GET", f"/minds/{mind}/skills/{skill}").text
    api.post(f"/v1/skills/{skill}/revisions", {"files": {"atlas.md": "Oslo\n" * 200}})
    assert "-Oslo\n-\n+Long text, " in api.get(f"/v1/skills/{skill}/revisions/1/diff/2")["diff"]
    page = api.request("GET", f"/minds/{mind}/skills/{skill}").text
    assert "too much to edit here" in page and "Oslo" not in page


def test_a_page_of_large_runs_ends_early_and_exports_hold_every_run(api, model, monkeypatch):
    monkeypatch.setattr("app.services.testing.runs.PAGE_CHARACTERS", 25_000)
    model.script = lambda _: say("done " * 2000)
    test = api.benchmark(task(), repeats=5)["id"]
    page = api.get(f"/v1/tests/{test}/runs")
    assert (len(page["items"]), len(api.runs(test))) == (3, 10)
    assert api.get(f"/v1/tests/{test}/export")["runs"] == api.runs(test)
    for form in ("html", "csv"):
        assert api.request("GET", f"/v1/tests/{test}/export?format={form}").text.count("done " * 1999) == 10


def test_a_deleted_mind_leaves_nothing_for_another_of_its_id(api, model, service):
    world, namesake = World(api, model), api.acting(org="another")
    namesakes_skill = namesake.skill(namesake.mind(world.mind))
    gone = [f"/v1/tests/{world.test}", f"/v1/corpora/{world.corpus}", f"/v1/approvals/{world.approval}"]
    assert world.session and world.shared_skill and world.organisation_skill
    active = world.active_test
    assert problem(api.request("DELETE", f"/v1/minds/{world.mind}"), 409, "mind-busy")["test_id"] == active
    model.release()
    api.wait(active)

    api.delete(f"/v1/minds/{world.mind}")
    for path in (*gone, f"/v1/minds/{world.mind}", f"/v1/skills/{world.skill}"):
        problem(api.request("GET", path), 404)
    for mind in (api.mind(world.mind), world.other_mind):
        assert [api.get(f"/v1/minds/{mind}/{part}")["items"] for part in ("skills", "tests", "sessions")] == [[]] * 3
    assert api.get(f"/v1/skills/{world.organisation_skill}")["applies_to"] == []
    assert namesake.get(f"/v1/skills/{namesakes_skill}")["mind_id"] == world.mind


def test_a_run_of_two_wide_queries_stores_what_the_model_saw_and_a_few_rows(api, model, service):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)"
    sql = f"{numbers} SELECT i, {', '.join(['hex(i)'] * 20)} FROM n"
    model.script = acting(call("run_query", sql=sql), call("run_query", sql=sql), say("done"))
    test = api.benchmark(task({"kind": "reference_query", "sql": sql, "match": "rows"}), sources=["ledger"])["id"]
    [(largest,)] = service.sql(f"SELECT MAX(LENGTH(CAST(detail AS TEXT))) FROM work WHERE test_id = '{test}'")
    assert 40_000 < largest < 60_000
    run = api.runs(test)[0]
    table = run["queries"][0]["table"]
    assert (run["score"], table["rows"][0][0], len(table["rows"]) + table["rows_not_kept"]) == (1, 1, 1000)
