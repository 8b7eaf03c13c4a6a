"""Reading corpora and their versions, and who may: a corpus holds text from one Mind's sessions."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Literal

from app.domain.access import Caller, Permission
from app.domain.corpora.corpus import Case, CorpusSummary, FrozenCorpus, labelled_both_ways
from app.domain.corpora.views import CorpusVersion, CorpusView, LabelNote, ListedCase
from app.domain.edits import etag_of, require_unchanged
from app.domain.errors import Conflict, NotFound
from app.domain.skills.text import Scope
from app.domain.views import Page
from app.formats.readers.corpora import write_corpus
from app.services.context import Services
from app.services.skills.access import skill_access, skill_to_read
from app.store import corpora, corpus_cases
from app.store.database import Session
from app.store.tables.corpora import CorpusRow, LabelRow, VersionRow
from app.store.tables.skills import SkillRow

CaseFilter = Literal["all", "disputed", "unsettled", "both_ways"]
_SHOWN: dict[CaseFilter, Callable[[list[Case]], list[Case]]] = {
    "disputed": lambda cases: [case for case in cases if case.disputed],
    "unsettled": lambda cases: [case for case in cases if case.expect_skill is None],
    "both_ways": labelled_both_ways,
}


async def list_corpora(services: Services, caller: Caller, skill_id: str) -> list[CorpusView]:
    async with services.database.read() as session:
        await skill_to_read(session, caller, skill_id, Permission.SESSIONS)
        found = await corpora.of_skill(session, skill_id)
        return [await corpus_view(session, corpus) for corpus in found if caller.manages(corpus.mind_id)]


async def get_corpus(services: Services, caller: Caller, corpus_id: str, version: int | None) -> CorpusView:
    async with services.database.read() as session:
        return await corpus_view(session, await corpus_to_read(session, caller, corpus_id), version)


async def delete_corpus(services: Services, caller: Caller, corpus_id: str, base: str | None) -> None:
    async with services.database.write() as session:
        await session.delete(await corpus_to_change(session, caller, corpus_id, base))


async def list_versions(services: Services, caller: Caller, corpus_id: str) -> list[CorpusVersion]:
    async with services.database.read() as session:
        await corpus_to_read(session, caller, corpus_id)
        return [_version_view(saved) for saved in await corpora.versions(session, corpus_id)]


async def list_cases(
    services: Services,
    caller: Caller,
    corpus_id: str,
    version: int | None,
    show: CaseFilter,
    after: int,
    limit: int,
    *,
    blind: bool,
) -> Page[ListedCase]:
    """`blind` hides a model's label and note from someone who has yet to label that case."""
    async with services.database.read() as session:
        saved = await _find_version(session, await corpus_to_read(session, caller, corpus_id), version)
        lines = await _lines_of(session, saved)
    end = after + limit
    if show == "all":
        page, count = await parse_cases(lines[after:end]), len(lines)
    else:
        shown = await asyncio.to_thread(_SHOWN[show], await parse_cases(lines))
        page, count = shown[after:end], len(shown)
    async with services.database.read() as session:
        labels = await corpus_cases.labels_on(session, corpus_id, [case.id for case in page])
    items = [_listed(case, labels[case.id], caller if blind else None) for case in page]
    return Page[ListedCase](items=items, next=str(end) if end < count else None)


async def export_corpus(services: Services, caller: Caller, corpus_id: str, version: int | None) -> bytes:
    async with services.database.read() as session:
        corpus = await corpus_to_read(session, caller, corpus_id)
        saved = await _find_version(session, corpus, version)
        cases = (case.shown() for case in await _cases_of(session, saved))
    summary = CorpusSummary.model_validate(saved.summary)
    return await asyncio.to_thread(write_corpus, corpus.name, saved.number, summary, cases)


