from skilltrial.simulator import say
from tests.cli.files import write_skill
from tests.support.api import task
from tests.support.scripts import LOAD, acting, prompt_of
from tests.support.triggers import listed_description


def test_the_baseline_is_reused_unless_fresh_and_tasks_can_be_picked(remote, model):
    write_skill(tasks=[task(title=name, prompt=name) for name in ("One", "Two")])
    model.script = acting(LOAD, lambda body: say("done" if prompt_of(body) == "One" else "no"))

    def bench(*options):
        result = remote("bench", "close", "--yes", "--json", *options).json["result"]
        return [each["title"] for each in result["tasks"]], result["versions"][1]["reused_runs"]

    assert bench() == (["One", "Two"], 0)
    assert bench("--failed") == (["Two"], 3)
    assert bench("--task", "1", "--fresh") == (["One"], 0)
    ended = remote("bench", "close", "--yes", "--task", "2")
    assert all(words in ended.out for words in ("Only 1 of 2 tasks (2) ran", "2. Two", "reusing 3", "Of which cached"))
    assert remote("bench", "close", "--yes", "--task", "3").status == 2


def test_the_model_sees_as_much_of_a_description_as_the_format_allows(remote, model):
    model.script = acting(say("done"))
    remote("bench", write_skill(description="x" * 1024 + "y"), "--yes")
    assert {listed_description(body) for body in model.requests} == {"x" * 1024, ""}
