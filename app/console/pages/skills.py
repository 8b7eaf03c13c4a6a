from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from fastapi import Depends, Request, Response

from app.console.routing import Id, QueryNumber, Visit, Visiting, guard_mirror, page_router, posted
from app.domain.access import Permission
from app.domain.base import Identifier, JsonObject
from app.domain.errors import NotFound
from app.domain.grading.tasks import Task
from app.domain.guards import MAX_JSON_BYTES, MAX_UPLOAD_BYTES
from app.domain.minds import Mind
from app.domain.pieces import size_of
from app.domain.skills.drafts import DraftedTasks
from app.domain.skills.text import Scope
from app.domain.skills.views import SkillView
from app.domain.trigger.result import ProbingResult, TuningResult
from app.services import minds
from app.services.corpora import corpora
from app.services.evaluations import proposals, specs
from app.services.kinds.base import KindFilter
from app.services.skills import questions, revisions, skills, tasks
from app.services.testing import tests
from app.services.testing.access import still_there
from app.services.testing.tests import TestView

router = page_router("/minds/{mind}/skills/{skill}")
without_mind = page_router("/skills/{skill}")
"""For an organisation's or a built-in skill, which may apply to none of the caller's Minds."""

_TESTED = (Scope.OWN, Scope.ORGANISATION)
_OWNED = (*_TESTED, Scope.BUILT_IN)


class SkillTab(NamedTuple):
    title: str
    scopes: Collection[Scope]
    needs_mind: bool = True


SECTIONS = {
    "": SkillTab("Editor", list(Scope), needs_mind=False),
    "/revisions": SkillTab("Revisions", _OWNED, needs_mind=False),
    "/results": SkillTab("Results", _TESTED),
    "/tasks": SkillTab("Test tasks", _TESTED),
    "/trigger": SkillTab("Trigger test", [Scope.OWN]),
    "/corpora": SkillTab("Corpora", [Scope.OWN]),
    "/evaluation": SkillTab("Evaluation", _TESTED),
    "/improvements": SkillTab("Improvements", _TESTED),
    "/sharing": SkillTab("Sharing", list(Scope), needs_mind=False),
}


@dataclass(frozen=True, slots=True)
class SkillVisit(Visit):
    mind: Mind | None
    skill: SkillView

    @property
    def mind_id(self) -> str:
        return self.mind.id if self.mind else ""

    async def section(self, name: str, tab: str, **context: object) -> Response:
        tabs = {
            address: section.title
            for address, section in SECTIONS.items()
            if self.skill.scope in section.scopes and (self.mind or not section.needs_mind)
        }
        if tab not in tabs:
            raise NotFound(f"A skill of this kind has no page “{SECTIONS[tab].title}”.")
        if not self.caller.has(Permission.SESSIONS):
            tabs.pop("/corpora", None)
        page = f"skills/{name}.html"
        return await self.page(page, mind=self.mind, skill=self.skill, tabs=tabs, tab=tab, **context)


async def _skill_visit(visit: Visiting, skill: Id, mind: Identifier | None = None) -> SkillVisit:
    seen = await skills.get_skill(visit.services, visit.caller, skill, mind)
    mind_id = mind or (seen.mind_id if seen.scope == Scope.OWN else None)
    seen_from = await minds.get_mind(visit.services, visit.caller, mind_id) if mind_id else None
    return SkillVisit(visit.services, visit.caller, seen_from, guard_mirror(seen))


AtSkill = Annotated[SkillVisit, Depends(_skill_visit)]


@router.get("")
@without_mind.get("")
async def editor(visit: AtSkill) -> Response:
    return await visit.section("editor", "", files_fit=size_of(visit.skill.files, MAX_JSON_BYTES) <= MAX_JSON_BYTES)


@router.get("/revisions")
@without_mind.get("/revisions")
async def history(visit: AtSkill, old: QueryNumber = None, new: QueryNumber = None) -> Response:
    found = await revisions.list_revisions(visit.services, visit.caller, visit.skill.id)
    new = new or visit.skill.revision
    changes = await revisions.diff_revisions(visit.services, visit.caller, visit.skill.id, old or max(1, new - 1), new)
    return await visit.section("revisions", "/revisions", revisions=found, changes=changes)


@router.get("/results")
async def results(visit: AtSkill, show: KindFilter = "all") -> Response:
    found = await tests.list_skill_tests(visit.services, visit.caller, visit.skill.id, show, seen_from=visit.mind_id)
    return await visit.section("results", "/results", tests=await visit.with_controls(found), show=show)


