import base64

from app.domain.access import Permission
from skilltrial.simulator import say
from tests.support.api import SKILL, problem, task
from tests.support.evaluations import BAD, IN_EUROS, captured, upload
from tests.support.scripts import LOAD, acting

QUESTIONS = [{"text": text, "should_load": text < "c"} for text in ("alpha", "bravo", "charlie", "delta")]


def listed(api, mind):
    return {skill["id"]: skill for skill in api.get(f"/v1/minds/{mind}/skills")["items"]}


def wide(api, scope="organisation", **fields):
    return api.post(f"/v1/{scope}-skills", {**SKILL, **fields})["id"]


def share(api, skill, mind, revision=1):
    api.post(f"/v1/skills/{skill}/publish", {"revision": revision})
    api.put(f"/v1/skills/{skill}/shares/{mind}")


def test_an_organisation_skill_reaches_the_minds_that_it_applies_to(api):
    here, there = api.mind(), api.mind()
    skill = wide(api, applies_to=[here])
    assert (listed(api, here)[skill]["scope"], listed(api, there)) == ("organisation", {})
    problem(api.acting(minds=[there]).request("GET", f"/v1/skills/{skill}"), 403, "missing-permission")
    assert api.acting(minds=[there]).get("/v1/skills")["items"] == []
    problem(api.try_estimate(there, skill, tasks=[task()]), 404)
    problem(api.request("POST", "/v1/organisation-skills", SKILL), 409, "name-taken")

    path = f"/v1/skills/{skill}/applies-to"
    assert "applies_to[1]" in problem(api.request("PUT", path, {"applies_to": [there, "nobody"]}), 422)["detail"]
    assert api.put(path, {"applies_to": [there, there]})["applies_to"] == [there]
    assert (listed(api, here), list(listed(api, there))) == ({}, [skill])
    api.put(path, {"applies_to": "all"})
    assert list(listed(api, api.mind())) == [skill]
    api.put(path, {"applies_to": []})
    assert [item["id"] for item in api.acting(minds=[here]).get("/v1/skills")["items"]] == [skill]


def test_an_organisation_skills_tests_are_read_only_from_the_other_minds_that_it_applies_to(api):
    here, there = api.mind(name="Sales"), api.mind()
    skill = wide(api, applies_to=[here, there])
    api.post(f"/v1/skills/{skill}/revisions", {"body": "Second."})
    api.post(f"/v1/skills/{skill}/tasks", task())
    test = api.run(here, skill)
    assert [version["version"] for version in test["result"]["versions"]] == ["tested", "without"]

    neighbour, tests = api.without(Permission.ADMIN).acting(minds=[there]), f"/v1/skills/{skill}/tests"
    [item] = neighbour.get(tests, mind=there, show="benchmarks")["items"]
    assert (item["mind_name"], item["read_only"]) == ("Sales", True)
    assert not api.get(tests, mind=here)["items"][0]["read_only"]
    assert neighbour.get(tests, show="triggers")["items"] == []
    assert neighbour.get(f"/v1/tests/{test['id']}")["result"] == test["result"]
    problem(neighbour.request("DELETE", f"/v1/tests/{test['id']}"), 403, "missing-permission")
    api.put(f"/v1/skills/{skill}/applies-to", {"applies_to": []})
    problem(neighbour.request("GET", f"/v1/tests/{test['id']}"), 403)
    assert neighbour.get(tests)["items"] == []


def test_an_organisation_skills_evaluation_shows_sessions_and_notes_on_them_in_their_own_mind_only(api):
    here, there = api.mind(), api.mind()
    skill = wide(api)
    api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": [IN_EUROS]})
    upload(api, here, captured("a", BAD))
    test = f"/v1/tests/{api.run(here, skill, 'evaluation')['id']}"
    note = f"{test}/runs/{api.get(f'{test}/runs')['items'][0]['id']}/note"
    api.put(note, {"text": BAD})

    def told(caller):
        return [BAD in str(caller.get(path)) for path in (f"{test}/runs", f"/v1/skills/{skill}/notes")]

    assert told(api) == [True, True]
    assert told(api.acting(minds=[there])) == told(api.without(Permission.SESSIONS)) == [False, False]
    assert problem(api.without(Permission.SESSIONS).request("DELETE", note), 403)["permission"] == "sessions.view"


def test_lists_filter_by_kind_and_a_minds_list_has_skills_never_saved(api):
    mind = api.mind()
    skill = api.skill(mind, task())
    made = [api.run(mind, skill)["id"], api.run(mind, skill, "trigger", questions=QUESTIONS)["id"]]
    made.append(api.run(mind, skill, "tuning", questions=QUESTIONS, descriptions_to_try=1)["id"])
    made.append(api.run(mind, draft={"title": "New", "description": "New."}, tasks=[task()])["id"])

    def shown(path, **filters):
        return [made.index(test["id"]) for test in api.get(f"/v1/{path}/tests", **filters)["items"]]

    assert (shown(f"skills/{skill}"), shown(f"minds/{mind}")) == ([2, 1, 0], [3, 2, 1, 0])
    assert shown(f"skills/{skill}", show="triggers") == [2, 1]
    assert shown(f"minds/{mind}", show="benchmarks") == [3, 0]


