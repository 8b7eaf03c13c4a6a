"""Benchmarks: does the skill make the work better?"""

from collections.abc import Iterable, Sequence

from app.domain.base import JsonObject
from app.domain.benchmark import plan
from app.domain.benchmark.arms import Design
from app.domain.benchmark.models import across_models, of_model, on_models
from app.domain.benchmark.plan import REFERENCES, RUN, BenchmarkInputs, BenchmarkRequest, TaskRunsRequest
from app.domain.benchmark.report import benchmark_blocks
from app.domain.benchmark.result import BenchmarkResult
from app.domain.benchmark.runs import BenchmarkRun, RunDetail, describe_run
from app.domain.benchmark.scores import RunScore
from app.domain.benchmark.selection import Selection
from app.domain.benchmark.summary import benchmark_headline, summarise
from app.domain.errors import BadInput, Conflict
from app.domain.gates import Gate
from app.domain.grading.tasks import Task
from app.domain.report import Block, NextStep
from app.domain.skills.text import SkillText
from app.domain.standing import Standing, Visibility
from app.domain.testing.agents import AgentSetup, ToolAccess
from app.domain.testing.lifecycle import CONTROL, Done, MoreWork, Outcome, Work
from app.domain.testing.planning import Plan, Preview
from app.domain.transcript import READ_INPUT_FILE, SKILL_TOOLS
from app.engine.assignment import Assignment, run_control
from app.engine.benchmark import run_chat, run_references
from app.services.kinds.base import Kind
from app.services.skills.revisions import find_revision
from app.services.skills.tasks import saved_tasks, validate_tasks
from app.services.testing.reuse import selected_tasks, with_reuse
from app.services.testing.targets import Planning, Target, judge_models
from app.services.threads import compute
from app.store import skills


class Benchmark(Kind[BenchmarkRequest, BenchmarkInputs, BenchmarkResult]):
    request_type = BenchmarkRequest
    inputs_type = BenchmarkInputs
    result_type = BenchmarkResult
    run_type = BenchmarkRun
    listed_under = "benchmarks"
    headline = staticmethod(benchmark_headline)
    blocks = staticmethod(benchmark_blocks)

    async def plan(self, planning: Planning, request: BenchmarkRequest) -> Plan:
        planning = planning.on_first_of(request.models)
        target = planning.target(request.skill_id, request.draft)
        tasks = await tasks_to_run(planning, target, request)
        tasks, selection = await selected_tasks(planning, target, request, tasks)
        previous = await previous_text(planning, target)
        design = plan.choose_design(
            target.text, previous, request.compare_with, organisation_skill=target.belongs_to_organisation
        )
        design = on_models(design, request.models)
        return await plan_benchmark(planning, target, tasks, design, request.repeats, selection, reuse=request.reuse)

    def advance(self, inputs: BenchmarkInputs, done: Sequence[Done]) -> MoreWork | BenchmarkResult:
        if inputs.query_sources and not done:
            return MoreWork([Work(REFERENCES)])
        if not any(item.work.stage == RUN for item in done):
            return MoreWork(plan.chats(inputs))
        return _result(inputs, done, complete=True)

    async def execute(self, inputs: BenchmarkInputs, assignment: Assignment) -> Outcome:
        if assignment.work.stage == CONTROL:
            return await run_control(assignment.calls)
        return await (run_references if assignment.work.stage == REFERENCES else run_chat)(inputs, assignment)

    def partial_result(self, inputs: BenchmarkInputs, done: Sequence[Done]) -> BenchmarkResult:
        return _result(inputs, done, complete=False)

    def brief_blocks(self, result: BenchmarkResult, gate: Gate) -> Iterable[Block]:
        return benchmark_blocks(result, with_checks=False)

    def next_steps(self, result: BenchmarkResult, standing: Standing) -> list[NextStep]:
        if standing == "passed":
            return ["promote"]
        tested = result.versions[0]
        steps: list[NextStep] = ["tune"] if 2 * tested.loaded_runs < tested.graded_runs else []
        return [*steps, "improve"] if standing == "failed" else steps

    def show_runs(
        self, inputs: BenchmarkInputs, done: Done, detail: JsonObject | None, visibility: Visibility
    ) -> list[BenchmarkRun]:
        score = RunScore.from_stored(done.scores)
        details = RunDetail.model_validate(detail) if detail else None
        number = inputs.selection.numbers[score.task] if inputs.selection else score.task + 1
        run = describe_run(done.position, inputs.tasks[score.task], number, score, details)
        arm = inputs.design.arm(score.version)
        return [run.model_copy(update={"version": arm.version, "model": arm.model}) if arm.model else run]


