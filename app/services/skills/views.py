"""A skill as one caller sees it from one Mind, with what they may do to it there."""

from dataclasses import dataclass

from app.domain.errors import BadInput
from app.domain.minds import Mind
from app.domain.skills.scopes import ALL
from app.domain.skills.text import Scope
from app.domain.skills.views import SkillSummary, SkillView
from app.domain.views import Action
from app.services.minds import find_mind
from app.services.skills.access import SkillAccess, permission_to_change, require_to_convert, require_to_probe
from app.services.skills.catalogue import Catalogue, Listed, load_catalogue
from app.services.skills.promotion import promotion_guard
from app.services.skills.revisions import find_revision
from app.services.testing.targets import require_testable
from app.store import skills
from app.store.database import Session


@dataclass(frozen=True, slots=True)
class _Standpoint:
    mind: Mind
    catalogue: Catalogue
    entry: Listed


async def describe_skill(session: Session, access: SkillAccess, seen_from: str | None = None) -> SkillView:
    """By default a Mind's own skill is seen from that Mind, and any other from none."""
    skill = access.skill
    mind_id = seen_from or skill.mind_id
    standpoint = await _standpoint(session, access, mind_id) if mind_id else None
    scope, number = (standpoint.entry.scope, standpoint.entry.revision) if standpoint else (skill.scope, skill.revision)
    row = await find_revision(session, skill, number, assets=False)
    entry = Listed(skill, Scope(scope), number, skills.text_of(skill, row))
    return SkillView(
        **dict(summarise_skill(entry, standpoint.catalogue if standpoint else None)),
        etag=access.etag,
        body=entry.text.body,
        files=entry.text.files,
        applies_to=None if skill.scope == Scope.OWN else ALL if skill.for_all_minds else access.audience,
        shared_with=await skills.audience(session, skill.id) if entry.scope == Scope.OWN else None,
        actions=await _actions(session, access, standpoint),
    )


def summarise_skill(entry: Listed, catalogue: Catalogue | None = None) -> SkillSummary:
    hider = catalogue.hider_of(entry) if catalogue else None
    return SkillSummary(
        id=entry.skill.id,
        name=entry.skill.name,
        title=entry.text.title,
        description=entry.text.description,
        scope=entry.scope,
        mind_id=entry.skill.mind_id or None,
        revision=entry.revision,
        published_revision=entry.skill.published_revision,
        hidden_by=hider.skill.id if hider else None,
    )


async def _standpoint(session: Session, access: SkillAccess, mind_id: str) -> _Standpoint:
    mind = await find_mind(session, access.caller, mind_id)
    catalogue = await load_catalogue(session, access.caller.org, mind_id)
    return _Standpoint(mind, catalogue, catalogue.require(access.skill.id))


async def _actions(session: Session, access: SkillAccess, standpoint: _Standpoint | None) -> dict[str, Action]:
    def in_a_mind() -> _Standpoint:
        if standpoint is None:
            raise BadInput("This is done in a Mind. Name one with `?mind=`.", slug="mind-required")
        return standpoint

    def test() -> None:
        here = in_a_mind()
        access.caller.require_to_change(here.mind.id, permission_to_change(access.skill))
        require_testable(here.mind, here.catalogue, here.entry, here.entry.text.name)

    def probe() -> None:
        test()
        require_to_probe(in_a_mind().entry.scope)

    def convert() -> None:
        require_to_convert(access.caller, in_a_mind().mind.id, in_a_mind().entry.scope)

    guards = {
        "edit": access.require_to_change,
        "benchmark": test,
        "trigger": probe,
        "tune": probe,
        "evaluate": test,
        "publish": access.require_to_publish,
        "share": access.require_to_share,
        "promote": await promotion_guard(session, access, access.skill.revision),
        "convert": convert,
    }
    return {name: Action.of(guard) for name, guard in guards.items()}
