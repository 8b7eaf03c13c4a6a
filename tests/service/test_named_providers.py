"""Models named `provider:model`, against mocks that enforce each API's rules."""

import json
import subprocess
import sys

import pytest

from app.engine.providers import UNMEASURED
from app.engine.providers.warming import SHORTEST_CACHED
from skilltrial.simulator import HttpError, say
from tests.support.api import problem, task
from tests.support.provider_apis import KEYS, serving_provider_apis
from tests.support.scripts import LOAD, acting, is_grading
from tests.support.workloads import AGENT, assert_whole, start_judged

CLAUDE, GPT, GEMINI = "anthropic:claude-sonnet-4-6", "openai:gpt-5.4", "google:gemini-3-flash-preview"
BEDROCK = "bedrock:us.anthropic.claude-sonnet-4-6"


@pytest.fixture
def agent():
    return CLAUDE


@pytest.fixture
def apis(model, service, agent, monkeypatch, tmp_path):
    certificate = tmp_path / "mock.pem" if agent == BEDROCK else None  # boto3 sends a key over HTTPS alone
    if certificate:
        pytest.importorskip("boto3")
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with serving_provider_apis(model, certificate) as apis:
        service.settings.update(openai_base_url=f"{apis.url}/v1", openai_api_key=KEYS["responses"])
        service.settings["provider_variables"] = {
            "ANTHROPIC_BASE_URL": apis.url,
            "ANTHROPIC_API_KEY": KEYS["messages"],
            "GOOGLE_GEMINI_BASE_URL": apis.url,
            "GEMINI_API_KEY": KEYS["gemini"],
            "BEDROCK_BASE_URL": apis.url,
            "AWS_BEARER_TOKEN_BEDROCK": KEYS["converse"],
        }
        yield apis


def refusing(status, message, **fields):
    def script(_body):
        raise HttpError(status, {"type": "error", "error": {"message": message, "code": status, **fields}})

    return script


@pytest.mark.parametrize("agent", [CLAUDE, GPT, GEMINI, "openai:my-deployment", BEDROCK])
def test_a_chat_that_was_broken_off_goes_on_with_its_signed_reasoning(api, model, service, apis, agent):
    mind = api.mind(model=agent)
    model.script = acting(LOAD, refusing(402, "Pay first.", type="billing_error"))
    test = api.run(mind, api.skill(mind, task()))
    assert test["stop_reason"] == "quota_exhausted"

    model.script = AGENT
    api.post(f"/v1/tests/{test['id']}/continue")
    finished = assert_whole(api, test["id"], runs=6)
    assert [version["tokens_per_run"] for version in finished["result"]["versions"]] == [240, 240]
    [usage] = finished["usage"]
    assert (model.served, usage["tokens"]["input"], usage["tokens"]["cached"]) == (12, 1200, 960)
    assert usage["tokens"]["reasoning"] == (0 if "claude" in agent else 12 * 5)


def test_each_judge_can_be_on_another_provider_and_what_requests_share_is_marked(api, model, service, apis):
    service.settings.update(model=CLAUDE, judge_model=f"{CLAUDE},{GPT},{GEMINI}")
    test = assert_whole(api, start_judged(api, model), runs=6)
    assert [vote["vote"] for vote in api.runs(test["id"])[0]["checks"][1]["votes"]] == ["pass"] * 3
    for name, headers, _ in apis.requests:
        assert [key for key in KEYS.values() if key in json.dumps(headers)] == [KEYS[name]]
    chat = next(body for body in apis.bodies("messages") if "tools" in body)
    assert all("cache_control" in part for part in (chat, chat["system"][-1], chat["tools"][-1]))
    material, criteria = apis.bodies("messages")[-1]["messages"][0]["content"]
    assert len(chat["system"]) == 1 and chat["system"][0]["text"].startswith("Help.")
    assert "cache_control" in material and "cache_control" not in criteria and "<criterion" in criteria["text"]


