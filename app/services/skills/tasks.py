"""A skill's saved tasks."""

import asyncio
from collections.abc import Sequence

from app.domain.access import Caller
from app.domain.benchmark.plan import reference_queries
from app.domain.edits import etag_of, require_unchanged
from app.domain.errors import BadInput, NotFound
from app.domain.grading.tasks import Limits, Task, advise, enforce_limits
from app.domain.skills.views import SavedTasks, TaskView
from app.services.context import Services
from app.services.skills.access import skill_access, skill_to_change, skill_to_read
from app.services.threads import compute
from app.store import skills
from app.store.database import Session
from app.store.tables.skills import SkillRow, TaskRow


async def list_tasks(services: Services, caller: Caller, skill_id: str) -> SavedTasks:
    async with services.database.read() as session:
        return await _saved(session, await skill_to_read(session, caller, skill_id))


async def add_task(services: Services, caller: Caller, skill_id: str, task: Task) -> TaskView:
    await _require_to_change(services, caller, skill_id)
    await compute(caller, _validate_one, services, task)
    async with services.database.write() as session:
        skill = await skill_to_change(session, caller, skill_id)
        saved = await skills.tasks_of(session, skill_id)
        enforce_limits([*(Task.model_validate(row.task) for row in saved), task], task_limits(services))
        row = TaskRow(skill_id=skill_id, position=saved[-1].position + 1 if saved else 0, task=task.model_dump())
        session.add(row)
    return _view(row, skill)


async def replace_task(
    services: Services, caller: Caller, skill_id: str, task_id: str, task: Task, base: str | None
) -> TaskView:
    await _require_to_change(services, caller, skill_id)
    await compute(caller, _validate_one, services, task)
    async with services.database.write() as session:
        skill = await skill_to_change(session, caller, skill_id)
        row = await _to_change(session, skill_id, task_id, base)
        row.task = task.model_dump()
    return _view(row, skill)


async def replace_all_tasks(
    services: Services, caller: Caller, skill_id: str, new: Sequence[Task], base: str | None
) -> SavedTasks:
    await _require_to_change(services, caller, skill_id)
    await compute(caller, validate_tasks, services, new)
    async with services.database.write() as session:
        skill = await skill_to_change(session, caller, skill_id)
        await require_tasks_unchanged(session, skill, base)
        return _as_set(await set_tasks(services, session, skill, new))


async def delete_task(services: Services, caller: Caller, skill_id: str, task_id: str, base: str | None) -> None:
    async with services.database.write() as session:
        skill = await skill_to_change(session, caller, skill_id)
        await session.delete(await _to_change(session, skill_id, task_id, base))
        skill.tasks_were_deleted = True


async def set_tasks(services: Services, session: Session, skill: SkillRow, new: Sequence[Task]) -> list[TaskView]:
    """The skill's row must be locked, and new tasks must have passed `validate_tasks`."""
    await asyncio.to_thread(enforce_limits, new, task_limits(services))
    await skills.remove_tasks(session, skill.id)
    skill.tasks_were_deleted = not new
    dumps = await asyncio.to_thread(lambda: [task.model_dump() for task in new])
    rows = [TaskRow(skill_id=skill.id, position=index, task=dump) for index, dump in enumerate(dumps)]
    views = await asyncio.to_thread(lambda: [_view(row, skill, task) for row, task in zip(rows, new, strict=True)])
    session.add_all(rows)
    return views


async def require_tasks_unchanged(session: Session, skill: SkillRow, base: str | None) -> None:
    if base:
        require_unchanged(base, (await _saved(session, skill)).etag, "The list of tasks")


async def saved_tasks(session: Session, skill_id: str) -> list[Task]:
    return [Task.model_validate(row.task) for row in await skills.tasks_of(session, skill_id)]


def validate_tasks(services: Services, new: Sequence[Task]) -> None:
    """Parsing SQL can take seconds, so call it on a thread and outside any transaction."""
    enforce_limits(new, task_limits(services))
    for number, task in enumerate(new):
        _require_reads(services, task, f"tasks[{number}].")


def task_limits(services: Services) -> Limits:
    return Limits(services.settings.max_tasks, services.settings.max_judged_checks)


async def _require_to_change(services: Services, caller: Caller, skill_id: str) -> None:
    async with services.database.read() as session:
        (await skill_access(session, caller, skill_id)).require_to_change()


def _validate_one(services: Services, task: Task) -> None:
    enforce_limits([task], task_limits(services), "checks")
    _require_reads(services, task, "")


def _require_reads(services: Services, task: Task, prefix: str) -> None:
    for _, index, query in reference_queries([task]):
        try:
            services.sources.require_read_only(query.sql, query.source)
        except BadInput as refusal:
            raise BadInput.at(f"{prefix}checks[{index}].sql", refusal.detail) from None


async def _to_change(session: Session, skill_id: str, task_id: str, base: str | None) -> TaskRow:
    row = await skills.task(session, skill_id, task_id)
    if row is None:
        raise NotFound(f"The skill has no task {task_id}.")
    require_unchanged(base, etag_of(row.task), "The task")
    return row


async def _saved(session: Session, skill: SkillRow) -> SavedTasks:
    rows = await skills.tasks_of(session, skill.id)
    return _as_set(await asyncio.to_thread(lambda: [_view(row, skill) for row in rows]))


def _as_set(tasks: list[TaskView]) -> SavedTasks:
    return SavedTasks(items=tasks, etag=etag_of([task.etag for task in tasks]))


def _view(row: TaskRow, skill: SkillRow, parsed: Task | None = None) -> TaskView:
    task = parsed or Task.model_validate(row.task)
    return TaskView(id=row.id, etag=etag_of(row.task), advice=advise(task, skill.name), **dict(task))
