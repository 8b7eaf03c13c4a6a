"""Tuning: which description makes the skill load when it should?"""

import asyncio
from collections.abc import Sequence

from app.domain.standing import Visibility
from app.domain.testing.lifecycle import Done, MoreWork, Outcome
from app.domain.testing.planning import Plan
from app.domain.trigger.inputs import PROBE, ProbeOrder
from app.domain.trigger.report import tuning_blocks
from app.domain.trigger.request import TuningRequest
from app.domain.trigger.result import TuningResult
from app.domain.trigger.split import split
from app.domain.trigger.summary import hide_corpus_text
from app.domain.trigger.tuning import CLOSE, RewriteScore, TuningRounds, rewrite_stage
from app.domain.trigger.tuning_summary import ORIGINAL, summarise_tuning, tuning_headline
from app.engine.assignment import Assignment
from app.engine.probes import PreparedInputs, probe_question
from app.engine.writing.tuner import rewrite_description
from app.services.kinds.trigger import Probing, plan_of, plan_probes
from app.services.testing.targets import Planning, judge_models
from app.services.threads import compute


class Tuning(Probing[TuningRequest, TuningResult]):
    request_type = TuningRequest
    result_type = TuningResult
    headline = staticmethod(tuning_headline)
    blocks = staticmethod(tuning_blocks)

    async def plan(self, planning: Planning, request: TuningRequest) -> Plan:
        target, inputs, preview = await plan_probes(planning, request)
        dealt = await asyncio.to_thread(split, inputs.cases, request.seed, third_part=inputs.corpus is not None)
        [description], rewrites = inputs.descriptions.values(), request.descriptions_to_try - 1
        tuning = {
            "descriptions": {ORIGINAL: description},
            "cases": [c.model_copy(update={"set": part}) for c, part in zip(inputs.cases, dealt.parts, strict=True)],
            "warnings": [*inputs.warnings, *dealt.warnings],
            "rewrites": rewrites,
            "seed": dealt.seed,
        }
        writer = judge_models(planning.settings)[:1] if rewrites else []
        preview = preview.model_copy(update={"judge_models": writer})
        return await compute(planning.caller, plan_of, target, inputs.model_copy(update=tuning), preview)

    def advance(self, inputs: PreparedInputs, done: Sequence[Done]) -> MoreWork | TuningResult:
        rounds = TuningRounds.so_far(inputs, done)
        return rounds.next_work() or summarise_tuning(rounds, complete=True)

    async def execute(self, inputs: PreparedInputs, assignment: Assignment) -> Outcome:
        if assignment.work.stage == CLOSE:
            return Outcome({})
        if assignment.work.stage != PROBE:
            return await rewrite_description(assignment, inputs.agent.description_length)
        description = inputs.descriptions[ORIGINAL]
        if index := ProbeOrder(**assignment.work.payload).description:
            description = RewriteScore(**await assignment.scores_of(rewrite_stage(index))).description or description
        return await probe_question(inputs, description, assignment)

    def partial_result(self, inputs: PreparedInputs, done: Sequence[Done]) -> TuningResult:
        return summarise_tuning(TuningRounds.so_far(inputs, done), complete=False)

    def show_result(self, result: TuningResult, visibility: Visibility) -> TuningResult:
        if visibility.sessions or result.corpus is None:
            return result
        hidden = {"best_description": None if result.best else result.best_description, "writer_failure": None}
        return hide_corpus_text(result, rewritten_from=1).model_copy(update=hidden)
