"""Ablations: which part of the skill does the work? It runs as a benchmark with one baseline for each section."""

from collections.abc import Sequence
from dataclasses import replace

from app.domain.ablation.plan import AblationInputs, AblationRequest, ablation_design
from app.domain.ablation.report import ablation_blocks
from app.domain.ablation.result import AblationResult
from app.domain.ablation.sections import choose_sections
from app.domain.ablation.summary import Findings
from app.domain.base import JsonObject
from app.domain.benchmark.plan import RUN, run_work
from app.domain.benchmark.runs import BenchmarkRun
from app.domain.benchmark.scores import RunScore
from app.domain.report import NextStep
from app.domain.standing import Headline, Standing, Visibility
from app.domain.testing.forecast import total_of
from app.domain.testing.lifecycle import Done, MoreWork, Outcome
from app.domain.testing.planning import Plan
from app.domain.words import counted
from app.engine.assignment import Assignment
from app.services.kinds.base import Kind
from app.services.kinds.benchmark import Benchmark, plan_benchmark, tasks_to_run
from app.services.testing.targets import Planning
from app.services.threads import compute

_BENCHMARK = Benchmark()


class Ablation(Kind[AblationRequest, AblationInputs, AblationResult]):
    request_type = AblationRequest
    inputs_type = AblationInputs
    result_type = AblationResult
    run_type = BenchmarkRun
    listed_under = "benchmarks"
    blocks = staticmethod(ablation_blocks)

    async def plan(self, planning: Planning, request: AblationRequest) -> Plan:
        target = planning.target(request.skill_id, request.draft)
        tasks = await tasks_to_run(planning, target, request)
        sections = await compute(planning.caller, choose_sections, target.text, request.sections)
        first = await plan_benchmark(planning, target, tasks, ablation_design(target.text, sections), request.repeats)
        summary = (
            f"{counted(len(tasks), 'task')} × {len(sections) + 1} versions (whole, and without each of "
            f"{counted(len(sections), 'section')}) × {request.repeats} repeats, and about as many runs to confirm"
        )
        return replace(
            first,
            inputs=AblationInputs(**dict(first.inputs), sections=sections),
            workload=total_of([first.workload], times=2),
            preview=first.preview.model_copy(update={"summary": summary}),
        )

    def advance(self, inputs: AblationInputs, done: Sequence[Done]) -> MoreWork | AblationResult:
        first = _BENCHMARK.advance(inputs, done)
        if isinstance(first, MoreWork):
            return first
        findings = _findings(inputs, done)
        if fresh := findings.still_to_run():
            return MoreWork([run_work(order) for order in fresh])
        return findings.result(first, complete=True)

    async def execute(self, inputs: AblationInputs, assignment: Assignment) -> Outcome:
        return await _BENCHMARK.execute(inputs, assignment)

    def partial_result(self, inputs: AblationInputs, done: Sequence[Done]) -> AblationResult:
        return _findings(inputs, done).result(_BENCHMARK.partial_result(inputs, done), complete=False)

    def headline(self, result: AblationResult) -> Headline:
        return Headline.of(result, result.findings, result.whole.pass_rate)

    def next_steps(self, result: AblationResult, standing: Standing) -> list[NextStep]:
        return ["improve"] if result.draft else []

    def show_runs(
        self, inputs: AblationInputs, done: Done, detail: JsonObject | None, visibility: Visibility
    ) -> list[BenchmarkRun]:
        return _BENCHMARK.show_runs(inputs, done, detail, visibility)


def _findings(inputs: AblationInputs, done: Sequence[Done]) -> Findings:
    return Findings(inputs, [RunScore.from_stored(item.scores) for item in done if item.work.stage == RUN])
