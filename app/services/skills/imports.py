"""Skills and their tests from uploaded files. An import is saved whole or not at all."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from app.domain.access import Caller, Permission
from app.domain.edits import ABSENT, require_unchanged
from app.domain.errors import BadInput, Refusal
from app.domain.evaluation.spec import Spec
from app.domain.grading.tasks import Question, Task
from app.domain.guards import printable
from app.domain.skills.text import Scope, SkillPackage
from app.domain.skills.views import ImportedSkill, ImportedTasks, ParsedQuestions, TaskView
from app.domain.words import counted
from app.formats.files import Upload
from app.formats.readers.documents import Document, Loaded, naming
from app.formats.readers.questions import find_questions, read_questions
from app.formats.readers.saved_tests import with_tests
from app.formats.readers.skill_markdown import SKILL_FILE, read_skill_markdown
from app.formats.readers.skills import read_skill_zip
from app.formats.readers.specs import find_spec
from app.formats.readers.tasks import find_tasks, read_tasks_of, trim_tasks
from app.services.context import Services
from app.services.evaluations.specs import set_spec
from app.services.minds import find_mind
from app.services.skills.access import access_to, skill_access, skill_to_change
from app.services.skills.exports import saved_tests
from app.services.skills.questions import saved_questions, set_questions
from app.services.skills.revisions import append_revision, find_revision
from app.services.skills.skills import add_skill
from app.services.skills.tasks import require_tasks_unchanged, saved_tasks, set_tasks, task_limits, validate_tasks
from app.services.skills.views import describe_skill
from app.services.threads import compute
from app.store import evaluations, skills
from app.store.database import Session
from app.store.tables.skills import SkillRow

T = TypeVar("T")

_QUESTIONS = "The skill's questions were not saved"
_SPEC = "The skill's eval spec was not saved"


@dataclass(frozen=True, slots=True)
class ImportOptions:
    replace: bool = False
    """Delete the saved tasks, questions or criteria that a file of them does not have."""
    trim: bool = False
    """Leave out what is over a limit, in place of refusing the file."""


async def import_skill(
    services: Services, caller: Caller, mind_id: str, upload: Upload, options: ImportOptions | None, base: str | None
) -> ImportedSkill:
    """With no `options`, the skill's own tests are not read."""
    async with services.database.read() as session:
        await find_mind(session, caller, mind_id)
        caller.require_to_change(mind_id, Permission.EDIT)
    read = read_skill_zip if upload.is_zip else read_skill_markdown
    package = await compute(caller, read, upload.content, upload.filename)
    found = await compute(caller, find_tasks, package.value) if options else None
    notes, tasks = package.notes + (found.notes if found else []), None
    if options and found:
        await compute(caller, _validate, services, upload, found.value, options)
    questions = await compute(caller, _read_or_note, find_questions, package.value, _QUESTIONS) if options else None
    spec = await compute(caller, _read_or_note, find_spec, package.value, _SPEC) if options else None
    exported = await _revision_exported_as(services, caller, mind_id, package.value) if upload.is_zip else None
    async with services.database.write() as session:
        await find_mind(session, caller, mind_id, lock=True)
        skill, before = await _save_package(
            session, caller, mind_id, package.value, base, exported, whole=upload.is_zip
        )
        if options and found and found.value:
            with naming(upload.filename):
                saved = await _save_tasks(services, session, skill, found.value, options)
            notes, tasks = notes + saved.notes, saved.value
        if options and questions:
            notes += await _save_questions(services, session, skill, questions, options)
        if options and spec:
            notes += await _save_spec(session, caller, skill, spec, options)
        view = await describe_skill(session, await access_to(session, caller, skill))
    return ImportedSkill(
        **dict(view), created=not before, revision_added=view.revision > before, tasks=tasks, notes=notes
    )


async def import_tasks(
    services: Services, caller: Caller, skill_id: str, upload: Upload, options: ImportOptions, base: str | None
) -> ImportedTasks:
    async with services.database.read() as session:
        access = await skill_access(session, caller, skill_id)
        access.require_to_change()
        package = skills.package_of(access.skill, await find_revision(session, access.skill))
    found = await compute(caller, read_tasks_of, package, upload.content, upload.filename)
    await compute(caller, _validate, services, upload, found.value, options)
    async with services.database.write() as session:
        skill = await skill_to_change(session, caller, skill_id)
        await require_tasks_unchanged(session, skill, base)
        with naming(upload.filename):
            if not found.value:
                raise BadInput("the file holds no tasks")
            saved = await _save_tasks(services, session, skill, found.value, options)
    return ImportedTasks(items=saved.value, notes=found.notes + saved.notes)


async def parse_questions(
    services: Services, caller: Caller, upload: Upload, skill_name: str, *, trim: bool
) -> ParsedQuestions:
    caller.require(Permission.VIEW)
    found = await compute(caller, read_questions, upload.content, upload.filename, skill_name)
    with naming(upload.filename):
        fitted = _fit_questions(services, found.value, trim=trim)
    return ParsedQuestions(items=fitted.value, notes=found.notes + fitted.notes)


def _read_or_note(
    find: Callable[[SkillPackage], Loaded[T] | None], package: SkillPackage, unsaved: str
) -> Loaded[T | None] | None:
    """A file that cannot be read or saved stays in the skill, and does not keep the skill out."""
    try:
        found = find(package)
    except Refusal as refusal:
        return Loaded(None, [f"{unsaved}: {refusal.detail}"])
    return Loaded(found.value, found.notes) if found and found.value else None


