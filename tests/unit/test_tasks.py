import pytest
from pydantic import ValidationError

from app.domain.errors import BadInput
from app.domain.grading.checks import AnswerNumber, Judged, SkillLoaded
from app.domain.grading.tasks import Limits, Task, advise, enforce_limits


def task(*checks, title="Total"):
    return Task(title=title, prompt="What is the total?", checks=list(checks))


def test_a_task_needs_a_title_and_a_check():
    with pytest.raises(ValidationError, match="title"):
        task(SkillLoaded(), title=" ")
    with pytest.raises(ValidationError, match="checks"):
        task()


def test_a_refusal_over_a_limit_names_its_setting():
    limits, judged = Limits(max_tasks=2, max_judged_checks=1), Judged(criterion="Is polite")
    enforce_limits([task(judged, SkillLoaded())] * 2, limits)
    with pytest.raises(BadInput, match=r"limit of 2 \(SKILLTRIAL_MAX_TASKS"):
        enforce_limits([task(judged)] * 3, limits)
    with pytest.raises(BadInput, match=r"'Total'.*limit of 1 \(SKILLTRIAL_MAX_JUDGED_CHECKS"):
        enforce_limits([task(judged, judged)], limits)


def test_a_file_counts_towards_the_limit_for_each_task_that_takes_it():
    large = task(SkillLoaded()).model_copy(update={"files": {"orders.csv": "1," * 4_000_000}})
    enforce_limits([large] * 2, Limits(max_tasks=10, max_judged_checks=1))
    with pytest.raises(BadInput, match="limited to 20 MB"):
        enforce_limits([large] * 3, Limits(max_tasks=10, max_judged_checks=1))


@pytest.mark.parametrize(
    ("checks", "codes"),
    [
        ([SkillLoaded()], ["no_result_check"]),
        ([AnswerNumber(value=1)], ["no_process_check"]),
        ([AnswerNumber(value=1), Judged(criterion="Looks first", about="process")], []),
    ],
)
def test_a_task_reports_what_no_check_looks_at(checks, codes):
    assert [advice.code for advice in advise(task(*checks), "net-sales")] == codes


@pytest.mark.parametrize(
    ("criterion", "flagged"),
    [
        ("The agent loads the `net-sales` skill.", True),
        ("Uses the skill", True),
        ("Calls load_skill with 'net-sales'", True),
        ("The net-sales skill is triggered by an indirect request.", True),
        ("net-sales is not chosen for this request", True),
        ("The net-sales skill was picked and its SKILL.md drives the answer.", True),
        ("The assistant read the net-sales SKILL.md before acting", True),
        ("Read skills/net-sales/SKILL.md", True),
        ("The agent reads the skill's SKILL.md to understand the steps", True),
        ("Agent opened the SKILL.md of the net-sales skill (before answering)", True),
        ("Loads net-sales and reads its SKILL.md", True),
        ("Doesn't use the net-sales skill", True),
        ("Reads net-sales/SKILL.md, then lists the regions", False),
        ("The agent loads net-sales and subtracts refunds.", False),
        ("Uses the skill's formula for refunds", False),
        ("Uses the net-sales table", False),
        ("Uses a formula from the skill", False),
        ("The net-sales-eu skill is selected", False),
        ("The skill output lists every region", False),
    ],
)
def test_a_criterion_that_only_asks_for_the_skill_is_pointed_out(criterion, flagged):
    advice = advise(task(SkillLoaded(), Judged(criterion=criterion)), "net-sales")
    assert [(a.code, a.check) for a in advice] == ([("criterion_only_asks_for_skill", 1)] if flagged else [])
