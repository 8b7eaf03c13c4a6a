"""Statements that read and delete captured sessions."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, literal, select, tuple_
from sqlmodel import col, delete, func

from app.domain.corpora.sessions import CapturedSession, ChatContext, SkillLoad
from app.domain.transcript import Transcript
from app.store.database import Session
from app.store.tables.columns import table_of
from app.store.tables.sessions import LoadRow, ReplacementRow, SessionRow, UploadRow

_SESSIONS = table_of(SessionRow).c
_LOADS = table_of(LoadRow).c
_HEAD = (_SESSIONS.key, _SESSIONS.id, _SESSIONS.requester, _SESSIONS.time, _SESSIONS.request, _SESSIONS.context)

Condition = ColumnElement[bool]


@dataclass(frozen=True, slots=True)
class SessionFilter:
    since: datetime | None = None
    until: datetime | None = None
    requester: str | None = None
    ids: Collection[str] | None = None
    skill: str | None = None
    revision: int | None = None
    """With `skill`: the revision of it that was loaded."""


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def of_mind(org: str, mind_id: str, wanted: SessionFilter | None = None) -> Condition:
    """Holds for the Mind's sessions, leaving out those of an upload that has not finished."""
    wanted = wanted or SessionFilter()
    conditions = [visible()]
    if wanted.ids is None:
        conditions += [_SESSIONS.org == org, _SESSIONS.mind_id == mind_id]
    else:
        conditions.append(_SESSIONS.address.in_([digest(org, mind_id, id) for id in wanted.ids]))
    if wanted.since:
        conditions.append(_SESSIONS.time >= wanted.since)
    if wanted.until:
        conditions.append(_SESSIONS.time < wanted.until)
    if wanted.requester is not None:
        conditions.append(_SESSIONS.requester == wanted.requester)
    if wanted.skill is not None:
        conditions.append(_loaded(wanted.skill, wanted.revision))
    return and_(*conditions)


def visible() -> Condition:
    unfinished = select(col(UploadRow.id)).where(~col(UploadRow.finished))
    return _SESSIONS.upload_id.not_in(unfinished) & ~replaced()


def replaced() -> Condition:
    return _SESSIONS.key.in_(select(col(ReplacementRow.session_key)).join(UploadRow).where(col(UploadRow.finished)))


def is_load_of(skill: str) -> Condition:
    """`is_same_skill`, in SQL."""
    return (_LOADS.name == skill) | _LOADS.name.endswith(f":{skill}", autoescape=True)


def _loaded(skill: str, revision: int | None) -> Condition:
    """Not IN or EXISTS: until its statistics know of a new upload, PostgreSQL joins those by trying every pair."""
    loads = select(_LOADS.position).where(_LOADS.session_key == _SESSIONS.key, is_load_of(skill))
    if revision is not None:
        loads = loads.where(_LOADS.revision == revision)
    return loads.limit(1).scalar_subquery().is_not(None)


async def count(session: Session, which: Condition) -> int:
    return await session.scalar(select(func.count(_SESSIONS.key)).where(which)) or 0


async def newest(
    session: Session,
    which: Condition,
    limit: int,
    *,
    before: tuple[datetime, str] | None = None,
    transcripts: bool = False,
) -> Sequence[Row[Any]]:
    """Rows of all but the transcript, unless asked. `before` is the time and key that the last page ended on."""
    query = select(*_HEAD, *[_SESSIONS.transcript] * transcripts).where(which)
    if before:
        time, key = before
        query = query.where(tuple_(_SESSIONS.time, _SESSIONS.key) < tuple_(literal(time, _SESSIONS.time.type), key))
    query = query.order_by(_SESSIONS.time.desc(), _SESSIONS.key.desc()).limit(limit)
    return (await (await session.connection()).execute(query)).all()


async def whole(session: Session, which: Condition, limit: int) -> list[CapturedSession]:
    """The newest sessions, with their transcripts."""
    rows = await newest(session, which, limit, transcripts=True)
    loads = await loads_of(session, [row.key for row in rows])
    return [
        CapturedSession(
            id=row.id,
            requester=row.requester,
            time=row.time,
            skills_loaded=loads[row.key],
            transcript=await asyncio.to_thread(Transcript.model_validate_json, row.transcript),
            context=ChatContext.model_validate_json(row.context),
        )
        for row in rows
    ]


async def loads_of(session: Session, keys: Collection[str]) -> dict[str, list[SkillLoad]]:
    query = select(_LOADS.session_key, _LOADS.name, _LOADS.revision).where(_LOADS.session_key.in_(keys))
    loads = defaultdict(list)
    for key, name, revision in await (await session.connection()).execute(query.order_by(_LOADS.position)):
        loads[key].append(SkillLoad(name=name, revision=revision))
    return loads


async def some_keys(session: Session, which: Condition, limit: int) -> Sequence[str]:
    return list(await (await session.connection()).scalars(select(_SESSIONS.key).where(which).limit(limit)))


async def remove(session: Session, keys: Collection[str]) -> int:
    return (await session.exec(delete(table_of(SessionRow)).where(_SESSIONS.key.in_(keys)))).rowcount
