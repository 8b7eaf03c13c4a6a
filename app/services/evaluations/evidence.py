"""Gathering the captured sessions and benchmark runs that a caller may see."""

import asyncio

from app.domain.access import Caller, Permission
from app.domain.benchmark.runs import RunDetail
from app.domain.corpora.sessions import CapturedSession
from app.domain.evaluation.evidence import Exhibit, draw, state_sample
from app.domain.evaluation.plan import EvaluationRequest
from app.domain.evaluation.result import Origin, Sample
from app.domain.evaluation.spec import Spec
from app.domain.testing.runs import run_id
from app.services.sessions.lineage import texts_loaded
from app.services.testing.targets import Planning
from app.store import evidence, outcomes, past_names, sessions
from app.store.database import Session
from app.store.outcomes import RunFilter
from app.store.sessions import SessionFilter
from app.store.tables.skills import SkillRow

DRAWS_PER_PLACE = 3
"""How far to look past sessions that are too long."""
FULL_SAMPLE_BYTES = 50_000_000
"""A test stores its sample as one value, and each of its workers holds it."""


async def sample_evidence(
    session: Session, planning: Planning, skill: SkillRow, digest: str, spec: Spec, request: EvaluationRequest
) -> tuple[list[Exhibit], Sample]:
    caller, mind_id = planning.caller, planning.mind.id
    captured, others = await _captured(session, caller, skill, mind_id, digest)
    runs = {
        f"{test_id}/{position}": (test_id, position, None if starter == caller.user else starter)
        for test_id, position, starter in await evidence.benchmark_runs(session, skill.id, mind_id, digest)
        if caller.may_open_chats_of(starter)
    }
    # Benchmark runs serve output properties alone: their own checks have already looked for faults.
    pools = [captured, list(runs) if any(criterion.needs_sessions for criterion in spec.criteria) else []]
    drawn = await asyncio.to_thread(draw, pools, request.seed, request.sample_size * DRAWS_PER_PLACE)
    exhibits: list[Exhibit] = []
    too_long = size = 0
    for is_run, key in drawn:
        if len(exhibits) == request.sample_size or size >= FULL_SAMPLE_BYTES:
            break
        exhibit = await (_run(session, *runs[key]) if is_run else _session(session, caller.org, mind_id, key))
        if exhibit is None:
            continue
        if await asyncio.to_thread(exhibit.fits, planning.settings.judge_context_characters):
            exhibits.append(exhibit)
            size += await asyncio.to_thread(exhibit.size)
        else:
            too_long += 1
    available = len(captured) if caller.has(Permission.SESSIONS) else None
    return exhibits, state_sample(
        exhibits, sessions=available, runs=len(runs), too_long=too_long, other_sessions=others, seed=request.seed
    )


async def recent_sessions(session: Session, caller: Caller, skill: SkillRow, count: int) -> list[Exhibit]:
    """The newest that loaded any revision."""
    if not caller.has(Permission.SESSIONS):
        return []
    names = await past_names.of_skill(session, skill)
    minds = [skill.mind_id] if skill.mind_id else await evidence.minds_with_sessions(session, skill.org, names)
    found: list[CapturedSession] = []
    for mind_id in filter(caller.manages, minds):
        newest = sorted({(load.time, load.session_id) for load in await texts_loaded(session, skill, mind_id)})[-count:]
        wanted = SessionFilter(ids=[session_id for _, session_id in newest])
        found += await sessions.whole(session, sessions.of_mind(skill.org, mind_id, wanted), count)
    return [_exhibit(captured) for captured in sorted(found, key=lambda each: each.time)[-count:]]


async def run_detail(session: Session, test_id: str, position: int) -> RunDetail | None:
    """None if the test was deleted or is being regraded."""
    found = await outcomes.runs(session, test_id, RunFilter(position=position), details=True)
    return next((RunDetail.model_validate(detail) for _, detail in found if detail), None)


def run_origin(test_id: str, position: int, started_by: str | None) -> Origin:
    run = run_id(position)
    label = f"run {run} of the benchmark {test_id}"
    return Origin(kind="benchmark_run", label=label, test_id=test_id, run_id=run, started_by=started_by)


async def _captured(
    session: Session, caller: Caller, skill: SkillRow, mind_id: str, digest: str
) -> tuple[list[str], int]:
    """The ids of the sessions that are evidence, and how many others loaded the skill."""
    if not caller.has(Permission.SESSIONS):
        return [], 0
    loads = await texts_loaded(session, skill, mind_id, digest)
    others = {load.session_id for load in loads if load.digest != digest}
    return list({load.session_id for load in loads} - others), len(others)


async def _run(session: Session, test_id: str, position: int, started_by: str | None) -> Exhibit | None:
    detail = await run_detail(session, test_id, position)
    return Exhibit(origin=run_origin(test_id, position, started_by), transcript=detail.transcript) if detail else None


async def _session(session: Session, org: str, mind_id: str, session_id: str) -> Exhibit | None:
    found = await sessions.whole(session, sessions.of_mind(org, mind_id, SessionFilter(ids=[session_id])), 1)
    return _exhibit(found[0]) if found else None


def _exhibit(captured: CapturedSession) -> Exhibit:
    origin = Origin(kind="session", label=f"the session {captured.id}", session_id=captured.id)
    return Exhibit(origin=origin, transcript=captured.transcript)
