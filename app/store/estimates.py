"""Statements on estimates, and the history that they draw on."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import func, select
from sqlmodel import col, delete

from app.domain.benchmark.scores import RunScore
from app.domain.testing.forecast import TESTS_FOR_HISTORY, PastChat, PastTest, Side, Workload
from app.domain.testing.lifecycle import Status
from app.store.database import Session
from app.store.tables.columns import table_of
from app.store.tables.tests import ArmRow, EstimateRow, TestRow, WorkRow

RECENT_TESTS = 10
UNGRADED_ONE_IN = 10
"""With more runs that broke off, a test looks cheap, and the next one's token cap would be too low."""
FIRST_WORK = 14
"""So much of a benchmark shows how its chats go. The database parses each one's transcript, so it is kept low."""

_tests, _work = table_of(TestRow).c, table_of(WorkRow).c


async def get(session: Session, org: str, mind_id: str, estimate_id: str) -> EstimateRow | None:
    estimate = await session.get(EstimateRow, estimate_id)
    return estimate if estimate and (estimate.org, estimate.mind_id) == (org, mind_id) else None


async def remove(session: Session, estimate_id: str) -> None:
    await session.exec(delete(EstimateRow).where(col(EstimateRow.id) == estimate_id))


async def remove_expired(session: Session, before: datetime) -> None:
    await session.exec(delete(EstimateRow).where(col(EstimateRow.expires_at) < before))


async def history(session: Session, org: str, mind_id: str, kind: str, model: str | None) -> list[PastTest]:
    """Recent tests that ran straight through on the same model."""
    ungraded = select(func.coalesce(func.sum(_work.runs), 0)).where(_work.test_id == _tests.id, _work.undecided)
    query = (
        select(*_tests["id", "workload", "tokens_used", "created_at", "ended_at"])
        .filter_by(org=org, mind_id=mind_id, kind=kind, model=model, status=Status.FINISHED, resumed=0)
        .where(_tests.tokens_used > 0, ungraded.scalar_subquery() * UNGRADED_ONE_IN <= _tests.runs_total)
        .order_by(_tests.created_at.desc())
        .limit(RECENT_TESTS)
    )
    rows = (await (await session.connection()).execute(query)).all()
    chats = await _first_chats(session, [row.id for row in rows[:TESTS_FOR_HISTORY]]) if kind == "benchmark" else {}
    return [
        PastTest(Workload.model_validate(workload), tokens, (ended - created).total_seconds(), chats.get(test_id, ()))
        for test_id, workload, tokens, created, ended in rows
    ]


async def _first_chats(session: Session, test_ids: list[str]) -> dict[str, list[PastChat]]:
    messages = func.json_array_length(_work.detail["transcript", "messages"])
    arms = table_of(ArmRow).c
    its_arm = (arms.test_id == _work.test_id) & (arms.id == _work.scores["version"].as_string())
    query = (
        select(_work.test_id, _work.scores, messages, arms.digest)
        .join(table_of(ArmRow), its_arm)
        .where(_work.test_id.in_(test_ids), _work.position <= FIRST_WORK, _work.runs > 0, ~_work.undecided)
    )
    chats = defaultdict(list)
    for test_id, scores, count, digest in await (await session.connection()).execute(query):
        run = RunScore.from_stored(scores)
        side: Side = "with_skill" if digest else "without"
        if not run.reused:
            chats[test_id].append(PastChat(side, count - 1, run.loaded, run.tokens, run.judge_tokens))
    return chats
