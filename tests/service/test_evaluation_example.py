from app.formats.readers.skills import read_skill_folder
from app.formats.readers.specs import find_spec
from app.formats.readers.tasks import find_tasks
from tests.conftest import ORGANISATIONS
from tests.unit.test_example import EXAMPLE, make_ledger


def test_the_older_revision_fails_and_the_simulated_model_improves_it_unscripted(start_service, tmp_path):
    ledger = tmp_path / "ledger.db"
    make_ledger(ledger).check_returncode()
    api = start_service(
        sources={"books": {"kind": "sql", "url": f"sqlite:///{ledger}", "organisations": ORGANISATIONS}}
    )
    old, new = (read_skill_folder(EXAMPLE / home / "monthly-close").value for home in ("previous", "skills"))
    mind = api.mind(sources=["books"])
    skill = api.skill(mind, *(task.model_dump() for task in find_tasks(new).value), **old.text().model_dump())
    api.put(f"/v1/skills/{skill}/eval-spec", find_spec(new).value.model_dump())
    api.post(f"/v1/minds/{mind}/sessions", content=(EXAMPLE / "previous/sessions.jsonl").read_bytes())

    failed = api.run(mind, skill, "evaluation")
    assert failed["result"]["summary"] == "Needs revision: 29% (weight 4 of 14 passed)."
    assert [finding["severity"] for finding in failed["result"]["findings"]] == ["high"]
    proposal = api.post(f"/v1/tests/{failed['id']}/proposals")
    trial = api.run(mind, skill, draft=proposal["draft"])["result"]
    assert trial["comparisons"][0]["delta"] > 0.15
    api.post(f"/v1/proposals/{proposal['id']}/accept")
    assert api.run(mind, skill, "evaluation")["result"]["summary"] == "Passed: 100% (weight 14 of 14 passed)."

    api.post(f"/v1/skills/{skill}/revisions", {"body": new.body})
    api.run(mind, skill, compare_with="without")
    assert api.run(mind, skill, "evaluation", sample_size=15)["result"]["score"] == 1
