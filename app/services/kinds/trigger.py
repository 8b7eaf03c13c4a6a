"""Trigger tests: does the skill load when it should, and only then?"""

import asyncio
from collections.abc import Sequence

from app.domain.errors import BadInput, Conflict
from app.domain.grading.tasks import Question
from app.domain.report import NextStep
from app.domain.standing import Standing, Visibility
from app.domain.testing.lifecycle import Done, MoreWork, Outcome
from app.domain.testing.planning import Plan, Preview
from app.domain.trigger.cases import cases_from_corpus, cases_from_questions, comes_from, flattery, tuned_on
from app.domain.trigger.inputs import ProbeCase, ProbeOrder, ProbingInputs, describe, probe_work, workload
from app.domain.trigger.report import trigger_blocks
from app.domain.trigger.request import ProbingRequest, TriggerRequest
from app.domain.trigger.result import CorpusUsed, TriggerResult
from app.domain.trigger.runs import Probe, describe_probes
from app.domain.trigger.summary import hide_corpus_text, summarise_trigger, trigger_headline
from app.domain.trigger.tuning_summary import questions_of
from app.engine.assignment import Assignment
from app.engine.probes import PreparedInputs, probe_question
from app.services.corpora.corpora import corpus_for_test
from app.services.kinds.base import Kind, Request, Result
from app.services.kinds.benchmark import previous_text
from app.services.skills.access import require_to_probe
from app.services.skills.questions import saved_questions
from app.services.testing.targets import Planning, Target
from app.services.threads import compute
from app.store import tests
from app.store.tests import TestFilter

TUNINGS_RECALLED = 10


class Probing(Kind[Request, PreparedInputs, Result]):
    """What trigger tests and tunings share."""

    inputs_type = PreparedInputs
    run_type = Probe
    listed_under = "triggers"
    reports_runs = False
    show_runs = staticmethod(describe_probes)

    def next_steps(self, result: Result, standing: Standing) -> list[NextStep]:
        steps: list[NextStep] = ["run_again", "compare"]
        return ["tune", *steps] if standing == "failed" and result.kind == "trigger" else steps


class Trigger(Probing[TriggerRequest, TriggerResult]):
    request_type = TriggerRequest
    result_type = TriggerResult
    headline = staticmethod(trigger_headline)
    blocks = staticmethod(trigger_blocks)

    async def plan(self, planning: Planning, request: TriggerRequest) -> Plan:
        target, inputs, preview = await plan_probes(planning, request)
        descriptions = dict(inputs.descriptions)
        if target.saved and request.compare_with_saved:
            saved = target.saved.text.description[: inputs.agent.description_length]
            if saved not in descriptions.values():
                descriptions["saved"] = saved
        if request.compare_with:
            descriptions |= await _previous_description(planning, target, inputs)
        cases = [case.model_copy(update={"set": None}) if case.set else case for case in inputs.cases]
        inputs = inputs.model_copy(update={"descriptions": descriptions, "cases": cases})
        return await compute(planning.caller, plan_of, target, inputs, preview)

    def advance(self, inputs: PreparedInputs, done: Sequence[Done]) -> MoreWork | TriggerResult:
        if not done:
            return MoreWork(probe_work(inputs, range(len(inputs.descriptions))))
        return summarise_trigger(inputs, done, complete=True)

    async def execute(self, inputs: PreparedInputs, assignment: Assignment) -> Outcome:
        description = list(inputs.descriptions.values())[ProbeOrder(**assignment.work.payload).description]
        return await probe_question(inputs, description, assignment)

    def partial_result(self, inputs: PreparedInputs, done: Sequence[Done]) -> TriggerResult:
        return summarise_trigger(inputs, done, complete=False)

    def show_result(self, result: TriggerResult, visibility: Visibility) -> TriggerResult:
        if result.corpus and not visibility.sessions:
            return hide_corpus_text(result, rewritten_from=len(result.descriptions))
        return result


