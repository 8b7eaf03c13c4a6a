"""Reading a test's finished work."""

import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Text, cast, exists, func, literal, null, select

from app.domain.base import JsonObject
from app.domain.testing.lifecycle import Done, Work
from app.store.database import Session
from app.store.tables.columns import table_of
from app.store.tables.tests import StepRow, WorkRow
from app.store.work import DONE

_SCORES_AT_ONCE = 500
_work = table_of(WorkRow)
_SUMMARY = _work.c["position", "scores", "stage", "payload", "runs", "subject"]


@dataclass(frozen=True, slots=True)
class RunFilter:
    after: int = 0
    position: int | None = None
    subject: int | None = None
    limit: int | None = None


StoredRun = tuple[Done, JsonObject | None]
"""With its detail, if that was asked for."""


@dataclass(frozen=True, slots=True)
class StoredPage:
    rows: list[StoredRun]
    next: int | None
    """The position after which the next page begins."""


class _AllDone(Sequence[Done]):
    """Pages of compressed JSON, each unpacked when it is reached. As objects, 10,000 runs' scores take 20 MB."""

    def __init__(self, pages: list[bytes], length: int) -> None:
        self._pages, self._length = pages, length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __iter__(self) -> Iterator[Done]:
        for packed in self._pages:
            for position, scores, *work in from_json(zlib.decompress(packed)):
                yield Done(position, Work(*work), scores)


async def all_done(session: Session, test_id: str) -> Sequence[Done]:
    """In order. Scores only: no transcript is read."""
    query = select(*_SUMMARY).where(_work.c.test_id == test_id, _work.c.state == DONE).order_by(_work.c.position)
    connection, pages, length, last = await session.connection(), [], 0, 0
    while rows := (await connection.execute(query.where(_work.c.position > last).limit(_SCORES_AT_ONCE))).all():
        pages.append(zlib.compress(to_json(list(map(tuple, rows))), 1))
        length, last = length + len(rows), rows[-1].position
    return _AllDone(pages, length)


async def runs(session: Session, test_id: str, wanted: RunFilter, *, details: bool) -> list[StoredRun]:
    query = select(_work.c.detail if details else null(), *_SUMMARY).where(*_runs(test_id, wanted))
    rows = await (await session.connection()).execute(query.order_by(_work.c.position).limit(wanted.limit))
    return [(Done(position, Work(*work), scores), detail) for detail, position, scores, *work in rows]


async def page(session: Session, test_id: str, wanted: RunFilter, characters: int, *, details: bool) -> StoredPage:
    """It ends at the filter's limit, or with the run whose details bring it to so many characters."""
    size = func.coalesce(func.length(cast(_work.c.detail, Text)), 0) if details else literal(0)
    query = select(size).where(*_runs(test_id, wanted)).order_by(_work.c.position)
    sizes = list(await (await session.connection()).scalars(query.limit(wanted.limit and wanted.limit + 1)))
    count = min(bisect_left(list(accumulate(sizes)), characters) + 1, wanted.limit or len(sizes))
    rows = await runs(session, test_id, replace(wanted, limit=count), details=details)
    return StoredPage(rows, rows[-1][0].position if rows and count < len(sizes) else None)


def _runs(test_id: str, wanted: RunFilter) -> list[ColumnElement[bool]]:
    conditions = [_work.c.test_id == test_id, _work.c.state == DONE, _work.c.runs > 0, _work.c.position > wanted.after]
    if wanted.position is not None:
        conditions.append(_work.c.position == wanted.position)
    if wanted.subject is not None:
        conditions.append((_work.c.subject == wanted.subject) | _work.c.subject.is_(None))
    return conditions


async def of_stage(session: Session, test_id: str, stage: str) -> tuple[str, JsonObject | None] | None:
    """The state and scores of a stage's first piece of work. None when the test has been deleted."""
    query = select(_work.c.state, _work.c.scores).where(_work.c.test_id == test_id, _work.c.stage == stage)
    row = (await (await session.connection()).execute(query.order_by(_work.c.position).limit(1))).first()
    return (row.state, row.scores) if row else None


async def any_undecided(session: Session, test_id: str) -> bool:
    found = select(exists().where(_work.c.test_id == test_id, _work.c.undecided))
    return bool(await (await session.connection()).scalar(found))


async def any_run_answered(session: Session, test_id: str) -> bool:
    steps = table_of(StepRow)
    has_steps = exists().where(steps.c.test_id == test_id, steps.c.position == _work.c.position)
    measured = (_work.c.state == DONE) & ~_work.c.undecided
    found = exists().where(_work.c.test_id == test_id, _work.c.runs > 0, measured | has_steps)
    return bool(await (await session.connection()).scalar(select(found)))