def test_a_mind_that_a_skill_is_shared_with_gets_the_published_revision_and_nothing_else(api, model):
    owner, other = api.mind(), api.mind()
    skill = api.skill(owner, task())
    path = f"/v1/skills/{skill}"
    problem(api.request("PUT", f"{path}/shares/{other}"), 409, "not-published")
    problem(api.request("POST", f"{path}/publish", {"revision": 2}), 404)
    share(api, skill, other)
    api.post(f"{path}/revisions", {"title": "Secret", "description": "Secret.", "body": "Secret."})
    test, guest = api.run(owner, skill), api.acting(minds=[other])

    seen = guest.get(path)
    assert (seen["scope"], seen["revision"], seen["body"], seen["shared_with"]) == ("shared", 1, SKILL["body"], None)
    assert "Secret" not in f"{seen}{listed(guest, other)}"
    assert api.get(path)["shared_with"] == [other]
    for part in ("/revisions", "/revisions/2", "/tasks", "/notes", f"/tests?mind={other}", f"?mind={owner}"):
        problem(guest.request("GET", path + part), 403)
    problem(guest.request("GET", f"/v1/tests/{test['id']}"), 403)
    model.script, model.requests = acting(LOAD, say("done")), []
    api.run(other, api.skill(other, task(), name="other"))
    assert SKILL["body"] in str(model.requests)
    assert "Secret" not in str(model.requests)

    api.post(f"{path}/publish", {"revision": 2})
    assert guest.get(path)["body"] == "Secret."
    guest.delete(f"{path}/shares/{other}")
    problem(guest.request("GET", path), 403)


def test_shared_and_built_in_skills_are_tested_as_local_copies(api, service):
    owner, mind = api.mind(), api.mind()
    asset = base64.b64encode(b"x").decode()
    assets = dict.fromkeys(["evals/tasks.yaml", "tests/eval.yaml", "logo.png"], asset)
    shared = api.skill(owner, task(), name="shared", assets=assets)
    share(api, shared, mind)
    api.post(f"/v1/skills/{shared}/revisions", {"body": "Secret."})
    built_in = wide(api, "built-in")
    convert = f"/v1/minds/{mind}/skills/{built_in}/convert"
    problem(api.request("POST", convert, {"name": SKILL["name"]}), 409, "skill-hidden")

    for skill, name in ((shared, "shared"), (built_in, "monthly-close-local")):
        problem(api.try_estimate(mind, skill, tasks=[task()]), 409, "convert-to-local-copy")
        copy = api.acting(minds=[mind]).post(f"/v1/minds/{mind}/skills/{skill}/convert")
        assert (copy["name"], copy["scope"], copy["body"], copy["hidden_by"]) == (name, "own", SKILL["body"], None)
        assert api.get(f"/v1/skills/{copy['id']}/tasks")["items"] == []
        [(assets,)] = service.sql(f"SELECT assets FROM revisions WHERE skill_id = '{copy['id']}'")
        assert ("eval" in str(assets), "logo.png" in str(assets)) == (False, skill == shared)
        assert api.estimate(mind, copy["id"], tasks=[task()])["runs"] == 6
    assert shared not in listed(api, mind)


def test_a_hidden_skill_is_refused_until_it_is_renamed(api):
    mind = api.mind()
    own = api.skill(mind, task())
    for scope in ("organisation", "built-in"):
        winner = wide(api, scope)
        refusal = problem(api.try_estimate(mind, own), 409, "skill-hidden")
        assert refusal["hidden_by"] == listed(api, mind)[own]["hidden_by"] == winner
        assert "Rename" in refusal["detail"]
    assert api.patch(f"/v1/skills/{own}", {"name": "mine"})["actions"]["benchmark"]["allowed"]


def test_promotion_says_which_condition_is_missing(api, model):
    mind = api.mind()
    skill = api.skill(mind, task())
    promote = f"/v1/skills/{skill}/promote"

    def missing():
        refusal = problem(api.request("POST", promote, {"revision": 1}), 409, "not-promotable")
        assert api.get(f"/v1/skills/{skill}")["actions"]["promote"]["reason"] == refusal["detail"]
        return refusal["missing"]

    assert missing() == ["benchmark"]
    model.script = acting(LOAD, say("done"))
    model.hold()
    test = api.start(mind, skill)
    model.wait_until_parked()
    assert missing() == ["finished"]
    model.release()
    assert api.wait(test)["result"]["verdict"] == "passed"
    api.run(mind, skill, draft={"body": "A draft."})
    assert missing() == ["saved_text"]
    api.run(mind, skill, tasks=[task(prompt="A trivial task.")])
    assert missing() == ["saved_tasks"]
    api.run(mind, skill, tasks=[task(title="Renamed"), task(prompt="One more.")])
    assert api.get(f"/v1/skills/{skill}")["actions"]["promote"]["allowed"]
    api.post(f"/v1/skills/{skill}/tasks", task(title="Added since", prompt="Close April."))
    assert missing() == ["saved_tasks"]
    model.script = acting(say("done"))
    assert api.run(mind, skill)["result"]["verdict"] == "passed"
    assert missing() == ["passed"], "the skill never loaded"
    model.script = acting(LOAD, say("no"))
    api.run(mind, skill)
    assert missing() == ["passed"]
    api.run(mind, skill, draft={"body": "A draft."})
    assert missing() == ["saved_text", "passed"]
    problem(api.request("POST", promote, {"revision": 2}), 404)


