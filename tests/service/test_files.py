import io
import json
import zipfile

from tests.formats.packages import zipped
from tests.support.api import problem, task
from tests.support.triggers import questions
from tests.support.world import SPEC

MARKDOWN = b"---\n# kept\nname: revenue\ndescription: Use for revenue.\nlicense: MIT\n---\n\nPaid less refunds.\n"


def skill_zip(files):
    return zipped({f"revenue/{path}": content for path, content in files.items()})


def evals(*names, assertions=1):
    cases = [{"name": name, "prompt": "Go.", "assertions": [f"Says {n}" for n in range(assertions)]} for name in names]
    return json.dumps({"evals": cases}).encode()


def upload(api, path, content, **params):
    return api.request("POST", path, content=content, params=params)


def import_skill(api, mind, content, **params):
    return api.post(f"/v1/minds/{mind}/skills/import", content=content, params=params)


def titles(api, skill):
    return [saved["title"] for saved in api.get(f"/v1/skills/{skill}/tasks")["items"]]


def test_a_zip_imports_with_its_tasks_and_exports_as_it_came(api):
    files = {"SKILL.md": MARKDOWN, "rates.md": b"1.1\r\n", "logo.png": b"\x89\0", "evals/evals.json": evals("March")}
    mind = api.mind()
    first = import_skill(api, mind, skill_zip(files), filename="revenue.zip")
    assert (first["created"], first["revision"], first["files"]) == (True, 1, {"rates.md": "1.1\r\n"})
    assert any("logo.png" in note for note in first["notes"])

    again = import_skill(api, mind, skill_zip(files), filename="revenue.skill")
    assert (again["id"], again["created"], again["revision_added"]) == (first["id"], False, False)
    assert titles(api, first["id"]) == ["March"]

    edited = import_skill(api, mind, MARKDOWN + b"More.\n")
    assert (edited["revision"], edited["files"], edited["tasks"]) == (2, first["files"], None)

    path = f"/v1/skills/{first['id']}/export"
    response = api.request("GET", path, params={"revision": 1})
    assert response.headers["content-disposition"] == 'attachment; filename="revenue.zip"'
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        assert {name.removeprefix("revenue/"): archive.read(name) for name in archive.namelist()} == files
    assert api.request("GET", path, params={"format": "markdown"}).content == MARKDOWN + b"More.\n"
    problem(api.request("GET", path, params={"revision": 3}), 404)


def test_an_import_over_a_limit_saves_nothing_unless_it_is_trimmed(api):
    mind = api.mind()
    path = f"/v1/minds/{mind}/skills/import"
    content = skill_zip({"SKILL.md": MARKDOWN, "evals/evals.json": evals(*"ABCDEFGHIJK", assertions=4)})
    assert "SKILLTRIAL_MAX_TASKS" in problem(upload(api, path, content), 422)["detail"]
    assert api.get(f"/v1/minds/{mind}/skills")["items"] == []

    assert titles(api, import_skill(api, mind, content, tasks=False)["id"]) == []
    trimmed = import_skill(api, mind, content, trim=True)
    assert [len(saved["checks"]) for saved in trimmed["tasks"]] == [3] * 10
    assert sum(note.startswith("Left out") for note in trimmed["notes"]) == 11


def test_imported_tasks_join_the_saved_ones_by_title(api):
    mind = api.mind()
    skill = api.skill(mind, task(title="A"), task(title="Mine"))
    path = f"/v1/skills/{skill}/tasks/import"
    merged = upload(api, path, evals(*"BCDEFGHIJA"), filename="evals.json", trim=True).json()
    assert titles(api, skill) == ["A", "Mine", *"BCDEFGHI"]
    assert 'Replaced the saved task "A".' in merged["notes"]

    other = api.skill(mind, task(title="Gone"), name="other")
    exported = api.request("GET", f"/v1/skills/{skill}/tasks/export").content
    copied = upload(api, f"/v1/skills/{other}/tasks/import", exported, replace=True).json()
    assert [{**each, "id": ""} for each in copied["items"]] == [{**each, "id": ""} for each in merged["items"]]

    writes = json.dumps([task({"kind": "reference_query", "sql": "DELETE FROM entries"})])
    for content in (b"[]", b"tasks: [", writes):
        assert "tasks.yaml" in problem(upload(api, path, content, replace=True), 422)["detail"]
    assert len(titles(api, skill)) == 10


def test_questions_are_parsed_within_their_limit(api):
    table = "\ufeffQuery;Should trigger\r\n" + "".join(f"Question {n};TRUE\r\n" for n in range(21))
    options = {"filename": "questions.csv", "skill_name": "revenue"}
    refusal = problem(upload(api, "/v1/questions/parse", table.encode(), **options), 422)
    assert "SKILLTRIAL_MAX_QUESTIONS" in refusal["detail"]
    parsed = upload(api, "/v1/questions/parse", table.encode(), **options, trim=True).json()
    assert [(each["text"], each["should_load"]) for each in parsed["items"]][19:] == [("Question 19", True)]
    assert parsed["notes"] == ['Left out "Question 20": the limit on questions is 20.']


