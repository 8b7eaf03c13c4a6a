"""Finding the sessions, benchmark runs and earlier evaluations that bear on one text of a skill."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Row, or_, select

from app.domain.base import JsonObject
from app.domain.benchmark.plan import RUN
from app.domain.testing.lifecycle import Status
from app.store import blobs, sessions
from app.store.database import Session
from app.store.tables.columns import table_of
from app.store.tables.sessions import LoadRow, SessionRow
from app.store.tables.tests import ArmRow, ResultRow, TestRow, WorkRow

_loads, _sessions = table_of(LoadRow).c, table_of(SessionRow).c
_tests, _work, _results = table_of(TestRow).c, table_of(WorkRow).c, table_of(ResultRow).c


async def loads(
    session: Session, org: str, mind_id: str, names: Collection[str]
) -> Sequence[Row[str, datetime, str, int | None]]:
    """The session's id and time, the name and the revision, for each of the Mind's loads of these names."""
    query = (
        select(_sessions.id, _sessions.time, _loads.name, _loads.revision)
        .join_from(table_of(LoadRow), table_of(SessionRow))
        .where(_loads.org == org, _loads.mind_id == mind_id, or_(*map(sessions.is_load_of, names)), sessions.visible())
    )
    return (await (await session.connection()).execute(query)).all()


async def minds_with_sessions(session: Session, org: str, names: Collection[str]) -> list[str]:
    query = select(_loads.mind_id).where(_loads.org == org, or_(*map(sessions.is_load_of, names))).distinct()
    return sorted(await (await session.connection()).scalars(query))


async def benchmark_runs(session: Session, skill_id: str, mind_id: str, digest: str) -> Sequence[tuple[str, int, str]]:
    """The test, position and starter of each graded run that loaded this text, in any arm."""
    arms = table_of(ArmRow).c
    query = (
        select(_work.test_id, _work.position, _tests.started_by)
        .join_from(table_of(TestRow), table_of(ArmRow))
        .join(table_of(WorkRow), _work.test_id == _tests.id)
        .where(_tests.skill_id == skill_id, _tests.mind_id == mind_id, _tests.status == Status.FINISHED)
        .where(arms.digest == digest, arms.id == _work.scores["version"].as_string())
        .where(_work.stage == RUN, ~_work.undecided, _work.scores["loaded"].as_boolean())
        .where(_work.scores["reused"].as_string().is_(None))
    )
    return [(test_id, position, user) for test_id, position, user in await (await session.connection()).execute(query)]


async def newest_evaluation(
    session: Session, skill_id: str, revision: int | None = None
) -> tuple[str, JsonObject] | None:
    """Its id and its result."""
    query = (
        select(_tests.id, _results.result)
        .join_from(table_of(TestRow), table_of(ResultRow))
        .where(_tests.skill_id == skill_id, _tests.kind == "evaluation", _tests.status == Status.FINISHED)
    )
    if revision is not None:
        query = query.where(_tests.revision == revision)
    row = (await (await session.connection()).execute(query.order_by(_tests.created_at.desc()).limit(1))).first()
    result = await blobs.with_lists(session, row.result) if row else None
    return (row.id, result) if row and result else None
