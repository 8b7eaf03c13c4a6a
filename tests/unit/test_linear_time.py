"""Whatever meets users' or models' text takes time in proportion to it.

Each reader gets long runs of awkward characters. The measure is this thread's CPU time, which other work on the machine
hardly moves, and a reader fails only if the best of several tries is too slow. TEST_DEPTH=20 tries 20 times the texts.
"""

import asyncio
import gc
import inspect
import json
import os
import pkgutil
import re
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from random import Random

import pytest
from pydantic import TypeAdapter, ValidationError

import app
import skilltrial
from app.domain.ablation.sections import choose_sections
from app.domain.benchmark.obstacles import asks_the_user
from app.domain.errors import Refusal
from app.domain.grading.checks import Check, RunContext, SourceQuery
from app.domain.grading.checks.loading import asks_for_loading
from app.domain.grading.passages import Passage, render
from app.domain.grading.quotes import Quotable
from app.domain.guards import parse_json
from app.domain.masking import mask_secrets
from app.domain.skills.scripts import sends_to_scripts
from app.domain.skills.text import SkillPackage, diff
from app.domain.sql.statements import NotARead, Unparsable, check_read
from app.domain.transcript import Message, Reference, Transcript
from app.domain.trigger.vocabulary import similar_texts
from app.engine.grading.replies import read_judgements
from app.engine.providers.messages import without_reasoning
from app.formats.readers.logs.loads import skills_read
from app.formats.readers.questions import read_questions
from app.formats.readers.skill_markdown import read_skill_markdown
from app.formats.readers.skill_rules import broken_links
from app.formats.readers.tasks import read_tasks
from app.formats.readers.yaml_text import write_yaml

DEPTH = int(os.environ.get("TEST_DEPTH", "1"))
MOST_GROWTH = 15
NEGLIGIBLE_SECONDS = 0.002
TRIES = 7
COUNTER = "NNNN "
"""A piece that stands for another number each time."""
AWKWARD = [*" \n\t\r<>/\\\"'`*_-=#|,.:;$%()[]{}01ae", "é", "万", "\u00a0", "1,", "1 ", "a ", "| ", "- ", "\n\n", "**"]


def awkward_texts(seed, pieces, count):
    """Each is a function of the length: an opening, one unit over and over, and an ending."""
    luck = Random(seed)
    for _ in range(count * DEPTH):
        opening, unit, ending = ("".join(luck.choices(pieces, k=luck.randint(least, 2))) for least in (0, 1, 0))
        yield partial(_repeated, opening, unit, ending)