async def _revision_exported_as(
    services: Services, caller: Caller, mind_id: str, package: SkillPackage
) -> tuple[str, int] | None:
    """The skill's id and newest revision, if `package` is that with its saved tests written in. It then adds none."""
    async with services.database.read() as session:
        skill = await skills.named(session, caller.org, Scope.OWN, mind_id, package.name)
        if skill is None:
            return None
        newest = skills.package_of(skill, await find_revision(session, skill))
        saved = None if dict(package) == dict(newest) else await saved_tests(session, skill)
    exported = await compute(caller, with_tests, newest, saved) if saved else newest
    return (skill.id, skill.revision) if dict(package) == dict(exported) else None


async def _save_package(
    session: Session,
    caller: Caller,
    mind_id: str,
    package: SkillPackage,
    base: str | None,
    exported: tuple[str, int] | None,
    *,
    whole: bool,
) -> tuple[SkillRow, int]:
    """The skill, and its revision before the import: 0 if it is new."""
    namesake = await skills.named(session, caller.org, Scope.OWN, mind_id, package.name)
    if namesake is None:
        require_unchanged(base, ABSENT, f"The skill {package.name}")
        skill = SkillRow(org=caller.org, scope=Scope.OWN, mind_id=mind_id, name=package.name)
        await add_skill(session, caller, skill, package)
        return skill, 0
    # Forgotten, so that it is read again under its lock.
    session.expunge(namesake)
    skill = await skill_to_change(session, caller, namesake.id, base=base)
    before = skill.revision
    if not whole:
        package = _with_other_files(package, skills.package_of(skill, await find_revision(session, skill)))
    if exported != (skill.id, before):
        await append_revision(session, caller, skill, package)
    return skill, before


def _with_other_files(markdown: SkillPackage, saved: SkillPackage) -> SkillPackage:
    assets = {path: content for path, content in saved.assets.items() if path != SKILL_FILE}
    return markdown.model_copy(update={"files": saved.files, "assets": assets | markdown.assets})


def _validate(services: Services, upload: Upload, tasks: list[Task], options: ImportOptions) -> None:
    with naming(upload.filename):
        validate_tasks(services, trim_tasks(tasks, task_limits(services)).value if options.trim else tasks)


async def _save_tasks(
    services: Services, session: Session, skill: SkillRow, new: list[Task], options: ImportOptions
) -> Loaded[list[TaskView]]:
    wanted = _merged(await saved_tasks(session, skill.id), new, lambda task: task.title, "task", options)
    fitted = trim_tasks(wanted.value, task_limits(services)) if options.trim else Loaded(wanted.value)
    return Loaded(await set_tasks(services, session, skill, fitted.value), fitted.notes + wanted.notes)


async def _save_questions(
    services: Services, session: Session, skill: SkillRow, found: Loaded[list[Question] | None], options: ImportOptions
) -> list[str]:
    """Gives the notes."""
    if found.value is None:
        return found.notes
    saved = await saved_questions(session, skill.id)
    try:
        wanted = _merged(saved, found.value, lambda question: question.text, "question", options)
        fitted = _fit_questions(services, wanted.value, trim=options.trim)
        await set_questions(services, session, skill, fitted.value)
    except Refusal as refusal:
        return [f"{_QUESTIONS}: {refusal.detail}"]
    return found.notes + wanted.notes + fitted.notes


async def _save_spec(
    session: Session, caller: Caller, skill: SkillRow, found: Loaded[Spec | None], options: ImportOptions
) -> list[str]:
    """Gives the notes."""
    if found.value is None:
        return found.notes
    row = await evaluations.spec_of(session, skill.id)
    saved = Spec.model_validate(row.spec) if row else None
    if found.value == saved:
        return []
    try:
        criteria = _merged(
            saved.criteria if saved else [], found.value.criteria, lambda each: each.rule_id, "rule", options
        )
        await set_spec(session, caller, skill, Document({"criteria": criteria.value}, "spec").validate(Spec))
    except Refusal as refusal:
        return [f"{_SPEC}: {refusal.detail}"]
    return found.notes + criteria.notes


def _fit_questions(services: Services, questions: list[Question], *, trim: bool) -> Loaded[list[Question]]:
    limit = services.settings.max_questions
    kept, surplus = questions[:limit], questions[limit:]
    if surplus and not trim:
        raise BadInput(f"{len(questions)} questions are over the limit of {limit} (SKILLTRIAL_MAX_QUESTIONS)")
    left_out = [f'Left out "{printable(each.text)}": the limit on questions is {limit}.' for each in surplus]
    return Loaded(kept, left_out)


def _merged(
    saved: list[T], new: list[T], name_of: Callable[[T], str], noun: str, options: ImportOptions
) -> Loaded[list[T]]:
    """A new item replaces the saved one of its name, in its place, so that trimming takes from what is new."""
    named: defaultdict[str, list[T]] = defaultdict(list)
    for item in new:
        named[name_of(item)].append(item)
    others = [item for item in saved if name_of(item) not in named]
    changed = [item for item in saved if name_of(item) in named and item not in named[name_of(item)]]
    notes = [f'Replaced the saved {noun} "{printable(name_of(item))}".' for item in changed]
    if others:
        notes.append(f"{'Deleted' if options.replace else 'Kept'} {counted(len(others), f'other saved {noun}')}.")
    if options.replace or new == saved:
        return Loaded(new, notes)
    places = {name_of(item): place for place, item in enumerate(saved)}
    return Loaded(sorted(others + new, key=lambda item: places.get(name_of(item), len(saved))), notes)
