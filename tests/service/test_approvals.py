import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.domain.access import Permission
from skilltrial.simulator import say
from tests.support.api import SKILL, problem, task
from tests.support.mind_client import CHAT, MindClient

NAME = SKILL["name"]
TOTAL = {"kind": "reference_query", "sql": "SELECT 4210"}
NEVER_QUERIES = {"kind": "tool_called", "tool": "run_query", "max": 0}


@pytest.fixture
def mind(api, model):
    model.script = lambda _: say("4210, done")
    return api.mind(sources=["ledger"])


@pytest.fixture
def skill(api, mind):
    return api.skill(mind, task())


@pytest.fixture
def agent(api, mind, skill):
    return MindClient(api, mind)


def test_a_mind_asks_the_asker_approves_and_the_mind_reads_the_result_and_notes(api, model, mind, skill, agent):
    path = agent.request(NAME, draft={"body": "Leave out void entries."}, tasks=[task(TOTAL, NEVER_QUERIES)])
    pending = api.get(path)
    shown = pending["estimate"]
    assert (pending["state"], shown["skill_name"], shown["versions"]) == ("pending", NAME, ["tested", "previous"])
    assert "+Leave out void entries." in shown["diff"]
    assert shown["tasks"][0]["checks"][0]["sql"] == TOTAL["sql"]
    assert api.get("/v1/approvals", chat_id=CHAT)["items"] == [pending]
    assert agent.call("get_result", id=pending["id"])["test"] is None
    problem(api.acting(sub="bo", decides_in=[CHAT]).request("POST", f"{path}/approve"), 403, "asker-only")
    problem(agent.api.request("POST", f"{path}/approve"), 401)
    problem(agent.api.request("POST", f"/v1/minds/{mind}/tests", {"estimate_id": shown["id"]}), 401)
    assert (model.received, agent.call("list_tests")["items"]) == (0, [])

    approved = api.post(f"{path}/approve", {"estimate_id": shown["id"]})
    test = api.wait(approved["test_id"])
    assert (approved["state"], approved["decided_by"], test["started_by"]) == ("approved", "ada", "ada")
    problem(api.request("POST", f"{path}/reject"), 409, "already-decided")
    api.put(f"/v1/tests/{test['id']}/runs/{api.runs(test['id'])[0]['id']}/note", {"text": "Name the month."})
    for handle in (approved["id"], test["id"]):
        assert agent.call("get_result", id=handle)["test"]["result"]["verdict"] == "passed"
    assert [item["id"] for item in agent.call("list_tests", skill=skill)["items"]] == [test["id"]]
    assert [note["text"] for note in agent.call("read_notes", skill=NAME)["items"]] == ["Name the month."]
    assert MindClient(api, mind, sub="bo").call("read_notes", skill=NAME)["items"] == []

    api.delete(f"/v1/tests/{test['id']}")
    assert (api.get(path)["state"], api.get(path)["test_id"]) == ("approved", None)


def test_whoever_decides_in_the_chat_can_reject_without_managing_the_mind(api, model, mind, agent):
    path = agent.request(NAME, "trigger", questions=[{"text": "Close March.", "should_load": True}])
    stranger, decider = api.acting(sub="cy"), api.acting(sub="bo", permissions=[], minds=[], decides_in=[CHAT])
    problem(stranger.request("GET", path), 403, "details-hidden")
    problem(stranger.request("POST", f"{path}/reject"), 403, "decider-only")
    assert stranger.get("/v1/approvals", chat_id=CHAT)["items"] == []
    seen = decider.get(path)
    assert seen["estimate"]["questions"][0]["text"] == "Close March."
    assert {name: action["allowed"] for name, action in seen["actions"].items()} == {"approve": False, "reject": True}

    assert decider.post(f"{path}/reject")["decided_by"] == "bo"
    assert agent.call("get_result", id=seen["id"])["state"] == "rejected"
    problem(api.request("POST", f"{path}/approve"), 409, "already-decided")
    problem(api.request("POST", f"/v1/minds/{mind}/tests", {"estimate_id": seen["estimate"]["id"]}), 404)
    assert model.received == 0


