import pytest

from app.domain.usage import ModelUsage, Usage
from skilltrial.simulator import say
from skilltrial.terminal.price import price_line
from tests.support.api import task, wait_until
from tests.support.scripts import LOAD, acting, has_skill, is_grading, vote
from tests.support.triggers import questions

JUDGED = task({"kind": "judged", "criterion": "Is done."})
LONG = "Be thorough. " * 400


def first_wave(api, model, test, size):
    """What is sent before anything is answered. The wait for `size` fails if fewer are."""
    model.wait_until_parked(size)
    api.get(f"/v1/tests/{test}/runs")
    sent = list(model.requests)
    model.release()
    assert api.wait(test)["status"] == "finished"
    return sent


@pytest.mark.parametrize(("instructions", "at_once"), [(LONG, 2), ("Be brief.", 6)], ids=["long", "short"])
def test_one_chat_of_each_version_warms_an_opening_that_is_long_enough_to_cache(api, model, instructions, at_once):
    mind = api.mind(instructions=instructions)
    skill = api.skill(mind, task())
    model.hold()
    assert len(first_wave(api, model, api.start(mind, skill), at_once)) == at_once


def test_one_repeat_of_a_task_warms_a_long_skill_for_the_others(api, model):
    def first_turn(body):
        model.hold()  # for the second turns
        return LOAD if has_skill(body) else say("done")

    model.script = acting(first_turn, say("done"))
    mind = api.mind()
    skill = api.skill(mind, task(), body=LONG)
    model.hold()
    test = api.start(mind, skill)
    model.wait_until_parked(6)
    model.release()
    wait_until(lambda: model.served == 6)
    assert len(first_wave(api, model, test, 1)) == 6 + 1


def test_one_probe_warms_the_opening_of_a_trigger_test(api, model):
    mind = api.mind(instructions=LONG)
    skill = api.skill(mind)
    model.hold()
    test = api.start(mind, skill, "trigger", questions=questions(["Close", "Lock"], ["Joke", "Sing"]))
    assert len(first_wave(api, model, test, 1)) == 1


def test_one_judge_warms_a_long_run_for_the_other_two(api, model, service):
    service.settings["judge_model"], model.faults.refuse_n = "judge-that-is-warmed", True
    answers = (say(f"{number} done. {LONG}") for number in range(6))
    model.script = acting(lambda _: next(answers), judge=lambda _: vote(True, "done"))
    model.hold(after=6 + 4)  # the chats, and the control with its refused request
    mind = api.mind()
    sent = first_wave(api, model, api.start(mind, api.skill(mind, JUDGED)), 6)
    shown = [body["messages"][-1]["content"] for body in sent if is_grading(body)]
    assert len(shown) == len(set(shown)) == 6


def test_a_test_counts_input_cached_and_output_tokens_for_each_model(api, model):
    model.script = acting(say("done"), judge=lambda _: vote(True, "done"))
    test = api.benchmark(JUDGED)
    assert {(each["role"], each["model"], each["requests"]) for each in test["usage"]} == {
        ("agent", "agent", 6),
        ("judge", "judge", 7),
    }
    assert sum(each["tokens"]["input"] + each["tokens"]["output"] for each in test["usage"]) == test["tokens_used"]

    model.faults.omit_usage = True
    [usage] = api.benchmark(task())["usage"]
    assert (usage["uncounted_requests"], usage["tokens"]["input"]) == (6, 0)


def used(model, provider=None, uncounted=0):
    tokens = Usage(input=1_000_000, cached=500_000, output=100_000)
    return ModelUsage(
        role="agent", provider=provider, model=model, requests=100, uncounted_requests=uncounted, tokens=tokens
    )


def test_a_price_is_given_only_for_what_is_known():
    # $3 a million for input, $0.30 for cached input and $15 for output, since no one prompt is long.
    sonnet = used("claude-sonnet-4-5", "anthropic")
    assert price_line([sonnet]) == "About $3.15 at list prices."
    assert "$3.15 at list prices, not counting my-own-7b" in price_line([sonnet, used("my-own-7b")])
    assert price_line([used("smol"), used("gpt-4o", "ollama"), used("gpt-4o", uncounted=1)]) is None