def test_only_judges_at_openai_get_the_examples_that_bring_their_instructions_into_its_cache(api, model, service, apis):
    service.settings.update(model=CLAUDE, judge_model=f"{CLAUDE},openai:gpt-5.6,{GEMINI}")
    assert_whole(api, start_judged(api, model), runs=6)
    assert {name for name, _, body in apis.requests if "A second example" in json.dumps(body)} == {"responses"}
    request = apis.bodies("responses")[-1]
    instructions, material, criteria = (part for item in request["input"] for part in item["content"])
    assert len(instructions["text"]) > SHORTEST_CACHED and request["prompt_cache_options"]["mode"] == "explicit"
    assert ["prompt_cache_breakpoint" in part for part in (instructions, material, criteria)] == [True, True, False]


@pytest.mark.parametrize("agent", [CLAUDE, GPT, GEMINI, BEDROCK])
def test_a_reply_cut_off_at_the_limit_is_ungraded(api, model, service, apis, agent):
    service.settings.update(model=agent, max_output_tokens=50)
    model.script = lambda _: say("done") | {"finish_reason": "length"}
    assert {run["ungraded"]["cause"] for run in api.runs(api.benchmark(task())["id"])} == {UNMEASURED["cut_off"]}


@pytest.mark.parametrize(("cause", "is_learnt"), [("text.format is not supported", True), ("Unrelated.", False)])
def test_a_judges_reply_format_is_given_up_only_over_a_refusal_that_names_it(
    api, model, service, apis, cause, is_learnt
):
    refusals = [refusing(400, cause)]
    service.settings.update(model=GPT, judge_model=GPT)
    model.script = lambda body: refusals.pop()(body) if is_grading(body) and refusals else AGENT(body)
    for _ in range(2):
        assert_whole(api, start_judged(api, model), runs=6)
    assert ("json_schema" not in json.dumps(apis.bodies("responses")[-1])) == is_learnt


def test_a_run_that_outgrows_the_context_is_graded_as_it_stands(api, model, service, apis):
    service.settings["model"] = CLAUDE
    model.script = acting(LOAD, refusing(400, "prompt is too long: 9 tokens > 8", type="invalid_request_error"))
    runs = api.runs(api.benchmark(task())["id"])
    assert {(run["score"], run["transcript"]["ending"]) for run in runs} == {(0, "context_overflow")}


@pytest.mark.parametrize(
    ("agent", "reason", "ending"),
    [
        (CLAUDE, "model_context_window_exceeded", "context_overflow"),
        (GEMINI, "MALFORMED_FUNCTION_CALL", "malformed_call"),
        (BEDROCK, "malformed_tool_use", "malformed_call"),
    ],
)
def test_a_reply_that_the_agent_itself_spoilt_is_graded(api, model, service, apis, agent, reason, ending):
    service.settings["model"] = agent
    model.script, apis.ending = acting(LOAD, say("done")), reason
    assert {(run["score"], run["transcript"]["ending"]) for run in api.runs(api.benchmark(task())["id"])} == {
        (0, ending)
    }


@pytest.mark.parametrize("agent", [CLAUDE, BEDROCK])
def test_a_stream_that_breaks_off_is_no_answer(api, model, service, apis, agent):
    def script(_body):
        apis.ending = None if len(apis.requests) > 1 else ""
        return say("do" if apis.ending == "" else "done")

    service.settings.update(model=agent, max_model_calls=1)
    model.script = script
    assert {run["score"] for run in api.runs(api.benchmark(task())["id"])} == {1}


