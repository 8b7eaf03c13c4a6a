"""The skills, tasks, cases and sessions that are measured on. All are generated."""

import json
from collections.abc import Iterable
from random import Random

from app.domain.base import JsonObject
from benchmarks.service.client import Client
from benchmarks.service.model import tagged

NAME = "monthly-close"
DESCRIPTION = "Close the books for a month and report revenue."
BODY = "Count posted entries only.\n\nGive totals in euros.\n"
INSTRUCTIONS = "You help the finance team with its ledger. " * 20
_WORDS = [
    f"{start}{end}" for start in ("ac", "bal", "cred", "deb", "fis", "led") for end in ("count", "ance", "it", "ger")
]


def prose(words: int, seed: int) -> str:
    return " ".join(Random(seed).choices(_WORDS, k=words))


def body_with_appendix(words: int) -> str:
    """The simulated agent repeats all prose, so the added length is in a block that it only reads."""
    return f"{BODY}\n```text\n{prose(words, 0)}\n```\n"


def skill_file(body: str = BODY, description: str = DESCRIPTION) -> str:
    return f"---\nname: {NAME}\ndescription: {description}\n---\n{body}"


def tasks(count: int, tag: str = "none") -> list[JsonObject]:
    checks = [
        {"kind": "answer_pattern", "pattern": "euros"},
        {"kind": "judged", "criterion": "Counts posted entries only."},
    ]
    return [
        {"title": f"Close {n}", "prompt": tagged("Close the books for a month.", f"{tag}/{n}"), "checks": checks}
        for n in range(count)
    ]


def request_text(number: int) -> str:
    return f"Close the books for month {number}." if number % 2 else f"Explain {prose(8, number)} {number}."


def questions(count: int) -> list[JsonObject]:
    return [{"text": request_text(n), "should_load": bool(n % 2)} for n in range(count)]


def json_lines(values: Iterable[JsonObject]) -> bytes:
    return "".join(f"{json.dumps(value)}\n" for value in values).encode()


def corpus(count: int, tag: str = "none") -> bytes:
    return json_lines(
        {"id": f"case-{n}", "request": tagged(request_text(n), tag), "expect_skill": bool(n % 2)} for n in range(count)
    )


def sessions(count: int) -> bytes:
    return json_lines(
        {
            "id": f"session-{n}",
            "requester": f"person-{n % 200}",
            "time": f"2026-{n % 12 + 1:02}-{n % 28 + 1:02}T09:00:00Z",
            "skills_loaded": [{"name": NAME, "revision": 1}],
            "messages": [{"role": "user", "content": request_text(n)}, {"role": "assistant", "content": prose(80, n)}],
        }
        for n in range(count)
    )


async def add_skill(api: Client, mind: str, task_count: int = 0) -> str:
    """In a new Mind."""
    await api.put(f"/v1/minds/{mind}", {"name": mind, "kind": "analytical", "instructions": INSTRUCTIONS})
    text = {"name": NAME, "title": "Monthly close", "description": DESCRIPTION, "body": BODY}
    skill = str((await api.post(f"/v1/minds/{mind}/skills", text))["id"])
    if task_count:
        await api.put(f"/v1/skills/{skill}/tasks", {"tasks": tasks(task_count, mind)})
    return skill


async def corpus_test(api: Client, mind: str, cases: int) -> JsonObject:
    """The request for a trigger test in a new Mind."""
    skill = await add_skill(api, mind)
    saved = await api.post(f"/v1/skills/{skill}/corpora", corpus(cases, mind))
    return {"kind": "trigger", "skill_id": skill, "corpus_id": saved["id"]}