async def plan_probes(planning: Planning, request: ProbingRequest) -> tuple[Target, PreparedInputs, Preview]:
    """What a trigger test and a tuning both start from: the cases, and the one description under test."""
    target = planning.target(request.skill_id, request.draft)
    require_to_probe(target.saved.scope if target.saved else None)
    if not target.text.is_listed:
        detail = (
            f"{target.text.name} sets disable-model-invocation, so the model never sees it and no question can "
            "trigger it. Remove that key, or run a benchmark, which starts with the skill loaded."
        )
        raise Conflict(detail, slug="skill-not-listed")
    cases, corpus = await _cases(planning, target, request)
    agent, preview = await planning.agent(target)
    description = target.text.description[: agent.description_length]
    warnings = await asyncio.to_thread(tuned_on, cases, await _tunings_behind(planning, target, description))
    inputs = PreparedInputs(
        agent=agent,
        skill=target.text,
        descriptions={"draft" if target.is_draft else "saved": description},
        cases=cases,
        probes=request.probes,
        steps=request.steps,
        corpus=corpus,
        warnings=warnings + await asyncio.to_thread(flattery, cases, description),
    )
    return target, inputs, preview


def plan_of(target: Target, inputs: PreparedInputs, preview: Preview) -> Plan:
    shown = {
        "summary": describe(inputs),
        "versions": list(inputs.descriptions),
        "questions": questions_of(inputs),
        "warnings": [inputs.corpus.text, *inputs.warnings] if inputs.corpus else inputs.warnings,
    }
    return Plan(inputs, target.subject, workload(inputs), preview.model_copy(update=shown))


async def _previous_description(planning: Planning, target: Target, inputs: ProbingInputs) -> dict[str, str]:
    """By its label. A draft's is the saved one."""
    previous = await previous_text(planning, target)
    if previous is None:
        raise BadInput.at("compare_with", "this text has no earlier revision")
    description = previous.description[: inputs.agent.description_length]
    if description in inputs.descriptions.values():
        raise BadInput.at("compare_with", "the previous description is the same, so there is nothing to compare")
    return {"saved" if target.is_draft else "previous": description}


async def _tunings_behind(planning: Planning, target: Target, description: str) -> list[list[ProbeCase]]:
    """The cases of the skill's recent tunings that wrote this description."""
    wanted, found = TestFilter(mind_id=planning.mind.id, skill_id=target.skill_id, kinds=("tuning",)), []
    async with planning.services.database.read() as session:
        for test in await tests.newest(session, planning.caller.org, wanted, limit=TUNINGS_RECALLED):
            result = await tests.result_of(session, test.id) or {}
            tried = [each["description"] for each in result.get("descriptions", [])]
            if any(comes_from(description, tried[0], rewrite) for rewrite in tried[1:]):
                found.append(ProbingInputs.model_validate(await tests.inputs_of(session, test.id)).cases)
    return found


async def _cases(
    planning: Planning, target: Target, request: ProbingRequest
) -> tuple[list[ProbeCase], CorpusUsed | None]:
    if request.questions and (request.corpus_id or request.corpus_version):
        raise BadInput.at("questions", "send questions or name a corpus, not both")
    if request.corpus_id is None:
        if request.corpus_version:
            raise BadInput.at("corpus_id", "name the corpus that the version is of")
        questions = request.questions or await _saved_questions(planning, target)
        return cases_from_questions(questions, planning.services.settings.max_questions), None
    if target.saved is None:
        raise BadInput.at("corpus_id", "a skill that was never saved has no corpus")
    skill = target.saved.skill
    async with planning.services.database.read() as session:
        corpus = await corpus_for_test(session, planning.caller, skill.id, request.corpus_id, request.corpus_version)
    return await asyncio.to_thread(cases_from_corpus, corpus, request.earlier_turns, skill.name)


async def _saved_questions(planning: Planning, target: Target) -> list[Question]:
    async with planning.services.database.read() as session:
        saved = await saved_questions(session, target.skill_id) if target.skill_id else []
    if not saved:
        raise BadInput.at("questions", "the skill has no saved questions, so send questions or name a corpus")
    return saved
