"""Chat Completions, as OpenAI, Azure, vLLM, Ollama, llama.cpp and Anthropic's compatible endpoint speak it."""

import itertools
import json
import re
from collections import Counter
from typing import Literal

import pytest
from pydantic import BaseModel

from app.domain.transcript import Message, ToolCall
from app.domain.usage import Usage, add_usage
from app.engine.providers import UNMEASURED, Prompt
from app.engine.providers.chat_format import read_completion, write_request
from app.engine.providers.structured import strict_schema
from skilltrial.simulator import HttpError, say
from tests.support.api import SKILL, task
from tests.support.scripts import LOAD, acting, error, is_judge, refusing
from tests.support.triggers import asked, questions
from tests.support.workloads import AGENT, assert_whole, start_judged

_models = (f"model-{number}" for number in itertools.count())


def read(*choices, **fields):
    return read_completion(json.dumps({"choices": choices, **fields}).encode())


def calling(name, arguments, signature=None, **fields):
    call = {
        "id": "",
        "type": "function",
        "function": {"name": name, "arguments": arguments},
        "extra_content": signature,
    }
    return {"role": "assistant", "content": None, "tool_calls": [call], **fields}


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None, "tool_calls": None}, ""),
        ({"content": None, "refusal": "I cannot."}, "I cannot."),
        ({"content": "42", "reasoning_content": "Hm.", "tool_calls": []}, "42"),
        ({"content": [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "42"}]}, "42"),
        ({"content": "<think>41?</think>\n\n42"}, "42"),
        ({"content": "<reasoning>41?</reasoning>42"}, "42"),
        ({"content": "41?\n</think>\n\n42"}, "42"),
        ({"content": "41? No.</think>42"}, "42"),
        ({"content": "End it with `</think>`."}, "End it with `</think>`."),
        ({"content": "<think>41, or"}, ""),
        ({"content": "Write\n<think>\nhere\n</think>\nthus."}, "Write\n<think>\nhere\n</think>\nthus."),
    ],
)
def test_the_answer_is_read_without_the_reasoning(message, text):
    assert read({"message": message}).replies[0].text == text


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        (None, None),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, None),
        ({"prompt_tokens": 3, "completion_tokens": None}, None),
        ({"prompt_tokens": 3, "completion_tokens": 4}, 7),
        ({"total_tokens": 10**30}, None),
        ({"total_tokens": 9}, 9),
        ([1], None),
    ],
)
def test_tokens_that_were_not_counted_are_unknown(usage, tokens):
    assert read({"message": {}}, usage=usage).tokens == tokens


def test_cached_and_reasoning_tokens_are_kept_apart():
    counts = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 80}}
    listed = read({"message": {}}, usage=counts | {"completion_tokens_details": {"reasoning_tokens": 4}}).usage
    in_the_total_alone = read({"message": {}}, usage=counts | {"total_tokens": 140}).usage
    assert listed == Usage(input=100, cached=80, output=10, reasoning=4)
    assert add_usage([listed, in_the_total_alone]) == Usage(input=200, cached=160, output=50, reasoning=34)
    assert add_usage([listed, None]) is None


@pytest.mark.parametrize("ending", ["error", "abort", "aborted", "insufficient_system_resource"])
def test_a_generation_that_the_server_broke_off_is_no_answer(ending):
    with pytest.raises(ValueError, match="part-way"):
        read({"message": {"content": "The total is"}, "finish_reason": ending})


def test_a_filtered_choice_needs_no_message_and_half_a_character_spoils_no_reply():
    assert read({"finish_reason": "content_filter"}).replies[0].ending == "filtered"
    assert read_completion(b'{"choices": [{"message": {"content": "a\xe2\x82"}}]}').replies[0].text == "a\ufffd"


def test_blank_text_is_never_sent_back():
    request = write_request(Prompt("model", "Help.", [Message(role="assistant", text=" \n")]))
    assert request["messages"][-1] == {"role": "assistant", "content": "(empty)"}


def test_a_strict_schema_requires_every_field_at_every_depth():
    class Part(BaseModel):
        kind: Literal["only"] = "only"

    class Whole(BaseModel):
        parts: list[Part] = []

    schema = strict_schema(Whole)
    assert (schema["required"], schema["additionalProperties"]) == (["parts"], False)
    assert schema["$defs"]["Part"] == {
        "type": "object",
        "properties": {"kind": {"type": "string", "enum": ["only"]}},
        "required": ["kind"],
        "additionalProperties": False,
    }