def _repeated(opening, unit, ending, length):
    if COUNTER not in unit:
        return opening + unit * (length // len(unit)) + ending
    middle = "".join(unit.replace(COUNTER, f"{number:04} ") for number in range(length // len(unit)))
    return opening + middle + ending


def seconds(read, text):
    gc.disable()
    began = time.thread_time()
    try:
        with suppress(Refusal, ValidationError, NotARead, Unparsable):
            read(text)
        return time.thread_time() - began
    finally:
        gc.enable()


def grows_too_fast(read, text_of, length):
    short, long = [], []
    for _ in range(TRIES):
        long.append(seconds(read, text_of(length)))
        if min(long) < NEGLIGIBLE_SECONDS:
            return False
        short.append(seconds(read, text_of(length // 10)))
        if min(long) <= MOST_GROWTH * min(short) + NEGLIGIBLE_SECONDS:
            return False
    return True


def test_the_measure_tells_a_quadratic_pattern_from_its_mended_form():
    def spaces(length):
        return "<" + " " * length

    assert grows_too_fast(re.compile(r"<\s*/?\s*tag").search, spaces, 3000)
    assert not grows_too_fast(re.compile(r"<\s*+/?\s*+tag").search, spaces, 3000)


def compiled_patterns():
    """Every pattern that a module keeps, as it is used: to search a text, or to match at one place."""
    for package in (app, skilltrial):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            module = import_module(found.name)
            for name, value in vars(module).items():
                if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
                    uses = set(re.findall(rf"\b{name}\.(\w+)", inspect.getsource(module)))
                    yield f"{found.name}.{name}", value, bool(uses) and uses <= {"match", "fullmatch", "pattern"}


def test_every_pattern_is_linear():
    slow = {}
    for name, pattern, is_anchored in compiled_patterns():
        read = pattern.match if is_anchored else pattern.findall
        own_words = re.findall(r"[^\W\d]{2,}|[^\w\s]", re.sub(r"\\\w", " ", pattern.pattern))
        plain = [partial(_repeated, "", unit, "!") for unit in " \n1a"]
        plain += [partial(_repeated, word, " ", "!") for word in set(own_words)]
        for text_of in (*plain, *awkward_texts(name, [*own_words, *AWKWARD, *"     "], 40)):
            if grows_too_fast(read, text_of, 3000):
                slow[name] = text_of(6)
                break
    assert not slow, "\n".join(f"{name}: {text!r}" for name, text in slow.items())


def graded(**check):
    rows = Reference(columns=["region", "net"], rows=[["a", 1], ["e", 10]], ranks=[0, 1])

    def read(answer):
        transcript = Transcript(messages=[Message(role="user", text="Net?"), Message(role="assistant", text=answer)])
        context = RunContext(transcript, "revenue", {SourceQuery("q", None): rows})
        asyncio.run(made.grade(context))

    made = TypeAdapter(Check).validate_python(check)
    return read


def skill(body):
    return SkillPackage(name="close", description="Close.", body=body, files={"run.py": "pass"})


def file(read, filename, template):
    return lambda text: read(template.replace("TEXT", text).encode(), filename, "close")


READERS = {
    "a number in an answer": graded(kind="answer_number", value=1),
    "rows in an answer": graded(kind="reference_query", sql="q"),
    "a pattern on an answer": graded(kind="answer_pattern", pattern=r"(a+)+\s*b"),
    "reasoning in a reply": without_reasoning,
    "a question to the user": asks_the_user,
    "a judge's material": lambda text: render([Passage("user", text)]),
    "a judge's reply": lambda text: read_judgements(text, 1, ""),
    "inside a judge's reply": lambda text: read_judgements('{"votes": [{"id": 1, "reason": "' + text, 1, ""),
    "a quote": lambda text: Quotable([Passage("assistant", text, "here")]).find(text[: len(text) // 2] + " x y"),
    "a criterion": lambda text: asks_for_loading(text, "close"),
    "JSON": parse_json,
    "SQL": lambda text: check_read(f"SELECT {text}", "clickhouse"),
    "a diff": lambda text: diff(skill("\n".join(text)), skill("\n".join(text[::-1] + "x"))),
    "sections": lambda text: choose_sections(skill(text), None),
    "links": lambda text: broken_links(skill(text)),
    "scripts": lambda text: sends_to_scripts(skill(text)),
    "front matter": lambda text: read_skill_markdown(f"---\nname: close\ndescription: {text}\n---\nDo.".encode()),
    "a skill's body": lambda text: read_skill_markdown(f"---\nname: close\ndescription: Close.\n---\n{text}".encode()),
    "tasks in YAML": file(read_tasks, "tasks.yaml", "- prompt: TEXT\n  assertions: [Closes.]"),
    "tasks in JSON": lambda text: read_tasks(
        json.dumps([{"prompt": text, "assertions": [text]}]).encode(), "t", "close"
    ),
    "questions in CSV": file(read_questions, "questions.csv", "text,should_load\nTEXT,yes"),
    "writing YAML": lambda text: write_yaml({"prompt": text}),
    "similar questions": lambda text: similar_texts([text, text + "a"]),
    "keys in a log": mask_secrets,
    "a command in a log": lambda text: skills_read("Bash", json.dumps({"command": f"cat {text}/SKILL.md"})),
}


@pytest.mark.parametrize("name", READERS)
def test_ten_times_the_text_costs_about_ten_times_the_work(name):
    pieces = [
        *AWKWARD,
        *[COUNTER] * 5,
        "<think>",
        "```",
        "...",
        "\\frac{",
        "## a\n",
        "](",
        "1. ",
        "a: ",
        " #",
        "(SELECT ",
    ]
    slow = [text_of(12) for text_of in awkward_texts(name, pieces, 12) if grows_too_fast(READERS[name], text_of, 5000)]
    assert slow == []
