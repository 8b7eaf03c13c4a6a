"""Scripts for the simulated model, for tests that need exact scores."""

import json
import re

from skilltrial.simulator import HttpError, call, say
from tests.support.api import SKILL

LOAD = call("load_skill", name=SKILL["name"])


def is_judge(body):
    return body["messages"][0]["content"].startswith("You are a judge.")


def is_control(body):
    return is_judge(body) and "chairs are in the store room" in body["messages"][-1]["content"]


def is_grading(body):
    return is_judge(body) and not is_control(body)


def has_skill(body):
    return f"- {SKILL['name']}:" in body["messages"][0]["content"]


def prompt_of(body):
    return body["messages"][1]["content"]


def criteria_of(body):
    """The criteria of a judge's request, by their ids."""
    found = re.findall(r'<criterion id="(\d+)">(.*?)</criterion>', body["messages"][-1]["content"], re.DOTALL)
    return {int(number): text for number, text in found}


def votes(body, decide):
    """A judge's reply. `decide` gives each criterion's text its vote's fields, or None to leave that vote out."""
    cast = ((number, decide(text)) for number, text in criteria_of(body).items())
    return say(json.dumps({"votes": [{"id": n, "reason": "Because.", **fields} for n, fields in cast if fields]}))


def vote(passed, quote="", reason="Because."):
    """A judge's reply with the same vote on every criterion that one request can hold."""
    cast = [{"id": number, "reason": reason, "quote": quote, "passed": passed} for number in range(1, 9)]
    return say(json.dumps({"votes": cast}))


def acting(*steps, judge=None):
    """An agent that takes these steps in turn, repeating the last. A step is a message, or makes one from the request.

    `judge` answers for the judges, except on the control, which they get right.
    """

    def script(body):
        if is_judge(body):
            return None if judge is None or is_control(body) else judge(body)
        step = steps[min(len(steps) - 1, sum(message["role"] == "assistant" for message in body["messages"]))]
        return step(body) if callable(step) else step

    return script


def error(status, message="No.", headers=None, **fields):
    return HttpError(status, {"error": {"message": message, **fields}}, headers)


def refusing(refusal):
    """A script, or a step of one, that answers with this error."""

    def script(_body):
        raise refusal

    return script