def test_whatever_a_model_writes_is_stored_and_goes_back_in_a_form_that_providers_take(api, model):
    model.script = acting(
        calling("functions.load skill\0", '{"name": "\ud800', content=" ", reasoning_details=[float("nan")]),
        calling("load_skill", {"name": SKILL["name"]}, "signed", reasoning_content="Load it."),
        say("done \0 \ud800"),
    )
    test = assert_whole(api, api.benchmark(task())["id"], runs=6)
    run = next(run for run in api.runs(test["id"]) if run["version"] == "tested")
    assert (run["answer"], [call["status"] for call in run["tool_calls"]]) == ("done \ufffd \ufffd", ["error", "ran"])
    _, _, broken, result, sound, _ = max((body["messages"] for body in model.requests), key=len)
    [call] = broken["tool_calls"]
    assert (broken["content"], call["function"]) == (None, {"name": "functions_load_skill_", "arguments": "{}"})
    assert result["tool_call_id"] == call["id"] != ""
    assert (sound["reasoning_content"], sound["tool_calls"][0]["extra_content"]) == ("Load it.", "signed")


def test_load_skill_lists_the_names_that_it_takes_unless_there_are_none(api, model):
    model.script = lambda _: say("done")
    api.benchmark(task())
    names = [body["tools"][0]["function"]["parameters"]["properties"]["name"] for body in model.requests]
    assert (names.count({"type": "string", "enum": [SKILL["name"]]}), names.count({"type": "string"})) == (3, 3)


def test_only_a_reply_that_ended_well_is_graded_and_regrading_asks_again_for_the_rest(api, model):
    malformed = "function_call_filter: MALFORMED_FUNCTION_CALL"
    endings = iter(["length", "model_length", "content_filter: RECITATION", malformed, "repetition", ""])
    model.script = lambda _: {**say("done"), "finish_reason": next(endings, "stop")}
    test = api.benchmark(task())
    causes = [run["ungraded"]["cause"] for run in api.runs(test["id"]) if run["ungraded"]]
    assert Counter(causes) == {UNMEASURED["cut_off"]: 3, UNMEASURED["filtered"]: 1, UNMEASURED["unknown"]: 1}
    api.post(f"/v1/tests/{test['id']}/regrade")
    assert [version["graded_runs"] for version in api.wait(test["id"])["result"]["versions"]] == [3, 3]
    assert model.received == 11


@pytest.mark.parametrize("ending", ["model_length", "content_filter: RECITATION", "something_new"])
def test_a_probe_that_did_not_end_well_is_missing(api, model, ending):
    model.script = lambda body: {**say("Hm"), "finish_reason": ending} if asked(body) == "odd" else LOAD
    mind = api.mind()
    test = api.run(mind, api.skill(mind), "trigger", questions=questions(["close", "odd"], []))
    [tested] = test["result"]["descriptions"]
    assert (tested["recall"], tested["left_out"]) == (1, [1])


@pytest.mark.parametrize(
    ("option", "refusal"),
    [
        ("n", HttpError(400, {"error": {"message": "n: Input should be 1"}})),
        ("n", HttpError(400, {"message": "n must be 1 when using greedy sampling, got 3."})),
        ("n", HttpError(500, {"error": {"message": "Only one completion choice is allowed"}})),
        ("response_format", HttpError(400, {"error": {"message": "'json_schema' is not supported"}})),
        ("n", None),
    ],
)
def test_an_option_that_is_refused_or_ignored_is_made_up_for_and_not_sent_again(api, model, service, option, refusal):
    def script(body):
        if refusal and option in body:
            raise refusal
        return AGENT(body)

    service.settings["judge_model"] = next(_models)
    model.script, model.faults.ignore_n = script, refusal is None
    test = assert_whole(api, start_judged(api, model), runs=6)
    assert {len(run["checks"][1]["votes"]) for run in api.runs(test["id"])} == {3}
    asked = [body for body in model.requests if is_judge(body)]
    other = ({"n", "response_format"} - {option}).pop()
    assert (sum(option in body for body in asked), all(other in body for body in asked)) == (1, True)


