"""Evaluations: what is wrong with the skill, by explicit criteria and its real sessions?"""

from collections.abc import Iterable, Sequence
from functools import partial

from app.domain.base import JsonObject
from app.domain.errors import Conflict
from app.domain.evaluation import plan
from app.domain.evaluation.evidence import fit_skill
from app.domain.evaluation.plan import Earlier, EvaluationInputs, EvaluationPlan, EvaluationRequest
from app.domain.evaluation.report import evaluation_blocks, evaluation_rows
from app.domain.evaluation.result import EvaluationResult
from app.domain.evaluation.runs import CriterionRun
from app.domain.evaluation.scores import RULING, RulingDetails, RulingScore, faults_in, rulings_in
from app.domain.evaluation.spec import Spec
from app.domain.evaluation.summary import evaluation_headline, summarise
from app.domain.evaluation.visibility import as_seen, may_read
from app.domain.grading.votes import Ruling
from app.domain.report import NextStep
from app.domain.standing import Standing, Visibility
from app.domain.testing.lifecycle import CONTROL, Done, MoreWork, Outcome
from app.domain.testing.planning import Plan, Preview, Subject
from app.domain.testing.runs import BaseRun, run_id
from app.engine.assignment import Assignment, run_control
from app.engine.evaluation import find_faults, rule
from app.services.evaluations.evidence import sample_evidence
from app.services.kinds.base import Kind
from app.services.skills.revisions import find_revision
from app.services.testing.targets import Planning, judge_models
from app.services.threads import compute
from app.store import evaluations, evidence, skills
from app.store.database import Session


class Evaluation(Kind[EvaluationRequest, EvaluationInputs, EvaluationResult]):
    request_type = EvaluationRequest
    inputs_type = EvaluationInputs
    result_type = EvaluationResult
    run_type = CriterionRun
    listed_under = "evaluations"
    reports_runs = False
    takes_slot = False
    headline = staticmethod(evaluation_headline)
    blocks = staticmethod(evaluation_blocks)

    async def plan(self, planning: Planning, request: EvaluationRequest) -> Plan:
        saved = planning.target(request.skill_id).saved if request.skill_id else None
        if saved is None:
            detail = "An evaluation judges a saved revision. Save the skill first, and send its `skill_id`."
            raise Conflict(detail, slug="no-saved-revision")
        skill, context = saved.skill, planning.settings.judge_context_characters
        async with planning.services.database.read() as session:
            row = await find_revision(session, skill, request.revision)
            spec = await _spec(session, skill.id)
            text, unseen_files = fit_skill(skills.text_of(skill, row), context)
            exhibits, sample = await sample_evidence(session, planning, skill, row.digest, spec, request)
            inputs = EvaluationInputs(
                skill=text,
                unseen_files=unseen_files,
                revision=row.number,
                spec=spec,
                exhibits=exhibits,
                sample=sample,
                previous=await _earlier(session, skill.id),
                base=await _earlier(session, skill.id, row.number - 1),
            )
        preview = Preview(
            summary=plan.describe(inputs),
            model=None,
            judge_models=judge_models(planning.settings),
            warnings=plan.warnings(inputs),
        )
        subject = Subject(skill_id=skill.id, name=skill.name, revision=row.number, draft=False, digest=row.digest)
        return EvaluationPlan(inputs, subject, await compute(planning.caller, plan.workload, inputs, context), preview)

    def advance(self, inputs: EvaluationInputs, done: Sequence[Done]) -> MoreWork | EvaluationResult:
        if not done and (work := plan.judging(inputs)):
            return MoreWork(work)
        return summarise(inputs, rulings_in(done), faults_in(done), complete=True)

    async def execute(self, inputs: EvaluationInputs, assignment: Assignment) -> Outcome:
        if assignment.work.stage == CONTROL:
            return await run_control(assignment.calls)
        return await (rule if assignment.work.stage == RULING else find_faults)(inputs, assignment)

    def partial_result(self, inputs: EvaluationInputs, done: Sequence[Done]) -> EvaluationResult:
        return summarise(inputs, rulings_in(done), faults_in(done), complete=False)

    def rows(self, result: EvaluationResult | None, runs: Iterable[BaseRun]) -> Iterable[JsonObject]:
        return evaluation_rows(result) if result else []

    def next_steps(self, result: EvaluationResult, standing: Standing) -> list[NextStep]:
        return ["improve"] if standing == "failed" else []

    def show_result(self, result: EvaluationResult, visibility: Visibility) -> EvaluationResult:
        return as_seen(result, partial(may_read, visibility))

    def show_runs(
        self, inputs: EvaluationInputs, done: Done, detail: JsonObject | None, visibility: Visibility
    ) -> list[CriterionRun]:
        details = RulingDetails.model_validate(detail).rulings if detail else None
        return [
            _run(run_id(done.position, index), inputs, score, details[index] if details else None, visibility)
            for index, score in enumerate(rulings_in([done]))
        ]


def _run(
    name: str, inputs: EvaluationInputs, score: RulingScore, ruling: Ruling | None, visibility: Visibility
) -> CriterionRun:
    origin = inputs.origin(score.exhibit)
    run = CriterionRun(
        id=name,
        details_hidden=True,
        origin=origin,
        **inputs.spec.criteria[score.criterion].model_dump(include={"rule_id", "description"}),
        **score.model_dump(include={"criterion", "passed", "judge_tokens"}),
    )
    if ruling is None or not may_read(visibility, origin):
        return run
    details = {
        "details_hidden": False,
        "reasoning": score.reasoning,
        "quote": score.quote,
        "votes": ruling.votes,
        "transcript": None if score.exhibit is None else inputs.exhibits[score.exhibit].transcript,
    }
    return run.model_copy(update=details)


async def _spec(session: Session, skill_id: str) -> Spec:
    row = await evaluations.spec_of(session, skill_id)
    if row is None:
        raise Conflict("The skill has no eval spec. Write one, or have one generated, first.", slug="no-eval-spec")
    return Spec.model_validate(row.spec)


async def _earlier(session: Session, skill_id: str, revision: int | None = None) -> Earlier | None:
    found = await evidence.newest_evaluation(session, skill_id, revision)
    return Earlier(test_id=found[0], **found[1]) if found else None
