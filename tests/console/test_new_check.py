"""A new kind of check, added to a copy of the source as docs/architecture.md says."""

from skilltrial.simulator import say
from tests.support.api import Api, task
from tests.support.processes import Skilltrial, copy_the_source, environment

MODULE = '''
from typing import Annotated, Literal

from app.domain.grading.checks.base import CheckResult, ResultCheck, RunContext, label


class AnswerLength(ResultCheck):
    kind: Annotated[Literal["answer_length"], label("Answer is short")] = "answer_length"
    most: Annotated[int, label("At most")]
    """Longer answers fail."""
    unit: Annotated[Literal["chars", "words"], label("Counted in", {"chars": "Letters", "words": "Words"})] = "words"
    greeting: Annotated[str, label("Not counting", multiline=True)] = ""
    tags: list[str] = []

    def _what_passes(self) -> str:
        return f"The answer has at most {self.most} {self.unit}"

    async def grade(self, context: RunContext) -> CheckResult:
        answer = context.transcript.answer.removeprefix(self.greeting)
        length = len(answer.split() if self.unit == "words" else answer)
        return CheckResult(passed=length <= self.most, evidence=f"It has {length} {self.unit}.")
'''


def add_the_check(root):
    copy_the_source(root)
    (root / "app/domain/grading/checks/length.py").write_text(MODULE)
    registry = root / "app/domain/grading/checks/__init__.py"
    registration = "from app.domain.grading.checks.length import AnswerLength\nCheck = Annotated[AnswerLength |"
    registry.write_text(registry.read_text().replace("Check = Annotated[", registration))


def test_a_new_check_is_written_and_edited_in_the_console_and_grades_runs(new_person, http, model, model_url, tmp_path):
    add_the_check(tmp_path)
    model.script = lambda body: say("Hello,\nfriend! All done.")
    with Skilltrial("serve", env=environment(model_url, data_dir=tmp_path / "data"), directory=tmp_path) as server:
        api = Api(http, server.url)
        person = new_person(api)
        mind = api.mind()
        skill = api.skill(mind, task({"kind": "answer_length", "most": 50, "tags": ["not shown"]}))
        person.page.goto(f"/minds/{mind}/skills/{skill}/tasks")
        person.sees("The answer has at most 50 words")
        person.page.get_by_role("link", name="Edit", exact=True).click()
        person.sees("Longer answers fail.")
        person.fill(**{"At most": "2", "Not counting": "Hello,\nfriend!"})
        person.press("+ Answer is short")
        assert person.page.get_by_label("Counted in").last.input_value() == '"words"'
        person.fill(**{"At most": "5"})
        person.page.get_by_label("Counted in").last.select_option(label="Letters")
        person.open("Save the task")

        (saved,) = api.get(f"/v1/skills/{skill}/tasks")["items"]
        assert [check["tags"] for check in saved["checks"]] == [["not shown"], []]
        graded = api.runs(api.run(mind, skill)["id"])[0]["checks"]
        found = [(check["passed"], check["evidence"]) for check in graded]
        assert found == [(True, "It has 2 words."), (False, "It has 24 chars.")]
