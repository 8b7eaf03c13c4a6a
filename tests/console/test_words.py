"""What people are told when something is wrong holds nothing that was written for programmers."""

import re

import pytest

from app.console.problems import sentence
from app.domain.access import Caller
from tests.console.browsing import visit
from tests.support.api import task
from tests.support.evaluations import criterion
from tests.support.scripts import error, refusing
from tests.support.sessions import jsonl

# Quoted words are the values that a file may hold.
FOR_PROGRAMMERS = re.compile(
    r"\w\[\d|[{}`]|\^\[|\\[Sx]|(?<!')\b[A-Za-z]+_\w+|(Input|String|List) should|Field required|validation|RE2 pattern"
)
# Sends every form of the page with each kind of wrong value, past the browser's own checks, and gathers what is shown.
WALK = """async () => {
  const file = (text) => {
    const picked = new DataTransfer();
    picked.items.add(new File([text], "wrong.json"));
    return picked.files;
  };
  const wrong = [
    { text: "", number: "", file: "" },
    { text: " ", number: "0", file: "[{}]" },
    { text: "../(?=a b", number: "-1", file: '{"tasks": [{"title": "A", "checks": [{"kind": "none"}]}]}' },
    { text: "a".repeat(2100), number: "1.5", file: '{"id": "a", "request": 1, "query": "", "messages": []}' },
  ];
  const told = new Set();
  for (const form of document.querySelectorAll("main form[data-method]:not(.inline)")) {
    Object.assign(form.dataset, { then: "refresh", region: "news", next: location.href, base: "", confirm: "" });
    form.noValidate = true;
    for (const [round, values] of wrong.entries()) {
      if (round === 0) for (const button of form.querySelectorAll("[data-remove]")) button.click();
      if (round === 1) for (const button of form.querySelectorAll("[data-add]")) button.click();
      for (const field of form.querySelectorAll("input.control, textarea")) {
        if (field.type === "file") field.files = file(values.file);
        else field.value = values[field.type] ?? values.text;
      }
      for (const button of form.querySelectorAll("[type=submit]:not([data-method], [aria-disabled])")) {
        form.requestSubmit(button);
        do await new Promise((resolve) => setTimeout(resolve, 5));
        while (form.ariaBusy);
        for (const shown of document.querySelectorAll(".problem")) told.add(shown.textContent);
      }
    }
  }
  return [...told];
}"""


def test_every_form_meets_empty_and_wrong_values_in_plain_words(person, api):
    mind = api.mind()
    skill = api.skill(mind, task())
    route, pages = f"/v1/skills/{skill}", f"/minds/{mind}/skills/{skill}"
    api.put(f"{route}/eval-spec", {"criteria": [criterion("posted")]})
    api.post(f"{route}/publish", {"revision": 1})
    corpus = api.post(f"{route}/corpora", content=jsonl({"id": "a", "request": "Hi"}))["id"]
    test = api.run(mind, skill)["id"]
    paths = ["/new-mind", f"/corpora/{corpus}", f"/corpora/{corpus}/label"]
    paths += [f"/tests/{test}/runs/{api.runs(test)[0]['id']}"]
    paths += [pages + page for page in ("/tasks", "/tasks/new", "/trigger", "/corpora", "/evaluation", "/sharing", "")]
    paths += [f"/minds/{mind}{page}" for page in ("/new-skill", "/sessions", "/settings")]
    person.page.on("dialog", lambda dialog: dialog.accept())
    told = set()
    for path in paths:
        person.page.goto(path)
        assert "SKILLTRIAL" not in person.page.inner_text("main"), path
        told |= set(person.page.evaluate(WALK))
    assert len(told) > 25
    assert [each for each in told if FOR_PROGRAMMERS.search(each)] == []


def test_a_stopped_test_names_its_cause_without_settings_or_json(api, model):
    model.script = refusing(error(404, "No such model", code="model_not_found"))
    text = visit(api, f"/tests/{api.benchmark(task())['id']}").text
    assert "No such model" in text
    assert "Ask whoever runs this service" in text
    assert not re.search("SKILLTRIAL_|OPENAI_", text)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (
            "it has the text of questions[0] and the opposite label",
            "It has the text of question 1 and the opposite label.",
        ),
        (
            "The skill has no tasks. Add one, or send `tasks` with the request.",
            "The skill has no tasks. Add one first.",
        ),
        ("The Mind is busy with the test tst_0123456789abcdef.", "The Mind is busy with another test."),
        ("There is no test tst_0123456789abcdef.", "That test is no longer there."),
        ("11 tasks are over the limit of 10 (SKILLTRIAL_MAX_TASKS)", "11 tasks are over the limit of 10."),
        ('Refused (HTTP 400: {"error": {"message": "Too long", "code": 7}}).', "Refused (HTTP 400: Too long)."),
    ],
)
def test_the_apis_words_become_a_sentence(message, words):
    assert sentence(message, Caller(user="bo", org="acme")) == words


def test_only_the_operator_is_told_a_settings_name():
    assert "OPENAI_API_KEY" in sentence("Check OPENAI_API_KEY.", Caller(user="local", org="local"))
