"""Planning a suite: which skills run, and each one's benchmark and trigger test."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from app.domain.base import JsonObject
from app.domain.benchmark.models import on_models
from app.domain.benchmark.plan import choose_design
from app.domain.errors import Conflict, NotFound
from app.domain.grading.checks.base import listed
from app.domain.grading.tasks import Question, Task
from app.domain.skills.text import Scope, SkillText
from app.domain.suite.changes import SkillChange, as_listed, find_rivals
from app.domain.suite.plan import Member, SuiteInputs, SuiteRequest, describe
from app.domain.suite.result import NAMED
from app.domain.testing.agents import AgentSetup
from app.domain.testing.forecast import CHARACTERS_PER_TOKEN, Workload, total_of
from app.domain.testing.planning import Plan, Preview, Subject
from app.domain.trigger.inputs import ProbingInputs
from app.domain.trigger.request import TriggerRequest
from app.domain.words import brief, counted
from app.formats.readers.documents import naming
from app.services.kinds.benchmark import plan_benchmark
from app.services.kinds.trigger import plan_of, plan_probes
from app.services.skills.catalogue import Catalogue, Listed, with_binary_files
from app.services.skills.revisions import find_revision
from app.services.testing.targets import Planning, Target, require_testable
from app.services.threads import compute
from app.store import skills

CONFIRMED_SHARE = 0.1


@dataclass(slots=True)
class _Skill:
    entry: Listed
    previous: SkillText | None = None
    tasks: list[Task] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    change: SkillChange | None = None
    is_hidden: bool = False

    @property
    def name(self) -> str:
        return self.entry.text.name

    def member(self, untested: str | None = None) -> Member:
        return Member(skill_id=self.entry.skill.id, name=self.name, change=self.change, untested=untested)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Alone(Planning):
    """Plans one skill's test without the other skills, so that a suite holds its catalogue only once."""

    bare: AgentSetup

    async def agent(self, target: Target) -> tuple[AgentSetup, Preview]:
        return self.bare, Preview(summary="", model=self.bare.model)


async def plan_suite(planning: Planning, request: SuiteRequest) -> Plan:
    chosen = await _read_skills(planning, request)
    # No skill has an empty name, so the agent's other skills are the Mind's whole list.
    nobody = SkillText.model_construct(name="", description="", body="")
    agent, preview = await planning.on_first_of(request.models).agent(Target(nobody, None, is_draft=False))
    earlier = (
        {} if request.since is None else await compute(planning.caller, _compare, chosen, agent.description_length)
    )
    bare = agent.model_copy(update={"other_skills": [], "instructions": ""})
    alone = _Alone(planning.services, planning.settings, planning.caller, planning.mind, Catalogue([]), bare=bare)
    members, plans = list[Member](), list[Plan]()
    for skill in chosen:
        if skill.change == "unchanged":
            member = skill.member()
        elif skill.is_hidden:
            member = skill.member("Another skill of its name hides it. Rename it.")
        else:
            with naming(skill.name):
                member, own = await _plan_member(replace(alone, catalogue=Catalogue([skill.entry])), skill, request)
            plans += own
        members.append(member.model_copy(update={"first_subject": members[-1].next_subject if members else 0}))
    if request.since is None and not plans:
        raise Conflict("None of the skills has tasks or questions. Add some first.", slug="no-tasks")
    inputs = SuiteInputs(agent=agent, earlier=earlier, models=request.models or [], members=members)
    subject = Subject(skill_id=None, name=counted(len(members), "skill"), revision=None, draft=False, digest="")
    return Plan(inputs, subject, _workload(inputs, plans), preview.model_copy(update=_shown(inputs, plans)))


async def _read_skills(planning: Planning, request: SuiteRequest) -> list[_Skill]:
    mind, catalogue = planning.mind, planning.catalogue
    require_testable(mind, catalogue, None, "")
    own = {entry.skill.id: entry for entry in catalogue.entries if entry.scope == Scope.OWN}
    if unknown := {*(request.skill_ids or ()), *(request.since or ())} - own.keys():
        raise NotFound(f"A suite tests a Mind's own skills, and the Mind {mind.id} has no skill {min(unknown)}.")
    named = set(request.skill_ids or own)
    wanted = {key: entry for key, entry in own.items() if key in named}
    if not wanted:
        raise Conflict("The Mind has no skills of its own.", slug="no-tasks")
    before = request.since
    if before is None:
        before = {key: entry.revision - 1 for key, entry in wanted.items() if entry.revision > 1}
    moved = {key for key in before.keys() & wanted.keys() if before[key] != wanted[key].revision}
    async with planning.services.database.read() as session:
        whole = await with_binary_files(session, Catalogue(list(wanted.values())), moved.__contains__)
        found = {
            key: _Skill(entry, entry.text if key in before else None, is_hidden=bool(catalogue.hider_of(wanted[key])))
            for key, entry in zip(wanted, whole.entries, strict=True)
        }
        for key in moved:
            row = found[key].entry.skill
            found[key].previous = skills.text_of(row, await find_revision(session, row, before[key]))
        tasks, questions = await skills.tests_of(session, mind.id, planning.caller.org)

    def read_tests() -> None:
        for task in (row for row in tasks if row.skill_id in found):
            found[task.skill_id].tasks.append(Task.model_validate(task.task))
        for own_set in (row for row in questions if row.skill_id in found):
            found[own_set.skill_id].questions = [Question.model_validate(each) for each in own_set.questions]

    await compute(planning.caller, read_tests)
    return list(found.values())