def test_a_stale_estimate_or_a_busy_mind_leaves_it_pending_with_a_fresh_estimate(
    api, service, model, mind, skill, agent
):
    path = agent.request(NAME)
    first = api.get(path)["estimate"]["id"]

    def refused(slug, body=None):
        fresh = problem(api.request("POST", f"{path}/approve", body), 409, slug)["estimate"]
        assert (api.get(path)["state"], api.get(path)["estimate"]) == ("pending", fresh)
        return fresh

    api.post(f"/v1/skills/{skill}/tasks", task(title="Another"))
    stale = refused("estimate-stale")
    assert stale["runs"] == 12
    assert refused("estimate-stale", {"estimate_id": first}) == stale
    service.sql(f"DELETE FROM estimates WHERE id = '{stale['id']}'")
    swept = refused("estimate-stale")
    model.hold()
    other = api.start(mind, skill)
    assert refused("mind-busy")["id"] != swept["id"]
    model.release()
    api.wait(other)
    assert api.post(f"{path}/approve")["test_id"] not in (None, other)


def test_approving_and_rejecting_at_once_leaves_one_decision(api, mind, agent):
    for _ in range(4):
        before, path = len(api.get(f"/v1/minds/{mind}/tests")["items"]), agent.request(NAME)
        with ThreadPoolExecutor() as pool:
            asked = [pool.submit(api.request, "POST", f"{path}/{verb}") for verb in ("approve", "reject", "approve")]
        assert sorted(reply.result().status_code for reply in asked) == [200, 409, 409]
        decided = api.get(path)
        assert len(api.get(f"/v1/minds/{mind}/tests")["items"]) - before == (decided["state"] == "approved")
        if decided["test_id"]:
            api.wait(decided["test_id"])


def test_a_mind_is_told_why_a_request_is_refused(api, mind, agent):
    without_ai = MindClient(api.without(Permission.AUTHOR_AI), mind)
    for client, arguments, told in [
        (without_ai, {"draft": {"body": "New."}}, "skills.author_ai"),
        (MindClient(api.without(Permission.EDIT), mind), {}, "skills.edit"),
        (MindClient(api, mind, act={"sub": "root"}), {}, "viewing as"),
        (MindClient(api, mind, org="rival"), {}, "There is no Mind"),
        (MindClient(api, "*"), {}, "mind_id"),
        (agent, {"skill": "nameless"}, "no skill nameless"),
        (agent, {"repeats": 1}, "repeats: "),
        (agent, {"kind": "trigger", "tasks": [task()]}, "tasks: Unknown field"),
        (agent, {"tasks": [task({"kind": "answer_pattern", "pattern": "(?=a)"})]}, "tasks[0].checks[0].pattern"),
        (agent, {"draft": {"body": "\0"}}, "draft.body"),
    ]:
        assert told in client.refused("request_test", **{"kind": "benchmark", "skill": NAME, **arguments})["detail"]
    assert "There is no tool approve" in agent.refused("approve")["detail"]
    assert api.get("/v1/approvals", chat_id=CHAT)["items"] == []
    assert without_ai.request(NAME, draft=None)


def test_the_endpoint_takes_only_a_minds_token(api, http, mind):
    problem(http.post(f"{api.url}/mcp", json={}), 401)
    for caller in (api, MindClient(api, mind, chat_id=None).api, MindClient(api, mind, exp=1).api):
        problem(caller.request("POST", "/mcp", {}), 401)
    problem(MindClient(api, mind, aud=["skilltrial", "skilltrial-mcp"]).api.request("GET", "/v1/me"), 401)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_no_tool_approves_and_the_schemas_are_plain(agent, mode):
    tools = {tool.name: tool for tool in agent.tools(mode=mode)}
    assert list(tools) == ["request_test", "get_result", "list_tests", "read_notes"]
    text = json.dumps([tool.input_schema for tool in tools.values()])
    assert not any(f'"{word}"' in text for word in ("$ref", "$defs", "oneOf", "const", "null"))
    checks = tools["request_test"].input_schema["properties"]["tasks"]["items"]["properties"]["checks"]["items"][
        "anyOf"
    ]
    assert all("kind" in check["required"] for check in checks)
    assert ["judged"] in [check["properties"]["kind"]["enum"] for check in checks]
