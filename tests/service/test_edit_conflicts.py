"""A change that names its base is refused once someone else has changed the same thing."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.api import SKILL, problem, task
from tests.support.evaluations import criterion
from tests.support.sessions import jsonl

PROFILE = {"kind": "analytical", "instructions": ""}


def refused(api, method, path, base, body=None, **options):
    return problem(api.request(method, path, body, params={"base": base}, **options), 409, "edit-conflict")


def test_of_two_changes_from_one_base_the_second_is_refused_and_told_the_present_state(api):
    mind = api.mind()
    skill = f"/v1/skills/{api.skill(mind, task())}"
    test = api.run(mind, skill.rpartition("/")[2])["id"]
    run = f"/v1/tests/{test}/runs/{api.runs(test)[0]['id']}"
    saved = api.get(f"{skill}/tasks")["items"][0]["id"]
    corpus = "/v1/corpora/" + api.post(f"{skill}/corpora", content=jsonl({"id": "a", "request": "Hi"}))["id"]
    api.put(f"{skill}/eval-spec", {"criteria": [criterion("old")]})
    api.put(f"{run}/note", {"text": "Old"})
    wide = "/v1/skills/" + api.post("/v1/organisation-skills", SKILL | {"name": "wide", "applies_to": []})["id"]
    audiences = {"one": [mind], "four": []}

    changes = [
        ("PUT", f"/v1/minds/{mind}", lambda word: {"name": word, **PROFILE}, lambda: api.get(f"/v1/minds/{mind}")),
        ("POST", f"{skill}/revisions", lambda word: {"body": word}, lambda: api.get(skill)),
        ("PUT", f"{wide}/applies-to", lambda word: {"applies_to": audiences[word]}, lambda: api.get(wide)),
        ("PATCH", skill, lambda word: {"name": word}, lambda: api.get(skill)),
        ("POST", f"{skill}/publish", lambda word: {"revision": len(word) - 2}, lambda: api.get(skill)),
        ("PUT", f"{skill}/tasks/{saved}", lambda word: task(title=word), lambda: api.get(f"{skill}/tasks")["items"][0]),
        ("PUT", f"{skill}/tasks", lambda word: {"tasks": [task(prompt=word)]}, lambda: api.get(f"{skill}/tasks")),
        (
            "PUT",
            f"{skill}/questions",
            lambda word: {"questions": [{"text": word, "should_load": True}]},
            lambda: api.get(f"{skill}/questions"),
        ),
        (
            "PUT",
            f"{skill}/eval-spec",
            lambda word: {"criteria": [criterion(word)]},
            lambda: api.get(f"{skill}/eval-spec"),
        ),
        ("PUT", f"{run}/note", lambda word: {"text": word}, lambda: api.get(run)["note"]),
        ("PUT", f"{corpus}/cases/a", lambda word: {"expect_skill": True, "note": word}, lambda: api.get(corpus)),
    ]
    for method, path, body, read in changes:
        base = read()["etag"]
        api.expect(method, path, body("one"), params={"base": base})
        after = read()
        assert refused(api, method, path, base, body("four"))["etag"] == after["etag"] != base, path
        assert read() == after, path
        api.expect(method, path, body("four"))
        assert read() != after, path

    saved = api.get(f"{skill}/tasks")["items"][0]["id"]
    for path in (f"{skill}/tasks/{saved}", f"{skill}/eval-spec", f"{run}/note", f"{corpus}/cases/a", corpus, skill):
        refused(api, "DELETE", path, "stale")
    refused(api, "DELETE", f"/v1/minds/{mind}", "stale")
    refused(api, "POST", f"{skill}/promote", "stale", {"revision": 1})
    refused(api, "POST", f"{skill}/tasks/import", "stale", content=jsonl({"tasks": [task()]}))
    problem(api.request("POST", f"{skill}/revisions", {"body": "New", "base_revision": 1}), 409, "edit-conflict")
    assert api.post(f"{skill}/revisions", {"body": "New", "base_revision": 3})["revision"] == 4


def test_what_should_be_new_replaces_nothing_even_in_a_race(api):
    def create(name):
        return api.request("PUT", "/v1/minds/sales", {"name": name, **PROFILE}, params={"base": "none"})

    with ThreadPoolExecutor(4) as pool:
        (created,) = [reply.json() for reply in pool.map(create, "abcd") if reply.status_code != 409]
    assert api.get("/v1/minds/sales") == created

    skill, cases = api.skill("sales"), jsonl({"id": "a", "request": "Hi"})
    markdown = f"---\nname: {SKILL['name']}\ndescription: Other.\n---\n"
    assert "already exists" in refused(api, "POST", "/v1/minds/sales/skills/import", "none", content=markdown)["detail"]
    corpus = api.post(f"/v1/skills/{skill}/corpora", content=cases, params={"base": "none"})["id"]
    refused(api, "POST", f"/v1/skills/{skill}/corpora", "none", content=cases)
    api.put(f"/v1/corpora/{corpus}/labels/a", {"expect_skill": True})
    refused(api, "PUT", f"/v1/corpora/{corpus}/labels/a", "none", {"expect_skill": False})

    unrelated = jsonl({"id": "a", "request": "Something else"})
    problem(api.request("POST", f"/v1/skills/{skill}/corpora", content=unrelated), 409, "name-taken")
    assert api.get(f"/v1/corpora/{corpus}/queue")["labelled"] == 1


def test_a_file_named_like_the_skill_itself_is_refused_on_saving(api):
    mind, files = api.mind(), {"files": {"SKILL.md": "Twice"}}
    problem(api.request("POST", f"/v1/minds/{mind}/skills", SKILL | files), 422)
    problem(api.request("POST", f"/v1/skills/{api.skill(mind)}/revisions", files), 422)
