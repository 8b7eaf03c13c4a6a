from contextlib import contextmanager

import pytest
import structlog
from sqlalchemy import Engine, event

from skilltrial.simulator import say
from tests.support.api import task
from tests.support.scripts import LOAD, acting
from tests.support.triggers import questions

REQUEST_ID = "counted"


@contextmanager
def statements():
    """Those of the requests that carry REQUEST_ID. The worker's own go uncounted."""
    seen = []

    def note(_connection, _cursor, statement, *_):
        if structlog.contextvars.get_contextvars().get("request_id") == REQUEST_ID:
            seen.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def counts_for(api, model, kind, size, seen):
    """With more of everything as `size` grows: skills, earlier tests, tasks or questions, runs and notes."""
    mind, counts = api.mind(), {}
    for number in range(size):
        api.skill(mind, name=f"other-{number}")
    skill = api.skill(mind, *(task(title=f"Task {n}") for n in range(size)))
    asked = {"questions": questions([f"Close month {n}" for n in range(size)], [])} if kind == "trigger" else {}
    for _ in range(2 + size):
        api.run(mind, skill, kind, **asked)

    def counted(name, method, path, body=None):
        before = len(seen)
        reply = api.expect(method, path, body, headers={"X-Request-ID": REQUEST_ID})
        counts[name] = len(seen) - before
        return reply

    estimate = counted("estimate", "POST", f"/v1/minds/{mind}/estimates", {"kind": kind, "skill_id": skill, **asked})
    model.hold()
    test = counted("start", "POST", f"/v1/minds/{mind}/tests", {"estimate_id": estimate["id"]})["id"]
    model.release()
    api.wait(test)
    for run in api.runs(test)[:size]:
        api.put(f"/v1/tests/{test}/runs/{run['id']}/note", {"text": "Look at this."})
    reads = {
        "the Mind's list": f"/v1/minds/{mind}/tests",
        "the skill's list": f"/v1/skills/{skill}/tests",
        "the organisation's list": "/v1/tests",
        "result": f"/v1/tests/{test}",
        "runs": f"/v1/tests/{test}/runs",
        "review": f"/v1/tests/{test}/runs?task=0",
    }
    for name, path in reads.items():
        counted(name, "GET", path)
    return counts


@pytest.mark.parametrize("kind", ["benchmark", "trigger"])
def test_no_request_makes_more_statements_for_more_rows(api, model, kind):
    model.script = acting(LOAD, say("done"))
    with statements() as seen:
        few, many = (counts_for(api, model, kind, size, seen) for size in (1, 3))
    assert all(few.values())
    assert many == few


def test_listing_skills_reads_none_of_their_files(api):
    mind = api.mind()
    api.skill(mind, files={"atlas.md": "Oslo. " * 1000})
    with statements() as seen:
        listed = api.request("GET", f"/v1/minds/{mind}/skills", headers={"X-Request-ID": REQUEST_ID})
    assert len(listed.json()["items"]) == 1 and seen
    assert not [statement for statement in seen if "blobs" in statement or "revisions.files" in statement]
