"""What every kind of test plans from: the skill text under test, and the Mind around it."""

import re
from dataclasses import dataclass, replace

from app.domain.access import Caller
from app.domain.errors import BadInput, Conflict, NotFound
from app.domain.minds import TESTABLE_KINDS, Mind
from app.domain.skills.text import Draft, Scope, SkillText, diff
from app.domain.testing.agents import AgentSetup
from app.domain.testing.planning import Preview, Subject, cut_descriptions
from app.engine.sources import Person
from app.services.context import Services
from app.services.minds import find_mind
from app.services.skills.access import permission_to_change
from app.services.skills.catalogue import Catalogue, Listed, load_catalogue, with_binary_files
from app.services.threads import compute
from app.settings import Settings

_CONVERTIBLE = {Scope.SHARED: "shared with this Mind by another", Scope.BUILT_IN: "built in"}


@dataclass(frozen=True, slots=True)
class Target:
    text: SkillText
    saved: Listed | None
    is_draft: bool

    @property
    def skill_id(self) -> str | None:
        return self.saved.skill.id if self.saved else None

    @property
    def belongs_to_organisation(self) -> bool:
        return self.saved is not None and self.saved.scope == Scope.ORGANISATION

    @property
    def subject(self) -> Subject:
        revision = self.saved.revision if self.saved else None
        digest = self.text.digest()
        return Subject(
            skill_id=self.skill_id, name=self.text.name, revision=revision, draft=self.is_draft, digest=digest
        )

    def diff(self) -> str:
        """What a draft changes. For a skill that was never saved, all of it."""
        nothing = SkillText(name=self.text.name, description="", body="")
        return diff(self.saved.text if self.saved else nothing, self.text)


@dataclass(frozen=True, slots=True)
class Planning:
    services: Services
    settings: Settings
    caller: Caller
    mind: Mind
    catalogue: Catalogue
    model: str | None = None
    """The one that the request names for the agent."""

    def on_first_of(self, models: list[str] | None) -> "Planning":
        """For a request that names several. The first is the test's own, and the others must be served too."""
        if not models:
            return self
        if self.model:
            raise BadInput.at("models", "send `model` or `models`, not both")
        first, *_ = (agent_model(model, self.settings) for model in models)
        return replace(self, model=first)

    def target(self, skill_id: str | None, draft: Draft | None = None) -> Target:
        """The text to test, if this Mind may test it."""
        saved = None if skill_id is None else self.catalogue.find(skill_id)
        if skill_id is not None and saved is None:
            raise NotFound(f"The Mind {self.mind.id} has no skill {skill_id}.")
        text = saved.text.model_copy(update=draft.changes() if draft else {}) if saved else _never_saved(draft)
        require_testable(self.mind, self.catalogue, saved, text.name)
        return Target(text, saved, is_draft=draft is not None)

    async def agent(self, target: Target) -> tuple[AgentSetup, Preview]:
        """The Mind as the test will freeze it, and a preview with what the estimate must say about it."""
        model = agent_model(self.model or self.mind.model, self.settings)
        person = Person(self.caller.user, self.caller.org)
        tools = await self.services.sources.list_tools(self.mind.sources, self.mind.kind, person)
        agent = AgentSetup(
            model=model,
            instructions=self.mind.instructions,
            description_length=self.mind.description_length,
            other_skills=self.catalogue.others(target.text.name, target.skill_id),
            tools=tools.tools,
            max_steps=self.settings.max_steps,
        )
        cut = cut_descriptions(agent.skills_with(target.text), agent.description_length)
        changes = await compute(self.caller, target.diff) if target.is_draft else None
        preview = Preview(summary="", model=model, diff=changes, skipped_tools=tools.skipped, cut_descriptions=cut)
        return agent, preview


async def begin_planning(services: Services, caller: Caller, mind_id: str, skill_id: str | None) -> Planning:
    async with services.database.read() as session:
        mind = await find_mind(session, caller, mind_id)
        has_workspace = services.sources.has_workspace(mind.sources)
        catalogue = await load_catalogue(session, caller.org, mind_id, texts=True)
        catalogue = await with_binary_files(session, catalogue, lambda each: has_workspace or each == skill_id)
    listed = catalogue.find(skill_id) if skill_id else None
    caller.require_to_change(mind_id, permission_to_change(listed.skill if listed else None))
    return Planning(services, services.reread_settings(), caller, mind, catalogue)


def require_testable(mind: Mind, catalogue: Catalogue, saved: Listed | None, name: str) -> None:
    if mind.kind not in TESTABLE_KINDS:
        detail = f"A Mind of kind {mind.kind} cannot run tests. These kinds can: {', '.join(TESTABLE_KINDS)}."
        raise Conflict(detail, slug="mind-not-testable")
    if saved and saved.scope in _CONVERTIBLE:
        detail = f"This skill is {_CONVERTIBLE[saved.scope]}. Convert it to a local copy, and test that."
        raise Conflict(detail, slug="convert-to-local-copy")
    catalogue.require_unhidden(name, saved.skill.id if saved else None)


def agent_model(named: str | None, settings: Settings) -> str:
    model = named or settings.model
    if model is None:
        raise Conflict("The Mind names no model, and SKILLTRIAL_MODEL is not set.", slug="no-model")
    return _served(model, settings)


def judge_models(settings: Settings) -> list[str]:
    if not settings.judge_models:
        raise Conflict("This needs the judge model, and SKILLTRIAL_JUDGE_MODEL is not set.", slug="no-model")
    return [_served(model, settings) for model in settings.judge_models]


def _served(model: str, settings: Settings) -> str:
    """Refuses a model whose provider is not set up. A process with no provider at all leaves that to its workers."""
    if settings.has_endpoint:
        settings.route(model)
    return model


def _never_saved(draft: Draft | None) -> SkillText:
    if draft is None:
        raise BadInput.at("skill_id", "name a saved skill, or send a draft")
    name = draft.name or re.sub(r"[\W_]+", "-", (draft.title or "").lower())[:64].strip("-")
    if not name:
        raise BadInput.at("draft.title", "a skill that was never saved needs a title or a name")
    if not (draft.description or "").strip():
        raise BadInput.at("draft.description", "a skill that was never saved needs a description")
    return SkillText.model_validate({"body": "", **draft.changes(), "name": name})
