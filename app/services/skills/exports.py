"""A skill's revision and its saved tests as files."""

import asyncio
from typing import Literal

from app.domain.access import Caller
from app.domain.evaluation.spec import Spec
from app.domain.grading.tasks import Question
from app.domain.pieces import encoded
from app.formats.files import Download
from app.formats.readers.saved_tests import SavedTests, with_tests
from app.formats.readers.skill_markdown import SKILL_FILE, write_skill_markdown
from app.formats.readers.skills import write_skill_zip
from app.formats.readers.tasks import write_tasks
from app.services.context import Services
from app.services.skills.access import skill_to_read
from app.services.skills.revisions import find_revision
from app.services.skills.tasks import saved_tasks
from app.store import evaluations, skills
from app.store.database import Session
from app.store.tables.skills import SkillRow

SkillFormat = Literal["zip", "markdown"]


async def export_skill(
    services: Services, caller: Caller, skill_id: str, revision: int | None, form: SkillFormat
) -> Download:
    async with services.database.read() as session:
        skill = await skill_to_read(session, caller, skill_id)
        package = skills.package_of(skill, await find_revision(session, skill, revision))
        saved = await saved_tests(session, skill)
    if form == "zip":
        package = await asyncio.to_thread(with_tests, package, saved)
        return Download(f"{package.name}.zip", "application/zip", await asyncio.to_thread(write_skill_zip, package))
    return Download(SKILL_FILE, "text/markdown", (await asyncio.to_thread(write_skill_markdown, package)).encode())


async def export_tasks(services: Services, caller: Caller, skill_id: str) -> Download:
    async with services.database.read() as session:
        await skill_to_read(session, caller, skill_id)
        tasks = await saved_tasks(session, skill_id)
    return Download("tasks.yaml", "application/yaml", await asyncio.to_thread(lambda: encoded([write_tasks(tasks)])))


async def saved_tests(session: Session, skill: SkillRow) -> SavedTests:
    tasks, questions = await saved_tasks(session, skill.id), await skills.questions_of(session, skill.id)
    row = await evaluations.spec_of(session, skill.id)
    return SavedTests(
        tasks=tasks if tasks or skill.tasks_were_deleted else None,
        questions=None if questions is None else list(map(Question.model_validate, questions)),
        spec=Spec.model_validate(row.spec) if row else None,
        spec_was_deleted=skill.spec_was_deleted and row is None,
    )