@pytest.mark.parametrize("understood", ["max_tokens", "max_completion_tokens"])
def test_the_output_limit_reaches_the_model_under_the_name_that_it_knows(api, model, service, understood):
    def script(body):
        if understood != "max_tokens" and "max_tokens" in body:
            raise HttpError(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return say("done" if body.get(understood) == 500 else "No limit.")

    service.settings.update(model=next(_models), max_output_tokens=500)
    model.script = script
    assert_whole(api, api.benchmark(task())["id"], runs=6)


@pytest.mark.parametrize(("thinking", "effort"), [("low", "low"), (False, "none")])
def test_a_named_models_reasoning_effort_is_sent(api, model, service, thinking, effort):
    service.settings["models"], model.script = {"agent": {"model": "m", "thinking": thinking}}, acting(say("done"))
    api.benchmark(task())
    assert {body.get("reasoning_effort") for body in model.requests} == {effort}


def test_samples_that_fail_when_sent_singly_are_missing_and_the_test_goes_on(api, model):
    def refusing_one(body):
        if asked(body) == "refused":
            raise HttpError(400, {"error": {"message": "Filtered."}})
        return LOAD

    model.script, model.faults.ignore_n = refusing_one, True
    mind = api.mind(model=next(_models))
    skill = api.skill(mind)
    api.run(mind, skill, "trigger", questions=questions(["shows that n is ignored"], []))
    test = api.run(mind, skill, "trigger", questions=questions(["close", "refused"], []))
    [tested] = test["result"]["descriptions"]
    assert (test["status"], tested["recall"], tested["left_out"]) == ("finished", 1, [1])


def test_an_option_is_not_given_up_over_a_refusal_that_does_not_name_it(api, model, service):
    refusals = iter([HttpError(400, "Something unrelated.")])

    def script(body):
        if "n" in body and (refusal := next(refusals, None)):
            raise refusal
        return AGENT(body)

    service.settings["judge_model"], model.script = next(_models), script
    assert_whole(api, start_judged(api, model), runs=6)
    assert model.requests[-1]["n"] == 3


def test_an_error_inside_a_reply_is_treated_as_its_status(api, model):
    refusals = iter([HttpError(200, {"error": {"code": 429, "message": "Slow down."}})] * 12)

    def script(body):
        if refusal := next(refusals, None):
            raise refusal
        return AGENT(body)

    model.script = script
    test = assert_whole(api, api.benchmark(task())["id"], runs=6)
    assert any("Rate limited" in (event["waiting"] or "") for event in api.events(test["id"]))


@pytest.mark.parametrize(
    ("code", "ending"), [("context_length_exceeded", "context_overflow"), ("tool_use_failed", "malformed_call")]
)
def test_a_refusal_that_the_agent_brought_on_itself_is_graded(api, model, code, ending):
    model.script = acting(LOAD, refusing(error(400, code=code)))
    runs = api.runs(api.benchmark(task())["id"])
    assert {(run["score"], run["transcript"]["ending"]) for run in runs} == {(0, ending)}


@pytest.mark.parametrize("given", [{"reasoning_content": ""}, {}])
def test_reasoning_goes_back_to_a_model_that_wants_it_even_when_there_was_none(api, model, service, given):
    def answer(body):
        if body["messages"][2].get("reasoning_content") is None:
            raise HttpError(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
        return say("done")

    service.settings["model"], model.script = next(_models), acting(LOAD | given, answer)
    assert_whole(api, api.benchmark(task())["id"], runs=6)
    assert (model.received == 12) == bool(given)


def test_calls_from_a_captured_session_get_ids_that_every_provider_takes():
    call = ToolCall(id="toolu_01:far-too-long", name="find", arguments="{", status="ran", result="3")
    _, said, result = write_request(Prompt("model", "Help.", [Message(role="assistant", calls=(call,))]))["messages"]
    [sent] = said["tool_calls"]
    assert re.fullmatch("[A-Za-z0-9]{9}", sent["id"]) and result["tool_call_id"] == sent["id"]
    assert sent["function"]["arguments"] == "{}"


@pytest.mark.parametrize(("context", "stops"), [(4096, True), (10**6, False), (10, False)])
def test_a_server_that_drops_part_of_the_prompt_stops_the_test(api, model, monkeypatch, context, stops):
    complete = model.complete

    def counting_what_fits(body, raw):
        reply = complete(body, raw)
        return reply | {"usage": {"prompt_tokens": min(context, len(raw) // 4), "completion_tokens": 5}}

    monkeypatch.setattr(model, "complete", counting_what_fits)
    model.script = AGENT
    mind = api.mind()
    test = api.run(mind, api.skill(mind, task(), body="Check every entry. " * 2000))
    assert test["stop_reason"] == ("prompt_truncated" if stops else None)
    assert ("OLLAMA_CONTEXT_LENGTH" in (test["stop_detail"] or "")) == stops
