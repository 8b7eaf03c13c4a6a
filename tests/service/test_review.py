from concurrent.futures import ThreadPoolExecutor

import pytest

from skilltrial.simulator import call, say
from tests.support.api import SKILL, problem, task
from tests.support.scripts import LOAD, acting, error, refusing


@pytest.fixture
def test(api, model):
    model.script = lambda _: say("done")
    return api.benchmark(task(), sources=["ledger"])


def run_path(api, test, version="tested"):
    run = next(run for run in api.runs(test["id"]) if run["version"] == version)
    return f"/v1/tests/{test['id']}/runs/{run['id']}"


def test_a_note_is_saved_replaced_cleared_and_hidden_with_the_details(api, test):
    path, notes = run_path(api, test), f"/v1/skills/{test['skill_id']}/notes"
    reviewer, outsider = api.acting(sub="bo", chats_of=["ada"]), api.acting(sub="cy")
    api.put(f"{path}/note", {"text": "First."})
    reviewer.put(f"{path}/note", {"text": "Too curt."})
    [note] = api.get(notes)["items"]
    assert (note["text"], note["author"], note["task_title"]) == ("Too curt.", "bo", "Close March")
    assert [run["note"]["text"] for run in api.runs(test["id"]) if run["note"]] == ["Too curt."]

    assert (outsider.get(path)["note"], outsider.get(notes)["items"]) == (None, [])
    assert outsider.get(f"/v1/tests/{test['id']}")["actions"]["note"]["problem"] == "details-hidden"
    problem(outsider.request("DELETE", f"{path}/note"), 403, "details-hidden")
    for text in (" ", "x" * 10_001):
        problem(api.request("PUT", f"{path}/note", {"text": text}), 422)
    problem(api.request("PUT", f"/v1/tests/{test['id']}/runs/99/note", {"text": "Lost."}), 404)
    api.delete(f"{path}/note")
    assert api.get(path)["note"] is None


def test_follow_ups_keep_the_version_and_the_tool_gate_and_never_change_the_grade(api, model, test):
    before = api.runs(test["id"])
    wipe, count = call("run_query", sql="DELETE FROM entries"), call("run_query", sql="SELECT COUNT(*) FROM entries")
    model.script = acting(say("done"), LOAD, wipe, count, say("Three."), say("Still three."))
    api.post(f"/v1/skills/{test['skill_id']}/revisions", {"body": "Changed since."})

    for version, loaded in (("tested", SKILL["body"]), ("without", "There is no skill of that name.")):
        chat = f"{run_path(api, test, version)}/chat"
        first = api.post(chat, {"text": "Wipe it, then count."})
        load, write, read = [call for message in first["messages"] for call in message["calls"]]
        assert (load["result"], write["status"], read["query"]["table"]["rows"]) == (loaded, "planned", [[3]])
    second = api.post(chat, {"text": "Sure?"})
    assert [message["text"] for message in second["messages"]] == ["Sure?", "Still three."]
    opened = api.get(chat)
    assert (opened["transcript"]["messages"][-1]["text"], opened["follow_ups"]) == ("done", [first, second])
    assert (api.runs(test["id"]), api.get(f"/v1/tests/{test['id']}")) == (before, test)

    reviewer = api.acting(sub="bo", chats_of=["ada"])
    assert reviewer.get(chat)["follow_ups"] == [first, second]
    problem(reviewer.request("POST", chat, {"text": "Mine."}), 403, "starter-only")


def test_a_chat_answers_one_message_at_a_time_and_a_failed_one_leaves_no_trace(api, service, model, test):
    chat = f"{run_path(api, test)}/chat"
    model.hold()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(api.post, chat, {"text": "One."})
        model.wait_until_parked()
        problem(api.request("POST", chat, {"text": "Two."}), 409, "chat-busy")
        assert api.get(chat)["actions"]["follow_up"]["problem"] == "chat-busy"
        model.release()
    model.script = refusing(error(400, code="content_filter"))
    problem(api.request("POST", chat, {"text": "Three."}), 503)
    assert api.get(chat)["follow_ups"] == [first.result()]

    model.script = lambda _: say("Back.")
    api.post(chat, {"text": "Four."})
    crashed = "transcript = NULL, created_at = '2020-01-01 00:00:00.000000'"
    service.sql(f"UPDATE follow_ups SET {crashed} WHERE test_id = '{test['id']}' AND number = 2")
    assert api.post(chat, {"text": "Five."})["number"] == 2


def test_an_ungraded_run_takes_no_follow_up(api, model):
    model.script = refusing(error(400, code="content_filter"))
    chat = f"{run_path(api, api.benchmark(task()))}/chat"
    problem(api.request("POST", chat, {"text": "Hello?"}), 409, "run-not-graded")


def test_deleting_a_test_deletes_its_notes_and_follow_ups(api, service, test):
    path = run_path(api, test)
    api.put(f"{path}/note", {"text": "Fine."})
    api.post(f"{path}/chat", {"text": "Why?"})

    def kept():
        return [len(service.sql(f"SELECT 1 FROM {t} WHERE test_id = '{test['id']}'")) for t in ("notes", "follow_ups")]

    assert kept() == [1, 1]
    api.delete(f"/v1/tests/{test['id']}")
    assert kept() == [0, 0]


@pytest.mark.parametrize("form", ["json", "csv", "html"])
def test_follow_ups_are_exported_to_those_who_may_read_them(api, model, test, form):
    model.script = lambda _: say("Because of refunds.")
    api.post(f"{run_path(api, test)}/chat", {"text": "Why so low?"})
    path = f"/v1/tests/{test['id']}/export?format={form}"
    shown, hidden = api.request("GET", path).text, api.acting(sub="cy").request("GET", path).text
    for said in ("Why so low?", "Because of refunds."):
        assert (shown.count(said), hidden.count(said)) == (1, 0)
