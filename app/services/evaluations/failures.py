"""What the writer is told of a failed test: what failed, the evidence and reviewers' notes, as its caller sees them."""

from dataclasses import dataclass, field
from functools import partial

from app.domain.ablation.plan import AblationInputs
from app.domain.ablation.result import AblationResult
from app.domain.access import Caller
from app.domain.base import JsonObject
from app.domain.benchmark.arms import arm_id
from app.domain.benchmark.plan import RUN, BenchmarkInputs
from app.domain.benchmark.result import BenchmarkResult
from app.domain.benchmark.scores import RunScore
from app.domain.errors import Conflict
from app.domain.evaluation.evidence import Exhibit
from app.domain.evaluation.plan import EvaluationInputs
from app.domain.evaluation.result import EvaluationResult, Origin
from app.domain.evaluation.visibility import Provenance, as_seen
from app.domain.skills.text import SkillText
from app.domain.testing.lifecycle import Status
from app.domain.views import Action
from app.services.evaluations.evidence import run_detail, run_origin
from app.services.skills.revisions import find_revision
from app.services.testing.notes import notes_on_skill
from app.store import outcomes, review, skills, tests
from app.store.database import Session
from app.store.tables.skills import SkillRow
from app.store.tables.tests import TestRow

SESSIONS_SHOWN = 4
NOTES_SHOWN = 20


@dataclass(slots=True)
class Brief:
    text: SkillText
    """The text that failed, which may be a draft."""
    provenance: Provenance
    failures: list[JsonObject] = field(default_factory=list)
    sessions: list[Exhibit] = field(default_factory=list)
    notes: list[JsonObject] = field(default_factory=list)
    ablation: AblationResult | None = None
    """It has the rewrite already, so the writer is not asked."""


async def brief_on(session: Session, caller: Caller, skill: SkillRow, test: TestRow) -> Brief:
    """The caller must be allowed the test's details."""
    result, inputs = await tests.result_of(session, test.id), await tests.inputs_of(session, test.id)
    if test.kind not in ("evaluation", "benchmark", "ablation") or test.status != Status.FINISHED or not result:
        raise Conflict("A rewrite is proposed from a finished evaluation, benchmark or ablation.", slug="wrong-state")
    if test.kind == "ablation":
        return _brief_on_ablation(AblationInputs(**inputs or {}), AblationResult.model_validate(result))
    found = (EvaluationResult if test.kind == "evaluation" else BenchmarkResult).model_validate(result)
    if found.standing != "failed":
        raise Conflict(f"A rewrite is made from a failure, and the test is {found.standing}.", slug="nothing-failed")
    saved = skills.text_of(skill, await find_revision(session, skill, test.revision))
    brief = Brief(saved, Provenance(chats_of=frozenset([test.started_by])))
    if isinstance(found, EvaluationResult):
        _add_evaluation(brief, caller, test, EvaluationInputs(**inputs or {}), found)
    else:
        await _add_benchmark(brief, session, test, BenchmarkInputs(**inputs or {}), found)
    await _add_notes(brief, session, caller, skill)
    return brief


def _brief_on_ablation(inputs: AblationInputs, result: AblationResult) -> Brief:
    if result.draft is None:
        raise Conflict(f"The ablation found nothing that can go: {result.findings}.", slug="nothing-failed")
    return Brief(inputs.whole, Provenance(), ablation=result)


def _add_evaluation(
    brief: Brief, caller: Caller, test: TestRow, inputs: EvaluationInputs, result: EvaluationResult
) -> None:
    def readable(origin: Origin) -> bool:
        return Action.of(partial(Provenance.of(origin, test.mind_id).require_to_read, caller)).allowed

    seen = as_seen(result, readable)
    failed = [criterion for criterion in seen.criteria if criterion.status == "failed"]
    findings = [finding for finding in seen.findings if not finding.details_hidden]
    brief.failures += [
        {"criterion": c.description, **c.model_dump(include={"kind", "weight", "explanation", "reasoning"})}
        for c in failed
    ]
    brief.failures += [
        {"finding": f.summary, "severity": f.severity, "quote": f.quote and f.quote.text} for f in findings
    ]
    origins = [c.origin for c in failed if c.origin and not c.details_hidden] + [f.origin for f in findings]
    brief.sessions = [exhibit for exhibit in inputs.exhibits if exhibit.origin in origins][:SESSIONS_SHOWN]
    for origin in origins:
        brief.provenance |= Provenance.of(origin, test.mind_id)
    if not brief.failures:
        # All that failed is in sessions that this caller may not read: say what they lack.
        Provenance.of(seen.findings[0].origin, test.mind_id).require_to_read(caller)


async def _add_benchmark(
    brief: Brief, session: Session, test: TestRow, inputs: BenchmarkInputs, result: BenchmarkResult
) -> None:
    if result.models:
        result = next(each for each in result.models if each.standing == "failed")
    tested = inputs.design.arm(arm_id("tested", result.model))
    brief.text = tested.skill or brief.text
    done = await outcomes.all_done(session, test.id)
    runs = {item.position: RunScore.from_stored(item.scores) for item in done if item.work.stage == RUN}
    failed = {at: run for at, run in runs.items() if run.version == tested.id and run.graded and not all(run.checks)}
    worst = {run.task: at for at, run in sorted(failed.items(), key=lambda item: item[1].checks.count(False))}
    for task, position in sorted(worst.items()):
        if (detail := await run_detail(session, test.id, position)) is None:
            continue
        checks = [
            {
                "check": check.summary,
                "pass_rates": {rate.version: rate.pass_rate for rate in check.versions},
                "evidence": evidence.text,
            }
            for check, passed, evidence in zip(
                result.tasks[task].checks, runs[position].checks, detail.evidence, strict=True
            )
            if not passed
        ]
        loaded = runs[position].loaded
        brief.failures.append({"request": inputs.tasks[task].prompt, "skill_was_loaded": loaded, "checks": checks})
        if len(brief.sessions) < SESSIONS_SHOWN:
            brief.sessions.append(Exhibit(origin=run_origin(test.id, position, None), transcript=detail.transcript))


async def _add_notes(brief: Brief, session: Session, caller: Caller, skill: SkillRow) -> None:
    notes = (await notes_on_skill(session, caller, skill.id))[:NOTES_SHOWN]
    brief.notes = [note.model_dump(include={"text", "revision", "draft", "task_title", "version"}) for note in notes]
    used = {(note.test_id, note.run_id) for note in notes}
    for note, test in await review.notes_of_skill(session, caller.org, skill.id):
        if (note.test_id, note.run_id) in used:
            minds = frozenset([test.mind_id] if note.about_sessions else [])
            brief.provenance |= Provenance(sessions_in=minds, chats_of=frozenset([test.started_by]))
