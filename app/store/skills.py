"""Statements on skills, their revisions and their saved tasks and questions."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, and_, case, union_all
from sqlalchemy.orm import defer
from sqlalchemy.orm.attributes import instance_state, set_committed_value
from sqlmodel import col, delete, select

from app.domain.base import JsonObject
from app.domain.skills.text import Scope, SkillPackage, SkillText
from app.store import blobs
from app.store.database import Session, save_if_unique
from app.store.tables.skills import AudienceRow, QuestionSetRow, RevisionRow, SkillRow, TaskRow

_NOT_OWN = col(SkillRow.scope).in_([Scope.ORGANISATION, Scope.BUILT_IN])
_FILE_COLUMNS = {"files", "assets"}
_TEXT_ONLY = [defer(RevisionRow.assets, raiseload=True)]  # type: ignore[arg-type]
_HEADER_ONLY = [*_TEXT_ONLY, *(defer(c, raiseload=True) for c in (RevisionRow.body, RevisionRow.files))]  # type: ignore[arg-type]


async def get(session: Session, org: str, skill_id: str, *, lock: bool = False) -> SkillRow | None:
    skill = await session.get(SkillRow, skill_id, with_for_update=lock or None)
    return skill if skill and skill.org == org else None


async def named(session: Session, org: str, scope: str, mind_id: str, name: str) -> SkillRow | None:
    query = select(SkillRow).filter_by(org=org, scope=scope, mind_id=mind_id, name=name)
    return (await session.exec(query)).first()


async def save(session: Session, skill: SkillRow) -> bool:
    """False if its name is taken. The transaction is then lost, and the row can no longer be read."""
    return await save_if_unique(session, skill)


async def remove(session: Session, skill: SkillRow) -> None:
    await blobs.release_for_skill(session, skill.id)
    await session.delete(skill)


async def audience(session: Session, skill_id: str) -> list[str]:
    query = select(AudienceRow.mind_id).where(AudienceRow.skill_id == skill_id).order_by(AudienceRow.mind_id)
    return list(await session.exec(query))


async def set_audience(session: Session, skill_id: str, mind_ids: Iterable[str]) -> None:
    await session.exec(delete(AudienceRow).filter_by(skill_id=skill_id))
    session.add_all(AudienceRow(skill_id=skill_id, mind_id=mind_id) for mind_id in mind_ids)


async def leave_audience(session: Session, skill_id: str, mind_id: str) -> None:
    await session.exec(delete(AudienceRow).filter_by(skill_id=skill_id, mind_id=mind_id))


async def organisation_and_built_in(session: Session, org: str) -> Sequence[tuple[SkillRow, RevisionRow]]:
    """Each with the header of its newest revision."""
    return await _with_revisions(session, col(SkillRow.revision), and_(col(SkillRow.org) == org, _NOT_OWN), texts=False)


async def reaching(session: Session, org: str, mind_id: str, *, texts: bool) -> Sequence[tuple[SkillRow, RevisionRow]]:
    """Every skill that reaches a Mind, with the revision that it gets: the published one if it is shared."""
    is_shared = and_(col(SkillRow.scope) == Scope.OWN, col(SkillRow.mind_id) != mind_id)
    number = case((is_shared, col(SkillRow.published_revision)), else_=col(SkillRow.revision))
    ids = select(SkillRow.id).where(SkillRow.org == org)
    own = ids.filter_by(scope=Scope.OWN, mind_id=mind_id)
    for_all = ids.where(_NOT_OWN, col(SkillRow.for_all_minds))
    its_org = select(SkillRow.org).where(SkillRow.id == AudienceRow.skill_id).scalar_subquery()
    listed = select(AudienceRow.skill_id).where(AudienceRow.mind_id == mind_id, its_org == org)
    # Joined by OR, these would be tried on every skill of the organisation.
    return await _with_revisions(session, number, col(SkillRow.id).in_(union_all(own, for_all, listed)), texts=texts)


async def _with_revisions(
    session: Session, number: SQLColumnExpression[Any], wanted: ColumnElement[bool], *, texts: bool
) -> Sequence[tuple[SkillRow, RevisionRow]]:
    query = (
        select(SkillRow, RevisionRow)
        .join(RevisionRow, and_(col(RevisionRow.skill_id) == SkillRow.id, col(RevisionRow.number) == number))
        .where(wanted)
        .order_by(col(SkillRow.name), col(SkillRow.created_at))
        .options(*(_TEXT_ONLY if texts else _HEADER_ONLY))
    )
    found = (await session.exec(query)).all()
    await _unpack_files(session, [row for _, row in found])
    return found


async def revision(session: Session, skill_id: str, number: int, *, assets: bool = True) -> RevisionRow | None:
    row = await session.get(
        RevisionRow, (skill_id, number), populate_existing=True, options=() if assets else _TEXT_ONLY
    )
    await _unpack_files(session, [row] if row else [])
    return row


async def _unpack_files(session: Session, rows: Sequence[RevisionRow]) -> None:
    """Large files are stored as blobs. This puts them into the loaded rows, without marking those as changed."""
    loaded = [(row, name) for row in rows for name in _FILE_COLUMNS if name not in instance_state(row).unloaded]
    if digests := {digest for row, name in loaded for digest in blobs.marked_in(getattr(row, name))}:
        contents = await blobs.get(session, digests)
        for row, name in loaded:
            if blobs.marked_in(files := getattr(row, name)):
                set_committed_value(row, name, await asyncio.to_thread(blobs.unpack, files, contents))


async def revision_headers(session: Session, skill_id: str) -> Sequence[RevisionRow]:
    query = select(RevisionRow).where(RevisionRow.skill_id == skill_id).order_by(col(RevisionRow.number).desc())
    return (await session.exec(query.options(*_HEADER_ONLY))).all()


async def add_revision(session: Session, skill: SkillRow, package: SkillPackage, user: str) -> None:
    digest = await asyncio.to_thread(package.digest)
    files = await asyncio.to_thread(blobs.pack, package.model_dump(include=_FILE_COLUMNS))
    content = package.model_dump(exclude={"name", *_FILE_COLUMNS}) | files.value
    session.add(RevisionRow(skill_id=skill.id, number=skill.revision, digest=digest, created_by=user, **content))
    await blobs.put_for_skill(session, skill.id, files.contents)


def text_of(skill: SkillRow, row: RevisionRow) -> SkillText:
    """It has only the parts that the row was read with."""
    return package_of(skill, row).text()


def package_of(skill: SkillRow, row: RevisionRow) -> SkillPackage:
    names = SkillPackage.model_fields.keys() - {"name"} - instance_state(row).unloaded
    fields: JsonObject = {"name": skill.name, "body": ""} | {name: getattr(row, name) for name in names}
    return SkillPackage.model_construct(**fields)


async def tasks_of(session: Session, skill_id: str) -> Sequence[TaskRow]:
    query = select(TaskRow).where(TaskRow.skill_id == skill_id).order_by(col(TaskRow.position))
    return (await session.exec(query)).all()


async def task(session: Session, skill_id: str, task_id: str) -> TaskRow | None:
    row = await session.get(TaskRow, task_id)
    return row if row and row.skill_id == skill_id else None


async def remove_tasks(session: Session, skill_id: str) -> None:
    await session.exec(delete(TaskRow).where(col(TaskRow.skill_id) == skill_id))


async def questions_of(session: Session, skill_id: str) -> list[JsonObject] | None:
    """None if no list was ever saved."""
    row = await session.get(QuestionSetRow, skill_id)
    return row.questions if row else None


async def save_questions(session: Session, skill_id: str, questions: list[JsonObject]) -> None:
    await session.merge(QuestionSetRow(skill_id=skill_id, questions=questions))


async def tests_of(session: Session, mind_id: str, org: str) -> tuple[Sequence[TaskRow], Sequence[QuestionSetRow]]:
    """The saved tasks and questions of all a Mind's own skills."""
    own = select(SkillRow.id).filter_by(org=org, scope=Scope.OWN, mind_id=mind_id)
    tasks = await session.exec(select(TaskRow).where(col(TaskRow.skill_id).in_(own)).order_by(col(TaskRow.position)))
    questions = await session.exec(select(QuestionSetRow).where(col(QuestionSetRow.skill_id).in_(own)))
    return tasks.all(), questions.all()