def _compare(chosen: list[_Skill], length: int) -> dict[str, SkillText | None]:
    """Marks what became of each skill. Returns, by name, the earlier text of those that were listed differently."""
    earlier, listings = {}, list[str]()
    for skill in chosen:
        now, before = skill.entry.text, skill.previous
        is_same = before is now or (before is not None and before.reads_like(now))
        skill.change = "new" if before is None else "unchanged" if is_same else "changed"
        if as_listed(before, length) != as_listed(now, length):
            earlier[now.name] = before
            listings += filter(None, [as_listed(before, length), as_listed(now, length)])
    others = {
        skill.name: skill.questions for skill in chosen if skill.name not in earlier and skill.entry.text.is_listed
    }
    rivals = find_rivals(listings, others)
    for skill in chosen:
        if skill.name in rivals and skill.change == "unchanged":
            skill.change = "rival"
        if skill.change in ("rival", "unchanged"):
            skill.tasks = []
        if skill.name not in rivals and skill.name not in earlier:
            skill.questions = []
    return earlier


async def _plan_member(alone: _Alone, skill: _Skill, request: SuiteRequest) -> tuple[Member, list[Plan]]:
    target = alone.target(skill.entry.skill.id)
    benchmark = trigger = None
    if skill.tasks:
        baselines = request.compare_with if skill.previous else "without"
        design = choose_design(target.text, skill.previous, baselines, organisation_skill=False)
        benchmark = await plan_benchmark(alone, target, skill.tasks, on_models(design, request.models), request.repeats)
    if skill.questions and target.text.is_listed:
        asked = TriggerRequest(
            kind="trigger", skill_id=target.skill_id, questions=skill.questions, probes=request.probes
        )
        _, inputs, preview = await plan_probes(alone, asked)
        if skill.change and skill.previous and skill.previous.is_listed:
            previous = {"previous": skill.previous.description[: alone.bare.description_length]}
            inputs = inputs.model_copy(update={"descriptions": inputs.descriptions | previous})
        trigger = await compute(alone.caller, plan_of, target, inputs, preview)
    plans = {test: plan for test, plan in {"benchmark": benchmark, "trigger": trigger}.items() if plan}
    toolless = {"agent": alone.bare.model_copy(update={"tools": []})}
    tests = {test: plan.inputs.model_copy(update=toolless) for test, plan in plans.items()}
    lacks = "It has no tasks." if skill.change == "changed" else "It has no tasks and no trigger questions."
    return skill.member(None if plans else lacks).model_copy(update=tests), list(plans.values())


def _workload(inputs: SuiteInputs, plans: list[Plan]) -> Workload:
    """With room to confirm a loss in one test of ten, or in one at least."""
    agent, models = inputs.agent, max(1, len(inputs.models))
    each = [plan.workload for plan in plans for _ in range(models if isinstance(plan.inputs, ProbingInputs) else 1)]
    shared_tokens = len(agent.system_prompt(agent.skills_with(None))) // CHARACTERS_PER_TOKEN
    return total_of(each, times=1 + max(CONFIRMED_SHARE, 1 / max(1, len(plans))), shared_tokens=shared_tokens)


def _shown(inputs: SuiteInputs, plans: list[Plan]) -> JsonObject:
    untested = [member.name for member in inputs.members if member.untested]
    named = [(plan.subject.name, plan.preview) for plan in plans]
    skills_by_warning = defaultdict(list)
    for name, preview in named:
        for warning in preview.warnings:
            skills_by_warning[warning].append(name)
    warnings = [f"{listed(names)}: {warning}" for warning, names in skills_by_warning.items()]
    return {
        "summary": describe(inputs.members, inputs.models),
        "judge_models": next((preview.judge_models for _, preview in named if preview.judge_models), []),
        "versions": list(dict.fromkeys(arm_id for plan in plans for arm_id in plan.arms)),
        "tasks": [t.model_copy(update={"title": brief(f"{name}: {t.title}")}) for name, p in named for t in p.tasks],
        "questions": [question for _, preview in named for question in preview.questions],
        "warnings": [f"Untested: {listed(untested, NAMED)}."] * bool(untested) + warnings,
    }
