"""A Mind's skill list: every skill that reaches it, and which of them win on a name clash."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from app.domain.errors import Conflict, NotFound
from app.domain.skills.text import Scope, SkillText
from app.store import skills
from app.store.database import Session
from app.store.tables.skills import SkillRow

_PRECEDENCE = (Scope.BUILT_IN, Scope.ORGANISATION, Scope.OWN, Scope.SHARED)
_WINNING_SCOPES = {Scope.BUILT_IN: "built-in", Scope.ORGANISATION: "organisation's"}


@dataclass(frozen=True, slots=True)
class Listed:
    skill: SkillRow
    scope: Scope
    """As seen from this Mind."""
    revision: int
    text: SkillText


class Catalogue:
    def __init__(self, entries: list[Listed]) -> None:
        self.entries = entries
        self._winners: dict[str, Listed] = {}
        for entry in sorted(entries, key=lambda entry: _PRECEDENCE.index(entry.scope)):
            self._winners.setdefault(entry.text.name, entry)

    def find(self, skill_id: str) -> Listed | None:
        return next((entry for entry in self.entries if entry.skill.id == skill_id), None)

    def require(self, skill_id: str) -> Listed:
        if entry := self.find(skill_id):
            return entry
        raise NotFound(f"The Mind has no skill {skill_id}.")

    def named(self, name: str) -> Listed | None:
        """The Mind's own skill of this name, even if it is hidden; else the one that wins."""
        own = (entry for entry in self.entries if entry.text.name == name and entry.scope == Scope.OWN)
        return next(own, self._winners.get(name))

    def name_for_copy(self, entry: Listed) -> str:
        """A copy under the same name would win over a shared skill, and over no other."""
        name = entry.text.name
        return name if self._winners[name].scope == Scope.SHARED else f"{name[:120]}-local"

    def hider_of(self, entry: Listed) -> Listed | None:
        winner = self._winners[entry.text.name]
        return None if winner.skill.id == entry.skill.id else winner

    def require_unhidden(self, name: str, skill_id: str | None) -> None:
        winner = self._winners.get(name)
        if winner and winner.scope in _WINNING_SCOPES and winner.skill.id != skill_id:
            hider = f"the {_WINNING_SCOPES[winner.scope]} skill {name!r} ({winner.skill.id})"
            detail = f"This skill is hidden by {hider}, so the Mind would never load it. Rename it, then test it."
            raise Conflict(detail, slug="skill-hidden", hidden_by=winner.skill.id)

    def others(self, name: str, skill_id: str | None) -> list[SkillText]:
        """What the model sees beside a tested skill. Nothing here can shadow it or stand in for it."""
        return [e.text for e in self._winners.values() if e.text.name != name and e.skill.id != skill_id]


async def load_catalogue(session: Session, org: str, mind_id: str, *, texts: bool = False) -> Catalogue:
    """Without `texts`, its entries have no bodies and no files."""
    return Catalogue(
        [
            Listed(skill, _scope_from(skill, mind_id), revision.number, skills.text_of(skill, revision))
            for skill, revision in await skills.reaching(session, org, mind_id, texts=texts)
        ]
    )


async def with_binary_files(session: Session, catalogue: Catalogue, wanted: Callable[[str], bool]) -> Catalogue:
    """A catalogue is loaded without them, as they can be large. `wanted` is given each skill's id."""
    entries = []
    for entry in catalogue.entries:
        row = await skills.revision(session, entry.skill.id, entry.revision) if wanted(entry.skill.id) else None
        entries.append(replace(entry, text=skills.text_of(entry.skill, row)) if row else entry)
    return Catalogue(entries)


def _scope_from(skill: SkillRow, mind_id: str) -> Scope:
    return Scope.SHARED if skill.scope == Scope.OWN and skill.mind_id != mind_id else Scope(skill.scope)
