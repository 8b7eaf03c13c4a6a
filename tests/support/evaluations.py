"""Specs, sessions and scripted judges for tests of evaluations and proposals."""

import json

from skilltrial.simulator import say
from tests.support.api import SKILL
from tests.support.scripts import is_grading, is_judge
from tests.support.sessions import jsonl

GOOD, BAD = "The total is in euros.", "The total is in doubloons."
IN_EUROS = {"rule_id": "euros", "kind": "output-property", "description": "The total is in euros.", "weight": 2}


def criterion(rule_id, weight=3, *, met=True):
    """The default judge passes it on the default skill, or does not."""
    description = f"Count posted entries{'.' * weight}" if met else "Give totals in euros."
    return {"rule_id": rule_id, "kind": "content", "description": description, "weight": weight}


def skill_with_spec(api, *criteria, tasks=()):
    mind = api.mind()
    skill = api.skill(mind, *tasks)
    api.put(f"/v1/skills/{skill}/eval-spec", {"criteria": list(criteria)})
    return mind, skill


def captured(session_id, answer=GOOD, *later, revision=1):
    turns = ["What is the total?", answer, *later]
    messages = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(turns)]
    loads = [{"name": SKILL["name"], "revision": revision}]
    return {"id": session_id, "requester": "rui", "time": "2025-03-01T10:00:00Z", "skills_loaded": loads} | {
        "messages": messages
    }


def upload(api, mind, *sessions):
    api.post(f"/v1/minds/{mind}/sessions", content=jsonl(*sessions))


def asks_for_findings(body):
    return is_judge(body) and '"findings"' in body["messages"][0]["content"]


def is_ruling(body):
    return is_grading(body) and not asks_for_findings(body)


def is_rewriter(body):
    return body["messages"][0]["content"].startswith("You repair")


def answering(recognises, reply):
    """A script that gives this object to the requests it recognises, and leaves the rest to the default roles."""
    return lambda body: say(json.dumps(reply)) if recognises(body) else None
