"""What a benchmark takes from earlier ones: a baseline's runs, and which tasks failed."""

from datetime import timedelta
from time import time as clock

from app.domain.access import Permission
from app.domain.benchmark.plan import BenchmarkInputs, BenchmarkRequest, cell, keys_of_arms, keys_of_tasks
from app.domain.benchmark.result import BenchmarkResult
from app.domain.benchmark.reuse import HOURS, EarlierRun, choose_runs
from app.domain.benchmark.selection import Selection, select
from app.domain.errors import Conflict
from app.domain.grading.tasks import Task
from app.domain.testing.lifecycle import Status
from app.engine.reuse import keys_of
from app.services.testing.targets import Planning, Target
from app.services.threads import compute
from app.store import earlier_runs, tests
from app.store.tables.columns import now


async def with_reuse(planning: Planning, inputs: BenchmarkInputs, *, wanted: bool) -> BenchmarkInputs:
    """The last step of planning. Later tests may reuse this one's runs whether or not it reuses any itself."""
    of_arms, of_tasks = await compute(planning.caller, lambda: (keys_of_arms(inputs), keys_of_tasks(inputs)))
    inputs = inputs.model_copy(update={"arm_keys": of_arms, "task_keys": of_tasks})
    return inputs.model_copy(update={"earlier_runs": await _reusable_runs(planning, inputs) if wanted else {}})


async def selected_tasks(
    planning: Planning, target: Target, request: BenchmarkRequest, tasks: list[Task]
) -> tuple[list[Task], Selection | None]:
    if not (request.only_tasks or request.only_failed):
        return tasks, None
    failed = await _failed_last_time(planning, target) if request.only_failed else []
    selection = select([task.title for task in tasks], request.only_tasks, failed)
    if not selection.numbers:
        raise Conflict("None of these tasks failed in the skill's last benchmark.", slug="no-failed-tasks")
    chosen = [tasks[number - 1] for number in selection.numbers]
    return chosen, selection if len(chosen) < len(tasks) else None


async def _reusable_runs(planning: Planning, inputs: BenchmarkInputs) -> dict[str, list[EarlierRun]]:
    """From this Mind's tests whose chats the caller may open."""
    caller = planning.caller
    if not caller.has(Permission.VIEW):
        return {}
    wanted = {
        cell(task, arm.id): keys_of(inputs, task, arm.id, planning.settings)
        for arm in inputs.design.arms
        if arm.role == "baseline"
        for task in range(len(inputs.tasks))
    }
    since = now() - timedelta(hours=HOURS)
    async with planning.services.database.read() as session:
        recent = await earlier_runs.recent_tests(session, caller.org, planning.mind.id, inputs.skill_name, since)
        visible = [test_id for test_id, starter in recent.items() if caller.may_open_chats_of(starter)]
        stamped = await earlier_runs.stamped(session, visible, {keys.chat for keys in wanted.values()})
    return choose_runs(wanted, inputs.repeats, stamped, clock())


async def _failed_last_time(planning: Planning, target: Target) -> list[str]:
    """The titles of the tasks that did not pass in the skill's newest finished benchmark in this Mind."""
    planning.caller.require(Permission.VIEW)
    wanted = tests.TestFilter(planning.mind.id, target.skill_id, kinds=["benchmark"], statuses=[Status.FINISHED])
    async with planning.services.database.read() as session:
        found = await tests.newest(session, planning.caller.org, wanted)
        last = next((test for test in found if target.skill_id or test.skill_name == target.text.name), None)
        stored = await tests.result_of(session, last.id) if last else None
    if stored is None:
        raise Conflict("The skill has no finished benchmark, so no task has failed yet.", slug="no-failed-tasks")
    result = BenchmarkResult.model_validate(stored)
    by_model = result.models or [result]
    return [task.title for each in by_model for task in each.tasks if each.standing_of(task) != "passed"]
