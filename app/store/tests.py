"""Statements on tests, their frozen inputs and their results."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, delete, select, update

from app.domain.base import JsonObject
from app.domain.testing.lifecycle import Status
from app.store import blobs
from app.store.database import Session, upsert
from app.store.tables.tests import ArmRow, EstimateRow, InputsRow, ResultRow, TestRow

LIST_LENGTH = 200


@dataclass(frozen=True, slots=True)
class TestFilter:
    """What is left empty does not narrow the list."""

    mind_id: str | None = None
    skill_id: str | None = None
    kinds: Collection[str] = ()
    statuses: Collection[Status] = ()
    revision: int | None = None


async def get(session: Session, test_id: str) -> TestRow | None:
    return await session.get(TestRow, test_id, populate_existing=True)


async def ids_among(session: Session, org: str, wanted: Collection[str]) -> set[str]:
    return set(await session.exec(select(TestRow.id).where(TestRow.org == org, col(TestRow.id).in_(wanted))))


async def started_from(session: Session, estimate_id: str) -> TestRow | None:
    return (await session.exec(select(TestRow).where(TestRow.estimate_id == estimate_id))).first()


async def newest(session: Session, org: str, wanted: TestFilter, limit: int = LIST_LENGTH) -> Sequence[TestRow]:
    equal = {"org": org, "mind_id": wanted.mind_id, "skill_id": wanted.skill_id, "revision": wanted.revision}
    query = select(TestRow).filter_by(**{name: value for name, value in equal.items() if value is not None})
    if wanted.kinds:
        query = query.where(col(TestRow.kind).in_(wanted.kinds))
    if wanted.statuses:
        query = query.where(col(TestRow.status).in_(wanted.statuses))
    return (await session.exec(query.order_by(col(TestRow.created_at).desc()).limit(limit))).all()


async def add(session: Session, test: TestRow, inputs: blobs.Packed, arms: Mapping[str, str | None]) -> None:
    session.add(test)
    await session.flush()
    session.add_all(ArmRow(test_id=test.id, id=arm_id, digest=digest) for arm_id, digest in arms.items())
    await save_inputs(session, test.id, inputs)


async def ended_before(session: Session, time: datetime) -> Sequence[str]:
    return (await session.exec(select(TestRow.id).where(col(TestRow.ended_at) < time))).all()


async def remove(session: Session, test_id: str) -> None:
    # With its estimate, or a retried start would run the deleted test again.
    its_estimate = select(TestRow.estimate_id).where(TestRow.id == test_id)
    await session.exec(delete(EstimateRow).where(col(EstimateRow.id).in_(its_estimate)))
    await blobs.release(session, test_id)
    await session.exec(delete(TestRow).where(col(TestRow.id) == test_id))


async def inputs_of(session: Session, test_id: str) -> JsonObject | None:
    stored: JsonObject | None = await session.scalar(select(col(InputsRow.inputs)).where(InputsRow.test_id == test_id))
    contents = await blobs.held_at(session, test_id, blobs.INPUTS)
    return await asyncio.to_thread(blobs.unpack, stored, contents) if contents else stored


async def save_inputs(session: Session, test_id: str, inputs: blobs.Packed) -> None:
    await upsert(session, InputsRow, {"test_id": test_id, "inputs": inputs.value})
    await blobs.put(session, test_id, blobs.INPUTS, inputs.contents)


async def result_of(session: Session, test_id: str) -> JsonObject | None:
    """Its long lists can only be iterated, which is all that validating it takes."""
    stored = await session.scalar(select(col(ResultRow.result)).where(ResultRow.test_id == test_id))
    return await blobs.with_lists(session, stored) if stored else None


async def save_result(session: Session, test_id: str, result: blobs.Packed, headline: JsonObject | None) -> None:
    await upsert(session, ResultRow, {"test_id": test_id, "result": result.value})
    await blobs.put(session, test_id, blobs.RESULT, result.contents)
    await blobs.keep_only(session, test_id, blobs.RESULT, result.contents.keys())
    await session.exec(update(TestRow).where(col(TestRow.id) == test_id).values(headline=headline))


async def clear_result(session: Session, test_id: str) -> None:
    await session.exec(delete(ResultRow).where(col(ResultRow.test_id) == test_id))
    await blobs.keep_only(session, test_id, blobs.RESULT, ())
    await session.exec(update(TestRow).where(col(TestRow.id) == test_id).values(headline=None))