@pytest.mark.parametrize("agent", [BEDROCK])
def test_bedrock_names_an_unknown_model_and_is_retried_by_us_alone(api, model, service, apis, agent):
    def refuse(status, message):
        raise HttpError(status, {"message": message})

    service.settings.update(model=agent, max_model_calls=1, max_wait_seconds=0)
    model.script = lambda _: refuse(400, "The provided model identifier is invalid.")
    assert api.benchmark(task())["stop_reason"] == "unknown_model"
    model.script = lambda _: refuse(503, "Unavailable.")
    assert api.benchmark(task())["stop_reason"] == "provider_unavailable"
    assert {headers["amz-sdk-request"].partition(";")[0] for _, headers, _ in apis.requests} == {"attempt=1"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("agent", [CLAUDE, "openai:gpt-5", "google:gemini-3.6-flash"])
def test_a_temperature_that_would_be_dropped_stops_the_test(api, model, service, apis, agent):
    service.settings.update(model=agent, temperature=0.2)
    test = api.benchmark(task())
    assert (test["stop_reason"], apis.requests) == ("provider_unavailable", [])
    assert "Unset SKILLTRIAL_TEMPERATURE" in test["stop_detail"]


def test_a_librarys_warning_goes_to_the_log_and_so_not_to_a_commands_user():
    def shown(level):
        program = f"import app.logs, warnings; app.logs.configure_logs({level!r}); warnings.warn('Retired model')"
        return subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr

    assert shown("error") == b""
    assert "Retired model" in json.loads(shown("info"))["event"]


def test_a_named_model_has_its_own_address_key_and_options(api, model, service, apis, monkeypatch):
    monkeypatch.setenv("SECOND_KEY", KEYS["responses"])
    own = {"base_url": f"{apis.url}/other", "api_key_env": "SECOND_KEY", "thinking": "low", "max_output_tokens": 99}
    models = {"quick": {"model": GPT, **own}, "steady": {"model": GEMINI, "temperature": 0}}
    service.settings.update(openai_api_key="sk-not-for-that-address", models=models)
    model.script = AGENT
    assert_whole(api, api.benchmark(task(), model="quick")["id"], runs=6)
    body = apis.bodies("responses")[0]
    assert (body["model"], body["reasoning"]["effort"], body["max_output_tokens"]) == ("gpt-5.4", "low", 99)
    assert body["store"] is False
    api.benchmark(task(), model="steady")
    assert apis.bodies("gemini")[0]["generationConfig"]["temperature"] == 0


@pytest.mark.parametrize("name", [CLAUDE, GPT, GEMINI])
def test_no_key_goes_to_another_address_that_was_given_none(api, service, apis, monkeypatch, name):
    for variable in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(variable, "the-operators-secret")
    service.settings["models"] = {"elsewhere": {"model": name, "base_url": f"{apis.url}/other"}}
    test = api.benchmark(task(), model="elsewhere")
    assert test["stop_reason"] == "wrong_key" and "api_key_env" in test["stop_detail"]
    assert not any(key in str(apis.requests) for key in ("the-operators-secret", *KEYS.values()))


def test_a_key_that_a_provider_repeats_is_neither_shown_nor_stored(api, model, service, apis, capfd):
    service.settings["model"] = CLAUDE
    model.script = acting(LOAD, refusing(400, f"Cannot serve {KEYS['messages']}", type="invalid_request_error"))
    test = api.benchmark(task())
    seen = str([test, api.runs(test["id"]), service.sql("SELECT * FROM steps"), capfd.readouterr()])
    assert "Cannot serve [key]" in seen and KEYS["messages"] not in seen


def test_a_caller_cannot_pick_a_provider_that_is_not_set_up(api, service, apis):
    service.settings.update(openai_base_url=None, openai_api_key=None)
    mind = api.mind()
    request = {"kind": "benchmark", "skill_id": api.skill(mind, task())}
    for name in ("openrouter:some/model", "claude-agent:opus", "openai-codex:gpt-5", "test"):
        refusal = problem(api.request("POST", f"/v1/minds/{mind}/estimates", request | {"model": name}), 409)
        assert "is not set up" in refusal["detail"]
