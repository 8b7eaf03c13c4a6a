"""Which refusals stop a test, which spoil one run, and which are waited out.

The error bodies are model-written, after what these providers are reported to send.
"""

import itertools
import socket

import pytest

from skilltrial.simulator import Faults, HttpError, say
from tests.support.api import problem, task
from tests.support.processes import free_port
from tests.support.scripts import LOAD, acting, error, prompt_of, refusing
from tests.support.workloads import AGENT, assert_whole, start_judged

LASTING = {
    "wrong key": (error(401, "Incorrect API key provided: sk-te***ey."), "wrong_key", "OPENAI_API_KEY"),
    "Azure firewall": (error(403, "Public access is disabled."), "wrong_key", "Public access"),
    "OpenAI project": (error(403, "No access to the model.", code="model_not_found"), "unknown_model", "'agent'"),
    "Azure deployment": (error(404, "No such thing.", code="DeploymentNotFound"), "unknown_model", "OPENAI_BASE_URL"),
    "OpenAI quota": (error(429, "Check your plan.", code="insufficient_quota"), "quota_exhausted", "Check your plan"),
    "Anthropic credit": (error(400, "Your credit balance is too low."), "quota_exhausted", "credit"),
    "Anthropic cap": (error(400, "You have reached your specified API usage limits."), "quota_exhausted", "limits"),
    "Ollama tools": (error(400, "library/gemma does not support tools"), "unknown_model", "tools"),
    "vLLM tools": (error(400, "This requires --enable-auto-tool-choice"), "unknown_model", "--enable-auto"),
    "llama.cpp tools": (error(500, "tools param requires --jinja flag"), "unknown_model", "--jinja"),
    "temperature": (error(400, "Unsupported value: 'temperature'"), "provider_unavailable", "SKILLTRIAL_TEMPERATURE"),
    "another service": (HttpError(405, "Method Not Allowed"), "provider_unavailable", "OPENAI_BASE_URL"),
    "Responses only": (error(400, "Tools are not supported here; use /v1/responses."), "unknown_model", "openai:agent"),
    "too many tools": (error(400, "Invalid 'tools': array too long."), "request_refused", "start a new test"),
    "never seen before": (error(400, "This model takes no system message."), "request_refused", "no system message"),
    "Gemini tier": (error(429, "Quota exceeded. " * 40 + "limit: 0, model: x"), "quota_exhausted", "Quota exceeded"),
    "LiteLLM budget": (error(429, "Spent.", type="budget_exceeded"), "quota_exhausted", "Spent"),
    "inside a 200": (error(200, "Insufficient credits.", code=402), "quota_exhausted", "Insufficient credits"),
}


@pytest.mark.parametrize(("refusal", "reason", "told"), LASTING.values(), ids=LASTING)
def test_a_cause_that_every_run_would_meet_stops_the_test(api, model, refusal, reason, told):
    model.script = refusing(refusal)
    test = api.benchmark(task())
    assert (test["status"], test["stop_reason"], test["runs_done"]) == ("stopped", reason, 0)
    assert told in test["stop_detail"]
    assert "sk-te" not in test["stop_detail"]


ONE_REQUEST = {
    "Azure filter": error(400, "The prompt was filtered.", code="content_filter"),
    "firewall": error(403, "Blocked by a rule."),
    "moderation": error(403, "Your input was flagged by moderation."),
    "over the limit": error(429, "Request too large for this model on tokens per min"),
    "echoed request": error(400, "Field required. " + "input " * 100 + "Explain the error 'invalid model'."),
    "echoed key": error(400, "Cannot serve Bearer sk-test-key\0"),
}


@pytest.mark.parametrize("refusal", ONE_REQUEST.values(), ids=ONE_REQUEST)
def test_a_refusal_of_one_request_leaves_its_run_ungraded_and_is_not_retried(api, model, refusal):
    asked = itertools.count()
    model.script = lambda body: say("done") if next(asked) else refusing(refusal)(body)
    test = api.benchmark(task())
    [cause] = [run["ungraded"]["cause"] for run in api.runs(test["id"]) if run["ungraded"]]
    assert (test["status"], sum(prompt_of(body) != "Hello." for body in model.requests)) == ("finished", 6)
    assert f"HTTP {refusal.status}" in cause
    assert "sk-test-key" not in cause


@pytest.mark.parametrize(
    ("faults", "reason", "mended"),
    [
        (Faults(api_key="sk-the-right-key"), "wrong_key", {"openai_api_key": "sk-the-right-key"}),
        (Faults(models=["judge", "real"]), "unknown_model", {"model": "real"}),
        (Faults(models=["agent", "real"]), "unknown_judge_model", {"judge_model": "real"}),
    ],
)
def test_continue_takes_up_what_was_mended(api, model, service, faults, reason, mended):
    model.faults = faults
    test = start_judged(api, model)
    assert api.wait(test)["stop_reason"] == reason
    service.settings.update(mended)
    api.post(f"/v1/tests/{test}/continue")
    assert_whole(api, test, runs=6)


def test_continue_takes_up_the_minds_new_model_whatever_stopped_the_test(api, model):
    model.faults.out_of_quota = True
    mind = api.mind()
    skill = api.skill(mind, task())
    tests = [api.run(mind, skill, **request)["id"] for request in ({}, {"model": "named"})]
    api.mind(mind, model="cheaper")
    model.faults, model.script = Faults(), AGENT
    for test, expected in zip(tests, ("cheaper", "named"), strict=True):
        api.post(f"/v1/tests/{test}/continue")
        assert assert_whole(api, test, runs=6)["model"] == model.requests[-1]["model"] == expected


def test_a_test_whose_model_was_withdrawn_half_way_asks_for_a_new_test(api, model):
    model.script = acting(LOAD, refusing(error(404, "Retired.", code="model_not_found")))
    test = api.benchmark(task())
    api.mind(test["mind_id"], model="successor")
    refusal = problem(api.request("POST", f"/v1/tests/{test['id']}/continue"), 409, "new-test-needed")
    assert "Start a new test" in refusal["detail"]


def test_a_wrong_address_stops_the_test_and_spoils_no_run(api, model, service, model_url):
    service.settings["openai_base_url"] = f"http://127.0.0.1:{free_port()}/v1"
    test = start_judged(api, model)
    assert "no connection to OPENAI_BASE_URL" in api.wait(test)["stop_detail"]

    service.settings["openai_base_url"] = f"{model_url}?api-version=2024-10-21"
    model.script = refusing(HttpError(200, "<html>Welcome</html>"))
    api.post(f"/v1/tests/{test}/continue")
    stopped = api.wait(test)
    assert (stopped["stop_reason"], stopped["runs_done"]) == ("provider_unavailable", 0)
    assert "not a chat completion" in stopped["stop_detail"]

    model.script = AGENT
    api.post(f"/v1/tests/{test}/continue")
    assert_whole(api, test, runs=6)


def test_a_reply_that_breaks_off_is_asked_for_again(api, service):
    whole = b'{"choices": [{"message": {"content": "done"}}]}'
    head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(whole)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        service.settings["openai_base_url"] = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        mind = api.mind()
        test = api.start(mind, api.skill(mind, task()))
        for body in [whole[:20]] * 2 + [whole] * 6:
            with listener.accept()[0] as connection:
                connection.sendall(head + body)
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(65536):
                    pass
    assert_whole(api, test, runs=6)
