"""Statements on corpora and their versions."""

from collections.abc import Sequence

from sqlalchemy.orm import defer
from sqlmodel import col, func, insert, select

from app.domain.base import JsonObject
from app.store.database import Session
from app.store.tables.columns import now
from app.store.tables.corpora import CaseRow, CorpusRow, VersionRow

_CHARACTERS_AT_ONCE = 10_000_000
_WITHOUT_CASES = defer(VersionRow.cases, raiseload=True)  # type: ignore[arg-type]


async def get(session: Session, org: str, corpus_id: str, *, lock: bool = False) -> CorpusRow | None:
    corpus = await session.get(CorpusRow, corpus_id, with_for_update=lock or None)
    return corpus if corpus and corpus.org == org else None


async def named(session: Session, skill_id: str, name: str) -> CorpusRow | None:
    """Locks the row."""
    query = select(CorpusRow).where(CorpusRow.skill_id == skill_id, CorpusRow.name == name)
    return (await session.exec(query.with_for_update())).first()


async def of_skill(session: Session, skill_id: str) -> Sequence[CorpusRow]:
    query = select(CorpusRow).where(CorpusRow.skill_id == skill_id).order_by(col(CorpusRow.name))
    return (await session.exec(query)).all()


async def version(session: Session, corpus_id: str, number: int) -> VersionRow | None:
    """Without its cases."""
    return await session.get(VersionRow, (corpus_id, number), options=[_WITHOUT_CASES])


async def versions(session: Session, corpus_id: str) -> Sequence[VersionRow]:
    """Newest first, and without their cases."""
    query = select(VersionRow).where(VersionRow.corpus_id == corpus_id).order_by(col(VersionRow.number).desc())
    return (await session.exec(query.options(_WITHOUT_CASES))).all()


async def add_version(session: Session, corpus: CorpusRow, digest: str, user: str, summary: JsonObject) -> None:
    """Of the corpus's present cases. The database joins them, so that no huge value passes through this process."""
    in_order = select(CaseRow.content).filter_by(corpus_id=corpus.id).order_by(col(CaseRow.position)).subquery()
    lines = select(func.coalesce(func.aggregate_strings(in_order.c.content, "\n"), "")).scalar_subquery()
    new = {"corpus_id": corpus.id, "number": corpus.version, "digest": digest, "summary": summary}
    await session.exec(insert(VersionRow).values(**new, created_by=user, created_at=now(), cases=lines))


async def cases_of(session: Session, saved: VersionRow) -> list[str] | None:
    """Each as JSON text."""
    lines, start = [""], 1
    while True:
        query = select(func.substr(VersionRow.cases, start, _CHARACTERS_AT_ONCE))
        query = query.where(VersionRow.corpus_id == saved.corpus_id, VersionRow.number == saved.number)
        if (text := (await session.exec(query)).first()) is None:
            return None
        first, *others = text.split("\n")
        lines[-1:] = [lines[-1] + first, *others]
        if len(text) < _CHARACTERS_AT_ONCE:
            return lines
        start += len(text)