async def corpus_for_test(
    session: Session, caller: Caller, skill_id: str, corpus_id: str, version: int | None
) -> FrozenCorpus:
    """The newest version unless one is named. It may hold no settled case."""
    corpus = await corpus_to_read(session, caller, corpus_id)
    if corpus.skill_id != skill_id:
        raise NotFound(f"The skill has no corpus {corpus_id}.")
    saved = await _find_version(session, corpus, version)
    summary = CorpusSummary.model_validate(saved.summary)
    return FrozenCorpus(
        id=corpus.id,
        name=corpus.name,
        version=saved.number,
        cases=[case for case in await _cases_of(session, saved) if case.expect_skill is not None],
        unsettled=summary.unsettled,
        agreement=summary.agreement,
        model_labelled=summary.model_labelled,
        has_newer_labels=corpus.labelled_since_version,
    )


async def corpus_view(session: Session, corpus: CorpusRow, version: int | None = None) -> CorpusView:
    return CorpusView(
        **dict(_version_view(await _find_version(session, corpus, version))),
        id=corpus.id,
        etag=corpus_etag(corpus),
        name=corpus.name,
        skill_id=corpus.skill_id,
        mind_id=corpus.mind_id,
        labelled_since_version=corpus.labelled_since_version,
    )


async def parse_cases(stored: Iterable[str]) -> list[Case]:
    return await asyncio.to_thread(lambda: [Case.model_validate_json(case) for case in stored])


def corpus_etag(corpus: CorpusRow) -> str:
    return etag_of(corpus.id, corpus.version, corpus.labelled_since_version)


def _listed(case: Case, labels: list[LabelRow], blind_to: Caller | None) -> ListedCase:
    told = [label for label in labels if case.disputed and label.saved and label.note]
    fields = dict(case.shown())
    if blind_to and case.model_labelled and all(label.labeller != blind_to.user for label in labels):
        fields |= {"expect_skill": None, "note": ""}
    return ListedCase(**fields, label_notes=[LabelNote(expect_skill=t.expect_skill, note=t.note) for t in told])


def _version_view(saved: VersionRow) -> CorpusVersion:
    return CorpusVersion(
        **saved.summary, version=saved.number, created_by=saved.created_by, created_at=saved.created_at
    )


async def _find_version(session: Session, corpus: CorpusRow, number: int | None) -> VersionRow:
    saved = await corpora.version(session, corpus.id, corpus.version if number is None else number)
    if saved is None:
        raise NotFound(f"The corpus has no version {number}.")
    return saved


async def _cases_of(session: Session, saved: VersionRow) -> list[Case]:
    return await parse_cases(await _lines_of(session, saved))


async def _lines_of(session: Session, saved: VersionRow) -> list[str]:
    lines = await corpora.cases_of(session, saved)
    if lines is None:
        raise NotFound(f"There is no corpus {saved.corpus_id}.")
    return lines


async def corpus_to_read(session: Session, caller: Caller, corpus_id: str, *, lock: bool = False) -> CorpusRow:
    corpus = await corpora.get(session, caller.org, corpus_id, lock=lock)
    if corpus is None:
        raise NotFound(f"There is no corpus {corpus_id}.")
    caller.require_to_read(corpus.mind_id, Permission.SESSIONS)
    return corpus


async def corpus_to_change(session: Session, caller: Caller, corpus_id: str, base: str | None = None) -> CorpusRow:
    """Locks the corpus's row: labels and versions take turns."""
    corpus = await corpus_to_read(session, caller, corpus_id, lock=True)
    caller.require_own_identity()
    if (await skill_access(session, caller, corpus.skill_id)).skill.scope == Scope.ORGANISATION:
        caller.require(Permission.ORG_SKILLS)
    require_unchanged(base, corpus_etag(corpus), f"The corpus {corpus.name}")
    return corpus


async def skill_for_new_corpus(session: Session, caller: Caller, skill_id: str, *, lock: bool = False) -> SkillRow:
    access = await skill_access(session, caller, skill_id, lock=lock)
    caller.require_own_identity()
    access.require_to_read(Permission.SESSIONS)
    if access.skill.scope != Scope.OWN:
        raise Conflict("A corpus is for trigger tests, which only a Mind's own skills get.", slug="not-own-skill")
    return access.skill