async def plan_benchmark(
    planning: Planning,
    target: Target,
    tasks: list[Task],
    design: Design,
    repeats: int,
    selection: Selection | None = None,
    *,
    reuse: bool | None = None,
) -> Plan:
    """Of any design. Suites and ablations are planned here too. With no `reuse`, no run is marked for it."""
    agent, preview = await planning.agent(target)
    _require_workable_checks(tasks, agent, target.text)
    own_model = planning.mind.model or planning.settings.model
    inputs = BenchmarkInputs(
        agent=agent,
        skill_name=target.text.name,
        design=design,
        tasks=tasks,
        repeats=repeats,
        query_sources=await compute(planning.caller, _query_sources, planning, tasks),
        selection=selection,
        skips_own_model=own_model not in (None, agent.model, *design.models),
    )
    if reuse is not None:
        inputs = await with_reuse(planning, inputs, wanted=reuse)
    return await compute(planning.caller, _plan_of, planning, target, inputs, preview)


def _plan_of(planning: Planning, target: Target, inputs: BenchmarkInputs, preview: Preview) -> Plan:
    arms = inputs.design.arms
    shown = {
        "summary": plan.describe(inputs),
        "judge_models": _judges(planning, inputs),
        "versions": [arm.id for arm in arms],
        "tasks": inputs.tasks,
        "warnings": plan.warnings(inputs),
    }
    return Plan(
        inputs,
        target.subject,
        plan.workload(inputs),
        preview.model_copy(update=shown),
        {arm.id: arm.digest for arm in arms},
    )


def _result(inputs: BenchmarkInputs, done: Sequence[Done], *, complete: bool) -> BenchmarkResult:
    runs = [RunScore.from_stored(item.scores) for item in done if item.work.stage == RUN]
    first = [run for run in runs if run.repeat <= inputs.repeats]  # later ones only confirm a loss
    if not inputs.design.models:
        return _summary(inputs, first, complete=complete)
    found = [_summary(*of_model(inputs, first, model), complete=complete) for model in inputs.design.models]
    return across_models(inputs, first, found)


def _summary(inputs: BenchmarkInputs, runs: list[RunScore], *, complete: bool) -> BenchmarkResult:
    return summarise(
        inputs.tasks, inputs.skill_name, inputs.design, runs, complete=complete, selection=inputs.selection
    )


async def tasks_to_run(planning: Planning, target: Target, request: TaskRunsRequest) -> list[Task]:
    if request.tasks:
        await compute(planning.caller, validate_tasks, planning.services, request.tasks)
        return request.tasks
    if target.skill_id is None:
        raise BadInput.at("tasks", "a skill that was never saved has no tasks, so the request must bring them")
    async with planning.services.database.read() as session:
        tasks = await saved_tasks(session, target.skill_id)
    if not tasks:
        raise Conflict("The skill has no tasks. Add one, or send `tasks` with the request.", slug="no-tasks")
    return tasks


async def previous_text(planning: Planning, target: Target) -> SkillText | None:
    saved = target.saved
    if saved and target.is_draft:
        # Under the draft's name, so that a check on loading the skill means the same in both versions.
        return saved.text.model_copy(update={"name": target.text.name})
    if saved is None or saved.revision == 1:
        return None
    async with planning.services.database.read() as session:
        return skills.text_of(saved.skill, await find_revision(session, saved.skill, saved.revision - 1))


def _judges(planning: Planning, inputs: BenchmarkInputs) -> list[str]:
    """A check on a value asks the judges only about an unclear answer, so it can start without them."""
    if inputs.is_judged or any(task.user and task.user.knows for task in inputs.tasks):  # the first plays the user
        return judge_models(planning.settings)
    may_ask = any(check.wants_value for task in inputs.tasks for check in task.checks)
    return planning.settings.judge_models if may_ask else []


def _require_workable_checks(tasks: list[Task], agent: AgentSetup, tested: SkillText) -> None:
    skills = [skill.name for skill in agent.skills_with(tested)]
    for number, task in enumerate(tasks):
        built_in = [*SKILL_TOOLS, *([READ_INPUT_FILE] if task.files else [])]
        tools: dict[str, ToolAccess] = dict.fromkeys(built_in, "read")
        tools |= {tool.name: tool.access for tool in agent.tools}
        for index, check in enumerate(task.checks):
            if cause := check.why_it_cannot_work(tools) or check.why_it_lacks_a_skill(skills):
                which = f"Check {index + 1} of the task {task.title!r}"
                raise BadInput.at(f"tasks[{number}].checks[{index}]", f"{which} cannot work: {cause}.")


def _query_sources(planning: Planning, tasks: list[Task]) -> dict[str, str]:
    sources, found = planning.services.sources, {}
    for task, index, query in plan.reference_queries(tasks):
        try:
            found[plan.check_key(task, index)] = source = sources.query_source(planning.mind.sources, query.source)
            sources.require_read_only(query.sql, source)
        except BadInput as refusal:
            raise BadInput.at(f"tasks[{task}].checks[{index}]", refusal.detail) from None
    return found
