"""Statements on Minds."""

from collections.abc import Collection, Sequence

from sqlmodel import col, delete, select

from app.store.database import Session, save_if_unique, upsert
from app.store.tables.approvals import ApprovalRow
from app.store.tables.corpora import CorpusRow
from app.store.tables.sessions import SessionRow, UploadRow
from app.store.tables.skills import AudienceRow, MindRow, PastNameRow, SkillRow
from app.store.tables.tests import EstimateRow


async def get(session: Session, org: str, mind_id: str, *, lock: bool = False) -> MindRow | None:
    return await session.get(MindRow, (org, mind_id), with_for_update=lock or None)


async def of_organisation(session: Session, org: str, among: Collection[str] | None) -> Sequence[MindRow]:
    query = select(MindRow).where(MindRow.org == org).order_by(col(MindRow.id))
    return (await session.exec(query if among is None else query.where(col(MindRow.id).in_(among)))).all()


async def save(session: Session, mind: MindRow) -> None:
    await upsert(session, MindRow, mind.model_dump())


async def add(session: Session, mind: MindRow) -> bool:
    """False if its id is taken, which no lock can rule out while there is no row. The transaction is then lost."""
    return await save_if_unique(session, mind)


async def ids_among(session: Session, org: str, wanted: Collection[str]) -> set[str]:
    return set(await session.exec(select(MindRow.id).where(MindRow.org == org, col(MindRow.id).in_(wanted))))


async def any_own_skill(session: Session, org: str, mind_id: str) -> SkillRow | None:
    return (await session.exec(select(SkillRow).filter_by(org=org, mind_id=mind_id).limit(1).with_for_update())).first()


async def remove(session: Session, org: str, mind_id: str) -> None:
    """With everything that names it but its tests and its own skills, which must be gone."""
    for row in (ApprovalRow, EstimateRow, CorpusRow, PastNameRow, SessionRow, UploadRow):
        await session.exec(delete(row).filter_by(org=org, mind_id=mind_id))
    of_the_organisation = col(AudienceRow.skill_id).in_(select(SkillRow.id).where(SkillRow.org == org))
    await session.exec(delete(AudienceRow).where(col(AudienceRow.mind_id) == mind_id, of_the_organisation))
    await session.exec(delete(MindRow).filter_by(org=org, id=mind_id))