def test_promotion_needs_a_benchmark_on_the_minds_own_model(api, model):
    model.script = acting(LOAD, say("done"))
    mind = api.mind()
    skill = api.skill(mind, task())
    promote = f"/v1/skills/{skill}/promote"
    assert api.run(mind, skill, model="strong")["result"]["standing"] == "passed"
    assert problem(api.request("POST", promote, {"revision": 1}), 409)["missing"] == ["own_model"]
    api.run(mind, skill, models=["strong", "agent"])
    assert api.post(promote, {"revision": 1})["scope"] == "organisation"


def test_promoting_an_older_revision_gives_minds_the_text_that_passed(api, model):
    model.script = acting(LOAD, say("done"))
    mind, other = api.mind(), api.mind()
    skill = api.skill(mind, task())
    path, test = f"/v1/skills/{skill}", api.run(mind, skill)
    share(api, skill, other)
    api.post(f"{path}/revisions", {"body": "Untested."})
    assert problem(api.request("POST", f"{path}/promote", {"revision": 2}), 409)["missing"] == ["benchmark"]
    namesake = wide(api, applies_to=[])
    assert namesake in problem(api.request("POST", f"{path}/promote", {"revision": 1}), 409, "name-taken")["detail"]
    api.delete(f"/v1/skills/{namesake}")
    problem(api.request("POST", f"{path}/promote", {"revision": 1, "applies_to": ["nobody"]}), 422)
    assert (api.get(path)["scope"], api.get(path)["revision"]) == ("own", 2)

    promoted = api.post(f"{path}/promote", {"revision": 1, "applies_to": [mind]})
    assert (promoted["id"], promoted["revision"], promoted["body"]) == (skill, 3, SKILL["body"])
    assert ([item["scope"] for item in listed(api, mind).values()], listed(api, other)) == (["organisation"], {})
    assert api.get(f"{path}/revisions/2")["body"] == "Untested."
    assert (len(api.get(f"{path}/tasks")["items"]), api.get(f"{path}/tests")["items"][0]["id"]) == (1, test["id"])
    refusal = problem(api.without(Permission.ORG_SKILLS).request("POST", f"{path}/tasks", task()), 403)
    assert refusal["permission"] == "org_skills.modify"


def test_a_skills_actions_foretell_what_trying_gives(api):
    mind, other = api.mind(), api.mind()
    shared = api.skill(other, name="shared")
    share(api, shared, mind)
    skills = [shared, api.skill(mind, name="own"), api.skill(mind), wide(api), wide(api, "built-in", name="built")]
    for skill in skills:
        api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": [IN_EUROS]})
    me = api.acting(minds=[mind])
    for caller in (me.acting(act={"sub": "root"}), me.acting(permissions=[Permission.VIEW]), me):
        for skill in skills:
            path = f"/v1/skills/{skill}"
            actions = caller.get(path, mind=mind)["actions"]
            tried = {
                "edit": caller.request("POST", f"{path}/revisions", {}),
                "benchmark": caller.try_estimate(mind, skill, tasks=[task()]),
                "trigger": caller.try_estimate(mind, skill, "trigger", questions=QUESTIONS),
                "tune": caller.try_estimate(mind, skill, "tuning", questions=QUESTIONS),
                "evaluate": caller.try_estimate(mind, skill, "evaluation"),
                "share": caller.request("PUT", f"{path}/shares/{other}"),
                "publish": caller.request("POST", f"{path}/publish", {"revision": 1}),
                "promote": caller.request("POST", f"{path}/promote", {"revision": 1}),
                "convert": caller.request("POST", f"/v1/minds/{mind}/skills/{skill}/convert"),
            }
            gave = {name: None if reply.is_success else reply.json()["detail"] for name, reply in tried.items()}
            assert gave == {name: action["reason"] for name, action in actions.items()}


def test_a_caller_learns_who_they_are_and_which_sources_are_theirs(api):
    me = api.acting(permissions=["skills.view", "unheard.of"], minds=["b", "a"], act={"sub": "root"}).get("/v1/me")
    assert (me["user"], me["permissions"], me["minds"], me["viewing_as"]) == ("ada", ["skills.view"], ["a", "b"], True)
    rival = api.acting(org="rival")
    assert (api.get("/v1/sources")["items"], rival.get("/v1/sources")["items"]) == (["ledger"], [])
    profile = {"name": "Spy", "kind": "analytical", "instructions": "", "sources": ["ledger"]}
    assert "no source named ledger" in problem(rival.request("PUT", "/v1/minds/spy", profile), 422)["detail"]
