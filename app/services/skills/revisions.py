"""A skill's numbered revisions, which never change."""

from collections.abc import Iterable

from app.domain.access import Caller
from app.domain.edits import edit_conflict
from app.domain.errors import BadInput, NotFound
from app.domain.skills.text import NewRevision, SkillPackage, diff
from app.domain.skills.views import RevisionDiff, RevisionSummary, RevisionView, SavedRevision
from app.services.context import Services
from app.services.skills.access import access_to, skill_to_change, skill_to_read
from app.services.threads import compute
from app.store import skills
from app.store.database import Session
from app.store.tables.skills import RevisionRow, SkillRow


async def save_revision(
    services: Services, caller: Caller, skill_id: str, edit: NewRevision, base: str | None
) -> SavedRevision:
    async with services.database.write() as session:
        skill = await skill_to_change(session, caller, skill_id, base=base)
        if edit.base_revision not in (None, skill.revision):
            raise edit_conflict(f"The skill {skill.name}", (await access_to(session, caller, skill)).etag)
        require_exportable(edit.files or {})
        newest = skills.package_of(skill, await find_revision(session, skill))
        return await append_revision(session, caller, skill, newest.model_copy(update=edit.changes()))


async def list_revisions(services: Services, caller: Caller, skill_id: str) -> list[RevisionSummary]:
    async with services.database.read() as session:
        await skill_to_read(session, caller, skill_id)
        return [_summary(row) for row in await skills.revision_headers(session, skill_id)]


async def get_revision(services: Services, caller: Caller, skill_id: str, number: int) -> RevisionView:
    async with services.database.read() as session:
        row = await find_revision(session, await skill_to_read(session, caller, skill_id), number, assets=False)
    return RevisionView(
        **dict(_summary(row)), body=row.body, files=row.files, front_matter=row.front_matter, digest=row.digest
    )


async def diff_revisions(services: Services, caller: Caller, skill_id: str, old: int, new: int) -> RevisionDiff:
    async with services.database.read() as session:
        skill = await skill_to_read(session, caller, skill_id)
        before, after = [skills.text_of(skill, await find_revision(session, skill, n)) for n in (old, new)]
    return RevisionDiff(old=old, new=new, diff=await compute(caller, diff, before, after))


async def append_revision(session: Session, caller: Caller, skill: SkillRow, package: SkillPackage) -> SavedRevision:
    """The skill's row must be locked."""
    changed = dict(package) != dict(skills.package_of(skill, await find_revision(session, skill)))
    if changed:
        skill.revision += 1
        await skills.add_revision(session, skill, package, caller.user)
    return SavedRevision(revision=skill.revision, created=changed)


async def find_revision(
    session: Session, skill: SkillRow, number: int | None = None, *, assets: bool = True
) -> RevisionRow:
    """By default the newest."""
    row = await skills.revision(session, skill.id, skill.revision if number is None else number, assets=assets)
    if row is None:
        raise NotFound(f"The skill has no revision {number}; its newest is {skill.revision}.")
    return row


def require_exportable(paths: Iterable[str]) -> None:
    if any(path.lower() == "skill.md" for path in paths):
        raise BadInput.at("files", "SKILL.md is the skill itself, so give this file another name")


def _summary(row: RevisionRow) -> RevisionSummary:
    return RevisionSummary(
        revision=row.number,
        title=row.title,
        description=row.description,
        created_by=row.created_by,
        created_at=row.created_at,
    )
