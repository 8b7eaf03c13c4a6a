"""A benchmark's work: its reference queries, and one chat with its grading."""

import time
from dataclasses import dataclass, replace

from app.domain.benchmark.obstacles import asks_the_user, programs_lacked
from app.domain.benchmark.plan import REFERENCES, BenchmarkInputs, RunOrder, check_key, reference_queries
from app.domain.benchmark.runs import Evidence, RunDetail
from app.domain.benchmark.scores import RunScore, Ungraded
from app.domain.grading.checks import RunContext, SourceQuery
from app.domain.grading.checks.reference import why_unusable
from app.domain.grading.tasks import TaskUser
from app.domain.grading.votes import lacks_only_quotes
from app.domain.testing.lifecycle import Halt, Outcome, StopReason
from app.domain.transcript import LOAD_SKILL, Message, Reference, Transcript
from app.domain.workspace import FinishedWorkspace
from app.engine.assignment import Assignment
from app.engine.chat.agent import Agent
from app.engine.chat.conversation import Chat
from app.engine.chat.users import next_message
from app.engine.grading.checks import Grades, grade_run
from app.engine.providers import ModelCalls, ProviderFailure
from app.engine.reuse import ReusedRun, earlier_run, stamp_of
from app.engine.sources import SourceFailure

NOTE_LENGTH = 400


@dataclass(frozen=True, slots=True)
class _Ended:
    """A chat that is over, in this test or an earlier one."""

    transcript: Transcript
    tokens: int | None
    seconds: float
    at: float
    ungraded: Ungraded | None = None
    reused: bool = False


async def run_references(inputs: BenchmarkInputs, assignment: Assignment) -> Outcome:
    tables = {}
    for task, index, query in reference_queries(inputs.tasks):
        key = check_key(task, index)
        try:
            table = await assignment.sources.reference(inputs.query_sources[key], query.sql, assignment.person)
            cause = why_unusable(table)
        except SourceFailure as failure:
            cause = str(failure)
        if cause:
            which = f"The reference query in check {index + 1} of the task {inputs.tasks[task].title!r}"
            remedy = "Mend the source and continue, or mend the query and start a new test: this one keeps its tasks."
            detail = f"{which} gave nothing to grade against: {cause.rstrip('.')}. {remedy}"
            raise Halt(StopReason.REFERENCE_QUERY_FAILED, detail)
        tables[key] = table.model_dump()
    return Outcome(tables)


async def run_chat(inputs: BenchmarkInputs, assignment: Assignment) -> Outcome:
    order = RunOrder.model_validate(assignment.work.payload)
    if earlier := await earlier_run(inputs, order, assignment):
        return await _reuse(inputs, order, assignment, *earlier)
    task = inputs.tasks[order.task]
    arm = inputs.design.arm(order.version)
    agent = Agent(inputs.agent_of(arm), arm.skill, task.files)
    async with assignment.environment(agent) as environment:
        chat = Chat(assignment.calls, agent, environment, [Message(role="user", text=task.prompt)])
        workspace, made, ungraded = None, [], None
        try:
            await _converse(chat, task.user, assignment.calls)
            workspace = environment.at_end(task.check_files)
            made = await workspace.made() if workspace else []
        except ProviderFailure as failure:
            ungraded = Ungraded(stage="chat", cause=str(failure))
        except SourceFailure as failure:
            ungraded = Ungraded(stage="source", cause=str(failure))
        transcript = chat.transcript.model_copy(update={"files": made})
        if arm.skill and not arm.skill.is_listed:
            transcript = transcript.model_copy(update={"started_with": [arm.skill.name]})
        grades = Grades([]) if ungraded else await _grade(inputs, order, transcript, assignment, workspace)
    ended = _Ended(transcript, chat.tokens, round(chat.seconds, 4), time.time(), ungraded)
    return _outcome(inputs, order, assignment, ended, grades)


async def _reuse(
    inputs: BenchmarkInputs, order: RunOrder, assignment: Assignment, run: ReusedRun, grades_hold: bool
) -> Outcome:
    score, transcript = run.scores, run.detail.transcript
    if grades_hold:
        score = replace(score, **dict(order), reused="chat_and_grades")
        return Outcome(score.as_stored(), run.detail.model_dump(exclude_defaults=True))
    ended = _Ended(transcript, score.tokens, score.seconds, score.stamp.ran_at if score.stamp else 0, reused=True)
    return _outcome(inputs, order, assignment, ended, await _grade(inputs, order, transcript, assignment))


async def _grade(
    inputs: BenchmarkInputs,
    order: RunOrder,
    transcript: Transcript,
    assignment: Assignment,
    workspace: FinishedWorkspace | None = None,
) -> Grades:
    task = inputs.tasks[order.task]
    references = await _references(inputs, order.task, assignment)
    several = sum(check.wants_value for check in task.checks) > 1
    context = RunContext(transcript, inputs.skill_name, references, workspace, wants_several_values=several)
    return await grade_run(task, context, inputs.design.tested.skill, assignment)


def _outcome(
    inputs: BenchmarkInputs, order: RunOrder, assignment: Assignment, ended: _Ended, grades: Grades
) -> Outcome:
    transcript, ungraded = ended.transcript, ended.ungraded
    results = grades.results
    has_workspace, skill = bool(inputs.agent.workspace), inputs.design.arm(order.version).skill
    if undecided := next((result for result in results if result.passed is None), None):
        ungraded = Ungraded(stage="judging", cause=undecided.evidence)
    stamp = stamp_of(inputs, order, transcript, assignment.calls.settings, ended.at, saw_skill=grades.saw_skill)
    score = RunScore(
        **dict(order),
        checks=[result.passed for result in results],
        notes={index: r.evidence[:NOTE_LENGTH] for index, r in enumerate(results) if r.votes or r.passed is False},
        unquoted=tuple(index for index, r in enumerate(results) if r.passed is False and lacks_only_quotes(r.votes)),
        ungraded=ungraded,
        loaded=inputs.skill_name in transcript.skills_loaded,
        failed_to_load=any(call.name == LOAD_SKILL and call.status == "error" for call in transcript.calls),
        workspace=has_workspace,
        asked_user=inputs.tasks[order.task].user is None and asks_the_user(transcript.answer),
        lacked=programs_lacked(transcript, skill) if has_workspace and skill else (),
        tokens=ended.tokens,
        judge_tokens=grades.judge_tokens,
        seconds=ended.seconds,
        stamp=None if ungraded else stamp,
        reused="chat" if ended.reused else None,
    )
    detail = RunDetail(
        transcript=transcript.as_stored(), evidence=[Evidence(text=r.evidence, votes=r.votes) for r in results]
    )
    return Outcome(
        score.as_stored(),
        detail.model_dump(exclude_defaults=True),
        undecided=bool(ungraded),
        files=transcript.file_digests if has_workspace else None,
    )


async def _converse(chat: Chat, user: TaskUser | None, calls: ModelCalls) -> None:
    await chat.finish()
    while user and (text := await next_message(user, chat.transcript, calls)):
        await chat.answer(text)


async def _references(inputs: BenchmarkInputs, task: int, assignment: Assignment) -> dict[SourceQuery, Reference]:
    return {
        query: Reference.model_validate((await assignment.scores_of(REFERENCES))[check_key(task, index)])
        for _, index, query in reference_queries([inputs.tasks[task]])
    }