def test_a_skills_name_makes_no_path_or_header(api):
    skill = api.skill(api.mind(), name='../Итог"; x=1')
    assert api.request("GET", f"/v1/skills/{skill}/export").headers["content-disposition"] == (
        "attachment; filename=\"____-x-1.zip\"; filename*=UTF-8''%D0%98%D1%82%D0%BE%D0%B3-x-1.zip"
    )


def saved_tests(api, skill):
    tasks = [{**each, "id": "", "etag": ""} for each in api.get(f"/v1/skills/{skill}/tasks")["items"]]
    spec = api.get(f"/v1/skills/{skill}/eval-spec")["criteria"]
    return tasks, api.get(f"/v1/skills/{skill}/questions")["items"], spec


def test_a_skill_with_its_saved_tests_goes_out_as_a_zip_and_comes_back_the_same(api):
    mind = api.mind()
    skill = import_skill(api, mind, skill_zip({"SKILL.md": MARKDOWN, "evals/evals.json": evals("Old")}))["id"]
    api.put(f"/v1/skills/{skill}/tasks", {"tasks": [task(title="Order #7", prompt="no"), task(title="B")]})
    api.put(f"/v1/skills/{skill}/questions", {"questions": questions("aba", "c", set="training")})
    api.put(f"/v1/skills/{skill}/eval-spec", SPEC)
    before = saved_tests(api, skill)
    exported = api.request("GET", f"/v1/skills/{skill}/export").content

    again = import_skill(api, mind, exported)
    assert (again["revision_added"], saved_tests(api, skill)) == (False, before)
    copy = import_skill(api, api.mind(), exported)["id"]
    assert saved_tests(api, copy) == before
    assert api.request("GET", f"/v1/skills/{copy}/export").content == exported


def test_a_zips_questions_join_the_saved_ones_and_never_keep_the_skill_out(api):
    def with_questions(texts, **params):
        table = "query,should_trigger\n" + "".join(f"{text},yes\n" for text in texts)
        files = {"SKILL.md": MARKDOWN, "evals/questions.csv": table, "evals/spec.yaml": "criteria: []"}
        imported = import_skill(api, mind, skill_zip(files), **params)
        saved = api.get(f"/v1/skills/{imported['id']}/questions")["items"]
        return [question["text"] for question in saved], " ".join(imported["notes"])

    mind = api.mind()
    assert "eval spec was not saved" in with_questions("ab")[1]
    assert with_questions("cb")[0] == list("abc")
    saved, notes = with_questions(range(21))
    assert saved == list("abc") and "24 questions are over the limit" in notes
    assert with_questions(range(21), trim=True, replace=True)[0] == [str(number) for number in range(20)]


def test_a_deleted_eval_spec_does_not_come_back_with_the_zip(api):
    def spec_of_a_copy(skill):
        copy = import_skill(api, api.mind(), api.request("GET", f"/v1/skills/{skill}/export").content)["id"]
        return api.request("GET", f"/v1/skills/{copy}/eval-spec")

    archive = skill_zip(
        {"SKILL.md": MARKDOWN, "evals/spec.yaml": json.dumps(SPEC), "evals/spec.json": json.dumps(SPEC)}
    )
    skill = import_skill(api, api.mind(), archive)["id"]
    api.delete(f"/v1/skills/{skill}/eval-spec")
    problem(spec_of_a_copy(skill), 404, "no-eval-spec")
    api.put(f"/v1/skills/{skill}/eval-spec", SPEC)
    assert spec_of_a_copy(skill).is_success
    assert spec_of_a_copy(import_skill(api, api.mind(), archive, tasks=False)["id"]).is_success


def test_tests_that_were_all_deleted_do_not_come_back_with_the_zip(api):
    files = {"SKILL.md": MARKDOWN, "evals/evals.json": evals("Old"), "evals/questions.csv": "query,should_trigger\na,1"}
    path = f"/v1/skills/{import_skill(api, api.mind(), skill_zip(files))['id']}"
    api.delete(f"{path}/tasks/{api.get(f'{path}/tasks')['items'][0]['id']}")
    api.put(f"{path}/questions", {"questions": []})
    copy = import_skill(api, api.mind(), api.request("GET", f"{path}/export").content)["id"]
    assert (titles(api, copy), api.get(f"/v1/skills/{copy}/questions")["items"]) == ([], [])

    never_saved = import_skill(api, api.mind(), skill_zip(files), tasks=False)["id"]
    copy = import_skill(api, api.mind(), api.request("GET", f"/v1/skills/{never_saved}/export").content)["id"]
    assert titles(api, copy) == ["Old"]
