import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.services.sessions import uploads as session_uploads
from tests.formats.packages import zipped
from tests.support.api import problem, wait_until
from tests.support.logs import claude_log, replied, slash_command, typed, used
from tests.support.sessions import captured, jsonl, tool_use, upload
from workers import worker


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(session_uploads, "_BATCH_SESSIONS", 2)


@pytest.fixture
def pause(small_batches, monkeypatch):
    """Holds the next upload after its first batch, until the event is set."""
    resume, batches = threading.Event(), session_uploads._batches

    def paused(*arguments):
        monkeypatch.setattr(session_uploads, "_batches", batches)
        for batch in batches(*arguments):
            yield batch
            resume.wait(30)

    monkeypatch.setattr(session_uploads, "_batches", paused)
    yield resume
    resume.set()


def ids(api, mind, **params):
    page = api.get(f"/v1/minds/{mind}/sessions", **params)
    later = ids(api, mind, **{**params, "after": page["next"]}) if page["next"] else []
    return [session["id"] for session in page["items"]] + later


def rows(service, mind):
    return service.sql(f"SELECT count(*) FROM sessions WHERE mind_id = '{mind}'")[0][0]


def test_sessions_are_listed_filtered_read_and_deleted(api):
    mind = api.mind()
    path = f"/v1/minds/{mind}/sessions"
    loaded = captured("a/1 é", "Hi", *tool_use("run_query", "7"), skills_loaded=[{"name": "close", "revision": 2}])
    later = captured("b", time="2026-04-01T00:00:00Z", requester="bo", skills_loaded=["close"])
    assert upload(api, mind, loaded, later, captured("c")).json()["added"] == 3

    assert ids(api, mind, limit=1) in (["b", "a/1 é", "c"], ["b", "c", "a/1 é"])
    assert ids(api, mind, skill="close") == ["b", "a/1 é"]
    assert ids(api, mind, skill="close", revision=2) == ["a/1 é"]
    assert ids(api, mind, since="2026-04-01") == ids(api, mind, requester="bo") == ["b"]
    assert api.get(f"{path}/a/1 é")["transcript"]["messages"][1]["calls"][0]["result"] == "7"
    for bad in ({"after": "9" * 18 + "-" + "0" * 32}, {"revision": 1}, {"requester": "\0"}, {"since": "0001-01-01"}):
        problem(api.request("GET", path, params=bad), 422)

    problem(api.request("DELETE", path), 422)
    api.delete(f"{path}/c")
    problem(api.request("DELETE", f"{path}/c"), 404)
    assert api.delete(f"{path}?until=2026-04-01") == {"deleted": 1}
    assert ids(api, mind) == ["b"]


def test_nothing_is_stored_twice_or_overwritten_unasked(api, service, small_batches):
    mind = api.mind()
    file = [captured(id) for id in "aabca"]
    assert upload(api, mind, *file).json() == {"added": 3, "replaced": 0, "unchanged": 2, "notes": []}
    assert upload(api, mind, *file).json() == {"added": 0, "replaced": 0, "unchanged": 5, "notes": []}

    changed = [captured("d"), captured("e"), captured("a", "Longer now")]
    assert "line 3" in problem(upload(api, mind, *changed), 409, "session-differs")["detail"]
    twice = upload(api, mind, *changed, captured("f"), captured("d", "Other"), replace=True)
    assert "line 5" in problem(twice, 422)["detail"]
    assert rows(service, mind) == len(ids(api, mind)) == 3
    assert upload(api, mind, *changed, replace=True).json() == {"added": 2, "replaced": 1, "unchanged": 0, "notes": []}
    assert rows(service, mind) == 5
    assert api.get(f"/v1/minds/{mind}/sessions/a")["transcript"]["messages"][0]["text"] == "Longer now"
    assert upload(api, api.mind(), *file).json()["added"] == 3


def test_a_bad_line_is_named_and_leaves_nothing_behind(api, service, small_batches):
    mind = api.mind()
    refused = upload(api, mind, *map(captured, "abcd"), captured("e", time="soon"), filename="march.jsonl")
    assert problem(refused, 422)["detail"].startswith("march.jsonl, line 5: time:")
    assert rows(service, mind) == 0
    assert problem(upload(api, mind), 422)["detail"].startswith("sessions.jsonl: holds no sessions")


def test_an_upload_under_way_is_unseen_and_keeps_no_writer_waiting(api, service, pause):
    mind = api.mind()
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(upload, api, mind, *map(captured, "abc"))
        wait_until(lambda: rows(service, mind) == 2)
        assert ids(api, mind) == []
        problem(upload(api, mind, captured("a")), 409, "upload-under-way")
        assert upload(api, api.mind(), captured("a")).status_code == 201
        pause.set()
    assert reply.result().json()["added"] == len(ids(api, mind)) == 3


def test_an_upload_that_fell_silent_is_removed_and_can_write_no_more(api, service, pause):
    mind = api.mind()
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(upload, api, mind, *map(captured, "abc"))
        wait_until(lambda: rows(service, mind) == 2)
        service.sql(f"UPDATE session_uploads SET alive_at = '2020-01-01 00:00:00' WHERE mind_id = '{mind}'")
        assert upload(api, mind, captured("a")).json()["added"] == 1
        pause.set()
    problem(reply.result(), 409)
    assert (ids(api, mind), rows(service, mind)) == (["a"], 1)


def test_a_worker_removes_an_upload_that_fell_silent_though_no_other_follows(start_service, pause, monkeypatch):
    monkeypatch.setattr(worker, "HOUSEKEEPING_SECONDS", 0.05)
    api = start_service()
    mind, service = api.mind(), api.service
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(upload, api, mind, *map(captured, "abc"))
        wait_until(lambda: rows(service, mind) == 2)
        service.sql("UPDATE session_uploads SET alive_at = '2020-01-01 00:00:00'")
        wait_until(lambda: rows(service, mind) == 0, seconds=10)
        pause.set()
    problem(reply.result(), 409)
    assert ids(api, mind) == []


def test_agents_logs_upload_as_a_zip_with_their_keys_masked_and_feed_a_corpus(api, service):
    key = "ghp_" + "a1B2" * 9
    chat = (typed(f"Use {key}"), *used("Bash", key, command=key), replied(), typed("Close March"))
    log = jsonl(*claude_log(*chat, *used("Skill", skill="books:monthly-close"), *slash_command("chase"), replied()))
    archive = zipped(
        {"a.jsonl": log, "b.jsonl": jsonl(captured("own", key, *tool_use("f", key, key=key))), "c.json": b"{}"}
    )
    mind = api.mind()
    path = f"/v1/minds/{mind}/sessions"

    stored = api.post(path, content=archive)
    assert stored["added"] == 4 and "masked: 6" in stored["notes"][0] and "c.json" in stored["notes"][1]
    assert api.post(path, content=log + b'{"type": "us')["unchanged"] == 3
    assert key not in str(service.sql(f"SELECT * FROM sessions WHERE mind_id = '{mind}'"))
    assert [each["request"] for each in api.get(path, skill="monthly-close")["items"]] == ["Close March"]

    corpus = api.post(f"/v1/skills/{api.skill(mind)}/corpora/sample", {"name": "logs", "rule": {}})
    queue = api.get(f"/v1/corpora/{corpus['id']}/queue", limit=9)["items"]
    turns = {case["request"]: len(case["turns"]) for case in queue}
    assert turns == {"Use [masked]": 0, "Close March": 2, "[masked]": 0}