@router.get("/tasks")
async def saved_tasks(visit: AtSkill) -> Response:
    found, may = await tasks.list_tasks(visit.services, visit.caller, visit.skill.id), visit.skill.actions
    limits = tasks.task_limits(visit.services)
    return await visit.section(
        "tasks",
        "/tasks",
        tasks=found,
        limits=limits,
        add=may["edit"].given(len(found.items) < limits.max_tasks, f"A skill has at most {limits.max_tasks} tasks."),
        benchmark=may["benchmark"].given(found.items, "Add a task first."),
    )


@router.get("/tasks/new")
async def new_task(visit: AtSkill) -> Response:
    return await visit.section("task", "/tasks", task=None, values=None)


@router.get("/tasks/{task}")
async def edit_task(visit: AtSkill, task: Id) -> Response:
    for saved in (await tasks.list_tasks(visit.services, visit.caller, visit.skill.id)).items:
        if saved.id == task:
            values = saved.model_dump(include=set(Task.model_fields))
            return await visit.section("task", "/tasks", task=saved, values=values)
    raise NotFound(f"The skill has no task {task}.")


@router.post("/drafted-tasks")
async def drafted_tasks(visit: AtSkill, request: Request) -> Response:
    drafted = await posted(request, DraftedTasks, MAX_UPLOAD_BYTES)
    return await visit.section("drafted_tasks", "/tasks", drafted=drafted)


@router.get("/trigger")
async def trigger_form(visit: AtSkill, again: Identifier | None = None, corpus: Identifier | None = None) -> Response:
    services, caller = visit.services, visit.caller
    found = await corpora.list_corpora(services, caller, visit.skill.id) if caller.has(Permission.SESSIONS) else []
    given = _request_of(await tests.get_test(services, caller, again)) if again else {"corpus_id": corpus}
    return await visit.section(
        "trigger",
        "/trigger",
        corpora=found,
        repeated=given.pop("questions", None),
        given=given,
        saved=await questions.list_questions(services, caller, visit.skill.id),
        most=services.settings.max_questions,
    )


def _request_of(test: TestView) -> JsonObject:
    result = test.result
    if not isinstance(result, ProbingResult) or not result.descriptions:
        raise NotFound("That test has no questions to run again.")
    seed = result.seed if isinstance(result, TuningResult) else None
    request: JsonObject = {"probes": result.probes, "steps": result.steps, "seed": seed or 0}
    if result.corpus:
        turns = "opening_only" if result.corpus.left_out_for_turns else "replay"
        return request | {"corpus_id": result.corpus.id, "earlier_turns": turns}
    if isinstance(result, TuningResult):
        # The seed deals the same split again, and another seed another. Sides would pin it.
        dealt = None if seed is None else {"set"}
        return request | {"questions": [question.model_dump(exclude=dealt) for question in result.questions]}
    asked = sorted(result.descriptions[0].questions, key=lambda question: question.number)
    return request | {"questions": [{"text": each.text, "should_load": each.should_load} for each in asked]}


@router.get("/corpora")
async def skill_corpora(visit: AtSkill) -> Response:
    found = await corpora.list_corpora(visit.services, visit.caller, visit.skill.id)
    return await visit.section(
        "corpora", "/corpora", corpora=found, change=visit.may_change(visit.mind_id, Permission.SESSIONS)
    )


@router.get("/evaluation")
async def eval_spec(visit: AtSkill) -> Response:
    try:
        spec = await specs.get_spec(visit.services, visit.caller, visit.skill.id)
    except NotFound:
        spec = None
    found = await tests.list_skill_tests(
        visit.services, visit.caller, visit.skill.id, "evaluations", seen_from=visit.mind_id
    )
    return await visit.section("evaluation", "/evaluation", spec=spec, tests=await visit.with_controls(found))


@router.get("/improvements")
async def improvements(visit: AtSkill) -> Response:
    found = await proposals.list_proposals(visit.services, visit.caller, visit.skill.id)
    kept = await still_there(visit.services, visit.caller, [proposal.test_id for proposal in found])
    return await visit.section("improvements", "/improvements", proposals=found, kept_tests=kept)


@router.get("/sharing")
@without_mind.get("/sharing")
async def sharing(visit: AtSkill) -> Response:
    names = {mind.id: mind.name for mind in await minds.list_minds(visit.services, visit.caller)}
    return await visit.section(
        "sharing", "/sharing", mind_names=names, change=visit.may_change(visit.mind_id, Permission.EDIT)
    )
